"""What a check's own text says that it needs, and that the reference passing it would never show.

`assert items == [3, 1]` after a call would pass on a copy that no answer can reach, and
`isinstance(result, tuple)` on a result that was made into one. Such a check could never fail.
"""

import ast
import inspect
import textwrap

from autograder.build.reference import names_in
from autograder.judge.recording import Script
from autograder.judge.suite import Check


def blank_script(check: Check) -> Script:
    function = ast.parse(textwrap.dedent(inspect.getsource(check.function))).body[0]
    assert isinstance(function, ast.FunctionDef)
    names, watches = names_in(function), _watches_arguments(function, set(check.parameters))
    tests_types = bool({"isinstance", "type"}.intersection(names))
    prints = "capsys" in names or "redirect_stdout" in ast.unparse(function)
    return Script(exact=tests_types or watches, tests_types=tests_types, watches=watches, prints=prints)


def _watches_arguments(function: ast.FunctionDef, parametrized: set[str]) -> bool:
    """Whether it makes a claim about what it has passed to an answer: that alone, or its identity."""
    results = {argument.arg for argument in function.args.args} - parametrized  # and all that comes from them
    passed: set[str] = set()
    statements = sorted((n for n in ast.walk(function) if isinstance(n, ast.stmt)), key=lambda n: n.lineno)
    for statement in statements[1:]:
        own = [part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt)]
        parts = [node for part in own for node in ast.walk(part)]
        claim = _claim_of(statement)
        if claim and passed.intersection(names_in(claim)) and results.isdisjoint(names_in(claim)):
            return True
        for call in (part for part in parts if isinstance(part, ast.Call)):
            if results.intersection(names_in(call.func)) and not ast.unparse(call.func).startswith(
                "student.expect"
            ):
                given = (*call.args, *(keyword.value for keyword in call.keywords))
                passed |= {value.id for value in given if isinstance(value, ast.Name)} - results
        for comparison in (part for part in parts if isinstance(part, ast.Compare)):
            sides = {getattr(side, "id", "") for side in (comparison.left, *comparison.comparators)}
            if isinstance(comparison.ops[0], ast.Is | ast.IsNot) and sides & passed:
                return True
        if any(isinstance(part, ast.Name) and part.id in results for part in parts):
            results |= {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    return False


def _claim_of(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Assert(claim) | ast.Expr(
            ast.Call(ast.Attribute(ast.Name("student"), "expect"), [claim, *_])
        ):
            return claim
        case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(name)) as call) if name.startswith(
            "assert_"
        ):
            return call  # of numpy.testing or pandas.testing
    return None
