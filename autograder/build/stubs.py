"""What students start from: the reference's names, arguments and docstrings, and none of its code."""

import ast
import textwrap
from collections.abc import Iterable

from autograder.build.reference import Reference, free_names, text_of
from autograder.errors import UsageError

INDENT = "    "


def stubs(reference: Reference, names: Iterable[str], handed_out: Iterable[str]) -> str:
    """With the imports that the lines of a class need. `handed_out` are the names that students have."""
    names = list(names)
    variables = "\n".join(
        f"{name} = ...  # replace the dots with your answer" for name in names if name in reference.variables
    )
    blocks = [_stub(reference.source(name)) for name in names if name not in reference.variables]
    classes = [node for block in blocks if isinstance(node := ast.parse(block).body[0], ast.ClassDef)]
    needed = reference.closure((name for node in classes for name in free_names(node)), known=handed_out)
    for definition in (definition for definition in needed if not definition.is_import):
        first_line = definition.text.partition("\n")[0]
        raise UsageError(
            f"The stub of {classes[0].name} needs `{first_line}`, which students do not get. "
            "List that name under `given` in the YAML."
        )
    return "\n\n\n".join(filter(None, [text_of(needed), *blocks, variables]))


def _stub(source: str) -> str:
    node = ast.parse(source).body[0]
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    return _function(node, source, "") if isinstance(node, ast.FunctionDef) else _class(node, source)


def _function(node: ast.FunctionDef, source: str, indent: str) -> str:
    for part in ast.walk(node.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    lines = [f"@{ast.unparse(decorator)}" for decorator in node.decorator_list if indent]
    lines.append(f"def {node.name}({ast.unparse(node.args)}):")
    lines += _docstring(node, source)
    lines.append(f"{INDENT}raise NotImplementedError  # replace this line with your code")
    return "\n".join(indent + line for line in lines)


def _class(node: ast.ClassDef, source: str) -> str:
    """Methods and fields whose names start with one underscore are the reference's own business."""
    bases = ", ".join(map(ast.unparse, [*node.bases, *node.keywords]))
    generic = ", ".join(map(ast.unparse, node.type_params))
    head = [
        *(f"@{ast.unparse(decorator)}" for decorator in node.decorator_list),
        f"class {node.name}{f'[{generic}]' * bool(generic)}{f'({bases})' * bool(bases)}:",
    ]
    fields, methods = [], []
    for part in node.body:
        match part:
            case ast.AnnAssign(ast.Name(name)) if node.decorator_list + node.bases and name[0] != "_":
                fields.append(ast.unparse(part))
            case ast.FunctionDef(name) if name[0] != "_" or name.endswith("__"):
                methods.append(_function(part, source, INDENT))
    body = [*_docstring(node, source), textwrap.indent("\n".join(fields), INDENT), *methods]
    return "\n".join([*head, "\n\n".join(filter(None, body)) or f"{INDENT}pass"])


def _docstring(node: ast.FunctionDef | ast.ClassDef, source: str) -> list[str]:
    return [f"{INDENT}{ast.get_source_segment(source, node.body[0])}"] * bool(ast.get_docstring(node))
