"""Small changes to an answer's code, of the kinds that undo a slip. Each comes with a question to ask."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from autograder.judge.code_slips import own_names

# Each operator's sign, and the signs that are typed in its place.
OPERATORS: dict[type, tuple[str, ...]] = {
    ast.Add: ("+", "-", "*"),
    ast.Sub: ("-", "+", "/"),
    ast.Mult: ("*", "/", "+", "@"),
    ast.Div: ("/", "*", "-", "//"),
    ast.FloorDiv: ("//", "/"),
    ast.MatMult: ("@", "*"),
    ast.Pow: ("**", "*"),
    ast.Lt: ("<", ">", "<="),
    ast.LtE: ("<=", "<", ">="),
    ast.Gt: (">", "<", ">="),
    ast.GtE: (">=", ">", "<="),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
}
REDUCTIONS = (("sum", "mean", "prod"), ("max", "min", "argmax", "argmin"), ("var", "std"), ("logsumexp",))
KINDRED = (*REDUCTIONS, ("log", "log2", "log10", "exp"), ("any", "all"), ("zeros", "ones"))
METHODS = ("transpose", "copy", "flatten", "sum", "mean", "lower", "split", "items", "values")
STEPS = {
    "np.log({})": "Is a logarithm missing?",
    "np.exp({})": "Should that still be a logarithm?",
    "np.sqrt({})": "Is a root missing?",
    "{} ** 2": "Is a square missing?",
    "{}.T": "Do its axes run the way you need?",
}
# These often give the numbers of a small example by chance.
ARITHMETIC_STEPS = {
    "{} / 2": "Is a constant factor missing?",
    "{} + 1": "Is it off by one?",
}
BRACKETS, EXTRA = "Where do the brackets belong?", "Does all of that belong there?"
TURNED, AXIS = "Is that the right way round?", "Along which axis should that run?"
OPERATOR, NUMBER = "Is that the right operator?", "Is that the right number?"
INVERSE = "Is 1 over each entry the inverse of a matrix?"
# Moving a bracket can cancel a term that does not belong, and another number can make up for anything.
RANKS = {EXTRA: -1, NUMBER: 1}

Change = tuple[str, str]  # the new text, and the question


class Edit(NamedTuple):
    node: Any  # an expression, or a statement of one line
    text: str
    question: str


def candidates(answer: ast.AST, is_well_tested: bool) -> Iterator[Sequence[Edit]]:
    """The likelier first. A slip may be repeated, so like edits of like places are also made together."""
    rewrites = sorted(_rewrites(answer), key=lambda found: RANKS.get(found[1].question, 0))
    for tier in (_attributes(answer), rewrites, _other_names(answer), _more_steps(answer, is_well_tested)):
        alike: dict[Hashable, list[Edit]] = defaultdict(list)
        for kind, edit in tier:
            yield [edit]
            if not any(edit.node in ast.walk(other.node) for other in alike[kind]):
                alike[kind].append(edit)
        yield from (edits for edits in alike.values() if 1 < len(edits) < 5)


def edited(source: str, edits: Sequence[Edit]) -> str:
    """`source` is as `ast.unparse` writes it, with no expression on several lines."""
    lines = source.encode().split(b"\n")
    for node, text, _ in sorted(edits, key=lambda edit: -edit.node.col_offset):
        line, text = lines[node.lineno - 1], f"({text})" if isinstance(node, ast.expr) else text
        lines[node.lineno - 1] = line[: node.col_offset] + text.encode() + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def _parts(answer: ast.AST) -> Iterator[ast.AST]:
    """All that computes, the outer parts first."""
    functions = (node for node in ast.walk(answer) if isinstance(node, ast.FunctionDef))
    statements = (line for each in functions for line in each.body if not isinstance(line, ast.FunctionDef))
    for part in (part for statement in statements for part in ast.walk(statement)):
        if isinstance(getattr(part, "ctx", ast.Load()), ast.Load):
            yield part


def _outside_exponents(answer: ast.AST) -> list[ast.AST]:
    """Another exponent could make a number that takes hours to compute."""
    powers = (node for node in _parts(answer) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow))
    exponents = {part for power in powers for part in ast.walk(power.right)}
    return [node for node in _parts(answer) if node not in exponents]


def _rewrites(answer: ast.AST) -> Iterator[tuple[Hashable, Edit]]:
    for node in _parts(answer):
        shape = " ".join(
            type(getattr(part, "op", part)).__name__ for part in (node, *ast.iter_child_nodes(node))
        )
        for index, change in enumerate(_changes(node)):
            yield (shape, index, change[1]), Edit(node, *change)


def _attributes(answer: ast.AST) -> Iterator[tuple[Hashable, Edit]]:
    """Before all else, since leaving the name out would end its NameError too."""
    stored = (node for node in ast.walk(answer) if isinstance(node, ast.Attribute))
    names = {node.attr for node in stored if isinstance(node.ctx, ast.Store)}
    for method in (node for node in ast.walk(answer) if isinstance(node, ast.FunctionDef) and names):
        for node in _parts(method):
            if isinstance(node, ast.Name) and node.id in names.difference(own_names(method)):
                yield (
                    node.id,
                    Edit(node, f"self.{node.id}", "Does this method know that name, or does `self`?"),
                )


def _other_names(answer: ast.AST) -> Iterator[tuple[Hashable, Edit]]:
    names = own_names(answer)
    for node in _outside_exponents(answer):
        if isinstance(node, ast.Name) and node.id in names:
            for name in (name for name in names if name != node.id):
                yield (node.id, name), Edit(node, name, "Is that the variable you mean?")


def _more_steps(answer: ast.AST, is_well_tested: bool) -> Iterator[tuple[Hashable, Edit]]:
    names = own_names(answer)
    values = [
        node
        for node in _parts(answer)
        if isinstance(node, ast.BinOp | ast.Call | ast.Subscript) or getattr(node, "id", "") in names
    ]
    arguments = [node.arg for node in ast.walk(answer) if isinstance(node, ast.arg)]
    for number in _outside_exponents(answer) if is_well_tested else ():
        if isinstance(number, ast.Constant) and isinstance(number.value, int | float) and number.value:
            for text in (text for name in arguments for text in (name, f"{number.value} * {name}")):
                yield (number.value, text), Edit(number, text, "Should that depend on an argument?")
    for step, question in (STEPS | ARITHMETIC_STEPS if is_well_tested else STEPS).items():
        for node in values:
            yield (step, text := _text(node)), Edit(node, step.format(text), question)


def _text(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def _changes(node: ast.AST) -> Iterator[Change]:
    match node:
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            a, (sign, *others), b = _text(left), OPERATORS[type(op)], _text(right)
            yield from ((text, BRACKETS) for text in _regrouped(left, sign, right))
            yield from ((a, EXTRA), (b, EXTRA))
            yield from [(f"{b} {sign} {a}", TURNED)] * (sign in ("-", "/", "//", "@"))
            for other in others + ["**"] * (b == "(2)"):
                yield f"{a} {other} {b}", OPERATOR
            if isinstance(left, ast.BinOp) and sign == "+":  # the product would bind more tightly
                yield f"{ast.unparse(left)} * {b}", OPERATOR
            yield from [(f"np.linalg.inv({b})", INVERSE)] * ((a, sign) == ("(1)", "/"))
            yield from [(f"np.linalg.inv({a})", INVERSE)] * ((sign, b) == ("**", "(-1)"))
        case ast.Compare(left, [op], [right]):
            for other in OPERATORS.get(type(op), ())[1:]:
                yield f"{_text(left)} {other} {_text(right)}", "Is that the right comparison?"
        case ast.BoolOp(op, [first, second]):
            yield from ((_text(first), EXTRA), (_text(second), EXTRA))
            yield f"{_text(first)} {'or' if isinstance(op, ast.And) else 'and'} {_text(second)}", OPERATOR
        case ast.UnaryOp(_, inner) | ast.Attribute(inner, "T"):
            yield _text(inner), EXTRA
        case ast.Attribute(owner, name):
            yield from [(f"{_text(node)}()", "Is that method ever called?")] * (name in METHODS)
            for other in (other for kind in KINDRED if name in kind for other in kind if other != name):
                yield f"{_text(owner)}.{other}", "Is that the right function?"
        case ast.Constant(int(number)) if not isinstance(number, bool):
            for value in (number + 1, number - 1, *["-np.inf"] * (number == 0)):
                yield str(value), NUMBER
        case ast.Tuple([first, second]) if not isinstance(first, ast.Slice) and not isinstance(
            second, ast.Slice
        ):
            yield f"{_text(second)}, {_text(first)}", TURNED
        case ast.Subscript(whole, ast.Slice()):
            yield _text(whole), "Does that slice leave something out?"
        case ast.Call():
            yield from _other_calls(node)
        case ast.stmt():
            yield from _other_statements(node)


def _regrouped(left: ast.expr, sign: str, right: ast.expr) -> Iterator[str]:
    a, b = _text(left), _text(right)
    match left:
        case ast.BinOp(first, op, second) if type(op) in OPERATORS and not isinstance(op, ast.Pow):
            yield f"{_text(first)} {OPERATORS[type(op)][0]} ({_text(second)} {sign} {b})"
        case ast.Call(function, [inner], []):
            yield f"{_text(function)}({_text(inner)} {sign} {b})"
    match right:
        case ast.BinOp(first, op, second) if type(op) in OPERATORS:
            yield f"({a} {sign} {_text(first)}) {OPERATORS[type(op)][0]} {_text(second)}"
        case ast.Call(function, [inner], []):
            yield f"{_text(function)}({a} {sign} {_text(inner)})"


def _other_calls(call: ast.Call) -> Iterator[Change]:
    args, words = list(map(_text, call.args)), {word.arg: ast.unparse(word) for word in call.keywords}

    def text(*arguments: str, without: str = "") -> str:
        kept = (word for name, word in words.items() if name != without)
        return f"{_text(call.func)}({', '.join([*arguments, *kept])})"

    if any(ast.unparse(call.func).rpartition(".")[2] in kind for kind in REDUCTIONS):
        if "keepdims" not in words:
            yield text(*args, "keepdims=True"), "Does its result line up with the array that it came from?"
        for axis in ("None", "0", "1", "1, keepdims=True"):
            yield text(*args, f"axis={axis}", without="axis"), AXIS
    for name in filter(None, words):
        yield text(*args, without=name), f"Is `{name}` as it should be?"
    for index in range(len(args) - 1):
        yield text(*args[:index], args[index + 1], args[index], *args[index + 2 :]), TURNED
    match call.args:
        case [ast.BinOp(left, op, right)] if type(op) in OPERATORS:
            a, sign, b = _text(left), OPERATORS[type(op)][0], _text(right)
            for first, second in ((text(a), b), (a, text(b)), (text(a), text(b))):
                yield f"{first} {sign} {second}", BRACKETS
    if len(args) == 1:
        yield args[0], "Does that step belong there?"


def _other_statements(node: ast.stmt) -> Iterator[Change]:
    match node:
        case ast.AugAssign(target, op, value) if type(op) in OPERATORS and not isinstance(op, ast.Pow):
            name, (sign, *others) = ast.unparse(target), OPERATORS[type(op)]
            yield f"{name} = {name} {sign} {_text(value)}", "That changes the array itself. Should it?"
            for other in (*others, ""):
                yield f"{name} {other}= {_text(value)}", OPERATOR
        case ast.Assign([target], value) if not isinstance(target, ast.Tuple | ast.List):
            name = ast.unparse(target)
            if isinstance(value, ast.Name):
                yield f"{name} = {value.id}.copy()", "Does that make a copy, or a second name?"
            yield f"{name} += {_text(value)}", "Should that replace the earlier value?"
        case ast.Return(ast.Call(ast.Name(name)) as error) if name.endswith("Error"):
            yield f"raise {ast.unparse(error)}", "Does returning an exception raise it?"
        case ast.Expr(ast.Call(ast.Name("print"), [value], [])):
            yield f"return {_text(value)}", "Does the caller get what you print?"
        case ast.Break():
            yield "pass", "Should the loop end there?"
