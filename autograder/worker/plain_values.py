"""What the judge may ask of an instance of the student's class that a test compares with plain data."""

import inspect
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations
from numbers import Number
from types import FunctionType
from typing import Any

from autograder.values.link import is_from_library
from autograder.values.objects import ORDERINGS

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
MAX_RATIO_PARTS = 4
FAR = 1e18


def own_comparisons(value: Any, kind: type) -> list[str]:
    """Those that no library wrote, less an `==` that leaves values of this kind to others."""
    methods = {name: getattr(type(value), f"__{name}__", None) for name in ("eq", *ORDERINGS, "contains")}
    methods["sub"] = getattr(type(value), "__sub__", None) or getattr(type(value), "__rsub__", None)
    own = {name for name, m in methods.items() if isinstance(m, FunctionType) and not is_from_library(m)}
    if "eq" in own and any(result is NotImplemented for result in _tried(lambda: value.__eq__(kind()))):
        own.remove("eq")
    return sorted(own | {*ORDERINGS} if own & {*ORDERINGS} else own)  # functools may have added the rest


def is_agreeable(value: Any, other: Any) -> bool:
    """Whether it would pass a comparison with just anything. It hears of `other` last."""
    unlike = [*_tried(_unlike, other), *_tried(lambda: _unlike(_unlike(other)))]  # one may be its very value
    claims: list[Callable[[], Any]] = [
        lambda: value == object(),
        lambda: value == unlike[0] and value == unlike[1],
        lambda: abs(value - unlike[0]) == abs(value - unlike[1]) == 0,
        lambda: value < other and value > other,
    ]
    if hasattr(type(value), "__contains__"):
        claims += [lambda: object() in value, lambda: isinstance(other, str) and f"\0{other}" in value]
    return any(_tried(lambda claim: bool(claim()), claim) == [True] for claim in claims)


def _unlike(data: Any) -> Any:
    match data:
        case str():
            return f"0{data}1"
        case list([first, *rest]) | tuple([first, *rest]):
            return type(data)([_unlike(first), *rest])
        case list() | tuple() | set():
            return type(data)([*data, 0.5])
        case dict():
            return {**data, 0.5: 0.5}
    return data + 1 if isinstance(data, int) else 2 * abs(data) + 1


def plain_value(value: Any, kind: type) -> tuple[Any, ...]:
    """A tuple of the one value of that kind that it equals, by its own comparisons, if one is found."""
    shown = _shown_by_comparing(value, kind)
    if issubclass(kind, Number):
        guesses = [*_numbers([*shown, *_tried(float, value), *_tried(operator.sub, value, 0)], value)]
        return (*(guess for guess in guesses if _is_level(value, guess)), *_turning_point(value))[:1]
    return tuple(guess for guess in (*shown, *_guesses(value, kind)) if _is_level(value, guess))[:1]


def _shown_by_comparing(value: Any, kind: type) -> list[Any]:
    """As in `self.items[: self.size] == other`, where Python asks a subclass on the right first."""
    shown: list[Any] = []
    listener = type("Listener", (kind,), {"__eq__": lambda self, other: shown.append(other)})
    _tried(lambda: value == listener())
    return [other for other in shown if other is not value]


def _guesses(value: Any, kind: type) -> Iterator[Any]:
    parts = _attributes(value)
    has_items = hasattr(type(value), "__len__") or not hasattr(type(value), "__next__")
    named = {name.lstrip("_"): part for name, part in parts.items()}
    sources = [value] * (kind is str or has_items)
    for source in [*sources, *parts.values(), [*parts.values()], named, _written_numbers(value)]:
        yield from _tried(kind, source)


def _numbers(found: list[Any], value: Any) -> Iterator[Any]:
    found = [
        n for n in (*found, *_attributes(value).values(), *_written_numbers(value)) if isinstance(n, Number)
    ]
    yield from found
    for pair in permutations(found[:MAX_RATIO_PARTS], 2):
        yield from _tried(operator.truediv, *pair) + _tried(complex, *pair)


def _attributes(value: Any) -> dict[str, Any]:
    slots = [name for name, _ in inspect.getmembers(type(value), inspect.ismemberdescriptor)]
    names = [*getattr(value, "__dict__", ()), *slots]
    return {name: part for name in names for part in _tried(getattr, value, name)}


def _written_numbers(value: Any) -> list[float]:
    texts = [*_tried(str, value), ""]
    return [] if " at 0x" in texts[0] else [float(number) for number in NUMBER.findall(texts[0])]


def _is_level(value: Any, guess: Any) -> bool:
    is_level = _tried(lambda: bool(value == guess)) + _tried(lambda: bool(abs(value - guess) < 1e-12))
    return any(is_level) and not is_agreeable(value, guess)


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


def hashed_like(value: Any) -> Any:
    """Its hash, or a text or tuple with the same. Each process hashes text in its own way."""
    if isinstance(value, type) or hash(value) == object.__hash__(value):
        return hash(value)
    parts = [*_attributes(value).values()] if not is_from_library(type(value)) else list[Any]()
    texts = [text for part in (value, *parts) if isinstance(part, str) for text in (part[:], part.lower())]
    guesses = [*texts, tuple(parts), tuple(value) if isinstance(value, tuple) else ()]
    return next((guess for guess in guesses if _tried(hash, guess) == [hash(value)]), hash(value))


def _tried(function: Callable[..., Any], *args: Any) -> list[Any]:
    try:
        return [function(*args)]
    except Exception:
        return []
