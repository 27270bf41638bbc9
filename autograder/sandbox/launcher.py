"""Start and end worker processes. This module is light, so that workers warm up while the judge starts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from autograder.sandbox.interpreters import HARNESS, Server, package_folders, start_python

PACKAGE = Path(HARNESS, "autograder")
PIPE_BYTES = 1 << 20
MAX_SERVERS = 4


class Libraries(NamedTuple):
    """What a worker finds imported already."""

    names: tuple[str, ...] = ()
    # As in worker.packages.Environment, since a library imports others if it finds them.
    packages: tuple[str, ...] = ()
    modules: tuple[str, ...] | None = None


class Process(NamedTuple):
    pid: int
    requests: FileIO
    replies: FileIO


class Launcher:
    """Starts a new interpreter for each worker, without a sandbox. This works on every system."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._started: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def new_folder(self) -> Path:
        """A private folder that ends with this launcher, at the latest."""
        return Path(tempfile.mkdtemp(dir=self.root))

    def prepare(self, libraries: Libraries) -> None:
        """A worker that wants these will be started soon."""

    def start(self, folder: Path, libraries: Libraries, **limits: int) -> Process:
        self.prepare(libraries)
        (their_requests, requests), (replies, their_replies) = os.pipe(), os.pipe()
        try:
            pid = self._start(folder, their_requests, their_replies, limits)
        finally:
            os.close(their_requests)
            os.close(their_replies)
        return Process(pid, FileIO(requests, "wb"), FileIO(replies, "rb"))

    def _start(self, folder: Path, requests: int, replies: int, limits: dict[str, int]) -> int:
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(folder))
        process = start_python("worker.process", homes, str(folder), requests, replies)
        self._started[process.pid] = process
        return process.pid

    def kill(self, pid: int) -> None:
        """Safe to call from the watchdog's thread."""
        import psutil

        with suppress(psutil.Error):
            worker = psutil.Process(pid)
            for process in (*worker.children(recursive=True), worker):
                with suppress(psutil.Error):
                    process.kill()

    def end(self, pid: int) -> int:
        """Kill the worker and all that it started, and return its exit code."""
        self.kill(pid)
        return self._started.pop(pid).wait()

    def close(self) -> None:
        remove_folder(self.root)


class ForkingLauncher(Launcher):
    """Has a warm fork server fork each worker and confine it, one for each set of libraries. Linux only."""

    def __init__(self, secrets: Iterable[Path], started: Server | None = None) -> None:
        """`started` is a server that has been told nothing yet."""
        super().__init__()
        self.root.chmod(0o711)  # a worker's own user must reach its folder
        # An installed harness carries the starter course, solutions included; a checkout lies beside them.
        home = PACKAGE if PACKAGE.parent.name.endswith("-packages") else PACKAGE.parent
        installed = (Path(folder, PACKAGE.name) for folder in package_folders())
        hidden = {os.path.realpath(path) for path in (*secrets, home, *installed, self.root.parent)}
        self._secrets = sorted(path for path in hidden if os.path.exists(path))
        self._spare: Server | None = self._introduced(started or Server())
        self._servers: dict[Libraries, Server] = {}  # the one that was prepared last comes last
        self._parents: dict[int, Server] = {}  # by worker

    def prepare(self, libraries: Libraries) -> None:
        if not (server := self._servers.pop(libraries, None)):
            idle = [key for key, server in self._servers.items() if server not in self._parents.values()]
            if idle and len(self._servers) >= MAX_SERVERS:
                self._servers.pop(idle[0]).close()
            server, self._spare = self._spare or self._introduced(Server()), None
            server.tell(libraries)
        self._servers[libraries] = server

    def _introduced(self, server: Server) -> Server:
        for path in (self.root, *self._secrets, ""):  # a message each, since there may be thousands
            server.tell(str(path))
        return server

    def _start(self, folder: Path, requests: int, replies: int, limits: dict[str, int]) -> int:
        import fcntl

        for pipe in (requests, replies):
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        *_, server = self._servers.values()
        worker = server.ask({"folder": str(folder), **limits}, [requests, replies])
        self._parents[worker] = server
        return worker

    def kill(self, pid: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)

    def end(self, pid: int) -> int:
        return self._parents.pop(pid).ask(pid)

    def close(self) -> None:
        remove_folder(self.root)  # first too: if this is interrupted, a server that still runs finishes it
        for server in filter(None, [self._spare, *self._servers.values()]):
            server.close()
        super().close()


def open_launcher(secrets: Iterable[Path] = (), started: Server | None = None) -> Launcher:
    """`secrets` stay unreadable even if they lie among the system's or Python's own files."""
    return ForkingLauncher(secrets, started) if sys.platform == "linux" else Launcher()


def remove_folder(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and os.name == "posix":
        # A submission left folders that are too deep for Python, or closed to their owner.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", folder], check=False, capture_output=True)
