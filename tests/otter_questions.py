"""A synthetic otter assignment with a question for each way in which tests use a notebook."""

from typing import NamedTuple

from tools.otter_assignments import SET_UP, case, cell, doctests, functions, notebook, true


class Question(NamedTuple):
    test: str
    right: str
    wrong: str


IMPORTS = """
import math, random
import numpy as np
import pandas as pd
from pathlib import Path
np.set_printoptions(precision=3)
"""
FILES = {
    "data/pets.csv": b"name,kind,kilos\nAda,cat,4\nBo,dog,20\nCy,cat,5\n",
    "marking.py": b"def near(a, b):\n    return abs(a - b) < 0.01\n"
    b"def title():\n    import matplotlib.pyplot as plt\n    return plt.gca().get_title()\n",
}
VECTOR = """
class Vector:
    def __init__(self, x): self.x = x
    def __eq__(self, other): return self.x == other.x
    def __hash__(self): return hash(self.x)
    def __repr__(self): return f"Vector({self.x})"
    def __add__(self, other): return Vector(self.x + other.x)
    def __truediv__(self, number): return Vector(self.x / number)
"""
SHOP = """
class Shop:
    def __init__(self, stock): self.stock, self.log = dict(stock), []
    def sell(self): self.stock["a"] = 0; self.log.append("sold")
"""
AMOUNTS = """
import enum
class Money:
    def __init__(self, cents): self.cents = cents
    def __eq__(self, other): return self.cents == round(100 * other)
    def __lt__(self, other): return self.cents < 100 * other
    def __gt__(self, other): return self.cents > 100 * other
    def __sub__(self, other): return Money(self.cents - 100 * other)
    def __abs__(self): return Money(abs(self.cents))
class Ratio:
    __slots__ = ("top", "bottom")
    def __init__(self, top, bottom): self.top, self.bottom = top, bottom
    def __eq__(self, other): return (x := self.top / self.bottom) == other or abs(x - other) < 1e-4
    def __rsub__(self, other): return other - self.top / self.bottom
class Word:
    def __init__(self, text): self.text = text
    def __eq__(self, other): return self.text.lower() == other.lower()
class Chain:
    def __init__(self, first, rest=None): self.first, self.rest = first, rest
    def items(self): return [self.first, *(self.rest.items() if self.rest else ())]
    def __str__(self): return " -> ".join(map(str, self.items()))
    def __eq__(self, other): return self.items() == list(other)
class Suit(str, enum.Enum):
    HEARTS, CLUBS = "hearts", "clubs"
class Stack:
    def __init__(self, *items): self.room, self.size = [*items, None], len(items)
    def __eq__(self, other): return self.room[: self.size] == other
class Box:
    def __init__(self, content): self.content = content
"""
RESIDUE = """
class Residue:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return (self.n - other) % 7 == 0
"""
TRAINING = """
def train(model): model.fit([[0], [1]], [1, 3])
def report(file): print("done", file=file)
def toss(rng): return rng.integers(9)
def double(matrix): matrix.data *= 2
def scores(model): return copy.deepcopy(model).fit([[0], [1]], [1, 3]).coef_
class Trainer:
    def __init__(self, model): self.model = model
    def run(self): train(self.model)
import copy
"""
LINEAR = ">>> from sklearn.linear_model import LinearRegression as Line\n"
QUESTIONS = {
    "instances": Question(
        doctests(
            "instances",
            true("price == 2.5 and price != 3"),
            true("2 < price < 3 and not price < 2.5", True),
            true("abs(price - 2.5) < 0.001"),
            true("third == 0.33333 and abs(0.333 - third) < 0.01"),
            true("name == 'ada' and name in ['bo', 'ADA']"),
            true("chain == [1, 2] and chain == (1, 2) and chain != [2, 1]"),
            true("box != 3"),
            true("suit in {'hearts'} and {'hearts': 1}[suit] == 1"),
            true("stack == [1, 2] and stack != [1]"),
            case(">>> import pytest\n>>> stack != [3] and third == pytest.approx(1 / 3)\nTrue"),
        ),
        AMOUNTS + "price, third, name, chain = Money(250), Ratio(1, 3), Word('Ada'), Chain(1, Chain(2))\n"
        "box, suit, stack = Box(3), Suit.HEARTS, Stack(1, 2)",
        AMOUNTS + "price, third, name, chain = Money(350), Ratio(1, 4), Word('Cy'), Chain(2, Chain(1))\n"
        "box, suit, stack = Money(300), Suit.CLUBS, Stack(3)",
    ),
    "residue": Question(
        doctests("residue", true("rest == 10 and rest != 4")),
        RESIDUE + "rest = Residue(17)",
        RESIDUE + "rest = Residue(18)",
    ),
    "objects": Question(
        doctests(
            "objects",
            case(LINEAR + ">>> line = Line(); train(line)\n>>> np.allclose(line.predict([[2]]), 5)\nTrue"),
            case(LINEAR + ">>> lines = [Line()]; train(lines[0])\n>>> round(lines[0].intercept_)\n1", True),
            case(
                LINEAR + ">>> line = Line(); trainer = Trainer(line); line.fit_intercept = False\n"
                ">>> trainer.run()\n>>> round(line.coef_[0])\n3"
            ),
            case(LINEAR + ">>> line = Line(); _ = scores(line)\n>>> hasattr(line, 'coef_')\nFalse"),
            case(">>> import io\n>>> file = io.StringIO(); report(file)\n>>> file.getvalue()\n'done\\n'"),
            case(
                ">>> rng, twin = map(np.random.default_rng, [1, 1]); _ = toss(rng), toss(rng)\n"
                ">>> _ = twin.integers(9), twin.integers(9)\n>>> rng.random() == twin.random()\nTrue"
            ),
            case(
                ">>> import scipy.sparse, scipy.sparse.linalg\n>>> eye = scipy.sparse.csr_array(np.eye(4))\n"
                ">>> double(eye)\n>>> (eye != eye.T).nnz, float(scipy.sparse.linalg.norm(eye))\n(0, 4.0)"
            ),
        ),
        TRAINING,
        TRAINING.replace("[1, 3])\n", "[2, 4])\n")
        .replace("copy.deepcopy", "")
        .replace("done", "")
        .replace("rng.integers(9)", "4")
        .replace("*= 2", "*= 3"),
    ),
    "shares": Question(
        doctests(
            "shares", true("rate > 0", points=0.5), true("rate < 1"), true("rate == 0.25", True), points=3
        ),
        "rate = 1 / 4",
        "rate = 1 / 3",
    ),
    "q1_2": Question(  # the name of an earlier answer, used again
        doctests("q1_2", true("rate == 7"), true("math.isclose(rate, 7)", True), points=[1, 2]),
        "rate = 7",
        "rate = 8",
    ),
    "whole": Question(
        doctests("whole", true("size > 0"), true("size == 3", True), points=4, all_or_nothing=True),
        "size = 3",
        "size = 4",
    ),
    "printed": Question(
        doctests(
            "printed",
            case(">>> greet('Bo')\nHello, Bo\n2"),
            case(">>> thirds\narray([0.333, 0.667])"),
            case(">>> greet(3)\nTraceback (most recent call last):\nTypeError: no name"),
            case(">>> list(range(count))  # doctest: +ELLIPSIS\n[0, 1, ..., 9]"),
        ),
        """
        import warnings
        def greet(name):
            if not isinstance(name, str): raise TypeError("no name")
            warnings.warn("old"); print("Hello,", name); return len(name)
        thirds, count = np.array([1, 2]) / 3, 10
        """,
        "def greet(name): return print('Hi')\nthirds, count = np.array([1, 2]) / 4, 9",
    ),
    "tables": Question(
        doctests(
            "tables",
            true("type(cats) == pd.DataFrame and cats.shape == (2, 3)"),
            true("cats.equals(pd.read_csv('data/pets.csv').query('kilos < 10'))", True),
            true("bool((cats['kind'] == 'cat').all())"),
            case(">>> cats.kilos.dtype\ndtype('int64')"),
        ),
        "pets = pd.read_csv('data/pets.csv')\ncats = pets[pets.kind == 'cat']",
        "cats = pd.read_csv('data/pets.csv')[:2]",
    ),
    "types": Question(
        doctests(
            "types",
            case(">>> exact\n(Fraction(1, 3), Decimal('0.1'), range(0, 3), 1267650600228229401496703205376)"),
            true("type(numbers).__name__ == 'defaultdict' and numbers['new'] == 0"),
            true("huge % 10 == 6 and kind is int and 'kind' in globals()"),
            true("isinstance(day, pd.Timestamp) and day.day_name() == 'Monday'"),
            true("point == (1, 2) and point.y == 2 and list(keys) == ['a'] and keys == {'a'}"),
        ),
        """
        from collections import defaultdict, namedtuple
        from decimal import Decimal
        from fractions import Fraction
        exact, numbers = (Fraction(1, 3), Decimal("0.1"), range(3), 2**100), defaultdict(int)
        huge, kind, day = 2**2000, int, pd.Timestamp("2024-01-01")
        point, keys = namedtuple("Point", "x y")(1, 2), {"a": 1}.keys()
        """,
        "exact, numbers, huge, kind = (1 / 3, 0.1, [0, 1, 2], 2**100), {}, 2**2001, float",
    ),
    "classes": Question(
        doctests(
            "classes",
            true("Vector(1) + Vector(2) == Vector(3)"),
            case(">>> Vector(3) / 2\nVector(1.5)"),
            true("type(Vector(1)) is Vector and isinstance(Vector(1) + Vector(1), Vector)"),
            true("len({Vector(1), Vector(2) + Vector(-1)}) == 1 and hasattr(Vector, '__add__')"),
        ),
        VECTOR,
        VECTOR.replace("self.x + other.x", "self.x").replace("/ number", "// number"),
    ),
    "changes": Question(
        doctests(
            "changes",
            case(">>> items = [2, 1]\n>>> tidy(items)\n>>> items\n[1, 2]"),
            true("tidy(queue) is None and queue == [3, 4]"),
            true("calls == 2 and queue == [3, 4]"),
            case(">>> queue.append(0)\n>>> tidy(queue)\n>>> queue\n[0, 3, 4]"),
        ),
        "queue, calls = [4, 3], 0\ndef tidy(items):\n    global calls\n    calls += 1\n    items.sort()",
        "queue, calls = [4, 3], 0\ndef tidy(items):\n    sorted(items)",
    ),
    "chance": Question(
        doctests(
            "chance",
            true("draw == 102 and pick == 81"),
            case(">>> np.random.seed(1)\n>>> [roll(), roll()]\n[5, 3]"),
            case(">>> np.random.seed(2); a = roll(); np.random.seed(2); b = roll()\n>>> a == b == 0\nTrue"),
            case(">>> np.random.seed(3)\n>>> roll(), np.random.randint(1000), roll()\n(2, 664, 1)", True),
        ),
        "draw, pick = np.random.randint(999), random.randrange(100)\ndef roll(): return np.random.randint(6)",
        "draw = pick = 0\ndef roll(): return 4",
    ),
    "files": Question(
        doctests(
            "files",
            case(">>> import os\n>>> os.path.exists('out.csv')\nTrue"),
            true("list(pd.read_csv('out.csv').name) == ['Ada']", True),
            true("count_lines(open(Path('data') / 'pets.csv')) == 4"),
            case(
                ">>> with open('two.txt', 'w') as f:\n...     _ = f.write('a\\nb')\n"
                ">>> count_lines(open('two.txt'))\n2"
            ),
        ),
        "pets[:1].to_csv('out.csv')\ndef count_lines(file): return len(list(file))",
        "def count_lines(file): return 0",
    ),
    "functions": Question(
        functions(
            "functions",
            """
            import marking, pytest
            points = 6

            @test_case(points=1, success_message="Well done.", failure_message="Mind the weights.")
            def test_mean(np, mean):
                assert np.isclose(mean([1, 3], [3, 1]), 1.5)

            @test_case(hidden=True)
            def test_refusal(mean):
                with pytest.raises(ValueError, match="empty"):
                    mean([], [])

            @test_case(name="applied")
            def test_applied(env, absent):
                assert absent is None and marking.near(env["twice"](lambda x: x + 0.5, 1), 2)
            """,
        ),
        """
        def mean(values, weights):
            if not values: raise ValueError("empty list")
            return np.average(values, weights=weights)
        def twice(f, x): return f(f(x))
        """,
        "def mean(values, weights): return sum(values) / len(values)\ndef twice(f, x): return f(x)",
    ),
    "source": Question(
        doctests("source", case(">>> import inspect\n>>> 'for' in inspect.getsource(total)\nFalse")),
        "def total(values): return sum(values)",
        "def total(values): return sum(v for v in values)",
    ),
    "figure": Question(
        doctests(
            "figure",
            case(">>> import marking\n>>> draw()\n>>> marking.title()\n'Pets'"),
            true("plt.gca().has_data()"),
        ),
        "import matplotlib.pyplot as plt\nplt.plot([0])\ndef draw(): plt.plot([1]); plt.title('Pets')",
        "import matplotlib.pyplot as plt\ndef draw(): plt.title('Cats')",
    ),
    "aliases": Question(
        doctests(
            "aliases",
            case(">>> rows = grid()\n>>> rows[0][0] = 1\n>>> rows\n[[1], [0]]"),
            case(">>> first = wrap(1); second = wrap(2)\n>>> first\n[1]"),
            case(">>> stock = {'a': 1}; shop = Shop(stock); shop.sell()\n>>> stock\n{'a': 1}"),
            case(">>> shop = Shop({}); log = shop.log; shop.sell()\n>>> log\n['sold']"),
        ),
        SHOP + "def grid(): return [[0], [0]]\ndef wrap(x): return [x]",
        SHOP.replace("dict(stock)", "stock").replace("self.log.append", "str")
        + "def grid(): return [[0]] * 2\ndef wrap(x, box=[0]): box[0] = x; return box",
    ),
    "isclose": Question(
        doctests("isclose", true("not isclose(1, 2)"), true("isclose(1, 1.1)")),
        "def isclose(a, b): return abs(a - b) < 0.5",
        "def isclose(a, b): return True",
    ),
    "shell": Question(
        doctests("shell", true("lines == ['Ada,cat,4']")),
        "name = 'Ada'\n!cp data/pets.csv {name}.csv\nlines = !grep $name Ada.csv",
        "lines = !grep Bo data/pets.csv",
    ),
    "names": Question(
        doctests(
            "names", true("int(statistics.mean()) == 2"), true("numbers.count(1) == 1 and time.real == 3")
        ),
        "statistics, numbers, time = np.array([1, 3]), [1], 3",
        "statistics, numbers, time = np.array([1, 5]), [1], 4",
    ),
    "wide": Question(
        doctests("wide", true("'...' not in repr(wide) and str(wide.when.dt.tz) == 'Asia/Tokyo'")),
        "wide = pd.DataFrame({'when': pd.to_datetime([0], utc=True).tz_convert('Asia/Tokyo')})\n"
        "wide[[letter * 20 for letter in 'abcdef']] = 1",
        "wide = pd.DataFrame({'when': pd.to_datetime([0], utc=True)})",
    ),
    "max": Question(doctests("max", true("max - 1 == 8")), "max = 9", "max = 10"),
}
TESTS = {
    **{name: question.test for name, question in QUESTIONS.items()},
    "by_metadata": doctests("by_metadata", true("step == 1")),
    "twice": doctests("twice", true("step == 3"), true("step > 2", True)),
    "unchecked": doctests("unchecked", true("step == 4", True)),
}


def submission(right: bool = True, **changed: str) -> bytes:
    cells = [SET_UP, IMPORTS]
    for name, question in QUESTIONS.items():
        cells += [changed.get(name, question.right if right else question.wrong), f"grader.check({name!r})"]
    ending = [
        cell("step = 1", otter={"tests": ["by_metadata"]}),
        "step = 2\ngrader.check('twice')",
        "step = 3\nprint(grader.check('twice'))\nstep = 4\n1 / 0\nstep = 5",
        cell("step = 6", tags=["otter_ignore"]),
        "grader.check_all()\ngrader.export(pdf=False)",
    ]
    return notebook([*cells, *ending])
