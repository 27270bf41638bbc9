"""Run a slightly changed copy of an answer, for a hint. It must leave no trace, even in a live notebook."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from autograder.worker.plan import REACH_OUTSIDE
from autograder.worker.statements import names_used

MAX_LINES = 500_000  # that one call may run
LIBRARIES = {"collections", "itertools", "math", "numpy", "operator", "random", "scipy", "statistics"}
UNCHANGING = (type(None), int, float, complex, str, bytes, range, frozenset)
EFFECTS = {*REACH_OUTSIDE, "input", "display", "breakpoint", "exit", "quit", "plot", "show"}


class Endless(BaseException):
    """Not an Exception, which the loop itself might catch."""


def defined(source: str, name: str, namespace: dict[str, Any]) -> Any:
    """The notebook keeps its own definition."""
    scope: dict[str, Any] = {}
    exec(compile(source, "<edited>", "exec", dont_inherit=True), namespace, scope)
    return scope[name]


def only_computes(source: str, name: str, namespace: dict[str, Any]) -> bool:
    """Whether it reaches nothing that could change, be written or be shown, its helpers included."""
    pending, seen = [compile(source, "<edited>", "exec", dont_inherit=True)], {name, "__name__"}
    while pending:
        code = pending.pop()
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for kind, word in names_used(code):
            if kind == "sets" or word in EFFECTS or (kind == "modules" and not _is_library(word)):
                return False
            if kind == "reads" and word not in seen:
                seen.add(word)
                value = namespace.get(word)
                if isinstance(value, FunctionType) and value.__globals__ is namespace:
                    pending.append(value.__code__)
                    value = (*(value.__defaults__ or ()), value.__closure__, value.__kwdefaults__)
                if not _is_harmless(value):
                    return False
    return True


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in LIBRARIES


def _is_harmless(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_harmless, value))
    if isinstance(value, ModuleType):
        return _is_library(value.__name__)
    if callable(value):
        return _is_library(getattr(value, "__module__", type(value).__module__))
    return isinstance(value, UNCHANGING)


@contextmanager
def contained(namespace: dict[str, Any]) -> Iterator[None]:
    """Silent, and with an end to every loop."""
    lines_left = MAX_LINES

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal lines_left
        if (lines_left := lines_left - 1) < 0:
            raise Endless
        return count if frame.f_globals is namespace else None

    before = sys.gettrace()
    with redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sys.settrace(count)
        try:
            yield
        finally:
            sys.settrace(before)
