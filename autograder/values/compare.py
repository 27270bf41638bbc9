"""Judge a result's values, and describe the worst entry and the input that gave it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.values.forms import entry, leaves, show

SHOWN_ENTRIES = 12


class Tolerance(NamedTuple):
    """The defaults admit float32 arithmetic. Whole numbers are compared exactly."""

    relative: float = 1e-4
    absolute: Any = 1e-4


def excess(received: np.ndarray, expected: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """For each entry: 0 where it is right, else how far it is off, with inf for nan and infinities."""
    if received.dtype.kind != "f":
        return (received != expected).astype(float)
    with np.errstate(all="ignore"):
        distance = np.abs(received - expected)
        close = np.isfinite(expected) & (distance <= tolerance.absolute + tolerance.relative * abs(expected))
    same = close | (received == expected) | (np.isnan(received) & np.isnan(expected))
    return np.where(same, 0, np.where(np.isnan(distance), np.inf, distance))


def agree(received: Any, expected: Any, tolerance: Tolerance) -> bool:
    ours, theirs = [array for _, array in leaves(received)], [array for _, array in leaves(expected)]
    return len(ours) == len(theirs) and all(
        one.shape == other.shape and not excess(one, other, tolerance).any()
        for one, other in zip(ours, theirs, strict=True)
    )


def require_finite(value: Any, names: Sequence[str]) -> None:
    for label, array in leaves(value, names=names):
        if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
            raise Failure(f"{entry(label, array, finite.argmin())}, expected a finite number.")


def difference(received: Any, expected: Any, tolerance: Tolerance, label: str, names: Sequence[str]) -> str:
    """The worst entry of two values that do not agree."""
    parts = []
    for (name, ours), (_, theirs) in zip(leaves(received, label, names), leaves(expected), strict=True):
        if ours.shape != theirs.shape:
            return f"{name} has shape {ours.shape}, expected {theirs.shape}."
        parts.append((name, ours, theirs, excess(ours, theirs, tolerance)))
    name, ours, theirs, errors = max(parts, key=lambda part: part[3].max(initial=0))
    worst, wrong = errors.argmax(), np.count_nonzero(errors)
    extent = f" ({wrong:,} of {ours.size:,} entries differ)" * (ours.size > 1)
    return f"{entry(name, ours, worst)}, expected {show(theirs.flat[worst])}{extent}."


def show_input(arguments: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    named = {**dict(zip(arguments, args, strict=False)), **kwargs}
    return "Input: " + ", ".join(f"{name}={_show_argument(value)}" for name, value in named.items())


def _show_argument(value: Any) -> str:
    if isinstance(value, np.random.Generator):
        return "<a Generator>"
    if isinstance(value, np.ndarray):
        if value.size > SHOWN_ENTRIES:
            return f"<{value.dtype} array of shape {value.shape}>"
        value = value.tolist()
    if isinstance(value, list | tuple):
        if len(value) > SHOWN_ENTRIES or sum(map(len, map(_show_argument, value))) > 160:
            return f"<{len(value)} items>"
        return f"[{', '.join(map(_show_argument, value))}]"
    return show(value) if isinstance(value, float | str) else str(value)
