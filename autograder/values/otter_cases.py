"""Run one case of an otter test file: a doctest, or a function of the student's globals."""

import ast
import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from textwrap import indent
from typing import Any

from autograder.values.arrays import clip
from autograder.values.comparisons import ADAPT, NOTE, READ, Operands, instrument
from autograder.values.signatures import signature_of

FILE = "<test>"
MAX_SHOWN = 1500
# What numpy 2 prints for a scalar. numpy 1 printed the value alone, and tests were recorded under both.
NUMPY_BOOLEAN = re.compile(r"\bnp\.(True|False)_")
NUMPY_SCALAR = re.compile(r"""\bnp\.(?:u?int\d+|float\d+|str_)\(('[^'\n]*'|"[^"\n]*"|[^()\n]*)\)""")
QUALIFIER = re.compile(r"^(?:[\w<>]+\.)+")


def _same(value: Any) -> Any:
    return value


class CaseRunner:
    def __init__(
        self, scope: dict[str, Any], adapt: Callable[[Any], Any] = _same, read: Callable[[Any], Any] = _same
    ) -> None:
        """`scope` becomes the case's globals. Functions go through `adapt`, and values through `read`."""
        self._operands = Operands()
        self._scope = scope
        scope.update({ADAPT: adapt, READ: read, NOTE: self._operands.note})

    def doctest(self, source: str) -> str:
        """What is wrong, or "" for a pass."""
        import doctest

        above: list[str] = []
        for example in doctest.DocTestParser().get_examples(source):
            flags = sum(flag for flag, is_on in example.options.items() if is_on)
            if flags & doctest.SKIP:
                continue
            got, error = self._evaluate(example.source)
            want = example.want
            if error and example.exc_msg:
                got, want = _summary(error) + "\n", QUALIFIER.sub("", example.exc_msg)
                if flags & doctest.IGNORE_EXCEPTION_DETAIL:
                    got, want = (re.split("[:\n]", text)[0] for text in (got, want))
                error = None
            agree = doctest.OutputChecker().check_output
            if error or not (agree(want, got, flags) or agree(_plain(want), _plain(got), flags)):
                problem = self._raised(example.source, error) if error else self._differs(example, want, got)
                return "\n".join([problem, *["After:", _block("".join(above))] * bool(above)])
            above.append(example.source)
        return ""

    def function(self, source: str, name: str, globals_: Mapping[str, Any]) -> str:
        """`source` defines the function `name`. What is wrong, or "" for a pass."""
        tree = ast.parse(source)
        try:
            with _printing():
                self._scope["test_case"] = lambda *args, **kwargs: lambda function: function
                exec(compile(instrument(ast.parse(source)), FILE, "exec"), self._scope)
                test = self._scope[name]
                names = signature_of(test).parameters
                test(**{key: globals_ if key == "env" else globals_.get(key) for key in names})
        except BaseException as error:
            if not _is_failure(error):
                raise
            return self._raised(_failed_statement(tree, error), error)
        return ""

    def _evaluate(self, source: str) -> tuple[str, BaseException | None]:
        self._operands.clear()
        try:
            with _printing() as printed:
                exec(compile(instrument(ast.parse(source, FILE, "single")), FILE, "single"), self._scope)
        except BaseException as error:
            if not _is_failure(error):
                raise
            return "", error
        text = printed.getvalue()
        return text + "\n" * (text[-1:] not in ("", "\n")), None

    def _differs(self, example: Any, want: str, got: str) -> str:
        source = example.source.strip()
        if {_plain(want), _plain(got)} == {"True\n", "False\n"}:
            verdict = "does not hold" if "True" in want else "holds, but should not"
            return "\n".join([f"This {verdict}: {source}", *self._operands.lines()])
        if max(want.count("\n"), got.count("\n"), source.count("\n") + 1) <= 1:
            return f"{source} gives {_block(got).strip()}, expected {_block(want).strip()}."
        return f"{source}\ngives:\n{_block(got)}\nexpected:\n{_block(want)}"

    def _raised(self, source: str, error: BaseException) -> str:
        source = source.strip()
        if isinstance(error, AssertionError) and source.startswith("assert"):
            claim = f"This does not hold: {source.removeprefix('assert').strip()}"
            said = [clip(str(error), MAX_SHOWN)] * (str(error) not in source)
            return "\n".join([claim, *self._operands.lines(), *said])
        # An error of the student's code comes with its lines in their notebook.
        return f"{source}\n{getattr(error, 'explanation', '') or 'raised ' + _summary(error)}".strip()


@contextmanager
def _printing() -> Iterator[io.StringIO]:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()), warnings.catch_warnings():
        hook, sys.displayhook = sys.displayhook, sys.__displayhook__
        try:
            yield printed
        finally:
            sys.displayhook = hook


def _is_failure(error: BaseException) -> bool:
    """pytest's own failure is no Exception. It is known by name, so that pytest need not be imported."""
    return isinstance(error, Exception | SystemExit) or type(error).__name__ == "Failed"


def _failed_statement(tree: ast.Module, error: BaseException) -> str:
    line, frame = 0, error.__traceback__
    while frame:
        line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == FILE else line
        frame = frame.tb_next
    around = [
        n for n in ast.walk(tree) if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)
    ]
    return ast.unparse(around[-1]) if around else ""


def _summary(error: BaseException) -> str:
    return clip(": ".join(filter(None, [type(error).__name__, str(error)])), MAX_SHOWN)


def _plain(text: str) -> str:
    if text.startswith(("'", '"')):
        return text
    return NUMPY_SCALAR.sub(r"\1", NUMPY_BOOLEAN.sub(r"\1", text))


def _block(text: str) -> str:
    return indent(clip(text.rstrip(), MAX_SHOWN) or "nothing", "    ")
