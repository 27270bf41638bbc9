"""Answers from functions in this very process: a student's live notebook, or the instructor's own code."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from autograder.values import wire
from autograder.worker import calling
from autograder.worker.calling import Namespace, Outcome, StandIn


class LocalAnswers:
    is_used = False  # there is no fresher state to go back to

    def __init__(self, namespace: Namespace, graded: Collection[str]) -> None:
        self.namespace, self._graded = namespace, graded

    def call(
        self,
        name: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        stand_ins: Mapping[str, StandIn],
        seconds: float,
    ) -> Outcome:
        """Nothing here enforces `seconds`: in a notebook, the stop button does."""
        args, kwargs = tuple(map(_copy, args)), {key: _copy(value) for key, value in kwargs.items()}
        outcome = calling.call(self.namespace, name, args, kwargs, stand_ins, self._graded)
        return outcome._replace(value=_copy(outcome.value))

    def end_check(self, passed: bool) -> None:
        """A live namespace cannot be reset."""

    def forget(self) -> None:
        """Nor can it forget what it has seen."""


def _copy(value: Any) -> Any:
    """What a worker would get: the function may change its arguments, and keep its result."""
    return value.copy() if isinstance(value, np.ndarray) else wire.loads(wire.dumps(value))
