"""A synthetic course with what the shipped ones lack: tables, dicts, text, tiny numbers, and odd checks."""

import shutil

import pytest

from autograder.build import notebooks
from autograder.build.stubs import _stub
from autograder.build.zips import write_folder
from autograder.errors import BuildFailed
from tests.support import BIN, Bundle, autograder, feedback, lost, run

YAML = """title: Small
packages: [numpy, pandas]
reference: [small]
limits: {run_seconds: 900}
questions:
  - {id: 1a, points: 4, title: Counts, functions: [counts]}
  - {id: 1b, points: 4, title: The commonest, functions: [commonest]}
  - {id: 2a, points: 4, title: A table, functions: [summary]}
  - {id: 3a, points: 4, title: A small chance, functions: [all_heads]}
  - {id: 3b, points: 4, title: What is left, functions: [centred_mean]}
  - {id: 4a, points: 4, title: Text, functions: [chant]}
  - {id: 5a, points: 4, title: State, functions: [ticket]}
"""
REFERENCE = """import numpy as np
import pandas as pd

def counts(values):
    return {value: values.count(value) for value in values}

def commonest(values):
    found = counts(values)
    return max(found, key=found.get) + 0

def summary(table):
    return table.groupby("kind")["size"].agg(["min", "max"])

def all_heads(n):
    return 0.5**n

def centred_mean(x):
    return float(np.mean(x - np.mean(x)))

def chant(word):
    return word * 100

taken = []

def ticket():
    taken.append(0)
    return len(taken)
"""
PUBLIC = """import numpy as np
import pandas as pd
import pytest
from fixtures.wrappers import quietly

def test_1a_few(student):
    student.expect(student.counts([3, 1, 3]), {1: 1, 3: 2})

def test_1b_few(student):
    student.expect(student.commonest([4, 1, 4]))

def test_2a_two_kinds(student):
    student.expect(student.summary(pd.DataFrame({"kind": list("abab"), "size": [1, 5, 2, 9]})))

@pytest.mark.parametrize("n", [20, pytest.param(60, id="sixty")])
def test_3a_coins(student, n):
    student.expect(student.all_heads(n))

class TestRounding:
    def test_3b_floats(self, student):
        student.expect(student.centred_mean(np.array([0.1, 0.2, 0.4])))

    def test_3b_integers(self, student):
        student.expect(student.centred_mean(np.array([1, 2, 4])))

@quietly
def test_4a_long(student):
    student.expect(student.chant("ab "))

@pytest.mark.parametrize("count", [1, 2])
def test_5a_from_the_start(student, count):
    student.expect([student.ticket() for _ in range(count)])
"""
HIDDEN = """def test_1b_more(student):
    student.expect(student.commonest([7, 7, 2]))
    student.expect(student.commonest([8, 6, 6]))
"""
WRAPPERS = """import functools

def quietly(check):
    @functools.wraps(check)
    def wrapped(*args, **kwargs):
        return check(*args, **kwargs)
    return wrapped
"""
CHECKS = "tests/public/test_small.py"


def write_course(folder):
    texts = {
        "assignment/small.yaml": f"{YAML}files: [fixtures/wrappers.py]\n",
        "reference/small.py": REFERENCE,
        "assignment/small.md": "### 1b\n\nThis section comes before that of 1a, whose function it calls.\n",
        "fixtures/__init__.py": "",
        "fixtures/wrappers.py": WRAPPERS,
        "tests/hidden/test_small.py": HIDDEN,
        "pytest.ini": "[pytest]\naddopts = -p autograder.build.plugin --import-mode=importlib\n",
        CHECKS: PUBLIC,
    }
    write_folder(folder, {name: text.encode() for name, text in texts.items()})
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("small"))
    shutil.copy(course / CHECKS, course / "tests/public/test_small_draft.py")
    done = autograder("build", cwd=course)
    assert done.returncode == 0, done.stderr
    return course, done.stdout


def graded(built, *answers):
    bundle = Bundle(built[0] / "dist/small/autograder.zip")
    return bundle.grade({"hw.py": "\n".join([REFERENCE, *answers]).encode()})


def test_methods_and_decorated_checks_count_and_what_is_left_out_is_said(built):
    course, printed = built
    assert [row.number for row in graded(built).tests][-7:-2] == ["3a.1", "3a.2", "3b.1", "3b.2", "4a.1"]
    assert "11 passed" in run(BIN / "pytest", "-k", "not draft", cwd=course).stdout
    assert "test_small_draft.py" in printed and "timeout to 16 minutes" in printed


def test_right_answers_in_other_forms(built):
    results = graded(
        built,
        "def counts(v): return {k: v.count(k) for k in sorted(v, reverse=True)}",
        "def summary(t): return t.groupby('kind')['size'].agg(['max', 'min'])[::-1]",
        "def all_heads(n): return np.float32(1 / 2**n)",
        "def centred_mean(x): return np.mean(np.float32(x) - np.float32(x).mean())",
    )
    assert results.score == 28


def test_wrong_answers_that_look_right(built):
    results = graded(
        built,
        "def counts(v): return {1: 2, 3: 1}",
        "def summary(t): return t.groupby('kind')['size'].agg(max='min', min='max')",
        "def all_heads(n): return 0",
        "def chant(word): return word * 100 + 'rubbish'",
    )
    assert results.question_scores() == {"1a": 0, "1b": 4, "2a": 0, "3a": 0, "3b": 4, "4a": 0, "5a": 4}
    assert "the result['min'] in row 'a' is 2, expected 1" in feedback(results, "2a")
    assert feedback(results, "1b").count("correct counts") == 2


