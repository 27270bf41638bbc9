"""Look through what students get for anything that only the instructor should have."""

import ast
import json
from collections.abc import Iterator

from autograder.build.assignment import Assignment
from autograder.build.contents import Files
from autograder.read.notebook import as_text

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
        for what, passage in _secrets(assignment)
        for name, text in texts.items()
        if _squeezed(passage) in text
    ]


def _secrets(assignment: Assignment) -> Iterator[tuple[str, str]]:
    reference = assignment.reference
    given = reference.closure(assignment.settings.given, known=assignment.homework.functions)
    for name in reference.functions.keys() - given:
        text = reference.definitions[name].text
        body = [node for node in reference.functions[name].body if not isinstance(node, ast.Expr)]
        whole = "".join(ast.get_source_segment(text, node) or "" for node in body)
        values = [node.value for node in body if isinstance(node, ast.Assign | ast.Return) and node.value]
        formulas = [ast.get_source_segment(text, value) or "" for value in values if _is_formula(value)]
        for passage, shortest in [(whole, MIN_BODY), *((formula, MIN_FORMULA) for formula in formulas)]:
            if len(_squeezed(passage)) >= shortest:
                yield f"the solution of {name}", passage
    source = assignment.suites.get(True, "")
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            body = node.body[bool(ast.get_docstring(node)) :]
            yield (
                f"the hidden check {node.name}",
                "".join(source.split("\n")[body[0].lineno - 1 : node.end_lineno]),
            )
    for blank, solved in assignment.handout.cells:
        if blank.role == "answer":
            for paragraph in solved.split("\n\n"):
                if len(_squeezed(paragraph)) >= MIN_PROSE:
                    yield f"the model answer to {blank.question}", paragraph


def _is_formula(value: ast.expr) -> bool:
    return sum(isinstance(part, ast.BinOp) for part in ast.walk(value)) >= 2


def _readable(name: str, content: bytes) -> str:
    if name.endswith(".ipynb"):
        return "".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
    return as_text(content)


def _squeezed(text: str) -> str:
    return "".join(text.split())
