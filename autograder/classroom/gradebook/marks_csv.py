"""Marks, overrides and extensions as a spreadsheet: a row for each, out and back in."""

import re
import zlib
from collections.abc import Iterator
from typing import IO

from msgspec.structs import replace

from autograder.classroom.gradebook import entries
from autograder.classroom.gradebook.book import Change, Conflict, Gradebook
from autograder.classroom.gradebook.records import Decided, Mark, Student, written_subject
from autograder.classroom.gradebook.roster import Directory
from autograder.classroom.gradebook.scores import adjustable, mark_points
from autograder.classroom.gradebook.tables import Cell, as_csv, read_table
from autograder.errors import UsageError

HEADER: list[Cell] = ["student", "name", "item", "value", "out of", "comment", "rubric", "as exported"]
WHO = ("student", "id", "email", "submission", "name")
ITEM, VALUE, COMMENT = ("item", "question"), ("value", "points", "score", "mark"), ("comment", "reason")
CLEAR = "clear"
# The decision's version, a checksum of the row, and the digest of the answer.
EXPORTED = re.compile(r"v(\d+)_(\w+)_(\w*)")
SHOWN_PROBLEMS = 10


def export_marks(book: Gradebook) -> bytes:
    return as_csv([HEADER, *_rows(book)]).encode("utf-8-sig")


def _rows(book: Gradebook) -> Iterator[list[Cell]]:
    def row(
        student: Student, subject: str, value: Cell, top: float, comment: str, answer: str = ""
    ) -> list[Cell]:
        text = f"{value:.10g}" if isinstance(value, float | int) else value or ""
        exported = f"v{book.version_of(student.number, subject)}_{_checksum(text, comment)}_{answer}"
        return [student.key, student.name, subject, value, top, comment, "", exported]

    for question in book.written_questions:
        subject, rubric = written_subject(question.id), book.rubric(question.id)
        for student in book.students.values():
            if summary := book.summary(student):
                answer = summary.answers[question.id].digest
                mark = book.mark(student, question.id) or Mark(answer, 0, is_scored=False)
                points = mark_points(mark, question, rubric) if mark.is_scored else None
                cells = row(student, subject, points, question.written_points, mark.comment, answer)
                cells[HEADER.index("rubric")] = "\n".join(i.text for i in rubric if i.id in mark.items)
                yield cells
    for subject, top in adjustable(book.homework).items():
        for student in book.students.values():
            if adjustment := book.adjustment(student, subject):
                yield row(student, subject, adjustment.value, top, adjustment.reason)


def import_marks(book: Gradebook, file: IO[bytes], name: str) -> str:
    """All rows are taken, or none. Returns what to tell the person."""
    table = read_table(
        file,
        name,
        lambda header: all(header.intersection(part) for part in (WHO, ITEM, VALUE)),
        "the columns student, item and value",
    )
    reader, problems = _Reader(book), []
    for line, row in table.rows:
        try:
            reader.read(row)
        except UsageError as problem:
            problems.append(f"{name}, line {line}: {problem}")
    if problems:
        rest = [f"... and {len(problems) - SHOWN_PROBLEMS} more."] * (len(problems) > SHOWN_PROBLEMS)
        raise UsageError("\n".join(["Nothing was imported.", *problems[:SHOWN_PROBLEMS], *rest]))
    changes = [change for change in reader.changes.values() if change.value != book.decided(*change[:2])]
    replaced = sum(book.decided(*change[:2]) is not None for change in changes)
    try:
        book.decide(changes)
    except Conflict:
        raise UsageError("Nothing was imported: someone changed a mark just now. Try again.") from None
    report = f"Imported {len(changes)} from {name}, of which {replaced} replaced an earlier decision."
    left = f" {reader.overtaken} unedited rows were decided anew since the export, and that stands."
    return report + left * bool(reader.overtaken)


class _Reader:
    def __init__(self, book: Gradebook) -> None:
        self._book, self._directory = book, Directory(book.students.values())
        self._written = {written_subject(question.id): question for question in book.written_questions}
        subjects = (*self._written, *adjustable(book.homework))
        self._subjects = {subject.lower(): subject for subject in subjects}
        self._subjects |= {question.id.lower(): subject for subject, question in self._written.items()}
        self.changes: dict[tuple[int, str], Change] = {}
        self.overtaken = 0

    def read(self, row: dict[str, str]) -> None:
        who, item, value, comment = (_cell(row, headings) for headings in (WHO, ITEM, VALUE, COMMENT))
        if not (value or comment):  # a blank erases nothing
            return
        student, subject = self._student(who), self._subject(item)
        exported = EXPORTED.fullmatch(row.get("as exported", ""))
        version = self._book.version_of(student.number, subject)
        is_overtaken = bool(exported and version not in (0, int(exported[1])))
        is_unedited = bool(exported and exported[2] == _checksum(value, comment))
        if is_unedited and version:
            self.overtaken += is_overtaken
            return
        decided = self._decided(student, subject, value, comment, exported[3] if exported else "")
        if is_overtaken and decided != self._book.decided(student.number, subject):
            raise UsageError(
                f"{subject} of {student.name} has changed since this file was exported. "
                'To replace it anyway, empty this row\'s "as exported" cell.'
            )
        change = Change(student.number, subject, decided, version)
        if self.changes.setdefault(change[:2], change) != change:
            raise UsageError(f"an earlier row gives {student.name} another {subject}.")

    def _student(self, who: str) -> Student:
        if student := self._directory.find(who):
            return student
        raise UsageError(f"the class has no student {who[:80]!r}.")

    def _subject(self, item: str) -> str:
        if subject := self._subjects.get(" ".join(item.lower().split())):
            return subject
        examples = [*list(self._written)[:1], *list(adjustable(self._book.homework))[:4]]
        raise UsageError(f"the item is {item[:40]!r}. Expected one such as {', '.join(examples)}.")

    def _decided(self, student: Student, subject: str, value: str, comment: str, answer: str) -> Decided:
        """`answer` is the digest of the one that was there at the export."""
        if value.lower() == CLEAR:
            return None
        if not (question := self._written.get(subject)):
            return entries.adjustment(self._book, student, subject, value, comment)
        if not (summary := self._book.summary(student)):
            raise UsageError(f"{student.name} has no graded upload to mark. Give them a final score instead.")
        answer = answer or summary.answers[question.id].digest
        mark = self._book.mark(student, question.id) or Mark(answer, question.written_points, is_scored=False)
        mark = replace(mark, comment=entries.comment(comment) or mark.comment)
        if not value:
            return mark
        mark = replace(mark, answer=answer, out_of=question.written_points)
        return entries.with_points(self._book, mark, question, value)


def _cell(row: dict[str, str], headings: tuple[str, ...]) -> str:
    return next(filter(None, map(row.get, headings)), "")


def _checksum(value: str, comment: str) -> str:
    """The same after a spreadsheet has saved the row in its own way."""
    plain = f"{float(value.replace(',', '.')):g}" if entries.NUMBER.fullmatch(value) else value
    return f"{zlib.crc32(' '.join([plain, '|', *comment.split()]).encode()):x}"
