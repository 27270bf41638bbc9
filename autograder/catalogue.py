"""Decorators for reference/catalogue/: answers other than the reference, which the build audits.

They go on a function, on a class, or for a variable on a function without arguments that returns its value.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Function = Callable[..., Any]


class Entry(NamedTuple):
    kind: Literal["mistake", "right", "convention"]
    function: str
    answer: Function
    hint: str = ""
    slow: bool = False
    earns: bool = True

    @property
    def name(self) -> str:
        return self.answer.__name__


def mistake(function: str, hint: str, earns: bool = True) -> Callable[[Function], Entry]:
    """A wrong `function`. A student whose outputs match this one's gets the hint.

    With `earns=False` it keeps nothing under `mistake_share`.
    """
    return lambda answer: Entry("mistake", function, answer, hint, earns=earns)


def also_right(function: str, slow: bool = False) -> Callable[[Function], Entry]:
    """Another way to write `function`, which must get full marks. A slow one takes only its own checks."""
    return lambda answer: Entry("right", function, answer, slow=slow)


def convention(function: str) -> Callable[[Function], Entry]:
    """A right `function` whose values differ from the reference's. Checks accept its values too."""
    return lambda answer: Entry("convention", function, answer)
