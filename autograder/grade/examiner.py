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
from autograder.homework import handout_files, load_homework
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.unexplained import unexplained
from autograder.judge.verdict import Verdict
from autograder.read.submission import Submission, choose
from autograder.read.upload import Source, stage
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.isolation import admit_any
from autograder.sandbox.launcher import Launcher, remove_folder

Files = dict[str, Path]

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
        self._folder, homework = folder, load_homework(folder)
        if homework.otter:
            from autograder.judge.otter_judge import load_exam  # here, so that no other homework waits for it

        self.exam = load_exam(folder, homework) if homework.otter else Exam.load(folder)
        self._launcher, self._admit = launcher, admit
        self._handout_files = handout_files(folder, self.exam.homework)
        self._solution = "" if public_only or homework.otter else (folder / SOLUTION).read_text("utf-8")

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
        judge = self._judge_with_otters_tests if homework.otter else self._judge_with_checks
        trouble = judge(submission, files, run, end)
        if trouble and run.judge and not all(verdict.passed for verdict in run.judge.verdicts.values()):
            run.fail(trouble, tell_student=False)  # that would show how the hidden checks went

    def _judge_with_checks(self, submission: Submission, files: Files, run: "_Run", end: float) -> str:
        """Returns what went wrong with the machine, if anything did."""
        homework = self.exam.homework
        answers = RemoteAnswers(self._launcher, homework, submission.cells, files, admit=self._admit, end=end)
        # The solution gets a worker of its own, since a submission chooses the arguments.
        solution = RemoteAnswers(
            self._launcher, homework, {SOLUTION: self._solution}, self._handout_files, end=end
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

    def _judge_with_otters_tests(self, submission: Submission, files: Files, run: "_Run", end: float) -> str:
        from autograder.judge.otter_judge import OtterJudge
        from autograder.read.otter_notebook import cells_to_run
        from autograder.sandbox.pausing import PausingAnswers

        homework, checks = self.exam.homework, self.exam.checks
        assert homework.otter
        # otter leaves a folder of the student's as it is, though the instructor has one of that name.
        files = {**files, **{name: path for name, path in submission.files.items() if "/" in name}}
        cells = cells_to_run(submission, homework.otter)
        answers = PausingAnswers(self._launcher, homework, cells, files, admit=self._admit, end=end)
        with answers:
            answers.prepare()
            judge = run.judge = OtterJudge(self.exam, answers, self._folder)
            # The hidden checks need a whole second run.
            answers.held_back = homework.limits.run_seconds / 2 * any(check.hidden for check in checks)
            verdicts = judge.run_public(checks)
            run.note_loading(answers)
            run.note_public(verdicts, answers)
            answers.held_back = 0
            judge.run(checks)
        if numbers := ", ".join(dict.fromkeys(judge.in_worker)):
            run.facts.review.append(
                f"Forgeable, since the submission's process had to decide them: {numbers}."
            )
        if numbers := ", ".join(dict.fromkeys(judge.in_doubt)):
            run.facts.review.append(f"An instance was not asked for its own comparison with data: {numbers}.")
        if answers.is_cut:
            run.facts.review.append("A statement hit a limit or crashed, and was left out.")
        return answers.trouble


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
