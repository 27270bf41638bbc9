"""The `student` fixture at build time: it runs a check on the reference, and fills in the script."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograder.build.assignment import Assignment
from autograder.catalogue import Entry
from autograder.homework import Homework
from autograder.judge.answers import is_large
from autograder.judge.dialogue import Dialogue, Turn
from autograder.judge.recording import Script, Step, call_key
from autograder.judge.rules import require_known
from autograder.judge.student import Student
from autograder.values import compare, wire
from autograder.values.arrays import noun
from autograder.values.compare import Tolerance
from autograder.values.forms import ANY, MAX_PARTS, conform, form_of, kinds_in
from autograder.values.link import Link, holds_objects
from autograder.values.messages import Call, Outcome
from autograder.values.tables import is_pandas

Compared = list[tuple[Any, tuple[Any, ...]]]  # what each `expect` was given


class NeedsOwnTypes(Exception):
    """The check cannot work on results that have been turned into arrays."""


class Seen(NamedTuple):
    """A call of one of the reference's functions."""

    name: str
    key: str
    result: Any
    can_stand_in: bool  # the result follows from the key, and is all that the call does


class Spy:
    """Answers with the solution, and notes each call of a graded function, direct or not."""

    def __init__(self, assignment: Assignment, entry: Entry | None = None) -> None:
        self.asked: list[Call] = []
        self.seen: list[Seen] = []
        self.results: list[Turn] = []  # of the check's own calls
        self.give_objects: set[str] = set()
        self._homework, self._answers = assignment.homework, assignment.answers(entry)
        self._answers.begin_check("jupyter", fresh=True)
        self.code, namespace = self._answers.code, self._answers.namespace
        for name, signature in self._homework.signatures.items():
            if signature.kind == "function":
                namespace[name] = partial(self._note, name, namespace[name])
            elif _has_objects(namespace[name]):
                self.give_objects.add(name)

    def ask(self, call: Call, link: Link) -> Outcome:
        outcome = self._answers.call(call, {}, 0, link)
        self.asked.append(call)
        return outcome

    def close(self) -> None:
        self._answers.end_check(passed=True)

    def _note(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        call = Call(name, args, kwargs)
        key = call_key(self._homework, call)
        result = function(*args, **kwargs)
        self.give_objects |= {name} if _has_objects(result) else set()
        values = call.arguments.values()
        is_pure = result is not None and (is_large(call) or call_key(self._homework, call) == key)
        is_known = not any(isinstance(value, np.random.Generator) or _has_objects(value) for value in values)
        self.seen.append(
            Seen(name, key, wire.copy(result), is_pure and is_known and not _has_objects(result))
        )
        return result


def _has_objects(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_objects, value.values() if isinstance(value, dict) else value))
    return not (isinstance(value, wire.COPIED) or is_pandas(value))


class RecordingDialogue(Dialogue):
    """A step that the script has already is followed, so that a convention adds only its values."""

    def __init__(self, homework: Homework, spy: Spy, script: Script, on_part: bool) -> None:
        super().__init__(homework, spy.ask, script, on_part)
        self._spy = spy
        self._new: Step | None = None

    def _step(self, key: str) -> Step:
        steps = self.script.operations.setdefault(key, []) if key else self.script.calls
        self._new = Step(objects=True) if self._counts[key] == len(steps) else None
        steps += [self._new] if self._new else []
        known = super()._step(key)
        return self._new or known

    def _is_scripted(self, key: str) -> bool:
        return True

    def _send(self, call: Call, result_label: str) -> Outcome:
        call.report_changes |= not is_large(call)
        return super()._send(call, result_label)

    def _learn(self, turn: Turn) -> None:
        call, step, outcome = turn.call, turn.step, turn.outcome
        if step is not self._new:
            return
        if outcome.kind != "returned":
            step.raises = outcome.exception * (call.operation != "getattr")
            return
        step.may_be_none = outcome.value is None
        self._spy.results += [turn] * (not call.operation)
        if outcome.changed and (call.operation or self.script.exact or step.may_be_none):
            step.changes = list(outcome.changed)
        if call.operation or self.script.exact:
            is_left = self.script.tests_types or call.operation in ("copy", "next")
            step.form = ANY if is_left else _own_form(outcome.value)
            step.objects = _where_objects(outcome.value) or step.may_be_none
            return
        outcome.value = self.link.copied(outcome.value)
        if holds_objects(outcome.value):
            raise NeedsOwnTypes
        step.form, step.objects = form_of(outcome.value), step.may_be_none
        step.finite = "any" not in kinds_in(step.form) and not compare.first_not_finite(
            conform(outcome.value, step.form)
        )


