"""Watch a worker from outside, and kill it when it passes a limit.

Time is charged so that a busy machine changes nothing: a worker that computes pays for its CPU
time, and one that sleeps while the judge waits pays for the time that passes.
"""

import math
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from autograder.homework import MB, Limits

Limit = Literal["time", "run", "memory", "processes", "disk"]

TICK_SECONDS = 0.25
BYTES_PER_FILE = 64 * 1024  # so that endless empty files reach the disk limit too


class Overtime(BaseException):
    """Not an Exception, which a function that is called back would pass on to the submission."""


class Watchdog:
    def __init__(self, pid: int, folder: Path, limits: Limits, kill: Callable[[], None]) -> None:
        self.spent = 0.0
        self.exceeded: Limit | None = None
        self._pid, self._folder, self._limits, self._kill = pid, folder, limits, kill
        self._deadline = self._end = math.inf
        self._cpu_seconds = self._paused_seconds = 0.0
        self._paused_at: float | None = None
        self._judge = Path(f"/proc/self/task/{threading.get_native_id()}")
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    @contextmanager
    def allowing(self, seconds: float, end: float = math.inf) -> Iterator[None]:
        """`end` is a time.monotonic() at which the worker is killed, whatever it has been charged."""
        before, was_paused = (self._deadline, self._end), self._paused_at is not None
        self._deadline, self._end = min(self.spent + seconds, self._deadline), end
        self._pause(False)
        try:
            yield
        finally:
            self._deadline, self._end = before
            self._pause(was_paused)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """While the worker waits for the judge."""
        self._pause(True)
        try:
            yield
        finally:
            self._pause(False)

    @contextmanager
    def charging_judge(self) -> Iterator[None]:
        """While the judge computes on the submission's arguments. Raises Overtime if that takes too long."""
        started, can_stop = time.thread_time(), threading.current_thread() is threading.main_thread()
        if can_stop := can_stop and hasattr(signal, "setitimer") and self._deadline < math.inf:
            signal.signal(signal.SIGVTALRM, _overtime)
            outer = signal.setitimer(signal.ITIMER_VIRTUAL, max(self._deadline - self.spent, TICK_SECONDS))
        try:
            yield
        finally:
            if can_stop:
                signal.setitimer(signal.ITIMER_VIRTUAL, *outer)
            self.spent += time.thread_time() - started

    def _pause(self, paused: bool) -> None:
        now = time.monotonic()
        self._paused_seconds += now - (self._paused_at or now)
        self._paused_at = now if paused else None

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _clock(self) -> float:
        return (self._paused_at or time.monotonic()) - self._paused_seconds

    def _watch(self) -> None:
        last = self._clock()
        import psutil  # here, while the judge waits for its first worker

        while not self._stopped.wait(TICK_SECONDS):
            now = self._clock()
            try:
                worker = psutil.Process(self._pid)
                if worker.status() == psutil.STATUS_ZOMBIE:
                    break  # what it left behind may hold the pipe open
                # A long gap means that the judge was suspended, which is not the student's time.
                self.exceeded = self._inspect(worker, min(now - last, 2 * TICK_SECONDS))
            except psutil.NoSuchProcess:
                break
            if self.exceeded:
                break
            last = now
        if not self._stopped.is_set():
            self._kill()

    def _inspect(self, worker: Any, elapsed: float) -> Limit | None:
        family = [worker, *worker.children(recursive=True)]
        if len(family) > self._limits.processes:
            return "processes"
        cpu_seconds = sum(_read(family, lambda process: sum(process.cpu_times()[:4])))
        used, self._cpu_seconds = max(cpu_seconds - self._cpu_seconds, 0), cpu_seconds
        is_idle = self._deadline < math.inf and not self._is_computing(family, used)
        self.spent += max(used, elapsed) if is_idle else used
        if time.monotonic() > self._end:
            return "run"
        if self.spent > self._deadline:
            return "time"
        # Forks share pages. The exact sum is slow to read, so the plain one goes first.
        room = (self._limits.memory_mb + 64) * MB
        if (
            sum(_read(family, lambda p: p.memory_info().rss)) > room
            and sum(_read(family, _own_memory)) > room
        ):
            return "memory"
        room = self._limits.disk_mb * MB - _unlinked_bytes(family)
        return "disk" if room < 0 or _is_larger(self._folder, room) else None

    def _is_computing(self, family: list[Any], used: float) -> bool:
        """Whether any thread, the judge's included, wants a CPU, or gets on with reading from a disk."""
        if sys.platform != "linux":
            return False  # other systems report a sleeping process as running
        states = set()
        for task in (self._judge, *(task for process in family for task in _listing(process, "task"))):
            with suppress(OSError):
                states.add((task / "stat").read_bytes().rpartition(b") ")[2][:1])
        return b"R" in states or (b"D" in states and used > 0)


def _overtime(*details: object) -> None:
    raise Overtime


def _read(family: list[Any], fact: Callable[[Any], Any]) -> list[Any]:
    import psutil

    facts = []
    for process in family:
        with suppress(psutil.Error):  # it has just ended
            facts.append(fact(process))
    return facts


def _listing(process: Any, folder: str) -> list[Path]:
    with suppress(OSError):
        return list(Path(f"/proc/{process.pid}/{folder}").iterdir())
    return []


def _own_memory(process: Any) -> int:
    with suppress(Exception):
        return process.memory_full_info().pss
    return process.memory_info().rss


def _unlinked_bytes(family: list[Any]) -> int:
    """In files that are open but have no name any more, as those of tempfile.TemporaryFile."""
    sizes = {}
    for descriptor in (descriptor for process in family for descriptor in _listing(process, "fd")):
        with suppress(OSError):
            status = descriptor.stat()
            if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())


def _is_larger(folder: Path, room: int) -> bool:
    pending = [str(folder)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                room -= BYTES_PER_FILE + entry.stat(follow_symlinks=False).st_size
                if room < 0:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return False
