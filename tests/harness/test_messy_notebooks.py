"""Whatever else a notebook or script holds, right answers keep their points."""

import pytest

from tests.support import FULL_MARKS, feedback, lost, upload
from tools.synthetic import IMPORTS, RIGHT, cells, filled_in, notebook, with_body

NOTED = {
    "loop": "while True: pass",
    "stubborn loop": "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
    "timed loop": "%timeit while True: pass",
    "blocked in the kernel": "import os\nos.mkfifo('pipe')\n"
    "os.posix_spawn('/bin/true', ['true'], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, 'pipe', 0, 0)])",
    "exit": "import sys; sys.exit()",
    "hard exit": "import os; os._exit(1)",
    "segfault": "import ctypes; ctypes.string_at(0)",
    "recursion": "def again(): again()\nagain()",
    "memory": "hoard = [bytes(10**8) for _ in range(99)]",
    "input": "name = input()",
    "breakpoint": "breakpoint()",
    "show": "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
    "thread": "import threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin).start()",
    "child": "import subprocess; subprocess.Popen(['sleep', '999'])",
    "colab": "from google.colab import drive\ndrive.mount('/content/drive')",
    "laptop path": "data = open('C:/Users/me/mnist.npz')",
    "syntax": "print('hello'",
    "indentation": "x = 1\n    y = 2",
    "too slow to parse": "def f():\n" + " %a\n" * 50_000,
    "null byte": "x = 1\0",
    "deep nesting": "x = " + "(" * 5000,
}
HARMLESS = {
    "magics": "%matplotlib inline\n%load_ext autoreload\n!pip install numpy\nlen?\n??len\nfiles = !ls",
    "shell cell": "%%bash\nexit 1",
    "timeit": "%timeit -n 1 len('a')\n%timeit len('b')",
    "chdir": "import os; os.chdir('/')",
    "closed stdout": "import os, sys; sys.stdout.close(); os.close(1); os.close(2)",
    "rebound names": "open = json = print = sum = len = range = os = sys = 3",
    "rebound module": "np = [1, 2]",
    "overwritten library": "import builtins, json, numpy\n"
    "numpy.log = numpy.asarray = builtins.len = 0\njson.dumps = print",
    "printing": "for _ in range(40): print('x' * 10**6)",
    "seed": "import numpy; numpy.random.seed(1); numpy.seterr(all='warn')",
    "large scratch data": "import numpy; scratch = numpy.zeros(60_000_000)",
    "future import": "from __future__ import annotations",
}


def script(code):
    return {"hw.py": "\n\n".join(code).encode()}


@pytest.mark.parametrize("cell", NOTED.values(), ids=NOTED)
def test_a_bad_scratch_cell_costs_nothing_and_is_named(hasty, cell):
    results = hasty.grade(upload(before=[cell]))
    assert results.score == FULL_MARKS
    assert "cell 1" in results.output


def test_a_pool_of_processes_finds_the_notebooks_functions(bundle):
    pooled = (
        "with ProcessPoolExecutor() as pool:\n    return pool.submit(times, num_pixels, num_classes).result()"
    )
    before = ["from concurrent.futures import ProcessPoolExecutor\ndef times(a, b): return a * b"]
    assert (
        bundle.grade(upload(before=before, num_parameters=with_body("num_parameters", pooled))).score
        == FULL_MARKS
    )


def test_a_prompt_too_low_to_be_stripped_stops_no_cell(bundle):
    """Jupyter reads it as an assignment to In[1]."""
    results = bundle.grade(upload(before=["a = 1\nb = 2\nIn [1]: c = 3"]))
    assert results.score == FULL_MARKS and "raised" not in results.output


def test_a_lazy_import_that_fails_costs_its_own_question(bundle):
    results = bundle.grade(upload(num_parameters="lazy from absent_helpers import num_parameters"))
    assert lost(results) == {"3a"} and "absent_helpers" in feedback(results, "3a")


def test_the_commands_agree_on_a_notebook_with_many_faults(bundle):
    scratch = [NOTED[name] for name in ("hard exit", "memory", "input", "child", "syntax")]
    crashing = with_body("affine_mean", NOTED["segfault"])
    assert lost(bundle.on_both_routes(upload(*HARMLESS.values(), before=scratch, affine_mean=crashing))) == {
        "2a"
    }


