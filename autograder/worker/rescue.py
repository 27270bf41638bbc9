"""A second reading of a submission, for a check that fails after Run All.

It runs only what the answers need, and forgives: a statement below an error runs too, a cell that was moved
up runs again at the end, a function or module that scratch work overwrote comes back, and a file of the
student's is imported for what works in it.
"""

import builtins
import os
import sys
from collections.abc import Collection
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from autograder.worker.loader import Loader, is_usable, left_running
from autograder.worker.statements import Statement, read_cell

LIBRARIES = [vars(module) for module in (builtins, os, np, np.random)]
DATA = (type(None), int, float, str, list, tuple, dict, set, range, np.generic, np.ndarray)


class Rescue:
    def __init__(self, loader: Loader, unreached: Collection[int]) -> None:
        self._loader, self._namespace, self._unreached = loader, loader.namespace, unreached
        self._left_by_jupyter: dict[str, Any] = {}  # which no rescued statement may replace
        self._last_usable = {name: value for name, value in vars(builtins).items() if callable(value)}
        self._last_bound: dict[str, int] = {}

    def run_all(self, statements: list[Statement]) -> None:
        early = [statement for statement in statements if isinstance(self._run(statement), NameError)]
        while early := [s for s in early if all(self._last_bound.get(name, -1) < s.id for name in s.binds)]:
            still = [statement for statement in early if isinstance(self._run(statement), NameError)]
            if still == early:
                break
            early = still
        self._namespace.update(self._left_by_jupyter)
        for name, value in self._last_usable.items():
            if name in self._last_bound and isinstance(self._namespace.get(name), DATA):
                self._namespace[name] = value

    def _run(self, statement: Statement) -> BaseException | None:
        if statement in self._loader.checkpoints.statements:
            self._namespace.update(self._left_by_jupyter)
            self._loader.checkpoints.passed(statement)
            return None
        is_reached, left = statement.id not in self._unreached, self._left_by_jupyter
        if is_reached:
            self._namespace.update(left)
        patched = [(scope, name, scope.get(name)) for scope in LIBRARIES for name in statement.patches]
        error = self._loader.run(statement)
        self._loader.checkpoints.passed(statement)
        for scope, name, original in patched:
            if callable(original) and not callable(scope.get(name)):
                scope[name] = original
        if is_reached:
            names = left.keys() - statement.binds if statement.is_stub else left.keys() | statement.binds
            self._left_by_jupyter = {name: self._namespace[name] for name in names & self._namespace.keys()}
        for name in () if error else statement.binds:
            self._last_bound[name] = statement.id
            if is_usable(value := self._namespace.get(name)):
                self._last_usable[name] = value
        return error


def could_mend(loader: Loader, needed: Collection[Statement]) -> bool:
    """Whether a rescue might make the answers return other values than they do after this load."""
    troubled = {*loader.unreached, *loader.notes}
    once_usable = (name for statement in needed for name in statement.binds & loader.once_usable)
    patches = {name for statement in needed for name in statement.patches}
    return (
        any(statement.id in troubled for statement in needed)
        or any(isinstance(loader.namespace.get(name), DATA) for name in once_usable)
        or any(not callable(scope[name]) for scope in LIBRARIES for name in patches & scope.keys())
        or any(left_running())
    )


def has_own_modules() -> bool:
    """An answer may import one only when it is called, and meet an error that a rescue forgives."""
    try:
        return any(name.endswith(".py") for name in os.listdir())
    except OSError:
        return True


def forgive_own_modules() -> None:
    folder = os.getcwd()
    sys.path_importer_cache[folder] = FileFinder(folder, (_ForgivingLoader, [".py"]))


class _ForgivingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """As in Python, nothing below an error replaces what stands above it, except a stub."""
        namespace, stopped, written = vars(module), False, set[str]()
        for statement in read_cell(0, self.path, Path(self.path).read_text("utf-8-sig", "replace")):
            if not (stopped and statement.binds & written):
                try:
                    eval(statement.code or "", namespace)  # without code, a SyntaxError again
                except (Exception, SystemExit):
                    stopped = True
                written |= set() if stopped or statement.is_stub else statement.binds
