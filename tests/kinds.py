"""A synthetic course with one question of each kind."""

from autograder.build.zips import write_folder

YAML = """title: Kinds
packages: [numpy, pandas, matplotlib, scikit-learn]
reference: [kinds]
given: [sales]
files: [fixtures/sales.csv]
limits: {call_seconds: 2, loading_seconds: 6}
questions:
  - {id: choice, points: 2, title: Multiple choice, variables: [letter]}
  - {id: secret, points: 2, title: All hidden, variables: [chance]}
  - {id: clean, points: 2, title: A function on tables, functions: [with_revenue]}
  - {id: totals, points: 2, title: A table, variables: [totals]}
  - {id: best, points: 2, title: A number from the table, variables: [best_total]}
  - {id: rank, points: 2, title: An ordered table, functions: [ranked]}
  - {id: stack, points: 4, title: A class, classes: [Empty, Stack]}
  - {id: reverse, points: 2, title: It uses the class, functions: [reverse]}
  - {id: model, points: 2, title: A fitted model, variables: [model]}
  - {id: plot, points: 2, title: A plot, functions: [draw]}
  - {id: slope, points: 2, title: It takes a function, functions: [slope]}
  - {id: newton, points: 2, title: It passes one on, functions: [newton]}
  - {id: two, points: 2, title: Computed with it, variables: [root_of_two, steps]}
  - {id: gap, points: 2, title: From both, variables: [gap]}
  - {id: root, points: 4, title: It raises, functions: [root], all_or_nothing: true}
  - {id: sort, points: 2, title: It changes its argument, functions: [sort_down]}
  - {id: centre, points: 2, title: It must not, functions: [centred]}
  - {id: copy, points: 2, title: A new list, functions: [copied]}
  - {id: pair, points: 2, title: A tuple, functions: [halves]}
  - {id: talk, points: 2, title: It prints what it takes, functions: [announce]}
  - {id: shapes, points: 6, title: Sets and lists, functions: [factors, triangle, squares]}
  - {id: cov, points: 4, title: Rules, functions: [covariance], public_share: 0}
  - {id: forward, points: 2, title: A cache, functions: [forward], file: layers.py}
  - {id: backward, points: 2, title: Its use, functions: [backward], file: layers.py}
  - {id: step, points: 2, title: Another file, functions: [descend], file: training.py}
"""
FULL_MARKS = 60
HANDOUT = """```python given
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
```
"""
REFERENCE = '''import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

sales = pd.read_csv("fixtures/sales.csv")

letter = "c"
chance = 0.3 * 0.41 / (0.3 * 0.41 + 0.7 * 0.2)

def with_revenue(table):
    return table.assign(revenue=table["price"] * table["units"])

totals = with_revenue(sales).groupby("shop")[["revenue"]].sum()
totals["share"] = totals["revenue"] / totals["revenue"].sum()

best_total = totals["revenue"].max()

def ranked(table):
    return table.sort_values("units").reset_index(drop=True)

class Empty(IndexError):
    """There is nothing to take."""

class Stack:
    """Last in, first out."""

    def __init__(self, limit=10):
        self._items = []

    def push(self, item):
        """Put it on top."""
        self._items.append(item)

    def pop(self):
        self._require_item()
        return self._items.pop()

    def __len__(self):
        return len(self._items)

    def _require_item(self):
        if not self._items:
            raise Empty("the stack is empty")

def reverse(items):
    stack = Stack()
    for item in items:
        stack.push(item)
    return [stack.pop() for _ in items]

model = LinearRegression()
model.fit(sales[["price"]].to_numpy(), sales["units"])

def draw(x):
    plt.plot(x, np.square(x))
    plt.xlabel("size")
    return plt.gca()

def slope(f, x):
    return (f(x + 1e-6) - f(x - 1e-6)) / 2e-6

def newton(f, x):
    for _ in range(20):
        x -= f(x) / slope(f, x)
    return x

root_of_two = newton(lambda x: x * x - 2, 1.0)
steps = round(10 * root_of_two)

gap = steps - root_of_two

def root(x):
    if x < 0:
        raise ValueError(f"{x} is negative")
    return x**0.5

def sort_down(items):
    items.sort(reverse=True)

def centred(x):
    return x - x.mean()

def copied(items):
    return list(items)

def halves(n):
    return n // 2, n % 2

def announce(source):
    print("Next:", next(source))

def factors(n):
    return {k for k in range(1, n + 1) if n % k == 0}

def triangle(n):
    return [list(range(k + 1)) for k in range(n)]

def squares(n):
    yield from (k * k for k in range(n))

def covariance(x):
    deviations = x - x.mean(axis=0)
    return deviations.T @ deviations / len(x)

def forward(x, w):
    return x @ w, (x, w)

def backward(gradient, cache):
    x, w = cache
    return x.T @ gradient

def descend(x, w):
    out, cache = forward(x, w)
    return w - 0.1 * backward(out, cache)
'''
IMPORTS = """from collections.abc import Generator

import numpy as np
import pandas as pd
import pytest

"""
PUBLIC = """SEED = 0
TABLE = pd.DataFrame({"shop": list("abc"), "price": [1.5, 2, 4], "units": [3, 1, 2]})
X, W = np.array([[1.0, 2], [3, 5], [0, 1]]), np.array([1.0, -1])

def test_choice_is_a_letter(student):
    assert student.letter in ("a", "b", "c", "d")

def test_clean_three_rows(student):
    student.expect(student.with_revenue(TABLE))

def test_totals_columns(student):
    assert {"revenue", "share"} <= set(student.totals.columns)

def test_best_is_positive(student):
    assert student.best_total > 0

def test_rank_three_rows(student):
    student.expect(student.ranked(TABLE), ordered=True)

@pytest.fixture
def stack(student):
    stack = student.Stack()
    stack.push(1)
    stack.push("two")
    return stack

@pytest.mark.weight(3)
def test_stack_order(student, stack):
    assert isinstance(stack, student.Stack) and issubclass(student.Stack, student.Stack) and len(stack) == 2
    student.expect([stack.pop(), stack.pop()])

def test_stack_empty(student):
    with pytest.raises(student.Empty):
        student.Stack().pop()

def test_reverse_few(student):
    assert student.reverse([1, 2, 3]) == [3, 2, 1]

def test_model_predicts(student):
    from sklearn.base import BaseEstimator
    assert isinstance(student.model, BaseEstimator)
    student.expect(student.model.coef_)
    student.expect(student.model.predict([[3.0], [7.0]]))

@pytest.mark.parametrize("x", [[1, 2, 3], [0, 5]])
def test_plot_line(student, x):
    axes = student.draw(x)
    assert axes.get_xlabel(), "Label the x axis."
    for line in axes.lines:
        student.expect(line.get_ydata())

def test_slope_counts_calls(student):
    seen = []
    student.expect(student.slope(lambda x: seen.append(x) or x**3, 2.0), 12)
    assert len(seen) == 2
    student.expect(student.slope(np.sin, 0.0), 1)

def test_newton_root_of_two(student):
    student.expect(student.newton(lambda x: x * x - 2, 1.0))

def test_two_values(student):
    student.expect(student.root_of_two)
    student.expect(student.steps)

def test_gap_value(student):
    student.expect(student.gap)

def test_root_four(student):
    student.expect(student.root(4))

def test_sort_in_place(student):
    items = [1, 3, 2]
    assert student.sort_down(items) is None
    assert items == [3, 2, 1]

def test_centre_copy(student):
    x = np.random.default_rng(SEED).random(4)
    student.expect(student.centred(x))
    student.expect_unchanged(x)

ITEMS = [3, 1]

@pytest.mark.parametrize("turn", [1, 2])
def test_copy_is_new(student, turn):
    assert ITEMS == [3, 1]
    result = student.copied(ITEMS)
    assert result == [3, 1] and result is not ITEMS
    assert ITEMS == [3, 1], "it changed the list."

def test_pair_is_a_tuple(student):
    result = student.halves(7)
    assert isinstance(result, tuple) and result == (3, 1)

def test_talk_twice(student, capsys):
    letters = (letter for letter in "abc")
    student.announce(letters), student.announce(letters)
    assert capsys.readouterr().out == "Next: a\\nNext: b\\n"

def test_shapes_set(student):
    assert student.factors(6) == {1, 2, 3, 6}

def test_shapes_ragged(student):
    student.expect(student.triangle(3))

def test_shapes_generator(student):
    assert isinstance(student.squares(4), Generator)
    student.expect(list(student.squares(4)))

def test_cov_by_hand(student):
    student.forbid_calls("covariance", "np.cov", ".cov")
    student.forbid_loops("covariance")
    student.expect(student.covariance(X))

def test_forward_small(student):
    out, _ = student.forward(X, W)
    student.expect(out)

def test_backward_small(student):
    _, cache = student.forward(X, W)
    student.expect(student.backward(np.ones(3), cache))

def test_step_small(student):
    student.expect(student.descend(X, W))
"""
HIDDEN = """SEED = 1

def test_choice_right(student):
    student.expect(student.letter)

def test_secret_value(student):
    student.expect(student.chance, relative=0.01)

def test_totals_values(student):
    student.expect(student.totals)

def test_best_value(student):
    student.expect(student.best_total)

def test_root_negative(student):
    with pytest.raises(ValueError, match="negative"):
        student.root(-1)

def test_centre_copy(student):
    x = np.random.default_rng(SEED).random(4)
    student.expect(student.centred(x))
    student.expect_unchanged(x)

def test_cov_by_hand(student):
    student.forbid_calls("covariance", np.cov)
    student.forbid_loops(student.covariance)
    student.expect(student.covariance(np.arange(12.0).reshape(4, 3) ** 2))
"""
CATALOGUE = """import numpy as np

from autograder.catalogue import also_right, mistake
from reference.kinds import Stack

@mistake("letter", "Is that not the other way round?")
def opposite():
    return "a"

@mistake("Stack", "Which item comes out first?")
class Queue(Stack):
    def pop(self):
        self._require_item()
        return self._items.pop(0)

@mistake("ranked", "Which comes first, the most or the fewest?")
def most_first(table):
    return table.sort_values("units", ascending=False)

@mistake("root", "What should a negative number do?")
def never_raises(x):
    return abs(x) ** 0.5

@mistake("covariance", "Can a matrix product do that?")
def by_library(x):
    return np.cov(x.T, bias=True)

@also_right("covariance")
def by_einsum(x):
    return np.einsum("ni,nj->ij", x - x.mean(0), x - x.mean(0)) / len(x)
"""
FILES = {
    "assignment/kinds.yaml": YAML,
    "assignment/kinds.md": HANDOUT,
    "reference/kinds.py": REFERENCE,
    "reference/catalogue/kinds.py": CATALOGUE,
    "fixtures/sales.csv": "shop,price,units\nnorth,2.5,40\nsouth,3,31\nnorth,4,22\neast,5.5,9\n",
    "tests/public/test_kinds.py": IMPORTS + PUBLIC,
    "tests/hidden/test_kinds.py": IMPORTS + HIDDEN,
    "pytest.ini": "[pytest]\naddopts = -p autograder.build.plugin\n",
}


def write_course(folder):
    write_folder(folder, {name: text.encode() for name, text in FILES.items()})
    return folder
