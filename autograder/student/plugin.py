"""Makes `pytest`, in a student's folder, run the public checks on their saved notebook."""

from contextlib import ExitStack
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
from autograder.sandbox.launcher import open_launcher
from autograder.student.collect import Checks
from autograder.student.scorecard import Scorecard
from autograder.student.workfiles import files_beside, find_notebook

DEBUGGING = ("usepdb", "trace", "showlocals", "setupshow")  # these options need pytest's own run of a check
SESSION = pytest.StashKey[tuple[Judge, list[str]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--notebook", type=Path, help="the notebook or .py file to check, if not the handout's own"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_StudentsChecks(config))


class _StudentsChecks(Checks):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._config = config
        self.gives_verdicts = not any(config.getoption(name, None) for name in DEBUGGING)

    def suite_of(self, path: Path) -> tuple[Path, list[Check]] | None:
        is_suite = path.parent == self._config.rootpath / "tests" / "public"
        return (self._config.rootpath, self._judge.exam.checks) if is_suite else None

    def fixture_for(self, path: Path, check: Check | None) -> Student:
        if check:
            return self._judge.begin(Verdict(check=check))
        return self._judge.unscripted()

    def verdict_on(self, check: Check) -> Verdict:
        return self._judge.run([check])[0]

    @property
    def _judge(self) -> Judge:
        if SESSION not in self._config.stash:
            try:
                self._config.stash[SESSION] = _start(self._config)
            except Refusal as refusal:
                pytest.exit(str(refusal), pytest.ExitCode.USAGE_ERROR)
        return self._config.stash[SESSION][0]


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if SESSION in config.stash:
        judge, notes = config.stash[SESSION]
        homework, is_whole = judge.exam.homework, len(judge.verdicts) == len(judge.exam.checks)
        card = Scorecard(
            homework, list(judge.verdicts.values()), (), homework.hidden_checks if is_whole else ()
        )
        terminalreporter.write_line(printable("\n".join(["", *notes, card.summary()])))


def _start(config: pytest.Config) -> tuple[Judge, list[str]]:
    closing = ExitStack()
    config.add_cleanup(closing.close)
    launcher = closing.enter_context(open_launcher())
    exam = Exam.load(config.rootpath)
    submission = _submission(config.rootpath, config.getoption("notebook"), exam)
    files = {**submission.files, **handout_files(config.rootpath, exam.homework)}
    answers = closing.enter_context(RemoteAnswers(launcher, exam.homework, submission.cells, files))
    return Judge(exam, answers), [f"Checked {submission.name}, as last saved.", *answers.load()]


def _submission(folder: Path, chosen: Path | None, exam: Exam) -> Submission:
    path = chosen.resolve() if chosen else find_notebook(folder, exam.homework)
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    return choose(path.parent, [path.name, *files_beside(path, exam.homework)], exam.homework)
