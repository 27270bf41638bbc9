"""results.json: Gradescope's format, with this harness's own facts under `extra_data`."""

import os
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.homework import FORMAT, Visibility


class RowFacts(Struct):
    question: str
    title: str
    hidden: bool
    mistake: str | None = None  # the catalogue entry that the answer matched
    hint: str | None = None
    fault: str | None = None  # the traceback of a bug in the check or the harness, for the instructor
    makes_up: str | None = None  # the number of a failed visible row, whose points this one gives back
    is_share: bool = False  # it is no check, but what a recognised mistake keeps


class Row(Struct):
    """One check."""

    number: str
    name: str
    score: float
    max_score: float
    status: Literal["passed", "failed"]
    output: str
    visibility: Visibility
    extra_data: RowFacts


class Origin(Struct):
    """The Gradescope upload that earned a score."""

    time: datetime
    score: float  # as Gradescope was given it


class RunFacts(Struct):
    homework: str
    file: str | None = None  # the file that was graded; None if the upload was refused
    isolation: str = "no code was run"
    review: list[str] = []  # why a person should look at this submission
    unexplained: list[tuple[str, str, str, str]] = []  # as in judge/unexplained.py
    finished: bool = True
    faulty: bool = False  # the autograder itself failed somewhere, so the score may be too low
    counted: bool = True  # False if the upload was past the daily limit, and kept an earlier score
    # For the daily limit, since Gradescope hands on only the latest results:
    bundle: str = ""  # changes with the checks
    origin: Origin | None = None
    free_uploads: list[datetime] = []  # that do not use up the limit
    format: int = FORMAT


class Results(Struct):
    score: float
    output: str
    tests: list[Row]
    extra_data: RunFacts
    execution_time: float = 0
    # Messages quote students' text, so Gradescope must not read them as HTML.
    output_format: str = "text"
    test_output_format: str = "text"
    test_name_format: str = "text"
    stdout_visibility: Visibility = "hidden"

    def final_rows(self) -> list[Row]:
        """One for each check: a row that gives points back takes the place of the row that lost them."""
        later = {row.extra_data.makes_up: row for row in self.tests}
        rows = (row for row in self.tests if not row.extra_data.makes_up)
        return [
            replace(row, score=again.score, status=again.status, output=again.output)
            if (again := later.get(row.number))
            else row
            for row in rows
        ]

    def question_scores(self) -> dict[str, float]:
        scores: dict[str, float] = {}
        for row in self.tests:
            question = row.extra_data.question
            scores[question] = scores.get(question, 0) + row.score
        return {question: round(score, 6) for question, score in scores.items()}


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a kill never leaves half of it."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    os.replace(partial, path)


def write_results(results: Results, path: Path) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(results)))


def read_results(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results)
