"""A submission as compiled top-level statements, each with the global names that it reads and sets."""

import __future__

import ast
import linecache
from collections.abc import Iterator
from types import CodeType

from autograder.worker.calling import clip, place
from autograder.worker.cells import PARSE_ERRORS, Broken, parse_cell

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
INNER_SCOPES = (*SCOPES, ast.Lambda, ast.comprehension)


class Statement:
    def __init__(self, node: ast.stmt | Broken, file: str, lines: list[str]) -> None:
        self.file = file
        self.node = node
        self.code: CodeType | None = None
        self.error = ""
        self.text = ""
        self.binds: set[str] = set()
        self.changes: set[str] = set()  # objects it may change in place, and `global` names of a function
        self.uses: set[str] = set()
        self.calls: set[str] = set()
        self.modules: set[str] = set()  # top-level packages that it imports
        if isinstance(node, Broken):
            line, self.error, self.binds = node.line, node.message, set(node.defines)
        else:
            self.text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            self._find_names(node)
            line = self._compile(node)
        self.place = f"{place(file, line)}: {clip(''.join(lines[line - 1 : line]).strip(), 120)}"

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, SCOPES)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    def _compile(self, node: ast.stmt) -> int:
        # Annotations stay unevaluated, so that a cell moved above its imports still defines its function.
        flags = __future__.annotations.compiler_flag
        try:
            self.code = compile(ast.Module([node], []), self.file, "exec", flags, dont_inherit=True)
        except PARSE_ERRORS as error:
            self.error = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
            return getattr(error, "lineno", None) or node.lineno
        self.uses &= set(_global_names(self.code))
        return node.lineno

    def _find_names(self, node: ast.stmt) -> None:
        pending: list[tuple[ast.AST, bool]] = [(node, True)]
        while pending:
            part, top_level = pending.pop()
            if isinstance(part, ast.Name):
                if isinstance(part.ctx, ast.Load):
                    self.uses.add(part.id)
                elif top_level:
                    self.binds.add(part.id)
                continue
            if isinstance(part, ast.Global):
                self.changes.update(part.names)
            elif isinstance(part, ast.Call) and isinstance(part.func, ast.Name):
                self.calls.add(part.func.id)
            if top_level:
                self._note_effect(part)
                top_level = not isinstance(part, INNER_SCOPES)
            pending.extend((child, top_level) for child in ast.iter_child_nodes(part))

    def _note_effect(self, part: ast.AST) -> None:
        match part:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.binds.add(part.name)
            case ast.Import(names):
                self.modules.update(alias.name.partition(".")[0] for alias in names)
                self.binds.update(alias.asname or alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(module, names):
                self.modules.add((module or "").partition(".")[0])
                self.binds.update(alias.asname or alias.name for alias in names)
            case ast.AugAssign(ast.Name(name)):
                self.uses.add(name)
            case (
                ast.Call(ast.Attribute(target))
                | ast.Attribute(target, ctx=ast.Store())
                | ast.Subscript(target, ctx=ast.Store())
            ):
                while isinstance(target, ast.Attribute | ast.Subscript):
                    target = target.value
                if isinstance(target, ast.Name):
                    self.changes.add(target.id)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def read_statements(cells: dict[str, str]) -> list[Statement]:
    """`cells` maps the name that messages give a cell, such as "cell 7", to its code."""
    statements = []
    for file, source in cells.items():
        lines = source.split("\n")
        linecache.cache[file] = (len(source), None, [line + "\n" for line in lines], file)
        statements += [Statement(node, file, lines) for node in parse_cell(source)]
    return statements