def _own_form(value: Any) -> Any:
    if type(value) is tuple and len(value) <= MAX_PARTS and any(isinstance(p, np.ndarray) for p in value):
        return tuple(map(_own_form, value))
    is_shaped = isinstance(value, int | float | str | np.number | np.ndarray) or is_pandas(value)
    form = form_of(value) if is_shaped and not isinstance(value, bool) and not holds_objects(value) else ANY
    return form if isinstance(form, list) and type(value).__name__[-5:] != "Index" else ANY


def _where_objects(value: Any) -> Any:
    if not holds_objects(value):
        return False
    if isinstance(value, dict):
        parts: Any = {key: _where_objects(part) for key, part in value.items()}
        return holds_objects(list(value)) or all(part is True for part in parts.values()) or parts
    parts = [_where_objects(part) for part in value] if isinstance(value, tuple | list) else []
    return all(part is True for part in parts) or parts


class Recorder(Student):
    def __init__(self, assignment: Assignment, spy: Spy, script: Script, on_part: bool = False) -> None:
        super().__init__(RecordingDialogue(assignment.homework, spy, script, on_part), spy.code)
        self._compared: Compared = []

    def expect(self, value: Any, *accepted: Any, **options: Any) -> None:
        dialogue, script = self._dialogue, self._dialogue.script
        copy = wire.copy(dialogue.link.copied(value))
        if holds_objects(copy):
            what = noun(copy) if isinstance(copy, wire.Opaque) else f"{noun(copy)} that holds objects"
            raise TypeError(
                f"expect compares plain data, and this is {what}. Pass an attribute, or list(...)"
            )
        for turn in dialogue.turns:
            if turn.result is value:
                turn.step.finite = False  # the comparison has more to say of a nan
                turn.step.compared = None if turn.call.operation else self._progress.expectations
            changed = (turn.call.arguments[place] for place in turn.outcome.changed)
            if not turn.step.changes and any(argument is value for argument in changed):
                raise NeedsOwnTypes
        if self._progress.expectations == len(script.accepted):
            script.accepted.append([])
            script.expectations += 1
        known = script.accepted[self._progress.expectations]
        is_result = any(turn.result is value and not turn.call.operation for turn in dialogue.turns)
        if (is_result or not accepted) and not any(
            compare.agree(copy, old, Tolerance(1e-12, 0)) for old in known
        ):
            known.append(copy)
        self._compared.append((copy, tuple(map(dialogue.link.copied, accepted))))
        super().expect(value, *accepted, **options)

    def expect_frequency(self, *arguments: Any, **options: Any) -> None:
        super().expect_frequency(*arguments, **options)
        script = self._dialogue.script
        script.statistical = max(script.statistical, self._progress.statistics)

    def expect_unchanged(self, argument: Any) -> None:
        turns = [t for t in self._dialogue.turns if any(a is argument for a in t.call.arguments.values())]
        if not turns or isinstance(argument, wire.Remote):
            raise ValueError(
                "expect_unchanged takes plain data that one of the last calls got as an argument"
            )
        for turn in turns:
            turn.step.changes = turn.step.changes or []
        super().expect_unchanged(argument)

    def forbid_calls(self, answer: Any, *functions: Any) -> None:
        require_known(functions)
        super().forbid_calls(answer, *functions)


def compared_by(recorder: Recorder) -> Compared:
    return recorder._compared
