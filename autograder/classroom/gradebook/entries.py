"""Turn what a person typed, on a page or in a spreadsheet, into a decision."""

import re
from datetime import datetime

from msgspec.structs import replace

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.records import (
    DAYS_LATE,
    EXCUSED,
    EXTENSION,
    FINAL,
    Adjustment,
    Mark,
    Student,
)
from autograder.classroom.gradebook.scores import adjustable, mark_points, upload_digest
from autograder.errors import UsageError
from autograder.homework import Question

MAX_COMMENT = 10_000
# A comma before exactly three digits could separate thousands.
NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*|,(?!\d{3}$)\d+)?|[.,]\d+)", re.ASCII)


def number(text: str, what: str, top: float) -> float:
    value = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None
    if value is None or not 0 <= value <= top:
        raise UsageError(f"{what} is {text[:40]!r}. Expected a number from 0 to {top:g}.")
    return abs(value)


def comment(text: str) -> str:
    if len(text) > MAX_COMMENT:
        raise UsageError(f"The comment is longer than the limit of {MAX_COMMENT:,} characters.")
    return text.strip()


def adjustment(book: Gradebook, student: Student, subject: str, text: str, reason: str) -> Adjustment:
    if not reason.strip() and subject not in (EXTENSION, DAYS_LATE):
        raise UsageError(f"An override of {subject} needs a reason.")
    if subject == FINAL and text.upper() == EXCUSED:
        return Adjustment(EXCUSED, comment(reason), upload_digest(student))
    value = number(text, subject, top := adjustable(book.homework)[subject])
    if subject in (EXTENSION, DAYS_LATE) and not value.is_integer():
        raise UsageError(f"{subject} is {text!r}. Expected a whole number of days.")
    return Adjustment(value, comment(reason), upload_digest(student), top)


def with_points(book: Gradebook, mark: Mark, question: Question, text: str) -> Mark:
    """Its rubric items stay, so that a change to one still moves this score."""
    points, rubric = (
        number(text, f"The mark for {question.id}", question.written_points),
        book.rubric(question.id),
    )
    mark = replace(mark, is_scored=True)
    if mark_points(replace(mark, start=None), question, rubric) == points:
        return replace(mark, start=None)
    return replace(
        mark, start=round(points - sum(item.points for item in rubric if item.id in mark.items), 4)
    )


def due_date(text: str) -> datetime:
    """Without a zone, it is in this computer's."""
    parts = re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d(?::\d\d)?) ?(Z|[-+]\d\d:\d\d)?", text.strip())
    try:
        if parts:
            time = datetime.fromisoformat(f"{parts[1]}T{parts[2]}{(parts[3] or '').replace('Z', '+00:00')}")
            return time if time.tzinfo else time.astimezone()
    except ValueError, OverflowError:
        pass
    raise UsageError(
        f"The due date is {text[:40]!r}. Write it as 2027-01-31 23:59, or add a zone such as -08:00."
    )
