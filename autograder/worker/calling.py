"""Call one of the student's functions and say, as plain data, what came of it.

The worker and a live notebook both answer through here, which is why their verdicts agree.
"""

import linecache
import numbers
import os
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from autograder.values import wire

Namespace = dict[str, Any]
# Answers for an earlier function: (args, kwargs) -> a tuple of the one result, or () if it has none.
StandIn = Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]

SHOWN_FRAMES = 3
SHOWN_CHARACTERS = 300
MAX_PARTS = 16


class Outcome(NamedTuple):
    """`kind` is "returned", "missing", "stub", "limit", "crashed", or the name of an exception."""

    kind: str
    value: Any = None
    problem: str = ""
    printed: str = ""


def call(
    namespace: Namespace,
    name: str,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    stand_ins: Mapping[str, StandIn],
    graded: Collection[str],
) -> Outcome:
    function = namespace.get(name)
    if not callable(function):
        return Outcome("missing", problem=_missing(namespace, name, graded))
    try:
        with _replaced(namespace, function, stand_ins):
            return Outcome("returned", plain(function(*args, **kwargs)))
    except KeyboardInterrupt:
        raise
    except MemoryError:
        return Outcome("limit", problem="ran out of memory.")
    except NotImplementedError as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        stub = frame.f_code.co_name
        subject = "is" if stub == name else f"calls {stub}, which is"
        return Outcome("stub", problem=f"{subject} not written yet: it raises NotImplementedError.")
    except BaseException as error:
        return Outcome(type(error).__name__, problem=describe(error, namespace))


def plain(value: Any, depth: int = wire.MAX_DEPTH // 2) -> Any:
    """The numbers, text and arrays that a result stands for, whatever types hold them."""
    if depth == 0:
        return wire.Opaque("deeply nested container")
    if value is None or isinstance(value, str):
        return value and str(value)
    if isinstance(value, int) and value.bit_length() > 1000:
        return wire.Opaque("integer of more than 300 digits")
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return _plain_sequence(value, depth)
    if hasattr(value, "__array__") or isinstance(value, complex):
        return _plain_array(np.asarray(value), depth)
    if isinstance(value, numbers.Number):
        return float(value)  # type: ignore[arg-type]  # Fraction and Decimal
    return wire.Opaque(type(value).__name__)


def _plain_sequence(items: Any, depth: int) -> Any:
    if isinstance(items, tuple) and len(items) <= MAX_PARTS:
        return tuple(plain(item, depth - 1) for item in items)
    try:
        array = np.asarray(items)
        if array.dtype.str in wire.DTYPES:
            return array
    except ValueError:
        pass  # ragged
    return [plain(item, depth - 1) for item in items]


def _plain_array(array: np.ndarray, depth: int) -> Any:
    if array.dtype.kind == "c":
        if not np.allclose(array.imag, 0):
            return wire.Opaque("complex number")
        array = array.real
    if array.dtype.str in wire.DTYPES:
        return array
    if array.dtype.kind in "fiu":
        return array.astype(float)
    return plain(array.tolist(), depth - 1)


def describe(error: BaseException, namespace: Namespace) -> str:
    """What was raised, and at which lines of the student's own code."""
    if isinstance(error, SystemExit):
        summary = "called exit(), which stops the program."
    elif isinstance(error, RecursionError):
        summary = "recursed without end, up to Python's recursion limit (RecursionError)."
    elif isinstance(error, BlockingIOError):
        summary = "started more processes than the limit allows (BlockingIOError)."
    elif isinstance(error, EOFError):
        summary = "waited for input() (EOFError); nobody can type while grading."
    else:
        summary = "raised " + clip(traceback.format_exception_only(error)[-1].strip())
    own_files = (namespace.get("__folder__") or os.getcwd()) + os.sep
    places: dict[str, None] = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        is_helper = file.startswith(own_files) and not _is_library(file)
        if frame.f_globals is namespace or is_helper:
            places[f"  {place(file, line)}: {clip(linecache.getline(file, line).strip())}"] = None
    return "\n".join([summary, *list(places)[-SHOWN_FRAMES:]])


def _is_library(file: str) -> bool:
    return "-packages" in file or file.startswith(os.path.dirname(os.path.dirname(__file__)) + os.sep)


def place(file: str, line: int) -> str:
    name = os.path.basename(file)
    if "ipykernel" in file or name.startswith("<ipython"):
        name = "your cell"
    return f"{name}, line {line}"


def clip(text: str, length: int = SHOWN_CHARACTERS) -> str:
    return text if len(text) <= length else text[:length] + " [...]"


def _missing(namespace: Namespace, name: str, graded: Collection[str]) -> str:
    import difflib

    if name in namespace:
        return f"is not a function any more: the name now holds a {type(namespace[name]).__name__}."
    own = {str(key).lower(): key for key, value in namespace.items() if callable(value) and key not in graded}
    near = difflib.get_close_matches(name.lower(), own, n=1, cutoff=0.7)
    if near:
        return f"is not defined, but {own[near[0]]} is. Did you mean to call it {name}?"
    return "is not defined. Is its cell still there, and does it run?"


@contextmanager
def _replaced(namespace: Namespace, caller: Any, stand_ins: Mapping[str, StandIn]) -> Iterator[None]:
    """Route calls of the given functions to their stand-ins, in the notebook and in the caller's module."""
    scopes = [namespace]
    if getattr(caller, "__globals__", namespace) is not namespace:
        scopes.append(caller.__globals__)
    saved = [(scope, name, scope.get(name)) for scope in scopes for name in stand_ins]
    for scope, name, own in saved:
        scope[name] = _proxy(name, stand_ins[name], own)
    try:
        yield
    finally:
        for scope, name, own in saved:
            if own is None:
                del scope[name]
            else:
                scope[name] = own


def _proxy(name: str, stand_in: StandIn, own: Any) -> Callable[..., Any]:
    def answered(*args: Any, **kwargs: Any) -> Any:
        if result := stand_in(args, kwargs):
            return result[0]
        if own is None:
            raise NameError(f"name {name!r} is not defined")
        return own(*args, **kwargs)

    return answered
