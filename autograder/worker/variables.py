"""Graded variables, as they stood at their question's check cell: notebooks use a name again."""

import ast
import copy
import types
from collections.abc import Iterator, Mapping
from typing import Any

from autograder.values.messages import Outcome

Namespace = dict[str, Any]


def resolved(value: Any) -> Any:
    """Python leaves a proxy under a name of a `lazy import`, until code uses that name."""
    return value.resolve() if type(value) is getattr(types, "LazyImportType", None) else value


def snapshot(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:  # a generator, say
        return value


def is_placeholder(value: Any) -> bool:
    return value is ... or value is None


def keep_variables(kept: Namespace, namespace: Namespace, names: list[str]) -> None:
    """One that has no value yet is left to be read at the end."""
    for name in names:
        kept.pop(name, None)
        if not is_placeholder(namespace.get(name)):
            kept[name] = snapshot(namespace[name])


def read_variable(value: Any) -> Outcome:
    if value is ...:
        return Outcome("stub", problem="is not written yet: it is still `...`.")
    return Outcome("returned", snapshot(value))


def means_question(text: object, question: str) -> bool:
    return str(text).strip().lower() in (question.lower(), f"q{question.lower()}")


def checked_in(node: ast.AST, variables: Mapping[str, str]) -> Iterator[str]:
    """The variables of the questions that this statement passes to `grader.check`."""
    for part in () if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.walk(node):
        match part:
            case ast.Call(ast.Attribute(ast.Name("grader"), "check"), [ast.Constant(text)]):
                yield from (name for name, question in variables.items() if means_question(text, question))
