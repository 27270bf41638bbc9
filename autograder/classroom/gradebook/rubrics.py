"""A rubric starts as the bundle's, and markers may change it."""

from collections import Counter

import msgspec
from msgspec.structs import replace

from autograder.classroom.gradebook.book import WHOLE_CLASS, Change, Gradebook
from autograder.classroom.gradebook.records import Item, Rubric, rubric_subject
from autograder.homework import RubricItem


def uses(book: Gradebook, question: str) -> Counter[str]:
    """How many students have each item."""
    marks = (book.mark(student, question) for student in book.students.values())
    return Counter(item for mark in marks if mark for item in mark.items)


def follow_bundle(book: Gradebook, stored_before: bytes, stored_now: bytes) -> None:
    """Applies what changed in the YAML, and only that. An item that someone has stays."""
    before, now = _points_by_text(stored_before), _points_by_text(stored_now)
    changes = []
    for question in {*before, *now}:
        old, new, used = before.get(question, {}), now.get(question, {}), uses(book, question)
        items = [
            replace(item, points=new[item.id])
            if item.id in new and new[item.id] != old.get(item.id)
            else item
            for item in book.rubric(question)
            if item.id in new or item.id not in old or used[item.id]
        ]
        known = {*old, *(item.id for item in items)}
        items += [Item(text, text, points) for text, points in new.items() if text not in known]
        changes.append(Change(WHOLE_CLASS, rubric_subject(question), Rubric(tuple(items))))
    book.decide(changes)


def _points_by_text(stored: bytes) -> dict[str, dict[str, float]]:
    rubrics = msgspec.json.decode(stored or b"{}", type=dict[str, list[RubricItem]])
    return {question: {item.text: item.points for item in items} for question, items in rubrics.items()}
