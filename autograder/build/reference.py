"""Read reference/ as text, to make a solution that stands alone."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.errors import UsageError
from autograder.homework import Signature
from autograder.read.notebook import as_text
from autograder.worker.statements import Statement

Block = ast.FunctionDef | ast.ClassDef

SHOWING = ("print(", "display(")


class Definition(NamedTuple):
    """A top-level statement. A variable may take several."""

    order: int
    node: ast.stmt
    text: str
    file: Path

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_block(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.ClassDef)


def names_in(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(part.id for part in ast.walk(node) if isinstance(part, ast.Name)))


def free_names(node: ast.AST) -> list[str]:
    """The names that code reads, and does not set itself."""
    if isinstance(node, ast.ClassDef):  # each method has names of its own
        return list(dict.fromkeys(n for part in ast.iter_child_nodes(node) for n in free_names(part)))
    parts = list(ast.walk(node))
    own = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    own |= {part.arg for part in parts if isinstance(part, ast.arg)}
    return [name for name in names_in(node) if name not in own]


def computing(function: Block) -> list[ast.stmt]:
    """The body without its docstring and argument checks: checks pass only valid arguments."""
    if isinstance(function, ast.ClassDef):
        return [node for method in function.body if isinstance(method, Block) for node in computing(method)]
    return list(filter(_computes, function.body))


def _computes(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name())) | ast.If(body=[ast.Raise(), *_]):
            return False
    return True


def text_of(definitions: Iterable[Definition]) -> str:
    text, above = "", None
    for definition in definitions:
        if above:
            is_block = above.is_block or definition.is_block
            text += "\n" * (3 if is_block else 2 if above.is_import != definition.is_import else 1)
        text, above = text + definition.text, definition
    return text


class Reference:
    """The top-level statements of some modules, and of those that they import, as one namespace."""

    def __init__(
        self, files: Iterable[Path], parameters: Mapping[str, float], variables: Collection[str]
    ) -> None:
        self.definitions: dict[str, list[Definition]] = defaultdict(list)  # that set or change each name
        self._parameters, self._variables = parameters, variables
        self._read: set[Path] = set()
        self._count = 0
        for file in files:
            self._add_module(file)
        self.definitions = dict(self.definitions)
        last = {name: definitions[-1].node for name, definitions in self.definitions.items()}
        blocks = {n: d.node for n, found in self.definitions.items() for d in found if d.is_block}
        self.functions = {name: node for name, node in blocks.items() if isinstance(node, ast.FunctionDef)}
        self.classes = {name: node for name, node in blocks.items() if isinstance(node, ast.ClassDef)}
        imported = {name for name, node in last.items() if isinstance(node, ast.Import | ast.ImportFrom)}
        self.variables = [name for name in last if name not in {*blocks, *imported}]

    def source(self, name: str) -> str:
        """Of a function or a class."""
        return [definition.text for definition in self.definitions[name] if definition.is_block][-1]

    def needs(self, names: Iterable[str], known: Iterable[str] = ()) -> set[str]:
        """These names and all that their definitions read, stopping at `known`."""
        found, pending, known = set[str](), list(names), set(known)
        while pending:
            if (name := pending.pop()) in self.definitions and name not in found and name not in known:
                found.add(name)
                pending += [read for each in self.definitions[name] for read in free_names(each.node)]
        return found

    def closure(self, names: Iterable[str], known: Iterable[str] = ()) -> list[Definition]:
        """The statements behind `needs`: imports, then the rest in the order in which they run."""
        found = sorted({each for name in self.needs(names, known) for each in self.definitions[name]})
        imports = {definition.text: definition for definition in found if definition.is_import}
        return [*imports.values(), *(definition for definition in found if not definition.is_import)]

    def signature(self, name: str) -> Signature:
        """Values returned together take their names from the last line, as in `return log_p0, log_p1`."""
        if name in self.classes:
            body = self.classes[name].body
            methods = {node.name: _arguments(node) for node in body if isinstance(node, ast.FunctionDef)}
            methods = {
                method: names[names[:1] in (("self",), ("cls",)) :] for method, names in methods.items()
            }
            return Signature(kind="class", methods=methods, gives_objects=True)
        if name not in self.functions:
            is_typed = all(each.is_import or each in self.definitions[name] for each in self.closure([name]))
            return Signature(kind="fixed answer" if is_typed else "variable")
        function = self.functions[name]
        match function.body[-1]:
            case ast.Return(ast.Tuple(parts)) if all(isinstance(part, ast.Name) for part in parts):
                return Signature(_arguments(function), tuple(map(ast.unparse, parts)))
        return Signature(_arguments(function))

    def _add_module(self, file: Path) -> None:
        if file in self._read:
            return
        self._read.add(file)
        source = as_text(file.read_bytes())
        lines, own = source.split("\n"), []
        for node in ast.parse(source, file).body:
            match node:
                case ast.ImportFrom(module, aliases, level) if level or _is_reference(module):
                    target = file.with_name(f"{(module or '').rpartition('.')[2]}.py")
                    if not target.exists() or any(alias.asname for alias in aliases):
                        raise _import_error(file, node)
                    self._add_module(target)
                case ast.Import(aliases) if any(_is_reference(alias.name) for alias in aliases):
                    raise _import_error(file, node)
                case ast.Expr(ast.Constant()) | ast.Assert() | ast.If(ast.Compare(ast.Name("__name__"))):
                    pass
                case _:
                    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
                    text = self._with_parameters("\n".join(lines[first - 1 : node.end_lineno]))
                    own += [] if text.startswith(SHOWING) else [(text, not lines[first - 2].strip())]
        self._add_statements(own, file)

    def _add_statements(self, texts: list[tuple[str, bool]], file: Path) -> None:
        """Each with whether a blank line stands above it.

        One that only calls a library, like `plt.xlabel(...)`, goes with the variable that is next to it.
        """
        above: set[str] = set()
        waiting: list[Definition] = []
        is_apart = False
        for (text, follows_blank), (previous, _) in zip(texts, [("", False), *texts], strict=False):
            if text == previous and ";" in text:  # several statements on one line
                continue
            self._count += 1
            tree = ast.parse(text)
            definition = Definition(self._count, tree.body[0], text, file)
            statements = [Statement(node, 0, str(file), [], 0) for node in tree.body]
            binds = {name for statement in statements for name in statement.binds}
            changes = {n for s in statements for n in s.changes if self._is_own(n)}
            for name in binds:
                self._refuse_twin(name, definition)
            graded = (binds | changes).intersection(self._variables)
            for name in graded:
                self.definitions[name] += waiting
            is_apart = not graded and (is_apart or follows_blank)
            for name in binds | changes or (() if is_apart else above):
                self.definitions[name].append(definition)
            if not binds | changes and (is_apart or not above):
                waiting.append(definition)
            elif graded:
                above, waiting = graded, []
        for name in above:
            self.definitions[name] += waiting

    def _is_own(self, name: str) -> bool:
        return name in self.definitions and not self.definitions[name][-1].is_import

    def _refuse_twin(self, name: str, definition: Definition) -> None:
        earlier = self.definitions[name][-1] if self._is_own(name) else definition
        if earlier.file != definition.file and earlier.text != definition.text:
            raise UsageError(f"{earlier.file} and {definition.file} both define {name}. Rename one.")

    def _with_parameters(self, text: str) -> str:
        """A parameter of the YAML replaces the default of every argument that has its name."""
        node = ast.parse(text).body[0]
        lines = [line.encode() for line in text.split("\n")]
        functions = node.body if isinstance(node, ast.ClassDef) else [node]
        for args in (function.args for function in functions if isinstance(function, ast.FunctionDef)):
            for argument, default in zip(args.args[::-1], args.defaults[::-1], strict=False):
                if argument.arg in self._parameters and default.lineno == default.end_lineno:
                    line, value = lines[default.lineno - 1], repr(self._parameters[argument.arg]).encode()
                    lines[default.lineno - 1] = (
                        line[: default.col_offset] + value + line[default.end_col_offset :]
                    )
        return b"\n".join(lines).decode()


def _arguments(function: ast.FunctionDef) -> tuple[str, ...]:
    return tuple(arg.arg for arg in (*function.args.posonlyargs, *function.args.args))


def _is_reference(module: str | None) -> bool:
    return (module or "").partition(".")[0] == "reference"


def _import_error(file: Path, node: ast.stmt) -> UsageError:
    return UsageError(
        f"{file}, line {node.lineno}: write `from reference.MODULE import NAME`, for a module that exists. "
        "The solution notebook holds all definitions in one namespace."
    )
