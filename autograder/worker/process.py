"""The process that holds a submission: it loads it once, then answers the judge's calls.

Messages are tuples whose first item names them. Nothing here is trusted once loading starts.
"""

import os
import random
import sys
import time
from functools import partial
from typing import Any, NoReturn

import numpy as np

from autograder.values import wire
from autograder.worker import calling
from autograder.worker.loader import Abandon, Loader, left_running
from autograder.worker.output import captured
from autograder.worker.plan import Plan
from autograder.worker.statements import Statement, read_statements

DISMISSED = 113  # the exit code of a fork that the judge has asked to leave
SEED = 0
LARGE_CELL = 5000


class Worker:
    def __init__(self, requests: int, replies: int) -> None:
        self.requests = open(requests, "rb", buffering=0)  # noqa: SIM115
        self.replies = open(replies, "wb", buffering=0)  # noqa: SIM115
        self.namespace: calling.Namespace = {}
        self.functions: list[str] = []
        self.result_bytes = self.output_characters = 0

    def run(self, isolation: list[str], after_fork: Any = None) -> NoReturn:
        """With `after_fork`, forks answer the calls and the loaded state stays clean. Each calls it first."""
        try:
            self.send("ready", isolation)
            self._load(**wire.receive(self.requests))
            while after_fork is None:
                self._serve()
            while True:
                self._serve_in_fork(after_fork)
        finally:
            os._exit(1)  # skip the exit handlers and threads that the submission left

    def send(self, *message: Any) -> None:
        wire.send(self.replies, message, self.result_bytes or wire.UNLIMITED)

    def _load(
        self,
        cells: dict[str, str],
        functions: list[str],
        given: str,
        skip: list[int],
        essentials_only: bool,
        result_bytes: int,
        output_characters: int,
    ) -> None:
        self.functions, self.result_bytes, self.output_characters = functions, result_bytes, output_characters
        # After the standard library, so that a stray random.py cannot break it; before other packages.
        first_package = next((i for i, p in enumerate(sys.path) if p.endswith("-packages")), len(sys.path))
        sys.path[first_package:first_package] = [os.getcwd(), ""]
        sys.argv = [""]
        _seed_randomness()
        loader = Loader(Plan(self._read(cells, skip), functions, given), partial(self.send, "starting"))
        try:
            loader.load(skip, essentials_only)
        except Abandon as reason:
            self.send("abandoned", str(reason))
            return
        self.namespace = loader.namespace
        sys.breakpointhook = lambda *args, **kwargs: None
        _seed_randomness()
        self.send("loaded", loader.all_notes(), loader.remarks)

    def _read(self, cells: dict[str, str], skip: list[int]) -> list[Statement]:
        """Reading a huge cell is a step with a negative index, which can be left out like a statement."""
        statements = []
        for number, (name, source) in enumerate(cells.items(), start=1):
            if -number not in skip:
                if len(source) > LARGE_CELL:
                    self.send("starting", -number, f"{name}: reading {len(source):,} characters", False)
                statements += read_statements({name: source})
        return statements

    def _serve_in_fork(self, after_fork: Any) -> None:
        state = random.getstate()
        child = _fork()
        if child == 0:
            after_fork()
            random.setstate(state)  # a fork reseeds it from the system
            self._serve()
            os._exit(DISMISSED)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != DISMISSED:
            os._exit(code if code >= 0 else 128 - code)

    def _serve(self) -> None:
        process = os.getpid()
        while (request := wire.receive(self.requests)) is not None:
            name, args, kwargs, replaced = request
            stand_ins = {other: partial(self._ask_judge, other) for other in replaced}
            with captured(self.output_characters) as sink:
                outcome = calling.call(self.namespace, name, args, kwargs, stand_ins, self.functions)
            if os.getpid() != process:
                os._exit(0)  # the student forked, and only one process may answer
            try:
                self.send("done", *outcome._replace(printed=sink.text()), left_running())
            except wire.TooLarge:
                self.send("too large")
            del request, args, kwargs, outcome  # free large arrays before the next ones arrive

    def _ask_judge(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        try:
            self.send("stand in", name, args, kwargs)
        except wire.TooLarge:
            return ()
        return wire.receive(self.requests)


def _fork() -> int:
    while True:
        try:
            return os.fork()
        except BlockingIOError:
            time.sleep(0.1)  # another submission of the same user is at the process limit, until it is killed


def _seed_randomness() -> None:
    """Unseeded generators too, so that a submission gets the same score every time."""
    random.seed(SEED)
    np.random.seed(SEED)
    vars(np.random.bit_generator)["randbits"] = random.getrandbits


def take_standard_streams() -> tuple[int, int]:
    """Move stdin and stdout out of the submission's way, and leave the null device in their place."""
    streams = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
    return streams


def main() -> None:
    """The entry point where there is no fork and no sandbox."""
    Worker(*take_standard_streams()).run(isolation=[])
