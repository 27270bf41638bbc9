"""The process that holds a submission: it loads it once, then answers the judge's calls."""

import ast
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import groupby
from typing import Any, NoReturn

import numpy as np

from autograder.values import messages, wire
from autograder.values.messages import (
    Call,
    CallBack,
    Dismiss,
    Load,
    Loaded,
    Message,
    OverLimit,
    Paused,
    Reading,
    Response,
    Seeding,
    Starting,
)
from autograder.worker.accommodations import accommodate
from autograder.worker.calling import Caller, is_out_of_memory
from autograder.worker.checkpoints import Checkpoints
from autograder.worker.loader import Loader, left_running
from autograder.worker.objects import KeptObjects
from autograder.worker.otter_answers import OtterCaller
from autograder.worker.otter_stand_in import install_otter, paused_at, seed_cell
from autograder.worker.output import captured
from autograder.worker.packages import Environment
from autograder.worker.plan import Plan
from autograder.worker.purity import Purity
from autograder.worker.rescue import Rescue, could_mend, forgive_own_modules, has_own_modules
from autograder.worker.shell import Commands, fresh_namespace
from autograder.worker.statements import IDS_PER_CELL, Statement, read_cell
from autograder.worker.turns import Turns

DISMISSED = 113  # the exit code of a fork that the judge has asked to leave
SEED = 0
MAX_NOTES = 20
FIRST_CELLS_END = "import Grader\n\ngrader = Grader(handout_folder)"


