"""Makes `pytest`, in a student's folder, run the public checks on their saved notebook."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from autograder.errors import Refusal
from autograder.homework import handout_files
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.wording import printable
from autograder.read.submission import Submission, choose
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import open_launcher
from autograder.student.collect import CheckFile
from autograder.student.scorecard import Scorecard
from autograder.student.workfiles import files_beside, find_notebook

SESSION = pytest.StashKey[tuple[Judge, list[str]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--notebook", type=Path, help="the notebook or .py file to check, if not the handout's own"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> CheckFile | None:
    config = parent.config
    if module_path.parent != config.rootpath / "tests" / "public":
        return None
    if SESSION not in config.stash:
        try:
            config.stash[SESSION] = _start(config)
        except Refusal as refusal:
            pytest.exit(str(refusal), pytest.ExitCode.USAGE_ERROR)
    return CheckFile.from_parent(parent, path=module_path, judge=config.stash[SESSION][0])


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if SESSION in config.stash:
        judge, notes = config.stash[SESSION]
        card = Scorecard(judge.exam.homework, list(judge.verdicts.values()))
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
