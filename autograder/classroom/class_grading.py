"""`autograder grade`: add uploads to the class, grade whoever needs it, and write the outputs."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
lazy from tqdm import tqdm

from autograder.classroom.downloads.arguments import Arguments, one_upload
from autograder.classroom.gradebook.book import CANVAS_COLUMNS, WHOLE_CLASS, Change, Gradebook
from autograder.classroom.gradebook.copies import has_copy
from autograder.classroom.gradebook.database import locked
from autograder.classroom.gradebook.enrolment import Enrolment
from autograder.classroom.gradebook.entries import due_date
from autograder.classroom.gradebook.folder import GRADING_LOCK
from autograder.classroom.gradebook.opening import adopt_bundle, open_gradebook
from autograder.classroom.gradebook.records import DUE, Due, Student
from autograder.classroom.gradebook.roster import read_roster
from autograder.classroom.gradebook.scores import score_of
from autograder.classroom.gradebook.summary import digest
from autograder.classroom.outputs.publishing import publish
from autograder.classroom.pool import Job, grade_all
from autograder.classroom.request import Request
from autograder.classroom.upload_grader import Task
from autograder.classroom.wrong_download import refuse_other_homework
from autograder.errors import UsageError
from autograder.homework import Homework
from autograder.judge.wording import printable
from autograder.sandbox.launcher import PACKAGE, Launcher
from autograder.worker.packages import ENGINE_PACKAGES, installed, package_name

LISTED = 20


class Outcome(NamedTuple):
    text: str
    faulty: bool


def grade_class(request: Request, homework: Homework, launcher: Launcher) -> Outcome:
    out = request.out
    grader = _grader_name(request.bundle, homework)
    for remark in homework.remarks:
        print(printable(remark), flush=True)
    with locked(out / GRADING_LOCK, f"Waiting for another run that grades into {out}."):
        book = open_gradebook(out)
        if book.students and book.homework.name != homework.name:
            raise UsageError(
                f"{out} holds a class of {book.homework.name}. Choose another --out for {homework.name}."
            )
        before = _finals(book) if grader != book.grader else {}
        enrolment, remarks = _enrol(request, book, homework, grader, launcher)
        tasks = _tasks(book)
        try:
            _grade(request, tasks, launcher)
        finally:
            book.announce()
        lines = publish(book)
    after = _finals(book) if before else {}
    if moved := sum(after.get(number) != final for number, final in before.items()):
        remarks.append(f"{moved} final scores are no longer what they were with the earlier bundle.")
    uploads = {
        student.upload.folder: book.summary(student) for student in book.students.values() if student.upload
    }
    faulty, kept = (
        sum(bool(summary and summary.faulty) for summary in uploads.values()),
        len(uploads) - len(tasks),
    )
    lines = [
        *_code_scores(book, enrolment.named),
        f"Graded {len(tasks)}" + f", and kept {kept} from an earlier run" * bool(kept) + ".",
        *remarks,
        *[f"The autograder itself failed on {faulty}, who have no score until it is run again."]
        * bool(faulty),
        *lines,
    ]
    return Outcome(printable("\n".join(lines)), bool(faulty))


def _grader_name(bundle: Path, homework: Homework) -> str:
    """Changes with all that results depend on. A missing package is refused: right answers would fail."""
    versions = {
        name: found and found.version
        for name, found in installed([*ENGINE_PACKAGES, *homework.packages]).items()
    }
    if missing := [line for line in homework.packages if not versions[package_name(line)]]:
        raise UsageError(
            f"{homework.name} lets answers use {', '.join(missing)}, which this Python lacks. "
            f"Run: pip install {shlex.join(missing)}"
        )
    harness = b"".join(path.read_bytes() for path in sorted(PACKAGE.glob("*/*.py")))
    return digest(bundle.read_bytes() + harness + repr((sys.version, sorted(versions.items()))).encode())


def _enrol(
    request: Request, book: Gradebook, homework: Homework, grader: str, launcher: Launcher
) -> tuple[Enrolment, list[str]]:
    """Stores all that the arguments say, or nothing. Also returns what to tell of it."""
    roster = read_roster(request.roster) if request.roster else None
    due = Due(due_date(request.due)) if request.due is not None else None
    enrolment = Enrolment(book, homework)
    known: dict[str, int | None] = {entry.key: None for entry in (roster.entries if roster else ())}
    known |= {s.key: s.upload.order if s.upload else None for s in book.students.values()}
    arguments = Arguments(homework, known, request.are_classes)
    uploads = [] if request.student else arguments.uploads(request.submissions)
    refuse_other_homework(uploads, homework, launcher)
    for upload in uploads:
        enrolment.add(upload)
    enrolment.list_on_roster(roster.entries if roster else [])
    if request.student:
        enrolment.assign(one_upload(request.submissions, request.student), request.student)
    for who in request.remove or ():
        enrolment.remove(who)
    if not enrolment.students:
        raise UsageError("There is nothing to grade. Name the students' files, or a class's download.")
    added = [s for number, s in enrolment.students.items() if book.students and number not in book.students]
    is_policy_new = bool(book.grader) and book.homework.policy.late_penalty != homework.policy.late_penalty
    with book.database.transaction():
        adopt_bundle(book, request.bundle, homework, grader)
        if roster:
            book.database.set(CANVAS_COLUMNS, msgspec.json.encode(roster.canvas_columns))
        book.decide([Change(WHOLE_CLASS, DUE, due)] * bool(due))
        enrolment.save()
    book.refresh()
    remarks = [
        *arguments.remarks,
        *["This bundle's late penalty differs from the last one's, and now applies to all."] * is_policy_new,
        *_naming("New in the class:", added),
        *_naming("No longer a row of its own:", enrolment.removed),
        *_naming("A new upload replaced the earlier one of", enrolment.replaced),
        *_naming("Another upload stands, and not the one given now, for", enrolment.passed_over),
    ]
    if due:
        unused = (
            ""
            if homework.policy.late_penalty
            else " The bundle has no late_penalty, so nothing is taken off."
        )
        remarks.append(f"Due {due.time.isoformat(' ', 'minutes')}.{unused}")
    return enrolment, remarks


def _finals(book: Gradebook) -> dict[int, float | str]:
    finals = {number: score_of(book, student).final for number, student in book.students.items()}
    return {number: final for number, final in finals.items() if final is not None}


def _tasks(book: Gradebook) -> list[Task]:
    tasks = {}
    for student in book.students.values():
        if (upload := student.upload) and (upload.refusal or has_copy(book.folder, upload.digest)):
            summary, stamp = book.summary(student), book.stamp(upload)
            if summary is None or summary.faulty or summary.stamp != stamp:
                tasks[upload.folder] = Task(upload.folder, upload.digest, upload.refusal, stamp)
    return list(tasks.values())


def _grade(request: Request, tasks: list[Task], launcher: Launcher) -> None:
    job = Job(request.bundle, request.out, request.secrets, not request.no_isolation)
    if len(tasks) == 1:
        job.grader(launcher).grade(tasks[0])
    elif tasks:
        seconds = 0.1 if sys.stderr.isatty() else 10
        done = grade_all(job, tasks, request.jobs)
        for _ in tqdm(done, "Grading", len(tasks), unit=" uploads", mininterval=seconds):
            pass


def _code_scores(book: Gradebook, named: list[Student]) -> Iterator[str]:
    uploads = {student.upload.folder: student for student in named if student.upload}
    if not 0 < len(uploads) <= LISTED:
        return
    yield "The autograder's scores, for code alone:"
    for folder, student in uploads.items():
        if summary := book.summary(student):
            reason = "".join(summary.review[:1]).partition("\n")[0]
            yield f"{folder}: {summary.score:g} / {book.homework.required_points:g}  {reason}".rstrip()


def _naming(text: str, students: list[Student]) -> list[str]:
    names = "; ".join(student.label for student in students[:5])
    return [f"{text} {names}" + f" and {len(students) - 5} more" * (len(students) > 5) + "."] * bool(students)
