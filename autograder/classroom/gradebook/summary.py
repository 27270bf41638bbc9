"""What the whole class's pages need of one graded upload, small enough to hold for thousands."""

import hashlib
import html
import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.classroom.gradebook.folder import ANSWERS, RESULTS, SUMMARY
from autograder.grade.results import Results, read_results
from autograder.homework import Homework
from autograder.read.answers import GENERAL

BLANK = '<p class="status blank">Blank.</p>'
LONG_ANSWER = 150  # characters of prose, which two students hardly type alike by chance
MORE_THAN_A_NAME = 100
KEPT_TEXT = 300


class AnswerFacts(Struct, array_like=True):
    digest: str  # equal for answers that one look can mark together
    text: str  # how it starts, to find similar ones
    is_blank: bool
    is_long: bool


class Summary(Struct):
    score: float
    scores: dict[str, float]  # by question
    possible: dict[str, float]
    failed: list[str]  # the numbers of checks
    mistakes: list[tuple[str, str, str]]  # question, name, hint
    review: list[str]
    faulty: bool
    isolation: str  # "" if no code was run
    answers: dict[str, AnswerFacts]
    file_digest: str = ""  # of the file that was graded
    stamp: str = ""  # names the bundle, the software and the upload that gave these results
    unexplained: list[tuple[str, str, str, str]] = []  # question, answer, outputs, code


def summarize(results: Results, answers: dict[str, str], homework: Homework, upload: str) -> Summary:
    """`upload` tells this upload from others."""
    facts, possible = results.extra_data, dict[str, float]()
    for row in results.tests:
        possible[row.extra_data.question] = possible.get(row.extra_data.question, 0) + row.max_score
    rows = (row.extra_data for row in results.tests)
    return Summary(
        results.score,
        results.question_scores(),
        {question: round(points, 2) for question, points in possible.items()},
        [row.number for row in results.final_rows() if row.status == "failed"],
        sorted({(row.question, row.mistake, row.hint or "") for row in rows if row.mistake}),
        facts.review,
        facts.faulty,
        facts.isolation if facts.file else "",
        {
            question: _facts(answers, question, upload)
            for question in sorted({*answers, *(q.id for q in homework.questions if q.written_points)})
        },
        unexplained=facts.unexplained,
    )


def read_summary(folder: Path, homework: Homework) -> Summary | None:
    """None if there are no results. The first release, or a run that was killed, left no summary."""
    with suppress(OSError, msgspec.DecodeError):
        summary = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=Summary)
        is_whole = all(q.id in summary.answers for q in homework.questions if q.written_points)
        if is_whole and (folder / RESULTS).exists() and (folder / ANSWERS).exists():
            return summary
    with suppress(OSError, msgspec.DecodeError):
        return summarize(read_results(folder / RESULTS), read_answers(folder), homework, folder.name)
    return None


def read_answers(folder: Path) -> dict[str, str]:
    return msgspec.json.decode((folder / ANSWERS).read_bytes(), type=dict[str, str])


def for_marker(answers: dict[str, str], question: str) -> str:
    """An answer that seems to be missing may have been written outside the questions."""
    answer, outside = answers.get(question) or BLANK, answers.get(GENERAL, "")
    is_substantial = "<img" in outside or len(_text(outside)) > MORE_THAN_A_NAME
    if question != GENERAL and answer.startswith('<p class="status') and is_substantial:
        return f'{answer}<p class="label">Written outside any question:</p>{outside}'
    return answer


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _facts(answers: dict[str, str], question: str, upload: str) -> AnswerFacts:
    shown = for_marker(answers, question)
    lean = re.sub(' src="[^"]*"', "", shown)  # the images' data is nearly all of it
    # Two answers that look the same may differ in what could not be shown.
    unseen = upload if re.search(r'class="(gap|status unread)"', lean) else ""
    prose = _text(re.sub(r'(?s)<details.*?</details>|<pre.*?</pre>|<p class="status.*?</p>', "", lean))
    return AnswerFacts(
        digest(f"{shown.strip()}{unseen}".encode()),
        _text(lean)[:KEPT_TEXT],
        is_blank=shown == BLANK,
        is_long=len(prose) >= LONG_ANSWER and not unseen,
    )


def _text(page: str) -> str:
    return " ".join(html.unescape(re.sub("<[^<>]*>", "", page)).split())
