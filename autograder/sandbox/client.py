"""Answers from a submission in a worker process.

There is one way to recover from anything: end the worker, and load the submission in a new one,
leaving out the statements that are known to do harm.
"""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from autograder.homework import MB, Homework
from autograder.sandbox.connection import Connection, Lost
from autograder.sandbox.isolation import admit_any
from autograder.sandbox.launcher import ForkingLauncher, Launcher, Libraries
from autograder.sandbox.libraries import libraries_of
from autograder.sandbox.watchdog import Overtime
from autograder.values import wire
from autograder.values.arrays import clip
from autograder.values.link import Link
from autograder.values.messages import (
    Call,
    CallBack,
    Code,
    Dismiss,
    Load,
    Loaded,
    Message,
    Outcome,
    OverLimit,
    Reading,
    Replaced,
    Response,
    StandIn,
    Starting,
    WillDraw,
)

MAX_TEXT = 2000
MAX_NOTES = 25
RELOAD_SECONDS = 0.5  # charged for each lost worker, which may die before the watchdog first looks
# Asking the judge costs a worker time that the same call in a notebook would not. That is given back, up to
# a few times the limit, so that an endless loop still ends.
MESSAGE_SECONDS, REFUND_SHARE = 0.0002, 3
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
        self.is_settled = self.is_lean = self.is_valid = True
        self.uses: dict[str, list[str]] = {}
        self._replaced: Replaced = {}
        self._refunds_left = 0.0
        self._launcher, self._homework, self._cells, self._files = launcher, homework, cells, files
        self._limits, self._admit, self._end = homework.limits, admit, end
        self._started = time.monotonic()
        self._libraries = libraries_of(cells.values(), files, homework)
        self._running: Starting | None = None
        self._worker: Connection | None = None
        self._reading: Reading = "quick"
        self._first_load: Loaded | None = None
        self._left_out: dict[int, str] = {}
        self._left_outs = {tuple[str, ...](): self._left_out}  # by the answers that are replaced
        self._needed: set[int] = set()  # of those
        self._unloadable: dict[Reading, str] = {}
        self._spent = self._wasted_loading = 0.0
        self._spent_in_check: dict[str, float] = {}
        self._is_loading = self._littered = self._is_first = self._is_used = False
        self._forks = self._only_needed = False

    def __enter__(self) -> "RemoteAnswers":
        return self

    def __exit__(self, *error: object) -> None:
        self._end_worker()

    def prepare(self) -> None:
        """Have the submission's libraries imported, while the judge gets on with other work."""
        self._launcher.prepare(self._libraries)

    def load(self) -> list[str]:
        """Load the submission now, and return notes on what went wrong in it."""
        if self._first_load is None:
            self._loaded_worker({}, None)
        notes = self._first_load.notes if self._first_load else list(self._left_out.values())
        notes = [clip(note, MAX_TEXT) for note in notes[:MAX_NOTES]]
        if self._only_needed:
            notes.append(
                f"Code outside functions used up its time limit of {self._limits.loading_seconds:g} "
                "seconds, so only what the graded functions need was run."
            )
        return notes

    def code(self) -> Code:
        return Code(self._cells, self._files, self._first_load.unreached if self._first_load else ())

    def begin_check(self, reading: Reading, fresh: bool, replaced: Replaced | None = None) -> bool:
        """Returns whether earlier checks may have changed the process that will answer."""
        replaced = replaced or {}
        if reading != self._reading or replaced.keys() != self._replaced.keys():
            self._end_worker()  # one at a time, since each may take all the memory
        elif fresh:
            self._reset()
        # A statement that never ends with a wrong function may end with its stand-in.
        scratch = {id: note for id, note in self._left_outs[()].items() if id not in self._needed}
        self._left_out = self._left_outs.setdefault(tuple(sorted(replaced)), scratch)
        self._refunds_left = REFUND_SHARE * self._limits.call_seconds
        self._reading, self._replaced, self._spent_in_check, self._is_first = reading, replaced, {}, True
        return self._is_used

    def call(
        self, call: Call, stand_ins: Mapping[str, StandIn], seconds: float, link: Link | None = None
    ) -> Outcome:
        """Within one check, all that is reached through one name shares `seconds`."""
        if self._worker is None and not self._may_load_for(call):
            return Outcome("crashed", problem="could not be reached: its process had ended.")
        worker = self._loaded_worker(stand_ins, link) if self._may_load_for(call) else self._worker
        if reason := self._unloadable.get(self._reading):
            return Outcome("limit", problem=f"could not be run: {reason}.")
        if worker is None:
            return Lost("run").outcome(self._limits, seconds)
        used, before = self._spent_in_check.get(call.name, 0), worker.watchdog.spent
        was_used, self._is_used = self._is_used, True
        try:
            with self._allowing(worker, seconds - used):
                # While the notebook loads, a stand-in may call back into it, and needs its handles.
                is_first = self._is_first and not self._is_loading
                if is_first:
                    self._is_first, self._refunds_left = (
                        False,
                        min(self._refunds_left, REFUND_SHARE * seconds),
                    )
                worker.send(replace(call, stand_ins=list(stand_ins), is_first=is_first), link)
                outcome = self._outcome(worker, stand_ins, link)
            self._is_used = was_used or not outcome.is_pure
            if call.plain and link and link.resolved:  # a handle where data is wanted stands for nothing
                outcome.value, outcome.changed = wire.copy((outcome.value, outcome.changed))
            return outcome
        except Lost as lost:
            self._end_worker()
            return (Lost("run") if self._seconds_left() <= 0 else lost).outcome(self._limits, seconds)
        except BaseException:
            self._end_worker()  # it is waiting for an answer
            raise
        finally:
            if not self._is_loading:
                self._spent_in_check[call.name] = used + worker.watchdog.spent - before

    def end_check(self, passed: bool) -> None:
        if self._worker and not passed:
            self.trouble = self.trouble or self._worker.trouble()
        if self._littered:
            self._end_worker()
        elif self._forks and not passed:
            self._reset()

    def _may_load_for(self, call: Call) -> bool:
        return call.operation in ("", "read", "method")  # a handle means nothing to a new worker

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

    def _outcome(self, worker: Connection, stand_ins: Mapping[str, StandIn], link: Link | None) -> Outcome:
        match self._next_report(worker, stand_ins, link):
            case OverLimit(limit) | Outcome("memory" as limit):
                worker.abandon(limit)
            case Outcome() as outcome if outcome.kind not in JUDGES_OWN:
                self._littered |= outcome.littered
                outcome.printed = clip(outcome.printed, self._limits.output_characters + 10)
                return replace(
                    outcome, problem=clip(outcome.problem, MAX_TEXT), exception=clip(outcome.exception, 100)
                )
        worker.reject()

    def _next_report(
        self, worker: Connection, stand_ins: Mapping[str, StandIn], link: Link | None
    ) -> Message:
        """The next message that is not a question. Those before it are answered."""
        while True:
            match message := worker.receive(link):
                case Call(name, args, kwargs) if name in stand_ins:
                    with worker.watchdog.paused():
                        response = Response(stand_ins[name](args, kwargs))
                case CallBack() if link:
                    try:
                        with worker.watchdog.charging_judge(), np.errstate(all="ignore"):
                            response = link.call_back(message)
                    except Overtime:
                        worker.abandon("time")
                    except wire.Malformed:
                        worker.reject()
                case _:
                    return message
            if self._refunds_left > 0:
                self._refunds_left -= MESSAGE_SECONDS
                worker.watchdog.spent -= MESSAGE_SECONDS
            worker.send(response, link)

    def _seconds_left(self) -> float:
        spent = self._spent + (self._worker.watchdog.spent if self._worker else 0)
        now = time.monotonic()
        if now > self._end - self.held_back and spent < STARVED_SHARE * (now - self._started):
            self.trouble = "The machine was too busy to finish in time."
        return min(self._limits.run_seconds - spent, self._end - now) - self.held_back

    def _allowing(self, worker: Connection, seconds: float) -> AbstractContextManager[None]:
        return worker.watchdog.allowing(min(seconds, self._seconds_left()), self._end - self.held_back)

    def _loaded_worker(self, stand_ins: Mapping[str, StandIn], link: Link | None) -> Connection | None:
        if self._worker and (self._worker.watchdog.exceeded or self._seconds_left() <= 0):
            self._end_worker()  # between two calls, which is not the next call's fault
        while self._worker is None and self._reading not in self._unloadable and self._seconds_left() > 0:
            worker = self._worker = Connection(self._launcher, self._files, self._limits, self._libraries)
            self._running = None
            self.isolation = worker.isolation
            self._admit(worker.isolation)
            self._is_loading = True
            try:
                if not self._load_in(worker, self._load_request(), stand_ins, link):
                    self._give_up_worker(worker)
            finally:
                self._is_loading, self._is_used = False, False
        return self._worker

    def _give_up_worker(self, worker: Connection) -> None:
        self._end_worker()
        self._spent += RELOAD_SECONDS
        self._wasted_loading += worker.watchdog.spent + RELOAD_SECONDS
        self._only_needed = self._wasted_loading > self._limits.loading_seconds

    def _load_in(
        self, worker: Connection, request: Message, stand_ins: Mapping[str, StandIn], link: Link | None
    ) -> bool:
        """Returns False if the worker has spent its time in vain."""
        limits = self._limits
        seconds = max(limits.statement_seconds, limits.call_seconds)
        try:
            with self._allowing(worker, seconds):
                worker.send(request)
            while self._seconds_left() > 0:
                with self._allowing(worker, seconds):
                    message = self._next_report(worker, stand_ins, link)
                match message:
                    case Starting():
                        spent = self._wasted_loading + worker.watchdog.spent
                        self._running, seconds = message, self._seconds_for(message, spent)
                        if spent > limits.loading_seconds and not self._only_needed:
                            break
                    case OverLimit(limit):
                        worker.abandon(limit)
                    case WillDraw() if self._not_yet_imported():
                        self._libraries = self._for_figures
                        self._end_worker()
                        return True
                    case _ if self._is_ready(worker, message):
                        return True
        except Lost as lost:
            reason = lost.explain(limits, seconds)
            if self._seconds_left() <= 0:
                return False  # which is no fault of this statement's
            if self._running is None or self._running.statement in self._left_out:
                self._unloadable[self._reading] = f"reading your code {reason}"
            else:
                self._leave_out(self._running, reason, is_slow=lost.cause == "time")
        except BaseException:
            self._end_worker()  # it is waiting for a stand-in
            raise
        return False

    def _seconds_for(self, statement: Starting, spent: float) -> float:
        """What the answers need, such as a trained model, may take all the time that is left."""
        limits = self._limits
        ample = max(limits.call_seconds, math.ceil(limits.loading_seconds - spent))
        return max(limits.statement_seconds, ample * statement.is_needed)

    def _leave_out(self, statement: Starting, reason: str, is_slow: bool) -> None:
        self._left_out[statement.statement] = f"{clip(statement.place)}\n  This {reason}, so it was left out."
        self._needed |= {statement.statement} if statement.is_needed else set()

    def _is_ready(self, worker: Connection, loaded: Message) -> bool:
        if not isinstance(loaded, Loaded):
            worker.reject()
        self._forks = loaded.forks
        self.is_settled &= loaded.is_settled  # a stand-in may trip a statement that the answer did not
        self.is_lean &= loaded.is_lean
        if loaded.notes:
            self.trouble = self.trouble or worker.trouble()
        if self._first_load is None:
            self._first_load, self.is_valid, self.uses = loaded, loaded.is_valid, loaded.uses
            self.readings = tuple(dict.fromkeys(("quick", *loaded.further)))
        return True

    @cached_property
    def _for_figures(self) -> Libraries:
        return libraries_of(self._cells.values(), self._files, self._homework, draws=True)

    def _not_yet_imported(self) -> list[str]:
        if not isinstance(self._launcher, ForkingLauncher):
            return []  # another worker would have to import them too
        names = {*self._for_figures.names} - {*self._libraries.names}
        return sorted({name.partition(".")[0] for name in names})

    def _load_request(self) -> Load:
        homework = self._homework
        return Load(
            cells=self._cells,
            given=[cell.source for cell in homework.handout if cell.role == "given"],
            functions=homework.callables,
            variables=homework.variables,
            replaced=self._replaced,
            packages=list(homework.packages),
            modules=None if homework.importable is None else list(homework.importable),
            reading=self._reading,
            only_needed=self._only_needed,
            left_out=self._left_out,
            unreached=self._first_load.unreached if self._first_load else [],
            result_bytes=self._limits.result_mb * MB,
            output_characters=self._limits.output_characters,
            methods=homework.methods,
            drawing=self._not_yet_imported(),
        )
