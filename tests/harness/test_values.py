"""Values cross the boundary as they are, and compare by meaning."""

from collections import Counter, namedtuple
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import Failure
from autograder.homework import MB
from autograder.values import wire
from autograder.values.compare import Tolerance, agree, difference
from autograder.values.forms import conform, form_of

SCALED = Tolerance(scaled=True)
DAYS = pd.to_datetime(["2027-01-04", "2027-07-04"])
TABLE = pd.DataFrame(
    {"x": [1.5, 2.5, np.nan], "n": [1, 2, 3], "who": ["a", None, "c"]}, index=["p", "q", "r"]
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

keys = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
keys |= st.tuples(keys, keys) | st.integers(-9, 9).map(np.int16) | st.complex_numbers(allow_nan=False)
plain_data = st.recursive(
    keys | st.frozensets(st.integers(0, 7)) | st.sets(st.integers(0, 7)),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=10,
)


def judged(received, expected):
    """What the student is told, or nothing for a pass."""
    try:
        value = conform(wire.copy(received), wire.copy(form_of(expected)))
    except Failure as failure:
        return str(failure)
    right = conform(expected, form_of(expected))
    return "" if agree(value, right, SCALED) else difference(value, right, SCALED, "the result", ())


@seeded
@given(plain_data)
def test_plain_data_arrives_with_its_own_types(value):
    assert repr(wire.copy(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        [[0.5] * 30] * 3000,
        [(1, 2)] * 300,
        (list(range(300)), [0.5] * 300),
        [np.float32(0.5)] * 100_000,
        [np.arange(2)] * 50_000,
        [True] * 300,
        [2**64 + 1] * 300,
        [2**63, -1] * 300,
        np.array([["a", "bc"]]),
        np.array([[1], "a", None], object),
        np.array(["2027-01-04"], "M8[D]"),
        np.float16(2),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_long_lists_and_every_kind_of_array_arrive_as_they_are(value):
    assert repr(wire.loads(b"".join(wire.encode(value, 16 * MB)), 16 * MB)) == repr(value)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.set_index(["n", "x"]),
        TABLE.astype({"n": "Int64", "who": "category"}),
        TABLE.iloc[:0],
        TABLE[[]],
        TABLE[["x", "x"]].set_axis([0, 0, 1]),
        TABLE.groupby("n").agg({"x": ["min", "max"]}),
        pd.DataFrame({"day": pd.to_datetime(["2027-01-04", None]), "any": [1, "a"]}),
        pd.DataFrame({"at": DAYS.tz_localize("Europe/Berlin")}, DAYS.tz_localize("UTC")),
    ],
)
def test_tables_keep_their_labels_and_types(table):
    pd.testing.assert_frame_equal(wire.copy(table), table, check_index_type="equiv")
    assert judged(table.iloc[:, ::-1] if table.columns.is_unique else table, table) == ""


CASES = {
    "dict in another order": ({"b": 2, "a": 1}, {"a": 1, "b": 2}, ""),
    "dict with swapped values": ({"b": 1, "a": 2}, {"a": 1, "b": 2}, "the result['a'] is 2, expected 1."),
    "keys of another type": (Counter({np.int64(1): 2.0}), {1: 2}, ""),
    "numbers for text keys": (
        {1: 2},
        {"1": 2},
        "the result has no key '1', and has the key 1, which is not expected.",
    ),
    "keys as text": (
        {"1": 2},
        {1: 2},
        "the result has no key 1, and has the key '1', which is not expected.",
    ),
    "nested": ([{"k": (1, [2])}], [{"k": (1, [3])}], "result[0]['k'][1][0] is 2, expected 3."),
    "named tuple": (namedtuple("Pair", "a b")(1, 2.0), (1.0, 2), ""),
    "set": ({1, 3}, {1, 2}, "the result has no item 2, and has the item 3, which is not expected."),
    "long text": (
        "a" * 300 + "!",
        "a" * 300,
        "the result is '!', expected '' after the first 300 characters.",
    ),
    "text with a null": ("a\0", "a", "the result is 'a\\x00', expected 'a'."),
    "long text in a list": (["a" * 300 + "!"], ["a" * 300], "result[0] is '!', expected '' after the first"),
    "digits as text": ("12", 12, "the result is the text '12', expected a single number."),
    "columns and rows in another order": (TABLE.iloc[::-1, ::-1], TABLE, ""),
    "swapped column names": (
        TABLE.set_axis(["n", "x", "who"], axis=1),
        TABLE,
        "['n'] in row 'r' is nan",
    ),
    "swapped row labels": (TABLE["n"].set_axis(["q", "p", "r"]), TABLE["n"], "in row 'p' is 2, expected 1"),
    "missing column": (TABLE[["x", "n"]], TABLE, "the result has no column 'who'."),
    "missing row": (TABLE[:2], TABLE, "the result has no row 'r'."),
    "repeated row": (TABLE.iloc[[0, 1, 2, 2]], TABLE, "the result has 4 rows, expected 3."),
    "numbered rows": (TABLE, TABLE.reset_index(drop=True), ""),
    "sorted, with the old numbers": (pd.Series([9, 5], [1, 0]), pd.Series([9, 5]), ""),
    "labels that are numbers": (
        pd.Series([9, 5], [1, 0]),
        pd.Series([9, 5], [0, 1]),
        "row 0 is 5, expected 9",
    ),
    "keys for a set": ({1: 0}.keys(), {1}, ""),
    "rounded beside a large one": ([0.271828, 0], [0.2718281828, 1e-8], "result[1] is 0, expected 1e-08"),
    "close float labels": (pd.Series([1], [0.3]), pd.Series([1], [0.1 + 0.2]), ""),
    "text for dates": (pd.Series(DAYS).map(str), pd.Series(DAYS), "expected a date"),
    "array for a table": (np.ones((3, 3)), TABLE, "expected a DataFrame"),
    "series for an array": (TABLE["n"], np.array([1.0, 2, 3]), ""),
    "0 for a small number": (0, 2**-20, "the result is 0, expected 9.53674e-07."),
    "twice a tiny number": (2e-200, 1e-200, "the result is 2e-200, expected 1e-200."),
    "0 for a small number beside a large one": ([0.5, 0], [0.5, 1e-9], "result[1] is 0, expected 1e-09"),
    "small number in float32": (np.float32(1e-7), 1e-7, ""),
    "one less a large one, in float32": (np.float32([1, 0]), [1 - 1e-9, 1e-9], ""),
    "rounding for 0": ([1e-8, 2], [0.0, 2.0], ""),
    "huge integers": (2**70, 2**70 - 1, "expected 1180591620717411303423."),
    "huge whole float": (2.0**70 - 1, 2**70 - 1, ""),
    "real complex": (np.array([1 + 0j]), [1.0], ""),
    "complex": (1j, 1.0, "the result is of type complex number"),
}


@pytest.mark.parametrize("received, expected, message", CASES.values(), ids=CASES)
def test_values_compare_by_meaning(received, expected, message):
    assert message in judged(received, expected) and bool(message) == bool(judged(received, expected))


def test_text_in_place_of_numbers_is_called_text():
    with pytest.raises(Failure, match=r"result\[0\] is the text '1.5', expected a number"):
        conform(["1.5", "2"], ["real", (2,)])


def test_a_dict_in_a_check_compares_by_key_too():
    assert agree({"a": 1, "b": 2}, {"b": 2, "a": 1}, SCALED)
    assert not agree({"a": 1, "b": 2}, {"b": 1, "a": 2}, SCALED)


@seeded
@given(plain_data | st.sampled_from([case[0] for case in CASES.values()]), st.sampled_from(sorted(CASES)))
def test_any_answer_to_any_question_is_judged(value, case):
    assert isinstance(judged(value, CASES[case][1]), str)


@seeded
@given(st.data())
def test_a_damaged_table_is_judged_or_refused(data):
    message = bytearray(wire.dumps(TABLE.astype({"who": "category"})))
    message[data.draw(st.integers(4, len(message) - 1))] = data.draw(st.sampled_from(b'019[]{}",:xO<\xff'))
    with suppress(wire.Malformed, EOFError):
        assert isinstance(judged(wire.loads(bytes(message), MB), TABLE), str)


SHOPS = pd.DataFrame({"shop": ["a", "b", "c"], "units": [3, 1, 3], "price": [0.5, 2.0, 1.0]})


@pytest.mark.parametrize(
    "received, expected",
    [
        (SHOPS[::-1], SHOPS),
        (SHOPS[::-1].reset_index(drop=True), SHOPS),
        (SHOPS.iloc[:, ::-1], SHOPS),
        (SHOPS.set_index("shop")[::-1], SHOPS.set_index("shop")),
        (SHOPS.set_index("shop").units[::-1], SHOPS.set_index("shop").units),
    ],
)
def test_a_tables_order_counts_only_on_request(received, expected):
    assert agree(received, expected, Tolerance())
    assert "in another order" in difference(received, expected, Tolerance(ordered=True), "it", ())


def test_values_that_change_rows_are_wrong_in_any_order():
    assert not agree(SHOPS.assign(price=[1.0, 2.0, 0.5]), SHOPS, Tolerance())
    assert not agree(SHOPS.price[::-1].reset_index(drop=True), SHOPS.price, Tolerance())


def test_a_column_of_floats_or_text_is_held_to_the_numbers_expected():
    votes, place = pd.Series([19_743_821, 5]), pd.Series([37.5, None])
    assert agree(votes * 1.0, votes, Tolerance()) and not agree(votes.round(-3) + 5.0, votes, Tolerance())
    assert "is the text '37.5'" in difference(pd.Series(["37.5", None]), place, Tolerance(), "it", ())


def test_rows_may_be_numbered_again_if_a_column_tells_them_apart():
    top = SHOPS.sort_values("price").tail(2)
    assert agree(top.reset_index(drop=True), top, Tolerance(ordered=True))
    assert not agree(top[::-1].reset_index(drop=True), top, Tolerance(ordered=True))
    by_size = pd.DataFrame({"a": [0.5, 0.2], "b": [0.1, 0.3]}, index=[15, 30])
    assert not agree(by_size.reset_index(drop=True), by_size, Tolerance())


def test_a_long_column_of_repeated_text_fits_the_limit():
    table = pd.DataFrame({"name": ["Alexandria", None, "Bo"] * 100_000})
    assert wire.loads(b"".join(wire.encode(table, 16 * MB)), 16 * MB).equals(table)


def test_a_wide_tolerance_holds_for_whole_numbers():
    assert agree(103, 100, Tolerance(absolute=5)) and not agree(100_001, 100_000, Tolerance())
