"""Answers from a submission in a worker process.

There is one way to recover from anything: end the worker, and load the submission in a new one,
leaving out the statements that are known to do harm.
"""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from autograder.homework import MB, Homework
from autograder.sandbox.connection import Connection, Lost
from autograder.sandbox.isolation import admit_any
from autograder.sandbox.launcher import Launcher
from autograder.values.arrays import clip
from autograder.values.messages import (
    Call,
    Dismiss,
    Load,
    Loaded,
    Outcome,
    OverLimit,
    Reading,
    StandIn,
    StandInResult,
    Starting,
)

MAX_TEXT = 2000
MAX_NOTES = 25
RELOAD_SECONDS = 0.5  # charged for each lost worker, which may die before the watchdog first looks
STARVED_SHARE = 0.25  # of a CPU; Gradescope gives twice that
JUDGES_OWN = ("crashed", "time", "limit", "cut off")  # endings that a worker cannot report of itself


class RemoteAnswers:
    def __init__(
        self,
        launcher: Launcher,
        homework: Homework,
        cells: dict[str, str],
        files: Mapping[str, Path],
        *,
        admit: Callable[[list[str]], None] = admit_any,
        end: float = math.inf,
    ) -> None:
        """`admit` raises if a worker's isolation will not do. The run ends by `end`, a time.monotonic()."""
        self.isolation: list[str] = []
        self.trouble = ""  # what went wrong with the machine, if anything did
        self.held_back = 0.0  # seconds of the run that are not to be used yet
        self.readings: tuple[Reading, ...] = ("quick",)
        self.is_settled, self.is_valid = False, True
        self._launcher, self._homework, self._cells, self._files = launcher, homework, cells, files
        self._limits, self._admit, self._end = homework.limits, admit, end
        self._started = time.monotonic()
        self._worker: Connection | None = None
        self._reading: Reading = "quick"
        self._first_load: Loaded | None = None
        self._left_out: dict[int, str] = {}
        self._unloadable: dict[Reading, str] = {}
        self._spent = self._wasted_loading = 0.0
        self._spent_in_check: dict[str, float] = {}
        self._littered = self._is_used = self._forks = self._only_needed = False

    def __enter__(self) -> "RemoteAnswers":
        return self

    def __exit__(self, *error: object) -> None:
        self._end_worker()

    def load(self) -> list[str]:
        """Load the submission now, and return notes on what went wrong in it."""
        self._loaded_worker()
        notes = self._first_load.notes if self._first_load else list(self._left_out.values())
        notes = [clip(note, MAX_TEXT) for note in notes[:MAX_NOTES]]
        if self._only_needed:
            notes.append(
                f"Code outside functions used up its time limit of {self._limits.loading_seconds:g} "
                "seconds, so only what the graded functions need was run."
            )
        return notes

    def begin_check(self, reading: Reading, fresh: bool) -> bool:
        """Returns whether earlier checks have run in the process that will answer."""
        if reading != self._reading:
            self._end_worker()  # one at a time, since each may take all the memory
        elif fresh:
            self._reset()
        self._reading, self._spent_in_check = reading, {}
        return self._is_used

    def call(self, call: Call, stand_ins: Mapping[str, StandIn], seconds: float) -> Outcome:
        """A function's calls within one check share `seconds`."""
        worker = self._loaded_worker()
        if reason := self._unloadable.get(self._reading):
            return Outcome("limit", problem=f"could not be run: {reason}.")
        if worker is None:
            return Lost("run").outcome(self._limits, seconds)
        used, before, self._is_used = self._spent_in_check.get(call.name, 0), worker.watchdog.spent, True
        try:
            with self._allowing(worker, seconds - used):
                worker.send(Call(call.name, call.args, call.kwargs, list(stand_ins)))
                return self._outcome(worker, stand_ins)
        except Lost as lost:
            self._end_worker()
            return (Lost("run") if self._seconds_left() <= 0 else lost).outcome(self._limits, seconds)
        except BaseException:
            self._end_worker()  # it is waiting for an answer
            raise
        finally:
            self._spent_in_check[call.name] = used + worker.watchdog.spent - before

    def end_check(self, passed: bool) -> None:
        if self._worker and not passed:
            self.trouble = self.trouble or self._worker.trouble()
        if self._littered:
            self._end_worker()
        elif self._forks and not passed:
            self._reset()

    def _reset(self) -> None:
        """Go back to the state after loading."""
        if self._worker and self._is_used and self._forks:
            try:
                self._worker.send(Dismiss())
                self._is_used = False
            except Lost:
                pass
        if self._is_used:
            self._end_worker()

    def _end_worker(self) -> None:
        if self._worker:
            self._worker.close()
            self.trouble = self.trouble or self._worker.trouble()
            self._spent += self._worker.watchdog.spent
        self._worker, self._littered, self._is_used = None, False, False

    def _outcome(self, worker: Connection, stand_ins: Mapping[str, StandIn]) -> Outcome:
        while True:
            match worker.receive():
                case Call(name, args, kwargs) if name in stand_ins:
                    with worker.watchdog.paused():
                        result = stand_ins[name](args, kwargs)
                    worker.send(StandInResult(result))
                case OverLimit(limit) | Outcome("memory" as limit):
                    worker.abandon(limit)
                case Outcome(kind, value, problem, exception, printed, littered) if kind not in JUDGES_OWN:
                    self._littered |= littered
                    printed = clip(printed, self._limits.output_characters + 10)
                    return Outcome(kind, value, clip(problem, MAX_TEXT), clip(exception, 100), printed)
                case _:
                    worker.reject()

    def _seconds_left(self) -> float:
        spent = self._spent + (self._worker.watchdog.spent if self._worker else 0)
        now = time.monotonic()
        if now > self._end - self.held_back and spent < STARVED_SHARE * (now - self._started):
            self.trouble = "The machine was too busy to finish in time."
        return min(self._limits.run_seconds - spent, self._end - now) - self.held_back

    def _allowing(self, worker: Connection, seconds: float) -> AbstractContextManager[None]:
        return worker.watchdog.allowing(min(seconds, self._seconds_left()), self._end - self.held_back)

    def _loaded_worker(self) -> Connection | None:
        if self._worker and (self._worker.watchdog.exceeded or self._seconds_left() <= 0):
            self._end_worker()  # between two calls, which is not the next call's fault
        while self._worker is None and self._reading not in self._unloadable and self._seconds_left() > 0:
            worker = self._worker = Connection(self._launcher, self._files, self._limits)
            self.isolation = worker.isolation
            self._admit(worker.isolation)
            if not self._load_in(worker):
                self._end_worker()
                self._spent += RELOAD_SECONDS
                self._wasted_loading += worker.watchdog.spent + RELOAD_SECONDS
                self._only_needed = self._wasted_loading > self._limits.loading_seconds
        return self._worker

    def _load_in(self, worker: Connection) -> bool:
        limits, running = self._limits, None
        seconds = max(limits.statement_seconds, limits.call_seconds)
        try:
            with self._allowing(worker, seconds):
                worker.send(self._load_request())
            while self._seconds_left() > 0:
                with self._allowing(worker, seconds):
                    message = worker.receive()
                match message:
                    case Starting():
                        running = message
                        spent = self._wasted_loading + worker.watchdog.spent
                        # What the answers need, such as a trained model, may take all the time that is left.
                        ample = max(limits.call_seconds, math.ceil(limits.loading_seconds - spent))
                        seconds = max(limits.statement_seconds, ample * message.is_needed)
                        if spent > limits.loading_seconds and not self._only_needed:
                            break
                    case OverLimit(limit):
                        worker.abandon(limit)
                    case Loaded():
                        self._note_load(worker, message)
                        return True
                    case _:
                        worker.reject()
        except Lost as lost:
            reason = lost.explain(limits, seconds)
            if self._seconds_left() <= 0:
                return False  # which is no fault of this statement's
            if running is None or running.statement in self._left_out:
                self._unloadable[self._reading] = f"reading your code {reason}"
            else:
                self._left_out[running.statement] = (
                    f"{clip(running.place)}\n  This {reason}, so it was left out."
                )
        return False

    def _note_load(self, worker: Connection, loaded: Loaded) -> None:
        self._forks = loaded.forks
        if loaded.notes:
            self.trouble = self.trouble or worker.trouble()
        if self._first_load is None:
            self._first_load, self.is_settled, self.is_valid = loaded, loaded.is_settled, loaded.is_valid
            self.readings = tuple(dict.fromkeys(("quick", *loaded.further)))

    def _load_request(self) -> Load:
        homework = self._homework
        return Load(
            cells=self._cells,
            given=[cell.source for cell in homework.handout if cell.role == "given"],
            functions=list(homework.signatures),
            packages=list(homework.packages),
            modules=list(homework.modules),
            reading=self._reading,
            only_needed=self._only_needed,
            left_out=self._left_out,
            unreached=self._first_load.unreached if self._first_load else [],
            result_bytes=self._limits.result_mb * MB,
            output_characters=self._limits.output_characters,
        )
