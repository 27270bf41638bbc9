"""The `student` fixture: a check calls the student's functions on it, and says what it expects."""

import math
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.homework import MB, Homework
from autograder.judge import frequency
from autograder.judge.recording import Script
from autograder.judge.retries import Kind
from autograder.judge.suite import Check
from autograder.values import compare
from autograder.values.arrays import as_array, clip, kind_of, show
from autograder.values.compare import Tolerance
from autograder.values.forms import MAX_PARTS, conform
from autograder.values.messages import Call, Outcome

DEFAULT = Tolerance()
FLOAT_COPIES = 16  # of a cut-down input fit in the memory limit
MAX_EVIDENCE = 1 << 17
LIMITS = ("time", "memory", "limit", "cut off")


class UnknownFunction(AttributeError):
    """A check called a function that no question asks for."""


class Evidence(NamedTuple):
    """How a check failed, in enough detail to tell one mistake from another."""

    key: str  # the step at which it failed, and in what way
    value: Any = None
    tolerance: Tolerance = DEFAULT
    accepted: Sequence[Any] = ()


class Student:
    def __init__(
        self, homework: Homework, ask: Callable[[Call], Outcome], script: Script, on_part: bool = False
    ) -> None:
        self.parameters = homework.parameters
        self._homework, self._ask, self._on_part = homework, ask, on_part
        self._script = (on_part and script.on_part) or script
        self._calls = self._expectations = self._statistics = 0
        self._call: Call | None = None
        self._outcome = Outcome("returned")
        self._result: Any = None
        self._evidence: Evidence | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._homework.signatures:
            raise UnknownFunction(name)
        return partial(self._answer, name)

    def expect(
        self,
        value: Any,
        *accepted: Any,
        name: str = "the result",
        note: str = "",
        relative: float = DEFAULT.relative,
        absolute: float | None = None,
    ) -> None:
        """Fail unless `value` equals one of `accepted`; without any, what the reference gave here."""
        scaled = absolute is None and self._expectations in self._script.scaled
        tolerance = Tolerance(relative, DEFAULT.absolute if absolute is None else absolute, scaled)
        options = accepted or self._script.accepted[self._expectations]
        self._expectations += 1
        if not any(compare.agree(value, option, tolerance) for option in options):
            names = self._returned_names() if value is self._result else ()
            self._evidence = Evidence(self._step("values"), value, tolerance, options)
            message = compare.difference(value, options[0], tolerance, name, names)
            raise Failure(f"{message}\n{note}".strip())

    def expect_frequency(self, events: np.ndarray, probability: Any, what: str | Sequence[str]) -> None:
        """Fail if `events` happen at a rate that `probability` all but rules out.

        Axis 0 runs over independent trials, and any other axes over different events. `what` finishes
        the sentence "31% of 1,000 ...": one text, in which {index} names the event, or one for each.
        """
        trials, share = len(events), np.asarray(np.count_nonzero(events, axis=0) / len(events))
        probability = np.broadcast_to(probability, share.shape)
        surprise = frequency.surprise(share, probability, trials)
        self._statistics += 1
        if surprise.max() > 1:
            worst = int(surprise.argmax())
            index = ", ".join(map(str, np.unravel_index(worst, share.shape)))
            text = what.format(index=index) if isinstance(what, str) else what[worst]
            self._evidence = Evidence(
                self._step("rate"), share, Tolerance(0, frequency.spread(share, trials))
            )
            rates = share.flat[worst], probability.flat[worst]
            raise Failure(f"{rates[0]:.1%} of {trials:,} {text}, expected about {rates[1]:.1%}.")

    def explain_failure(self, problem: str) -> tuple[Kind, str, Evidence]:
        """For the engine: the kind of a failed check, its whole message, and the evidence of its cause."""
        call, outcome = self._call, self._outcome
        if call is None:
            return "wrong", problem, Evidence("no call")
        names = self._homework.signatures[call.name].arguments
        arguments = {**dict(zip(names, call.args, strict=False)), **call.kwargs}
        lines = [f"{call.name}{':' * (outcome.kind == 'returned')} {problem}"]
        if arguments and outcome.kind not in ("missing", "stub"):
            lines.append("Input: " + ", ".join(f"{name}={show(value)}" for name, value in arguments.items()))
        if outcome.printed.strip():
            lines.append(f"It printed:\n{outcome.printed.rstrip()}")
        if outcome.kind != "returned":
            way = "limit" if outcome.kind in LIMITS else outcome.exception or outcome.kind
            return outcome.kind, "\n".join(lines), Evidence(self._step(way))
        if any(isinstance(argument, np.random.Generator) for argument in arguments.values()):
            evidence = Evidence(self._step(problem), 0)  # random values say nothing; the words do
        else:
            evidence = Evidence(self._step("result"), _comparable(outcome.value))
        return "wrong", "\n".join(lines), self._evidence or evidence

    def _answer(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        # A number that a check took out of an array reaches the student as one that they would type.
        call = with_arguments(Call(name, args, kwargs), lambda a: a.item() if isinstance(a, np.number) else a)
        self._call = part_of(call, self._homework) if self._on_part else call
        self._calls += 1
        self._outcome = outcome = self._ask(self._call)
        if outcome.kind != "returned":
            raise Failure(outcome.problem)
        if outcome.value is None:
            raise Failure("it returned None. Is it still a stub, or is a return statement missing?")
        form, finite = self._form(outcome.value)
        self._result = conform(outcome.value, form, names=self._returned_names())
        if finite and (entry := compare.first_not_finite(self._result, self._returned_names())):
            raise Failure(f"{entry}, expected a finite number.")
        return self._result

    def _form(self, value: Any) -> Any:
        return self._script.forms[self._calls - 1]

    def _returned_names(self) -> Sequence[str]:
        return self._homework.signatures[self._call.name].returns if self._call else ()

    def _step(self, kind: str) -> str:
        return f"{self._calls}.{self._expectations}.{self._statistics} {kind}"


def run_check(check: Check, student: Student) -> str:
    """What is wrong with the answer, or "" for a pass. A bug in the check itself is raised."""
    try:
        check.run(student=student)
    except AssertionError as failure:
        line = traceback.extract_tb(failure.__traceback__)[-1].line
        return clip(str(failure).strip(), 3000) or f"this does not hold: {line}"
    except BaseException as error:
        if type(error).__name__ != "Failed":  # pytest.fail, known by name so that pytest need not be imported
            raise
        return str(error) or "the check failed."
    return ""


def part_of(call: Call, homework: Homework) -> Call:
    """With every few rows of its largest array, and of those as long. The call itself if that is small."""
    arrays = [value for value in (*call.args, *call.kwargs.values()) if isinstance(value, np.ndarray)]
    largest = max(arrays, key=np.size, default=np.empty(0))
    step = math.ceil(largest.size * 8 * FLOAT_COPIES / (homework.limits.memory_mb * MB))
    if step <= 1:
        return call
    return with_arguments(
        call, lambda a: a[::step] if getattr(a, "shape", ())[:1] == largest.shape[:1] else a
    )


def with_arguments(call: Call, change: Callable[[Any], Any]) -> Call:
    return Call(call.name, tuple(map(change, call.args)), {k: change(v) for k, v in call.kwargs.items()})


def _comparable(value: Any) -> Any:
    """A wrong result as numbers that can be compared with a mistake's, if it is numbers at all."""
    if isinstance(value, tuple) and len(value) <= MAX_PARTS:
        parts = tuple(map(_comparable, value))
        return None if any(part is None for part in parts) else parts
    array = as_array(value)
    return (
        None
        if array is None or array.size > MAX_EVIDENCE or kind_of(array) == "text"
        else array.astype(float)
    )
