"""Copies that keep their very type, for tests that nobody has tried against a reference.

wire.py may turn a Fraction into a float, which a native check allows for. Here, whatever it would change is
taken apart and put together again, or else stays behind a handle.
"""

import datetime
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.values import exact_tables, wire
from autograder.values.objects import full_name, is_sparse

UNCHANGED = {
    *(type(None), type(...), bool, float, complex, str, bytes, list, tuple, set, frozenset, dict, slice),
    *(Counter, datetime.date, datetime.timedelta, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")),
}
MUTABLE = {list, tuple, set, dict, Counter, OrderedDict, defaultdict, deque, bytearray, np.ndarray}
SPARSE = re.compile(r"(bsr|coo|csc|csr|dia|dok|lil)_(array|matrix)")
DTYPE = re.compile(r"[<|][a-zA-Z]\d*(\[\w+\])?")
# Each with the way to take it apart, and to put it together.
FORMS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    int: (hex, lambda text: int(text, 16)),
    Fraction: (Fraction.as_integer_ratio, lambda parts: Fraction(*map(int.__index__, parts))),
    Decimal: (str, Decimal),
    range: (lambda r: (r.start, r.stop, r.step), lambda parts: range(*parts)),
    bytearray: (bytes, lambda data: bytearray(bytes.__add__(data, b""))),
    OrderedDict: (dict, OrderedDict),
    defaultdict: (lambda d: (d.default_factory, dict(d)), lambda parts: defaultdict(*parts)),
    deque: (lambda d: (list(d), d.maxlen), lambda parts: deque(*parts)),
    re.Pattern: (lambda pattern: (pattern.pattern, pattern.flags), lambda parts: re.compile(*parts)),
    np.str_: (str, np.str_),
}
BY_NAME = {full_name(kind): kind for kind in (*UNCHANGED, *FORMS, np.ndarray, datetime.datetime, object)}


def is_unchanged(value: Any) -> bool:
    """Whether wire.py keeps its type. Its parts are another matter."""
    kind = type(value)
    if kind is int:
        return value.bit_length() <= wire.MAX_INTEGER_BITS
    if kind in (np.ndarray, np.datetime64, np.timedelta64):
        return value.dtype.str in wire.DTYPES or value.dtype.kind in "OU"
    return kind in UNCHANGED or kind in (datetime.datetime, datetime.time)


def is_data(value: Any) -> bool:
    return is_unchanged(value) or type(value) in FORMS or is_mutable(value)


def is_mutable(value: Any) -> bool:
    """A copy of it can come to differ from the original."""
    return type(value) in MUTABLE or exact_tables.is_pandas_own(value) or is_sparse(value)


def take_apart(value: Any) -> tuple[str, Any] | None:
    """None for what has no exact copy."""
    if type(value) in FORMS:
        return full_name(type(value)), FORMS[type(value)][0](value)
    if isinstance(value, type) and BY_NAME.get(full_name(value)) is value:
        return "class", full_name(value)
    if isinstance(value, np.dtype) and value.kind != "V" and DTYPE.fullmatch(value.str):
        return "dtype", value.str
    if is_sparse(value) and value.ndim == 2:
        entries = value.tocoo()
        return "sparse", (type(value).__name__, value.shape, entries.data, entries.row, entries.col)
    return exact_tables.take_apart(value)


def put_together(form: str, parts: Any) -> Any:
    try:
        if form == "class":
            return BY_NAME[parts]
        if form == "dtype" and DTYPE.fullmatch(parts):
            return np.dtype(parts)
        if form == "sparse":
            return _sparse(*parts)
        return FORMS[BY_NAME[form]][1](parts) if form in BY_NAME else exact_tables.put_together(form, parts)
    except Exception as error:  # libraries have many ways to refuse
        raise wire.Malformed from error


def _sparse(name: str, shape: tuple[int, int], data: Any, rows: Any, columns: Any) -> Any:
    """Through the one format whose indexes scipy checks."""
    import scipy.sparse

    kind = getattr(scipy.sparse, name if SPARSE.fullmatch(name) else "")
    return kind(scipy.sparse.coo_array((data, (rows, columns)), shape))
