"""Run the checks on the reference, and write down what a right answer gives."""

import inspect
import re
from collections import defaultdict
from contextlib import closing, suppress

import numpy as np
from msgspec.structs import replace

from autograder.build.assignment import Assignment, running_course_code
from autograder.build.check_text import blank_script
from autograder.build.handout import not_asked_for
from autograder.build.recorder import Compared, Recorder, Spy, compared_by
from autograder.build.small_numbers import truly_small
from autograder.build.unchecked_parts import Results, free_unchecked_parts
from autograder.catalogue import Entry
from autograder.errors import BuildFailed, UsageError
from autograder.judge import frequency
from autograder.judge.answers import is_large
from autograder.judge.dialogue import Dialogue, part_of
from autograder.judge.exam import Exam
from autograder.judge.recording import Recording, Script
from autograder.judge.running import run_check
from autograder.judge.student import Student, UnknownName
from autograder.judge.suite import Check
from autograder.values import compare
from autograder.values.forms import ANY
from autograder.values.messages import Call


def record(assignment: Assignment) -> Exam:
    exam = Exam(assignment.homework, assignment.checks, Recording())
    give_objects, tested = set[str](), set[str]()
    results: Results = defaultdict(list)
    for check in exam.checks:
        script, spy = _record_check(assignment, exam, check, on_part=False)
        exam.recording.put(check.id, script)
        give_objects |= spy.give_objects
        tested |= {call.name for call in spy.asked}.intersection(check.question.answers)
        for turn in spy.results:
            results[turn.call.name].append((check, turn.step, turn.result))
        source = inspect.getsource(check.function)
        if not (
            script.accepted or script.statistical or re.search("assert|fail|raise|forbid|expect", source)
        ):
            raise BuildFailed(f"The check {check.id} cannot fail on a wrong value: add student.expect(...).")
        script.repeats = _repeats(assignment, check, script, spy.asked)
        if any(part_of(call, exam.homework) is not call for call in spy.asked):
            with suppress(Exception):  # the check rests on having all of its input
                script.on_part = _record_check(assignment, exam, check, on_part=True)[0]
    for name in sorted(set(exam.homework.answers) - tested):
        raise BuildFailed(f"No check tests {name}, so any answer would pass.")
    if sum(exam.script(check).statistical for check in exam.checks) > frequency.MAX_TESTS:
        raise BuildFailed(
            f"Past {frequency.MAX_TESTS} calls of expect_frequency, right answers fail too often."
        )
    with running_course_code(assignment.course):
        free_unchecked_parts(assignment, exam, results)
    signatures = exam.homework.signatures.items()
    marked = {name: replace(known, gives_objects=name in give_objects) for name, known in signatures}
    return replace(exam, homework=replace(exam.homework, signatures=marked))


def first_take(assignment: Assignment, check: Check, on_part: bool = False) -> tuple[Script, Spy, Compared]:
    """Results become arrays, which admits the most answers, unless the check needs them as they are."""
    with suppress(Exception):
        return (script := blank_script(check)), *_take(assignment, check, script, on_part, None)
    return (script := replace(blank_script(check), exact=True)), *_take(
        assignment, check, script, on_part, None
    )


def _record_check(assignment: Assignment, exam: Exam, check: Check, on_part: bool) -> tuple[Script, Spy]:
    """With the reference, whose spy this returns, and with each convention that the check reaches."""
    script, spy, compared = first_take(assignment, check, on_part)
    homework, asked = exam.homework, {call.name for call in spy.asked}
    own = [call.name for call in spy.asked if call.name in check.question.answers]
    if not own:
        raise UsageError(f"The check {check.id} uses no answer of question {check.question.id}.")
    # The spy sees calls alone.
    stated = {name for name in asked if homework.signatures[name].kind != "function"}
    rests_on = assignment.reference.needs(asked).difference(assignment.reference.functions)
    rests_on |= assignment.reference.needs(stated)
    script.subject = own[-1]
    script.reaches = sorted(
        {*asked, *(seen.name for seen in spy.seen)} | rests_on.intersection(homework.signatures)
    )
    with running_course_code(assignment.course), closing(Spy(assignment)) as another:
        script.scaled = truly_small(check, homework, another, script, on_part, compared)
    conventions = (e for e in assignment.entries if e.kind == "convention" and e.function in script.reaches)
    spies = [spy, *(_take(assignment, check, script, on_part, entry)[0] for entry in conventions)]
    if not check.hidden:
        _keep_variables_secret(assignment, check, script, compared, stated)
        # In what students are shown, these stand in for an earlier function that is wrong.
        for seen in (seen for each in spies for seen in each.seen):
            if seen.name != script.subject and seen.can_stand_in:
                exam.recording.put(seen.key, exam.recording.get(seen.key) or (seen.result,))
    return script, spy


def _repeats(assignment: Assignment, check: Check, script: Script, calls: list[Call]) -> bool:
    """A question may ask for state. And a right answer with a cache prints, or calls back, only once."""
    has_functions = any(callable(value) for call in calls for value in call.arguments.values())
    if script.operations or script.prints or has_functions or any(map(is_large, calls)):
        return False
    with suppress(Exception), running_course_code(assignment.course), closing(Spy(assignment)) as spy:
        students = (Student(Dialogue(assignment.homework, spy.ask, script), spy.code) for _ in range(2))
        return not any(run_check(check, student) for student in students)
    return False


def _keep_variables_secret(
    assignment: Assignment, check: Check, script: Script, compared: Compared, read: set[str]
) -> None:
    """Students get a public check's script. It must not hold what a hidden check asks of a variable."""
    homework = assignment.homework
    for name in (name for name in read if homework.hidden_checks.get(homework.variables.get(name, ""))):
        for step in script.operations[f"read {name}"]:
            step.form = step.form if isinstance(step.form, list) and not step.form[1] else ANY
        right = assignment.value_of(name)
        for value, accepted in compared:
            if len(accepted) < 2 and compare.agree(value, right, compare.Tolerance()):
                raise BuildFailed(
                    f"The check {check.id} gives away {name}, which has hidden checks. "
                    "In public, check only its type or range; or make the whole question public."
                )


def _take(
    assignment: Assignment, check: Check, script: Script, on_part: bool, entry: Entry | None
) -> tuple[Spy, Compared]:
    with running_course_code(assignment.course), closing(Spy(assignment, entry)) as spy:
        student = Recorder(assignment, spy, script, on_part)
        np.random.seed(0)
        try:
            problem = run_check(check, student, blame_answer=False)
        except UnknownName as error:
            raise not_asked_for(str(error), f"The check {check.id}") from None
    if problem:
        message = re.sub(r"\nIt should raise .* here\.", "", problem.message)
        raise BuildFailed(
            f"{entry.name if entry else 'The reference'} fails the check {check.id}:\n{message}"
        )
    return spy, compared_by(student)
