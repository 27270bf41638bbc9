"""Start the interpreters that workers come from. This imports little, so that they start early."""

__lazy_modules__ = ["json"]

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

HARNESS = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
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


class Server:
    """The judge's end of a fork server. One that is told nothing ends with the judge."""

    def __init__(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = start_python("sandbox.fork_server", {}, "/", theirs.fileno(), subprocess.DEVNULL)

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


def package_folders() -> list[str]:
    return [path for path in sys.path if path.endswith("-packages")]


def start_python(
    module: str, settings: dict[str, str], folder: str, stdin: int, stdout: int
) -> subprocess.Popen[bytes]:
    code = BOOTSTRAP.format(packages=package_folders(), harness=HARNESS, module=module)
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=stdin,
        stdout=stdout,
        cwd=folder,
        env={**inherited, **ENVIRONMENT, **settings},
        start_new_session=True,
    )
