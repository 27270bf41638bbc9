"""Which statements the answers may depend on, and which only draw. Every doubt counts as a dependency."""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile, groupby

from autograder.worker.statements import Statement

OUTSIDE = "<files, libraries and names made at run time>"  # a name that every answer is taken to read
LOOKUPS = {"globals", "locals", "vars", "eval", "exec", "_", "Out", "__main__", "__globals__"}
REACH_OUTSIDE = {
    *LOOKUPS - {"_", "Out"},
    *"""get_ipython setattr delattr __builtins__ builtins __import__ __dict__ modules path environ chdir open
    write write_text write_bytes dump save savez savez_compressed savetxt tofile to_csv seterr getcontext
    setrecursionlimit set_printoptions filterwarnings simplefilter""".split(),  # noqa: SIM905
}
CONSTANT_PARTS = (ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.BinOp, ast.UnaryOp)
NUMBER_PARTS = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)
OF_NUMBERS = ("log", "log2", "log10", "exp", "sqrt")
SMALL_LIBRARIES = {"numpy", *sys.stdlib_module_names}  # every worker has numpy already
DRAWING = {"matplotlib", "mpl_toolkits", "pylab"}


class Plan:
    def __init__(
        self,
        statements: list[Statement],
        functions: list[str],
        given: Collection[str],
        modules: Collection[str],
    ) -> None:
        """`given` names the cells that are the handout's own, unchanged. `modules` can be imported."""
        self._statements, self._given = statements, given
        self._libraries = {*sys.stdlib_module_names, *modules}
        self._plain = set(filter(self._is_plain, statements))
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        self._users: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in statement.binds | statement.sets | {f".{name}" for name in statement.patches}:
                self._binders[name].append(statement)
            for name in statement.reads | statement.sets | self._outside(statement):
                self._users[name].append(statement)
        self.needed = self._needed([*functions, *(f".{name}" for name in functions), OUTSIDE])
        self.drawing = self._users_of(name for statement in statements for name in _drawing_names(statement))
        is_plain = all(statement.code is None for statement in self.needed - self._plain)
        self._deciding = self._deciding_whether_reached(self.needed) if is_plain else set()
        # The answers rest on plain statements alone, and no figure could keep one of those from running.
        self._may_skip = is_plain and self.drawing.isdisjoint(self._deciding)

    def skippable(self) -> set[Statement]:
        """Figures, `grader` and the handout's demonstrations, with all that uses what they set."""
        if not self._may_skip:
            return set()
        skipped = {
            s
            for s in self._statements
            if s not in self.needed and (self._is_pyplot(s) or (s.cell in self._given and not s.is_import))
        }
        skipped |= self._users_of(["grader", *(name for statement in skipped for name in statement.binds)])
        return (skipped | self.drawing) - self.needed - self._deciding

    def uses(self, answers: list[str]) -> dict[str, list[str]]:
        """For each of these, the others that the statements which set it read, directly or not."""
        found = {}
        for answer in answers:
            names, pending = set[str](), [answer]
            while pending:
                if (name := pending.pop()) not in names:
                    names.add(name)
                    changers = (s for s in self._users[name] if name in s.changes)
                    pending += [read for s in (*self._binders[name], *changers) for read in s.reads]
            found[answer] = [other for other in answers if other in names and other != answer]
        return found

    def is_slight(self, statement: Statement) -> bool:
        """It is plain, and takes next to no memory."""
        is_computed = isinstance(statement.node, ast.Assign | ast.AnnAssign) and not isinstance(
            statement.node.value, ast.Constant
        )
        return statement in self._plain and not is_computed and statement.packages <= SMALL_LIBRARIES

    def _is_plain(self, statement: Statement) -> bool:
        """Running it calls none of the student's code, and makes nothing that could change later."""
        match statement.node:
            case ast.Import() | ast.ImportFrom():
                return statement.packages <= self._libraries and not statement.is_star_import
            case ast.FunctionDef(args=args, decorator_list=[]) | ast.Assign([ast.Name()], ast.Lambda(args)):
                return all(_is_constant(value) for value in (*args.defaults, *args.kw_defaults) if value)
            case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
                return _is_constant(value)
            case ast.Expr(ast.Constant()):
                return True
        return False

    def _is_pyplot(self, statement: Statement) -> bool:
        """An import of matplotlib that cannot fail."""
        match statement.node:
            case ast.Import([ast.alias("matplotlib" | "matplotlib.pyplot")]):
                return statement in self._plain
            case ast.ImportFrom("matplotlib", [ast.alias("pyplot")]):
                return statement in self._plain
        return False

    def _outside(self, statement: Statement) -> set[str]:
        words = statement.reads | statement.attributes | statement.modules
        reaches = words & REACH_OUTSIDE or statement.is_star_import or statement.packages - self._libraries
        return {OUTSIDE} if reaches and statement.cell not in self._given else set()

    def _needed(self, wanted: list[str]) -> set[Statement]:
        """What sets a name that is wanted, what may change its value, and the same for all those."""
        needed: set[Statement] = set()
        names, pending, changeable = set[str](), list(wanted), set[str]()
        while pending:
            if (name := pending.pop()) in names:
                continue
            if name in LOOKUPS:
                return set(self._statements)
            names.add(name)
            found = set(self._binders[name])
            if name == OUTSIDE or any(s not in self._plain or name in s.sets for s in found):
                found |= self._users_of([name], changeable) - self._plain
            for statement in found - needed:
                needed.add(statement)
                pending += _inputs(statement)
        return needed

    def _users_of(self, names: Iterable[str], seen: set[str] | None = None) -> set[Statement]:
        """The statements that use these names, or use a name that one of those sets, and so on."""
        users, pending, seen = set[Statement](), list(names), set() if seen is None else seen
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                users.update(self._users[name])
                pending += [name for user in self._users[name] for name in user.binds | user.sets]
        return users

    def _deciding_whether_reached(self, needed: set[Statement]) -> set[Statement]:
        """What could stop its cell above one of these, such as a `print`, and all that that rests on."""
        deciding: set[Statement] = set()
        while above := set(self._could_stop(needed | deciding)) - deciding:
            deciding |= above | self._needed([name for statement in above for name in _inputs(statement)])
        return deciding

    def _could_stop(self, later: set[Statement]) -> Iterator[Statement]:
        for _, cell in groupby(reversed(self._statements), lambda statement: statement.cell):
            above = dropwhile(lambda statement: statement not in later, cell)
            yield from (s for s in above if not (s in self._plain or s.is_import or s.code is None))


def _inputs(statement: Statement) -> list[str]:
    patched = (f".{name}" for name in statement.attributes | statement.reads)
    return [*statement.reads, *(statement.modules | statement.attributes) & LOOKUPS, *patched]


def _drawing_names(statement: Statement) -> set[str]:
    if isinstance(statement.node, ast.Import):
        packages = ((alias, alias.name.partition(".")[0]) for alias in statement.node.names)
        return {alias.asname or package for alias, package in packages if package in DRAWING}
    return statement.binds if statement.is_import and statement.packages & DRAWING else set()


def _is_constant(value: ast.expr) -> bool:
    parts = (part for part in ast.walk(value) if isinstance(part, ast.expr))
    return all(isinstance(part, CONSTANT_PARTS) or _gives_number(part) for part in parts)


def _gives_number(node: ast.expr) -> bool:
    """As `np.log(2 * np.pi)` does."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("np" | "math"), name), [argument], []) if name in OF_NUMBERS:
            return all(isinstance(part, NUMBER_PARTS) or _is_pi(part) for part in ast.walk(argument))
    return False


def _is_pi(node: ast.AST) -> bool:
    return getattr(node, "attr", "") == "pi" or getattr(node, "id", "") in ("np", "math")