class Worker:
    _request: Load
    _caller: Caller
    _purity: Purity | None = None  # only where it forks

    def __init__(self, requests: int, replies: int) -> None:
        self._requests = open(requests, "rb", buffering=0)  # noqa: SIM115
        self._replies = open(replies, "wb", buffering=0)  # noqa: SIM115
        self._objects: KeptObjects | None = None
        self._asking = Turns(replies)

    def run(self, isolation: list[str], after_fork: Callable[[], None] | None = None) -> NoReturn:
        """With `after_fork`, forks take the calls that could change anything. Each calls it first."""
        try:
            self._send(messages.Ready(isolation))
            if isolation:
                accommodate()
            self._request = self._receive()
            if self._request.otter:
                self._run_otter_notebook(self._request.otter)
            loaded = self._load()
            loaded.forks = bool(after_fork) and not left_running()[0]  # a fork would lose the threads
            self._send(loaded)
            if after_fork and loaded.forks:
                self._serve_with_forks(after_fork)
            self._serve()
        except Exception as error:
            if is_out_of_memory(error):
                self._send(OverLimit("memory"))
        finally:
            os._exit(1)  # skip the exit handlers and threads that the submission left

    def _send(self, message: Message, limit: int = wire.UNLIMITED) -> None:
        wire.write(self._replies, messages.encode(message, limit, self._objects))

    def _receive(self) -> Any:
        return messages.receive(self._requests, messages.REQUESTS, objects=self._objects)

    def _load(self) -> Loaded:
        request = self._request
        environment = _prepare_interpreter(request)
        statements = self._read_cells()
        self._caller = Caller(fresh_namespace(), request.functions, request.variables, environment, self._ask)
        self._objects, self._caller.methods = self._caller.objects, request.methods
        given = {name for name, source in request.cells.items() if _is_handouts(source, request)}
        # The handout's imports come first in a rescue, in case the student has deleted their cell.
        handout = read_cell(0, "the handout", "\n".join(request.given)) if request.reading == "rescue" else []
        imports = [statement for statement in handout if statement.is_import]
        answers = [*request.functions, *request.variables]
        plan = Plan([*imports, *statements], answers, {*given, "the handout"}, environment.modules)
        values = {name: value[0] for name, value in request.replaced.items() if value}
        stand_ins = {name: partial(self._stand_in, name) for name in request.replaced if name not in values}
        checkpoints = Checkpoints(self._caller, statements, values, stand_ins)
        loader = Loader(
            self._caller,
            checkpoints,
            lambda s: self._send(Starting(s.id, s.place, s in plan.needed)),
            request.left_out,
        )
        skipped = plan.skippable() if request.reading == "quick" else set()
        running = plan.needed if request.reading == "rescue" else {*statements} - skipped
        if any(statement.packages.intersection(request.drawing) for statement in running):
            self._send(messages.WillDraw())
            os._exit(DISMISSED)
        if request.reading == "rescue":
            wanted = plan.needed | checkpoints.statements
            forgive_own_modules()
            rescue = Rescue(loader, {*request.unreached, *(statement.id for statement in imports)})
            rescue.run_all([statement for statement in (*imports, *statements) if statement in wanted])
        else:
            loader.run_all(statements, {*statements} - plan.needed if request.only_needed else skipped)
        sys.breakpointhook = lambda *args, **kwargs: None
        _seed_randomness()
        further: list[Reading] = ["jupyter", "rescue"] if skipped else ["rescue"]
        is_settled = not could_mend(loader, plan.needed)
        own = [s for s in statements if not (s.cell in given or s.is_import or "grader" in s.reads)]
        notes = _notes(
            loader, [s.cell for s in own if s in skipped], [s.cell for s in own if s in plan.drawing]
        )
        is_valid = all(statement.code for statement in statements)
        classes = any(isinstance(s.node, ast.ClassDef) and s.binds & {*answers} for s in statements)
        uses = plan.uses(answers) if request.variables or classes else {}
        is_lean = all(map(plan.is_slight, running - plan.needed)) and not has_own_modules()
        if replaced := request.methods.keys() & request.replaced.keys():
            users = [name for name in request.variables if replaced.intersection(uses[name])]
            loader.forget_if_tripped(users, {s for s in plan.needed if s.id not in request.unreached})
        return Loaded(
            notes, loader.unreached, further, is_settled, is_valid, forks=False, uses=uses, is_lean=is_lean
        )

    def _run_otter_notebook(self, seeding: Seeding) -> NoReturn:
        """All of it, and in this very process, since otter's tests may change what later cells find."""
        request = self._request
        environment = _prepare_interpreter(request)
        Commands.are_run = True
        cells = {name: list(own) for name, own in groupby(self._read_cells(), lambda s: s.cell)}
        self._caller = OtterCaller(fresh_namespace(), [], request.variables, environment, self._ask)
        self._objects = self._caller.objects
        install_otter(self._pause)
        checkpoints = Checkpoints(self._caller, [], {}, {})
        loader = Loader(
            self._caller, checkpoints, lambda s: self._send(Starting(s.id, s.place, False)), request.left_out
        )
        for name, source in request.cells.items():
            seed_cell(seeding, source, self._caller.namespace)
            loader.run_all(cells.get(name, ()), ())
        is_valid = all(statement.code for cell in cells.values() for statement in cell)
        self._send(Loaded(_notes(loader, [], []), [], [], False, is_valid, forks=False))
        self._pause(paused_at(None))
        os._exit(DISMISSED)

    def _pause(self, paused: Paused) -> None:
        with redirect_stdout(sys.stdout), redirect_stderr(sys.stderr):
            try:
                self._send(paused)
                self._serve()
            except BaseException:
                os._exit(1)  # or the notebook would take this for an error of its cell, and run on
        assert isinstance(self._caller, OtterCaller)
        self._caller.forget()

    def _read_cells(self) -> list[Statement]:
        """Reading a cell is a step of its own, which can be left out like a statement."""
        statements: list[Statement] = []
        cells = ((name, source) for name, source in self._request.cells.items() if source.strip())
        for number, (name, source) in enumerate(cells, start=1):
            if (step := number * IDS_PER_CELL) not in self._request.left_out:
                self._send(Starting(step, f"{name}: reading {len(source):,} characters", False))
                statements += read_cell(number, name, source, statements[-1].flags if statements else 0)
        return statements

    def _serve_with_forks(self, after_fork: Callable[[], None]) -> NoReturn:
        """Pure calls need none. From the first other call on, a fork answers until it is dismissed."""
        self._purity = Purity(self._caller.namespace)
        while True:
            call = self._receive()
            if isinstance(call, Call) and self._purity.of_call(call):
                self._answer(call)
            elif isinstance(call, Call):
                self._serve_in_fork(call, after_fork)
            del call

    def _serve_in_fork(self, call: Call, after_fork: Callable[[], None]) -> None:
        state = random.getstate()
        child = _fork()
        if child == 0:
            after_fork()
            random.setstate(state)  # a fork reseeds it from the system
            self._answer(call)
        call.args, call.kwargs = (), {}  # neither process is to keep a large array
        if child == 0:
            self._serve()
            os._exit(DISMISSED)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != DISMISSED:
            os._exit(code if code >= 0 else 128 - code)

    def _serve(self) -> None:
        while not isinstance(call := self._receive(), Dismiss):
            self._answer(call)
            del call  # free large arrays before the next ones arrive

    def _answer(self, call: Call) -> None:
        process, running = os.getpid(), left_running()
        is_pure = self._purity is not None and self._purity.of_call(call)
        stand_ins = {name: partial(self._stand_in, name) for name in call.stand_ins}
        with captured(self._request.output_characters, with_errors=not self._request.otter) as sink:
            if call.is_first:
                self._caller.begin_check()
            outcome = self._caller.call(call, stand_ins)
        if os.getpid() != process:
            os._exit(0)  # the student forked, and only one process may answer
        outcome.printed, outcome.littered, outcome.is_pure = sink.text(), left_running() > running, is_pure
        try:
            pieces = messages.encode(
                outcome, self._request.result_bytes, None if call.plain else self._objects
            )
        except wire.TooLarge:
            pieces = messages.encode(OverLimit("result"))
        except Exception as error:  # from a method of the result
            pieces = messages.encode(self._caller.failure(call.name, error))
        wire.write(self._replies, pieces)

    def _ask(self, question: Call | CallBack) -> Response:
        """The judge may need the submission's help to respond."""
        with self._asking, redirect_stdout(sys.stdout), redirect_stderr(sys.stderr):
            self._send(question, self._request.result_bytes)
            while isinstance(message := self._receive(), Call):
                self._answer(message)
            return message

    def _stand_in(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        try:
            return self._ask(Call(name, args, kwargs)).result
        except wire.TooLarge:
            return ()


def _is_handouts(source: str, request: Load) -> bool:
    """The cell that sets `grader` up is known by its ends, since the rest differs between releases."""
    source = source.strip()
    return source in request.given or (source.startswith("import os\n") and source.endswith(FIRST_CELLS_END))


def _prepare_interpreter(request: Load) -> Environment:
    # As in a kernel: after the standard library, so that a stray random.py cannot break it.
    first_package = next((i for i, p in enumerate(sys.path) if p.endswith("-packages")), len(sys.path))
    sys.path[first_package:first_package] = ["", os.getcwd()]
    sys.argv = [""]
    tempfile.tempdir = None  # a library that was imported ahead may have asked for it
    sys.setswitchinterval(1e-4)  # or a thread that was left spinning would hold up every message
    _seed_randomness()
    environment = Environment(request.packages, request.modules)
    environment.enforce()
    return environment


def _notes(loader: Loader, skipped_cells: list[str], drawing_cells: list[str]) -> list[str]:
    notes = [note for _, note in sorted(loader.notes.items())]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more statements had problems."]
    if cells := list(dict.fromkeys(skipped_cells))[:MAX_NOTES]:
        notes.append(
            f"No answer depends on the figures and trials in {', '.join(cells)}, so they were not run."
        )
    elif cells := list(dict.fromkeys(drawing_cells))[:MAX_NOTES]:
        notes.append(f"Figures are not shown while grading: {', '.join(cells)}.")
    return notes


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
    vars(np.random.bit_generator)["randbits"] = random.Random(SEED).getrandbits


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
