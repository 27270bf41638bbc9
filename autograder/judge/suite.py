"""Find a homework's checks, and what each is worth.

A check is a pytest function that takes the `student` fixture. The engine calls it directly, which
spares every run the start of a pytest session.
"""

import importlib.util
import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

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
    """Of test_1a_small or TestMoments::test_1a_small. Nothing if it is not named like that."""
    words = check_name.rpartition("::")[2].split("_")
    return words[1].lower() if words[0] == "test" and words[1:] else ""


def load_checks(folder: Path, homework: Homework, only: Callable[[str], object] = bool) -> list[Check]:
    """Public checks in the handout's order, then hidden ones if the folder has them. `only` gets each id."""
    files = {hidden: suite_file(folder, homework, hidden) for hidden in (False, True)}
    with importing_from(folder):
        modules = {hidden: import_file(path) for hidden, path in files.items() if path.exists()}
    found = [check for hidden, module in modules.items() for check in _checks_in(module, homework, hidden)]
    checks: list[Check] = []
    for question in homework.questions:
        own = [check for check in found if check.question is question and only(check.id)]
        public, hidden = ([check for check in own if check.hidden == kind] for kind in (False, True))
        share = homework.public_share if hidden or homework.hidden_checks.get(question.id) else 1
        _share_out(public, question.points * share)
        _share_out(hidden, question.points * (1 - share))
        for count, check in enumerate(public + hidden, start=1):
            check.number = f"{question.id}.{count}"
            checks.append(check)
    return sorted(checks, key=lambda check: check.hidden)


def _checks_in(module: ModuleType, homework: Homework, hidden: bool) -> Iterator[Check]:
    questions = {question.id.lower(): question for question in homework.questions}
    for name, function, marks in _functions_in(module):
        if question := questions.get(question_id_of(name)):
            title = function.__doc__ or name.partition("test_")[2].replace("_", " ")
            cases = _cases(marks)
            for count, case in enumerate(cases, start=1):
                suffix = f" ({count})" if len(cases) > 1 else ""
                check_id = f"{'hidden' if hidden else 'public'}/{name}{suffix}"
                first_line = title.strip().split("\n")[0]
                yield Check(check_id, question, first_line + suffix, hidden, partial(function, **case))


def _functions_in(module: ModuleType) -> Iterator[tuple[str, Any, list[Any]]]:
    """Functions, and the methods of classes named Test..., each with pytest's marks."""
    for name, value in vars(module).items():
        if isinstance(value, type) and name.startswith("Test"):
            for method in dict.fromkeys(key for base in value.__mro__[::-1] for key in vars(base)):
                if method.startswith("test") and callable(function := getattr(value(), method)):
                    yield f"{name}::{method}", function, _marks(function, value)
        elif name.startswith("test") and callable(value):
            yield name, value, _marks(value)


def _marks(*owners: Any) -> list[Any]:
    return [mark for owner in owners for mark in getattr(owner, "pytestmark", ())]


def _cases(marks: list[Any]) -> list[dict[str, Any]]:
    """The keyword arguments of each run that pytest.mark.parametrize asks for."""
    choices = []
    for mark in (mark for mark in marks if mark.name == "parametrize"):
        given = dict(zip(("argnames", "argvalues"), mark.args, strict=False), **mark.kwargs)
        names, rows = given["argnames"], given["argvalues"]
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
