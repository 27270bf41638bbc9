"""An upload's written answers as HTML, by question, in which nothing can run and which loads nothing."""

import posixpath
from functools import partial
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from autograder.homework import Homework, Question
from autograder.judge.wording import printable
from autograder.read.answers import titles, written_questions
from autograder.read.document import Answer, read_document, read_question
from autograder.read.notebook import parse_cells
from autograder.read.submission import SHOWN_NAMES, Submission


def answers_html(submission: Submission, homework: Homework) -> dict[str, str]:
    """What another notebook of the upload says differently follows, so that no choice of file loses text."""
    asked = written_questions(homework)
    documents, linked = {}, set[str]()
    for name in submission.notebooks[:SHOWN_NAMES]:
        cells = parse_cells(submission.uploaded[name].read_bytes(), name)
        documents[name] = read_document(cells, homework, partial(_beside, submission, linked, name))
    unread = [name for name in submission.unread if name not in linked] + submission.notebooks[SHOWN_NAMES:]
    pages = {}
    for question in titles(homework):
        answers = {name: document[question] for name, document in documents.items() if question in document}
        if answers or question in asked:
            page = _card(answers, asked.get(question, set()), submission.name, unread)
            pages[question] = printable(page)
    return pages


def unread_html(homework: Homework, reason: str) -> dict[str, str]:
    asked = [*written_questions(homework), *(q.id for q in homework.questions if q.written_points)]
    return dict.fromkeys(asked, _status(f"Could not be read. {reason}", "unread"))


def model_answers_html(notebook: bytes, homework: Homework) -> dict[str, str]:
    answers = (
        read_document(parse_cells(notebook, "The solution"), homework, lambda name: None) if notebook else {}
    )
    return {question: _html(answer) for question, answer in answers.items()}


def question_html(homework: Homework, question: Question) -> str:
    return _html(wording) if len((wording := read_question(homework, question)).body) else ""


def _html(answer: Answer) -> str:
    return ElementTree.tostring(answer.body, "unicode", "html")


def _beside(submission: Submission, linked: set[str], notebook: str, name: str) -> Path | None:
    linked.add(name := posixpath.normpath(posixpath.join(posixpath.dirname(notebook), name)))
    return submission.uploaded.get(name)


def _card(answers: dict[str, Answer], asked: set[str], graded: str, unread: list[str]) -> str:
    own = {name: answer for name, answer in answers.items() if name == graded or not answer.is_blank}
    fullest = min(own.values(), key=lambda a: (a.is_blank, len(a.missing(asked))), default=Answer())
    parts, status = [], fullest.status(asked)
    if status and unread:
        files = ", ".join(unread[:SHOWN_NAMES])
        parts.append(_status(f"Could not be read: {files}. Look in the upload itself.", "unread"))
    if status and not (unread and fullest.is_blank):
        parts.append(_status(status, "blank" if fullest.is_blank else "missing"))
    shown = set()
    for name, answer in own.items():
        if (html := _html(answer)) not in shown:
            parts += [f'<p class="label">From {escape(name)}</p>' * (name != graded), html]
            shown.add(html)
    return "".join(parts)


def _status(text: str, kind: str) -> str:
    return f'<p class="status {kind}">{escape(printable(text))}</p>'
