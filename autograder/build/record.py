"""Run the checks on the reference, and write down what a right answer gives."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from autograder.build.assignment import Assignment, running_course_code
from autograder.build.handout import not_asked_for
from autograder.build.small_numbers import truly_small
from autograder.catalogue import Entry
from autograder.errors import BuildFailed, UsageError
from autograder.judge import frequency
from autograder.judge.exam import Exam
from autograder.judge.recording import Recording, Script, call_key
from autograder.judge.student import Student, UnknownFunction, part_of, run_check
from autograder.judge.suite import Check
from autograder.values import compare, wire
from autograder.values.compare import Tolerance
from autograder.values.forms import conform, form_of
from autograder.values.messages import Call, Outcome
from autograder.worker.local import LocalAnswers


class Spy:
    """Answers with the solution, and notes each call of a graded function, direct or not."""

    def __init__(self, assignment: Assignment, entry: Entry | None = None) -> None:
        self.asked: list[Call] = []
        self.calls: list[tuple[Call, Any]] = []
        namespace, names = assignment.namespace(entry), assignment.homework.signatures
        namespace.update({name: partial(self._note, name, namespace[name]) for name in names})
        self._answers = LocalAnswers(namespace, assignment.homework)

    def ask(self, call: Call) -> Outcome:
        self.asked.append(call)
        return self._answers.call(call, {}, 0)

    def _note(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        self.calls.append((Call(name, args, kwargs), wire.copy(result)))
        return result


class Recorder(Student):
    """Stands in for the fixture at build time, and fills in its script."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.compared: list[tuple[Any, tuple[Any, ...]]] = []  # what each `expect` was given

    def expect(self, value: Any, *accepted: Any, **options: Any) -> None:
        if self._expectations == len(self._script.accepted):
            self._script.accepted.append([])
        known = self._script.accepted[self._expectations]
        if not (accepted or any(compare.agree(value, option, Tolerance(1e-12, 0)) for option in known)):
            known.append(wire.copy(value))
        if value is self._result:
            self._script.forms[self._calls - 1][1] = False  # the comparison has more to say of a nan
        self.compared.append((wire.copy(value), accepted))
        super().expect(value, *accepted, **options)

    def expect_frequency(self, *arguments: Any, **options: Any) -> None:
        super().expect_frequency(*arguments, **options)
        self._script.statistical = max(self._script.statistical, self._statistics)

    def _form(self, value: Any) -> Any:
        if self._calls > len(self._script.forms):
            form = form_of(value)
            self._script.forms.append([form, not compare.first_not_finite(conform(value, form))])
        return super()._form(value)


def record(assignment: Assignment) -> Exam:
    exam = Exam(assignment.homework, assignment.checks, Recording())
    for check in exam.checks:
        exam.recording.put(check.id, script := Script())
        spy = _record_check(assignment, exam, check, script, on_part=False)
        if not (script.accepted or script.statistical or re.search("assert|fail|raise", _source(check))):
            raise BuildFailed(f"The check {check.id} cannot fail on a wrong value: add student.expect(...).")
        if any(part_of(call, exam.homework) is not call for call in spy.asked):
            with suppress(Exception):  # the check rests on having all of its input
                _record_check(assignment, exam, check, part := Script(), on_part=True)
                script.on_part = part
    for name in set(exam.homework.functions) - {exam.subject(check) for check in exam.checks}:
        raise BuildFailed(f"No check tests {name}, so any answer would pass.")
    if sum(exam.script(check).statistical for check in exam.checks) > frequency.MAX_TESTS:
        raise BuildFailed(
            f"Past {frequency.MAX_TESTS} calls of expect_frequency, right answers fail too often."
        )
    return exam


def _source(check: Check) -> str:
    return inspect.getsource(check.run.func)


def _record_check(assignment: Assignment, exam: Exam, check: Check, script: Script, on_part: bool) -> Spy:
    """With the reference, whose spy this returns, and with each convention that the check reaches."""
    spy, compared = _take(assignment, check, script, on_part, None)
    own = [call.name for call in spy.asked if call.name in check.question.functions]
    if not own:
        raise UsageError(f"The check {check.id} calls no function of question {check.question.id}.")
    script.subject, script.reaches = own[-1], sorted({call.name for call, _ in spy.calls})
    with running_course_code(assignment.course):
        script.scaled = truly_small(check, exam.homework, Spy(assignment).ask, script, on_part, compared)
    conventions = (e for e in assignment.entries if e.kind == "convention" and e.function in script.reaches)
    spies = [spy, *(_take(assignment, check, script, on_part, entry)[0] for entry in conventions)]
    # In what students are shown, these stand in for an earlier function that is wrong.
    for call, result in () if check.hidden else (pair for each in spies for pair in each.calls):
        if call.name != script.subject and not any(isinstance(a, np.random.Generator) for a in call.args):
            key = call_key(exam.homework, call)
            exam.recording.put(key, exam.recording.get(key) or (result,))
    return spy


def _take(
    assignment: Assignment, check: Check, script: Script, on_part: bool, entry: Entry | None
) -> tuple[Spy, list[tuple[Any, tuple[Any, ...]]]]:
    spy = Spy(assignment, entry)
    student = Recorder(assignment.homework, spy.ask, script, on_part)
    np.random.seed(0)
    with running_course_code(assignment.course):
        try:
            problem = run_check(check, student)
        except UnknownFunction as error:
            raise not_asked_for(str(error), f"The check {check.id}") from None
    if problem:
        who = entry.name if entry else "The reference"
        raise BuildFailed(f"{who} fails the check {check.id}:\n{student.explain_failure(problem)[1]}")
    return spy, student.compared
