"""Lets plain `pytest` run a course folder's public and hidden checks, on the reference."""

from functools import cache
from pathlib import Path

import pytest

from autograder.build.assignment import Assignment
from autograder.build.record import record
from autograder.judge.engine import Judge
from autograder.student.collect import CheckFile
from autograder.worker.local import LocalAnswers


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """The checks of a homework whose YAML was deleted."""
    return (_is_suite(collection_path) and not _settings_of(collection_path)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> CheckFile | None:
    if _is_suite(module_path) and (settings := _settings_of(module_path)):
        judge = _reference_judge(settings.parents[1], settings.stem)
        return CheckFile.from_parent(parent, path=module_path, judge=judge)
    return None


def _is_suite(path: Path) -> bool:
    return path.match("tests/public/test_*.py") or path.match("tests/hidden/test_*.py")


def _settings_of(suite: Path) -> Path | None:
    files = (suite.parents[2] / "assignment").glob("*.yaml")
    return next((path for path in files if suite.stem == f"test_{path.stem.replace('-', '_')}"), None)


@cache
def _reference_judge(course: Path, name: str) -> Judge:
    assignment = Assignment(course, name)
    return Judge(record(assignment), LocalAnswers(assignment.namespace(), assignment.homework))
