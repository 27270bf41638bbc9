"""Time commands side by side, and measure their memory."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from autograder.homework import MB

# Whoever has turned bytecode off would be timing the compiler.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def hide_from_commands(module: str, folder: Path) -> None:
    (folder / f"{module}.py").write_text("raise ImportError")
    ENVIRONMENT["PYTHONPATH"] = str(folder)


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    prepare: Callable[[], object] = lambda: None
    one_core: bool = False

    def start(self) -> subprocess.Popen[bytes]:
        def pin() -> None:
            if self.one_core:
                os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

        with open(self.folder / "output.txt", "wb") as log:
            return subprocess.Popen(
                self.words, cwd=self.folder, env=ENVIRONMENT, stdout=log, stderr=log, preexec_fn=pin
            )

    def output(self) -> str:
        return (self.folder / "output.txt").read_text()

    def seconds(self) -> float:
        self.prepare()
        started = time.perf_counter()
        if self.start().wait():
            raise SystemExit(f"{self.words} failed:\n{self.output()}")
        return time.perf_counter() - started

    def profile(self, interval: float = 0.005) -> tuple[float, float, float]:
        """Seconds, and the peak MB of all its processes (shared pages count once) and of the first."""
        self.prepare()
        started, process, total, own = time.perf_counter(), self.start(), 0, 0
        while process.poll() is None:
            with suppress(psutil.Error):
                first = psutil.Process(process.pid)
                sizes = [member.memory_full_info().pss for member in (first, *first.children(recursive=True))]
                total, own = max(total, sum(sizes)), max(own, first.memory_info().rss)
            time.sleep(interval)
        if process.returncode:
            raise SystemExit(f"{self.words} failed:\n{self.output()}")
        return time.perf_counter() - started, total / MB, own / MB


def alternate(jobs: Sequence[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Each job's times. A first round, which warms the caches, does not count."""
    times = [[job() for job in jobs] for _ in range(rounds + 1)][1:]
    return [list(column) for column in zip(*times, strict=True)]


def median_ratio(theirs: list[float], ours: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(theirs, ours, strict=True))
