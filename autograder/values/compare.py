"""Whether two values mean the same: dicts by key, tables by label, text in full, numbers by their scale."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.values import forms
from autograder.values.arrays import as_array, items_of, kind_of, noun, show
from autograder.values.tables import is_pandas

OWN_SCALE = 0.01  # how far a small number may be off, as a share of itself
NOT_TEXT = {**dict.fromkeys("fiu", "a number"), "M": "a date", "m": "a duration"}  # by a column's kind


class Tolerance(NamedTuple):
    """The defaults admit float32 arithmetic. With `scaled`, `absolute` shrinks for small numbers."""

    relative: float = 1e-4
    absolute: Any = 1e-4
    scaled: bool = False
    ordered: bool = False  # the order of a table's rows and columns counts


class Pair(NamedTuple):
    """Two arrays of one shape that should be equal."""

    label: str
    received: np.ndarray
    expected: np.ndarray
    rows: Any = None  # the entries' labels, in a table

    def name(self, index: Any) -> str:
        if self.rows is None:
            return forms.entry_name(self.label, self.expected.shape, index)
        return f"{self.label} in row {show(self.rows[index])}"


def pairs(
    received: Any, expected: Any, label: str = "the result", names: Sequence[str] = (), ordered: bool = False
) -> Iterator[Pair]:
    """The one walk over two values. Raises Failure where they differ in structure."""
    if isinstance(expected, dict):
        entries = forms.entries_of(received, expected, label)
        for key in expected:
            yield from pairs(entries[key], expected[key], f"{label}[{key!r}]", ordered=ordered)
    elif isinstance(expected, set | frozenset):
        ours, theirs = (dict.fromkeys(sorted(s, key=repr)) for s in (forms.set_of(received, label), expected))
        forms.require_labels(ours, theirs, label, "item")
    elif is_pandas(expected) and hasattr(expected, "iloc"):
        yield from _table_pairs(received, expected, label, ordered)
    elif not isinstance(received, tuple) and (wanted := as_array(expected)) is not None:
        array = as_array(received)
        if array is None:
            raise Failure(f"{label} is {noun(received)}, expected {show(expected)}.")
        if array.shape != wanted.shape:
            raise Failure(f"{label} has shape {array.shape}, expected {wanted.shape}.")
        yield Pair(label, array, wanted)
    elif (items := items_of(expected)) is not None:
        for (name, part), item in zip(forms.parts_of(received, len(items), label, names), items, strict=True):
            yield from pairs(part, item, name, ordered=ordered)
    elif not (isinstance(received, type(expected)) and np.array_equal(received, expected)):
        raise Failure(f"{label} is {show(received)}, expected {show(expected)}.")


def _table_pairs(received: Any, expected: Any, label: str, ordered: bool) -> Iterator[Pair]:
    table = forms.table_of(received, expected.ndim, label)
    if expected.ndim == 2:
        table = table.iloc[:, _places(table.columns, expected.columns, label, "column", ordered)]
    rows = expected.index.tolist()
    # Labels that pandas numbered by itself say nothing, so such rows may be known in other ways.
    is_renumbered = _is_numbered(table) and expected.index.dtype.kind == "i" and expected.index.name is None
    if is_renumbered and not _is_numbered(expected):
        theirs = _row_keys(expected, expected)
        if len(set(theirs)) == len(rows) and any(theirs):
            return _table_pairs(table, expected.reset_index(drop=True), label, ordered)
    if _is_numbered(expected):
        if len(table) != len(rows):
            raise Failure(f"{label} has {len(table):,} rows, expected {len(rows):,}.")
        in_order = list(_column_pairs(table, expected, label))
        if not any(excess(pair, Tolerance()).any() for pair in in_order):
            return iter(in_order)
        ours, theirs = _row_keys(table, expected), _row_keys(expected, expected)
        if len(set(theirs)) == len(rows) and set(ours) == set(theirs):
            return _column_pairs(table.iloc[_places(ours, theirs, label, "row", ordered)], expected, label)
        if ordered or set(map(str, table.index)) != set(map(str, rows)):
            return iter(in_order)
    return _column_pairs(table.iloc[_places(table.index, rows, label, "row", ordered)], expected, label)


def _is_numbered(table: Any) -> bool:
    return type(table.index).__name__ == "RangeIndex"


def _row_keys(table: Any, expected: Any) -> list[str]:
    """What tells rows apart in a table of several columns: their entries that are not measurements."""
    if expected.ndim == 1 or expected.shape[1] == 1:
        return []
    for kinds in ("OMb", "OMbiu"):
        columns = [index for index, dtype in enumerate(expected.dtypes) if dtype.kind in kinds]
        if len(set(_row_texts(expected, columns))) == len(expected):
            break
    return _row_texts(table, columns)


def _row_texts(table: Any, columns: list[int]) -> list[str]:
    rows = table.iloc[:, columns].itertuples(index=False, name=None)
    return [", ".join(str(entry).removesuffix(".0") for entry in row) for row in rows]


def _places(labels: Any, wanted: Any, label: str, what: str, ordered: bool) -> list[int]:
    places = forms.positions(labels, wanted, label, what)
    for index in (index for index, place in enumerate(places) if ordered and place != index):
        raise Failure(
            f"{label} has its {what}s in another order: {what} number {index + 1} is "
            f"{show(list(labels)[index])}, expected {show(list(wanted)[index])}."
        )
    return places


def _column_pairs(table: Any, expected: Any, label: str) -> Iterator[Pair]:
    rows = expected.index.tolist()
    if expected.ndim == 1:
        yield _column_pair(table, expected, label, rows)
    for index, name in enumerate(expected.columns if expected.ndim == 2 else ()):
        yield _column_pair(table.iloc[:, index], expected.iloc[:, index], f"{label}[{name!r}]", rows)


def _column_pair(received: Any, expected: Any, label: str, rows: list[Any]) -> Pair:
    ours, theirs = (
        as_array(column.to_numpy(object, na_value=np.nan) if column.hasnans else column)
        for column in (received, expected)
    )
    wanted = NOT_TEXT.get(expected.dtype.kind)
    if wanted and (ours is None or kind_of(ours) == "text"):
        for index in (index for index, entry in enumerate(received) if isinstance(entry, str)):
            raise Failure(
                f"{label} in row {show(rows[index])} is {noun(received.iloc[index])}, expected {wanted}."
            )
    if ours is None or theirs is None or ours.shape != theirs.shape:  # dates, or a mixture
        ours, theirs = (
            np.array(list(map(str, column.to_numpy(object, na_value=None))), object)
            for column in (received, expected)
        )
    return Pair(label, ours, theirs, rows)


def excess(pair: Pair, tolerance: Tolerance) -> np.ndarray:
    """For each entry: 0 where it is right, else how far it is off, with inf for nan and infinities."""
    received, expected = pair.received, pair.expected
    kinds = kind_of(received), kind_of(expected)
    is_rounded = kinds == ("whole", "real") and (np.abs(expected) > forms.LARGEST_EXACT).any()
    # So wide a tolerance is meant for whole numbers too.
    is_wide = np.asarray(tolerance.absolute).max() >= 1 or tolerance.relative >= OWN_SCALE
    if "text" in kinds or (kinds[0] == "whole" and not (is_rounded or is_wide)):
        return np.asarray(received != expected, float)
    received, expected = received.astype(float, copy=False), expected.astype(float, copy=False)
    if pair.rows is not None and kinds[1] == "whole" and not is_wide:  # a count, in a column of floats
        tolerance = Tolerance(0, forms.ROUNDING)
    with np.errstate(all="ignore"):
        distance, size = np.abs(received - expected), np.abs(expected)
        if np.isfinite(expected).all() and (distance <= tolerance.relative * size).all():  # as most are
            return np.zeros(distance.shape)
        absolute = (
            _by_scale(received, distance, size, tolerance.absolute)
            if tolerance.scaled
            else tolerance.absolute
        )
        close = np.isfinite(expected) & (distance <= absolute + tolerance.relative * size)
    same = close | (received == expected) | (np.isnan(received) & np.isnan(expected))
    return np.where(same, 0, np.where(np.isnan(distance), np.inf, distance))


def _by_scale(received: np.ndarray, distance: np.ndarray, size: np.ndarray, absolute: float) -> Any:
    """A small number is held to its own size, down to the rounding of the large ones beside it."""
    top = size.max(initial=0, where=np.isfinite(size))
    if top == 0:
        return absolute
    is_float32 = np.array_equal(received, received.astype(np.float32))
    rounding = is_float32 * distance.max(initial=0, where=(size > OWN_SCALE * top) & (distance < 1e-5 * top))
    allowed = np.maximum(np.where(size == 0, absolute * top, OWN_SCALE * size), 10 * rounding + 1e-12 * top)
    return np.minimum(allowed, absolute)


def agree(received: Any, expected: Any, tolerance: Tolerance) -> bool:
    try:
        compared = pairs(received, expected, ordered=tolerance.ordered)
        return not any(excess(pair, tolerance).any() for pair in compared)
    except Failure:
        return False


def difference(received: Any, expected: Any, tolerance: Tolerance, label: str, names: Sequence[str]) -> str:
    """The worst entry of two values that do not agree."""
    try:
        compared = pairs(received, expected, label, names, tolerance.ordered)
        measured = [(pair, excess(pair, tolerance)) for pair in compared]
    except Failure as failure:
        return str(failure)
    pair, errors = max(measured, key=lambda item: item[1].max(initial=0))
    worst = errors.argmax()
    ours, theirs = pair.received.flat[worst], pair.expected.flat[worst]
    extent = f" ({np.count_nonzero(errors):,} of {errors.size:,} entries differ)" * (errors.size > 1)
    if isinstance(ours, str) and isinstance(theirs, str) and show(ours) == show(theirs):
        same = sum(takewhile(bool, map(str.__eq__, ours, theirs)))
        ours, theirs, extent = ours[same:], theirs[same:], f" after the first {same:,} characters{extent}"
    return f"{pair.name(worst)} is {show(ours)}, expected {show(theirs)}{extent}."


def first_not_finite(value: Any, names: Sequence[str] = ()) -> str:
    """Such as "log_p1[4, 0, 0] is -inf", or nothing."""
    for pair in pairs(value, value, names=names):
        if pair.received.dtype.kind == "f" and not (finite := np.isfinite(pair.received)).all():
            return f"{pair.name(finite.argmin())} is {show(pair.received.flat[finite.argmin()])}"
    return ""
