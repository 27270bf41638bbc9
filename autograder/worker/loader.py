"""Run a submission's statements, one at a time, so that one that fails costs nothing else."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Collection

import numpy as np

from autograder.worker.calling import describe
from autograder.worker.namespace import Repairs, fresh_namespace
from autograder.worker.output import captured
from autograder.worker.plan import Plan
from autograder.worker.statements import Statement

MAX_NOTES = 20
LARGE_BYTES = 1 << 20


class Abandon(Exception):
    """This process is spoilt: loading must start again, without the statement that spoilt it."""


class Loader:
    def __init__(self, plan: Plan, announce: Callable[[int, str, bool], None]) -> None:
        self.plan = plan
        self.announce = announce
        self.namespace = fresh_namespace()
        self.notes: dict[int, str] = {}
        self.remarks: dict[str, str] = {}  # by needed name: why its last definition did not take
        called = plan.functions.union(*(plan.statements[index].calls for index in plan.essential))
        self._repairs = Repairs(self.namespace, called, plan.needed_names)
        self._last_bound: dict[str, int] = {}
        self._tolerates_litter = False

    def load(self, skip: Collection[int], essentials_only: bool) -> None:
        plan = self.plan
        chosen = plan.ordinary
        if essentials_only:
            chosen = plan.essential | {i for i in chosen if _prepares_imports(plan.statements[i])}
        early = [index for index in sorted(chosen - set(skip)) if isinstance(self._run(index), NameError)]
        # A cell that was moved up may need a name from further down.
        while early := [i for i in early if i in plan.essential and not self._superseded(i)]:
            still = [index for index in early if isinstance(self._run(index), NameError)]
            if still == early:
                break
            early = still
        self._repairs.restore_names()
        self._free_scratch_data()

    def all_notes(self) -> list[str]:
        plan = self.plan
        notes = [note for _, note in sorted(self.notes.items())]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more statements had problems."]
        skipped = (plan.statements[i] for i in sorted(plan.display - plan.given - plan.ordinary))
        drawing = (s for s in skipped if not (s.is_import or s.is_definition or "grader" in s.uses))
        if files := list(dict.fromkeys(statement.file for statement in drawing))[:MAX_NOTES]:
            notes.append(f"Plots are not drawn while grading, which costs nothing: {', '.join(files)}.")
        return notes

    def _run(self, index: int) -> BaseException | None:
        statement = self.plan.statements[index]
        if statement.code is None:
            self._note(index, f"{statement.place}\n  Python cannot read this line. {statement.error}")
            return None
        self.announce(index, statement.place, index in self.plan.essential)
        self.notes.pop(index, None)
        error = self._execute(index, statement)
        if statement.changes:
            self._repairs.restore_libraries()
        if isinstance(error, MemoryError):
            raise Abandon("memory")
        if not self._tolerates_litter and left_running():
            if index not in self.plan.essential:
                raise Abandon("left a thread or process running")
            self._tolerates_litter = True
        self._repairs.note(statement.binds)
        if error is None:
            self._last_bound.update(dict.fromkeys(statement.binds, index))
            for name in statement.binds:
                self.remarks.pop(name, None)
        else:
            lines = describe(error, self.namespace).split("\n")
            details = [line for line in lines[1:] if not line.strip().startswith(statement.place)]
            self._note(index, "\n".join([statement.place, f"  This {lines[0]}", *details]))
        return error

    def _execute(self, index: int, statement: Statement) -> BaseException | None:
        assert statement.code
        note = f"{statement.place}\n  breakpoint() is ignored while grading."
        sys.breakpointhook = lambda *args, **kwargs: self.notes.update({index: note})
        process = os.getpid()
        try:
            with captured(0):
                exec(statement.code, self.namespace)
        except BaseException as error:
            return error
        finally:
            if os.getpid() != process:
                os._exit(0)  # the student forked, and only one process may answer
            if hasattr(signal, "alarm"):
                signal.alarm(0)
        return None

    def _note(self, index: int, note: str) -> None:
        self.notes[index] = note
        statement = self.plan.statements[index]
        is_definition = statement.is_definition or statement.is_import or statement.code is None
        names = self.plan.needed_names if is_definition else self.plan.needed_names - self.plan.functions
        self.remarks.update(dict.fromkeys(statement.binds & names, note))

    def _superseded(self, index: int) -> bool:
        return any(self._last_bound.get(name, -1) > index for name in self.plan.statements[index].binds)

    def _free_scratch_data(self) -> None:
        """What scratch cells computed must not use up the memory that the answers need."""
        statements = self.plan.statements
        in_functions = set().union(*(statement.uses for statement in statements if statement.is_definition))
        for name in set().union(*(statement.binds for statement in statements)) - self.plan.needed_names:
            value = self.namespace.get(name)
            is_large = isinstance(value, np.ndarray) and value.nbytes > LARGE_BYTES
            if is_large or not (callable(value) or name in in_functions):
                self.namespace.pop(name, None)


def left_running() -> bool:
    if threading.active_count() > 1:
        return True
    if sys.platform == "win32":
        return False
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _prepares_imports(statement: Statement) -> bool:
    return statement.is_import or "sys.path" in statement.text or "write_text" in statement.text
