"""Notice a function that never reads an argument which the result depends on, or reads the handout's data."""

import ast
import re
from collections.abc import Iterable

from autograder.homework import Homework
from autograder.values.messages import Code

ASSIGNED = re.compile(r"(?m)^(\w+(?:, *\w+)*) *=(?!=)")


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {
        name.id
        for part in parts
        if isinstance(name := part.target if isinstance(part, ast.AugAssign) else part, ast.Name)
        and (name is not part or isinstance(name.ctx, ast.Load))
    }


def last_definition(code: Code, name: str) -> str:
    """Found as text, since a notebook with magics would take IPython to read."""
    pattern = rf"(?m)^(?:@.*\n)*(?:(?:def|class) +{name}\b|{name} *=(?!=)).*(?:\n(?:[ \t)\]}}#].*)?$)*"
    return "".join(re.findall(pattern, "\n".join(code.cells.values()))[-1:]).rstrip()


def ignored_argument(code: Code, homework: Homework, name: str, needed: Iterable[str]) -> str:
    """`needed` are the arguments that every right answer reads, and the globals that the reference does."""
    try:
        (function,) = ast.parse(last_definition(code, name)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return ""
    own = [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]
    read, wanted = names_read(function.body), homework.signatures[name].arguments
    if len(own) != len(wanted) or read & {"locals", "eval"}:
        return ""
    unused = [ours for ours, theirs in zip(own, wanted, strict=True) if theirs in needed and ours not in read]
    parts = list(ast.walk(function))
    local = {p.arg for p in parts if isinstance(p, ast.arg)}
    local |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    # A global of the student's own may be a constant. One of the handout's is data, which checks replace.
    given = [cell.source for cell in homework.handout if cell.role == "given"]
    assigned = ASSIGNED.findall("\n".join(code.cells.values() if unused else given))
    outside = read.intersection(re.findall(r"\w+", " ".join(assigned))) - {
        *local,
        *needed,
        *wanted,
        "rng",
        "grader",
    }
    outside -= {*homework.signatures}
    facts = [f"never uses its argument {' or '.join(unused)}"] * bool(unused)
    facts += [f"reads the notebook's {', '.join(sorted(outside))}"] * bool(outside)
    question = "Should it work on what it is passed instead?" if outside else "Where should that enter?"
    return f"Your {name} {', and '.join(facts)}. {question}" if facts else ""
