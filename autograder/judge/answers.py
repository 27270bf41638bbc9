"""What the judge needs of a submission, be it in a worker or in a live notebook."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np

from autograder.values.link import Link
from autograder.values.messages import Call, Code, Outcome, Reading, Replaced, StandIn
from autograder.values.tables import is_pandas

LARGE_INPUT_BYTES = 500_000


class Answers(Protocol):
    readings: tuple[Reading, ...]
    is_settled: bool
    is_lean: bool
    uses: dict[str, list[str]]  # by answer: the others that it may rest on

    @property
    def code(self) -> Callable[[], Code]: ...
    def begin_check(self, reading: Reading, fresh: bool, replaced: Replaced | None = None) -> bool: ...
    def call(
        self, call: Call, stand_ins: Mapping[str, StandIn], seconds: float, link: Link | None = None
    ) -> Outcome: ...
    def end_check(self, passed: bool) -> None: ...


def is_large(call: Call) -> bool:
    values = call.arguments.values()
    size = sum(value.nbytes for value in values if isinstance(value, np.ndarray))
    return size + sum(8 * value.size for value in values if is_pandas(value)) > LARGE_INPUT_BYTES
