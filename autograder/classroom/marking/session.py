"""What one run of the server holds in memory."""

import subprocess
import sys
import threading
import time
from functools import lru_cache

from autograder.classroom.answers_html import model_answers_html
from autograder.classroom.gradebook.book import MODEL_NOTEBOOK, Gradebook
from autograder.classroom.marking.similarity import similar_together
from autograder.classroom.outputs import publishing
from autograder.sandbox.launcher import PACKAGE

PAUSE_SECONDS = 0.5  # so that one writing of the outputs covers several keys
RETRY_SECONDS = 5
OPEN_SECONDS = 120  # for which an answer that one marker has opened is not offered to another


class Session:
    def __init__(self, book: Gradebook) -> None:
        self.book = book
        self.lock = threading.Lock()  # for all that uses `book`
        self.output_problem = ""
        self._changed = threading.Event()
        self._opened: dict[str, tuple[str, int, float]] = {}  # by browser tab: question, student, time
        self._ranks = lru_cache(100)(self._rank_answers)
        self._models = lru_cache(1)(self._read_models)

    def start(self) -> None:
        self.note_change()  # the last run may have been killed before it wrote its outputs
        threading.Thread(target=self._keep_outputs_current, daemon=True).start()

    def note_change(self) -> None:
        self._changed.set()

    def write_outputs(self) -> None:
        """In another process, so that a large class's pages never delay the next answer."""
        command = [sys.executable, "-X", "utf8", "-m", publishing.__name__, str(self.book.folder.absolute())]
        done = subprocess.run(
            command, cwd=PACKAGE.parent, capture_output=True, encoding="utf-8", start_new_session=True
        )
        reason = done.stderr.strip().rpartition("\n")[2]
        self.output_problem = f"Marks are saved, but the files to hand back are not current: {reason}" * bool(
            done.returncode
        )

    def ranks(self, question: str) -> dict[str, int]:
        """The place of each answer, by its digest."""
        return self._ranks(question, self.book.revision)

    def model_answer(self, question: str) -> str:
        return self._models(self.book.grader).get(question, "")

    def note_opened(self, tab: str, question: str, student: int) -> None:
        self._opened[tab] = question, student, time.monotonic()

    def open_elsewhere(self, tab: str, question: str) -> set[int]:
        since = time.monotonic() - OPEN_SECONDS
        others = (opened for name, opened in self._opened.items() if name != tab)
        return {student for asked, student, when in others if asked == question and when > since}

    def _keep_outputs_current(self) -> None:
        while True:
            self._changed.wait(RETRY_SECONDS if self.output_problem else None)
            time.sleep(PAUSE_SECONDS)
            self._changed.clear()
            self.write_outputs()

    def _rank_answers(self, question: str, revision: bytes) -> dict[str, int]:
        summaries = filter(None, map(self.book.summary, self.book.students.values()))
        answers = {summary.answers[question].digest: summary.answers[question] for summary in summaries}
        digests = sorted(answers)  # so that the order tells nothing of names
        ordered = [digests[index] for index in similar_together([answers[digest].text for digest in digests])]
        ordered.sort(key=lambda digest: not answers[digest].is_blank)
        return {digest: rank for rank, digest in enumerate(ordered)}

    def _read_models(self, grader: str) -> dict[str, str]:
        return model_answers_html(self.book.database.setting(MODEL_NOTEBOOK), self.book.homework)
