"""Grade uploads with one bundle. Gradescope, otter and `autograder grade` all come through here."""

import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from autograder.errors import Refusal, UsageError
from autograder.grade.results import Results, RunFacts
from autograder.grade.scoring import score
from autograder.judge.engine import Exam, Judge, answered_by
from autograder.read.submission import Submission, choose
from autograder.read.upload import Source, stage
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import Launcher, remove_folder

SOLUTION = "solution.py"
REPORT_SECONDS = 0.2
FAULT = "The autograder itself failed. That is not a verdict on your work: please tell your instructor."
UNFINISHED = "Grading was stopped before it ended. These are the points earned until then."


class Examiner:
    def __init__(self, folder: Path, launcher: Launcher, require_isolation: bool) -> None:
        self.exam = Exam.load(folder)
        self._launcher, self._require_isolation = launcher, require_isolation
        self._handout_files = {name: folder / name for name in self.exam.homework.files}
        self._solution = {SOLUTION: (folder / SOLUTION).read_text("utf-8")}

    def grade(
        self,
        sources: Mapping[str, Source],
        *,
        end: float = math.inf,
        progress: Callable[[Results], None] | None = None,
        inspect: Callable[[Submission], None] | None = None,
    ) -> Results:
        """`progress` gets the results so far, from another thread, whenever they have changed.

        `inspect` sees the chosen file while it is still on disk.
        """
        started = time.monotonic()
        run = _Run(self.exam)
        folder = self._launcher.new_folder()
        try:
            submission = choose(folder, stage(sources, folder, self.exam.homework.limits), self.exam.homework)
            if inspect:
                inspect(submission)
            with run.reporting(progress) if progress else nullcontext():
                self._judge(submission, run, end)
        except Refusal as refusal:
            run.notes.append(str(refusal))
            run.facts.review.append(f"Not graded: {refusal}")
        except UsageError:
            raise
        except Exception:
            run.fail(traceback.format_exc())
        finally:
            remove_folder(folder)
        results = run.results()
        results.execution_time = round(time.monotonic() - started, 2)
        return results

    def failure(self, reason: str) -> Results:
        run = _Run(self.exam)
        run.fail(reason)
        return run.results()

    def _judge(self, submission: Submission, run: "_Run", end: float) -> None:
        homework = self.exam.homework
        run.facts.file = submission.name
        run.notes += [f"Graded {submission.name}.", *submission.notes]
        files = {**submission.files, **self._handout_files}
        with (
            RemoteAnswers(
                self._launcher,
                homework,
                submission.cells,
                files,
                require_isolation=self._require_isolation,
                end=end,
            ) as answers,
            # The reference gets a worker of its own, since a submission chooses the arguments.
            RemoteAnswers(
                self._launcher, homework, self._solution, self._handout_files, end=end
            ) as reference,
        ):
            run.judge = Judge(self.exam, answers, answered_by(reference, homework.limits.run_seconds / 10))
            notes = answers.load()
            run.facts.isolation = ", ".join(answers.isolation) or "none"
            run.notes += notes
            if any("Python cannot read" in note for note in notes):
                python = ".".join(map(str, sys.version_info[:2]))
                run.facts.review.append(f"Some code is not valid in Python {python}.")
            run.judge.run(self.exam.checks)


class _Run:
    """What is known so far of one submission."""

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self.facts = RunFacts(exam.homework.name)
        self.notes: list[str] = []
        self.judge: Judge | None = None

    def fail(self, reason: str) -> None:
        self.notes.append(FAULT)
        self.facts.review.append(f"The autograder failed:\n{reason}")
        self.facts.faulty = True

    def results(self, *more_notes: str) -> Results:
        verdicts = self.judge.verdicts.copy() if self.judge else {}
        return score(self.exam, verdicts, [*self.notes, *more_notes], self.facts)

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
