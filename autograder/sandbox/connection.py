"""The judge's end of one worker: messages within limits, and a plain reason when it is lost."""

import shutil
import signal
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from autograder.homework import MB, Limits
from autograder.sandbox.launcher import Launcher, remove_folder
from autograder.sandbox.watchdog import Watchdog
from autograder.values import wire

START_SECONDS = 60
SIGNAL_NAMES = {int(number): number.name for number in signal.Signals}


class Lost(Exception):
    """The worker is gone. `cause` is a limit that the watchdog names, "result" or "crash"."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail

    def explain(self, limits: Limits, seconds: float) -> str:
        return {
            "time": f"did not finish within the time limit of {seconds:g} seconds",
            "run": f"was cut off at the whole run's time limit of {limits.run_seconds:g} seconds",
            "memory": f"needed more memory than the limit of {limits.memory_mb} MB",
            "processes": f"started more processes than the limit of {limits.processes}",
            "disk": f"wrote more to disk than the limit of {limits.disk_mb} MB",
            "result": f"returned something too large: the size limit is {limits.result_mb} MB",
        }.get(self.cause, self.detail)


class Connection:
    def __init__(self, launcher: Launcher, files: Mapping[str, Path], limits: Limits, end: float) -> None:
        """Start a worker in a new folder that holds copies of `files`."""
        self._launcher, self._limits = launcher, limits
        self._folder = launcher.new_folder()
        for name, source in files.items():
            _copy(source, self._folder / name)
        self._process = launcher.start(
            self._folder,
            memory_bytes=limits.memory_mb * MB,
            disk_bytes=limits.disk_mb * MB,
            processes=limits.processes,
        )
        kill = partial(launcher.kill, self._process.pid)
        self.watchdog = Watchdog(self._process.pid, self._folder, limits, kill, end)
        self._exit_code: int | None = None
        try:
            with self.watchdog.allowing(START_SECONDS):
                # No submitted code has run yet, so this one message can be believed.
                self.isolation: list[str] = self.receive()[1]
        except Lost as lost:
            raise RuntimeError(f"A worker could not start: {lost}") from lost

    def send(self, message: Any) -> None:
        try:
            wire.send(self._process.requests, message)
        except OSError:
            self._lose()

    def receive(self) -> Any:
        try:
            return wire.receive(self._process.replies, self._limits.result_mb * MB)
        except (EOFError, OSError):
            self._lose()
        except wire.TooLarge:
            self.abandon("result")
        except wire.Malformed:
            self.reject()

    def reject(self) -> NoReturn:
        self.abandon("crash", "interfered with the autograder's own messages")

    def abandon(self, cause: str, detail: str = "") -> NoReturn:
        self.close()
        raise Lost(cause, detail)

    def close(self) -> int:
        if self._exit_code is None:
            self.watchdog.stop()
            self._exit_code = self._launcher.end(self._process.pid)
            self._process.requests.close()
            self._process.replies.close()
            remove_folder(self._folder)
        return self._exit_code

    def _lose(self) -> NoReturn:
        code = self.close()
        killer = SIGNAL_NAMES.get(-code if code < 0 else code - 128)
        detail = f"crashed Python ({killer})" if killer else f"made Python exit (code {code})"
        raise Lost(self.watchdog.exceeded or "crash", detail)


def _copy(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        pass  # the student has a file where the handout has a folder; graded functions need neither
