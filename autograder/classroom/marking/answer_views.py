"""The page that marks one question, and the requests that it makes."""

from collections import Counter
from typing import Any

import msgspec
from flask import Blueprint, Response, abort, g, request

from autograder.classroom.answers_html import question_html
from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.folder import RESULTS
from autograder.classroom.gradebook.records import Student
from autograder.classroom.gradebook.rubrics import uses
from autograder.classroom.gradebook.scores import is_outdated, mark_points
from autograder.classroom.gradebook.summary import digest, for_marker, read_answers, read_summary
from autograder.classroom.marking.actions import Marking, RubricEdit, apply_marking, edit_rubric
from autograder.classroom.marking.groups import Group, Move, groups_of, moved, position_of, progress
from autograder.classroom.templating import render, with_formulas
from autograder.errors import UsageError
from autograder.grade.results import read_results
from autograder.homework import Question

MAX_COMMENTS = 200

views = Blueprint("answers", __name__, url_prefix="/mark/<name>")


class _Opening(msgspec.Struct):
    tab: str
    move: Move
    students: list[int] = []  # who are shown now


@views.get("/")
def page(name: str) -> str:
    question = _question(name)
    g.session.ranks(name)
    texts = {"wording": question_html(g.book.homework, question), "model": g.session.model_answer(name)}
    return render("marking/question.html", book=g.book, root=g.root, question=question, **texts)


@views.post("/open")
def open_answer(name: str) -> Response:
    question, opening = _question(name), _body(_Opening)
    groups = _ordered_groups(question)
    if not groups:
        raise UsageError("There are no answers to mark.")
    position = position_of(groups, next(iter(opening.students), None))
    group = groups[moved(groups, position, opening.move, g.session.open_elsewhere(opening.tab, name))]
    if not _is_on_disk(group, question):
        g.book.announce()
        raise UsageError("This answer has just been graded again. Press the key once more.")
    g.session.note_opened(opening.tab, name, group.students[0].number)
    staying = opening.students if opening.move == "stay" and position is not None else None
    return _state(question, groups, group, staying)


@views.post("/save")
def save(name: str) -> Response:
    question, marking = _question(name), _body(Marking)
    apply_marking(g.book, question, marking)
    groups = _ordered_groups(question)
    position = position_of(groups, next(iter(marking.students), None))
    return _state(question, groups, groups[position or 0], None if position is None else marking.students)


@views.post("/rubric")
def save_rubric(name: str) -> dict[str, str]:
    edit_rubric(g.book, _question(name), _body(RubricEdit))
    return {}


def _question(name: str) -> Question:
    return next((question for question in g.book.written_questions if question.id == name), None) or abort(
        404
    )


def _body[T](shape: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except msgspec.DecodeError as error:
        raise UsageError(f"The request cannot be read: {error}") from None


def _ordered_groups(question: Question) -> list[Group]:
    ranks = g.session.ranks(question.id)
    return sorted(groups_of(g.book, question), key=lambda group: ranks.get(group.answer, len(ranks)))


def _is_on_disk(group: Group, question: Question) -> bool:
    """While `autograder grade` runs, what would be shown may no longer be the group's answer."""
    upload = group.students[0].upload
    summary = upload and read_summary(g.book.folder / upload.folder, g.book.homework)
    return bool(summary and summary.answers[question.id].digest == group.answer)


def _state(question: Question, groups: list[Group], group: Group, only: list[int] | None) -> Response:
    """`only` keeps a key from reaching more students than the marker was shown."""
    book, chosen = g.book, set(only or ())
    students = [student for student in group.students if only is None or student.number in chosen]
    mark, rubric, used = group.mark, book.rubric(question.id), uses(book, question.id)
    comments = Counter(other.mark.comment for other in groups if other.mark and other.mark.comment)
    same = [other for other in groups if other.answer == group.answer]
    folders = {student.upload.folder for other in same for student in other.students if student.upload}
    state = {
        **_work_of(book, students[0], question),
        "students": [{"number": s.number, "name": s.name, "alias": _alias(s)} for s in students],
        "answer": group.answer,
        "copies": len(folders) if book.summary(students[0]).answers[question.id].is_long else 1,
        "mark": mark,
        "points": mark_points(mark, question, rubric) if mark and mark.is_scored else None,
        "isOutdated": bool(mark and mark.is_scored and is_outdated(mark, question, group.answer)),
        "pointsOfSame": sorted(
            {mark_points(each.mark, question, rubric) for each in same if each.mark and each.is_done}
        ),
        "rubric": rubric,
        "labels": [with_formulas(item.text) for item in rubric],
        "uses": [used[item.id] for item in rubric],
        "comments": [comment for comment, _ in comments.most_common(MAX_COMMENTS)],
        "position": [groups.index(group) + 1, len(groups)],
        "progress": progress(groups),
        "problem": g.session.output_problem,
    }
    return Response(msgspec.json.encode(state), mimetype="application/json")


def _alias(student: Student) -> str:
    """Their number would tell their place in the alphabet."""
    return f"Student {digest(student.key.encode())[:4].upper()}"


def _work_of(book: Gradebook, student: Student, question: Question) -> dict[str, Any]:
    assert student.upload
    folder = book.folder / student.upload.folder
    rows = [
        row for row in read_results(folder / RESULTS).final_rows() if row.extra_data.question == question.id
    ]
    return {
        "html": for_marker(read_answers(folder), question.id),
        "checks": render("marking/checks.html", rows=rows),
        "code": round(sum(row.score for row in rows), 2),
    }
