"""Rules on how an answer is written. The judge reads the text, and runs none of it."""

import ast
import builtins
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from autograder.homework import Homework
from autograder.values.arrays import clip
from autograder.values.messages import Code
from autograder.worker.statements import Statement, place, read_cell

LOOPS = {
    ast.For: "for loop",
    ast.AsyncFor: "for loop",
    ast.While: "while loop",
    ast.comprehension: "comprehension",
}
USUAL_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
# These reach code that the text does not name.
INDIRECT = ("eval", "exec", "globals", "vars", "__import__", "import_module", "__builtins__", "get_ipython")
MAX_ALIASES = 4  # followed in a row, as in `a = np`, `b = a`


class Module:
    """The notebook, or one of the student's files."""

    def __init__(self, cells: dict[str, str], unreached: Iterable[int] = ()) -> None:
        self.cells, self._unreached = cells, set(unreached)
        written = [(name, source) for name, source in cells.items() if source.strip()]
        read = (read_cell(number, *cell) for number, cell in enumerate(written, start=1))
        self.statements = [statement for cell in read for statement in cell if statement.code]
        self.star_imports = [statement for statement in self.statements if statement.is_star_import]
        self.definitions = cache(self._definitions)

    def _definitions(self, name: str) -> list[Statement]:
        """The statements that may give the name its value: none above one that is sure to replace it."""
        found = []
        for statement in reversed(self.statements):
            is_patched = isinstance(statement.node, ast.Assign) and name in statement.changes
            if name in statement.binds | statement.sets or is_patched:
                found.append(statement)
                is_sure = statement.is_import or isinstance(
                    statement.node, ast.FunctionDef | ast.ClassDef | ast.Assign
                )
                is_sure &= name in statement.binds and statement.id not in self._unreached
                if is_sure and (name not in statement.reads or not isinstance(statement.node, ast.Assign)):
                    break
        return found


class Names:
    """What the names in one statement may stand for."""

    def __init__(self, module: Module, statement: Statement) -> None:
        self._module, self._statement = module, statement
        self._of_name = cache(self._meanings_of_name)

    def meanings(self, node: ast.AST, depth: int = MAX_ALIASES) -> set[str]:
        """Dotted names, such as "numpy.cov" for `np.cov`. One that starts with a dot is some object's."""
        match node:
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]
            ):
                return {f".{name}", *(f"{dotted}.{name}" for dotted in self.meanings(owner, depth))}
            case ast.Name(name, ast.Load()) if depth:
                return self._of_name(name, depth - 1)
        return set()

    def _meanings_of_name(self, name: str, depth: int) -> set[str]:
        definitions = self._module.definitions(name)
        found = {name} if name in self._statement.reads and not definitions else set()
        is_global = name in self._statement.reads
        for statement in {self._statement, *(definitions or self._module.star_imports) * is_global}:
            for part in ast.walk(statement.node):  # type: ignore[arg-type]
                match part:
                    case ast.Import(aliases):
                        found |= {a.name if a.asname else name for a in aliases if _bound(a) == name}
                    case ast.ImportFrom(source, aliases):
                        found |= {
                            f"{source}.{a.name.replace('*', name)}"
                            for a in aliases
                            if _bound(a) in (name, "*")
                        }
                    case ast.Assign([ast.Name(target)], ast.Name() | ast.Attribute() as value) if (
                        target == name
                    ):
                        if name not in ast.unparse(value).split("."):
                            found |= Names(self._module, statement).meanings(value, depth)
        return found


# What is wrong with a node, such as "uses np.cov", or nothing.
Rule = Callable[[ast.AST, Names], str]


def loop(node: ast.AST, names: Names) -> str:
    return f"has a {LOOPS[type(node)]}" if type(node) in LOOPS else ""


def forbidden_use(functions: Sequence[Any], node: ast.AST, names: Names) -> str:
    meanings = names.meanings(node)
    for function in functions:
        if any(_is_same(meaning.removeprefix("builtins."), dotted_name(function)) for meaning in meanings):
            return f"uses {function if isinstance(function, str) else dotted_name(function)}"
    match node:
        case ast.Call(ast.Name("getattr"), [owner, name, *_]) if not isinstance(name, ast.Constant):
            pass
        case ast.Attribute(owner, "__dict__"):
            pass
        case _:
            return ""
    roots = {dotted_name(function).partition(".")[0] for function in functions} - {""}
    is_hidden = any(meaning.partition(".")[0] in roots for meaning in names.meanings(owner))
    return "looks a function up by a computed name" if is_hidden else ""


def _is_same(used: str, forbidden: str) -> bool:
    """A library offers a function under longer and shorter paths, as numpy.ma.cov and numpy.cov."""
    ours, theirs = used.split("."), forbidden.split(".")
    if ours[0] != theirs[0] or not theirs[1:]:
        return ours[0] == theirs[0]
    is_other_path = ours[-1] == theirs[-1] and ({*ours} <= {*theirs} or {*theirs} <= {*ours})
    return is_other_path or used.startswith(f"{forbidden}.")


