"""Find the cases that work only inside the submission's own process, where it can forge their verdict."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from autograder.grade.otter_names import CHANGING, bound_in
from autograder.judge.otter_suite import OtterCase, OtterTest, is_class_name

# They look into the process, run or unpickle what they are given, or compute on objects that have no copy.
MODULES = {
    *"""builtins cloudpickle cProfile dill dis doctest gc importlib inspect jax joblib marshal mock pickle
    polars runpy shelve signal subprocess sympy tempfile tensorflow timeit torch tracemalloc
    unittest.mock asyncio IPython sklearn.base sklearn.model_selection sklearn.pipeline
    sklearn.utils formulaic numexpr patsy statsmodels.formula""".split()  # noqa: SIM905
}
FUNCTIONS = ("eval", "exec", "compile", "get_ipython", "id")
METHODS = ("shares_memory", "may_share_memory", "from_formula", "system", "popen")
# They set or watch the state of the process, or time a call.
ATTRIBUTES = """addHandler assertLogs assertWarns catch_warnings deprecated_call environ monotonic
    perf_counter process_time warns""".split()  # noqa: SIM905
EVALUATING_METHODS = ("eval", "query")  # of pandas


def helpers_in_worker(modules: Iterable[Path]) -> dict[str, str]:
    """The functions of the instructor's modules that need the submission's process, each with the reason."""
    reasons = {}
    for path in modules:
        with suppress(SyntaxError, ValueError):
            for node in ast.parse(path.read_bytes()).body:
                used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
                if isinstance(node, ast.FunctionDef) and (found := used & {*MODULES, *FUNCTIONS, "plt"}):
                    reasons[f"{path.stem}.{node.name}"] = f"calls {node.name}, which uses {min(found)}"
    return reasons


def why_in_worker(case: OtterCase, test: OtterTest, helpers: dict[str, str]) -> str:
    """Nothing for a case that the judge can run."""
    tree = case.tree()
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    tree.body += [ast.parse(test.definitions[name]).body[0] for name in sorted(used & {*test.definitions})]
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(module), name) if f"{module}.{name}" in helpers:
                return helpers[f"{module}.{name}"]
        for name in filter(helpers.__contains__, _imported(node)):
            return helpers[name]
        for reason in _reasons(node, test.answers):
            return reason
    name = _changed_after_sharing(tree, test.answers)
    return name and f"changes {name}, which the student's code may share"


def _reasons(node: ast.AST, answers: list[str]) -> Iterator[str]:
    for module in _imported(node):
        yield from (f"uses {name}" for name in sorted(MODULES) if f"{module}.".startswith(f"{name}."))
    match node:
        case ast.Call(ast.Name(name)) if name in FUNCTIONS:
            yield f"calls {name}"
        case ast.Call(ast.Attribute(_, name)) if name in METHODS:
            yield f"calls {name}"
        case ast.Attribute(ast.Name("yaml"), "load" | "unsafe_load" as name):
            yield f"calls yaml.{name}"
        case ast.Call(ast.Attribute(_, name), [text, *_]) if name in EVALUATING_METHODS:
            if not isinstance(text, ast.Constant):
                yield f"evaluates {ast.unparse(text)}"
        case ast.Call(ast.Name(name), arguments) if name in answers:
            if any(isinstance(argument, ast.GeneratorExp) for argument in arguments):
                yield f"passes a generator to {name}"
        case ast.Attribute(ast.Name("sys"), "modules" | "stdin" | "settrace" | "setprofile" as name):
            yield f"uses sys.{name}"
        case ast.Attribute(_, name) | ast.alias(name) if name in ATTRIBUTES:
            yield f"uses {name}"
        case ast.Attribute(ast.Name("time"), "time"):
            yield "uses time.time"
        case ast.ClassDef(name):
            yield f"defines the class {name}"
        case ast.Subscript(ast.Name("env"), _, ast.Store()):
            yield "sets one of the student's globals"
        case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
            if not any(map(_is_constant_or_type, (left, right))):
                yield "asks whether two objects are the same one"
        case ast.Compare(
            left, [ast.Eq() | ast.NotEq() | ast.Lt() | ast.Gt() | ast.LtE() | ast.GtE()], [right]
        ):
            if _makes_instance(left, answers) and isinstance(right, ast.Constant | ast.List | ast.Tuple):
                yield "compares an object of the student's class with plain data"


def _changed_after_sharing(tree: ast.Module, answers: list[str]) -> str:
    """As in `rows = grid(2); rows[0][0] = 1`. No copy can show that two rows are one list."""
    shared, instances = set(answers), set[str]()
    for node in _in_order(tree):
        match node:
            case ast.Subscript(ast.Name(name), ctx=ast.Store() | ast.Del()) if name in instances:
                pass
            case ast.Subscript(owner, ctx=ast.Store() | ast.Del()) if _root(owner) in shared:
                return _root(owner)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name() | ast.Subscript() as owner, method))):
                is_own_class = isinstance(owner, ast.Name) and owner.id in {*instances, *answers}
                if method in CHANGING and _root(owner) in shared and not is_own_class:
                    return _root(owner)
            case ast.Call(function, arguments, keywords) if _root(function) in shared:
                passed = (*arguments, *(keyword.value for keyword in keywords))
                shared.update(argument.id for argument in passed if isinstance(argument, ast.Name))
            case ast.Assign(_, ast.Call(ast.Attribute(_, "copy"))):
                pass
            case ast.Assign(targets, value) if _root(value) in shared:
                names = {name for target in targets for name in bound_in(target)}
                shared |= names
                instances |= names if _makes_instance(value, answers) else set()
    return ""


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)


def _root(node: ast.expr) -> str:
    match node:
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Call(inner):
            return _root(inner)
    return getattr(node, "id", "")


def _imported(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module, aliases):
            return [f"{module}.{alias.name}" for alias in aliases]
    return []


def _is_constant_or_type(node: ast.expr) -> bool:
    match node:
        case ast.Constant() | ast.Call(ast.Name("type")) | ast.Attribute(_, "NA" | "NaT"):
            return True
        case ast.Name(name):
            return hasattr(builtins, name)
    return False


def _makes_instance(node: ast.expr, answers: list[str]) -> bool:
    match node:
        case ast.BinOp(left, _, right):
            return _makes_instance(left, answers) or _makes_instance(right, answers)
        case ast.Call(ast.Name(name)):
            return name in answers and is_class_name(name)
    return False
