"""Lets plain `pytest` run a course folder's public and hidden checks, on the reference."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from autograder.build.assignment import Assignment
from autograder.build.check_text import blank_script
from autograder.build.record import first_take
from autograder.build.recorder import Recorder, Spy
from autograder.errors import UsageError
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.student.collect import Checks
from autograder.worker.figures import close_figures


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_ReferenceChecks(config))


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """The checks of a homework whose YAML was deleted."""
    return (_is_suite(collection_path) and not _settings_of(collection_path)) or None


class _ReferenceChecks(Checks):
    def suite_of(self, path: Path) -> tuple[Path, list[Check]] | None:
        if not (_is_suite(path) and (settings := _settings_of(path))):
            return None
        return _assignment(settings).course, _assignment(settings).checks

    def fixture_for(self, path: Path, check: Check | None) -> Student:
        if not (check and (settings := _settings_of(path))):
            raise UsageError("`student` works in a homework's checks, in tests/public/ and tests/hidden/.")
        assignment, exact = _assignment(settings), True
        with suppress(Exception):  # pytest's own run will show what is wrong
            exact = first_take(assignment, check)[0].exact
        close_figures()
        return Recorder(assignment, Spy(assignment), replace(blank_script(check), exact=exact))


def _is_suite(path: Path) -> bool:
    return path.match("tests/public/test_*.py") or path.match("tests/hidden/test_*.py")


def _settings_of(suite: Path) -> Path | None:
    files = (suite.parents[2] / "assignment").glob("*.yaml")
    return next((path for path in files if suite.stem == f"test_{path.stem.replace('-', '_')}"), None)


@cache
def _assignment(settings: Path) -> Assignment:
    try:
        return Assignment(settings.parents[1], settings.stem)
    except UsageError as error:
        raise pytest.Collector.CollectError(str(error)) from None
