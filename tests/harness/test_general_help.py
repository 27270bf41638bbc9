"""Help that needs no entry in the catalogue."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.homework import HandoutCell, Homework, Signature
from autograder.judge.ignored_arguments import ignored_argument
from autograder.judge.patterns import describe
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
    "result[0] is right, and what follows is not": lambda table: table.cumprod(0),
    "Each row of the result is off by one factor": lambda table: table / table.sum(1, keepdims=True),
    "Each column of the result is off by one amount": lambda table: table - table.mean(0),
}


@pytest.mark.parametrize("text", PATTERNS)
def test_a_pattern_is_described_only_if_it_holds_in_every_failed_check(text):
    assert text in described(map(PATTERNS[text], TABLES), TABLES)
    assert not described([PATTERNS[text](TABLES[0]), np.sin(TABLES[1])], TABLES)


def test_one_wrong_part_is_named():
    expected = [(table, table.sum(0)) for table in TABLES]
    assert described([(t, np.sin(s)) for t, s in expected], expected, ("a", "b")).startswith(
        "Only b is wrong"
    )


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
    said = ignored_argument(Code({"cell 1": code}), HOMEWORK, "f", ["labels", "smoothing"])
    assert text in said and bool(said) == bool(text)
