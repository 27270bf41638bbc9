"""Tell a number that is truly small from one that rounding left over where there should be 0.

A probability of 1e-17 must be matched to its own scale, and the mean of centred data must not. The two
differ when the inputs change by float32's rounding: the first hardly moves, and the second does.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from autograder.build.recorder import Spy
from autograder.homework import Homework
from autograder.judge.dialogue import Dialogue, with_arguments
from autograder.judge.recording import Script
from autograder.judge.running import run_check
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.values import compare
from autograder.values.compare import OWN_SCALE, Tolerance
from autograder.values.link import Link
from autograder.values.messages import Call, Outcome

SHAKE = 1e-7
SHAKES = 3  # what rounding leaves takes few values, so one shake may happen to change nothing
STEADY = Tolerance(3e-4, 0)
SCALED = Tolerance(scaled=True)
RESIDUE = 1e-12


class _Shaken(Student):
    """Takes a check on slightly changed inputs, and only notes the values."""

    def __init__(self, homework: Homework, spy: Spy, seed: int, script: Script, on_part: bool) -> None:
        def ask(call: Call, link: Link) -> Outcome:
            # What was computed out of the check's sight cannot be shaken.
            self.has_collections |= (
                bool(call.operation) and homework.signatures[call.name].kind != "fixed answer"
            )
            return spy.ask(with_arguments(call, self._shake), link)

        super().__init__(Dialogue(homework, ask, script, on_part), spy.code)
        self.values: list[Any] = []
        self.has_floats = self.has_collections = False
        self._random = np.random.default_rng(seed)

    def expect(self, value: Any, *accepted: Any, **options: Any) -> None:
        self.values.append(self._dialogue.link.copied(value))

    def _shake(self, value: Any) -> Any:
        self.has_collections |= not (np.isscalar(value) or value is None)
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
            self.has_floats = True
            return value * (1 + SHAKE * self._random.standard_normal(np.shape(value) or None))
        return type(value)(map(self._shake, value)) if type(value) in (list, tuple) else value


def truly_small(
    check: Check,
    homework: Homework,
    spy: Spy,
    script: Script,
    on_part: bool,
    compared: list[tuple[Any, tuple[Any, ...]]],
) -> list[int]:
    """Which calls of `expect`, given the reference's values there, hold small numbers to their own scale."""
    smallest = {
        index: size
        for index, (value, accepted) in enumerate(compared)
        # A number that the check gives in a few digits is meant to be matched no closer than that.
        if (size := _smallest(value)) < OWN_SCALE
        and any(compare.agree(value, a, SCALED) for a in accepted or [value])
    }
    runs = [_Shaken(homework, spy, seed, script, on_part) for seed in range(SHAKES if smallest else 0)]
    for run in runs:
        with suppress(Exception), np.errstate(all="ignore"):  # the reference may refuse such inputs
            run_check(check, run)

    def is_steady(index: int, run: _Shaken) -> bool:
        if run.has_floats and index < len(run.values):
            return compare.agree(run.values[index], compared[index][0], STEADY)
        return smallest[index] > RESIDUE or not (run.has_floats or run.has_collections)

    return [index for index in smallest if all(is_steady(index, run) for run in runs)]


def _smallest(value: Any) -> float:
    sizes = (np.abs(pair.received) for pair in compare.pairs(value, value) if pair.received.dtype.kind == "f")
    return min((np.min(size, initial=np.inf, where=size > 0) for size in sizes), default=np.inf)
