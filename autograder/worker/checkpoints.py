"""What happens to the answers between two statements of a loading notebook."""

import ast
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from autograder.values.messages import StandIn
from autograder.worker.calling import Caller
from autograder.worker.methods import replace_methods
from autograder.worker.standing_in import standing_in
from autograder.worker.statements import Statement
from autograder.worker.variables import checked_in, keep_variables, snapshot


class Checkpoints:
    """Keeps variables at their check cells, and puts right answers in place of earlier, wrong ones."""

    def __init__(
        self,
        caller: Caller,
        statements: Iterable[Statement],
        values: Mapping[str, Any],
        stand_ins: Mapping[str, StandIn],
    ) -> None:
        self._caller, self._values, self._stand_ins = caller, dict(values), stand_ins
        self._last_check = {
            name: statement
            for statement in statements
            if caller.variables and "grader" in statement.reads and isinstance(statement.node, ast.AST)
            for name in checked_in(statement.node, caller.variables)
        }
        self.statements = set(self._last_check.values())
        self._replace([*values, *stand_ins])

    def passed(self, statement: Statement) -> None:
        """Whether or not it ran."""
        checked = [name for name, last in self._last_check.items() if last is statement]
        self._replace([*statement.binds, *checked])
        keep_variables(self._caller.kept, self._caller.namespace, checked)
        for name in checked:  # from here on, the name may mean something else
            self._values.pop(name, None)

    def _replace(self, names: Iterable[str]) -> None:
        namespace = self._caller.namespace
        for name in names:
            if name in self._values:
                namespace[name] = snapshot(self._values[name])
            elif name in self._stand_ins and name in self._caller.methods:
                replace_methods(
                    namespace, name, self._stand_ins[name], self._caller.methods[name], ExitStack()
                )
            elif name in self._stand_ins:
                namespace[name] = standing_in(name, self._stand_ins[name], namespace.get(name))
