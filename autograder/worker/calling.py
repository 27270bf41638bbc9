"""Call one of the student's functions and say what came of it.

The worker and a live notebook both answer through here, which is why their verdicts agree.
"""

import itertools
import linecache
import os
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from autograder.values.arrays import clip
from autograder.values.messages import Call, Outcome, StandIn
from autograder.worker.packages import Environment

Namespace = dict[str, Any]

SHOWN_FRAMES = 3
HARNESS = os.path.dirname(os.path.dirname(__file__)) + os.sep
# What code raises when something that it looks for was never set up.
NOT_SET_UP = (NameError, AttributeError, KeyError, ImportError, OSError)
EXPLAINED = {
    SystemExit: "called exit(), which stops the program.",
    RecursionError: "recursed without end, up to Python's recursion limit (RecursionError).",
    BlockingIOError: "started more processes than the limit allows (BlockingIOError).",
    EOFError: "waited for input() (EOFError); nobody can type while grading.",
}


class Caller:
    def __init__(self, namespace: Namespace, functions: Collection[str], environment: Environment) -> None:
        self.namespace, self.functions, self.environment = namespace, functions, environment
        self.remarks: dict[str, str] = {}  # by name: why its last definition did not take
        self._folder = os.getcwd() + os.sep

    def call(self, call: Call, stand_ins: Mapping[str, StandIn]) -> Outcome:
        function = self.namespace.get(call.name)
        if not callable(function):
            return Outcome("missing", problem=self._why_undefined(call.name) or self._missing(call.name))
        try:
            with _replaced(self.namespace, function, stand_ins):
                return Outcome("returned", function(*call.args, **call.kwargs))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return self.failure(call.name, error)

    def failure(self, name: str, error: BaseException) -> Outcome:
        if isinstance(error, MemoryError):
            return Outcome("memory", problem="ran out of memory.")
        if isinstance(error, NotImplementedError):
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            stub = frame.f_code.co_name
            subject = "is" if stub == name else f"calls {stub}, which is"
            problem = f"{subject} not written yet: it raises NotImplementedError."
            return Outcome("stub", problem=self._why_undefined(name) or problem)
        problem = self.describe(error)
        if isinstance(error, NameError) and error.name in self.remarks:
            problem += f"\n{error.name} is missing because of an error in {self.remarks[error.name]}"
        kind = "undefined" if isinstance(error, NOT_SET_UP) else "raised"
        return Outcome(kind, problem=problem, exception=type(error).__name__)  # type: ignore[arg-type]

    def describe(self, error: BaseException) -> str:
        """What was raised, and at which lines of the student's own code."""
        summary = next((text for kind, text in EXPLAINED.items() if isinstance(error, kind)), "")
        summary = summary or "raised " + clip(traceback.format_exception_only(error)[-1].strip())
        if isinstance(error, ModuleNotFoundError):
            summary += f". {self.environment.advice} Hand in any file of your own too."
        places: dict[str, None] = {}
        for frame, line in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            is_helper = file.startswith(self._folder) and not (
                "-packages" in file or file.startswith(HARNESS)
            )
            if (frame.f_globals is self.namespace and frame.f_code is not _forward.__code__) or is_helper:
                places[f"  {place(file, line)}: {clip(linecache.getline(file, line).strip())}"] = None
        return "\n".join([summary, *list(places)[-SHOWN_FRAMES:]])

    def _why_undefined(self, name: str) -> str:
        return f"was not defined, because of an error in {self.remarks[name]}" if name in self.remarks else ""

    def _missing(self, name: str) -> str:
        import difflib

        if name in self.namespace:
            return f"is not a function any more: the name now holds a {type(self.namespace[name]).__name__}."
        others = (
            key for key, value in self.namespace.items() if callable(value) and key not in self.functions
        )
        own = {str(key).lower(): key for key in others}
        if near := difflib.get_close_matches(name.lower(), own, n=1, cutoff=0.7):
            return f"is not defined, but {own[near[0]]} is. Did you mean to call it {name}?"
        return "is not defined. Is its cell still there, and does it run?"


def place(file: str, line: int) -> str:
    name = os.path.basename(file)
    if "ipykernel" in file or name.startswith("<ipython"):
        name = "your cell"
    return f"{name}, line {line}"


@contextmanager
def _replaced(namespace: Namespace, caller: Any, stand_ins: Mapping[str, StandIn]) -> Iterator[None]:
    """Route calls of the given functions to their stand-ins, in the notebook and in the caller's module."""
    scopes = [namespace]
    if getattr(caller, "__globals__", namespace) is not namespace:
        scopes.append(caller.__globals__)
    with ExitStack() as undo:
        for scope, name in itertools.product(scopes, stand_ins):
            own: Any = scope.get(name)
            if isinstance(own, FunctionType) and not own.__closure__:
                # In place, since other names may hold it too: an alias, a default argument, a partial.
                original = FunctionType(own.__code__, own.__globals__, name, own.__defaults__)
                original.__kwdefaults__ = own.__kwdefaults__
                undo.callback(_rewrite, own, own.__code__, own.__kwdefaults__)
                _rewrite(own, _forward.__code__, {"_target": _proxy(name, stand_ins[name], original)})
            else:
                undo.callback(
                    partial(scope.pop, name, None) if own is None else partial(scope.update, {name: own})
                )
                scope[name] = _proxy(name, stand_ins[name], own)
        yield


def _forward(*args: Any, _target: Callable[..., Any], **kwargs: Any) -> Any:
    return _target(*args, **kwargs)


def _rewrite(function: FunctionType, code: CodeType, keyword_defaults: dict[str, Any] | None) -> None:
    function.__code__, function.__kwdefaults__ = code, keyword_defaults


def _proxy(name: str, stand_in: StandIn, own: Any) -> Callable[..., Any]:
    def answered(*args: Any, **kwargs: Any) -> Any:
        if result := stand_in(args, kwargs):
            return result[0]
        if own is None:
            raise NameError(f"name {name!r} is not defined", name=name)
        return own(*args, **kwargs)

    return answered
