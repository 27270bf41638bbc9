"""Find the parts of a result that no check looks at, such as a cache. An answer may put anything there."""

from contextlib import closing, suppress
from typing import Any

from autograder.build.assignment import Assignment
from autograder.build.recorder import Spy
from autograder.judge.dialogue import Dialogue, Turn
from autograder.judge.exam import Exam
from autograder.judge.recording import Step
from autograder.judge.running import run_check
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.values.forms import ANY, MAX_PARTS
from autograder.values.messages import Call, Outcome

# By function: each result that a check got from it, with the check and the step.
Results = dict[str, list[tuple[Check, Step, Any]]]


class _Sealed:
    """A part that a check can pass on to an answer, and use in no other way."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("this part is looked at")

    __eq__ = __ne__ = __bool__ = __array__ = __repr__ = refuse


class _Sealing(Dialogue):
    function = ""
    part: Any = None

    def _send(self, call: Call, result_label: str) -> Outcome:
        call.args = tuple(map(_unsealed, call.args))
        call.kwargs = {name: _unsealed(value) for name, value in call.kwargs.items()}
        return super()._send(call, result_label)

    def _result(self, turn: Turn) -> Any:
        value = super()._result(turn)
        if turn.call.name != self.function or turn.call.operation or self.part not in _parts(value):
            return value
        if isinstance(value, dict):
            return {**value, self.part: _Sealed(value[self.part])}
        return tuple(_Sealed(part) if index == self.part else part for index, part in enumerate(value))


def free_unchecked_parts(assignment: Assignment, exam: Exam, results: Results) -> None:
    for function, given in results.items():
        checks = list({check.id: check for check, _, _ in given}.values())
        for part in _parts(given[0][2]) if len(_parts(given[0][2])) <= MAX_PARTS else ():
            is_always_there = all(part in _parts(value) for _, _, value in given)
            if is_always_there and all(_passes(assignment, exam, check, function, part) for check in checks):
                for _, step, value in given:
                    _free(step, value, part)


def _passes(assignment: Assignment, exam: Exam, check: Check, function: str, part: Any) -> bool:
    with suppress(Exception), closing(Spy(assignment)) as spy:
        dialogue = _Sealing(exam.homework, spy.ask, exam.script(check))
        dialogue.function, dialogue.part = function, part
        return run_check(check, Student(dialogue, spy.code)) is None
    return False


def _free(step: Step, value: Any, part: Any) -> None:
    if not isinstance(step.objects, list | dict):
        step.objects = (
            dict.fromkeys(value, step.objects) if isinstance(value, dict) else [step.objects] * len(value)
        )
    step.objects[part] = True
    if isinstance(step.form, dict):
        step.form[part] = ANY
    elif isinstance(step.form, tuple):
        step.form = tuple(ANY if index == part else form for index, form in enumerate(step.form))


def _parts(value: Any) -> Any:
    return value if isinstance(value, dict) else range(len(value)) if type(value) is tuple else ()


def _unsealed(value: Any) -> Any:
    return value.value if isinstance(value, _Sealed) else value
