"""Makes `pytest`, in a student's folder, run the public checks on their saved notebook."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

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


class _Session(NamedTuple):
    judge: Judge
    answers: RemoteAnswers
    file: str


class SavedChecks(Checks):
    def __init__(self, config: pytest.Config, launcher: Launcher) -> None:
        super().__init__(config)
        self._config, self._launcher = config, launcher
        self._session: _Session | None = None
        self.gives_verdicts = not any(config.getoption(name, None) for name in DEBUGGING)

    def suite_of(self, path: Path) -> tuple[Path, list[Check]] | None:
        is_suite = path.parent == self._config.rootpath / "tests" / "public"
        return (self._config.rootpath, self._opened().judge.exam.checks) if is_suite else None

    def fixture_for(self, path: Path, check: Check | None) -> Student:
        judge = self._loaded_judge()
        return judge.begin(Verdict(check=check)) if check else judge.unscripted()

    def verdict_on(self, check: Check) -> Verdict:
        return self._loaded_judge().run([check])[0]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._session:
            judge, answers, file = self._session
            homework, is_whole = judge.exam.homework, len(judge.verdicts) == len(judge.exam.checks)
            hidden = homework.hidden_checks if is_whole else ()
            card = Scorecard(homework, list(judge.verdicts.values()), (), hidden)
            lines = ["", f"Checked {file}, as last saved.", *answers.load(), card.summary()]
            terminalreporter.write_line(printable("\n".join(lines)))

    def _loaded_judge(self) -> Judge:
        """Not before the first check, so that pytest collects while the workers' interpreter starts."""
        judge, answers, _ = self._opened()
        answers.load()
        return judge

    def _opened(self) -> _Session:
        if self._session is None:
            folder = self._config.rootpath
            try:
                exam = Exam.load(folder)
                submission = _submission(folder, self._config.getoption("notebook"), exam)
            except Refusal as refusal:
                pytest.exit(str(refusal), pytest.ExitCode.USAGE_ERROR)
            files = {**submission.files, **handout_files(folder, exam.homework)}
            self._config.add_cleanup((closing := ExitStack()).close)
            answers = RemoteAnswers(self._launcher, exam.homework, submission.cells, files)
            closing.enter_context(answers).prepare()
            self._session = _Session(Judge(exam, answers), answers, submission.name)
        return self._session


def _submission(folder: Path, chosen: Path | None, exam: Exam) -> Submission:
    path = chosen.resolve() if chosen else find_notebook(folder, exam.homework)
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    return choose(path.parent, [path.name, *files_beside(path, exam.homework)], exam.homework)
