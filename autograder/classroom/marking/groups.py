"""The answers to one question, in the groups and the order in which they are marked."""

from collections import defaultdict
from typing import Literal, NamedTuple

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.records import EXCUSED, FINAL, Mark, Student
from autograder.classroom.gradebook.scores import is_outdated
from autograder.homework import Question

Move = Literal["stay", "group", "next", "previous", "unmarked"]


class Group(NamedTuple):
    """Students with the same answer and the same mark."""

    answer: str
    mark: Mark | None
    students: list[Student]
    is_done: bool


def groups_of(book: Gradebook, question: Question) -> list[Group]:
    members = defaultdict(list)
    for student in book.students.values():
        final = book.adjustment(student, FINAL)
        if (summary := book.summary(student)) and not (final and final.value == EXCUSED):
            members[summary.answers[question.id].digest, book.mark(student, question.id)].append(student)
    return [
        Group(
            answer, mark, students, bool(mark and mark.is_scored and not is_outdated(mark, question, answer))
        )
        for (answer, mark), students in members.items()
    ]


def progress(groups: list[Group]) -> tuple[int, int]:
    """How many students' answers are marked, and of how many."""
    return sum(len(group.students) for group in groups if group.is_done), sum(len(g.students) for g in groups)


def position_of(groups: list[Group], student: int | None) -> int | None:
    return next(
        (at for at, group in enumerate(groups) if any(s.number == student for s in group.students)), None
    )


def moved(groups: list[Group], position: int | None, move: Move, taken: set[int]) -> int:
    """`taken` are students whom another marker has open. They come last."""
    if position is not None and move != "unmarked":
        return (position + {"next": 1, "previous": -1}.get(move, 0)) % len(groups)
    start = 0 if position is None else position + 1
    left = [
        at % len(groups) for at in range(start, start + len(groups)) if not groups[at % len(groups)].is_done
    ]
    free = (at for at in left if groups[at].students[0].number not in taken)
    return next(free, left[0] if left else position or 0)
