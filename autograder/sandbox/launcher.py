"""Start and end worker processes. This module is light, so that workers warm up while the judge starts."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[1]
PIPE_BYTES = 1 << 20
# The harness is importable only while it starts; a submission sees the installed packages alone.
BOOTSTRAP = """
import sys
packages = [path for path in {packages!r} if path not in sys.path]
kept = [p for p in sys.path if p.startswith((sys.base_prefix, sys.prefix)) or p.endswith("-packages")]
sys.path[:] = [*kept, *packages, {harness!r}]
from autograder.{module} import main
sys.path.pop()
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
}
INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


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

    def start(self, folder: Path, **limits: int) -> Process:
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
    """Has a warm fork server fork each worker and confine it. Linux only."""

    def __init__(self, secrets: Iterable[Path]) -> None:
        super().__init__()
        self.root.chmod(0o711)  # a worker's own user must reach its folder
        # An installed harness carries the starter course, solutions included; a checkout lies beside them.
        home = PACKAGE if PACKAGE.parent.name.endswith("-packages") else PACKAGE.parent
        installed = (Path(folder, PACKAGE.name) for folder in _package_folders())
        hidden = {os.path.realpath(path) for path in (*secrets, home, *installed, self.root.parent)}
        existing = sorted(path for path in hidden if os.path.exists(path))
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            settings = {"FORK_SERVER": json.dumps([str(self.root), existing])}
            self._server = _python(
                "sandbox.fork_server", settings, Path("/"), theirs.fileno(), subprocess.DEVNULL
            )

    def _start(self, folder: Path, requests: int, replies: int, limits: dict[str, int]) -> int:
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(requests, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        return self._ask({"folder": str(folder), **limits}, [requests, replies])

    def kill(self, pid: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)

    def end(self, pid: int) -> int:
        return self._ask(pid, [])

    def close(self) -> None:
        super().close()
        self._control.close()
        self._server.wait()

    def _ask(self, request: object, pipes: list[int]) -> int:
        socket.send_fds(self._control, [json.dumps(request).encode()], pipes)
        if reply := self._control.recv(32):
            return int(reply)
        raise RuntimeError("The process that starts workers has ended.")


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
