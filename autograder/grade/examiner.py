"""Grade uploads with one bundle. Gradescope, otter and `autograder grade` all come through here."""

import errno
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
from autograder.homework import handout_files
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.read.submission import Submission, choose
from autograder.read.upload import Source, stage
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.isolation import admit_any
from autograder.sandbox.launcher import Launcher, remove_folder

SOLUTION = "solution.py"
REPORT_SECONDS = 0.2
HIDDEN_SHARE = 0.25  # of the run's time is kept for the hidden checks
PATIENCE = 10  # however little CPU a run gets, it ends after this many times its limit
MACHINE_ERRORS = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOMEM,
    errno.EROFS,
)
FAULT = "The autograder itself failed. That is not a verdict on your work: please tell your instructor."
UNFINISHED = "Grading was stopped before it ended. These are the points earned until then."


class Examiner:
    def __init__(
        self,
        folder: Path,
        launcher: Launcher,
        admit: Callable[[list[str]], None] = admit_any,
        public_only: bool = False,
    ) -> None:
        """`folder` is a bundle's. With `public_only` it is a student's, and gives the visible rows alone."""
        folder = folder.absolute()  # checks run in it
        self.exam = Exam.load(folder)
        self._launcher, self._admit = launcher, admit
        self._handout_files = handout_files(folder, self.exam.homework)
        self._solution = "" if public_only else (folder / SOLUTION).read_text("utf-8")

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
        end = min(end, started + PATIENCE * self.exam.homework.limits.run_seconds)
        run = _Run(self.exam)
        folder = None
        try:
            folder = self._launcher.new_folder()
            submission = choose(folder, stage(sources, folder, self.exam.homework.limits), self.exam.homework)
            if inspect:
                inspect(submission)
            with run.reporting(progress) if progress else nullcontext():
                self._judge(submission, run, end)
        except Refusal as refusal:
            if isinstance(cause := refusal.__context__, OSError) and cause.errno in MACHINE_ERRORS:
                run.fail(f"The upload could not be copied: {cause}")
            else:
                run.notes.append(str(refusal))
                run.facts.review.append(f"Not graded: {refusal}")
        except UsageError:
            raise
        except Exception:
            run.fail(traceback.format_exc())
        finally:
            if folder:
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
        answers = RemoteAnswers(self._launcher, homework, submission.cells, files, admit=self._admit, end=end)
        # The solution gets a worker of its own, since a submission chooses the arguments.
        solution = RemoteAnswers(
            self._launcher, homework, {SOLUTION: self._solution}, self._handout_files, end=end
        )
        with answers, solution:
            judge = run.judge = Judge(self.exam, answers, solution if self._solution else None)
            answers.held_back = HIDDEN_SHARE * homework.limits.run_seconds
            run.notes += answers.load()
            run.facts.isolation = ", ".join(answers.isolation) or "none"
            if not answers.is_valid:
                python = ".".join(map(str, sys.version_info[:2]))
                run.facts.review.append(f"Some code is not valid in Python {python}.")
            if not all(verdict.passed for verdict in judge.run_public(self.exam.checks)) and answers.trouble:
                run.notes.append(FAULT)
            answers.held_back = 0
            if self._solution:
                judge.run(self.exam.checks)
        if (trouble := answers.trouble or solution.trouble) and not all(
            verdict.passed for verdict in judge.verdicts.values()
        ):
            run.fail(trouble, tell_student=False)  # that would show how the hidden checks went


class _Run:
    """What is known so far of one submission."""

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self.facts = RunFacts(exam.homework.name)
        self.notes: list[str] = []
        self.judge: Judge | None = None

    def fail(self, reason: str, tell_student: bool = True) -> None:
        self.notes += [FAULT] * tell_student
        self.facts.review.append(f"The autograder failed:\n{reason}")
        self.facts.faulty = True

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
