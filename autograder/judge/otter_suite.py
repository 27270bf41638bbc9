"""An otter assignment's tests, as they are stored once otter's own classes have read them."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct

TESTS = "otter-tests.json"
# Figures, files and databases are in the submission's process, so a test gets handles to these.
STUDENTS_MODULES = {
    *"""altair duckdb matplotlib mpl_toolkits otter plotly pylab seaborn shutil sqlalchemy sqlite3 tarfile
    zipfile""".split()  # noqa: SIM905
}


class OtterCase(Struct):
    title: str
    source: str
    function: str  # that `source` defines; nothing for a doctest
    hidden: bool
    points: float
    success_message: str
    failure_message: str
    in_worker: str = ""  # why it cannot run in the judge

    def tree(self) -> ast.Module:
        """Without a doctest's examples that Python cannot read."""
        if self.function:
            return ast.parse(self.source)
        import doctest

        tree = ast.Module([], [])
        for example in doctest.DocTestParser().get_examples(self.source):
            try:
                tree.body += ast.parse(example.source).body
            except SyntaxError:
                continue
        return tree


class OtterTest(Struct):
    """One test file, and so one question."""

    name: str
    stem: str  # what `grader.check` calls it
    cases: list[OtterCase]
    all_or_nothing: bool
    definitions: dict[str, str] = {}  # the names that are the judge's own, each with the code that sets it
    answers: list[str] = []  # the names that are the student's
    calls: list[str] = []  # those of them that it calls
    changes_data: bool = False  # it may change a list or a table in place


def is_class_name(name: str) -> bool:
    return bool(re.fullmatch("[A-Z][a-z][A-Za-z0-9]*", name))


def has_classes(tests: Iterable[OtterTest]) -> bool:
    return any(is_class_name(name) for test in tests for name in test.answers)


def is_judges_module(name: str) -> bool:
    """Within `among_support_files`. Never one that merely lies on the path, as a student's file might."""
    package = name.partition(".")[0]
    if package in STUDENTS_MODULES or not (spec := find_spec(package)):
        return False
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return (
        package in sys.stdlib_module_names or "-packages" in place or place.startswith(os.getcwd() + os.sep)
    )


def load_tests(folder: Path) -> list[OtterTest]:
    return msgspec.json.decode((folder / TESTS).read_bytes(), type=list[OtterTest])


@contextmanager
def among_support_files(support: Path) -> Iterator[None]:
    """Tests open and import the instructor's files by relative names."""
    modules, folder = set(sys.modules), str(support.resolve())
    sys.path.append(folder)
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(folder)
        for name in sys.modules.keys() - modules:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(folder):
                del sys.modules[name]
