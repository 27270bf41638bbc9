"""The globals in which a submission runs, and the repair of what its scratch work breaks in them."""

import builtins
import os
import sys
from collections.abc import Set
from types import ModuleType
from typing import Any

import numpy as np

from autograder.worker.calling import Namespace

# Modules that only a live notebook needs, and that Gradescope does not have.
NOTEBOOK_MODULES = ("autograder.student.grader", "IPython.display")
LIBRARY_FUNCTIONS = [
    (vars(module), name, value)
    for module in (builtins, os, np, np.random)
    for name, value in vars(module).items()
    if callable(value)
]


class Inert:
    """Takes the place of `grader` and of IPython, which have nothing to do while grading."""

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        return self

    def __enter__(self) -> None:
        return None

    def __exit__(self, *error: object) -> None:
        return None


def fresh_namespace() -> Namespace:
    for name in NOTEBOOK_MODULES:
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name])["__getattr__"] = _inert_attribute
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(dict.fromkeys(("grader", "get_ipython", "display"), Inert()), __folder__=os.getcwd())
    return vars(main)


def _inert_attribute(name: str) -> Inert:
    if name.startswith("__"):
        raise AttributeError(name)
    return Inert()


class Repairs:
    """Undoes `sum = 0`, `random = rng.random()`, `np.mean = 3`, or a result stored under its function's name.

    A function that was replaced by another function stays replaced: the answers may rely on that.
    """

    def __init__(self, namespace: Namespace, called: Set[str], needed: Set[str]) -> None:
        self._namespace, self._called, self._needed = namespace, called, needed
        self._last_usable = {name: vars(builtins)[name] for name in called & vars(builtins).keys()}

    def note(self, bound: Set[str]) -> None:
        for name in self._needed if "*" in bound else self._needed & bound:
            if self._is_usable(name):
                self._last_usable[name] = self._namespace[name]

    def restore_names(self) -> None:
        self._namespace.update({n: value for n, value in self._last_usable.items() if not self._is_usable(n)})

    def restore_libraries(self) -> None:
        for scope, name, function in LIBRARY_FUNCTIONS:
            if scope.get(name) is not function and not callable(scope.get(name)):
                scope[name] = function

    def _is_usable(self, name: str) -> bool:
        value = self._namespace.get(name)
        return callable(value) if name in self._called else isinstance(value, ModuleType)
