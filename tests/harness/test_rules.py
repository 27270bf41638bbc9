""" "Do not call" and "no loops": what counts as a breach, and what does not."""

from functools import partial

import pytest

from autograder.homework import HandoutCell, Homework, Question, Signature
from autograder.judge.rules import first_breach, forbidden_use, loop
from autograder.values.messages import Code
from autograder.worker.statements import IDS_PER_CELL

GIVEN = "def given(x):\n    for row in x: return np.cov(row)"
HOMEWORK = Homework(
    "t",
    "T",
    (Question("1", "", functions=("earlier", "f")),),
    handout=(HandoutCell("given-1", "given", GIVEN),),
    signatures={"earlier": Signature(), "f": Signature()},
)
NO_COV = partial(forbidden_use, ["np.cov", "sorted", ".corr", "sklearn", "scipy.stats.norm"])


def breach(rule, *cells, **more):
    named = {f"cell {n}": cell for n, cell in enumerate(["import numpy as np", GIVEN, *cells], start=1)}
    return first_breach(Code(named, **more), HOMEWORK, "f", rule)


@pytest.mark.parametrize(
    "code",
    [
        "def f(x): return np.cov(x)",
        "import numpy\ndef f(x): return numpy.ma.cov(x)",
        "def f(x):\n    from numpy import cov as c\n    return c(x)",
        "from numpy import *\ndef f(x): return cov(x)",
        "m = np\nc = m.cov\ndef f(x): return c(x)",
        "f = np.cov",
        "from numpy import cov as f",
        "def f(x, how=np.cov): return how(x)",
        "class A:\n    def go(self, x): return np.cov(x)\ndef f(x): return A().go(x)",
        "TOOLS = {}\nTOOLS['c'] = np.cov\ndef f(x): return TOOLS['c'](x)",
        "def f(x): return np.cov(x)\nif False:\n    def f(x): return x",
        "def f(x): return getattr(np, 'cov')(x)",
        "def f(x): return getattr(np, 'co' + 'v')(x)",
        "def f(x): return eval('np.cov')(x)",
        "%%time\ndef f(x): return sorted(x)",
        "def f(x): return x.T.corr()",
        "from sklearn.covariance import empirical_covariance as e\ndef f(x): return e(x)",
        "from scipy import stats\ndef f(x): return stats.norm.pdf(x)",
    ],
)
def test_a_forbidden_function_is_found(code):
    assert "does not allow.\n  cell 3, line" in breach(NO_COV, code)


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n    '''Like np.cov, for x in any shape.'''\n    return x  # while np.cov(x) would do",
        "def f(x):\n    cov = sorted = x\n    return cov, sorted",
        "def f(x: sorted) -> np.cov: return isinstance(x, (int, sorted))",
        "def cov(x): return x\ndef f(x): return cov(x)",
        "def f(x): return [np.cov(row) for row in x]\ndef f(x): return x",
        "def f(x): return x\nfor x in data: assert np.allclose(f(x), np.cov(x))",
        "def earlier(x):\n    for row in x: np.cov(row)\ndef f(x): return earlier(given(x))",
        "def f(self): return self.cov + getattr(self, self.name) + self.model.eval()",
        "import scipy.linalg\ndef f(x): return scipy.linalg.norm(x)",
        "for x in range(3): y = np.cov(x)\ndef f(x):\n    y = x\n    return y",
    ],
)
def test_innocent_code_breaks_no_rule(code):
    assert not breach(NO_COV, code) and not breach(loop, code)


@pytest.mark.parametrize("line", ["for _ in x: pass", "while x: pass", "return sum(v for v in x)"])
def test_a_loop_is_named_by_its_line(line):
    assert breach(loop, f"def helper(x):\n    x = 1\n    {line}", "f = lambda x: helper(x)").endswith(
        f"cell 3, line 3: {line}"
    )


def test_a_rule_for_one_method_covers_those_that_it_calls():
    code = "class f:\n    def slow(self):\n        while 1: pass\n"
    code += "    def fast(self): pass\n    def sly(self): self.slow()"
    found = {
        name: first_breach(Code({"cell 1": code}), HOMEWORK, f"f.{name}", loop) for name in ("fast", "sly")
    }
    assert not found["fast"] and "line 3" in found["sly"]


def test_a_clean_copy_that_never_ran_excuses_nothing():
    cells = "def f(x): return np.cov(x)", "1 / 0\ndef f(x): return x"
    assert breach(NO_COV, *cells, unreached=[4 * IDS_PER_CELL + 2])


@pytest.mark.parametrize(
    "cell", ["from tools import f", "from tools import *", "%run tools.py", "import tools as t\nf = t.f"]
)
def test_the_students_own_files_are_read(tmp_path, cell):
    (tmp_path / "tools.py").write_text("import numpy as n\n\ndef f(x):\n    return n.cov(x)\n")
    assert "tools.py, line 4" in breach(NO_COV, cell, files={"tools.py": tmp_path / "tools.py"})
