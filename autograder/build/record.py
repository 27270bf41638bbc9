"""Run the checks on the reference, and write down what a right answer gives."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograder.build.assignment import Assignment, running_course_code
from autograder.build.handout import not_asked_for
from autograder.catalogue import Entry
from autograder.errors import BuildFailed, UsageError
from autograder.judge import frequency
from autograder.judge.engine import Exam, run_check
from autograder.judge.recording import Recording, call_key
from autograder.judge.student import Recorder, UnknownFunction
from autograder.judge.suite import Check
from autograder.worker.calling import Outcome, plain
from autograder.worker.local import LocalAnswers


class Spy:
    """Answers with the solution, and notes each call of a graded function, direct or not."""

    def __init__(self, assignment: Assignment, entry: Entry | None = None) -> None:
        self.asked: list[str] = []
        self.calls: list[tuple[str, tuple[Any, ...], dict[str, Any], Any]] = []
        namespace, names = assignment.namespace(entry), assignment.homework.signatures
        namespace.update({name: partial(self._note, name, namespace[name]) for name in names})
        self._answers = LocalAnswers(namespace, names)

    def ask(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Outcome:
        self.asked.append(name)
        return self._answers.call(name, args, kwargs, {}, 0)

    def _note(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        self.calls.append((name, args, kwargs, plain(result)))
        return result


def record(assignment: Assignment) -> Exam:
    exam = Exam(assignment.homework, assignment.checks, Recording())
    conventions = [entry for entry in assignment.entries if entry.kind == "convention"]
    for check in exam.checks:
        exam.recording.put(check.id, {"forms": [], "accepted": []})
        _record_check(assignment, exam, check, None)
        for entry in conventions:
            if entry.function in exam.reaches(check):
                _record_check(assignment, exam, check, entry)
    for name in set(exam.homework.functions) - {exam.subject(check) for check in exam.checks}:
        raise BuildFailed(f"No check tests {name}, so any answer would pass.")
    if sum(exam.recording.get(check.id)["statistical"] for check in exam.checks) > frequency.MAX_TESTS:
        raise BuildFailed(
            f"Past {frequency.MAX_TESTS} calls of expect_frequency, right answers fail too often."
        )
    return exam


def _record_check(assignment: Assignment, exam: Exam, check: Check, entry: Entry | None) -> None:
    script, spy = exam.recording.get(check.id), Spy(assignment, entry)
    student = Recorder(exam.homework, spy.ask, script)
    np.random.seed(0)
    with running_course_code(assignment.course):
        try:
            problem = run_check(check, student)
        except UnknownFunction as error:
            raise not_asked_for(str(error), f"The check {check.id}") from None
    if problem:
        who = entry.name if entry else "The reference"
        raise BuildFailed(f"{who} fails the check {check.id}:\n{student.explain_failure(problem)[0]}")
    if entry is None:
        own = [name for name in spy.asked if name in check.question.functions]
        if not own:
            raise UsageError(f"The check {check.id} calls no function of question {check.question.id}.")
        if not (student.judged_values or re.search("assert|fail|raise", inspect.getsource(check.run.func))):
            raise BuildFailed(f"The check {check.id} cannot fail on a wrong value: add student.expect(...).")
        reaches = sorted({name for name, *_ in spy.calls})
        script.update(subject=own[-1], reaches=reaches, statistical=student.statistical_tests)
    # On a student's own machine, these stand in for an earlier function that is wrong.
    for name, args, kwargs, result in () if check.hidden else spy.calls:
        if name != script["subject"] and not any(isinstance(a, np.random.Generator) for a in args):
            key = call_key(exam.homework, name, args, kwargs)
            exam.recording.put(key, exam.recording.get(key, (result,)))
