"""The warm parent of Linux workers. It has imported libraries, and has never seen a check or a submission.

It also outlives the judge by a moment: however the judge ends, this kills the workers and removes
their files.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import numpy.random  # numpy imports this only on use, which would be once in every worker

from autograder.sandbox import confinement
from autograder.worker.packages import Environment
from autograder.worker.process import Worker, take_standard_streams

MAX_REQUEST = 1 << 16


def main() -> None:
    control = socket.socket(fileno=take_standard_streams()[0])
    root, *secrets = iter(lambda: json.loads(control.recv(MAX_REQUEST)), "")
    workers: set[int] = set()
    is_dismissed, forked = False, 0
    try:
        confinement.adopt_orphans()
        box = confinement.Sandbox(secrets)
        # BLAS takes its buffer on first use, and ends the process if the memory limit refuses it.
        np.ones((200, 200)) @ np.ones((200, 200))
        gc.freeze()  # or each fork's first collection would copy every page
        while True:
            message, pipes, _, _ = socket.recv_fds(control, MAX_REQUEST, 2)
            if not message:
                break
            request = json.loads(message)
            if is_dismissed := request is None:
                break
            if isinstance(request, list):
                _import_ahead(root, *request)
                continue
            if pipes:
                if (forked := forked + 1) == 2:  # a lone worker may never need this
                    traceback.format_exception_only(ValueError())  # its first use imports for 30 ms
                reply = os.fork() or _become_worker(box, pipes, request)
                workers.add(reply)
                for pipe in pipes:
                    os.close(pipe)
            else:
                workers.remove(request)
                reply = _reap(request)
                if not workers:
                    _kill_strays()
                box.sweep(request)
            control.send(b"%d" % reply)
    finally:
        for worker in workers:
            _reap(worker)
            box.sweep(worker)
        _kill_strays()
        if not is_dismissed:  # the judge was killed
            from autograder.sandbox.launcher import remove_folder

            remove_folder(Path(root))
        os._exit(0)


def _import_ahead(root: str, names: list[str], packages: list[str], modules: list[str] | None) -> None:
    if not names:
        return
    Environment(packages, modules).enforce()
    os.environ["HOME"] = tempfile.mkdtemp(dir=root)  # libraries must not touch the user's own settings
    gc.disable()
    for name in names:
        with suppress(Exception):  # the worker will find that out for itself
            importlib.import_module(name)
    if pandas := sys.modules.get("pandas"):
        pandas.set_option("display.max_columns", 20)  # as when it is imported in a notebook
    gc.freeze()
    gc.enable()


def _become_worker(box: confinement.Sandbox, pipes: list[int], request: dict[str, Any]) -> NoReturn:
    try:
        os.setsid()
        low, high = sorted(pipes)
        for start, end in ((3, low), (low + 1, high), (high + 1, 1024)):
            os.closerange(start, end)
        folder = request["folder"]
        os.chdir(folder)
        os.environ.update(HOME=folder, TMPDIR=folder)
        Worker(*pipes).run(box.enter(**request), after_fork=confinement.stay_attached)
    finally:
        os._exit(1)


def _reap(worker: int) -> int:
    """Kill the worker's whole process group, and wait until it is gone."""
    os.kill(worker, signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-worker, 0)
    return code


def _kill_strays() -> None:
    """Without seccomp a process can leave its group, but it is still adopted here."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                import psutil

                for stray in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        stray.kill()
