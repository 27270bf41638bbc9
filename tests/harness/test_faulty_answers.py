"""A fault inside an answer costs that question alone, and the student is told the cause."""

import msgspec
import pytest

from autograder.grade.bundle import read_homework
from tests.support import FULL_MARKS, feedback, lost, upload
from tools.synthetic import RIGHT, with_body

FAULTS = {
    "loop": ("while True: pass", "time limit of 1 seconds"),
    "loop that catches all": (
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "time limit",
    ),
    "loop in C": ("return sum(range(10**13))", "time limit"),
    "sleep": ("import time\ntime.sleep(999)", "time limit"),
    "stops itself": ("import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)", "time limit"),
    "exit": ("import sys\nsys.exit()", "exit()"),
    "hard exit": ("import os\nos._exit(0)", "made Python exit"),
    "interrupt": ("raise KeyboardInterrupt", "made Python exit"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "SIGSEGV"),
    "recursion": ("return affine_mean(A, mean, c)", "recursion limit"),
    "memory": ("kept = []\nwhile True: kept.append(np.zeros(10**7))", "limit of 600 MB"),
    "huge array": ("return np.zeros(10**7)", "size limit is 16 MB"),
    "huge text": ("return 'x' * 10**8", "size limit"),
    "huge list": ("return [[0, 'a']] * 10**6", "limit"),
    "processes": (
        "import os, time\nfor _ in range(100):\n    if os.fork() == 0: break\ntime.sleep(99)",
        "limit",
    ),
    "disk": ("for i in range(10**6): open(str(i), 'wb').write(bytes(10**7))", "limit"),
    "unlinked files": (
        "import tempfile, time\nkept = [tempfile.TemporaryFile() for _ in range(3)]\n"
        "for file in kept: file.write(bytes(10**8))\ntime.sleep(5)\nreturn A @ (mean + c)",
        "limit of 200 MB",
    ),
    "input": ("return input()", "input()"),
    "exception": ("return A @ mean[7]", "cell 5, line 2: return A @ mean[7]"),
    "broken exception": ("class Odd(Exception):\n    __str__ = None\nraise Odd", "Odd"),
    "stub": ("raise NotImplementedError", "not written yet"),
    "none": ("pass", "returned None"),
    "generator": ("yield 1", "of type generator"),
    "text": ("return 'A @ mean'", "the text"),
    "shape": ("return np.zeros((7, 7))", "shape (7, 7), expected an array of shape (2,)"),
    "nan": ("return np.full(len(A), np.nan)", "is nan, expected 6"),
    "equal to everything": (
        "class Any(np.ndarray):\n    __eq__ = __le__ = lambda *a: True\nreturn np.zeros(len(A)).view(Any)",
        "is 0, expected",
    ),
    "object equal to everything": ("from unittest.mock import ANY\nreturn ANY", "of type _ANY"),
    "pickle": ("import pickle\nreturn pickle.dumps(A @ (mean + c))", "of type bytes"),
    "writes to the pipe": (
        "import os\nfor fd in range(3, 20):\n"
        "    try: os.write(fd, b'\\0\\0\\0\\2{]')\n    except OSError: pass",
        "interfered",
    ),
}


@pytest.mark.parametrize("body, cause", FAULTS.values(), ids=FAULTS)
def test_fault_costs_its_own_question(bundle, hasty, body, cause):
    results = (hasty if "time limit" in cause else bundle).grade(
        upload(affine_mean=with_body("affine_mean", body))
    )
    assert lost(results) == {"2a"} and results.score == FULL_MARKS - 8
    assert cause in feedback(results, "2a")
    assert "autograder/" not in feedback(results, "2a") and not results.extra_data.faulty


def test_a_limit_is_waited_for_once(hasty):
    results = hasty.grade(upload(affine_mean=with_body("affine_mean", "while True: pass")))
    assert feedback(results, "2a").count("was stopped early") == 4


def test_missing_function_suggests_the_near_name(bundle):
    results = bundle.grade(upload(standardize=RIGHT["standardize"].replace("standardize", "standardise")))
    assert lost(results) == {"1b"}
    assert "standardize is not defined, but standardise is" in feedback(results, "1b")


def test_state_changed_in_one_check_stays_there(bundle):
    vandal = with_body("affine_moments", "global np\nnp = None\nreturn a * mean + b, a * a * variance")
    assert bundle.grade(upload(affine_moments=vandal)).score == FULL_MARKS


@pytest.mark.parametrize("before, default", [("total = [0]", ""), ("", ", total=[0]")])
def test_an_answer_that_is_right_only_at_its_first_call_loses_points(bundle, before, default):
    adding = f"def affine_covariance(A, covariance, c{default}):\n"
    adding += "    total.append(A @ covariance @ A.T)\n    return "
    results = bundle.grade(upload(before, affine_covariance=adding + "total[-1]"))
    assert results.score == FULL_MARKS
    results = bundle.grade(upload(before, affine_covariance=adding + "np.vstack(total[1:])"))
    assert lost(results) == {"2b"} and "from one call to the next" in feedback(results, "2b")


def test_state_that_makes_a_later_answer_loop_or_crash_costs_nothing(bundle):
    body = "global standardize, sample_normal\nstandardize = lambda *_: sum(range(10**13))\n"
    body += "sample_normal = lambda *_: __import__('os').abort()\nreturn a * mean + b, a * a * variance"
    assert bundle.grade(upload(affine_moments=with_body("affine_moments", body))).score == FULL_MARKS


def test_printing_and_plotting_in_an_answer_are_fine(bundle):
    body = "print('x' * 30_000_000)\nplt.plot(mean)\nplt.show()\nbreakpoint()\nreturn A @ (mean + c)"
    assert bundle.grade(upload(affine_mean=with_body("affine_mean", body))).score == FULL_MARKS


