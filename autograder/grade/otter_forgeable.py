"""Find the cases that work only inside the submission's own process, where it can forge their verdict."""

import ast
import builtins
from collections.abc import Iterator

from autograder.judge.otter_suite import OtterCase, OtterTest, is_class_name

# They look into the process, run or unpickle what they are given, or compute on objects that have no copy.
MODULES = {
    *"""builtins cloudpickle cProfile dill dis doctest gc importlib inspect jax joblib marshal mock pickle
    polars runpy shelve signal subprocess sympy tempfile tensorflow timeit torch tracemalloc
    unittest.mock asyncio IPython sklearn.base sklearn.model_selection sklearn.pipeline
    sklearn.utils""".split()  # noqa: SIM905
}
FUNCTIONS = ("eval", "exec", "compile", "get_ipython", "id")
METHODS = ("shares_memory", "may_share_memory")
EVALUATING_METHODS = ("eval", "query")  # of pandas


def why_in_worker(case: OtterCase, test: OtterTest) -> str:
    """Nothing for a case that the judge can run."""
    tree = case.tree()
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    tree.body += [ast.parse(test.definitions[name]).body[0] for name in sorted(used & {*test.definitions})]
    return next((reason for node in ast.walk(tree) for reason in _reasons(node, test.answers)), "")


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
