"""Answers from functions in this very process: a student's live notebook, or the instructor's own code."""

import builtins
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from msgspec.structs import replace

from autograder.homework import Homework
from autograder.values import wire
from autograder.values.link import Link
from autograder.values.messages import Call, CallBack, Code, Outcome, Reading, Replaced, Response, StandIn
from autograder.worker.calling import Caller, Namespace
from autograder.worker.packages import Environment

KERNEL_MODULES = (
    "autograder",
    "ipykernel",
    "google",
)  # what the handout, Jupyter and Colab put in a notebook


class LocalAnswers:
    readings: tuple[Reading, ...] = ("jupyter",)
    is_settled = is_lean = False

    def __init__(self, namespace: Namespace, homework: Homework, like_gradescope: bool = False) -> None:
        """With `like_gradescope`, an answer fails if it uses a package that the autograder lacks."""
        self._environment = Environment(homework.packages, homework.modules)
        self._caller = Caller(
            namespace, homework.callables, homework.variables, self._environment, self._call_back
        )
        self._caller.methods = homework.methods
        self._guard = self._without_other_packages if like_gradescope else nullcontext
        self._link: Link | None = None
        self.namespace, self.folder = namespace, Path.cwd()  # a check runs in a folder of its own
        self.kept = self._caller.kept  # variables that are not to be read as they stand now
        self.uses: dict[str, list[str]] = {}
        self.code: Callable[[], Code] = lambda: Code({})

    def begin_check(self, reading: Reading, fresh: bool, replaced: Replaced | None = None) -> bool:
        self._caller.begin_check()
        return False  # there is no fresher state to go back to

    def call(
        self, call: Call, stand_ins: Mapping[str, StandIn], seconds: float, link: Link | None = None
    ) -> Outcome:
        """Nothing here enforces `seconds`: in a notebook, the stop button does."""
        self._link = link
        args, kwargs = tuple(map(self._inward, call.args)), self._inward(call.kwargs)
        copying = {name: partial(self._stand_in, stand_in) for name, stand_in in stand_ins.items()}
        with self._guard(), chdir(self.folder):
            outcome = self._caller.call(replace(call, args=args, kwargs=kwargs), copying)
        try:
            copy = wire.copy if call.plain else self._outward
            outcome.value, outcome.changed = copy(outcome.value), copy(outcome.changed)
        except Exception as error:
            return self._caller.failure(call.name, error)
        return outcome

    def _inward(self, value: Any) -> Any:
        return wire.copy(value, self._link, self._caller.objects)

    def _outward(self, value: Any) -> Any:
        return wire.copy(value, self._link and self._caller.objects, self._link)

    def _call_back(self, request: CallBack) -> Response:
        assert self._link
        response = self._link.call_back(
            CallBack(request.number, *self._outward((request.args, request.kwargs)))
        )
        return replace(response, result=self._inward(response.result))

    def _stand_in(self, stand_in: StandIn, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The caller may change what it gets, and a recorded result is used again."""
        return self._inward(stand_in(tuple(map(self._outward, args)), self._outward(kwargs)))

    def end_check(self, passed: bool) -> None:
        """A live namespace cannot be reset, but the figures that the check had drawn can go."""
        self._caller.begin_check()

    def notes(self) -> list[str]:
        if lacking := sorted(set(self._foreign_names().values())):
            names, advice = ", ".join(lacking), self._environment.advice
            return [f"You import {names}, which will fail once you hand in, and stop its cell. {advice}"]
        return []

    def _foreign_names(self) -> dict[str, str]:
        """The globals that come from a package that the autograder lacks, each with that package."""
        found = {}
        for name, value in self._caller.namespace.items():
            source = value if isinstance(value, type) or callable(value) else type(value)
            module = value.__name__ if isinstance(value, ModuleType) else getattr(source, "__module__", None)
            if isinstance(module, str) and (package := self._lacking(module)) and not name.startswith("_"):
                found[name] = package
        return found

    def _lacking(self, module: str) -> str:
        package = module.partition(".")[0]
        spec = getattr(sys.modules.get(package), "__spec__", None)
        return package if package not in KERNEL_MODULES and self._environment.lacks(package, spec) else ""

    @contextmanager
    def _without_other_packages(self) -> Iterator[None]:
        namespace, real_import = self._caller.namespace, builtins.__import__

        def guarded_import(name: str, scope: Any = None, *args: Any, **kwargs: Any) -> Any:
            module = real_import(name, scope, *args, **kwargs)
            if scope is namespace and (package := self._lacking(name)):
                _Absent(package).refuse()
            return module

        foreign = self._foreign_names()
        saved = {name: namespace[name] for name in foreign}
        namespace.update({name: _Absent(package) for name, package in foreign.items()})
        builtins.__import__ = guarded_import  # type: ignore[assignment]
        try:
            yield
        finally:
            builtins.__import__ = real_import
            namespace.update(saved)


class _Absent:
    def __init__(self, package: str) -> None:
        self._package = package

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ModuleNotFoundError(f"No module named {self._package!r}", name=self._package)

    __call__ = __getattr__ = __getitem__ = __iter__ = __len__ = refuse
