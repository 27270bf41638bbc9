"""Bring every output up to date. `autograder mark` runs this as a program, beside its server."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.database import locked
from autograder.classroom.gradebook.folder import CANVAS, CANVAS_FEEDBACK, GRADES, REPORT, WRITING_LOCK
from autograder.classroom.gradebook.scores import RECHECK, UNMARKED
from autograder.classroom.gradebook.standings import Standing, standings
from autograder.classroom.gradebook.summary import digest
from autograder.classroom.outputs.feedback import write_feedback
from autograder.classroom.outputs.report import report_html
from autograder.classroom.outputs.spreadsheets import canvas_csv, grades_csv
from autograder.errors import UsageError
from autograder.grade.results import write_whole


def publish(book: Gradebook) -> list[str]:
    """Returns what to tell the person."""
    with locked(book.folder / WRITING_LOCK):
        book.refresh()
        everyone = standings(book)
        spreadsheets = {GRADES: grades_csv(book, everyone)}
        if any(student.canvas_id for student in book.students.values()):
            spreadsheets[CANVAS] = canvas_csv(book, everyone)
        remarks = [remark for item in spreadsheets.items() for remark in _write_spreadsheet(book, *item)]
        write_whole(book.folder / REPORT, report_html(book, everyone))
        written = [*spreadsheets, REPORT, *write_feedback(book, everyone)]
    wrote = f"Wrote {', '.join(written)} and each student's feedback in {book.folder}"
    return [*remarks, wrote, *_what_is_left(book, everyone)]


def _write_spreadsheet(book: Gradebook, name: str, content: bytes) -> list[str]:
    """People type into spreadsheets, so one that is not as we left it is kept under another name."""
    path, setting, remarks = book.folder / name, f"digest of {name}", []
    found = digest(path.read_bytes()).encode() if path.exists() else b""
    if found == (new := digest(content).encode()):
        return []
    if found and found not in book.database.setting(setting).split():
        copies = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        path.rename(copy := next(copy for copy in copies if not copy.exists()))
        remarks, found = [f"The earlier {name} may have been edited, so it is kept as {copy.name}."], b""
    book.database.set(setting, found + b" " + new)  # either may be there after a kill
    write_whole(path, content)
    return remarks


def _what_is_left(book: Gradebook, everyone: list[Standing]) -> Iterator[str]:
    if flagged := sum(bool(standing.review) for standing in everyone):
        yield f"{flagged} to look at: see the report."
    if assumed := sum(standing.score.lateness.is_assumed for standing in everyone):
        yield f"{assumed} late on Canvas, which gives no time: each counts as 1 day until you set the days."
    uploaded = [s for s in everyone if s.student.upload]
    unanswered = [s.student for s in uploaded if s.student.upload and not s.student.upload.canvas_name]
    if 0 < len(unanswered) < len(uploaded):
        yield f"{len(unanswered)} have no file on Canvas to answer, so {CANVAS_FEEDBACK} lacks their pages."
    if {standing.student.key.partition(":")[0] for standing in uploaded} == {"anonymous"}:
        yield "Canvas imports no anonymous scores. Once it shows names, grade a new download into here."
    if (settled := sum(standing.score.is_settled for standing in everyone)) == len(everyone):
        return
    yield f"{settled} of {len(everyone)} students have a final score to hand back. The others:"
    reasons = Counter(
        next((start for start in (UNMARKED, RECHECK) if reason.startswith(start)), reason)
        for standing in everyone
        for reason in standing.score.waiting
    )
    for reason, students in reasons.most_common():
        advice = f": run `autograder mark {shlex.quote(str(book.folder))}`" * (reason in (UNMARKED, RECHECK))
        yield f"  {students} {reason}{advice}"


if __name__ == "__main__":
    try:
        publish(Gradebook(Path(sys.argv[1])))
    except (UsageError, OSError) as error:
        sys.exit(str(error))