def require_known(functions: Sequence[Any]) -> None:
    """At build time, since a misspelt name would forbid nothing."""
    if not functions:
        raise TypeError('forbid_calls takes the answer, then what it must not use, such as "np.cov"')
    for name in map(dotted_name, functions):
        if not (name.startswith(".") or hasattr(builtins, name)):
            pkgutil.resolve_name(name)


def dotted_name(function: Any) -> str:
    if not isinstance(function, str):
        module = getattr(function, "__module__", None) or type(function).__module__
        return f"{module}.{function.__name__}".removeprefix("builtins.")
    root, dot, rest = function.partition(".")
    return USUAL_NAMES.get(root, root) + dot + rest


def first_breach(code: Code, homework: Homework, answer: str, rule: Rule) -> str:
    """Such as "has a for loop, which this question does not allow.", and the line."""
    for module, statement, nodes in _code_of(code, homework, *answer.partition(".")[::2]):
        names = Names(module, statement)
        breaches = [(node, what) for node in nodes if (what := rule(node, names) or _indirect(node, names))]
        if breaches:
            line, what = min((getattr(node, "target", node).lineno, what) for node, what in breaches)  # type: ignore[union-attr]
            text = clip(module.cells[statement.cell].split("\n")[line - 1].strip(), 120)
            return f"{what}, which this question does not allow.\n  {place(statement.cell, line)}: {text}"
    return ""


def _indirect(node: ast.AST, names: Names) -> str:
    name = getattr(node, "id", None) or getattr(node, "attr", None)
    is_indirect = name in INDIRECT and {name, f"builtins.{name}", f"importlib.{name}"} & names.meanings(node)
    return f"uses {name}" if is_indirect else ""


def _code_of(
    code: Code, homework: Homework, answer: str, method: str
) -> Iterator[tuple[Module, Statement, list[ast.AST]]]:
    """The answer and the student's helpers that it rests on. Other answers have rules of their own."""
    given = {cell.source for cell in homework.handout if cell.role == "given"}
    own_files = {name: path for name, path in code.files.items() if name not in homework.files}
    modules = {"": Module(code.cells, code.unreached)}

    def module_named(name: str) -> Module | None:
        file = f"{name.replace('.', '/')}.py"
        if name not in modules and file in own_files:
            modules[name] = Module({file: own_files[file].read_text("utf-8-sig", "replace")})
        return modules.get(name) if name else None

    pending, seen = [(modules[""], answer)], set[tuple[Module, str]]()
    while pending:
        module, name = item = pending.pop(0)
        if item in seen or (name != answer and name in homework.signatures):
            continue
        seen.add(item)
        if not (definitions := module.definitions(name)):  # `import *` or `%run` may have brought it in
            files = (module_named(file.removesuffix(".py")) for file in sorted(own_files))
            pending += [(other, name) for other in files if other]
        for statement in definitions:
            if module.cells[statement.cell].strip() in given:
                continue
            nodes = _nodes(statement, name, method * (name == answer))
            yield module, statement, nodes
            reads = statement.reads & {node.id for node in nodes if isinstance(node, ast.Name)}
            pending += [(module, read) for read in sorted(reads)]
            names = Names(module, statement)
            for node in nodes:
                for meaning in names.meanings(node):
                    source, _, inner = meaning.rpartition(".")
                    pending += [(other, inner)] if (other := module_named(source)) else []


def _nodes(statement: Statement, name: str, method: str) -> list[ast.AST]:
    """All of it, or of a class this method and those that it names. To name a type is not to use it."""
    assert isinstance(statement.node, ast.stmt)
    roots: list[ast.AST] = [statement.node]
    if statement.is_import:  # under this name, which is to use it
        roots.append(ast.copy_location(ast.Name(name, ast.Load()), statement.node))
    if method and isinstance(statement.node, ast.ClassDef):
        methods = {getattr(part, "name", ""): part for part in statement.node.body}
        roots = [methods.pop(method)] if method in methods else roots
        for root in roots:  # which grows
            named = {getattr(node, "attr", None) for node in ast.walk(root)}
            roots += [methods.pop(other) for other in sorted(methods.keys() & named)]
    nodes = [node for root in roots for node in ast.walk(root)]
    types = [getattr(node, key, None) for node in nodes for key in ("annotation", "returns")]
    types += [
        n.args[-1]
        for n in nodes
        if isinstance(n, ast.Call) and n.args and getattr(n.func, "id", "") == "isinstance"
    ]
    named_only = {
        node
        for kind in types
        if kind
        for node in ast.walk(kind)
        if isinstance(node, ast.Name | ast.Attribute)
    }
    return [node for node in nodes if node not in named_only]


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
