"""The pages of the class and of each student, and the files to hand back."""

import io
from pathlib import PurePosixPath

from flask import Blueprint, abort, g, request, send_file
from werkzeug import Response

from autograder.classroom.gradebook import entries
from autograder.classroom.gradebook.book import WHOLE_CLASS, Change, Conflict
from autograder.classroom.gradebook.copies import has_copy, open_copy
from autograder.classroom.gradebook.folder import OUTPUTS
from autograder.classroom.gradebook.marks_csv import export_marks, import_marks
from autograder.classroom.gradebook.records import DUE, Due, Student
from autograder.classroom.gradebook.scores import adjustable, needs_confirming, out_of
from autograder.classroom.gradebook.standings import standings
from autograder.classroom.marking.groups import groups_of, progress
from autograder.classroom.templating import render
from autograder.errors import UsageError

views = Blueprint("class", __name__)


@views.get("/")
def overview(done: str = "", problem: str = "") -> str:
    questions = [(question, groups_of(g.book, question)) for question in g.book.written_questions]
    return _page(
        "overview",
        done,
        problem,
        questions=[
            (question, *progress(groups), sum(not each.is_done for each in groups))
            for question, groups in questions
        ],
        standings=standings(g.book),
    )


@views.post("/")
def change_class() -> tuple[str, int]:
    try:
        if file := request.files.get("marks"):
            return overview(import_marks(g.book, file.stream, file.filename or "The file")), 200
        g.book.decide([Change(WHOLE_CLASS, DUE, Due(entries.due_date(request.form["due"])))])
        return overview("Saved."), 200
    except UsageError as error:
        return overview(problem=str(error)), 400


@views.get("/students/")
def students() -> str:
    return _page("students", standings=standings(g.book))


@views.get("/students/<int:number>")
def student(number: int, done: str = "", problem: str = "") -> str:
    found, files = _student(number), []
    if found.upload and has_copy(g.book.folder, found.upload.digest):
        with open_copy(g.book.folder, found.upload.digest) as kept:
            files = [file.name for file in kept]
    return _page(
        "student",
        done,
        problem,
        standing=next(standing for standing in standings(g.book) if standing.student is found),
        subjects=adjustable(g.book.homework),
        needs_confirming=needs_confirming,
        files=files,
        refused=request.form if problem else {},
    )


@views.post("/students/<int:number>")
def adjust(number: int) -> tuple[str, int]:
    found, form = _student(number), request.form
    subject, text = form["subject"], form["value"].strip()
    if subject not in adjustable(g.book.homework):
        abort(404)
    try:
        adjustment = entries.adjustment(g.book, found, subject, text, form["reason"]) if text else None
        g.book.decide([Change(number, subject, adjustment, form.get("version", type=int))])
    except UsageError as error:
        return student(number, problem=f"Not saved. {error}"), 400
    except Conflict:
        return student(
            number, problem="Not saved: someone else has just changed this. Reload to see it."
        ), 409
    return student(number, f"Saved: {subject} is {text or 'not set'}."), 200


@views.get("/students/<int:number>/files/<int:index>")
def uploaded_file(number: int, index: int) -> Response:
    """As a download, so that nothing of a student's runs in these pages."""
    upload = _student(number).upload
    if not (upload and has_copy(g.book.folder, upload.digest)):
        abort(404)
    with open_copy(g.book.folder, upload.digest) as files:
        if index >= len(files):
            abort(404)
        return _download(files[index].open("rb").read(), PurePosixPath(files[index].name).name)


@views.get("/marks.csv")
def marks() -> Response:
    return _download(export_marks(g.book), "marks.csv")


@views.get("/files/<path:name>")
def output(name: str) -> Response:
    """Written first, so that it has the very last mark."""
    if name not in OUTPUTS and name not in (standing.feedback for standing in standings(g.book)):
        abort(404)
    g.session.write_outputs()
    if g.session.output_problem:
        raise UsageError(g.session.output_problem)
    if not (path := (g.book.folder / name).absolute()).exists():
        raise UsageError(f"There is no {name} yet.")
    return send_file(path, as_attachment=path.suffix != ".html")


def _student(number: int) -> Student:
    return g.book.students.get(number) or abort(404)


def _download(content: bytes, name: str) -> Response:
    return send_file(io.BytesIO(content), "application/octet-stream", True, " ".join(name.split()))


def _page(name: str, done: str = "", problem: str = "", **values: object) -> str:
    problem = problem or g.session.output_problem
    shared = {
        "book": g.book,
        "root": g.root,
        "out_of": out_of(g.book.homework),
        "done": done,
        "problem": problem,
    }
    return render(f"marking/{name}.html", **shared, **values)