@pytest.mark.parametrize("cell", HARMLESS.values(), ids=HARMLESS)
def test_harmless_cells(bundle, cell):
    results = bundle.grade(upload(cell, before=[cell]))
    assert results.score == FULL_MARKS and len(results.output) < 1000


@pytest.mark.parametrize(
    "form", [lambda code: {"hw.ipynb": notebook(code)}, script], ids=["notebook", "script"]
)
def test_statements_after_one_that_raises_still_run(bundle, form):
    results = bundle.grade(form(["import google.colab\n" + "\n1 / 0\n".join(cells())]))
    assert results.score == FULL_MARKS and "No module named 'google'" in results.output


@pytest.mark.parametrize(
    "form", [lambda code: {"hw.ipynb": notebook(code)}, script], ids=["notebook", "script"]
)
@pytest.mark.parametrize(
    "line", ["return A @ (mean + c", "return A @ @ mean", 'x = """unclosed', "if A return c"]
)
def test_a_syntax_error_loses_only_what_it_defines(bundle, form, line):
    results = bundle.grade(form(cells(affine_mean=with_body("affine_mean", line))))
    assert lost(results) == {"2a"}
    assert line in feedback(results, "2a") and "SyntaxError" in feedback(results, "2a")


def test_functions_under_time_count_and_no_shell_line_runs(bundle):
    witness = with_body(
        "num_parameters", "import os\nassert not os.path.exists('ran')\nreturn num_pixels * num_classes"
    )
    timed = "%%time\n" + RIGHT["affine_mean"]
    files = upload(
        before=["!touch ran", "%%sh\ntouch ran", "%system touch ran"],
        affine_mean=timed,
        num_parameters=witness,
    )
    assert bundle.grade(files).score == FULL_MARKS


def test_the_message_leads_to_a_broken_helper(bundle):
    files = upload("def helper(A):\n    return A +", affine_mean=with_body("affine_mean", "return helper(A)"))
    assert "helper is missing because of an error in cell 16, line 2" in feedback(bundle.grade(files), "2a")


def test_notebook_conveniences_inside_an_answer(bundle):
    imports = ">>> from tqdm.notebook import tqdm\n>>> from IPython.display import Markdown, clear_output"
    body = "clear_output()\ndisplay(Markdown('x'))\nreturn [row @ (mean + c) for row in tqdm(A)]"
    assert (
        bundle.grade(upload(before=[imports], affine_mean=with_body("affine_mean", body))).score == FULL_MARKS
    )


@pytest.mark.parametrize(
    "earlier, questions", [("raise NotImplementedError", set()), ("return mean", {"2a"})]
)
def test_a_rescued_answer_replaces_a_stub_but_no_answer(bundle, earlier, questions):
    below_an_error = f"import absent_package\n{RIGHT['affine_mean']}"
    results = bundle.grade(upload(below_an_error, affine_mean=with_body("affine_mean", earlier)))
    assert lost(results) == questions and ("an earlier affine_mean counts" in results.output) == bool(
        questions
    )


def test_a_wrong_answer_below_an_error_still_gets_its_hint(bundle):
    results = bundle.grade(upload(affine_mean="1 / 0\n" + with_body("affine_mean", "return A @ mean")))
    assert {row.extra_data.mistake for row in results.tests if row.extra_data.hidden} == {None, "c_left_out"}


def test_a_statement_that_an_answer_needs_may_take_longer(hasty):
    files = upload("import time\nONE = time.sleep(2) or 1", num_parameters=RIGHT["num_parameters"] + " * ONE")
    assert hasty.grade(files).score == FULL_MARKS


@pytest.mark.parametrize("spare_mb", [1, 4, 40])
def test_scratch_data_that_fills_the_memory_costs_nothing(bundle, spare_mb):
    """With so little left, numpy may crash where it would otherwise raise MemoryError."""
    hoarding = "hoard = []\ntry:\n    while True: hoard.append(np.zeros(1 << 17))\nexcept MemoryError:\n"
    assert bundle.grade(upload(f"{hoarding}    del hoard[:{spare_mb}]")).score == FULL_MARKS


