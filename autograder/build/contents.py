"""What goes into each zip. Both are allowlists: a file that is not named here is not shipped."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from packaging.requirements import Requirement

from autograder.build.assignment import Assignment
from autograder.build.notebooks import as_bytes, notebook
from autograder.build.pins import Pins
from autograder.build.templates import template
from autograder.grade.bundle import RUBRICS
from autograder.grade.examiner import SOLUTION
from autograder.homework import FILE_NAME
from autograder.judge.exam import Exam
from autograder.judge.recording import recording_file
from autograder.judge.suite import suite_file
from autograder.sandbox.launcher import PACKAGE
from autograder.worker.packages import ENGINE_PACKAGES

Files = dict[str, bytes]

ENGINE_FOLDERS = ("values", "worker", "sandbox", "judge", "read", "grade")
GRADING_MODULES = ("__init__.py", "errors.py", "homework.py", *(f"{name}/*.py" for name in ENGINE_FOLDERS))
STUDENT_MODULES = (*GRADING_MODULES, "student/*.py", "student/*.typ")
STUDENT_PACKAGES = (
    "pytest>=8.4",
    "markdown-it-py>=3",
    "nh3>=0.3",
    "pillow>=10.1",
    "math-core>=0.9,<0.10",
    'typst>=0.14; sys_platform != "win32" or platform_machine != "ARM64"',
)
PYTEST_SETTINGS = """[pytest]
addopts = -p autograder.student.plugin -p no:cacheprovider --noconftest
pythonpath = .
testpaths = tests/public
"""


def student_files(assignment: Assignment, exam: Exam) -> Files:
    requirements = {Requirement(line).name: line for line in (*ENGINE_PACKAGES, *STUDENT_PACKAGES)}
    others = [line for line in assignment.settings.packages if line not in requirements]
    return {
        f"{assignment.name}.ipynb": as_bytes(notebook(assignment, solved=False)),
        **{name: text.encode() for name, text in assignment.handout.files.items()},
        "README.md": template("student_readme.md", homework=exam.homework).encode(),
        "requirements.txt": _lines([*requirements.values(), *others]),
        "pytest.ini": PYTEST_SETTINGS.encode(),
        **_harness(STUDENT_MODULES),
        **_public_part(assignment, exam),
    }


def grading_files(assignment: Assignment, exam: Exam) -> Files:
    files = {
        SOLUTION: assignment.solution.encode(),
        RUBRICS: msgspec.json.encode(assignment.settings.rubrics),
        **_public_part(assignment, exam),
        **_suite(assignment, exam, hidden=True),
        **{name: (assignment.course / name).read_bytes() for name in assignment.settings.hidden_files},
    }
    return {**files, **engine_files(assignment.pins)}


def engine_files(pins: Pins) -> Files:
    return {"requirements.txt": _lines(pins.lines), **_harness(GRADING_MODULES)}


def _public_part(assignment: Assignment, exam: Exam) -> Files:
    return {
        FILE_NAME: msgspec.json.format(msgspec.json.encode(exam.homework)),
        "fixtures/__init__.py": b"",
        **{name: (assignment.course / name).read_bytes() for name in assignment.settings.files},
        **_suite(assignment, exam, hidden=False),
    }


def _suite(assignment: Assignment, exam: Exam, hidden: bool) -> Files:
    checks, recording = (
        find(Path(), exam.homework, hidden).as_posix() for find in (suite_file, recording_file)
    )
    if not (assignment.course / checks).exists():
        return {}
    return {checks: (assignment.course / checks).read_bytes(), recording: exam.recording.dump(hidden)}


def _harness(patterns: Iterable[str]) -> Files:
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    paths.remove(PACKAGE / "grade/otter_plugin.py")  # otter loads it from the installed package
    return {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in paths}


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
