"""A submission as compiled top-level statements, each with the names that it reads and sets."""

import __future__

import ast
import dis
import linecache
import os
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

from autograder.values.arrays import clip
from autograder.worker.cells import PARSE_ERRORS, Broken, parse_cell, syntax_message

IDS_PER_CELL = 1_000_000  # a statement keeps its id when another cell is left out
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
# Of each instruction that names something, the set that the name goes into.
NAME_SETS = {
    "LOAD_NAME": "reads",
    "LOAD_GLOBAL": "reads",
    "LOAD_FROM_DICT_OR_GLOBALS": "reads",
    "STORE_NAME": "binds",
    "DELETE_NAME": "binds",
    "STORE_GLOBAL": "sets",
    "DELETE_GLOBAL": "sets",
    "LOAD_ATTR": "attributes",
    "LOAD_METHOD": "attributes",
    "IMPORT_FROM": "attributes",
    "STORE_ATTR": "patches",
    "DELETE_ATTR": "patches",
    "IMPORT_NAME": "modules",
}
# Has each kind of instruction with a name other than its code's first.
SAMPLE = "a; import b; from c import d; e.f = g.h.i(); del j, k.l\ndef m():\n global n; o; n = p; del n"


def _flag_bits() -> dict[int, int]:
    """Some instructions keep flags below the name's index. Which ones depends on the version of Python."""
    outer = compile(SAMPLE, "", "exec")
    return {
        step.opcode: (step.arg or 0).bit_length() - code.co_names.index(step.argval).bit_length()
        for code in (outer, *(inner for inner in outer.co_consts if isinstance(inner, CodeType)))
        for step in dis.get_instructions(code)
        if step.opname in NAME_SETS and step.argval != code.co_names[0]
    }


SETS_BY_OPCODE = {dis.opmap[name]: kind for name, kind in NAME_SETS.items() if name in dis.opmap}
FLAG_BITS = _flag_bits()


class Statement:
    def __init__(self, node: ast.stmt | Broken, id: int, cell: str, lines: list[str], flags: int) -> None:
        self.node, self.id, self.cell = node, id, cell
        self.code: CodeType | None = None
        self.error = ""  # why there is no code
        self.reads: set[str] = set()  # global names, also in the functions that it defines
        self.binds: set[str] = set()
        self.sets: set[str] = set()  # names that its functions declare `global`, and assign
        self.attributes: set[str] = set()
        self.patches: set[str] = set()  # attributes that it assigns
        self.modules: set[str] = set()
        line, self.flags = node.lineno, flags  # of the compiler, for the statements below it too
        if isinstance(node, Broken):
            self.error, self.binds = node.message, set(node.defines)
        else:
            try:
                self._compile(node, flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            except PARSE_ERRORS as error:
                self.error, line = syntax_message(error), getattr(error, "lineno", None) or line
                self.binds = {node.name} if isinstance(node, ast.FunctionDef | ast.ClassDef) else set()
        self.place = f"{place(cell, line)}: {clip(''.join(lines[line - 1 : line]).strip(), 120)}"

    @property
    def packages(self) -> set[str]:
        return {module.partition(".")[0] for module in self.modules}

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_star_import(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.names[0].name == "*"

    @property
    def is_stub(self) -> bool:
        """It only holds a place, as `rate = ...` does, or a function that is not written yet."""
        match self.node:
            case ast.FunctionDef() | ast.ClassDef():
                return _does_nothing(self.node)
            case ast.Assign(value=ast.Constant(value)):
                return value is None or value is ...
        return False

    @cached_property
    def changes(self) -> set[str]:
        return set() if isinstance(self.node, Broken) else changed_names(self.node)

    def _compile(self, node: ast.stmt, flags: int) -> None:
        if isinstance(node, ast.Expr):  # its value may be the cell's output
            self.code = compile(ast.Expression(node.value), self.cell, "eval", flags, dont_inherit=True)
        else:
            self.code = compile(ast.Module([node], []), self.cell, "exec", flags, dont_inherit=True)
        if isinstance(node, ast.Delete):
            self.reads.update(self.code.co_names)
        self.flags |= self.code.co_flags & LAZY_ANNOTATIONS
        pending = [self.code]
        while pending:
            code = pending.pop()
            pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            for kind, name in names_used(code):
                if kind != "binds" or code is self.code:
                    getattr(self, "binds" if kind == "sets" and code is self.code else kind).add(name)


def names_used(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each with its set. `dis.get_instructions` gives the same, and would take most of a notebook's load."""
    extended, data = 0, code.co_code
    for operation, argument in zip(data[::2], data[1::2], strict=True):
        if operation in SETS_BY_OPCODE:
            yield (
                SETS_BY_OPCODE[operation],
                code.co_names[(extended | argument) >> FLAG_BITS.get(operation, 0)],
            )
        extended = (extended | argument) << 8 if operation == dis.EXTENDED_ARG else 0


def place(file: str, line: int) -> str:
    name = os.path.basename(file)
    if "ipykernel" in file or name.startswith("<ipython"):
        name = "your cell"
    return f"{name}, line {line}"


def changed_names(node: ast.stmt) -> set[str]:
    """The names whose values it looks meant to change, as `table["x"] = 1` and `model.fit(data)` do."""
    targets: list[ast.expr] = []
    for part in () if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.walk(node):
        match part:
            case ast.Expr(ast.Call(ast.Attribute(owner))):
                targets.append(owner)
            case ast.Expr(ast.Call(args=[first, *_])):
                targets.append(first)
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                targets.append(part)
    names = set()
    for target in targets:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        names.add(getattr(target, "id", ""))
    return names - {""}


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            return all(map(_does_nothing, body))
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def read_cell(number: int, name: str, source: str, flags: int = 0) -> list[Statement]:
    """`name` is what messages call it, such as "cell 7"."""
    lines = source.split("\n")
    linecache.cache[name] = (len(source), None, [line + "\n" for line in lines], name)
    statements: list[Statement] = []
    for id, node in enumerate(parse_cell(source), start=number * IDS_PER_CELL + 1):
        statements.append(Statement(node, id, name, lines, flags))
        flags = statements[-1].flags
    return statements
