"""grades.csv, and the file that Canvas's gradebook imports."""

import re
from collections.abc import Iterator

import msgspec

from autograder.classroom.gradebook.book import CANVAS_COLUMNS, Gradebook
from autograder.classroom.gradebook.records import FINAL, RosterEntry, code_subject, written_subject
from autograder.classroom.gradebook.scores import out_of
from autograder.classroom.gradebook.standings import Standing
from autograder.classroom.gradebook.tables import Cell, as_csv


def grades_csv(book: Gradebook, standings: list[Standing]) -> bytes:
    return as_csv(_grade_rows(book, standings)).encode("utf-8-sig")  # Excel needs the byte-order mark


def canvas_csv(book: Gradebook, standings: list[Standing]) -> bytes:
    """A blank score would erase a grade, so a student has a row only once their score is settled."""
    rows: list[list[Cell]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", _canvas_column(book)],
        ["    Points Possible", "", "", "", "", out_of(book.homework)],
    ]
    for student, _, score, *_ in standings:
        if student.canvas_id and score.is_settled:
            listed = student.listed if student.listed and student.listed.canvas_id else RosterEntry("")
            rows.append(
                [student.name, student.canvas_id, listed.id, listed.login, listed.section, score.final]
            )
    return as_csv(rows).encode()


def _canvas_column(book: Gradebook) -> str:
    """With the assignment's id, if a roster from Canvas has exactly one column of this title."""
    title = book.homework.title
    columns = msgspec.json.decode(book.database.setting(CANVAS_COLUMNS) or b"[]", type=list[str])
    found = [text for text in columns if re.fullmatch(rf"{re.escape(title)} \(\d+\)", text, re.IGNORECASE)]
    return found[0] if len(found) == 1 else title


def _grade_rows(book: Gradebook, standings: list[Standing]) -> Iterator[list[Cell]]:
    coded = [question.id for question in book.homework.questions if question.points]
    written = [question.id for question in book.written_questions]
    yield [
        *("name", "id", "email", "submission", *coded, *map(written_subject, written), "code", "written"),
        *(
            "late",
            "days late",
            "extension",
            "late penalty %",
            "final",
            "out of",
            "status",
            "overrides",
            "review",
        ),
    ]
    top, subjects = out_of(book.homework), [*map(code_subject, coded), FINAL]
    for student, _, score, review, _ in standings:
        upload, lateness = student.upload, score.lateness
        overrides = ((subject, book.adjustment(student, subject)) for subject in subjects)
        yield [
            *(student.name, student.id, student.email, upload.folder if upload else ""),
            *map(score.code_by_question.get, coded),
            *map(score.written_by_question.get, written),
            *(score.code, score.written, "late" * bool(lateness.days or (upload and upload.late))),
            *(lateness.days or None, lateness.extension or None, lateness.percent or None),
            *(score.final, top, "; ".join(score.waiting)),
            "; ".join(f"{subject}: {override.reason}" for subject, override in overrides if override),
            " ".join(reason.partition("\n")[0] for reason in review),
        ]
