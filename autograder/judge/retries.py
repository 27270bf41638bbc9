"""When a failed check is tried again, and how. A second try can only turn a failure into a pass."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from autograder.values.messages import Ending, Reading

Kind = Ending | Literal["passed", "wrong", "fault"]

MISTAKES = ("wrong", "raised", "undefined")  # the answer ran to an end of its own
OWN_FAULTS = ("wrong", "stub", "time")  # no rescue mends these in a settled notebook
OWN_IF_LEAN = ("raised", "crashed")  # these may also come of memory that scratch work took, or of a file
READINGS: tuple[Reading, ...] = ("quick", "jupyter", "rescue")
# Of several failures, the student is shown the one in which their answer got furthest.
PROGRESS: dict[Kind, int] = {"cut off": -3, "missing": -2, "stub": -2, "undefined": -1, "wrong": 1}


class Attempt(Struct, frozen=True):
    """One way to run a check."""

    reading: Reading = "quick"
    stand_ins: frozenset[str] = frozenset()  # earlier answers for which a correct one stands in
    live: bool = False  # the solution itself does, instead of its recorded outputs
    patient: bool = False  # a call on a large input gets the long time limit
    on_part: bool = False  # a very large input is cut down

    @property
    def stage(self) -> tuple[bool, int]:
        """Long waits come last, so that they starve no other check, and each reading is loaded seldom."""
        return self.patient, READINGS.index(self.reading)


class Result(Struct):
    attempt: Attempt = Attempt()
    kind: Kind = "passed"
    shared: bool = False  # other checks had run in its process, and may have changed its state
    large: bool = False  # the last call was on a large input
    stood_in: frozenset[str] = frozenset()  # stand-ins that answered a call
    unanswered: frozenset[str] = frozenset()  # stand-ins that could not
    relied: frozenset[str] = frozenset()  # wrong earlier answers that were used, and have no stand-in

    @property
    def passed(self) -> bool:
        return self.kind == "passed"

    @property
    def counts(self) -> bool:
        return not self.shared or self.kind in ("passed", "fault", "stub")


class Facts(Struct, frozen=True):
    readings: tuple[Reading, ...] = READINGS  # those that this submission has
    is_settled: bool = False  # no other reading would make the answers return other values
    wrong: frozenset[str] = frozenset()  # earlier answers that have failed a check
    live: bool = False  # the solution may be asked, because this verdict stays hidden
    has_part: bool = False  # the check can be run on part of its input
    is_lean: bool = False  # no scratch work took memory, and the student has no modules


def next_attempt(results: Sequence[Result], facts: Facts) -> Attempt | None:
    """None once the verdict is final."""
    if results and results[-1].kind in ("passed", "fault"):
        return None
    counted = [result for result in results if result.counts]
    tried = {result.attempt for result in counted}
    untried = (attempt for attempt in _attempts(counted, facts) if attempt not in tried)
    return min(untried, key=lambda attempt: attempt.stage, default=None)


def _attempts(results: Sequence[Result], facts: Facts) -> Iterator[Attempt]:
    offered = frozenset[str]().union(*(result.attempt.stand_ins for result in results))
    may_ask_solution = facts.live and not any(result.attempt.live for result in results)
    if not results or facts.wrong - offered or (may_ask_solution and any(r.unanswered for r in results)):
        yield Attempt(facts.readings[0], facts.wrong, live=facts.live and bool(facts.wrong))
    for result in results:
        yield from _remedies(result, facts)


def _remedies(result: Result, facts: Facts) -> Iterator[Attempt]:
    attempt, kind = result.attempt, result.kind
    if kind == "cut off":
        return
    if kind == "time" and result.large and not attempt.patient:
        yield replace(attempt, patient=True)
        return
    if kind == "memory" and facts.has_part:
        yield replace(attempt, on_part=True)
    if result.stood_in:  # the answer may make up for its own earlier function, and be right only with it
        yield replace(attempt, stand_ins=frozenset(), live=False)
    if kind == "undefined" and "jupyter" in facts.readings:
        yield replace(attempt, reading="jupyter")
    is_own_fault = kind in OWN_FAULTS or (facts.is_lean and kind in OWN_IF_LEAN)
    if "rescue" in facts.readings and not (facts.is_settled and is_own_fault):
        yield replace(attempt, reading="rescue")


def most_telling[Shown: Result](results: Sequence[Shown]) -> Shown:
    """The result that stands as the verdict."""

    def worth(result: Result) -> tuple[int, ...]:
        attempt, progress = result.attempt, PROGRESS.get(result.kind, 0)
        # What the student saw in Jupyter is best, unless it is an absent name, which a rescue may supply.
        reading = READINGS.index(attempt.reading) * (1 if result.kind == "undefined" else -1)
        is_fair = result.counts and not attempt.on_part and result.kind != "cut off"
        return is_fair, len(attempt.stand_ins), attempt.live, progress, attempt.patient, reading

    return results[-1] if results[-1].kind in ("passed", "fault") else max(results, key=worth)
