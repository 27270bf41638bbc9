"""Judge a result's type and shape, and bring every right way of holding it into one form.

A form is plain data: a tuple or dict of forms, or a list [kind, shape]. The kind is "whole", "real" or
"text" for an array or a single value, else "set", "series", "table", or "any" for what is left as it is.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from autograder.errors import Failure
from autograder.values.arrays import as_array, items_of, kind_of, noun, show
from autograder.values.handles import Handle, copy_of
from autograder.values.tables import is_pandas

Form = Any
ANY: Form = ["any", ()]
LARGEST_EXACT = 2**53
ROUNDING = 1e-5  # a float this near to a whole number is that number
MAX_PARTS = 16  # a longer tuple is an array
MAX_PADDED_CHARACTERS = 1 << 22


class KeyAsText(str):
    """A key in a recording of format 1, which holds 3 as "3"."""


def form_of(value: Any) -> Form:
    if isinstance(value, dict):
        return {key: form_of(part) for key, part in value.items()}
    if isinstance(value, set | frozenset):
        return ["set", ()]
    if is_pandas(value) and hasattr(value, "iloc"):
        return ["table" if value.ndim == 2 else "series", ()]
    array = None if isinstance(value, tuple) and len(value) <= MAX_PARTS else as_array(value)
    if array is not None:
        return [kind_of(array), array.shape]
    if isinstance(value, list | tuple):
        return tuple(map(form_of, value))
    return ANY


def kinds_in(form: Form) -> set[str]:
    if isinstance(form, tuple | dict):
        return set().union(*map(kinds_in, form.values() if isinstance(form, dict) else form))
    return {form[0]}


def conform(value: Any, form: Form, label: str = "the result", names: Sequence[str] = ()) -> Any:
    """The value in the form's own structure, with int64, float64 or text in it. Raises Failure otherwise."""
    if form == ANY:
        return value
    value = copy_of(value) if isinstance(value, Handle) else value
    if isinstance(form, tuple):
        parts = parts_of(value, len(form), label, names)
        return tuple(conform(part, inner, name) for (name, part), inner in zip(parts, form, strict=True))
    if isinstance(form, dict):
        entries = entries_of(value, form, label)
        return {key: conform(entries[key], form[key], f"{label}[{key!r}]") for key in form}
    kind, shape = form
    if kind == "set":
        return set_of(value, label)
    if kind in ("table", "series"):
        return table_of(value, 2 if kind == "table" else 1, label)
    array = as_array(value)
    if array is not None and array.ndim and kind_of(array) == "text" != kind:
        raise Failure(f"{entry_name(label, array.shape, 0)} is {noun(array.flat[0])}, expected a number.")
    if array is None or (array.size and (kind_of(array) == "text") != (kind == "text")):
        raise Failure(f"{label} is {noun(value)}, expected {_wanted(kind, shape)}.")
    if not _fits(array.shape, shape):
        advice = " Is it transposed?" if array.shape[::-1] == shape else ""
        seen = noun(value if kind == "text" else array)
        raise Failure(f"{label} is {seen}, expected {_wanted(kind, shape)}.{advice}")
    array = array.reshape(shape)
    if kind != "text":
        array = _as_whole(array, label) if kind == "whole" else array.astype(float)
    elif shape and array.size * max(map(len, array.flat), default=0) < MAX_PADDED_CHARACTERS:
        array = array.astype(str)
    return array if shape else array.item()


def parts_of(value: Any, count: int, label: str, names: Sequence[str]) -> list[tuple[str, Any]]:
    """Each with the name that messages give it."""
    names = names if len(names) == count else [f"{label}[{index}]" for index in range(count)]
    parts = items_of(value)
    if parts is None or len(parts) != count:
        listing = f": {', '.join(names)}" * (count <= MAX_PARTS)
        raise Failure(f"{label} is {noun(value)}, expected {count} values{listing}.")
    return list(zip(names, parts, strict=True))


def entries_of(value: Any, keys: Iterable[Any], label: str) -> dict[Any, Any]:
    keys = dict.fromkeys(keys)
    if not isinstance(value, dict):
        raise Failure(f"{label} is {noun(value)}, expected a dict with the keys {show(list(keys))}.")
    texts = {key for key in keys if isinstance(key, KeyAsText)}
    entries = {str(key) if str(key) in texts else key: item for key, item in value.items()}
    require_labels(entries if len(entries) == len(value) else value, keys, label, "key")
    return entries


def set_of(value: Any, label: str) -> set[Any]:
    if not isinstance(value, set | frozenset):
        raise Failure(f"{label} is {noun(value)}, expected a set.")
    return set(value)


def table_of(value: Any, dimensions: int, label: str) -> Any:
    if not (is_pandas(value) and hasattr(value, "iloc") and value.ndim == dimensions):
        raise Failure(f"{label} is {noun(value)}, expected a {'Series' if dimensions == 1 else 'DataFrame'}.")
    return value


def positions(labels: Iterable[Any], wanted: Iterable[Any], label: str, what: str) -> list[int]:
    """Where each wanted label stands. One that occurs twice is matched in order."""
    places = {key: index for index, key in enumerate(_numbered(labels))}
    order = _numbered(wanted)
    require_labels(
        dict.fromkeys(key for key, _ in places), dict.fromkeys(key for key, _ in order), label, what
    )
    if places.keys() != set(order):
        raise Failure(f"{label} has {len(places)} {what}s, expected {len(order)}.")
    return [places[key] for key in order]


def _numbered(labels: Iterable[Any]) -> list[tuple[Any, int]]:
    counts: dict[Any, int] = {}
    numbered = []
    for label in labels:
        key = label if isinstance(label, str | int | np.integer) else show(label)  # nan and lists too
        key = int(label) if isinstance(label, float) and label.is_integer() else key
        counts[key] = counts.get(key, 0) + 1
        numbered.append((key, counts[key]))
    return numbered


def require_labels(labels: Any, wanted: Any, label: str, what: str) -> None:
    missing = [f"has no {what} {show(key)}" for key in wanted if key not in labels]
    extra = [f"has the {what} {show(key)}, which is not expected" for key in labels if key not in wanted]
    if missing or extra:
        raise Failure(f"{label} {', and '.join(missing[:1] + extra[:1])}.")


def entry_name(label: str, shape: tuple[int, ...], flat_index: Any) -> str:
    """Such as "log_p1[4, 0, 0]"."""
    index = np.unravel_index(flat_index, shape)
    return f"{label.removeprefix('the ')}[{', '.join(map(str, index))}]" if index else label


def _wanted(kind: str, shape: tuple[int, ...]) -> str:
    if kind == "text":
        return f"a list of {shape[0]} strings" if shape else "a string"
    return f"an array of shape {shape}" if shape else "a single number"


def _fits(received: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """A column or a row passes for a vector, and any array of one entry for another."""
    size = math.prod(wanted)
    if size <= 1:
        return math.prod(received) == size
    return received == wanted or (len(wanted) == 1 and received in ((size, 1), (1, size)))


def _as_whole(array: np.ndarray, label: str) -> np.ndarray:
    if array.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            broken = ~(np.abs(array - array.round()) < ROUNDING)
        if broken.any():
            name, value = entry_name(label, array.shape, broken.argmax()), array.flat[broken.argmax()]
            raise Failure(f"{name} is {show(value)}, expected a whole number.")
        return array if np.abs(array).max(initial=0) > LARGEST_EXACT else np.rint(array).astype(np.int64)
    is_huge = not np.can_cast(array.dtype, np.int64) and np.abs(array.ravel()).max(initial=0) >= 2**63
    return array.astype(object if is_huge else np.int64)
