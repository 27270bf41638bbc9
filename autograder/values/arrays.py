"""See any way of holding numbers or text as one array, and put values into words."""

from typing import Any

import numpy as np

from autograder.values.tables import is_pandas
from autograder.values.wire import Opaque, Remote

SHOWN_CHARACTERS = 300
SHOWN_ENTRIES = 12
_KINDS = {bool: "i", int: "i", float: "f", complex: "c", str: "U"}


def as_array(value: Any) -> np.ndarray | None:
    """None unless it is a rectangle of numbers, or of text. Text and huge integers have dtype object."""
    if is_pandas(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    kinds = _kinds_in(value)
    try:
        if kinds == {"U"}:
            array = np.array(value, object)  # numpy's own strings would pad each to the longest
            return array if all(isinstance(item, str) for item in array.flat) else None
        if not kinds <= {*"biufc"}:
            return None
        array = np.asarray(value)
    except ValueError:
        return None  # ragged
    if "c" in kinds:
        array = array.astype(complex)
        return array.real if np.allclose(array.imag, 0) else None
    if "f" in kinds:
        return array.astype(float, copy=False)
    return np.array(value, object) if kinds and array.dtype.kind == "f" else array


def _kinds_in(value: Any) -> set[str]:
    if isinstance(value, list | tuple):
        types = set(map(type, value))
        return (
            {_KINDS[kind] for kind in types}
            if types <= _KINDS.keys()
            else set().union(*map(_kinds_in, value))
        )
    if isinstance(value, np.ndarray | np.generic):
        return {value.dtype.kind}
    return {_KINDS.get(type(value), "O")}


def kind_of(array: np.ndarray) -> str:
    """Of an array from `as_array`: "whole", "real" or "text"."""
    if array.dtype.kind == "f":
        return "real"
    return "text" if array.size and isinstance(array.flat[0], str) else "whole"


def items_of(value: Any) -> Any:
    """The value, if it is a sequence."""
    value = value.to_numpy() if is_pandas(value) else value
    return (
        value if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim) else None
    )


def clip(text: str, length: int = SHOWN_CHARACTERS) -> str:
    return text if len(text) <= length else text[:length] + " [...]"


def show(value: Any) -> str:
    """A single value in full, and a large one by its size."""
    match value:
        case np.random.Generator():
            return "<a Generator>"
        case Remote():
            return f"<{type(value).__name__}>"
        case dict() if len(value) <= SHOWN_ENTRIES:
            return clip("{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.items()) + "}", 160)
        case dict():
            return f"<{len(value)} entries>"
        case _ if callable(value):
            return f"<{getattr(value, '__name__', 'a function').strip('<>')}>"
        case np.ndarray() if value.size > SHOWN_ENTRIES:
            return f"<{value.dtype} array of shape {value.shape}>"
        case np.ndarray() | np.generic() if type(value.tolist()) is not type(value):
            return show(value.tolist())
        case list() | tuple() | set() | frozenset():
            text = ", ".join(map(show, list(value)[:SHOWN_ENTRIES]))
            return f"<{len(value)} items>" if len(value) > SHOWN_ENTRIES or len(text) > 180 else f"[{text}]"
        case float():
            return f"{value:.6g}"
        case str():
            return clip(repr(value), 60)
    if is_pandas(value) and value.size <= SHOWN_ENTRIES and hasattr(value, "iloc"):
        return (
            f"{type(value).__name__}({show(value.to_dict('list') if value.ndim == 2 else value.to_dict())})"
        )
    return f"<{noun(value)}>" if is_pandas(value) or isinstance(value, Opaque) else clip(str(value), 160)


def noun(value: Any) -> str:
    """Finishes "the result is ..."."""
    match value:
        case None:
            return "None"
        case Opaque(name):
            return f"of type {clip(name, 60)}"
        case str():
            return f"the text {show(value)}"
        case np.ndarray() | np.generic() | complex() if np.iscomplexobj(value):
            return "of type complex number"
        case np.ndarray() if value.ndim:
            return f"an array of shape {value.shape}"
        case np.ndarray() | np.generic() | int() | float():
            return "a single number"
        case list() | tuple() | dict() | set() | frozenset():
            return f"a {type(value).__name__} of {len(value)} items"
    name = type(value).__name__
    return f"a {name} of shape {value.shape}" if is_pandas(value) else f"of type {name}"
