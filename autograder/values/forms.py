"""Judge a result's type and shape, and bring every right way of holding it into one form.

A form is plain data: a tuple or dict of forms, or for an array or a single value, a list
[kind, shape] whose kind is "whole", "real" or "text".
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autograder.errors import Failure
from autograder.values.wire import Opaque
from autograder.worker.calling import clip

Form = Any
LARGEST_EXACT = 2**53
ROUNDING = 1e-5  # a float this near to a whole number is that number


def form_of(value: Any) -> Form:
    if isinstance(value, tuple) and not isinstance(value, Opaque):
        return tuple(form_of(part) for part in value)
    if isinstance(value, dict):
        return {key: form_of(part) for key, part in value.items()}
    array = np.asarray(value)
    kind = "whole" if isinstance(value, int) else _KINDS.get(array.dtype.kind)
    if kind is None or isinstance(value, Opaque):
        raise TypeError(f"A graded function must return numbers, text or arrays, not {noun(value)}.")
    return [kind, array.shape]


_KINDS = {"b": "whole", "i": "whole", "u": "whole", "f": "real", "U": "text"}


def conform(value: Any, form: Form, label: str = "the result", names: Sequence[str] = ()) -> Any:
    """The value as int64, float64 or text, in the form's own structure. Raises Failure if it is not that."""
    if isinstance(form, tuple):
        names = part_names(label, names, len(form))
        parts = _items(value)
        if parts is None or len(parts) != len(form):
            raise Failure(f"{label} is {noun(value)}, expected {len(form)} values: {', '.join(names)}.")
        return tuple(map(conform, parts, form, names))
    if isinstance(form, dict):
        if not isinstance(value, dict) or value.keys() != form.keys():
            raise Failure(f"{label} is {noun(value)}, expected a dict with the keys {', '.join(form)}.")
        return {key: conform(value[key], form[key], f"{label}[{key!r}]") for key in form}
    kind, shape = form
    array = _as_text(value, shape) if kind == "text" else _as_numbers(value)
    if array is None:
        raise Failure(f"{label} is {noun(value)}, expected {_wanted(kind, shape)}.")
    if not _fits(array.shape, shape):
        advice = " Is it transposed?" if array.shape[::-1] == shape else ""
        raise Failure(f"{label} is {noun(array)}, expected {_wanted(kind, shape)}.{advice}")
    array = array.reshape(shape)
    if kind != "text":
        array = _as_whole(array, label) if kind == "whole" else array.astype(float)
    return array if shape else array.item()


def part_names(label: str, names: Sequence[str], count: int) -> Sequence[str]:
    return names if len(names) == count else [f"{label}[{index}]" for index in range(count)]


def leaves(value: Any, label: str = "the result", names: Sequence[str] = ()) -> Iterator[tuple[str, Any]]:
    """Each array of a conformed value, with the name that messages give it."""
    if isinstance(value, tuple):
        for part, name in zip(value, part_names(label, names, len(value)), strict=True):
            yield from leaves(part, name)
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from leaves(part, f"{label}[{key!r}]")
    else:
        array = np.asarray(value)
        yield label, array.astype(float) if array.dtype == object else array


def entry(label: str, array: np.ndarray, flat_index: Any) -> str:
    """Such as "log_p1[4, 0, 0] is -inf"."""
    index = np.unravel_index(flat_index, array.shape)
    if index:
        label = f"{label.removeprefix('the ')}[{', '.join(map(str, index))}]"
    return f"{label} is {show(array.flat[flat_index])}"


def show(value: Any) -> str:
    return clip(repr(str(value)), 60) if isinstance(value, str) else f"{value:.6g}"


def noun(value: Any) -> str:
    if isinstance(value, Opaque):
        return f"of type {clip(value.type_name, 60)}"
    if isinstance(value, np.ndarray | np.generic):
        return f"an array of shape {value.shape}" if value.ndim else "a single number"
    if isinstance(value, list | tuple | dict):
        return f"a {type(value).__name__} of {len(value)} items"
    if isinstance(value, str):
        return f"the text {show(value)}"
    return "None" if value is None else "a single number" if isinstance(value, int | float) else "no number"


def _wanted(kind: str, shape: tuple[int, ...]) -> str:
    if kind == "text":
        return f"a list of {shape[0]} strings" if shape else "a string"
    return f"an array of shape {shape}" if shape else "a single number"


def _items(value: Any) -> Any:
    is_sequence = isinstance(value, list | tuple) and not isinstance(value, Opaque)
    return value if is_sequence or (isinstance(value, np.ndarray) and value.ndim) else None


def _as_numbers(value: Any) -> np.ndarray | None:
    if isinstance(value, np.ndarray | np.generic | int | float):
        try:
            return np.asarray(value, float if type(value) is int and abs(value) > LARGEST_EXACT else None)
        except OverflowError:
            return None
    # Item by item, because numpy would pad every string of a mixed list to the longest one.
    parts = [_as_numbers(item) for item in value] if _items(value) is not None else [None]
    if any(part is None or part.shape != parts[0].shape for part in parts):  # type: ignore[union-attr]
        return None
    return np.array(parts)


def _as_text(value: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    items = [value] if isinstance(value, str) else _items(value)
    if items is None or not all(isinstance(item, str) for item in items):
        return None
    return np.array(items, dtype=object) if len(items) != np.prod(shape) else np.array(items, dtype="U200")


def _fits(received: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """A column or a row passes for a vector, and any array of one entry for another."""
    size = int(np.prod(wanted))
    if size <= 1:
        return int(np.prod(received)) == size
    return received == wanted or (len(wanted) == 1 and received in ((size, 1), (1, size)))


def _as_whole(array: np.ndarray, label: str) -> np.ndarray:
    if array.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            broken = ~(np.abs(array - array.round()) < ROUNDING)
        if broken.any():
            raise Failure(f"{entry(label, array, broken.argmax())}, expected a whole number.")
        if np.abs(array).max(initial=0) > LARGEST_EXACT:
            return array
        array = array.round()
    return array.astype(np.int64)
