"""Compare the checks that the engine found with those that pytest collects, so that none is lost."""

import ast
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.build.assignment import Assignment
from autograder.errors import UsageError
from autograder.judge.suite import question_id_of, suite_file

# Run by a new interpreter, with none of the user's settings or plugins.
COLLECT = """
import json, os, sys, pytest

class Listing:
    def pytest_collection_finish(self, session):
        with open(sys.argv[1], "w") as file:
            json.dump([describe(item) for item in session.items], file)

MARKS = ("parametrize", "weight")

def is_simple(item, name):
    marker = getattr(getattr(item.module, name, None), "_fixture_function_marker", None)
    return marker and not (marker.autouse or marker.params or marker.name)

def describe(item):
    cases = item.callspec.params if hasattr(item, "callspec") else {}
    needs = [f"the mark {mark.name}" for mark in item.iter_markers() if mark.name not in MARKS]
    known = ("student", *cases, *["capsys", "request"] * ("capsys" in item.fixturenames))
    others = (name for name in item.fixturenames if name not in known)
    needs += [f"the fixture {name}" for name in others if not is_simple(item, name)]
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = "::".join([*classes, item.originalname])
    return {"id": f"{item.path.parent.name}/{name}", "needs": needs}

options = "--co -qq --noconftest --import-mode=importlib --assert=plain --rootdir=. -p no:cacheprovider"
sys.exit(pytest.main([*options.split(), "-c", os.devnull, *sys.argv[2:]], [Listing()]))
"""


class _Item(Struct):
    id: str
    needs: list[str]


def checks_left_out(assignment: Assignment) -> list[str]:
    """Lines to print about checks that belong to no question. Raises UsageError for any other difference."""
    homework = assignment.homework
    paths = [suite_file(assignment.course, homework, hidden) for hidden in assignment.suites]
    for path, text in zip(paths, assignment.suites.values(), strict=True):
        _refuse_twins(path, ast.parse(text))
    asked, items = (
        {question.id.lower() for question in homework.questions},
        _collect(assignment.course, paths),
    )
    found = Counter(re.sub(r" \(\d+\)$", "", check.id) for check in assignment.checks)
    collected, unasked = Counter[str](), set[str]()
    for item in items:
        question = question_id_of(item.id.partition("/")[2])
        if question in asked:
            collected[item.id] += 1
            for need in item.needs:
                need = "a setup or teardown function" if "_xunit_" in need else need
                raise UsageError(
                    f"The check {item.id} uses {need}, which grading would ignore. "
                    "The marks are parametrize and weight. The fixtures are `student`, `capsys`, and "
                    "those that the same file defines without autouse or params."
                )
        elif not question or ("::" in item.id and question.isalpha()):
            raise UsageError(f"{item.id} belongs to no question. Name a check like test_1a_what_it_tries.")
        else:
            unasked.add(question)
    for name in sorted((collected - found) | (found - collected)):
        raise UsageError(
            f"pytest collects {collected[name]} of the check {name}, but grading would run {found[name]}. "
            "Write it as a plain function, or as a method of a class named Test..."
        )
    lines = [f"Left out, since the YAML has no such question: the checks of {', '.join(sorted(unasked))}."]
    lines *= bool(unasked)
    others = {f"test_{name.replace('-', '_')}" for name in homework.others}
    for path in paths:
        strays = (stray for stray in path.parent.glob(f"{path.stem}_*.py") if stray.stem not in others)
        lines += [f"Left out, since only {path.name} is read: {stray}" for stray in sorted(strays)]
    return lines


def _collect(course: Path, paths: list[Path]) -> list[_Item]:
    settings = {
        **os.environ,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "",
        "PYTEST_PLUGINS": "",
    }
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "collected.json")
        command = [sys.executable, "-c", COLLECT, str(listing), *map(str, paths)]
        run = subprocess.run(
            command, cwd=course, env=settings, capture_output=True, text=True, errors="replace"
        )
        if run.returncode:
            raise UsageError(f"pytest cannot collect the checks:\n{(run.stdout + run.stderr)[-1500:]}")
        return msgspec.json.decode(listing.read_bytes(), type=list[_Item])


def _refuse_twins(path: Path, scope: ast.Module | ast.ClassDef) -> None:
    """Python keeps only the later of two definitions, so pytest never sees the first."""
    lines: dict[str, int] = {}
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name.lower().startswith("test"):
            if lines.setdefault(node.name, node.lineno) != node.lineno:
                raise UsageError(
                    f"{path}, line {node.lineno}: {node.name} replaces the check of that name on line "
                    f"{lines[node.name]}. Rename one."
                )
            if isinstance(node, ast.ClassDef):
                _refuse_twins(path, node)
