"""The judge's end of one worker: messages within limits, and a plain reason when it is lost."""

import re
import shutil
import signal
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Literal, NoReturn

from autograder.homework import MB, Limits
from autograder.sandbox.launcher import Launcher, Libraries, remove_folder
from autograder.sandbox.watchdog import Limit, Watchdog
from autograder.values import messages, wire
from autograder.values.link import Link
from autograder.values.messages import Ending, Message, Outcome

Cause = Limit | Literal["result", "crashed"]

START_SECONDS = 60
SIGNAL_NAMES = {int(number): number.name for number in signal.Signals}
ENDINGS: dict[Cause, Ending] = {"time": "time", "memory": "memory", "crashed": "crashed", "run": "cut off"}


class Lost(Exception):
    """The worker is gone."""

    def __init__(self, cause: Cause, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail

    def explain(self, limits: Limits, seconds: float) -> str:
        return {
            "time": f"did not finish within the time limit of {seconds:g} seconds",
            "run": f"was cut off by the whole run's time limit of {limits.run_seconds:g} seconds",
            "memory": f"needed more memory than the limit of {limits.memory_mb} MB",
            "processes": f"started more processes than the limit of {limits.processes}",
            "disk": f"wrote more to disk than the limit of {limits.disk_mb} MB",
            "result": f"returned too much: the size limit is {limits.result_mb} MB, and less for text",
        }.get(self.cause, self.detail)

    def outcome(self, limits: Limits, seconds: float) -> Outcome:
        advice = " Does a loop never end?" * (self.cause == "time")
        return Outcome(ENDINGS.get(self.cause, "limit"), problem=f"{self.explain(limits, seconds)}.{advice}")


class Connection:
    def __init__(
        self, launcher: Launcher, files: Mapping[str, Path], limits: Limits, libraries: Libraries
    ) -> None:
        """Start a worker in a new folder that holds copies of `files`."""
        self._launcher, self._limits = launcher, limits
        self._folder = launcher.new_folder()
        for name, source in files.items():
            _copy(source, self._folder / name)
        self._process = launcher.start(
            self._folder,
            libraries,
            memory_bytes=limits.memory_mb * MB,
            disk_bytes=limits.disk_mb * MB,
            processes=limits.processes,
        )
        kill = partial(launcher.kill, self._process.pid)
        self.watchdog = Watchdog(self._process.pid, self._folder, limits, kill)
        self._exit_code: int | None = None
        self._trouble, self._memory_kills = "", _memory_kills()
        try:
            with self.watchdog.allowing(START_SECONDS):
                ready = self.receive()
        except Lost as lost:
            raise RuntimeError(f"A worker could not start: {lost}") from lost
        assert isinstance(ready, messages.Ready)
        self.isolation = ready.isolation

    def send(self, message: Message, link: Link | None = None) -> None:
        try:
            wire.write(self._process.requests, messages.encode(message, objects=link))
        except OSError:
            self._lose()

    def receive(self, link: Link | None = None) -> Message:
        try:
            with link.reading() if link else nullcontext():
                limit = self._limits.result_mb * MB
                return messages.receive(self._process.replies, messages.REPLIES, limit, link)
        except (EOFError, OSError):
            self._lose()
        except wire.TooLarge:
            self.abandon("result")
        except wire.Malformed:
            self.reject()

    def trouble(self) -> str:
        """What is wrong with the machine, as the judge itself can see."""
        if self._exit_code is None and shutil.disk_usage(self._folder).free < MB:
            self._trouble = f"The disk that holds {self._launcher.root.parent} is full."
        return self._trouble

    def reject(self) -> NoReturn:
        self.abandon("crashed", "interfered with the autograder's own messages")

    def abandon(self, cause: Cause, detail: str = "") -> NoReturn:
        self.close()
        raise Lost(cause, detail)

    def close(self) -> int:
        if self._exit_code is None:
            self.watchdog.stop()
            if self.watchdog.exceeded != "disk":
                self.trouble()  # while its files are still there
            self._exit_code = self._launcher.end(self._process.pid)
            self._process.requests.close()
            self._process.replies.close()
            remove_folder(self._folder)
        return self._exit_code

    def _lose(self) -> NoReturn:
        code = self.close()
        if self.watchdog.exceeded:
            raise Lost(self.watchdog.exceeded)
        killer = SIGNAL_NAMES.get(-code if code < 0 else code - 128)
        if killer == "SIGKILL" and _memory_kills() > self._memory_kills:
            self._trouble = "The machine ran out of memory before the submission reached its own limit."
            raise Lost("memory")
        raise Lost("crashed", f"crashed Python ({killer})" if killer else f"made Python exit (code {code})")


def _memory_kills() -> int:
    """How many processes Linux has killed for lack of memory."""
    with suppress(OSError):
        return sum(map(int, re.findall(r"oom_kill (\d+)", Path("/proc/vmstat").read_text())))
    return 0


def _copy(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        pass  # the student has a file where the handout has a folder; graded functions need neither