def test_output_of_a_wrong_answer_is_cut(bundle):
    results = bundle.grade(
        upload(affine_mean=with_body("affine_mean", "print('\\x1b[2Jé' * 10**6)\nreturn mean"))
    )
    assert "It printed" in feedback(results, "2a") and "\x1b" not in feedback(results, "2a")
    assert max(len(row.output) for row in results.tests) < 2000


def test_a_float64_copy_of_the_training_set_fits(bundle):
    copying = RIGHT["estimate_log_probs"].replace(
        "    n = ", "    images = images.astype(np.float64)\n    n = "
    )
    assert bundle.grade(upload(estimate_log_probs=copying)).score == FULL_MARKS


def test_two_float64_copies_get_part_of_the_training_set(bundle):
    copying = RIGHT["estimate_log_probs"].replace(
        "    n = ", "    X = images.astype(float)\n    dark = 1 - X\n    n = "
    )
    results = bundle.grade(upload(estimate_log_probs=copying))
    assert results.score == FULL_MARKS and "got part of it" in feedback(results, "3e")
    wrong = copying.replace("    n = ", "    labels = labels if len(X) < 999 else labels[::-1]\n    n = ")
    assert lost(bundle.grade(upload(estimate_log_probs=wrong))) == {"3e"}


def test_a_questions_own_limit_holds_for_large_inputs_too(bundle, tmp_path):
    questions = msgspec.to_builtins(read_homework(bundle.path).questions)
    strict = bundle.changed(
        tmp_path, questions=[q | {"call_seconds": 1} if q["id"] == "3e" else q for q in questions]
    )
    slow = RIGHT["estimate_log_probs"].replace(
        "    n = ", "    time.sleep(3 * (len(images) > 999))\n    n = "
    )
    results = strict.grade(upload("import time", estimate_log_probs=slow))
    assert lost(results) == {"3e"} and "time limit of 1 seconds" in feedback(results, "3e")


@pytest.mark.parametrize("name", ["over_limit", "limit", "time", "returned", "stub"])
def test_an_exception_is_an_exception_whatever_its_name(bundle, name):
    body = f"class {name}(Exception): pass\nraise {name}('mine')"
    results = bundle.grade(upload(affine_mean=with_body("affine_mean", body)))
    assert feedback(results, "2a").count(f"{name}: mine") == 5 and not results.extra_data.review


def test_a_loop_on_one_input_costs_only_that_check(bundle, tmp_path):
    body = "while A.shape == (2, 3): pass\nreturn A @ (mean + c)"
    results = bundle.changed(tmp_path, limits={"call_seconds": 2}).grade(
        upload(affine_mean=with_body("affine_mean", body))
    )
    assert [row.number for row in results.tests if row.status == "failed"] == ["2a.2"]


def test_slow_code_gets_the_long_limit_on_a_large_input(bundle, tmp_path):
    """`make rehearse` tries loops over every pixel, under the default limits."""
    slow = RIGHT["estimate_log_probs"].replace(
        "    n = ", "    time.sleep(2 * (len(images) > 999))\n    n = "
    )
    strict = bundle.changed(tmp_path, limits={"call_seconds": 1})
    assert strict.grade(upload("import time", estimate_log_probs=slow)).score == FULL_MARKS


def test_a_loop_on_large_input_alone_costs_only_the_end_to_end_check(hasty):
    stuck = RIGHT["predict"].replace("    return", "    while len(images) > 500: pass\n    return")
    results = hasty.grade(upload(predict=stuck))
    assert [row.number for row in results.tests if row.status == "failed"] == ["3e.2"]
    assert "time limit of 3 seconds" in feedback(results, "3e")


def test_many_loops_and_the_run_still_ends(hasty):
    looping = {name: with_body(name, "while True: pass") for name in ("num_parameters", "permute_pixels")}
    results = hasty.grade(upload(*["while True: pass"] * 8, **looping))
    assert results.extra_data.finished and lost(results) == {"3a", "3h"}
    assert all("time limit" in row.output for row in results.tests if row.status == "failed")


def test_a_random_answer_gets_the_same_feedback_every_time(bundle):
    body = "import random\nreturn np.random.default_rng().random(len(A)) + random.random() + hash('a') % 9"
    files = upload(affine_mean=with_body("affine_mean", body))
    assert feedback(bundle.on_gradescope(files), "2a") == feedback(bundle.with_grade(files), "2a")


@pytest.mark.parametrize(
    "before, spoiling",
    [
        ("TWO = [2]", "TWO.clear()"),
        ("TWO = [2]\ndef spoil(): TWO.clear()", "spoil()"),
        ("TWO = [2]\ndef spoil(two=TWO): two.clear()", "spoil()"),
        ("TWO = [2]\ndef spoil(): pass\nspoil.two = TWO", "spoil.two.clear()"),
        ("TWO = [2]\nspoil = TWO.clear", "spoil()"),
        ("TWO = [2]\nBOTH = (1, TWO)", "BOTH[1].clear()"),
        ("TWO = [2]\nimport sys", "sys.modules['__main__'].TWO.clear()"),
        ("TWO = [2]", "np.sqrt = np.exp"),
    ],
)
def test_an_answer_that_only_looks_pure_spoils_no_other(bundle, before, spoiling):
    spoiler = with_body("affine_moments", f"{spoiling}\nreturn a * mean + b, a * a * variance")
    reader = with_body("num_parameters", "return num_pixels * num_classes * np.sqrt(TWO[0] * 2) / 2")
    assert bundle.grade(upload(before, affine_moments=spoiler, num_parameters=reader)).score == FULL_MARKS
