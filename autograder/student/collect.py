"""What both pytest plugins share: checks as tests, and the `student` fixture."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import pytest

from autograder.judge.running import problem_of, require_completion
from autograder.judge.student import Student, progress_of
from autograder.judge.suite import Check, importing_from
from autograder.judge.verdict import Verdict
from autograder.judge.wording import feedback
from autograder.values.handles import is_instance

CHECK = pytest.StashKey[Check]()


class CheckFile(pytest.Module):
    folder: Path
    checks: dict[str, Check]  # by id

    def collect(self) -> Iterable[Any]:
        with importing_from(self.folder):
            vars(self.obj)["isinstance"] = is_instance
            return super().collect()


class Checks:
    gives_verdicts = False  # the engine runs a check, with its second tries, and pytest shows the verdict

    def __init__(self, config: pytest.Config) -> None:
        config.addinivalue_line(
            "markers", "weight(n): the check's share of its suite's points; the default is 1"
        )
        config.option.importmode = "importlib"  # a public and a hidden file have one name

    def suite_of(self, path: Path) -> tuple[Path, list[Check]] | None:
        """If this is a file of checks: the folder that holds tests/, and the homework's checks."""
        raise NotImplementedError

    def fixture_for(self, path: Path, check: Check | None) -> Student:
        raise NotImplementedError

    def verdict_on(self, check: Check) -> Verdict:
        raise NotImplementedError

    @pytest.fixture
    def student(self, request: pytest.FixtureRequest) -> Iterator[Student]:
        """The student's functions, classes and variables, as attributes, and what a check expects of them."""
        check = request.node.stash.get(CHECK, None)
        with chdir(check.folder if check else Path.cwd()):
            yield (student := self.fixture_for(request.path, check))
        progress_of(student).dialogue.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> CheckFile | None:
        if not (suite := self.suite_of(module_path)):
            return None
        file = CheckFile.from_parent(parent, path=module_path)
        file.folder, file.checks = suite[0], {check.id: check for check in suite[1]}
        return file

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> Generator[None, Any, Any]:
        """Leaves out the checks of a question that the YAML has dropped."""
        items = yield
        if not ((file := collector.getparent(CheckFile)) and isinstance(items, list)):
            return items
        owner = f"{collector.name}::" * (collector is not file)
        for count, item in enumerate(items, start=1):
            if check := file.checks.get(
                f"{file.path.parent.name}/{owner}{name}{f' ({count})' * (len(items) > 1)}"
            ):
                item.stash[CHECK] = check
                item.fixturenames = [] if self.gives_verdicts else item.fixturenames
        return [item for item in items if CHECK in item.stash]

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not (self.gives_verdicts and (check := pyfuncitem.stash.get(CHECK, None))):
            return None
        if not (verdict := self.verdict_on(check)).passed:
            text = [f"{check.number}  {check.title}", feedback(verdict), verdict.fault or ""]
            pytest.fail("\n".join(text).strip(), pytrace=False)
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        student = getattr(item, "funcargs", {}).get("student")
        if not isinstance(student, Student):
            return (yield)
        try:
            yield
            require_completion(student)
        except BaseException as error:
            # pytest explains a plain `assert` better.
            if type(error) is not AssertionError and (problem := problem_of(error, student)):
                item.add_report_section("call", "feedback", problem.message)
            raise
