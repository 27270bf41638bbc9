"""Decide, from the instructor's files alone, which names of a test are the judge's own and not the student's.

An otter test uses the notebook's globals, so `np` in it is whatever the student has bound to that name.
"""

import ast
import builtins
import importlib
import inspect
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from autograder.judge.otter_suite import OtterCase, OtterTest, is_judges_module

# Names that every course gives to the same thing.
CUSTOMARY = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "bpd": "import babypandas as bpd",
    "make_array": "from datascience import make_array",
    "isclose": "from math import isclose",
    "allclose": "from numpy import allclose",
    "array_equal": "from numpy import array_equal",
    **{
        f"assert_{name}": f"from numpy.testing import assert_{name}"
        for name in ("allclose", "almost_equal", "array_almost_equal", "array_equal")
    },
    **{
        f"assert_{name}_equal": f"from pandas.testing import assert_{name}_equal"
        for name in ("frame", "series", "index")
    },
}
# These too, if the zip lists that package.
CUSTOMARY_IN = {
    "datascience": {"Table": "from datascience import Table", "are": "from datascience import are"},
    "beautifulsoup4": {"BeautifulSoup": "from bs4 import BeautifulSoup"},
}
CUSTOMARY_MODULES = {
    "nx": "networkx",
    "sm": "statsmodels.api",
    "sp": "scipy",
    "stats": "scipy.stats",
    "npt": "numpy.testing",
}
# A student may be asked for `max` or `range`, but not for these.
NEVER_ANSWERS = {*"bool bytes complex dict float frozenset int list object set str tuple len".split()}  # noqa: SIM905
CHANGING = """add append appendleft clear discard extend fill inplace insert pop popitem popleft remove
    reverse setdefault shuffle sort update""".split()  # noqa: SIM905


class Handout(NamedTuple):
    """What a master notebook tells, and a zip does not."""

    given: list[ast.stmt]  # the top-level statements that students get ready-made
    answers: set[str]  # the names that the solution's own cells set


class Uses:
    """The names that some code reads but does not set, and how."""

    def __init__(self, cases: Iterable[OtterCase] = ()) -> None:
        self.attributes: dict[str, set[str]] = defaultdict(set)
        self.without_arguments: set[tuple[str, str]] = set()  # such as ('rolls', 'mean') for `rolls.mean()`
        self.called: set[str] = set()
        self.values: set[str] = set()  # used in any other way
        for case in cases:
            self.add(case.tree(), case.function)

    @property
    def names(self) -> set[str]:
        return {*self.attributes, *self.called, *self.values}

    def add(self, tree: ast.AST, function: str = "") -> None:
        nodes, own = list(ast.walk(tree)), set(bound_in(tree))
        asked = {a.arg for n in nodes if getattr(n, "name", "") == function for a in _arguments(n)} - {"env"}
        parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        for node in nodes:
            match node:
                case ast.Subscript(ast.Name("env"), ast.Constant(str(name))) if function:
                    pass
                case ast.Name(name, ast.Load()) if name in asked or not (function or name in own):
                    pass
                case _:
                    continue
            match parents[node]:
                case ast.Attribute(_, attribute):
                    self.attributes[name].add(attribute)
                    if _is_bare_call(parents.get(parents[node])):
                        self.without_arguments.add((name, attribute))
                case ast.Call(callee) if callee is node:
                    self.called.add(name)
                case _:
                    self.values.add(name)


def resolve_names(tests: list[OtterTest], packages: Collection[str], handout: Handout | None) -> None:
    """Fills in each test's `definitions` and `answers`. The support files must be importable."""
    modules = dict(CUSTOMARY_MODULES)
    for node in (node for test in tests for case in test.cases for node in ast.walk(case.tree())):
        if isinstance(node, ast.Import):
            modules.update({alias.asname: alias.name for alias in node.names if alias.asname})
    known = {name: source for package in packages for name, source in CUSTOMARY_IN.get(package, {}).items()}
    known.update(CUSTOMARY)
    if any("atol=" in case.source or "rtol=" in case.source for test in tests for case in test.cases):
        known["isclose"] = "from numpy import isclose"
    for test in tests:
        uses, seen = Uses(test.cases), set[str]()
        while pending := sorted(uses.names - seen):
            seen.update(pending)
            for name in pending:
                if source := _definition(name, uses, modules, known, handout):
                    test.definitions[name] = source
                    uses.add(ast.parse(source))
        names = uses.names - test.definitions.keys()
        test.answers = sorted(name for name in names if _is_answer(name, names, uses, test, handout))
        test.changes_data = any(_changes_data(node) for case in test.cases for node in ast.walk(case.tree()))
        test.calls = sorted(uses.called.intersection(test.answers))


