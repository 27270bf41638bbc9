"""Compare an object in the worker with plain data, without telling it what the test expects.

It names the one value that it stands for, as any answer does. Only if that is all but right does its own
comparison get the last word, with its tolerance or lack of one.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from autograder.values.handles import Handle, identity_of
from autograder.values.messages import Call
from autograder.values.objects import ORDERINGS

COMPARISONS = ("eq", *ORDERINGS)
CONTAINERS = (str, list, tuple, set, frozenset, dict)
NEAR = 1e-3


class Instances:
    def __init__(self, request: Callable[[Call], Any]) -> None:
        self.compared: set[str] = set()  # classes that may have had their own idea of a failed comparison
        self.differences: dict[int, tuple[Any, ...]] = {}  # handles, each with what it stands for, if known
        self._request = request
        self._values: dict[tuple[int, type], tuple[Any, ...]] = {}
        self._comparing: set[int] = set()  # handles whose class has comparisons of its own

    def students_code_runs(self) -> None:
        self._values.clear()

    def value_of(self, handle: Handle, like: Any) -> tuple[Any, ...]:
        """A tuple of the one value, or an empty one. It is kept, or `0 < x < 1` would get two answers."""
        identity, kind = identity_of(handle), float if isinstance(like, Number) else type(like)
        if identity.number in self.differences:
            return self.differences[identity.number]
        if kind is not float and kind not in CONTAINERS:
            return ()
        if (identity.number, kind) not in self._values:
            match self._request(Call(identity.answer, (handle, kind), {}, operation="plain value")):
                case bool(compares), tuple(value):
                    self._values[identity.number, kind] = value[:1]
                    self._comparing.update([identity.number] * compares)
        self.compared.update([type(handle).__name__] * (identity.number in self._comparing))
        return self._values.get((identity.number, kind), ())

    def compare(self, operation: str, handle: Handle, other: Any) -> Any:
        if not (known := self.value_of(handle, other)):
            return False if operation == "eq" else NotImplemented
        is_near = _is_near(known[0], other)
        # Far off, it is asked about its own value: that still raises if its class has no such comparison.
        asked = Call(identity_of(handle).answer, (handle, other if is_near else known[0]), {})
        asked.operation = operation
        own = self._request(asked)
        return own is True if is_near else getattr(operator, operation)(known[0], other)


def _is_near(value: Any, other: Any) -> bool:
    if isinstance(value, str) and isinstance(other, str):
        return value.strip().casefold() == other.strip().casefold()
    with suppress(Exception):
        return value == other or (
            np.shape(value) == np.shape(other) and np.allclose(value, other, NEAR, 1e-9)
        )
    return False
