"""Find a homework's checks, and what each is worth.

A check is a pytest function that takes the `student` fixture. The engine calls it directly, which
spares every run the start of a pytest session.
"""

import importlib.util
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from autograder.errors import UsageError
from autograder.homework import Homework, Question

COURSE_PACKAGES = ("fixtures", "reference")
POINT_PARTS = 10_000


class Check(Struct):
    id: str
    question: Question
    title: str
    hidden: bool
    run: partial[None]
    number: str = ""
    points: float = 0


def suite_file(folder: Path, homework: Homework, hidden: bool) -> Path:
    return folder / "tests" / ("hidden" if hidden else "public") / f"test_{homework.module}.py"


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Make `fixtures` and `reference` mean this folder's, whatever course was imported before."""

    def unload() -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.partition(".")[0] in COURSE_PACKAGES]
        return {name: sys.modules.pop(name) for name in names}

    before = unload()
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        unload()
        sys.modules.update(before)


def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}.{path.stem}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def question_id_of(check_name: str) -> str:
    if not check_name.startswith("test_"):
        raise UsageError(f"{check_name} belongs to no question. Name a check like test_1a_what_it_tries.")
    return check_name.split("_")[1].lower()


def load_checks(folder: Path, homework: Homework) -> list[Check]:
    """Public checks in the handout's order, then hidden ones if the folder has them."""
    files = {hidden: suite_file(folder, homework, hidden) for hidden in (False, True)}
    with importing_from(folder):
        modules = {hidden: import_file(path) for hidden, path in files.items() if path.exists()}
    checks: list[Check] = []
    for question in homework.questions:
        public, hidden = (list(_checks_in(modules.get(kind), question, kind)) for kind in (False, True))
        share = homework.public_share if hidden or homework.hidden_checks.get(question.id) else 1
        _share_out(public, question.points * share)
        _share_out(hidden, question.points * (1 - share))
        for count, check in enumerate(public + hidden, start=1):
            check.number = f"{question.id}.{count}"
            checks.append(check)
    return sorted(checks, key=lambda check: check.hidden)


def _checks_in(module: ModuleType | None, question: Question, hidden: bool) -> Iterator[Check]:
    for name, function in vars(module).items() if module else ():
        is_check = name.startswith("test") and getattr(function, "__globals__", None) is vars(module)
        if is_check and question_id_of(name) == question.id.lower():
            title = (function.__doc__ or name.removeprefix("test_").replace("_", " ")).strip().split("\n")[0]
            cases = _cases(function)
            for count, case in enumerate(cases, start=1):
                suffix = f" ({count})" if len(cases) > 1 else ""
                check_id = f"{'hidden' if hidden else 'public'}/{name}{suffix}"
                yield Check(check_id, question, title + suffix, hidden, partial(function, **case))


def _cases(function: Any) -> list[dict[str, Any]]:
    """The keyword arguments of each run that pytest.mark.parametrize asks for."""
    choices = []
    for mark in getattr(function, "pytestmark", ()):
        if mark.name != "parametrize":
            raise UsageError(f"{function.__name__}: of pytest's marks, a check can use only parametrize.")
        names, rows = mark.args
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        rows = [row.values if hasattr(row, "marks") else [row] if len(names) == 1 else row for row in rows]
        choices.append([list(zip(names, row, strict=True)) for row in rows])
    return [dict(itertools.chain(*choice)) for choice in itertools.product(*choices)]


def _share_out(checks: list[Check], points: float) -> None:
    """Equal shares in hundredths where that is possible, adding up to exactly `points`."""
    parts = round(points * POINT_PARTS)
    unit = 100 if parts % 100 == 0 and parts >= 100 * len(checks) else 1
    for index, check in enumerate(checks):
        each, extra = divmod(parts // unit, len(checks))
        check.points = (each + (index < extra)) * unit / POINT_PARTS
