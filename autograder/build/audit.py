"""Prove the suite on the catalogue, and record each mistake's outputs so that it can be recognised."""

import ast
import inspect
import io
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from copy import copy
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from autograder.build.assignment import Assignment
from autograder.build.recorder import Spy
from autograder.build.reference import computing
from autograder.catalogue import Entry
from autograder.errors import BuildFailed
from autograder.homework import Homework
from autograder.judge.code_slips import names_read
from autograder.judge.dialogue import Dialogue
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.hints import Hint, Transcript, earning_key, known_mistakes, needed_key, record_mistake
from autograder.judge.recording import call_key
from autograder.judge.running import run_check
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.values.messages import Call
from autograder.values.signatures import signature_of

Tally = dict[str, Counter[str]]  # by question, then by column
CHOICES: tuple[tuple[Any, ...], ...] = ((True, False), (*"abcdef",), (*"ABCDEF",), (0, 1, 2, 3, 4, 5, 6))
COLUMNS = ("public checks", "hidden checks", "mistakes", "caught by public", "caught by hidden", "also right")


def audit(assignment: Assignment, exam: Exam) -> Tally:
    """Raises BuildFailed, listing every way in which the suite is unfair."""
    tally: Tally = defaultdict(Counter)
    for check in exam.checks:
        tally[check.question.id]["hidden checks" if check.hidden else "public checks"] += 1
    problems: list[str] = []
    mistakes = []
    for entry in assignment.entries:
        reached = [check for check in exam.checks if entry.function in exam.script(check).reaches]
        own = [check for check in reached if entry.function in check.question.answers]
        # Variables are not computed again here, and what gives objects has no stand-in.
        signature = exam.homework.signatures[entry.function]
        is_alone = signature.is_variable or (signature.gives_objects and entry.kind == "mistake")
        checks = exam.checks_of(entry.function) if entry.slow else own if is_alone else reached
        judge = judge_entry(assignment, exam, entry, checks)
        failed = [verdict for verdict in judge.verdicts.values() if not verdict.passed]
        counts = tally[own[0].question.id]
        if entry.kind == "mistake":
            problems += _unfair_to_mistake(entry, own[0].question.id, failed)
            _record(exam, entry, entry.name, judge.transcript(entry.function))
            mistakes.append((entry, judge))
            counts.update({"mistakes", *(f"caught by {v.check.id.partition('/')[0]}" for v in failed)})
        else:
            problems += [
                f"{entry.name} is right, but fails {v.check.id}:\n{v.fault or v.message}" for v in failed
            ]
            counts["also right"] += 1
    for entry, judge in mistakes:
        problems += _wrong_hints(exam, entry, judge)
    for convention in (entry for entry in assignment.entries if entry.kind == "convention"):
        _record_under(convention, assignment, exam)
    for function in exam.homework.functions:
        exam.recording.put(needed_key(function), _needed_by(function, assignment))
        problems += _hard_coding_pays(assignment, exam, function)
    for variable in exam.homework.variables:
        problems += _given_away(assignment, exam, variable)
    if problems:
        raise BuildFailed("\n".join([f"The audit of {assignment.name} failed.", *problems]))
    return tally


def judge_entry(assignment: Assignment, exam: Exam, entry: Entry, checks: Iterable[Check]) -> Judge:
    """Other checks pass without being run: the reference passes them, and they never call the entry."""
    answers, solution = assignment.answers(entry), assignment.answers()
    judge = Judge(exam, answers, solution)
    wanted = {check.id: check for check in checks}
    judge.assume_passed(check for check in exam.checks if check.id not in wanted)
    np.random.seed(0)
    with np.errstate(all="ignore"), redirect_stdout(io.StringIO()):
        judge.run(wanted.values(), hints=False)
    return judge


def _record_under(convention: Entry, assignment: Assignment, exam: Exam) -> None:
    """A mistake that builds on the reference's function is also made with a convention in its place."""
    name = convention.function
    for entry in (e for e in assignment.entries if e.kind == "mistake" and e.function == name):
        if isinstance(entry.answer, FunctionType) and name in entry.answer.__code__.co_names:
            scope = {**entry.answer.__globals__, name: assignment.namespace(convention)[name]}
            variant = entry._replace(
                answer=FunctionType(entry.answer.__code__, scope, closure=entry.answer.__closure__)
            )
            transcript = judge_entry(assignment, exam, variant, exam.checks_of(name)).transcript(name)
            if any(transcript.values()) and not known_mistakes(exam.recording, name, transcript):
                _record(exam, entry, f"{entry.name}_with_{convention.name}", transcript)


def _record(exam: Exam, entry: Entry, name: str, transcript: Transcript) -> None:
    record_mistake(exam.recording, entry.function, Hint(entry.hint, name), transcript)
    # A fixed answer is right or wrong: every guess would earn.
    if entry.earns and exam.homework.signatures[entry.function].kind != "fixed answer":
        exam.recording.put(earning_key(entry.function, name), True)


