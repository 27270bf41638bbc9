"""Which statements of a submission run.

Whatever the student wrote runs, except code that only shows things: plots, `grader` calls and the
handout's unchanged demonstrations. Those run too as soon as other code needs a name that they set.
"""

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection

from autograder.worker.statements import Statement

DISPLAY_PACKAGES = {"matplotlib", "mpl_toolkits", "pylab", "seaborn", "IPython", "autograder", "otter"}
# With these, code can reach any global name, so no statement can be shown to be unneeded.
DYNAMIC_LOOKUPS = {"globals", "eval", "exec"}


class Plan:
    """The sets hold indices into `statements`."""

    def __init__(self, statements: list[Statement], functions: Collection[str], given: str) -> None:
        self.statements = statements
        self.functions = set(functions)
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._changers: dict[str, list[int]] = defaultdict(list)
        self._index_names()
        self.essential, self.needed_names = self._essential()
        self.display = self._display()
        self.given = {i for i, s in enumerate(statements) if s.text and f"\n{s.text}\n" in f"\n{given}\n"}
        self.ordinary = self._with_inputs(set(range(len(statements))) - self.display - self.given)
        self.ordinary |= self.essential

    def _index_names(self) -> None:
        modules = {name for statement in self.statements if statement.is_import for name in statement.binds}
        sets_globals = {name: s.changes for s in self.statements if s.is_definition for name in s.binds}
        for index, statement in enumerate(self.statements):
            for name in statement.binds:
                self._binders[name].append(index)
            indirectly = (name for called in statement.calls for name in sets_globals.get(called, ()))
            for name in (statement.changes - modules).union(indirectly):
                self._changers[name].append(index)

    def _essential(self) -> tuple[set[int], set[str]]:
        """What the graded functions depend on: the statements, and the global names."""
        chosen: set[int] = set()
        names: set[str] = set()
        pending = [*self.functions, "*"]
        while pending:
            name = pending.pop()
            if name in names:
                continue
            names.add(name)
            if name in DYNAMIC_LOOKUPS:
                pending += list(self._binders)
            for index in (*self._binders[name], *self._changers[name]):
                if index not in chosen:
                    chosen.add(index)
                    pending += self.statements[index].uses
        return chosen, names

    def _display(self) -> set[int]:
        display: set[int] = set()
        display_names = {"grader"}
        for index, statement in enumerate(self.statements):
            shows = statement.modules & DISPLAY_PACKAGES or statement.uses & display_names
            if shows and index not in self.essential:
                display.add(index)
            if shows and not statement.binds & self.functions:
                display_names |= statement.binds
            else:
                display_names -= statement.binds
        # In a cell that draws, assignments and prints only prepare the figure. A script is not such a cell.
        drawn = (self.statements[index] for index in display)
        cells = {s.file for s in drawn if not (s.is_import or s.is_definition or s.file.endswith(".py"))}
        return display | {
            index for index, s in enumerate(self.statements) if s.file in cells and _only_computes(s)
        }

    def _with_inputs(self, chosen: set[int]) -> set[int]:
        """Adds, for each name that a chosen statement reads, the statement that last set it."""
        pending = list(chosen)
        while pending:
            index = pending.pop()
            for name in self.statements[index].uses:
                binders = self._binders[name]
                earlier = bisect_left(binders, index)
                for binder in binders[max(earlier - 1, 0) :][:1]:
                    if binder not in chosen:
                        chosen.add(binder)
                        pending.append(binder)
        return chosen


def _only_computes(statement: Statement) -> bool:
    match statement.node:
        case ast.Assign() if statement.binds:
            return True
        case ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return True
    return False
