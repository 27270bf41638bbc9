"""Run a submission's cells as Jupyter's Run All does, and note what goes wrong."""

import ast
import builtins
import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import groupby
from types import ModuleType
from typing import Any

from autograder.worker.calling import Caller, is_out_of_memory
from autograder.worker.cells import Broken
from autograder.worker.checkpoints import Checkpoints
from autograder.worker.figures import close_figures, close_on_show, display_nothing
from autograder.worker.output import captured
from autograder.worker.shell import remember_output
from autograder.worker.statements import IDS_PER_CELL, Statement


class Loader:
    def __init__(
        self,
        caller: Caller,
        checkpoints: Checkpoints,
        announce: Callable[[Statement], None],
        left_out: dict[int, str],
    ) -> None:
        self.caller, self.namespace, self.checkpoints = caller, caller.namespace, checkpoints
        self.notes = dict(left_out)  # by statement
        self.unreached: list[int] = []
        self.once_usable = {name for name, value in vars(builtins).items() if is_usable(value)}
        self._announce, self._left_out = announce, left_out
        self._litterer: Statement | None = None
        self._lacking: set[str] = set()  # names that a statement past a limit would have set
        self._answered: set[str] = set()  # names that hold more than a stub
        self._awaiting_cell = ""

    def run_all(self, statements: Iterable[Statement], skip: Collection[Statement]) -> None:
        """An error stops its cell, and a cell that cannot be parsed does not start."""
        for _, members in groupby(statements, lambda statement: statement.cell):
            cell = list(members)
            if any(map(_awaits, cell)):
                self._awaiting_cell = cell[0].cell
            broken = [statement for statement in cell if isinstance(statement.node, Broken)]
            stopper = broken[0] if broken else None
            for statement in broken:
                self.run(statement)
            for statement in cell:
                if not (stopper or statement in skip):
                    error = self.run(statement, is_last=statement is cell[-1])
                    stopper = None if error is None else statement
                if stopper:
                    self.unreached.append(statement.id)
                    self._pass_over(statement, stopper)
                self.checkpoints.passed(statement)
            close_figures()
        if self._litterer:
            self.notes.setdefault(
                self._litterer.id, f"{self._litterer.place}\n  This left a thread or process running."
            )

    def run(self, statement: Statement, is_last: bool = False) -> BaseException | None:
        """Returns what it raised, unless a limit is to blame: Jupyter, which has none, would go on."""
        if statement.id in self._left_out:
            self._note(statement, self._left_out[statement.id])
            self._lacking |= statement.binds
            return None
        if statement.code is None:
            self._note(statement, f"{statement.place}\n  Python cannot read this line. {statement.error}")
            return SyntaxError()
        self._announce(statement)
        error = self._execute(statement, is_last)
        if is_out_of_memory(error):
            raise MemoryError
        close_on_show()
        display_nothing()
        self._litterer = (self._litterer or statement) if any(left_running()) else None
        if error is None:
            for name in statement.binds:
                (self._answered.discard if statement.is_stub else self._answered.add)(name)
                self.caller.remarks.pop(name, None)
                if is_usable(self.namespace.get(name)):
                    self.once_usable.add(name)
        elif lacking := self._lacking & (statement.reads | {getattr(error, "name", None)}):
            self._lacking |= statement.binds
            self._remark(statement, self.caller.remarks.get(min(lacking), statement.place))
            return None
        else:
            summary, *places = self.caller.describe(error).split("\n")
            places = [line for line in places if not line.strip().startswith(statement.place)]
            self._note(statement, "\n".join([statement.place, f"  This {summary}", *places]))
        return error

    def forget_if_tripped(self, variables: list[str], statements: Iterable[Statement]) -> None:
        """A stand-in for a class must not turn a wrong step into an error, which is then passed over."""
        tripped = [s.id for s in statements if s.id in self.notes and s.changes and not _only_prints(s)]
        if not tripped:
            return
        for name in variables:
            self.namespace.pop(name, None)
            self.caller.kept.pop(name, None)
            self.caller.remarks[name] = self.notes[min(tripped)]

    def _execute(self, statement: Statement, is_last: bool) -> BaseException | None:
        assert statement.code
        note = f"{statement.place}\n  breakpoint() is ignored while grading."
        sys.breakpointhook = lambda *args, **kwargs: self.notes.update({statement.id: note})
        process = os.getpid()
        try:
            with captured(0):
                if _awaits(statement) or statement.cell == self._awaiting_cell:
                    value = self._event_loop.run_until_complete(self._evaluate_in_loop(statement))
                else:
                    value = eval(statement.code, self.namespace)
        except BaseException as error:
            return error
        finally:
            if os.getpid() != process:
                os._exit(0)  # the student forked, and only one process may answer
            if hasattr(signal, "alarm"):
                signal.alarm(0)
        if is_last and value is not None:
            remember_output(statement.id // IDS_PER_CELL, value)
        return None

    async def _evaluate_in_loop(self, statement: Statement) -> Any:
        assert statement.code
        value = eval(statement.code, self.namespace)
        return await value if _awaits(statement) else value

    @cached_property
    def _event_loop(self) -> Any:
        import asyncio

        return asyncio.new_event_loop()

    def _pass_over(self, statement: Statement, stopper: Statement) -> None:
        self._remark(statement, self.notes.get(statement.id) or self.notes[stopper.id])
        graded = {*self.caller.functions, *self.caller.variables}
        for name in sorted(self._answered.intersection(statement.binds, graded)):
            self.notes[stopper.id] += (
                f"\n  That stops the cell, so an earlier {name} counts, not this cell's."
            )

    def _note(self, statement: Statement, note: str) -> None:
        self.notes[statement.id] = note
        self._remark(statement, note)

    def _remark(self, statement: Statement, note: str) -> None:
        is_definition = statement.is_import or isinstance(
            statement.node, ast.FunctionDef | ast.ClassDef | Broken
        )
        names = statement.binds if is_definition else statement.binds.difference(self.caller.functions)
        self.caller.remarks.update(dict.fromkeys(names, note))


def is_usable(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _only_prints(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Expr) and "print" in statement.reads


def _awaits(statement: Statement) -> bool:
    return bool(statement.code and statement.code.co_flags & inspect.CO_COROUTINE)


def left_running() -> tuple[int, bool]:
    """How many other threads there are, tqdm's own aside, and whether a child process runs."""
    threads = sum(not type(thread).__module__.startswith("tqdm") for thread in threading.enumerate()) - 1
    try:
        return threads, os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    except (ChildProcessError, AttributeError):  # not every system has waitid
        return threads, False
