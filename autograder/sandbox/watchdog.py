"""Watch a worker from outside, and kill it when it passes a limit.

Time is charged so that a busy machine changes nothing: a worker that computes pays for its CPU
time, and one that sleeps while the judge waits pays for the time that passes.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from autograder.homework import MB, Limits

TICK_SECONDS = 0.25
BYTES_PER_FILE = 64 * 1024  # so that endless empty files reach the disk limit too


class Watchdog:
    def __init__(self, pid: int, folder: Path, limits: Limits, kill: Callable[[], None], end: float) -> None:
        """`end` is a time.monotonic() at which the worker is killed, whatever it has been charged."""
        self.spent = 0.0
        self.exceeded: str | None = None  # "time", "run", "memory", "processes" or "disk"
        self._pid, self._folder, self._limits, self._kill, self._end = pid, folder, limits, kill, end
        self._deadline = math.inf
        self._cpu_seconds = 0.0
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        self._deadline = self.spent + seconds
        try:
            yield
        finally:
            self._deadline = math.inf

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _watch(self) -> None:
        last = time.monotonic()
        while not self._stopped.wait(TICK_SECONDS):
            import psutil  # most workers are gone before the first tick

            now = time.monotonic()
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

    def _inspect(self, worker: Any, elapsed: float) -> str | None:
        import psutil

        family = [worker, *worker.children(recursive=True)]
        if len(family) > self._limits.processes:
            return "processes"
        facts = _read(family, lambda p: (p.status(), sum(p.cpu_times()[:4]), p.memory_info().rss))
        cpu_seconds = sum(cpu for _, cpu, _ in facts)
        used, self._cpu_seconds = max(cpu_seconds - self._cpu_seconds, 0), cpu_seconds
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        # Other systems report a sleeping process as running, so there the clock on the wall counts.
        computing = sys.platform == "linux" and any(status in busy for status, _, _ in facts)
        self.spent += used if computing or self._deadline == math.inf else max(used, elapsed)
        if time.monotonic() > self._end:
            return "run"
        if self.spent > self._deadline:
            return "time"
        # Forks share pages. The exact sum is slow to read, so the plain one goes first.
        room = (self._limits.memory_mb + 64) * MB
        if sum(rss for _, _, rss in facts) > room and sum(_read(family, _own_memory)) > room:
            return "memory"
        return "disk" if _is_larger(self._folder, self._limits.disk_mb * MB) else None


def _read(family: list[Any], fact: Callable[[Any], Any]) -> list[Any]:
    import psutil

    facts = []
    for process in family:
        with suppress(psutil.Error):  # it has just ended
            facts.append(fact(process))
    return facts


def _own_memory(process: Any) -> int:
    with suppress(Exception):
        return process.memory_full_info().pss
    return process.memory_info().rss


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
