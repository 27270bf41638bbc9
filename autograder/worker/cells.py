"""Parse a cell into top-level statements, with IPython's own transformer for its syntax."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from autograder.worker.shell import IDLE_MAGICS, Commands

MAY_BE_IPYTHON = re.compile(r"[%!?]|>>>|In \[|\A\s*[ \t]\S|(?m:^\s*[,;/])")
PROMPT = re.compile(r"(?m)^\s*In \[\d+\]: ")  # which Python would read as an annotation
# Alone in a cell, a line magic needs no percent sign.
AUTOMAGIC = re.compile(
    r"(?:(?:cd|run|pip|conda|ls|mkdir|matplotlib|load_ext|env|time) +[\w./~'\"-].*|ls|pwd)"
)
CONTINUES_BLOCK = re.compile(r"[\s#)\]}]|$|(?:else|elif|except|finally)\b")
STARTS_DEFINITION = re.compile(r"def |class |@")
MAX_JOINED_BLOCKS = 200
PARSE_ERRORS = (SyntaxError, ValueError, RuntimeError, MemoryError)


class Broken(NamedTuple):
    """A block that Python cannot read. Jupyter runs nothing of its cell."""

    lineno: int
    message: str
    defines: frozenset[str]


def parse_cell(source: str) -> list[ast.stmt | Broken]:
    """Line numbers are those of `source`."""
    if AUTOMAGIC.fullmatch(source.strip()):
        source = source.replace(source.strip(), f"%{source.strip()}")
    try:
        statements: list[ast.stmt | Broken] = [*_parse(source).body]
    except PARSE_ERRORS as error:
        statements = list(_parse_blocks(source.split("\n")))
        if not any(isinstance(statement, Broken) for statement in statements):
            statements.append(_broken(error, 0, source.split("\n"))._replace(defines=frozenset()))
    return [inner for statement in statements for inner in _without_plain_magic(statement)]


def _parse(source: str) -> ast.Module:
    try:
        if not PROMPT.search(source):
            return ast.parse(source)
    except SyntaxError:
        if not MAY_BE_IPYTHON.search(source):
            raise
    from IPython.core.inputtransformer2 import TransformerManager

    dropped_lines = "\n" * source[: len(source) - len(source.lstrip())].count("\n")
    return ast.parse(dropped_lines + TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


def _without_plain_magic(statement: ast.stmt | Broken) -> list[ast.stmt | Broken]:
    """Magics that do nothing here go, and timed code stands for itself, so that its lines have names."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), args)):
            above = "\n" * (statement.lineno - 1)
            match method, [arg.value for arg in args if isinstance(arg, ast.Constant)]:
                case "run_cell_magic", ["time" | "capture", str(options), str(body)] if not options.strip():
                    return parse_cell(f"{above}\n{body}")
                case "run_line_magic", ["time", str(code)] if not code.startswith("--"):
                    return parse_cell(above + code)
                case ("system", [str(command)]) | ("run_cell_magic", ["bash" | "sh", _, str(command)]) if (
                    Commands.runs(command)
                ):
                    return [statement]
                case (("run_line_magic" | "run_cell_magic"), [name, *_]) if name in IDLE_MAGICS:
                    return []
                case ("system", _) | ("run_line_magic", ["load_ext", "autoreload"]):
                    return []
    return [statement]


def _parse_blocks(lines: list[str]) -> Iterator[ast.stmt | Broken]:
    starts = [
        index
        for index, line in enumerate(lines)
        if index == 0 or not (CONTINUES_BLOCK.match(line) or lines[index - 1].startswith("@"))
    ] + [len(lines)]
    block = 0
    while block < len(starts) - 1:
        ends = starts[block + 1 : block + 1 + MAX_JOINED_BLOCKS]
        statements, joined = _parse_shortest(lines, starts[block], ends)
        yield from statements
        block += joined


def _parse_shortest(lines: list[str], start: int, ends: list[int]) -> tuple[list[ast.stmt | Broken], int]:
    """The statements of the fewest blocks that parse: a string or bracket can span several."""
    errors: list[Exception] = []
    for joined, end in enumerate(ends, start=1):
        try:
            return [*ast.increment_lineno(_parse("\n".join(lines[start:end])), start).body], joined
        except PARSE_ERRORS as error:
            errors.append(error)
        is_open = re.search("never closed|triple-quoted|EOF", str(errors[-1]))
        if not is_open or (end < len(lines) and STARTS_DEFINITION.match(lines[end])):
            break
    return [_broken(errors[0], start, lines[start : ends[0]])], 1


def _broken(error: Exception, start: int, lines: list[str]) -> Broken:
    line = start + min(getattr(error, "lineno", None) or 1, len(lines))
    defines = re.findall(r"^\s*(?:def|class)\s+(\w+)|\A(\w+) *=(?!=)", "\n".join(lines), re.MULTILINE)
    return Broken(line, syntax_message(error), frozenset(map("".join, defines)))


def syntax_message(error: Exception) -> str:
    message = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
    return re.sub(r" (\(detected at|on) line \d+\)?", "", message)
