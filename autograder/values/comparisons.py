"""Rewrite a test's code, so that a failure can show the values that were compared."""

import ast
from contextlib import suppress
from typing import Any

from autograder.values.arrays import clip

ADAPT, NOTE, READ = "__adapt__", "__note__", "__read__"  # the rewritten code needs these among its globals
REDUCING = ("all", "any", "bool")
MAX_OPERANDS, MAX_CHARACTERS = 6, 600


class Operands:
    """Those of the latest claim: an assertion, or a doctest's expression."""

    def __init__(self) -> None:
        self._line = 0
        self._values: dict[str, Any] = {}

    def clear(self) -> None:
        self._values = {}

    def note(self, line: int, text: str, value: Any) -> Any:
        if line != self._line:
            self._line, self._values = line, {}
        self._values[text] = value
        return value

    def lines(self) -> list[str]:
        lines = []
        for text, value in list(self._values.items())[-MAX_OPERANDS:]:
            with suppress(Exception):  # the student's own __repr__
                shown = clip(
                    str(value) if hasattr(type(value), "is_integer") else repr(value), MAX_CHARACTERS
                )
                lines.append(f"    {text} is" + ("\n" if "\n" in shown else " ") + shown)
        return [line.replace("\n", "\n        ") for line in lines]


def instrument[Tree: ast.AST](tree: Tree) -> Tree:
    """A claim's operands go through NOTE, what is read through READ, and what is called through ADAPT."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assert):
            node.test = _claim(node.test, node.lineno)
    for node in tree.body if isinstance(tree, ast.Interactive) else ():
        if isinstance(node, ast.Expr):
            node.value = _claim(node.value, node.lineno)
    _Reads().visit(tree)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") not in (NOTE, READ, "super"):
            node.func = _call(ADAPT, node.func)
    return ast.fix_missing_locations(tree)


class _Reads(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return (
            _call(READ, node) if isinstance(node.ctx, ast.Load) and node.id not in (NOTE, "super") else node
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        return _call(READ, node) if isinstance(node.ctx, ast.Load) else node

    def visit_MatchValue(self, node: ast.AST) -> ast.AST:
        return node  # a pattern may hold no call

    visit_MatchClass = visit_MatchMapping = visit_MatchValue

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        """`x.__doc__` becomes a call of `getattr`, since a handle has a `__doc__` of its own."""
        self.generic_visit(node)
        is_special = (
            node.attr.startswith("__") and node.attr.endswith("__") and isinstance(node.ctx, ast.Load)
        )
        return _call("getattr", node.value, ast.Constant(node.attr)) if is_special else node


def _claim(node: ast.expr, line: int) -> ast.expr:
    match node:
        case ast.BoolOp():
            node.values = [_claim(value, line) for value in node.values]
        case ast.UnaryOp(ast.Not()):
            node.operand = _claim(node.operand, line)
        case ast.Compare():
            node.left, *node.comparators = (_operand(side, line) for side in (node.left, *node.comparators))
        case ast.GeneratorExp():  # `all` stops at the first item that fails
            node.elt = _claim(node.elt, line)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [inner]) if name in REDUCING:
            node.args = [_claim(inner, line)]
        case ast.Call(ast.Attribute(inner, name) as method, []) if name in REDUCING:
            method.value = _claim(inner, line)
        case ast.Call(ast.Name("isinstance"), [value, kind]):
            node.args = [_operand(value, line), kind]
        case ast.Call(ast.Attribute(inner, "equals") as method, [other]):
            method.value, node.args = _operand(inner, line), [_operand(other, line)]
        case ast.Call(_, [_, *_]):
            node.args = [_operand(argument, line) for argument in node.args]
        case _:
            return _operand(node, line)
    return node


def _operand(node: ast.expr, line: int) -> ast.expr:
    if isinstance(node, ast.Starred) or not any(isinstance(part, ast.Name) for part in ast.walk(node)):
        return node
    text = ast.unparse(node)
    match node:
        case ast.Call(ast.Name("abs") | ast.Attribute(_, "abs"), [ast.BinOp(_, ast.Sub()) as difference]):
            difference.left = _operand(difference.left, line)
            difference.right = _operand(difference.right, line)
    return _call(NOTE, ast.Constant(line), ast.Constant(text), node)


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
