"""Run a slightly changed copy of an answer, for a hint. It must leave no trace, even in a live notebook."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

MAX_LINES = 500_000  # that one call may run


class Endless(BaseException):
    """Not an Exception, which the loop itself might catch."""


@lru_cache(1)  # a check calls each edit several times
def compiled(source: str) -> CodeType:
    return compile(source, "<edited>", "exec", dont_inherit=True)


def defined(source: str, name: str, namespace: dict[str, Any]) -> Any:
    """The notebook keeps its own definition."""
    scope: dict[str, Any] = {}
    exec(compiled(source), namespace, scope)
    return scope[name]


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
