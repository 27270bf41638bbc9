"""What a marker's key does to a mark, and what the rubric's form does to the rubric."""

import secrets
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from autograder.classroom.gradebook import entries
from autograder.classroom.gradebook.book import WHOLE_CLASS, Change, Conflict, Gradebook
from autograder.classroom.gradebook.records import Item, Mark, Rubric, rubric_subject, written_subject
from autograder.classroom.gradebook.rubrics import uses
from autograder.errors import UsageError
from autograder.homework import Question


class Marking(Struct):
    students: list[int]
    answer: str  # the digest of what the marker saw
    before: Mark | None  # the mark that they saw
    action: Literal["item", "full", "zero", "points", "comment", "keep", "restore"]
    text: str = ""  # an item's id, the points or the comment
    restored: Mark | None = None


class TypedItem(Struct):
    text: str
    points: str  # taken off, with or without a sign
    id: str = ""


class RubricEdit(Struct):
    before: tuple[Item, ...]
    items: list[TypedItem]


def apply_marking(book: Gradebook, question: Question, marking: Marking) -> None:
    subject = written_subject(question.id)
    if any(
        number not in book.students or book.decided(number, subject) != marking.before
        for number in marking.students
    ):
        raise Conflict
    mark = marking.restored if marking.action == "restore" else _changed(book, question, marking)
    book.decide(
        Change(number, subject, mark, book.version_of(number, subject)) for number in marking.students
    )


def _changed(book: Gradebook, question: Question, marking: Marking) -> Mark | None:
    before = marking.before or Mark(marking.answer, question.written_points, is_scored=False)
    mark = replace(before, answer=marking.answer, out_of=question.written_points)
    match marking.action:
        case "item":
            if marking.text not in (item.id for item in book.rubric(question.id)):
                raise Conflict
            items, start = tuple(sorted({*mark.items} ^ {marking.text})), mark.start or None
            # Taking the last item away gives no score, rather than full marks that nobody chose.
            mark = replace(mark, items=items, start=start, is_scored=bool(items or start))
        case "full":
            mark = replace(mark, items=(), start=None, is_scored=True)
        case "zero":
            mark = replace(mark, start=0, is_scored=True)
        case "points":
            mark = entries.with_points(book, mark, question, marking.text.strip())
        case "comment":  # which does not confirm a score for an answer that has changed
            mark = replace(before if before.is_scored else mark, comment=entries.comment(marking.text))
    return mark if mark.is_scored or mark.comment else None


def edit_rubric(book: Gradebook, question: Question, edit: RubricEdit) -> None:
    subject = rubric_subject(question.id)
    if book.rubric(question.id) != edit.before:
        raise Conflict
    items = tuple(
        _item(typed, question) for typed in edit.items if typed.text.strip() or typed.points.strip()
    )
    kept, used = {item.id for item in items}, uses(book, question.id)
    for item in edit.before:
        if item.id not in kept and used[item.id]:
            raise UsageError(f'"{item.text}" cannot be removed while students have it. Set its points to 0.')
    book.decide([Change(WHOLE_CLASS, subject, Rubric(items), book.version_of(WHOLE_CLASS, subject))])


def _item(typed: TypedItem, question: Question) -> Item:
    if not (text := entries.comment(typed.text)):
        raise UsageError("A rubric item needs a text, which students will read.")
    points = entries.number(
        typed.points.strip().lstrip("-−"), f'What "{text}" takes off', question.written_points
    )
    return Item(typed.id or secrets.token_hex(6), text, -points or 0)
