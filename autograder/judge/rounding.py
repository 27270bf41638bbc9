"""An answer that passes only by the tolerance, as a rounded one does, must not fail a later one."""

from functools import cached_property
from typing import Any

from autograder.values.compare import Tolerance, agree, pairs

EXACT = Tolerance(relative=1e-9, absolute=1e-12)


class Matches:
    """What a check has accepted, each value with the right one that it was taken for."""

    def __init__(self) -> None:
        self.values: list[tuple[Any, Any]] = []

    @cached_property
    def are_rough(self) -> bool:
        """Asked only when a later check has failed, so a right submission never pays for it."""
        return not all(agree(value, right, EXACT) for value, right in self.values)


def has_real_numbers(value: Any) -> bool:
    """Only these get a second try. At a choice or a count, rounding on purpose would buy another guess."""
    return any(pair.expected.dtype.kind in "fc" for pair in pairs(value, value))
