"""Compare an instance of the student's class, which has comparisons of its own, with plain data.

It first names the one value that it stands for, as any answer does. If that is all but right, its own
comparison gets the last word, with its tolerance or lack of one. Beyond that its word can be forged, so it is
taken only in an assignment whose tests name a class, and the check is then listed as forgeable.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from autograder.values.arrays import show
from autograder.values.handles import Handle, identity_of
from autograder.values.messages import Call

CONTAINERS = (str, list, tuple, set, frozenset, dict)
NEAR = 1e-3


class Standing(NamedTuple):
    comparisons: list[str]  # of its own
    value: tuple[Any, ...]  # the one that it stands for, if that is known


class Instances:
    def __init__(self, request: Callable[[Call], Any], has_classes: bool) -> None:
        self.believed = False  # an instance's own word was taken
        self.remarks: dict[str, None] = {}  # on what was taken in its place
        self.is_undecided = False  # there was nothing to take
        self.differences: dict[int, tuple[Any, ...]] = {}  # handles, each with what it stands for, if known
        self._request, self._has_classes = request, has_classes
        self._standings: dict[tuple[int, type], Standing] = {}

    def begin_case(self) -> None:
        self.believed, self.remarks, self.is_undecided = False, {}, False

    def students_code_runs(self) -> None:
        self._standings.clear()

    def standing(self, handle: Handle, like: Any) -> Standing:
        """It is kept, or `0 < x < 1` would get two answers."""
        number, kind = identity_of(handle).number, float if isinstance(like, Number) else type(like)
        key = number, kind if kind in (float, *CONTAINERS) else object
        if key not in self._standings:
            match self._ask("plain value", handle, key[1]):
                case list(comparisons), tuple(value):
                    self._standings[key] = Standing(comparisons, value[:1])
        known = self._standings.get(key, Standing([], ()))
        return known._replace(value=self.differences.get(number, known.value))

    def compare(self, operation: str, handle: Handle, other: Any) -> tuple[Any, ...]:
        """A tuple of the result. Empty if the class has no such comparison of its own."""
        wanted = other.expected if type(other).__name__.startswith("Approx") else other  # of pytest
        comparisons, known = self.standing(handle, wanted)
        if operation not in comparisons:
            return ()
        if known and operation != "contains" and _is_near(known[0], wanted):
            is_right = wanted is other or known[0] == other
            return (is_right and self._holds(operation, handle, other),)
        if self.believes(operation, handle, other):
            return (self._holds(operation, handle, other),)
        if operation == "contains":  # no value could stand for an interval
            self._refuse_agreeable(handle, other)
            return (self._holds(operation, handle, other),)
        if known and (operation == "eq" or isinstance(wanted, Number)):
            self.remarks[f"Your {type(handle).__name__} was taken for {show(known[0])}."] = None
            self._ask(operation, handle, known[0])  # which raises if it has no such comparison after all
            return (getattr(operator, operation)(known[0], other),)
        return (False,) if other is None else self._undecided(operation, handle)

    def believes(self, operation: str, handle: Handle, other: Any) -> bool:
        """Whether it may be told `other`, and answer for itself."""
        if not self._has_classes or operation not in self.standing(handle, other).comparisons:
            return False
        self._refuse_agreeable(handle, other)
        self.believed = True
        return True

    def _undecided(self, operation: str, handle: Handle) -> tuple[Any, ...]:
        self._refuse_agreeable(handle, 0)
        self.is_undecided = True
        self.remarks[f"Your {type(handle).__name__} shows no plain value to compare."] = None
        return (False if operation == "eq" else NotImplemented,)

    def _refuse_agreeable(self, handle: Handle, other: Any) -> None:
        if self._ask("agreeable", handle, other) is not False:
            raise TypeError(f"{identity_of(handle).label} passes a comparison with any value")

    def _holds(self, operation: str, handle: Handle, other: Any) -> bool:
        return bool(np.all(self._ask(operation, handle, other)))

    def _ask(self, operation: str, handle: Handle, other: Any) -> Any:
        return self._request(Call(identity_of(handle).answer, (handle, other), {}, operation=operation))


def _is_near(value: Any, other: Any) -> bool:
    if isinstance(value, str) and isinstance(other, str):
        return value.strip().casefold() == other.strip().casefold()
    with suppress(Exception):
        return value == other or (
            np.shape(value) == np.shape(other) and np.allclose(value, other, NEAR, 1e-9)
        )
    return False
