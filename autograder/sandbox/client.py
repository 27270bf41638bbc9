"""Answers from a submission in a worker process.

There is one way to recover from anything: end the worker, and load the submission in a new one,
leaving out the statements that are known to do harm.
"""

import math
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.errors import UsageError
from autograder.homework import MB, Homework
from autograder.sandbox.connection import Connection, Lost
from autograder.sandbox.launcher import Launcher
from autograder.worker.calling import Outcome, StandIn, clip

MAX_TEXT = 2000
MAX_NOTES = 25
RELOAD_SECONDS = 0.5  # charged for each lost worker, which may die before the watchdog first looks
UNKNOWN_NAME = re.compile(r"NameError: name '(\w{1,100})'")
FULL_ISOLATION = {"Landlock", "seccomp"}


class RemoteAnswers:
    def __init__(
        self,
        launcher: Launcher,
        homework: Homework,
        cells: dict[str, str],
        files: Mapping[str, Path],
        *,
        require_isolation: bool = False,
        end: float = math.inf,
    ) -> None:
        """`end` is a time.monotonic() by which the run must be over."""
        self.isolation: list[str] = []
        self._launcher, self._homework, self._cells, self._files = launcher, homework, cells, files
        self._limits, self._require_isolation, self._end = homework.limits, require_isolation, end
        self._worker: Connection | None = None
        self._left_out: dict[int, str] = {}  # notes, by the index of the statement
        self._loader_notes: list[str] = []
        self._remarks: dict[str, str] = {}
        self._unloadable = ""
        self._spent = self._spent_loading = 0.0
        self._spent_in_check: dict[str, float] = {}
        self._littered = self.is_used = False

    def __enter__(self) -> "RemoteAnswers":
        return self

    def __exit__(self, *error: object) -> None:
        self.forget()

    def load(self) -> list[str]:
        """Load the submission now, and return notes on what went wrong in it."""
        self._loaded_worker()
        notes = [*list(self._left_out.values())[:MAX_NOTES], *self._loader_notes]
        if self._out_of_loading_time():
            notes.append(
                f"Code outside functions used up its time limit of {self._limits.loading_seconds:g} "
                "seconds, so only what the graded functions need was run."
            )
        return notes

    def call(
        self,
        name: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        stand_ins: Mapping[str, StandIn],
        seconds: float,
    ) -> Outcome:
        """A function's calls within one check share `seconds`."""
        worker = self._loaded_worker()
        if worker is None:
            return Outcome("limit", problem=f"could not be run: {self._unloadable}.")
        allowed = min(seconds - self._spent_in_check.get(name, 0), self._seconds_left())
        before, self.is_used = worker.watchdog.spent, True
        try:
            with worker.watchdog.allowing(allowed):
                worker.send((name, args, kwargs, list(stand_ins)))
                return self._outcome(worker, name, stand_ins)
        except Lost as lost:
            self.forget()
            if lost.cause == "time" and self._seconds_left() <= 0:
                lost.cause = "run"
            kind = "crashed" if lost.cause == "crash" else "limit"
            advice = " Does a loop never end?" if lost.cause == "time" else ""
            return Outcome(kind, problem=f"{lost.explain(self._limits, seconds)}.{advice}")
        finally:
            self._spent_in_check[name] = self._spent_in_check.get(name, 0) + worker.watchdog.spent - before

    def end_check(self, passed: bool) -> None:
        """After a failure, the next call gets a new fork of the loaded submission."""
        if self._littered:
            self.forget()
        elif self.is_used and self._worker and not passed:
            self.is_used = False
            try:
                self._worker.send(None)
            except Lost:
                self.forget()
        self._spent_in_check = {}

    def forget(self) -> None:
        """End the worker, with its files. The next call gets one that has seen nothing."""
        if self._worker:
            self._worker.close()
            self._spent += self._worker.watchdog.spent
        self._worker, self._littered, self.is_used = None, False, False

    def _outcome(self, worker: Connection, name: str, stand_ins: Mapping[str, StandIn]) -> Outcome:
        while True:
            match worker.receive():
                case ("stand in", str(other), tuple(args), dict(kwargs)) if other in stand_ins:
                    worker.send(stand_ins[other](args, kwargs))
                case ("too large",):
                    worker.abandon("result")
                case ("done", "limit", *_):
                    worker.abandon("memory")
                case ("done", str(kind), value, str(problem), str(printed), bool(littered)):
                    self._littered |= littered
                    if name in self._remarks and kind in ("missing", "stub"):
                        problem = f"was not defined, because of an error in {self._remarks[name]}"
                    elif (unknown := UNKNOWN_NAME.search(problem)) and unknown[1] in self._remarks:
                        problem += (
                            f"\n{unknown[1]} is missing because of an error in {self._remarks[unknown[1]]}"
                        )
                    printed = clip(printed, self._limits.output_characters + 10)
                    return Outcome(clip(kind, 100), value, clip(problem, MAX_TEXT), printed)
                case _:
                    worker.reject()

    def _seconds_left(self) -> float:
        current = self._worker.watchdog.spent if self._worker else 0
        return min(self._limits.run_seconds - self._spent - current, self._end - time.monotonic())

    def _out_of_loading_time(self) -> bool:
        return self._spent_loading > self._limits.loading_seconds

    def _loaded_worker(self) -> Connection | None:
        if self._worker and self._worker.watchdog.exceeded:
            self.forget()  # killed between two calls, which is not the next call's fault
        while self._worker is None and not self._unloadable:
            if self._seconds_left() <= 0:
                self._unloadable = f"the whole run reached its time limit of {self._limits.run_seconds:g} s"
                break
            worker = self._worker = Connection(self._launcher, self._files, self._limits, self._end)
            self.isolation = worker.isolation
            self._check_isolation()
            if not self._load_in(worker):
                self.forget()
                self._spent += RELOAD_SECONDS
                self._spent_loading += RELOAD_SECONDS
            self._spent_loading += worker.watchdog.spent
        return self._worker

    def _check_isolation(self) -> None:
        if self._require_isolation and not FULL_ISOLATION.issubset(self.isolation):
            raise UsageError(
                "This machine cannot isolate submissions: that takes Linux 5.13 or later with Landlock, "
                "and libseccomp. Grade on such a machine or on Gradescope. If you trust this code with "
                "all your files, pass --no-isolation (under otter run, set AUTOGRADER_NO_ISOLATION=1)."
            )

    def _load_in(self, worker: Connection) -> bool:
        limits, essentials_only = self._limits, self._out_of_loading_time()
        # What the answers themselves need, such as a table worked out in advance, gets a call's time.
        seconds = max(limits.statement_seconds, limits.call_seconds)
        running: tuple[int, str] | None = None
        try:
            with worker.watchdog.allowing(seconds):
                worker.send(self._load_request(essentials_only))
            while self._seconds_left() > 0:
                with worker.watchdog.allowing(seconds):
                    message = worker.receive()
                match message:
                    case ("starting", int(index), str(place), bool(essential)):
                        running = index, clip(place)
                        seconds = max(limits.statement_seconds, limits.call_seconds * essential)
                        spent = self._spent_loading + worker.watchdog.spent
                        if spent > limits.loading_seconds and not essentials_only:
                            break
                    case ("abandoned", str(reason)):
                        worker.abandon("memory" if reason == "memory" else "crash", clip(reason))
                    case ("loaded", list(notes), dict(remarks)):
                        self._loader_notes = [_text(note) for note in notes[:MAX_NOTES]]
                        self._remarks = {name: _text(remark) for name, remark in remarks.items()}
                        return True
                    case _:
                        worker.reject()
        except Lost as lost:
            reason = lost.explain(limits, seconds)
            if running is None or running[0] in self._left_out:
                self._unloadable = f"reading your code {reason}"
            else:
                if running[0] < 0:  # without a whole cell, the statements have other indices
                    self._left_out = {index: note for index, note in self._left_out.items() if index < 0}
                self._left_out[running[0]] = f"{running[1]}\n  This {reason}, so it was left out."
        return False

    def _load_request(self, essentials_only: bool) -> dict[str, Any]:
        given = "\n".join(cell.source for cell in self._homework.handout if cell.role == "given")
        # The handout's imports come first, in case the student has deleted their cell.
        imports = [line for line in given.split("\n") if line.startswith(("import ", "from "))]
        return {
            "cells": {"the handout": "\n".join(imports), **self._cells},
            "functions": list(self._homework.signatures),
            "given": given,
            "skip": list(self._left_out),
            "essentials_only": essentials_only,
            "result_bytes": self._limits.result_mb * MB,
            "output_characters": self._limits.output_characters,
        }


def _text(value: Any) -> str:
    return clip(value, MAX_TEXT) if isinstance(value, str) else ""
