"""Look through what students get for anything that only the instructor should have."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from autograder.build.assignment import Assignment
from autograder.build.contents import Files
from autograder.build.reference import free_names, text_of
from autograder.read.notebook import as_text
from autograder.values.compare import Tolerance, agree
from autograder.worker.statements import Statement

# Shorter passages, such as `return mean`, turn up by chance.
MIN_FORMULA, MIN_BODY, MIN_PROSE = 10, 24, 60


def find_leaks(assignment: Assignment, files: Files) -> list[str]:
    texts = {
        name: _squeezed(_readable(name, content))
        for name, content in files.items()
        if not name.startswith("autograder/") and b"\0" not in content[:1000]
    }
    return [
        f"{name} holds {what}: {passage.strip()[:80]}"
        for what, passage, *more in _secrets(assignment)
        for name, text in texts.items()
        if all(_squeezed(part) in text for part in (passage, *more))
    ] + list(_answers_in_public_checks(assignment))


def _secrets(assignment: Assignment) -> Iterator[tuple[str, ...]]:
    """What it is, and the passages that give it away together."""
    reference, homework = assignment.reference, assignment.homework
    given = reference.needs(assignment.settings.given, known=homework.answers)
    for name in {*reference.functions, *reference.classes} - given:
        text = reference.source(name)
        node = ast.parse(text).body[0]
        for function in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(function, ast.FunctionDef) and function.name != "__init__":
                yield from ((f"the solution of {name}", passage) for passage in _code_of(function, text))
    for name in _hidden_variables(assignment):
        yield f"the answer {name}", text_of(reference.definitions[name])
        if isinstance(value := assignment.value_of(name), str):
            yield from ((f"the answer {name}", f"{name}={quote}{value}{quote}") for quote in "'\"")
    source = assignment.suites.get(True, "")
    lines, body = source.split("\n"), ast.parse(source).body
    defined = {node: Statement(node, 0, "", [], 0).binds for node in body}
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            first = node.body[-1 if len(node.body) == 1 else bool(ast.get_docstring(node))]
            # A public check may have the same body, and other inputs by its marks or its file's globals.
            reads = {*free_names(node), *(argument.arg for argument in node.args.args)}
            inputs = [*node.decorator_list, *(other for other in body if reads & defined[other])]
            passages = (ast.get_source_segment(source, part) or "" for part in inputs)
            yield (
                f"the hidden check {node.name}",
                "".join(lines[first.lineno - 1 : node.end_lineno]),
                *passages,
            )
    for blank, solved in assignment.handout.cells:
        if blank.role == "answer":
            for paragraph in solved.split("\n\n"):
                if len(_squeezed(paragraph)) >= MIN_PROSE:
                    yield f"the model answer to {blank.question}", paragraph


def _code_of(function: ast.FunctionDef, text: str) -> Iterator[str]:
    body = [node for node in function.body if not isinstance(node, ast.Expr)]
    whole = "".join(ast.get_source_segment(text, node) or "" for node in body)
    values = [node.value for node in body if isinstance(node, ast.Assign | ast.Return) and node.value]
    formulas = [ast.get_source_segment(text, value) or "" for value in values if _is_formula(value)]
    for passage, shortest in [(whole, MIN_BODY), *((formula, MIN_FORMULA) for formula in formulas)]:
        if len(_squeezed(passage)) >= shortest:
            yield passage


def _hidden_variables(assignment: Assignment) -> list[str]:
    homework = assignment.homework
    return [name for name, question in homework.variables.items() if homework.hidden_checks.get(question)]


def _answers_in_public_checks(assignment: Assignment) -> Iterator[str]:
    """Such as `assert student.choice == "b"`, or `abs(student.rate - 0.372) < 0.01`."""
    tree = ast.parse(assignment.suites.get(False, ""))
    for name in _hidden_variables(assignment):
        right = assignment.value_of(name)
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Assert)):
            if any(_is_written_out(right, part) for part in _compared_with(node.test, name)):
                yield f"The public checks hold the answer {name}: line {node.lineno}"


def _compared_with(test: ast.expr, name: str) -> Iterator[ast.expr]:
    for part in ast.walk(test):
        match part:
            case (
                ast.Compare(left, [ast.Eq() | ast.Is()], [right])
                | ast.BinOp(left, ast.Sub(), right)
                | ast.Call(ast.Attribute(attr="isclose" | "allclose"), [left, right, *_])
            ):
                for side, other in ((left, right), (right, left)):
                    if re.fullmatch(rf"student\.{name}(\.(lower|upper|strip)\(\))*", ast.unparse(side)):
                        yield other.args[0] if isinstance(other, ast.Call) and other.args else other


def _is_written_out(right: Any, node: ast.expr) -> bool:
    try:
        value = ast.literal_eval(node)
    except ValueError:
        return False
    return agree(value, right, Tolerance(0.01, 0)) or str(value).lower() == str(right).lower()


def _is_formula(value: ast.expr) -> bool:
    return sum(isinstance(part, ast.BinOp) for part in ast.walk(value)) >= 2


def _readable(name: str, content: bytes) -> str:
    if name.endswith(".ipynb"):
        return "".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
    return as_text(content)


def _squeezed(text: str) -> str:
    return "".join(text.split())