def _definition(
    name: str, uses: Uses, modules: dict[str, str], known: dict[str, str], handout: Handout | None
) -> str:
    if handout and name in handout.answers:
        return ""
    for node in reversed(handout.given if handout else ()):
        if source := _given_as(name, node):
            return source if _is_judges(source) else ""
        if name in bound_in(node, top_level=True):
            return ""
    if name == "tables" and uses.attributes[name] == {"Table"}:
        source = "from datascience import tables"
    elif name in known:
        # A student may be asked for a variable `pd`, or to write `isclose`.
        is_alone = not any(other not in known and not hasattr(builtins, other) for other in uses.names)
        is_answer = name not in uses.attributes and (is_alone or name not in uses.called)
        source = "" if is_answer and name not in ("np", "Table") else known[name]
    elif _is_used_as_module(name, modules.get(name, name), uses):
        source = f"import {modules.get(name, name)} as {name}"
    else:
        source = ""
    return source if source and _is_judges(source) else ""


def _is_used_as_module(name: str, module_name: str, uses: Uses) -> bool:
    """A variable may well be called `numbers` or `statistics`, but is asked for other things."""
    if name in uses.called | uses.values or not is_judges_module(module_name):
        return False
    try:
        module = importlib.import_module(module_name)
        for attribute in uses.attributes[name]:
            if not hasattr(module, attribute):
                importlib.import_module(f"{module_name}.{attribute}")
            elif (name, attribute) in uses.without_arguments:
                with suppress(ValueError):  # it has no signature
                    inspect.signature(getattr(module, attribute)).bind()
    except Exception:
        return False
    return True


def _changes_data(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()) | ast.AugAssign():
            return True
        case ast.Attribute(_, name) | ast.keyword(name):
            return name in CHANGING
    return False


def _is_bare_call(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and not (node.args or node.keywords)


def _given_as(name: str, node: ast.stmt) -> str:
    match node:
        case ast.Import(aliases):
            own = [alias for alias in aliases if (alias.asname or alias.name.partition(".")[0]) == name]
            return ast.unparse(ast.Import(own)) if own else ""
        case ast.ImportFrom(str(module), [ast.alias("*")]) if _is_judges(f"import {module}"):
            return f"from {module} import {name}" * hasattr(importlib.import_module(module), name)
        case ast.ImportFrom(str(module), aliases):
            own = [alias for alias in aliases if (alias.asname or alias.name) == name]
            return ast.unparse(ast.ImportFrom(module, own, 0)) if own else ""
        case ast.FunctionDef(defined, decorator_list=[]) if defined == name:
            return "" if any(isinstance(part, ast.Global) for part in ast.walk(node)) else ast.unparse(node)
    return ""


def _is_judges(source: str) -> bool:
    return source.startswith("def ") or is_judges_module(source.split()[1])


def _is_answer(name: str, names: set[str], uses: Uses, test: OtterTest, handout: Handout | None) -> bool:
    """A builtin's name is the student's only where the test would make no sense otherwise."""
    if not hasattr(builtins, name) or any(case.function for case in test.cases):
        return True
    if name in NEVER_ANSWERS or name[0] == "_" or name[0].isupper() or name in ("globals", "vars", "locals"):
        return False
    if handout:
        return name in handout.answers
    is_alone = all(hasattr(builtins, other) and other in uses.called for other in names - NEVER_ANSWERS)
    return name not in uses.called or is_alone


def model_solutions(tests: list[OtterTest]) -> set[str]:
    """The modules in which a test finds another function of the name of one of the student's."""
    modules = set()
    for test in tests:
        nodes = [node for case in test.cases for node in ast.walk(case.tree())] if test.calls else []
        aliases = {alias.asname: alias.name for alias in nodes if isinstance(alias, ast.alias)}
        for node in nodes:
            match node:
                case ast.ImportFrom(str(module), names) if any(
                    a.asname and a.name in test.calls for a in names
                ):
                    modules.add(module)
                case ast.Attribute(ast.Name(module), name) if (
                    name in test.calls and module not in test.definitions
                ):
                    modules.add(aliases.get(module, module))
    return modules - {name for test in tests for name in test.answers}


def _arguments(node: ast.AST) -> list[ast.arg]:
    return [*node.args.args, *node.args.kwonlyargs] if isinstance(node, ast.FunctionDef) else []


def bound_in(node: ast.AST, top_level: bool = False) -> Iterator[str]:
    """With `top_level`, not the names that are local to a function, class or comprehension."""
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(_, str(name)):
            yield name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.alias(name, asname):
            yield asname or name.partition(".")[0]
    has_own_scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension
    if not (top_level and isinstance(node, has_own_scope)):
        for child in ast.iter_child_nodes(node):
            yield from bound_in(child, top_level)