def test_the_stub_of_a_generic_class_runs():
    source = "class Stack[T](list[T]):\n    def push(self, item: T): self.append(item)"
    exec(_stub(source), namespace := {})
    assert namespace["Stack"].__type_params__


def test_an_answer_that_passes_rounded_fails_no_later_one(tmp_path):
    yaml = """title: Loans
packages: [numpy]
reference: [loans]
questions:
  - {id: 1a, points: 4, title: Payment, functions: [payment]}
  - {id: 1b, points: 4, title: Interest, functions: [interest]}
  - {id: 1c, points: 4, title: Choice, functions: [choice]}
  - {id: 2a, points: 4, title: Rate, variables: [rate]}
  - {id: 2b, points: 4, title: Growth, variables: [growth]}
"""
    reference = """def payment(amount): return amount / 7
def interest(amount): return 700 * payment(amount) - 99 * amount
def choice(): return 2
rate = 1 / 30
growth = (1 + rate) ** 100
"""
    checks = """def test_1a_cents(student): student.expect(student.payment(100), absolute=0.01)
def test_1b_cents(student): student.expect(student.interest(100), absolute=0.01)
def test_1c_second(student: NotImported): student.expect(student.choice())
def test_2a_positive(student): assert student.rate > 0
def test_2b_positive(student): assert student.growth > 0
"""
    hidden = """def test_2a_value(student): student.expect(student.rate, absolute=0.001)
def test_2b_value(student): student.expect(student.growth)
"""
    texts = {
        "assignment/loans.yaml": yaml,
        "assignment/loans.md": "Loans.\n",
        "reference/loans.py": reference,
        "tests/public/test_loans.py": checks,
        "tests/hidden/test_loans.py": hidden,
    }
    write_folder(tmp_path, {name: text.encode() for name, text in texts.items()})
    done = autograder("build", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    bundle = Bundle(tmp_path / "dist/loans/autograder.zip")
    rounded = reference.replace("amount / 7", "round(amount / 7, 2)").replace("1 / 30", "0.033")

    results = bundle.grade({"hw.py": rounded.encode()})
    assert results.score == 20 and "exact payment" in feedback(results, "1b")
    assert not any("exact" in row.output for row in results.tests if row.visibility == "visible")

    guessing = rounded.replace("return 2", "return 1 if payment(100) == 14.29 else 2")
    wrong = guessing.replace("99 *", "98 *").replace("** 100", "** 99")
    assert lost(bundle.grade({"hw.py": wrong.encode()})) == {"1b", "1c", "2b"}


ONE_CHECK = "def test_3a_more(student{}):\n    student.expect(student.all_heads(3))"
REFUSED = {
    "mark on a case": (
        CHECKS,
        "@pytest.mark.parametrize('n', [pytest.param(1, marks=pytest.mark.xfail)])\n"
        + ONE_CHECK.format(", n"),
        "uses the mark xfail",
    ),
    "mark on the module": (CHECKS, "pytestmark = pytest.mark.skip", "uses the mark skip"),
    "automatic fixture": (
        CHECKS,
        "@pytest.fixture(autouse=True)\ndef seeded(): pass",
        "uses the fixture seeded",
    ),
    "same name twice": (
        CHECKS,
        f"{ONE_CHECK}\n{ONE_CHECK}".format("", ""),
        "replaces the check of that name",
    ),
    "nested class": (
        CHECKS,
        "class TestA:\n    class TestB:\n        def test_3a_deep(self, student): assert False",
        "pytest collects 1 of the check public/TestA::TestB::test_3a_deep",
    ),
    "method of no question": (
        CHECKS,
        "class Test3a:\n    def test_small(self, student): 1",
        "to no question",
    ),
    "reference with another package": (
        "reference/small.py",
        "def all_heads(n):\n    import scipy\n    return 0.5**n",
        "packages alone: numpy, pandas",
    ),
    "check with another package": (CHECKS, "import scipy", "No module named 'scipy'"),
}


@pytest.mark.parametrize("file, addition, reason", REFUSED.values(), ids=REFUSED)
def test_the_build_refuses(tmp_path, file, addition, reason):
    path = write_course(tmp_path) / file
    path.write_text(f"{path.read_text()}\n{addition}\n")
    done = autograder("build", cwd=tmp_path)
    assert done.returncode and reason in done.stderr and not list(tmp_path.glob("dist/*"))


def test_too_little_memory_for_an_import_is_called_that(built, tmp_path):
    bundle = Bundle(built[0] / "dist/small/autograder.zip")
    cramped = bundle.changed(
        tmp_path, limits={"memory_mb": 64}, packages=["numpy", "pandas", "scipy"], modules=["pytest"]
    )
    code = (
        "def all_heads(n):\n    ballast = bytearray(50 * 2**20)\n    import scipy.linalg\n    return 0.5**n"
    )
    told = feedback(cramped.on_gradescope({"hw.py": code.encode()}), "3a")
    assert "more memory than the limit of 64 MB" in told and "segment" not in told


def test_a_kernel_that_does_not_start_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("atexit.register", id)  # nbclient would stop the kernel a second time
    monkeypatch.setattr(notebooks, "START_SECONDS", 1)
    (tmp_path / "ipykernel_launcher.py").write_text("import time\ntime.sleep(600)")
    with pytest.raises(BuildFailed, match="could not be run in a Jupyter kernel"):
        notebooks.execute([], tmp_path)
