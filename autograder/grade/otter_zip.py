"""Read what `otter generate` wrote as a homework of ours."""

import math
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from autograder.errors import UsageError
from autograder.grade.otter_config import read_config
from autograder.grade.otter_files import read_tests
from autograder.grade.otter_forgeable import helpers_in_worker, why_in_worker
from autograder.grade.otter_names import Handout, model_solutions, resolve_names
from autograder.grade.otter_packages import listed_packages
from autograder.homework import FILE_NAME, MB, Homework, Limits, Question
from autograder.judge.otter_suite import TESTS, OtterTest, among_support_files, has_classes
from autograder.worker.packages import installed, package_name

LIMITS_FILE = "autograder-limits.yaml"
# otter sets none. These leave room for a notebook that loads real data, or trains a model.
LIMITS = Limits(
    call_seconds=120,
    statement_seconds=120,
    run_seconds=1800,
    memory_mb=4096,
    disk_mb=2048,
    result_mb=512,
    output_characters=1_000_000,
    upload_mb=500,
)


class OtterAssignment(NamedTuple):
    homework: Homework
    tests: list[OtterTest]

    def write(self, folder: Path) -> None:
        """All of a bundle's folder but the support files."""
        for name, content in ((FILE_NAME, self.homework), (TESTS, self.tests)):
            (folder / name).write_bytes(msgspec.json.format(msgspec.json.encode(content)))


def name_of(bundle: Path) -> str:
    """Such as hw01, for hw01-autograder_2025_01_01T00_00_00_000000.zip or hw01/dist/autograder.zip."""
    names = [re.sub(r"[-_ ]?autograder.*", "", bundle.stem), *reversed(bundle.resolve().parent.parts[1:])]
    return next((name for name in names if name not in ("", "autograder", "dist")), "assignment")


def read_assignment(source: Path, name: str, handout: Handout | None = None) -> OtterAssignment:
    """`source` is the unzipped zip. `name` is for an assignment whose configuration has none."""
    config, remarks = read_config(source)
    packages = listed_packages(source)
    name = config.assignment_name or name
    _require(packages, name)
    (support := source / "files").mkdir(exist_ok=True)
    tests = read_tests(source / "tests", support)
    with among_support_files(support):
        resolve_names(tests, set(map(package_name, packages)), handout)
    helpers = helpers_in_worker(support.glob("*.py"))
    for test in tests:
        for case in test.cases:
            case.in_worker = why_in_worker(case, test, helpers)
    paths = sorted(p for p in support.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    secret = {support / f"{module.replace('.', '/')}.py" for module in model_solutions(tests)}
    homework = Homework(
        name=re.sub(r"[^\w.-]+", "-", name),
        title=name,
        questions=_questions(tests),
        limits=_limits(support / LIMITS_FILE, sum(path.stat().st_size + MB // 16 for path in paths)),
        hidden_results="after_published" if config.show_hidden else "hidden",
        files=tuple(path.relative_to(support).as_posix() for path in paths if path not in secret),
        packages=tuple(packages),
        otter=config,
        remarks=(*remarks, *_other_versions(packages), *([] if handout else forgeable(tests))),
    )
    return OtterAssignment(homework, tests)


def forgeable(tests: list[OtterTest]) -> list[str]:
    lines = [f"  {case.title} {case.in_worker}" for test in tests for case in test.cases if case.in_worker]
    heading = "These tests can only run inside the submission's process, so as in otter they are forgeable:"
    classes = (
        "Students write classes here. Where a test compares an instance with plain data, the instance may "
        "have the last word, which is forgeable. The report lists those cases by student."
    )
    return ["\n".join([heading, *lines])] * bool(lines) + [classes] * has_classes(tests)


def _questions(tests: list[OtterTest]) -> tuple[Question, ...]:
    questions: dict[str, Question] = {}
    named: set[str] = set()
    for test in sorted(tests, key=_natural_order):
        if test.name in questions:
            raise UsageError(f"Two test files have the name {test.name}, and otter would count only one.")
        questions[test.name] = Question(
            test.name,
            test.name,
            round(math.fsum(case.points for case in test.cases), 6),
            variables=tuple(name for name in test.answers if name not in named),
            all_or_nothing=test.all_or_nothing,
        )
        named.update(test.answers)
    return tuple(questions.values())


def _natural_order(test: OtterTest) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", test.name)]


def _limits(path: Path, support_bytes: int) -> Limits:
    import yaml

    try:
        own = (path.exists() and yaml.safe_load(path.read_bytes())) or {}
        limits = msgspec.convert({**msgspec.to_builtins(LIMITS), **own}, Limits)
    except (yaml.YAMLError, TypeError, msgspec.ValidationError) as error:
        raise UsageError(f"Cannot use {LIMITS_FILE}: {error}") from None
    return replace(limits, disk_mb=limits.disk_mb + support_bytes // MB)


def _require(packages: list[str], name: str) -> None:
    found = installed(packages, with_needs=False)
    if missing := [line for line in packages if not found[package_name(line)]]:
        raise UsageError(
            f"{name} needs {', '.join(map(package_name, missing))}, which this Python lacks. "
            f"Run: pip install {shlex.join(missing)}"
        )


def _other_versions(packages: list[str]) -> list[str]:
    from packaging.requirements import InvalidRequirement, Requirement

    found, others = installed(packages, with_needs=False), []
    for line in packages:
        try:
            if not Requirement(line).specifier.contains(found[package_name(line)].version, prereleases=True):
                others.append(line)
        except InvalidRequirement:
            continue
    advice = f"This Python has other versions than the zip lists. To match: pip install {shlex.join(others)}"
    return [advice] * bool(others)
