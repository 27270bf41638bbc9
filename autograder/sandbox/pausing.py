"""Answers from an otter notebook, which pauses at each `grader.check` and answers as it stands there."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from autograder.homework import Homework
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.connection import Connection
from autograder.sandbox.launcher import Launcher
from autograder.values.link import Link
from autograder.values.messages import (
    MAX_PAUSES,
    Call,
    Dismiss,
    Load,
    Loaded,
    Message,
    Outcome,
    Paused,
    Seeding,
    StandIn,
    Starting,
)

END = Paused(None, {})
LEAST_PATIENCE = 0.25


class PausingAnswers(RemoteAnswers):
    is_cut = False  # a statement was left out
    _paused = END
    _wanted = _reached = 0  # pauses, counted from the notebook's top
    _furthest = 0  # statement that any worker has begun
    _patience = 1.0  # halved by each wait in vain, so that a few endless loops cannot use up the run

    def __init__(self, launcher: Launcher, homework: Homework, *args: Any, **kwargs: Any) -> None:
        limits = replace(homework.limits, loading_seconds=math.inf)  # every cell is needed
        super().__init__(launcher, replace(homework, limits=limits), *args, **kwargs)

    def pauses(self) -> Iterator[Paused]:
        """One run from the top. A worker that is lost is replaced by one that runs up to the same pause."""
        self._end_worker()
        self._wanted = 0
        while True:
            self._wanted += 1
            if self._worker and not self._load_in(self._worker, Dismiss(), {}, None):
                self._give_up_worker(self._worker)
            paused = self._paused if self._loaded_worker({}, None) else END
            yield paused
            if paused.question is None:
                return

    def call(
        self, call: Call, stand_ins: Mapping[str, StandIn], seconds: float, link: Link | None = None
    ) -> Outcome:
        is_brief = seconds < self._limits.call_seconds
        outcome = super().call(call, stand_ins, seconds if is_brief else seconds * self._patience, link)
        if outcome.kind == "time" and not is_brief:
            self._lose_patience()
        return outcome

    def end_check(self, passed: bool) -> None:
        """As in otter, the notebook goes on with whatever the check has changed."""
        if self._worker and not passed:
            self.trouble = self.trouble or self._worker.trouble()

    def _may_load_for(self, call: Call) -> bool:
        return True

    def _load_request(self) -> Load:
        config, self._reached = self._homework.otter, 0
        assert config
        return replace(super()._load_request(), given=[], otter=Seeding(config.seed, config.seed_variable))

    def _seconds_for(self, statement: Starting, spent: float) -> float:
        """One that has finished before keeps its whole limit."""
        is_new, self._furthest = (
            statement.statement > self._furthest,
            max(statement.statement, self._furthest),
        )
        return self._limits.statement_seconds * (self._patience if is_new else 1)

    def _leave_out(self, statement: Starting, reason: str, is_slow: bool) -> None:
        super()._leave_out(statement, reason, is_slow)
        self.is_cut = True
        if is_slow:
            self._lose_patience()

    def _is_ready(self, worker: Connection, message: Message) -> bool:
        if isinstance(message, Loaded):
            super()._is_ready(worker, message)
            return False
        if not isinstance(message, Paused) or self._reached > MAX_PAUSES * (
            len(self._homework.questions) + 100
        ):
            worker.reject()
        self._paused, self._reached = message, self._reached + 1
        if self._reached >= self._wanted or message.question is None:
            return True
        worker.send(Dismiss())
        return False

    def _lose_patience(self) -> None:
        self._patience = max(self._patience / 2, LEAST_PATIENCE)
