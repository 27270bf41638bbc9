"""report.html: the class at a glance. It shows a bounded sample of the answers, so that it opens quickly."""

import base64
import hashlib
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.folder import RESULTS
from autograder.classroom.gradebook.scores import out_of
from autograder.classroom.gradebook.standings import Standing
from autograder.classroom.gradebook.summary import read_answers
from autograder.classroom.templating import FOLDER, render
from autograder.grade.results import Row, read_results
from autograder.homework import MB
from autograder.read.answers import titles

MAX_BINS, MAX_GROUPS = 15, 30
MAX_CARDS, MAX_CARD_BYTES = 50, MB  # for each question


class Distribution(NamedTuple):
    label: str
    scores: list[float]
    top: float

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @property
    def median(self) -> float | None:
        return statistics.median(self.scores) if self.scores else None

    def bins(self) -> list[tuple[float, int]]:
        """Each as its lowest score and its count. Their width is 1, 2 or 5 times a power of ten."""
        top = max([self.top, *self.scores, 1])
        unit = 10 ** math.floor(math.log10(top / MAX_BINS))
        width = next(unit * factor for factor in (1, 2, 5, 10) if top / (unit * factor) <= MAX_BINS)
        last = math.ceil(top / width - 1e-9) - 1
        counts = Counter(min(int(score / width + 1e-9), last) for score in self.scores)
        return [(index * width, counts[index]) for index in range(last + 1)]


class _Cards(NamedTuple):
    question: str
    title: str
    shown: list[tuple[str, list[Standing]]]  # an answer, and all who gave it
    left_out: int


def report_html(book: Gradebook, standings: list[Standing]) -> bytes:
    homework, graded = book.homework, [standing for standing in standings if standing.summary]
    summaries = [standing.summary for standing in standings if standing.summary]
    script = (FOLDER / "search.js").read_text("utf-8")
    page = render(
        "report.html",
        homework=homework,
        out_of=out_of(homework),
        standings=standings,
        flagged=sorted(
            (s for s in standings if s.review), key=lambda s: not (s.summary and s.summary.review)
        ),
        graded=len(graded),
        totals=_totals(book, graded),
        questions=list(_by_question(book, graded)),
        mistakes=Counter(mistake for summary in summaries for mistake in summary.mistakes).most_common(),
        unexplained=_unexplained(graded),
        max_groups=MAX_GROUPS,
        checks=_checks(book, graded),
        failures=Counter(number for summary in summaries for number in summary.failed),
        isolation=sorted({summary.isolation for summary in summaries} - {""}),
        answers=list(_cards(book, graded)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode()


def _totals(book: Gradebook, graded: list[Standing]) -> Distribution:
    """Of the final scores, once most are known."""
    homework = book.homework
    finals = [s.score.final for s in graded if isinstance(s.score.final, float | int)]
    if 2 * len(finals) > len(graded):
        return Distribution("Final scores", finals, out_of(homework) + out_of(homework, optional=True))
    code = [s.score.code for s in graded if s.score.code is not None]
    return Distribution("Scores for code", code, homework.required_points + homework.extra_points)


def _by_question(book: Gradebook, graded: list[Standing]) -> Iterator[tuple[str, Distribution]]:
    for question in book.homework.questions:
        code = [s.score.code_by_question for s in graded if s.score.code is not None]
        written = [s.score.written_by_question for s in graded]
        for label, top, scores in (
            ("code", question.points, code),
            ("written", question.written_points, written),
        ):
            if top:
                known = [each[question.id] for each in scores if question.id in each]
                yield question.heading, Distribution(label, known, top)


def _unexplained(graded: list[Standing]) -> list[tuple[str, str, str, list[Standing]]]:
    """Groups of wrong answers with equal outputs, the largest first: question, name, shortest code, who."""
    groups = defaultdict(list)
    for standing in graded:
        for question, answer, outputs, code in standing.summary.unexplained if standing.summary else ():
            groups[question, answer, outputs].append((code, standing))
    largest = sorted(groups.items(), key=lambda item: -len(item[1]))
    examples = (sorted(group, key=lambda pair: len(pair[0]) or math.inf) for _, group in largest)
    return [
        (question, answer, group[0][0], [standing for _, standing in group])
        for ((question, answer, _), _), group in zip(largest, examples, strict=True)
    ]


def _checks(book: Gradebook, graded: list[Standing]) -> list[Row]:
    """As the last bundle has them."""
    if not graded:
        return []
    newest = max(graded, key=lambda standing: standing.score.code is not None)
    rows = read_results((book.folder / newest.feedback).with_name(RESULTS)).final_rows()
    return [row for row in rows if not row.extra_data.is_share]


def _cards(book: Gradebook, graded: list[Standing]) -> Iterator[_Cards]:
    answers_at = lru_cache(2 * MAX_CARDS)(lambda feedback: read_answers((book.folder / feedback).parent))
    for question, title in titles(book.homework).items():
        groups = defaultdict(list)
        for standing in graded:
            if standing.summary and (facts := standing.summary.answers.get(question)):
                groups[facts.digest].append(standing)
        shown, room = [], MAX_CARD_BYTES
        for group in list(groups.values())[:MAX_CARDS]:
            if room > 0:
                shown.append((answer := answers_at(group[0].feedback).get(question, ""), group))
                room -= len(answer)
        if groups:
            yield _Cards(question, title, shown, len(groups) - len(shown))
