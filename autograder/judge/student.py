"""The `student` fixture: a check calls the student's functions on it, and says what it expects."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.homework import Homework
from autograder.judge import frequency
from autograder.values import compare
from autograder.values.compare import Tolerance
from autograder.values.forms import conform, form_of, leaves
from autograder.worker.calling import Outcome, plain

Ask = Callable[[str, tuple[Any, ...], dict[str, Any]], Outcome]
# What the reference did in a check: "forms" has [form, must be finite] for each call, and "accepted"
# the right values for each `expect`.
Script = dict[str, list[Any]]
DEFAULT = Tolerance()


class UnknownFunction(AttributeError):
    """A check called a function that no question asks for."""


class Evidence(NamedTuple):
    """How a check failed, in enough detail to tell one mistake from another."""

    key: str  # the step at which it failed, and in what way
    value: Any = None
    tolerance: Tolerance = DEFAULT
    accepted: Sequence[Any] = ()


class Student:
    def __init__(self, homework: Homework, ask: Ask, script: Script) -> None:
        self.parameters = homework.parameters
        self._homework, self._ask, self._script = homework, ask, script
        self._calls = self._expectations = self._statistics = 0
        self._call: tuple[str, tuple[Any, ...], dict[str, Any]] | None = None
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
        absolute: float = DEFAULT.absolute,
    ) -> None:
        """Fail unless `value` equals one of `accepted`; without any, what the reference gave here."""
        tolerance = Tolerance(relative, absolute)
        options = accepted or self._accepted(value)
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

    def explain_failure(self, problem: str) -> tuple[str, Evidence]:
        """For the engine: the whole message for a failed check, and the evidence of its cause."""
        if self._call is None:
            return problem, Evidence("no call")
        name, args, kwargs = self._call
        kind = self._outcome.kind
        lines = [f"{name}{':' if kind == 'returned' else ''} {problem}"]
        if kind not in ("missing", "stub") and (args or kwargs):
            lines.append(compare.show_input(self._homework.signatures[name].arguments, args, kwargs))
        if self._outcome.printed.strip():
            lines.append(f"It printed:\n{self._outcome.printed.rstrip()}")
        if self._evidence is None and kind == "returned":
            if any(isinstance(argument, np.random.Generator) for argument in (*args, *kwargs.values())):
                self._evidence = Evidence(self._step(problem), 0)  # random values say nothing; the words do
            else:
                self._evidence = Evidence(self._step("result"), _comparable(self._outcome.value))
        return "\n".join(lines), self._evidence or Evidence(self._step(kind))

    def _answer(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._call = name, args, kwargs
        self._calls += 1
        self._outcome = outcome = self._ask(name, args, kwargs)
        if outcome.kind != "returned":
            raise Failure(outcome.problem)
        if outcome.value is None:
            raise Failure("it returned None. Is it still a stub, or is a return statement missing?")
        form, finite = self._form(outcome.value)
        self._result = conform(outcome.value, form, names=self._returned_names())
        if finite:
            compare.require_finite(self._result, self._returned_names())
        return self._result

    def _form(self, value: Any) -> Any:
        return self._script["forms"][self._calls - 1]

    def _accepted(self, value: Any) -> Sequence[Any]:
        return self._script["accepted"][self._expectations]

    def _returned_names(self) -> Sequence[str]:
        return self._homework.signatures[self._call[0]].returns if self._call else ()

    def _step(self, kind: str) -> str:
        return f"{self._calls}.{self._expectations}.{self._statistics} {kind}"


class Recorder(Student):
    """Stands in for the fixture at build time, and writes down what a right answer gives."""

    @property
    def statistical_tests(self) -> int:
        return self._statistics

    @property
    def judged_values(self) -> bool:
        return self._expectations + self._statistics > 0

    def expect(self, value: Any, *accepted: Any, **options: Any) -> None:
        if self._expectations == len(self._script["accepted"]):
            self._script["accepted"].append([])
        if value is self._result:
            self._script["forms"][self._calls - 1][1] = False  # the comparison has more to say of a nan
        super().expect(value, *accepted, **options)

    def _form(self, value: Any) -> Any:
        if self._calls > len(self._script["forms"]):
            arrays = [array for _, array in leaves(value) if array.dtype.kind == "f"]
            finite = all(np.isfinite(array).all() for array in arrays)
            self._script["forms"].append([form_of(value), finite])
        return super()._form(value)

    def _accepted(self, value: Any) -> Sequence[Any]:
        known = self._script["accepted"][self._expectations]
        if not any(compare.agree(value, option, Tolerance(1e-12, 0)) for option in known):
            known.append(plain(value))
        return known


def _comparable(value: Any) -> Any:
    """A wrong result as numbers that can be compared with a mistake's, if it is numbers at all."""
    if isinstance(value, tuple) and all(_is_numeric(part) for part in value):
        return tuple(np.asarray(part, float) for part in value)
    return np.asarray(value, float) if _is_numeric(value) else None


def _is_numeric(value: Any) -> bool:
    small_enough = 1 << 17
    if isinstance(value, np.ndarray):
        return value.size <= small_enough
    return isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000)