def _needed_by(function: str, assignment: Assignment) -> list[str]:
    """The reference's globals, and the arguments that it and every other right answer compute with."""
    node = assignment.reference.functions[function]
    arguments = assignment.homework.signatures[function].arguments
    read = names_read(computing(node))
    for entry in (e for e in assignment.entries if e.kind != "mistake" and e.function == function):
        (right,) = ast.parse(textwrap.dedent(inspect.getsource(entry.answer))).body
        own = signature_of(entry.answer).parameters
        read -= {
            theirs for ours, theirs in zip(own, arguments, strict=False) if ours not in names_read([right])
        }
    # Any source of randomness will do.
    return sorted(read & {*arguments, *assignment.reference.variables} - {"rng"})


def _unfair_to_mistake(entry: Entry, question: str, failed: list[Verdict]) -> Iterator[str]:
    if not any(_costs_points(verdict.check) for verdict in failed):
        yield f"{entry.name} is a mistake, but loses nothing in {question}. Add a check that it fails."
    for verdict in failed:
        if verdict.fault:
            yield f"{entry.name} breaks the check {verdict.check.id}:\n{verdict.fault}"
        elif verdict.check.question.id != question:
            yield f"{entry.name} is a mistake in {question}, but also fails {verdict.check.id}."


def _costs_points(check: Check) -> bool:
    return bool(check.points or check.question.all_or_nothing or not check.question.points)


def _wrong_hints(exam: Exam, entry: Entry, judge: Judge) -> Iterator[str]:
    """With all checks it must get its own hint. Public checks alone may give none, but never another's."""
    for hidden in (False, True):
        transcript = judge.transcript(entry.function, hidden)
        matches = known_mistakes(exam.recording, entry.function, transcript)
        texts = {hint.text for hint in matches}
        if len(texts) == 1 and texts != {entry.hint}:
            yield f"{entry.name} gets the hint of {matches[0].mistake}."
        elif hidden and any(transcript.values()) and len(texts) != 1:
            yield (
                f"{entry.name} does not get its own hint: it only raises, or gives the same outputs as "
                "another mistake. Add a check that tells them apart, or give both one hint."
            )


def _hard_coding_pays(assignment: Assignment, exam: Exam, function: str) -> Iterator[str]:
    """Answers known inputs from memory, and all others with one of the remembered outputs."""
    own = exam.checks_of(function)
    spy = Spy(assignment)
    for check in own:
        if not check.hidden:
            run_check(check, Student(Dialogue(exam.homework, spy.ask, exam.script(check)), spy.code))
    spy.close()
    homework = exam.homework
    known = {seen.key: seen.result for seen in spy.seen if seen.name == function}
    earned: set[str] = set()
    for guess in known.values():

        def hard_coded(*args: Any, guess: Any = guess, **kwargs: Any) -> Any:
            keys = (
                call_key(homework, Call(function, args[:count], kwargs)) for count in range(len(args), 0, -1)
            )
            return next((known[key] for key in keys if key in known), guess)

        entry = Entry("mistake", function, hard_coded)
        judge = judge_entry(assignment, exam, entry, [check for check in own if check.hidden])
        earned |= {check.id for check in own if check.hidden and judge.verdicts[check.id].passed}
    for check_id in sorted(earned):
        yield f"Hard-coding the public examples passes {check_id}. Give it inputs with other answers."


def _given_away(assignment: Assignment, exam: Exam, variable: str) -> Iterator[str]:
    """A choice is no secret if the public checks pass no other."""
    right, checks = assignment.value_of(variable), exam.checks_of(variable)
    choices = next((c for c in CHOICES if type(right) is type(c[0]) and right in c), ())
    public = [check for check in checks if not check.hidden]
    for other in (choice for choice in choices if choice != right):
        verdicts = judge_entry(
            assignment, exam, Entry("mistake", variable, partial(copy, other)), public
        ).verdicts
        if all(verdicts[check.id].passed for check in public):
            return
    if choices and len(public) < len(checks):
        yield f"The public checks give away {variable}: no other choice passes them."


def table(homework: Homework, tally: Tally, more_columns: tuple[str, ...] = ()) -> str:
    columns = (*COLUMNS, *more_columns)
    rows = [(q.id, q.points, tally[q.id]) for q in homework.questions if q.answers]
    rows.append(
        ("total", sum(points for _, points, _ in rows), sum((row[2] for row in rows), Counter[str]()))
    )
    lines = ["  ".join(["question", "points", *columns])]
    for name, points, counts in rows:
        lines.append("  ".join([f"{name:8}", f"{points:6g}", *(f"{counts[c]:{len(c)}}" for c in columns)]))
    return "\n".join(lines)
