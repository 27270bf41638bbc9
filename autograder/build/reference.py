"""Read reference/ as text, to make stubs from it, and a solution that stands alone."""

import ast
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from autograder.errors import UsageError
from autograder.homework import Signature
from autograder.read.notebook import as_text


class Definition(NamedTuple):
    node: ast.stmt
    text: str
    file: Path

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)


def names_in(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(part.id for part in ast.walk(node) if isinstance(part, ast.Name)))


def free_names(node: ast.AST) -> list[str]:
    """The names that code reads, and does not set itself."""
    parts = list(ast.walk(node))
    own = {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    own |= {part.arg for part in parts if isinstance(part, ast.arg)}
    return [name for name in names_in(node) if name not in own]


class Reference:
    """The top-level definitions of some modules, and of those that they import, as one namespace."""

    def __init__(self, files: Iterable[Path], parameters: Mapping[str, float]) -> None:
        self.definitions: dict[str, Definition] = {}
        self._parameters = parameters
        self._read: set[Path] = set()
        for file in files:
            self._add_module(file)

    @property
    def functions(self) -> dict[str, ast.FunctionDef]:
        return {name: d.node for name, d in self.definitions.items() if isinstance(d.node, ast.FunctionDef)}

    def closure(self, names: Iterable[str], known: Iterable[str] = ()) -> list[str]:
        """These definitions and all that they need, each after what it needs, leaving out `known`."""
        seen, ordered = set(known), []

        def visit(name: str) -> None:
            if name in self.definitions and name not in seen:
                seen.add(name)
                for needed in free_names(self.definitions[name].node):
                    visit(needed)
                ordered.append(name)

        for name in names:
            visit(name)
        return sorted(ordered, key=lambda name: not self.definitions[name].is_import)

    def text(self, names: Iterable[str]) -> str:
        texts = dict.fromkeys(self.definitions[name].text for name in names)
        return re.sub(
            r"^((?:import|from) .*)\n\n\n(?=import |from )", r"\1\n", "\n\n\n".join(texts), flags=re.M
        )

    def stub(self, name: str) -> str:
        function = self.functions[name]
        arguments = ast.parse(self.definitions[name].text).body[0].args  # type: ignore[attr-defined]
        for part in ast.walk(arguments):
            if isinstance(part, ast.arg):
                part.annotation = None
        lines = [f"def {name}({ast.unparse(arguments)}):"]
        if ast.get_docstring(function):
            lines.append(f"    {ast.get_source_segment(self.definitions[name].text, function.body[0])}")
        return "\n".join([*lines, "    raise NotImplementedError  # replace this line with your code"])

    def signature(self, name: str) -> Signature:
        """Values returned together take their names from the last line, as in `return log_p0, log_p1`."""
        function = self.functions[name]
        arguments = tuple(arg.arg for arg in (*function.args.posonlyargs, *function.args.args))
        match function.body[-1]:
            case ast.Return(ast.Tuple(parts)) if all(isinstance(part, ast.Name) for part in parts):
                return Signature(arguments, tuple(map(ast.unparse, parts)))
        return Signature(arguments)

    def _add_module(self, file: Path) -> None:
        if file in self._read:
            return
        self._read.add(file)
        source = as_text(file.read_bytes())
        lines = source.split("\n")
        for node in ast.parse(source, file).body:
            match node:
                case ast.ImportFrom(module, aliases, level) if level or _is_reference(module):
                    target = file.with_name(f"{(module or '').rpartition('.')[2]}.py")
                    if not target.exists() or any(alias.asname for alias in aliases):
                        raise _import_error(file, node)
                    self._add_module(target)
                case ast.Import(aliases) if any(_is_reference(alias.name) for alias in aliases):
                    raise _import_error(file, node)
                case _:
                    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
                    self._add(self._with_parameters("\n".join(lines[first - 1 : node.end_lineno])), file)

    def _add(self, text: str, file: Path) -> None:
        node = ast.parse(text).body[0]
        for name in _bound_names(node):
            earlier = self.definitions.get(name)
            if earlier and earlier.file != file and earlier.text != text and not earlier.is_import:
                raise UsageError(f"{earlier.file} and {file} both define {name}. Rename one.")
            self.definitions[name] = Definition(node, text, file)

    def _with_parameters(self, text: str) -> str:
        """A parameter of the YAML replaces the default of every argument that has its name."""
        node = ast.parse(text).body[0]
        if not isinstance(node, ast.FunctionDef):
            return text
        lines = [line.encode() for line in text.split("\n")]
        for argument, default in zip(node.args.args[::-1], node.args.defaults[::-1], strict=False):
            if argument.arg in self._parameters and default.lineno == default.end_lineno:
                line, value = lines[default.lineno - 1], repr(self._parameters[argument.arg]).encode()
                lines[default.lineno - 1] = (
                    line[: default.col_offset] + value + line[default.end_col_offset :]
                )
        return b"\n".join(lines).decode()


def _is_reference(module: str | None) -> bool:
    return (module or "").partition(".")[0] == "reference"


def _import_error(file: Path, node: ast.stmt) -> UsageError:
    return UsageError(
        f"{file}, line {node.lineno}: write `from reference.MODULE import NAME`, for a module that exists. "
        "The solution notebook holds all definitions in one namespace."
    )


def _bound_names(node: ast.stmt) -> list[str]:
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
        case ast.Assign(targets):
            return [name for target in targets for name in names_in(target)]
        case ast.AnnAssign(target):
            return names_in(target)
    return []
