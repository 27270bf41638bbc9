"""Keep the global random generators of the judge and the worker in step, as if there were only one of each.

Tests seed them and then call code that draws, or draw their own inputs between two such calls.
"""

import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.values.messages import Call

WORDS = 624  # of a Mersenne Twister's state, which both generators are
MAX_BLOCKS = 5000  # of that many draws, that the student's code is followed through


class Randomness:
    def __init__(self, request: Callable[[Call], Any]) -> None:
        self._request = request
        self._shared: tuple[Any, ...] | None = _comparable_state()
        self._student_has_run = False

    def before_students_code(self) -> None:
        if (state := _comparable_state()) != self._shared:
            self._request(
                Call("the test", (random.getstate(), np.random.get_state()), {}, operation="set random")
            )
        self._shared, self._student_has_run = state, True

    def before_calling(self, function: Any) -> None:
        if function is random.seed or function is np.random.seed:
            self._shared, self._student_has_run = None, False  # even if the judge's state stays as it is
        elif self._student_has_run and _is_draw(function):
            self._student_has_run = False
            self._catch_up(self._request(Call("the test", (), {}, operation="get random")))

    def _catch_up(self, theirs: Any) -> None:
        """Only to a later state of the judge's own stream, or the student would choose the inputs."""
        with suppress(TypeError, ValueError, LookupError, OverflowError):
            pythons, numpys = theirs
            if _leads_to(random.getstate()[1][:WORDS], pythons[1][:WORDS]):
                random.setstate(pythons)
            if _leads_to(np.random.get_state()[1], numpys[1]):
                np.random.set_state(numpys)
        self._shared = _comparable_state()


def _is_draw(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    return any(owner is getattr(draw, "__self__") for draw in (random.random, np.random.rand))  # noqa: B009


def _leads_to(ours: Any, theirs: Any) -> bool:
    stream, wanted = np.random.MT19937(0), np.array(theirs, np.uint32).tobytes()
    stream.state = {"bit_generator": "MT19937", "state": {"key": np.array(ours, np.uint32), "pos": WORDS}}
    for _ in range(MAX_BLOCKS):
        if stream.state["state"]["key"].tobytes() == wanted:
            return True
        stream.random_raw(WORDS)
    return False


def _comparable_state() -> tuple[Any, ...]:
    _, key, *position = np.random.get_state()
    return random.getstate(), np.asarray(key).tobytes(), *position
