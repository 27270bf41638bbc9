"""grades.csv, and for a Canvas download the file that its gradebook imports."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.classroom.pages import RESULTS
from autograder.classroom.uploads import Upload
from autograder.grade.results import read_results, write_whole
from autograder.homework import Homework
from autograder.judge.wording import printable

Cell = str | float
CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")


def write_spreadsheets(out: Path, homework: Homework, uploads: list[Upload]) -> list[str]:
    """Returns the names of the files."""
    # Excel reads UTF-8 only after a byte-order mark.
    _write(out / "grades.csv", _grade_rows(out, homework, uploads), "utf-8-sig")
    if not any(upload.on_canvas for upload in uploads):
        (out / "canvas.csv").unlink(missing_ok=True)
        return ["grades.csv"]
    _write(out / "canvas.csv", _canvas_rows(out, homework, uploads), "utf-8")
    return ["grades.csv", "canvas.csv"]


def _grade_rows(out: Path, homework: Homework, uploads: list[Upload]) -> Iterator[list[Cell]]:
    questions = [question.id for question in homework.questions if question.functions]
    yield ["name", "id", "email", "submission", *questions, "total", "out of", "late", "review"]
    for upload in uploads:
        results = read_results(out / upload.name / RESULTS)
        scores = results.question_scores()
        review = " ".join(reason.partition("\n")[0] for reason in results.extra_data.review)
        for person in upload.people:
            who: list[Cell] = [person.name, person.id, person.email, upload.name]
            totals: list[Cell] = [results.score, homework.required_points, "late" * upload.late, review]
            yield [*who, *(scores[question] for question in questions), *totals]


def _canvas_rows(out: Path, homework: Homework, uploads: list[Upload]) -> Iterator[list[Cell]]:
    yield [*CANVAS_COLUMNS, homework.title]
    for upload in (upload for upload in uploads if upload.on_canvas):
        results = read_results(out / upload.name / RESULTS)
        # Where the autograder itself failed, no grade is better than a wrong one.
        yield [
            upload.people[0].name,
            upload.people[0].id,
            "",
            "",
            "",
            "" if results.extra_data.faulty else results.score,
        ]


def _write(path: Path, rows: Iterable[list[Cell]], encoding: str) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_plain_text, row) for row in rows)
    write_whole(path, text.getvalue().encode(encoding))


def _as_plain_text(cell: Cell) -> str:
    """A spreadsheet runs text that starts like a formula, also after a ; where that splits columns."""
    if not isinstance(cell, str):
        return f"{cell:.10g}"
    return re.sub(r"""(^|[;\t\n])(?=[\s"]*[=+@＝＋＠－-])""", r"\1'", printable(cell))
