"""Lets plain `pytest` run a course folder's public and hidden checks, on the reference."""

from functools import cache
from pathlib import Path

import pytest

from autograder.build.assignment import Assignment
from autograder.build.record import record
from autograder.judge.engine import Judge
from autograder.run.local import LocalAnswers
from autograder.student.collect import CheckFile


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> CheckFile | None:
    course = module_path.parent.parent.parent
    if module_path.parent.name in ("public", "hidden"):
        for path in (course / "assignment").glob("*.yaml"):
            if module_path.stem == f"test_{path.stem.replace('-', '_')}":
                return CheckFile.from_parent(
                    parent, path=module_path, judge=_reference_judge(course, path.stem)
                )
    return None


@cache
def _reference_judge(course: Path, name: str) -> Judge:
    assignment = Assignment(course, name)
    return Judge(record(assignment), LocalAnswers(assignment.namespace(), assignment.homework.signatures))
