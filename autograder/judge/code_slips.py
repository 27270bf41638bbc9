"""Slips that the code of a wrong answer shows: an ignored argument, or a line that cannot be as meant."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from autograder.homework import Homework
from autograder.values.arrays import clip
from autograder.values.messages import Code

ASSIGNED = re.compile(r"(?m)^(\w+(?:, *\w+)*) *=(?!=)")
FUNCTION = re.compile(r"(?m)^def +(\w+)")
MAX_HELPERS = 5
# Methods and numpy functions that give a new value, and change nothing.
PURE = frozenset("log exp sqrt reshape astype transpose flatten ravel concatenate lower strip".split())  # noqa: SIM905

Definition = ast.FunctionDef | ast.ClassDef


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
    pattern = rf"(?m)^(?:@.*\n)?(?:(?:def|class) +{name}\b|{name} *=(?!=)).*(?:\n(?:[ \t)\]}}#].*)?$)*"
    return "".join(re.findall(pattern, "\n".join(code.cells.values()))[-1:]).rstrip()


def parsed_answer(code: Code, name: str) -> Definition | None:
    try:
        (answer,) = ast.parse(last_definition(code, name)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return answer if isinstance(answer, Definition) and not answer.decorator_list else None


def own_names(answer: ast.AST) -> list[str]:
    arguments = [node.arg for node in ast.walk(answer) if isinstance(node, ast.arg) and node.arg != "self"]
    stored = (n.id for n in ast.walk(answer) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    return list(dict.fromkeys([*arguments, *stored]))


def helpers_of(answer: Definition, code: Code, homework: Homework) -> list[Definition]:
    """The student's own functions that it calls, directly or not."""
    given = FUNCTION.findall("\n".join(cell.source for cell in homework.handout))
    others = {*FUNCTION.findall("\n".join(code.cells.values()))}.difference(given, homework.signatures)
    found = [answer]
    for _ in range(MAX_HELPERS):
        if called := others.intersection(names_read(found)).difference(*map(own_names, found)):
            others.remove(name := min(called))
            found += filter(None, [parsed_answer(code, name)])
    return found[1:]


def slip_in_code(code: Code, homework: Homework, name: str, needed: Iterable[str] | None) -> str:
    """`needed` are the arguments that every right answer reads, and the globals that the reference does."""
    if not (answer := parsed_answer(code, name)):
        return ""
    if isinstance(answer, ast.ClassDef):
        ignored = _ignored_by_method(answer)
    else:
        ignored = "" if needed is None else _ignored_argument(answer, code, homework, needed)
    return ignored or next(chain(_odd_lines(answer), _lasting_totals(answer)), "")


def _lasting_totals(answer: Definition) -> Iterator[str]:
    """A global or a default that each call adds to and then uses, and that nothing empties."""
    if isinstance(answer, ast.ClassDef):
        return
    parts, given = list(ast.walk(answer)), answer.args
    defaults = zip(reversed(given.args), reversed(given.defaults), strict=False)
    lasting = {argument.arg for argument, value in defaults if isinstance(value, ast.List | ast.Dict)}
    declared = {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    local = {*own_names(answer)} - lasting - declared
    grown = Counter(name for part in parts if (name := _grown_by(part)) and name not in local)
    mentions = Counter(part.id for part in parts if isinstance(part, ast.Name))
    for name in sorted(grown.keys() - set(map(_reset_by, parts))):
        if mentions[name] > grown[name] and name != "np":
            yield f"Each call adds to the same `{name}`. What does it hold when the second call starts?"


def _grown_by(node: ast.AST) -> str:
    match node:
        case ast.AugAssign(target) | ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend"))):
            return _root_of(target)
    return ""


def _reset_by(node: ast.AST) -> str:
    match node:
        case (
            ast.Assign([target])
            | ast.Delete([target])
            | ast.Call(ast.Attribute(target, "clear" | "fill" | "pop"))
        ):
            return _root_of(target)
    return ""


def _root_of(target: ast.expr) -> str:
    return _root_of(target.value) if isinstance(target, ast.Subscript) else getattr(target, "id", "")


def _odd_lines(answer: Definition) -> Iterator[str]:
    parts = list(ast.walk(answer))
    filled = {
        ast.unparse(part.value.value)
        for part in parts
        if isinstance(part, ast.Subscript) and isinstance(part.ctx, ast.Store)
        if isinstance(part.value, ast.Subscript)
    }
    for part in parts:
        match part:
            case ast.For(body=[*before, ast.Return()]) if not any(map(_continues, before)):
                yield "Your `return` stands inside a loop. How many rounds does that loop make?"
            case ast.Assign([rows], ast.BinOp(ast.List([_]), ast.Mult())) if ast.unparse(rows) in filled:
                yield f"`[row] * n` copies nothing. Are all rows of {ast.unparse(rows)} one and the same?"
            case ast.BinOp(ast.Constant(2), ast.BitXor()) | ast.BinOp(_, ast.BitXor(), ast.Constant(2)):
                yield "In Python, ^ is not a power. Did you mean **?"
            case ast.Return(ast.Call(ast.Attribute(owner, "sort"))) if ast.unparse(owner) != "np":
                yield "`.sort()` sorts in place, and gives None. What do you return?"
            case ast.Expr(value) if _changes_nothing(value):
                yield f"`{clip(ast.unparse(value), 60)}` changes nothing. Where is its value kept?"


def _continues(statement: ast.stmt) -> bool:
    return any(isinstance(part, ast.Continue) for part in ast.walk(statement))


def _changes_nothing(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Attribute(ast.Name("np"), "append" | "sort")) | ast.BinOp():
            return True
        case ast.Call(ast.Attribute(owner, name), args, keywords) if name in PURE:
            writes = (len(args) > 1 and name != "reshape") or any(word.arg == "out" for word in keywords)
            return not writes and (name != "log" or ast.unparse(owner) == "np")
    return False


def _ignored_by_method(answer: ast.ClassDef) -> str:
    """Only `__init__`: another method may take an argument just to be like those of other classes."""
    for method in answer.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            read = names_read(method.body)
            unused = [argument.arg for argument in method.args.args[1:] if argument.arg not in read]
            if unused and read.isdisjoint({"locals", "vars"}):
                return (
                    f"Your __init__ never uses its argument {' or '.join(unused)}. Where should that enter?"
                )
    return ""


def _ignored_argument(
    function: ast.FunctionDef, code: Code, homework: Homework, needed: Iterable[str]
) -> str:
    name = function.name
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
    harmless = {*local, *needed, *wanted, "rng", "grader"}
    outside = read.intersection(re.findall(r"\w+", " ".join(assigned))) - harmless
    outside -= {*(homework.callables if unused else homework.signatures)}
    facts = [f"never uses its argument {' or '.join(unused)}"] * bool(unused)
    facts += [f"reads the notebook's {', '.join(sorted(outside))}"] * bool(outside)
    question = "Should it work on what it is passed instead?" if outside else "Where should that enter?"
    return f"Your {name} {', and '.join(facts)}. {question}" if facts else ""
