"""pytest items for a file of checks. The engine runs them, so that verdicts are the same everywhere."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from autograder.judge.engine import Judge
from autograder.judge.suite import Check
from autograder.judge.wording import feedback


class CheckFile(pytest.Module):
    def __init__(self, *, judge: Judge, **options: Any) -> None:
        super().__init__(**options)
        self.judge = judge

    def collect(self) -> Iterator[pytest.Item]:
        for check in self.judge.exam.checks:
            suite, _, name = check.id.partition("/")
            if suite == self.path.parent.name:
                yield CheckItem.from_parent(self, name=name, judge=self.judge, check=check)


class CheckItem(pytest.Item):
    def __init__(self, *, judge: Judge, check: Check, **options: Any) -> None:
        super().__init__(**options)
        self.judge, self.check = judge, check

    def runtest(self) -> None:
        (verdict,) = self.judge.run([self.check])
        if not verdict.passed:
            pytest.fail("\n".join([feedback(verdict), verdict.fault or ""]).strip(), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return (
            excinfo.value.msg
            if isinstance(excinfo.value, pytest.fail.Exception)
            else super().repr_failure(excinfo)
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return (
            self.path,
            inspect.getsourcelines(self.check.run.func)[1] - 1,
            f"{self.check.number}  {self.check.title}",
        )
