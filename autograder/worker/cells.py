"""Parse a cell into top-level statements as Jupyter would, losing no more than a broken block."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

# These run the rest of their cell, or of their line, as ordinary Python.
TRANSPARENT = ("time", "capture", "prun", "px", "debug", "memit", "snakeviz")
CELL_MAGIC = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+)(.*)")
MAGIC_LINE = re.compile(r"(\s*)([\w.\[\], ]+=\s*)?([%!?])(\w*)\s*(.*)")
HELP_OR_SHELL = re.compile(r"(\s*)(?:[\w.*]+\?\??\s*$|(?:pip|conda|cd|ls|matplotlib) +[\w./~-])")
CONTINUES_BLOCK = re.compile(r"[\s#)\]}]|$|(?:else|elif|except|finally)\b")
STARTS_DEFINITION = re.compile(r"def |class |@")
MAX_JOINED_BLOCKS = 200
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Broken(NamedTuple):
    """A block that Python cannot read."""

    line: int
    message: str
    defines: frozenset[str]


def parse_cell(source: str) -> Iterator[ast.stmt | Broken]:
    """Line numbers are those of `source`."""
    if magic := CELL_MAGIC.match(source):
        name, body = magic[1], source[magic.end() :]
        if name == "writefile" and (words := magic[2].split()):
            source = f"__import__('pathlib').Path({words[-1]!r}).write_text({body[1:]!r}, 'utf-8')"
        elif name in TRANSPARENT:
            yield from parse_cell("\n" * magic[0].count("\n") + body)
            return
        else:
            return
    if source.lstrip().startswith(">>> "):  # Jupyter strips the prompts of pasted code
        source = re.sub(r"(?m)^(>>>|\.\.\.)( |$)", "", source)
    # Its progress bar needs widgets, which only a live notebook has.
    lines = textwrap.dedent(source).replace("from tqdm.notebook import", "from tqdm.auto import").split("\n")
    try:
        statements: list[ast.stmt | Broken] = [*ast.parse("\n".join(lines)).body]
    except PARSE_ERRORS:
        statements = list(_parse_blocks(lines))
    for statement in statements:
        yield from _unwrap_exported_magic(statement)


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
            return [*ast.increment_lineno(_parse_with_magics(lines[start:end]), start).body], joined
        except PARSE_ERRORS as error:
            errors.append(error)
        is_open = re.search("never closed|triple-quoted|EOF", str(errors[-1]))
        if not is_open or (end < len(lines) and STARTS_DEFINITION.match(lines[end])):
            break
    first = errors[0]
    line = min(start + (getattr(first, "lineno", None) or 1), ends[0])
    message = f"{type(first).__name__}: {getattr(first, 'msg', first)}"
    defines = re.findall(r"^\s*def\s+(\w+)", "\n".join(lines[start : ends[0]]), re.MULTILINE)
    return [Broken(line, re.sub(r" (\(detected at|on) line \d+\)?", "", message), frozenset(defines))], 1


def _parse_with_magics(lines: list[str]) -> ast.Module:
    """Rewrites only lines that Python rejects, so a `%` inside a string or a formula stays as it is."""
    while True:
        try:
            return ast.parse("\n".join(lines))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            rewritten = _without_magic(lines[index])
            if rewritten == lines[index] or "\\" in error.msg:
                raise
            lines[index], continued = rewritten, lines[index].endswith("\\")
            while continued and (index := index + 1) < len(lines):
                lines[index], continued = "", lines[index].endswith("\\")


def _without_magic(line: str) -> str:
    if magic := MAGIC_LINE.fullmatch(line):
        indent, target, sign, name, rest = magic.groups("")
        if sign != "%":
            return indent + target + "None"
        return indent + target + _line_magic(name, rest)
    if other := HELP_OR_SHELL.match(line):
        return other[1] + "None"
    return line


def _line_magic(name: str, rest: str) -> str:
    if name in TRANSPARENT and rest:
        return rest
    if name == "pylab":
        return "from pylab import *"
    if name == "run" and (script := re.search(r"[\w./-]+\.py", rest)):
        return f"exec(compile(open({script[0]!r}, 'rb').read(), {script[0]!r}, 'exec'), globals())"
    return "None"


def _unwrap_exported_magic(statement: ast.stmt | Broken) -> Iterator[ast.stmt | Broken]:
    """A notebook exported as a script holds its magics as calls on get_ipython()."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), args)):
            words = [arg.value for arg in args if isinstance(arg, ast.Constant)]
            above = "\n" * (statement.lineno - 1)
            match method, words:
                case "run_cell_magic", [str(name), str(options), str(body)]:
                    yield from parse_cell(f"{above}%%{name} {options}\n{body}")
                case "run_line_magic", [str(name), str(rest)]:
                    yield from parse_cell(above + _line_magic(name, rest))
        case _:
            yield statement
