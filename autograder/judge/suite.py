"""Find a homework's checks, and what each is worth.

A check is a pytest function that uses the `student` fixture. The engine calls it directly, which
spares every run the start of a pytest session.
"""

import importlib.util
import inspect
import io
import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from msgspec import Struct

from autograder.errors import UsageError
from autograder.homework import Homework, Question
from autograder.values.handles import is_instance
from autograder.values.signatures import signature_of

COURSE_PACKAGES = ("fixtures", "reference")
POINT_PARTS = 10_000


class Check(Struct):
    id: str
    question: Question
    title: str
    hidden: bool
    function: Callable[..., None]
    folder: Path  # in which it runs
    weight: float = 1
    number: str = ""
    points: float = 0
    parameters: dict[str, Any] = {}  # from `parametrize`

    def run(self, student: Any) -> None:
        """As pytest would, with the fixtures that its own file defines."""
        fixtures = {"student": student, **self.parameters}

        def called(function: Callable[..., Any], given: Iterable[str] = ()) -> Any:
            return function(**{name: fixture(name) for name in (*_wanted_by(function), *given)})

        def fixture(name: str) -> Any:
            if name == "capsys" and name not in fixtures:
                fixtures[name] = _Capture(ending.enter_context(redirect_stdout(io.StringIO())))
            elif name not in fixtures:
                make = inspect.unwrap(inspect.unwrap(self.function).__globals__[name])
                if inspect.isgeneratorfunction(make):
                    fixtures[name] = next(steps := called(make))
                    ending.callback(next, steps, None)
                else:
                    fixtures[name] = called(make)
            return fixtures[name]

        with chdir(self.folder), ExitStack() as ending:  # so a file has one name on every route
            called(self.function, self.parameters)


@cache
def _wanted_by(function: Callable[..., Any]) -> list[str]:
    parameters = signature_of(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]


class _Printed(NamedTuple):
    out: str
    err: str = ""


class _Capture(NamedTuple):
    """As much of pytest's `capsys` as there is to have: a worker has one stream for all that it prints."""

    stream: io.StringIO

    def readouterr(self) -> _Printed:
        printed = _Printed(self.stream.getvalue())
        self.stream.seek(self.stream.truncate(0))
        return printed


def suite_file(folder: Path, homework: Homework, hidden: bool) -> Path:
    return folder / "tests" / ("hidden" if hidden else "public") / f"test_{homework.module}.py"


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Make `fixtures` and `reference` mean this folder's, whatever course was imported before."""

    def unload() -> dict[str, ModuleType]:
        candidates = (name for name in sys.modules if name.startswith(COURSE_PACKAGES))
        names = [name for name in candidates if name.partition(".")[0] in COURSE_PACKAGES]
        return {name: sys.modules.pop(name) for name in names}

    before = unload()
    sys.path.insert(0, str(folder))
    for path in [path for path in sys.path_importer_cache if path.startswith(str(folder))]:
        del sys.path_importer_cache[path]  # `invalidate_caches` would import for 8 ms
    for name in (name for name in COURSE_PACKAGES if not (folder / name / "__init__.py").exists()):
        sys.modules[name] = ModuleType(name)  # or any installed package of that name would come first
        sys.modules[name].__path__ = [str(folder / name)]
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(str(folder))
        unload()
        sys.modules.update(before)


def import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}.{path.stem}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module)["isinstance"] = is_instance
    spec.loader.exec_module(module)
    return module


def question_id_of(check_name: str) -> str:
    """Of test_1a_small or TestMoments::test_1a_small. Nothing if it is not named like that."""
    words = check_name.rpartition("::")[2].split("_")
    return words[1].lower() if words[0] == "test" and words[1:] else ""


def load_checks(folder: Path, homework: Homework, only: Callable[[str], object] = bool) -> list[Check]:
    """Public checks in the handout's order, then hidden ones if the folder has them. `only` gets each id."""
    folder = folder.absolute()
    files = {hidden: suite_file(folder, homework, hidden) for hidden in (False, True)}
    with importing_from(folder):
        modules = {hidden: import_file(path) for hidden, path in files.items() if path.exists()}
    found = [
        check for hidden, module in modules.items() for check in _checks_in(module, homework, hidden, folder)
    ]
    checks: list[Check] = []
    for question in homework.questions:
        own = [check for check in found if check.question is question and only(check.id)]
        public, hidden = ([check for check in own if check.hidden == kind] for kind in (False, True))
        share = homework.public_share if question.public_share is None else question.public_share
        share = (share if public else 0) if hidden or homework.hidden_checks.get(question.id) else 1
        points = 0 if question.all_or_nothing else question.points  # then a row of their own has them
        _share_out(public, points * share)
        _share_out(hidden, points * (1 - share))
        for count, check in enumerate(public + hidden, start=1):
            check.number = f"{question.id}.{count}"
            checks.append(check)
    return sorted(checks, key=lambda check: check.hidden)


def _checks_in(module: ModuleType, homework: Homework, hidden: bool, folder: Path) -> Iterator[Check]:
    questions = {question.id.lower(): question for question in homework.questions}
    for name, function, marks in _functions_in(module):
        if question := questions.get(question_id_of(name)):
            title = function.__doc__ or name.partition("test_")[2].replace("_", " ")
            cases = _cases(marks)
            weight = _weight(name, marks)
            for count, case in enumerate(cases, start=1):
                suffix = f" ({count})" if len(cases) > 1 else ""
                check_id = f"{'hidden' if hidden else 'public'}/{name}{suffix}"
                first_line = title.strip().split("\n")[0]
                yield Check(
                    check_id, question, first_line + suffix, hidden, function, folder, weight, parameters=case
                )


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


def _weight(name: str, marks: list[Any]) -> float:
    match next((mark.args for mark in marks if mark.name == "weight"), (1,)):
        case [int() | float() as weight] if 0 < weight < math.inf:
            return weight
    raise UsageError(f"Give the check {name} a weight above 0, as in @pytest.mark.weight(2).")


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
    """By weight, in hundredths where that is possible, adding up to exactly `points`."""
    parts, total = round(points * POINT_PARTS), sum(check.weight for check in checks)
    unit = 100 if parts % 100 == 0 and all(parts * check.weight >= 100 * total for check in checks) else 1
    exact = [parts // unit * check.weight / total + 1e-9 for check in checks]
    left = parts // unit - sum(map(int, exact))
    rounded_up = sorted(range(len(checks)), key=lambda index: -round(exact[index] % 1, 6))[:left]
    for index, check in enumerate(checks):
        check.points = (int(exact[index]) + (index in rounded_up)) * unit / POINT_PARTS
