"""Grade uploads with one bundle. Gradescope, otter and `autograder grade` all come through here."""

import errno
import math
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

from autograder.errors import Refusal, UsageError
from autograder.grade.results import Results
from autograder.grade.run import Run
from autograder.homework import handout_files, load_homework
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.unexplained import unexplained
from autograder.read.submission import Submission, choose
from autograder.read.upload import Source, stage
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.isolation import admit_any
from autograder.sandbox.launcher import Launcher, remove_folder

Files = dict[str, Path]

SOLUTION = "solution.py"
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


class Examiner:
    load_exam = staticmethod(Exam.load)

    def __init__(
        self,
        folder: Path,
        launcher: Launcher,
        admit: Callable[[list[str]], None] = admit_any,
        has_solution: bool = True,
    ) -> None:
        """`folder` is a bundle's. A student's has no solution, and gives the visible rows alone."""
        self.folder = folder.absolute()  # checks run in the folder
        self.launcher, self.admit = launcher, admit
        self.exam = self.load_exam(self.folder)
        self._handout_files = handout_files(self.folder, self.exam.homework)
        self._solution = (self.folder / SOLUTION).read_text("utf-8") if has_solution else ""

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
        run = Run(self.exam)
        folder = None
        try:
            folder = self.launcher.new_folder()
            submission = choose(folder, stage(sources, folder, self.exam.homework.limits), self.exam.homework)
            if inspect:
                inspect(submission)
            with run.reporting(progress) if progress else nullcontext():
                self._examine(submission, run, end)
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
        run = Run(self.exam)
        run.fail(reason)
        return run.results()

    def _examine(self, submission: Submission, run: Run, end: float) -> None:
        run.facts.file = submission.name
        run.notes += [f"Graded {submission.name}.", *submission.notes]
        files = {**submission.files, **self._handout_files}
        trouble = self.judge(submission, files, run, end)
        if trouble and run.judge and not all(verdict.passed for verdict in run.judge.verdicts.values()):
            run.fail(trouble, tell_student=False)  # that would show how the hidden checks went

    def judge(self, submission: Submission, files: Files, run: Run, end: float) -> str:
        """Returns what went wrong with the machine, if anything did."""
        homework = self.exam.homework
        answers = RemoteAnswers(self.launcher, homework, submission.cells, files, admit=self.admit, end=end)
        # The solution gets a worker of its own, since a submission chooses the arguments.
        solution = RemoteAnswers(
            self.launcher, homework, {SOLUTION: self._solution}, self._handout_files, end=end
        )
        with answers, solution:
            judge = run.judge = Judge(self.exam, answers, solution if self._solution else None)
            answers.held_back = HIDDEN_SHARE * homework.limits.run_seconds
            run.note_loading(answers)
            run.note_public(judge.run_public(self.exam.checks), answers)
            answers.held_back = 0
            if self._solution:
                judge.run(self.exam.checks)
                run.facts.unexplained = list(unexplained(judge, answers.code()))
        return answers.trouble or solution.trouble


def open_examiner(folder: Path, launcher: Launcher, admit: Callable[[list[str]], None]) -> Examiner:
    if not load_homework(folder).otter:
        return Examiner(folder, launcher, admit)
    from autograder.grade.otter_examiner import OtterExaminer  # here, so that no other homework waits for it

    return OtterExaminer(folder, launcher, admit, has_solution=False)