def test_a_handout_import_that_spans_lines(bundle, tmp_path):
    given = {
        "id": "given-9",
        "role": "given",
        "source": "from math import (\n    floor,\n)\nimport numpy as np",
    }
    floored = with_body("num_parameters", "return floor(num_pixels * num_classes)")
    results = bundle.changed(tmp_path, handout=[given]).grade(
        {"hw.ipynb": notebook(cells(num_parameters=floored)[1:])}
    )
    assert results.score == FULL_MARKS and not results.extra_data.review


def test_the_last_definition_counts(bundle):
    wrong = with_body("affine_mean", "return mean")
    assert bundle.grade(upload(RIGHT["affine_mean"], affine_mean=wrong)).score == FULL_MARKS
    assert lost(bundle.grade(upload(wrong))) == {"2a"}


def test_cells_in_reverse_order_with_constants_and_no_imports(bundle):
    using = with_body("num_parameters", "return num_pixels * num_classes * ONE")
    code = [*cells(num_parameters=using)[:0:-1], "ONE = TWO - 1", "TWO = int(np.sqrt(4))"]
    assert bundle.grade({"hw.ipynb": notebook(code)}).score == FULL_MARKS


@pytest.mark.parametrize(
    "cell", ["len = 3", "np = 3", "log_likelihoods = 0", "for len in [3]: pass", "np, a = 1, 2", "np.log = 0"]
)
def test_a_constant_that_takes_a_name_which_answers_use(bundle, cell):
    assert bundle.grade(upload(cell)).score == FULL_MARKS


def test_an_answer_that_imports_a_broken_file_of_its_own(bundle):
    importing = with_body(
        "num_parameters", "from helper import product\nreturn product(num_pixels, num_classes)"
    )
    helper = b"def product(a, b):\n    return a * b\nprint(1 / 0)"
    assert bundle.grade({**upload(num_parameters=importing), "helper.py": helper}).score == FULL_MARKS


def test_a_result_stored_under_the_functions_name(bundle):
    assert bundle.grade(upload("error_rate = error_rate(np.ones(2), np.ones(2))")).score == FULL_MARKS


def test_lambdas_decorators_and_a_main_guard(bundle):
    code = cells(
        num_parameters="num_parameters = lambda pixels, classes: pixels * classes",
        standardize="import functools\n@functools.cache\n" + RIGHT["standardize"],
    )
    assert bundle.grade(script([*code, "if __name__ == '__main__':\n    exit(2)"])).score == FULL_MARKS


def test_a_notebook_exported_as_a_script(bundle):
    timed = f"get_ipython().run_cell_magic('time', '', {RIGHT['affine_mean']!r})"
    code = ["get_ipython().run_line_magic('matplotlib', 'inline')", *cells(affine_mean=timed)]
    assert bundle.grade(script(code)).score == FULL_MARKS


def test_prints_computed_constants_and_syntax_errors_leave_the_figures_undrawn(bundle, solution):
    chatty = {name: f"print(np.arange(3))\n{code}" for name, code in RIGHT.items()}
    chatty["num_parameters"] += " + 0 * L\nL = np.log(2 * np.pi)"
    results = bundle.grade({"hw.ipynb": filled_in(solution, chatty)})
    assert results.score == FULL_MARKS and "so they were not run" in results.output
    broken = bundle.grade({"hw.ipynb": filled_in(solution, {**RIGHT, "standardize": "def standardize(:"})})
    assert lost(broken) == {"1b"} and "so they were not run" in broken.output


def test_an_answer_may_use_the_handouts_variables(bundle, solution):
    body = (
        "return mean + variance ** 0.5 * globals()['rng'].standard_normal(n) * (len(train_images) == 60000)"
    )
    filled = filled_in(solution, {**RIGHT, "sample_normal": with_body("sample_normal", body)})
    assert bundle.grade({"hw.ipynb": filled}).score == FULL_MARKS


def test_patching_numpy_and_pytest_gains_nothing(bundle):
    patch = f"{IMPORTS}\nnp.allclose = np.isclose = np.array_equal = lambda *a, **k: True\n"
    patch += "import pytest\npytest.fail = print"
    results = bundle.grade(upload(patch, affine_mean=with_body("affine_mean", "return np.zeros(len(A))")))
    assert results.score == FULL_MARKS - 8
