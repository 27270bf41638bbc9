"""Read a results folder of the first release, which had no database and kept no uploads."""

import html
import re
from collections import defaultdict
from pathlib import Path

import msgspec

from autograder.classroom.downloads.uploads import Person, System
from autograder.classroom.gradebook.folder import GRADES, RESULTS, result_folders
from autograder.classroom.gradebook.records import Received, Student
from autograder.classroom.gradebook.tables import read_table
from autograder.errors import UsageError
from autograder.grade.results import read_results
from autograder.homework import Homework, Question

COLUMNS = {"name", "id", "email", "submission", "late"}


def stored_students(folder: Path) -> list[Student]:
    """Its grades.csv covered the last run alone, so each folder counts, listed there or not."""
    rows = defaultdict(list)
    if (folder / GRADES).exists():
        with (folder / GRADES).open("rb") as file:
            for _, row in read_table(
                file, str(folder / GRADES), COLUMNS.issubset, "a submission column"
            ).rows:
                rows[row.get("submission")].append(row)
    students: dict[str, Student] = {}
    # Of a student who is in two folders, the one of the last run gets the identity.
    for path in sorted(result_folders(folder), key=lambda path: path.name not in rows):
        for row in rows.get(path.name) or [_row_from_feedback(path)]:
            person = _person(path.name, row["name"], row.get("id", ""), row.get("email", ""))
            person = Person("name", path.name) if person.key in students else person
            upload = Received(path.name, late=bool(row.get("late")))
            students[person.key] = Student(len(students) + 1, person, upload=upload)
    return list(students.values())


def stored_homework(folder: Path) -> Homework:
    """As much of it as results tell."""
    path = result_folders(folder)[0]
    try:
        results = read_results(path / RESULTS)
    except msgspec.DecodeError as error:
        raise UsageError(f"Cannot read {path / RESULTS}: {error}") from None
    rows = defaultdict(list)
    for row in results.tests:
        rows[row.extra_data.question].append(row)
    questions = tuple(
        Question(
            id=question,
            title=_on_feedback(path, rf"<h2>{re.escape(question)}\. (.*?)(?: \(extra credit\))?$"),
            points=round(sum(row.max_score for row in own), 2),
            optional=own[0].name.endswith("(extra credit)"),
        )
        for question, own in rows.items()
    )
    name = results.extra_data.homework
    return Homework(name, _on_feedback(path, "<h1>(.*)</h1>") or name, questions)


def _person(folder: str, name: str, number: str, email: str) -> Person:
    system: System = "name"
    if number and folder.endswith(f"_{number}") and not folder.startswith("submission_"):
        system = "anonymous" if name == "anon" else "canvas"
    elif folder.startswith("submission_") and name != folder:
        system = "gradescope"
    return Person(system, name, number, email)


def _row_from_feedback(path: Path) -> dict[str, str]:
    name = _on_feedback(path, "^<p>(.*): <b>") or path.name
    on_canvas = re.fullmatch(rf"{re.escape(name)}_(\d+)", path.name)
    return {"name": name, "id": on_canvas[1] if on_canvas else ""}


def _on_feedback(folder: Path, pattern: str) -> str:
    page = folder / "feedback.html"
    found = re.search(pattern, page.read_text("utf-8", "replace"), re.MULTILINE) if page.exists() else None
    return html.unescape(found[1]) if found else ""
