"""One results folder, read into memory. Every change is stored before it shows here."""

import getpass
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from autograder.classroom.gradebook.database import Database
from autograder.classroom.gradebook.records import (
    DUE,
    Adjustment,
    Decided,
    Due,
    Item,
    Mark,
    Received,
    Rubric,
    Student,
    rubric_subject,
    written_subject,
)
from autograder.classroom.gradebook.summary import Summary, digest, read_summary
from autograder.homework import Homework, Question, parse_homework

WHOLE_CLASS = 0
# Names of settings.
HOMEWORK, BUNDLE_RUBRICS, MODEL_NOTEBOOK = "homework", "bundle's rubrics", "model answers"
GRADER, CANVAS_COLUMNS, REVISION = "grader", "Canvas's columns", "revision"

_DECIDED: msgspec.json.Decoder[Decided] = msgspec.json.Decoder(Decided)


class Change(NamedTuple):
    student: int
    subject: str
    value: Decided
    seen: int | None = None  # the version that it replaces; None replaces any


class Conflict(Exception):
    """Someone else has decided the same thing meanwhile."""


class Gradebook:
    def __init__(self, folder: Path) -> None:
        self.folder, self.database = folder, Database(folder)
        self.students: dict[int, Student] = {}
        self.revision = b""  # changes with the students, the bundle and the results
        self.version = 0  # of the last decision
        self.grader = ""  # names the bundle and the software of the last run
        self._decisions: dict[tuple[int, str], tuple[int, Decided]] = {}
        self._summaries: dict[str, Summary | None] = {}
        self.refresh()

    @cached_property
    def homework(self) -> Homework:
        return parse_homework(self.database.setting(HOMEWORK))

    @property
    def written_questions(self) -> list[Question]:
        return [question for question in self.homework.questions if question.written_points]

    def refresh(self) -> None:
        """Catch up with other processes."""
        if (revision := self.database.setting(REVISION)) != self.revision:
            rows = self.database.run("SELECT number, record FROM students ORDER BY number")
            self.students = {number: msgspec.json.decode(record, type=Student) for number, record in rows}
            self.revision, self.grader = revision, self.database.setting(GRADER).decode()
            self._summaries = {}
            with suppress(AttributeError):
                del self.homework
        query = "SELECT version, student, subject, value FROM decisions WHERE version > ? ORDER BY version"
        for version, student, subject, value in self.database.run(query, self.version):
            self._decisions[student, subject] = version, _DECIDED.decode(value)
            self.version = version

    def save_students(self, students: Iterable[Student]) -> None:
        with self.database.transaction():
            self.database.run("DELETE FROM students")
            for student in students:
                record = msgspec.json.encode(student).decode()
                self.database.run("INSERT INTO students VALUES (?, ?)", student.number, record)
            self.announce()

    def announce(self) -> None:
        """Have every process read the students and their results again."""
        self.database.set(REVISION, os.urandom(8))

    def decide(self, changes: Iterable[Change]) -> None:
        with self.database.transaction():
            self.refresh()
            for student, subject, value, seen in changes:
                if seen not in (None, self.version_of(student, subject)):
                    raise Conflict
                if value != self.decided(student, subject):
                    insert = "INSERT INTO decisions (student, subject, value, marker) VALUES (?, ?, ?, ?)"
                    self.database.run(insert, student, subject, msgspec.json.encode(value).decode(), _user())
        self.refresh()

    def decided(self, student: int, subject: str) -> Decided:
        return self._decisions.get((student, subject), (0, None))[1]

    def version_of(self, student: int, subject: str) -> int:
        return self._decisions.get((student, subject), (0, None))[0]

    def subjects_of(self, student: int) -> list[str]:
        rows = self.database.run("SELECT DISTINCT subject FROM decisions WHERE student = ?", student)
        return [subject for (subject,) in rows if self.decided(student, subject)]

    def mark(self, student: Student, question: str) -> Mark | None:
        mark = self.decided(student.number, written_subject(question))
        return mark if isinstance(mark, Mark) else None

    def adjustment(self, student: Student, subject: str) -> Adjustment | None:
        adjustment = self.decided(student.number, subject)
        return adjustment if isinstance(adjustment, Adjustment) else None

    def rubric(self, question: str) -> tuple[Item, ...]:
        rubric = self.decided(WHOLE_CLASS, rubric_subject(question))
        return rubric.items if isinstance(rubric, Rubric) else ()

    @property
    def due(self) -> datetime | None:
        due = self.decided(WHOLE_CLASS, DUE)
        return due.time if isinstance(due, Due) else None

    def summary(self, student: Student) -> Summary | None:
        if student.upload is None:
            return None
        if (folder := student.upload.folder) not in self._summaries:
            self._summaries[folder] = read_summary(self.folder / folder, self.homework)
        return self._summaries[folder]

    def stamp(self, upload: Received) -> str:
        """What its summary has once the last run has graded it."""
        return digest(ascii((self.grader, upload.digest, upload.refusal)).encode())


@cache
def _user() -> str:
    try:
        return getpass.getuser()
    except OSError:  # a container's user may have no name
        return ""
