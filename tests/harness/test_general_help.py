"""Help that needs no entry in the catalogue."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.homework import HandoutCell, Homework, Signature
from autograder.judge.code_slips import slip_in_code
from autograder.judge.common_errors import ADVICE, explain_error
from autograder.judge.patterns import describe
from autograder.judge.shapes import describe_shape
from autograder.judge.student import Evidence
from autograder.values.messages import Code
from tests.harness.test_fuzz import seeded

TABLES = [np.random.default_rng(seed).uniform(0.5, 9, shape) for seed, shape in enumerate([(4, 3), (5, 4)])]


def described(received, expected, names=()):
    return describe([Evidence("", a, accepted=[b]) for a, b in zip(received, expected, strict=True)], names)


def with_zeros(table, index):
    table = table.copy()
    table[index] = 0
    return table


PATTERNS = {
    "always 2.5 too high": lambda table: table + 2.5,
    "always 0.01 times": lambda table: table / 100,
    "opposite sign": lambda table: -table,
    "1 minus": lambda table: 1 - table,
    "the square of": np.square,
    "only whole numbers": np.floor,
    "Each row of the result is the sum of all so far": lambda table: table.cumsum(0),
    "Every row of the result is the same": lambda table: table[[-1] * len(table)],
    "Only result[-1] is wrong": lambda table: with_zeros(table, -1),
    "Only result[:, 0] is wrong": lambda table: with_zeros(table, (slice(None), 0)),
    "it is 0. Is that entry never filled in": np.tril,
    "it is not finite": lambda table: np.where(table > 5, np.inf, table),
    "rounded to 2 decimal places": lambda table: table.round(2),
    "in the wrong places": lambda table: table.T.reshape(table.shape),
    "Only the first row of the result is right": lambda table: table.cumprod(0),
    "Each row of the result is off by one factor": lambda table: table / table.sum(1, keepdims=True),
    "Each column of the result is off by one amount": lambda table: table - table.mean(0),
}


@pytest.mark.parametrize("text", PATTERNS)
def test_a_pattern_is_described_only_if_it_holds_in_every_failed_check(text):
    assert text in described(map(PATTERNS[text], TABLES), TABLES)
    assert not described([PATTERNS[text](TABLES[0]), np.sin(TABLES[1])], TABLES)


def test_one_wrong_part_is_named():
    expected = [(table, table.sum(0)) for table in TABLES]
    assert described([(t, np.sin(s)) for t, s in expected], expected, ("a", "b")).endswith("only b is wrong.")


@pytest.mark.parametrize(
    "received, expected",
    [
        ([0, 67], [7, 2**70 - 1]),
        ([np.array([3.0, 6.0])], [np.array([1.0, 2.0])]),
        ([np.zeros(4)], [np.arange(4) / 9]),
    ],
    ids=["a huge value excuses no small one", "two numbers make no rule", "zeros are not rounding"],
)
def test_a_coincidence_is_no_pattern(received, expected):
    assert "times" not in (text := described(received, expected)) and "whole" not in text


@seeded
@given(st.integers(0, 10**6), st.lists(st.integers(0, 4), max_size=3), st.sampled_from([0, np.nan, np.inf]))
def test_unrelated_values_get_no_relation(seed, shape, odd):
    rng = np.random.default_rng(seed)
    received, expected = ([rng.normal(size=shape) * 10 for _ in range(3)] for _ in range(2))
    assert not described(received, expected)
    assert "times" not in described([np.full(shape, odd)] * 3, expected)


HOMEWORK = Homework(
    "t",
    "T",
    (),
    handout=(HandoutCell("given-1", "given", "train_images, train_labels = load()\nrng = generator()"),),
    signatures={"f": Signature(("labels", "smoothing", "unneeded"))},
)


@pytest.mark.parametrize(
    "code, text",
    [
        ("def f(y, s, u):\n    return y + 0.7", "Your f never uses its argument s."),
        ("mine = 3\ndef f(y, s, u):\n    return mine + s", "argument y, and reads the notebook's mine."),
        (
            "def f(y, s, u):\n    return y / len(train_labels) + s",
            "Your f reads the notebook's train_labels.",
        ),
        ("K = 10\ndef f(y, s, u):\n    y += K * rng.random()\n    return s", ""),
        ("def f(y, s, u): return 0\ndef f(y, s, u):\n    train_labels = y\n    return train_labels + s", ""),
        ("def f(*args):\n    return 0", ""),
    ],
)
def test_an_ignored_argument_or_a_global_in_its_place_is_named(code, text):
    said = slip_in_code(Code({"cell 1": code}), HOMEWORK, "f", ["labels", "smoothing"])
    assert text in said and bool(said) == bool(text)


@pytest.mark.parametrize(
    "body, text",
    [
        ("for a in y:\n        s += a\n        return s", "`return` stands inside a loop"),
        ("for a in y:\n        if a: continue\n        return s", ""),
        ("rows = [[0] * s] * 3\n    rows[0][1] = y\n    return rows", "all rows of rows one and the same"),
        ("rows = [y] * s\n    rows[0] = 1\n    return rows", ""),
        ("return (y ^ 2) + s", "^ is not a power"),
        ("return y ^ s", ""),
        ("y.reshape(s, 2)\n    return y", "`y.reshape(s, 2)` changes nothing"),
        ("return [y, s].sort()", "gives None"),
        ("np.append(y, s)\n    return y", "changes nothing"),
        ("y.sort()\n    y.append(s)\n    np.log(y, out=y)\n    np.exp(y, y)\n    return y", ""),
    ],
)
def test_a_line_that_cannot_be_as_meant_is_named(body, text):
    said = slip_in_code(Code({"cell 1": f"def f(y, s, u):\n    {body}"}), HOMEWORK, "f", ["labels"])
    assert text in said and bool(said) == bool(text)


@pytest.mark.parametrize(
    "code, is_named",
    [
        ("def f(y, s, u):\n    counts[y] += s\n    return counts", True),
        ("def f(y, s, u, seen=[]):\n    seen.append(y)\n    return sum(seen)", True),
        ("def f(y, s, u):\n    global total\n    total += y\n    return total", True),
        ("def f(y, s, u):\n    log.append(y)\n    return y", False),
        ("def f(y, s, u):\n    counts[:] = 0\n    counts[y] += s\n    return counts", False),
        ("def f(y, s, u):\n    counts = [0]\n    counts[y] += s\n    return counts", False),
        ("def f(y, s, u):\n    y[0] += s\n    return y", False),
    ],
)
def test_a_total_that_outlasts_its_call_is_named(code, is_named):
    assert (
        "Each call adds to" in slip_in_code(Code({"cell 1": code}), HOMEWORK, "f", ["labels"])
    ) == is_named


def test_a_class_that_ignores_its_setting():
    code = "class f:\n    def __init__(self, alpha=1):\n        self.alpha = {}"
    said = [slip_in_code(Code({"cell 1": code.format(value)}), HOMEWORK, "f", None) for value in (1, "alpha")]
    assert "never uses its argument alpha" in said[0] and not said[1]


SHAPES = {
    "stop one short": lambda table: table[:-1],
    "a mean of what is expected": lambda table: table.mean(1),
    "overwrite the one before": lambda table: table[-1],
    "Is a reshape missing?": np.ravel,
    "Is a sum missing?": lambda table: np.stack([table - 1, np.ones_like(table)]),
    "pair each row with every other": lambda table: (
        table[..., None] * np.eye(table.shape[1]) + np.tri(table.shape[1], k=-1)
    ),
}


@pytest.mark.parametrize("text", SHAPES)
def test_a_wrong_shape_is_explained_only_by_its_values(text):
    def said(change):
        return describe_shape([Evidence("", case=({}, (1, change(t)), (1, t))) for t in TABLES], ("a", "b"))

    assert text in said(SHAPES[text]) and not said(lambda table: np.sin(SHAPES[text](table)))


ERRORS = [
    "1.5 ^ 2",
    "a = np.arange(3); a /= 2",
    "300 - np.ones(2, 'uint8')",
    "bool(np.ones(2))",
    "float(np.ones(2))",
    "np.ones(2) + np.ones(3)",
    "np.ones(2) @ np.ones(3)",
    "range(4 / 2)",
    "np.ones(2)[2]",
    "a = 2; a(3)",
    "[].sort()[0]",
    "np.zeros(2, 3)",
    "def f(): a += 1\nf()",
]


@pytest.mark.parametrize("code, advice", list(zip(ERRORS, ADVICE.values(), strict=True)), ids=ERRORS)
def test_common_errors_are_known_by_the_words_that_python_and_numpy_use(code, advice):
    with pytest.raises((TypeError, ValueError, OverflowError, IndexError, NameError)) as error:
        exec(code, {"np": np})
    failure = Evidence("", raised=str(error.value))
    assert explain_error([failure]) == advice and not explain_error([failure, Evidence("", raised="other")])


def test_rows_of_zeros_and_ones_need_not_add_up_to_one():
    assert "add up" not in described([np.array([[1, 0, 1], [1, 0, 1]])], [np.array([[1, 0, 0], [0, 0, 1]])])


def test_logarithms_are_not_asked_to_add_up_to_one():
    prior = np.array([0.6, 0.4])
    assert "be a logarithm?" in described([np.log(prior)], [prior])
    assert "add up" not in described([np.array([-3.0, -7.0])], [prior])


def test_errors_that_the_entries_of_one_call_share():
    rows = [table[0] for table in TABLES]
    assert "off by one amount" in described([rows[0] + 1, rows[1] - 3], rows)
    assert "off by one factor" in described([rows[0] * 2, rows[1] * 3], rows)
    assert "two names for one array" in described([(t, t) for t in TABLES], [(t, -t) for t in TABLES])
