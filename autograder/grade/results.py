"""results.json: Gradescope's format, with this harness's own facts under `extra_data`."""

import os
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from autograder.homework import FORMAT, Visibility


class RowFacts(Struct):
    question: str
    title: str
    hidden: bool
    mistake: str | None = None  # the catalogue entry that the answer matched
    hint: str | None = None
    fault: str | None = None  # the traceback of a bug in the check or the harness, for the instructor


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


class RunFacts(Struct):
    homework: str
    file: str | None = None  # the file that was graded; None if the upload was refused
    isolation: str = "no code was run"
    review: list[str] = []  # why a person should look at this submission
    finished: bool = True
    faulty: bool = False  # the autograder itself failed somewhere, so the score may be too low
    counted: bool = True  # False if the upload was past the daily limit, and kept an earlier score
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

    def question_scores(self) -> dict[str, float]:
        scores: dict[str, float] = {}
        for row in self.tests:
            question = row.extra_data.question
            scores[question] = round(scores.get(question, 0) + row.score, 6)
        return scores


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a kill never leaves half of it."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    os.replace(partial, path)


def write_results(results: Results, path: Path) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(results)))


def read_results(path: Path) -> Results:
    return msgspec.json.decode(path.read_bytes(), type=Results)
