"""The `student` fixture: a check reaches the student's answers through it, and says what it expects."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.judge import frequency
from autograder.judge.dialogue import Dialogue, Turn
from autograder.judge.rounding import Matches
from autograder.values import compare
from autograder.values.compare import Tolerance
from autograder.values.forms import conform, form_of
from autograder.values.link import Named
from autograder.values.messages import Code

DEFAULT = Tolerance()
Case = tuple[dict[str, Any], Any, Any]  # a function's arguments, its result, and the right one


class UnknownName(AttributeError):
    """A check used a name that no question asks for."""


class Evidence(NamedTuple):
    """How a check failed, in enough detail to tell one mistake from another."""

    key: str  # the step at which it failed, and in what way
    value: Any = None
    tolerance: Tolerance = DEFAULT
    accepted: Sequence[Any] = ()
    case: Case | None = None
    raised: str = ""  # the text of the answer's exception


class Unmet(Failure):
    """One of the fixture's expectations."""

    def __init__(self, message: str, evidence: Evidence, turn: Turn | None = None) -> None:
        super().__init__(message)
        self.evidence, self.turn = evidence, turn


class Progress:
    """How far a check has got."""

    def __init__(self, dialogue: Dialogue) -> None:
        self.dialogue = dialogue
        self.expectations = self.statistics = 0
        self.matches = Matches()

    def key(self, kind: str) -> str:
        return f"{self.dialogue.calls}.{self.expectations}.{self.statistics} {kind}"


class Student:
    """Each of the student's functions, classes and variables is an attribute."""

    def __init__(self, dialogue: Dialogue, code: Callable[[], Code]) -> None:
        self.parameters = dialogue.homework.parameters
        self._dialogue, self._code, self._progress = dialogue, code, Progress(dialogue)

    def __getattr__(self, name: str) -> Any:
        signature = self._dialogue.homework.signatures.get(name)
        if signature is None:
            raise UnknownName(name)
        if signature.kind == "function":
            return Named(name, partial(self._dialogue.call, name))
        return self._dialogue.read(name)

    def expect(
        self,
        value: Any,
        *accepted: Any,
        name: str = "",
        note: str = "",
        relative: float = DEFAULT.relative,
        absolute: float | None = None,
        ordered: bool = False,
    ) -> None:
        """Fail unless `value` equals one of `accepted`; without any, what the reference gave here."""
        dialogue, count = self._dialogue, self._progress.expectations
        if not accepted and count >= len(dialogue.script.accepted):
            raise Failure("it gives more values than expected.")
        scaled = absolute is None and count in dialogue.script.scaled
        tolerance = Tolerance(relative, DEFAULT.absolute if absolute is None else absolute, scaled, ordered)
        options = tuple(map(dialogue.link.copied, accepted)) or dialogue.script.accepted[count]
        self._progress.expectations += 1
        turn = next((turn for turn in reversed(dialogue.turns) if turn.result is value), None)
        value = dialogue.link.copied(value)
        if dialogue.is_loose and not (accepted or isinstance(value, bool)):
            with suppress(Failure):  # the comparison will say what differs
                value = conform(value, form_of(options[0]))
        for option in options:
            if compare.agree(value, option, tolerance):
                self._progress.matches.values.append((value, option))
                return
        name = name or (turn.label if turn and turn.is_value else "the result")
        is_result = turn and not turn.call.operation
        names = dialogue.homework.signatures[turn.call.name].returns if turn and is_result else ()
        nearest = _nearest(value, options, tolerance)
        message = compare.difference(value, nearest, tolerance, name, names)
        evidence = Evidence(self._progress.key("values"), value, tolerance, options, ({}, None, nearest))
        raise Unmet(f"{(turn and turn.doubt) or message}\n{note}".strip(), evidence, turn)

    def expect_frequency(
        self, events: np.ndarray, probability: Any, what: str | Sequence[str], note: str = ""
    ) -> None:
        """Fail if `events` happen at a rate that `probability` all but rules out.

        Axis 0 runs over independent trials, and any other axes over different events. `what` finishes
        the sentence "31% of 1,000 ...": one text, in which {index} names the event, or one for each.
        """
        trials, share = len(events), np.asarray(np.count_nonzero(events, axis=0) / len(events))
        probability = np.broadcast_to(probability, share.shape)
        surprise = frequency.surprise(share, probability, trials)
        self._progress.statistics += 1
        if surprise.max() > 1:
            worst = int(surprise.argmax())
            index = ", ".join(map(str, np.unravel_index(worst, share.shape)))
            text = what.format(index=index) if isinstance(what, str) else what[worst]
            seen, wanted = share.flat[worst], probability.flat[worst]
            raise Unmet(
                f"{seen:.1%} of {trials:,} {text}, expected about {wanted:.1%}.\n{note}".strip(),
                Evidence(self._progress.key("rate"), share, Tolerance(0, frequency.spread(share, trials))),
            )

    def expect_unchanged(self, argument: Any) -> None:
        """Fail if a call changed this argument. The check's copy changes only if the reference's did."""
        for turn in self._dialogue.turns:
            for place, value in turn.call.arguments.items():
                if value is argument and place in turn.outcome.changed:
                    evidence = Evidence(self._progress.key("changed"), 0)
                    raise Unmet("it changed its argument, and should work on a copy.", evidence, turn)

    def forbid_calls(self, answer: Any, *functions: Any) -> None:
        """Fail if `answer`, or a helper of it, uses one of these: "np.cov", "sorted", ".sort", "sklearn"."""
        from autograder.judge.rules import forbidden_use  # few homeworks have rules

        self._forbid(answer, "calls", partial(forbidden_use, functions))

    def forbid_loops(self, answer: Any) -> None:
        """Fail if `answer`, or a helper of it, has a `for`, a `while` or a comprehension."""
        from autograder.judge.rules import loop

        self._forbid(answer, "loops", loop)

    def _forbid(self, answer: Any, what: str, rule: Any) -> None:
        from autograder.judge.rules import first_breach

        name, homework = getattr(answer, "__name__", answer), self._dialogue.homework
        owner, _, method = str(name).partition(".")
        if method and owner in homework.answers and method not in homework.signatures[owner].methods:
            raise ValueError(f"the reference's {owner} has no method {method}")
        if not (isinstance(name, str) and owner in homework.answers):
            raise UnknownName(name if isinstance(name, str) else "a value in place of the answer's name")
        if breach := first_breach(self._code(), homework, name, rule):
            raise BrokenRule(f"{name} {breach}", Evidence(self._progress.key(what), 0))


def _nearest(value: Any, options: Sequence[Any], tolerance: Tolerance) -> Any:
    """The right value that a message names: the first, unless the student is clearly after another."""
    distances = [_distance(value, option, tolerance) for option in options if options[1:]] or [0.0]
    return options[int(np.argmin([distances[0] / 2, *distances[1:]]))]


def _distance(value: Any, option: Any, tolerance: Tolerance) -> float:
    try:
        errors = np.concatenate(
            [[0], *(compare.excess(pair, tolerance).ravel() for pair in compare.pairs(value, option))]
        )
    except Failure:
        return np.inf
    return float(np.mean(np.sqrt(errors.clip(max=1e6))))


class BrokenRule(Unmet):
    """It is about the code, and so about no call."""


def progress_of(student: Student) -> Progress:
    """Not a method, since every public name of the fixture is one that no answer can have."""
    return student._progress
