"""Find the plain value that an object stands for, by its own comparisons.

A test may compare a `Money` with 5. The judge must not say "5" to it, so it asks for this value instead.
"""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations
from numbers import Number
from typing import Any

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
MAX_RATIO_PARTS = 4
FAR = 1e18


def plain_value(value: Any, kind: type) -> tuple[Any, ...]:
    """A tuple of the one value, of that kind or any kind of number. Empty if there is none, or many."""
    if any(_tried(operator.eq, value, object())):
        return ()
    if not issubclass(kind, Number):
        return tuple(guess for guess in _guesses(value, kind) if _is_level(value, guess))[:1]
    level = [number for number in _numbers(value) if _is_level(value, number)] or _turning_point(value)
    return () if level and _is_level(value, 2 * abs(level[0]) + 1.5) else tuple(level[:1])


def _guesses(value: Any, kind: type) -> Iterator[Any]:
    parts = _attributes(value)
    yield from (part for part in parts if isinstance(part, kind))
    has_items = hasattr(type(value), "__len__") or not hasattr(type(value), "__next__")
    sources = [value] * (kind is str or has_items) + [*parts, parts, _written_numbers(value)]
    for source in sources:
        yield from _tried(kind, source)


def _numbers(value: Any) -> list[Any]:
    found = [*_tried(float, value), *_tried(operator.sub, value, 0), *_attributes(value)]
    found = [part for part in (*found, *_written_numbers(value)) if isinstance(part, Number)]
    pairs = permutations(found[:MAX_RATIO_PARTS], 2)
    return [*found, *(ratio for pair in pairs for ratio in _tried(operator.truediv, *pair))]


def _attributes(value: Any) -> list[Any]:
    slots = [name for base in type(value).__mro__ for name in vars(base).get("__slots__", ())]
    names = [*getattr(value, "__dict__", ()), *slots]
    return [part for name in names for part in _tried(getattr, value, name)]


def _written_numbers(value: Any) -> list[float]:
    texts = [*_tried(str, value), ""]
    return [] if " at 0x" in texts[0] else [float(number) for number in NUMBER.findall(texts[0])]


def _is_level(value: Any, guess: Any) -> bool:
    return any(_tried(lambda: bool(value == guess)) + _tried(lambda: bool(abs(value - guess) < 1e-12)))


def _turning_point(value: Any) -> list[float]:
    """Where the object's order puts it among the numbers."""
    for compare in (operator.lt, operator.gt, operator.le, operator.ge):
        with suppress(Exception):
            low, high, above = -FAR, FAR, bool(compare(value, FAR))
            if above != bool(compare(value, -FAR)):
                for _ in range(200):
                    middle = (low + high) / 2
                    low, high = (low, middle) if bool(compare(value, middle)) == above else (middle, high)
                return [round(high, 12)]
    return []


def _tried(function: Callable[..., Any], *args: Any) -> list[Any]:
    try:
        return [function(*args)]
    except Exception:
        return []
