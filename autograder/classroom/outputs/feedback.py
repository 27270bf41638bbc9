"""The page that a student gets back, and the zip of those pages that Canvas takes."""

import os
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.folder import CANVAS_FEEDBACK, RESULTS
from autograder.classroom.gradebook.records import FINAL, Adjustment, Item, code_subject
from autograder.classroom.gradebook.scores import Score, is_outdated, out_of
from autograder.classroom.gradebook.standings import Standing
from autograder.classroom.gradebook.summary import digest, read_answers
from autograder.classroom.templating import render
from autograder.grade.results import read_results, write_whole

STAMP_START = "<!doctype html><!-- "


class _Marked(Struct):
    items: list[Item]
    comment: str
    has_typed_points: bool
    is_outdated: bool


class _Page(Struct):
    """All that a page shows beside the results and the answers."""

    name: str
    score: Score
    marks: dict[str, _Marked]
    code_overrides: dict[str, Adjustment]
    override: Adjustment | None


def write_feedback(book: Gradebook, standings: list[Standing]) -> list[str]:
    """Only the pages that have changed. Returns the zip's name, if there is one."""
    stamps = {standing.feedback: _write_page(book, standing) for standing in standings if standing.feedback}
    _remove_other_pages(book.folder, stamps)
    answered = [(s.student.upload.canvas_name, s) for s in standings if s.student.upload and s.feedback]
    if not any(name for name, _ in answered):
        return []
    pages = {f"{name}_feedback.html": s.feedback for name, s in answered if name and s.score.is_settled}
    _write_zip(
        book.folder, pages, digest(ascii([(name, stamps[page]) for name, page in pages.items()]).encode())
    )
    return [CANVAS_FEEDBACK] * bool(pages)


def _write_page(book: Gradebook, standing: Standing) -> str:
    """Returns its first line, which changes whenever the rest does."""
    path, page = book.folder / standing.feedback, _page(book, standing)
    stamp = f"{STAMP_START}{digest(msgspec.json.encode([book.grader, page, standing.summary]))} -->\n"
    with suppress(FileNotFoundError), path.open("rb") as file:
        if file.readline() == stamp.encode():
            return stamp
    results = read_results(path.with_name(RESULTS))
    rows = defaultdict(list)
    for row in results.final_rows():
        rows[row.extra_data.question].append(row)
    content = render(
        "feedback.html",
        homework=book.homework,
        out_of=out_of(book.homework),
        page=page,
        results=results,
        rows=rows,
        answers=read_answers(path.parent),
    )
    write_whole(path, (stamp + content.partition("\n")[2]).encode())
    return stamp


def _page(book: Gradebook, standing: Standing) -> _Page:
    student, summary, score, *_ = standing
    assert summary
    marks = {
        question.id: _Marked(
            [item for item in book.rubric(question.id) if item.id in mark.items],
            mark.comment,
            mark.start is not None,
            is_outdated(mark, question, summary.answers[question.id].digest),
        )
        for question in book.written_questions
        if (mark := book.mark(student, question.id))
    }
    overrides = {
        q: each for q in score.code_by_question if (each := book.adjustment(student, code_subject(q)))
    }
    return _Page(student.name, score, marks, overrides, book.adjustment(student, FINAL))


def _remove_other_pages(folder: Path, current: dict[str, str]) -> None:
    """Such as that of a group that has split up. A page that we did not write has no stamp."""
    for path in folder.glob("*/feedback*.html"):
        if (
            path.relative_to(folder).as_posix() not in current
            and path.stem.strip("-0123456789") == "feedback"
        ):
            with path.open("rb") as file:
                is_ours = file.readline().startswith(STAMP_START.encode())
            if is_ours:
                path.unlink()


def _write_zip(folder: Path, pages: dict[str, str], stamp: str) -> None:
    path, partial = folder / CANVAS_FEEDBACK, folder / f"{CANVAS_FEEDBACK}.partial"
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if archive.comment == stamp.encode():
            return
    path.unlink(missing_ok=True)  # rather none than a stale one, should the disk be full
    if not pages:
        return
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            archive.comment = stamp.encode()
            for name, page in pages.items():
                archive.write(folder / page, name)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
