"""What is known so far of one submission, and its results at any moment."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autograder.grade.results import Results, RunFacts
from autograder.grade.scoring import score
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.verdict import Verdict
from autograder.sandbox.client import RemoteAnswers

REPORT_SECONDS = 0.2
FAULT = "The autograder itself failed. That is not a verdict on your work: please tell your instructor."
UNFINISHED = "Grading was stopped before it ended. These are the points earned until then."


class Run:
    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self.facts = RunFacts(exam.homework.name)
        self.notes: list[str] = []
        self.judge: Judge | None = None

    def fail(self, reason: str, tell_student: bool = True) -> None:
        self.notes += [FAULT] * tell_student
        self.facts.review.append(f"The autograder failed:\n{reason}")
        self.facts.faulty = True

    def note_loading(self, answers: RemoteAnswers) -> None:
        self.notes += answers.load()
        self.facts.isolation = ", ".join(answers.isolation) or "none"
        if not answers.is_valid:
            python = ".".join(map(str, sys.version_info[:2]))
            self.facts.review.append(f"Some code is not valid in Python {python}.")

    def note_public(self, verdicts: list[Verdict], answers: RemoteAnswers) -> None:
        if answers.trouble and not all(verdict.passed for verdict in verdicts):
            self.notes.append(FAULT)

    def results(self, *more_notes: str) -> Results:
        return score(self.exam, self.judge, [*self.notes, *more_notes], self.facts)

    @contextmanager
    def reporting(self, progress: Callable[[Results], None]) -> Iterator[None]:
        def report() -> None:
            last = None
            while not done.wait(REPORT_SECONDS):
                results = self.results(UNFINISHED)
                results.extra_data.finished = False
                if results != last:
                    progress(last := results)

        done, thread = threading.Event(), threading.Thread(target=report, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
