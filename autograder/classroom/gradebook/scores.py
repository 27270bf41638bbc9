"""A student's score, from the autograder's results and what people decided. Nothing unknown counts as 0."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.records import (
    DAYS_LATE,
    EXCUSED,
    EXTENSION,
    FINAL,
    Item,
    Mark,
    Student,
    code_subject,
)
from autograder.classroom.gradebook.summary import Summary
from autograder.grade.policy import days_late, percent_off
from autograder.homework import Homework, Question

MAX_DAYS = 365
NOTHING = "handed in nothing"
NOT_GRADED = "not graded yet: run `autograder grade` again"
OTHER_POINTS = "graded for other points: pass the upload to `autograder grade` again"
FAULTY = "the autograder failed"
NO_DUE_DATE = "needs the due date: give --due"
UNMARKED, RECHECK = "unmarked", "changed since it was decided"


class Lateness(Struct, frozen=True):
    days: int = 0  # before any extension
    extension: int = 0
    percent: float = 0
    is_assumed: bool = False  # Canvas says who was late, but not by how much


class Score(Struct):
    code_by_question: dict[str, float] = {}
    written_by_question: dict[str, float] = {}  # of those that are marked
    code: float | None = None
    written: float | None = None
    lateness: Lateness = Lateness()
    final: float | Literal["EX"] | None = None
    waiting: list[str] = []  # why it cannot be handed back yet

    @property
    def is_settled(self) -> bool:
        return not self.waiting


def out_of(homework: Homework, optional: bool = False) -> float:
    written = sum(q.written_points for q in homework.questions if q.optional == optional)
    return written + (homework.extra_points if optional else homework.required_points)


def mark_points(mark: Mark, question: Question, rubric: Iterable[Item]) -> float:
    start = question.written_points if mark.start is None else mark.start
    points = start + sum(item.points for item in rubric if item.id in mark.items)
    return round(min(max(points, 0), question.written_points), 4)


def is_outdated(mark: Mark, question: Question, answer: str) -> bool:
    """The answer has changed, or a number was typed when the question was worth another amount."""
    is_rescaled = mark.start not in (None, 0) and mark.out_of != question.written_points
    return mark.answer != answer or is_rescaled


def upload_digest(student: Student) -> str:
    return student.upload.digest if student.upload else "none"


def adjustable(homework: Homework) -> dict[str, float]:
    """Each subject of an adjustment, with its highest value."""
    code = {code_subject(question.id): question.points for question in homework.questions if question.points}
    return {
        FINAL: out_of(homework) + out_of(homework, True),
        EXTENSION: MAX_DAYS,
        DAYS_LATE: MAX_DAYS,
        **code,
    }


def needs_confirming(book: Gradebook, student: Student, subject: str) -> bool:
    """An adjustment was made for another upload, or when its subject was worth another amount."""
    adjustment = book.adjustment(student, subject)
    if adjustment is None or adjustment.value == EXCUSED or subject == EXTENSION:
        return False
    is_rescaled = bool(adjustment.value) and adjustment.out_of not in (0, adjustable(book.homework)[subject])
    return is_rescaled or adjustment.upload not in ("", upload_digest(student))


def score_of(book: Gradebook, student: Student) -> Score:
    score, summary = Score(), book.summary(student)
    if summary:
        _add_code(score, book, student, summary)
        _add_written(score, book, student, summary)
        lateness = _lateness(book, student)
        score.lateness = lateness or Lateness()
        score.waiting += [NO_DUE_DATE] * (lateness is None)
        if lateness and score.code is not None and score.written is not None:
            score.final = round((score.code + score.written) * (1 - lateness.percent / 100), 4)
    else:
        score.waiting.append(NOT_GRADED if student.upload else NOTHING)
    subjects = [DAYS_LATE, *map(code_subject, score.code_by_question)]
    if override := book.adjustment(student, FINAL):
        score.final, score.waiting, subjects = override.value, [], [FINAL]
    if changed := [subject for subject in subjects if needs_confirming(book, student, subject)]:
        score.waiting.append(f"{RECHECK}: {', '.join(changed)}")
    if score.waiting:
        score.final = None
    return score


def _add_code(score: Score, book: Gradebook, student: Student, summary: Summary) -> None:
    points = {
        question.id: round(question.points, 2) for question in book.homework.questions if question.points
    }
    assert student.upload
    if summary.faulty:
        score.waiting.append(FAULTY)
    elif student.upload.can_be_graded and summary.stamp != book.stamp(student.upload):
        score.waiting.append(NOT_GRADED)
    elif any(summary.possible.get(question) != top for question, top in points.items()):
        score.waiting.append(OTHER_POINTS)
    for question in points:
        override = book.adjustment(student, code_subject(question))
        if override or question in summary.scores:
            score.code_by_question[question] = float(override.value) if override else summary.scores[question]
    if not score.waiting:
        score.code = book.homework.total(sum(score.code_by_question.values()))


def _add_written(score: Score, book: Gradebook, student: Student, summary: Summary) -> None:
    unmarked, changed = [], []
    for question in book.written_questions:
        mark = book.mark(student, question.id)
        if mark and mark.is_scored:
            score.written_by_question[question.id] = mark_points(mark, question, book.rubric(question.id))
            changed += [question.id] * is_outdated(mark, question, summary.answers[question.id].digest)
        else:
            unmarked.append(question.id)
    score.waiting += [
        f"{why}: {', '.join(ids)}" for why, ids in ((UNMARKED, unmarked), (RECHECK, changed)) if ids
    ]
    if not unmarked:
        score.written = round(sum(score.written_by_question.values()), 4)


def _lateness(book: Gradebook, student: Student) -> Lateness | None:
    """None if it turns on a due date that nobody has given."""
    penalty, upload, due = book.homework.policy.late_penalty, student.upload, book.due
    if penalty is None or upload is None:
        return Lateness()
    stated, extended = book.adjustment(student, DAYS_LATE), book.adjustment(student, EXTENSION)
    if stated:
        days = int(stated.value)
    elif upload.time is None:
        days = int(upload.late)
    elif due is None:
        return None
    else:  # Blackboard's times have no zone
        days = days_late(penalty, upload.time.replace(tzinfo=upload.time.tzinfo or due.tzinfo), due)
    extension = int(extended.value) if extended else 0
    percent = percent_off(penalty, max(days - extension, 0))
    return Lateness(days, extension, percent, is_assumed=upload.late and not stated)
