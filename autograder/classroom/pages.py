"""The feedback page of one submission, and the report on a class."""

import os
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import jinja2
import msgspec
from msgspec.structs import replace

from autograder.classroom.uploads import Upload
from autograder.grade.results import Results, Row, read_results, write_whole
from autograder.homework import Homework
from autograder.judge.wording import printable
from autograder.read.answers import titles, written_questions

RESULTS = "results.json"
ANSWERS = ".answers.json"  # the written answers as HTML, by question
BINS = 10

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["g"] = lambda number: f"{round(number, 2):g}"


def write_feedback(folder: Path, homework: Homework, names: list[str], results: Results) -> None:
    page = _TEMPLATES.get_template("feedback.html").render(
        homework=homework,
        names=names,
        results=replace(results, tests=results.final_rows()),
        scores=results.question_scores(),
    )
    write_whole(folder / "feedback.html", printable(page).encode())


class _Class:
    """Counts over all submissions, each of which is read once and let go."""

    def __init__(self, homework: Homework) -> None:
        self.top = homework.required_points + homework.extra_points
        self.scores: list[tuple[Upload, float]] = []
        self.rows: list[Row] = []
        self.passes = Counter[str]()
        self.mistakes = Counter[tuple[str, str, str]]()
        self.review: list[tuple[Upload, float, list[str]]] = []
        self.isolation = set[str]()

    def add(self, upload: Upload, results: Results) -> None:
        self.scores.append((upload, results.score))
        self.rows = results.final_rows()
        self.passes.update(row.number for row in self.rows if row.status == "passed")
        facts = (row.extra_data for row in results.tests)
        self.mistakes.update({(f.question, f.mistake, f.hint or "") for f in facts if f.mistake})
        if results.extra_data.review:
            self.review.append((upload, results.score, results.extra_data.review))
        if results.extra_data.file:
            self.isolation.add(results.extra_data.isolation)

    def averages(self) -> tuple[float, float]:
        scores = [score for _, score in self.scores]
        return statistics.mean(scores), statistics.median(scores)

    def histogram(self) -> list[int]:
        bins = Counter(min(int(BINS * score / (self.top or 1) + 1e-9), BINS - 1) for _, score in self.scores)
        return [bins[index] for index in range(BINS)]


def write_report(out: Path, homework: Homework, uploads: list[Upload]) -> None:
    """Answers are sorted by question on disk, so that memory does not grow with their size."""
    counts, card = _Class(homework), _TEMPLATES.get_template("answer.html")
    asked = written_questions(homework)
    with ExitStack() as stack:
        spools = {
            question: stack.enter_context(
                tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=out)
            )
            for question in titles(homework)
        }
        for upload in uploads:
            counts.add(upload, read_results(out / upload.name / RESULTS))
            answers = msgspec.json.decode((out / upload.name / ANSWERS).read_bytes())
            for question, spool in spools.items():
                if question in asked or question in answers:
                    spool.write(card.render(upload=upload, answer=answers.get(question)))
        page = _TEMPLATES.get_template("report.html")
        cards = {question: _chunks(spool) for question, spool in spools.items() if spool.tell()}
        with open(out / "report.html.partial", "w", encoding="utf-8", errors="replace") as file:
            file.writelines(
                page.generate(homework=homework, counts=counts, titles=titles(homework), cards=cards)
            )
    os.replace(out / "report.html.partial", out / "report.html")


def _chunks(spool: IO[str]) -> Iterator[str]:
    spool.seek(0)
    while chunk := spool.read(1 << 20):
        yield chunk
