"""Read otter's test files with otter's own classes, which also share out the points."""

import ast
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.errors import UsageError
from autograder.judge.otter_suite import OtterCase, OtterTest, among_support_files


def read_tests(tests: Path, support: Path) -> list[OtterTest]:
    paths = sorted(path for path in tests.glob("*.py") if path.name != "__init__.py")
    with _test_classes() as (doctests, functions), among_support_files(support):
        return [_read(path, doctests, functions) for path in paths]


def _read(path: Path, doctests: Any, functions: Any) -> OtterTest:
    try:
        source, names = path.read_text("utf-8-sig"), dict[str, Any]()
        exec(source, names)
        # Before otter 4 there was only this format, and so nothing to name it.
        is_doctest = names.get("OK_FORMAT", True)
        if is_doctest and any(
            suite.get(key) for suite in names["test"]["suites"] for key in ("setup", "teardown")
        ):
            raise ValueError("a suite's `setup` and `teardown` must be empty")
        file = doctests.from_spec(names["test"]) if is_doctest else functions.from_string(source)
        cases = [_case(case, source) for case in file.test_cases]
    except Exception as error:
        raise UsageError(f"otter cannot read tests/{path.name}: {type(error).__name__}: {error}") from None
    return OtterTest(str(file.name), path.stem, cases, bool(file.all_or_nothing))


def _case(case: Any, file: str) -> OtterCase:
    source, function = case.body, ""
    if not isinstance(source, str):
        function = next(name for name, value in source.test_func.__globals__.items() if value is source)
        source = _with_one_case(file, function)
    messages = str(case.success_message or ""), str(case.failure_message or "")
    return OtterCase(str(case.name), source, function, bool(case.hidden), case.points, *messages)


def _with_one_case(file: str, function: str) -> str:
    """Without otter's imports and decorator, and without the other cases, which may be hidden."""
    kept = []
    for node in ast.parse(file).body:
        if isinstance(node, ast.FunctionDef):
            others = [other for other in node.decorator_list if "test_case(" not in ast.unparse(other)]
            if others != node.decorator_list and node.name != function:
                continue
            node.decorator_list = others
        if not ast.unparse(node).startswith(("from otter", "import otter")):
            kept.append(ast.unparse(node))
    return "\n".join(kept)


@contextmanager
def _test_classes() -> Iterator[tuple[Any, Any]]:
    """Importing all of otter takes over a second. These two modules need next to nothing of it."""
    before = set(sys.modules)
    if "otter" not in before:
        spec = importlib.util.find_spec("otter")
        assert spec and spec.origin
        for name in ("otter", "otter.test_files", "otter.utils"):
            sys.modules[name] = ModuleType(name)
            sys.modules[name].__path__ = [str(Path(spec.origin).parents[1].joinpath(*name.split(".")))]
        vars(sys.modules["otter.utils"])["hide_outputs"] = None
    try:
        doctests, functions = (
            importlib.import_module(f"otter.test_files.{kind}_test") for kind in ("ok", "exception")
        )
        vars(sys.modules["otter.test_files"])["test_case"] = functions.test_case
        vars(sys.modules["otter"])["test_files"] = sys.modules["otter.test_files"]
        yield doctests.OKTestFile, functions.ExceptionTestFile
    finally:
        for name in sys.modules.keys() - before:
            if "otter" not in before and name.partition(".")[0] == "otter":
                del sys.modules[name]
