"""Makes `pytest`, in a student's folder, run the public checks on their saved notebook."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from autograder.errors import Refusal
from autograder.homework import handout_files
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.judge.wording import printable
from autograder.read.submission import Submission, choose
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import Launcher
from autograder.student.collect import Checks
from autograder.student.scorecard import Scorecard
from autograder.student.workfiles import files_beside, find_notebook

DEBUGGING = ("usepdb", "trace", "showlocals", "setupshow")  # these options need pytest's own run of a check


class SavedChecks(Checks):
    def __init__(self, config: pytest.Config, launcher: Launcher) -> None:
        super().__init__(config)
        self._config, self._launcher = config, launcher
        self._notes: list[str] = []  # none until the notebook is loaded
        self._running: Check | None = None
        self.gives_verdicts = not any(config.getoption(name, None) for name in DEBUGGING)

    def suite_of(self, path: Path) -> tuple[Path, list[Check]] | None:
        is_suite = path.parent == self._config.rootpath / "tests" / "public"
        return (self._config.rootpath, self._exam.checks) if is_suite else None

    def fixture_for(self, path: Path, check: Check | None) -> Student:
        return self._judge.begin(Verdict(check=check)) if check else self._judge.unscripted()

    def verdict_on(self, check: Check) -> Verdict:
        self._running = check
        (verdict,) = self._judge.run([check])
        self._running = None
        return verdict

    def pytest_terminal_summary(self, terminalreporter: Any, exitstatus: int) -> None:
        if self._running and exitstatus == pytest.ExitCode.INTERRUPTED:
            terminalreporter.write_line(
                f"\nStopped in {self._running.question.id}, before all checks had run."
            )
        elif self._notes:
            terminalreporter.write_line(printable("\n".join(["", *self._notes, self._summary()])))

    def _summary(self) -> str:
        homework, verdicts = self._exam.homework, list(self._judge.verdicts.values())
        if not (left := len(self._exam.checks) - len(verdicts)):
            return Scorecard(homework, verdicts, (), homework.hidden_checks).summary()
        others = f"The homework has {left} more public check{'s' * (left > 1)}, which did not run."
        return f"{Scorecard(homework, verdicts).summary()} {others}" if verdicts else ""

    @cached_property
    def _exam(self) -> Exam:
        return Exam.load(self._config.rootpath)

    @cached_property
    def _judge(self) -> Judge:
        """Not before the first check, so that pytest collects while the workers' interpreter starts."""
        folder, exam = self._config.rootpath, self._exam
        try:
            submission = _submission(folder, self._config.getoption("notebook"), exam)
        except Refusal as refusal:
            pytest.exit(str(refusal), pytest.ExitCode.USAGE_ERROR)
        files = {**submission.files, **handout_files(folder, exam.homework)}
        self._config.add_cleanup((closing := ExitStack()).close)
        answers = closing.enter_context(RemoteAnswers(self._launcher, exam.homework, submission.cells, files))
        self._notes = [f"Checked {submission.name}, as last saved.", *answers.load()]
        return Judge(exam, answers)


def _submission(folder: Path, chosen: Path | None, exam: Exam) -> Submission:
    path = chosen.resolve() if chosen else find_notebook(folder, exam.homework)
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    return choose(path.parent, [path.name, *files_beside(path, exam.homework)], exam.homework)
