"""Start and end worker processes. This module is light, so that workers warm up while the judge starts."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[1]
PIPE_BYTES = 1 << 20
MAX_SERVERS = 4
# The harness is importable only while it starts; a submission sees the installed packages alone.
BOOTSTRAP = """
import gc, sys
gc.disable()  # what imports make stays
packages = [path for path in {packages!r} if path not in sys.path]
kept = [p for p in sys.path if p.startswith((sys.base_prefix, sys.prefix)) or p.endswith("-packages")]
sys.path[:] = [*kept, *packages, {harness!r}]
from autograder.{module} import main
sys.path.pop()
gc.freeze()
gc.enable()
main()
"""
ENVIRONMENT = {
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "Agg",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # scikit-learn's `n_jobs` would need files that all workers share
    "USER": "student",
}
INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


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
        process = _python("worker.process", homes, folder, requests, replies)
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

    def __init__(self, secrets: Iterable[Path]) -> None:
        super().__init__()
        self.root.chmod(0o711)  # a worker's own user must reach its folder
        # An installed harness carries the starter course, solutions included; a checkout lies beside them.
        home = PACKAGE if PACKAGE.parent.name.endswith("-packages") else PACKAGE.parent
        installed = (Path(folder, PACKAGE.name) for folder in _package_folders())
        hidden = {os.path.realpath(path) for path in (*secrets, home, *installed, self.root.parent)}
        existing = sorted(path for path in hidden if os.path.exists(path))
        self._settings = {"FORK_SERVER": json.dumps([str(self.root), existing])}
        self._spare: _Server | None = _Server(self._settings)
        self._servers: dict[Libraries, _Server] = {}  # the one that was prepared last comes last
        self._parents: dict[int, _Server] = {}  # by worker

    def prepare(self, libraries: Libraries) -> None:
        if not (server := self._servers.pop(libraries, None)):
            idle = [key for key, server in self._servers.items() if server not in self._parents.values()]
            if idle and len(self._servers) >= MAX_SERVERS:
                self._servers.pop(idle[0]).close()
            server, self._spare = self._spare or _Server(self._settings), None
            server.tell(libraries)
        self._servers[libraries] = server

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
        for server in filter(None, [self._spare, *self._servers.values()]):
            server.close()
        super().close()


class _Server:
    def __init__(self, settings: dict[str, str]) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = _python(
                "sandbox.fork_server", settings, Path("/"), theirs.fileno(), subprocess.DEVNULL
            )

    def tell(self, request: object, pipes: Sequence[int] = ()) -> None:
        socket.send_fds(self._control, [json.dumps(request).encode()], pipes)

    def ask(self, request: object, pipes: Sequence[int] = ()) -> int:
        self.tell(request, pipes)
        if reply := self._control.recv(32):
            return int(reply)
        raise RuntimeError("The process that starts workers has ended.")

    def close(self) -> None:
        with suppress(OSError):
            self.tell(None)
        self._control.close()
        self._process.wait()


def open_launcher(secrets: Iterable[Path] = ()) -> Launcher:
    """`secrets` stay unreadable even if they lie among the system's or Python's own files."""
    return ForkingLauncher(secrets) if sys.platform == "linux" else Launcher()


def remove_folder(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and os.name == "posix":
        # A submission left folders that are too deep for Python, or closed to their owner.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", folder], check=False, capture_output=True)


def _package_folders() -> list[str]:
    return [path for path in sys.path if path.endswith("-packages")]


def _python(
    module: str, settings: dict[str, str], folder: Path, stdin: int, stdout: int
) -> subprocess.Popen[bytes]:
    code = BOOTSTRAP.format(packages=_package_folders(), harness=str(PACKAGE.parent), module=module)
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=stdin,
        stdout=stdout,
        cwd=folder,
        env={**inherited, **ENVIRONMENT, **settings},
        start_new_session=True,
    )
