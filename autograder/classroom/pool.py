"""Spread uploads over a process per core, and carry on if one of those dies."""

import gc
import os
import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy import multiprocessing
lazy from concurrent.futures import as_completed
lazy from concurrent.futures.process import BrokenProcessPool
lazy from multiprocessing.util import Finalize

from autograder.classroom.upload_grader import Task, UploadGrader
from autograder.sandbox.launcher import Launcher, open_launcher
lazy from autograder.processes import CORES, process_pool


class Job(NamedTuple):
    bundle: Path
    out: Path
    secrets: list[Path]
    require_isolation: bool

    def grader(self, launcher: Launcher) -> UploadGrader:
        return UploadGrader(self.bundle, self.out, launcher, self.require_isolation)


def grade_all(job: Job, tasks: list[Task], processes: int | None) -> Iterator[None]:
    """Yields as each is done."""
    processes = processes or CORES
    pending = {task.folder: task for task in tasks}
    while not (yield from _run_pool(job, list(pending.values()), pending, processes)):
        # The cause is among the first that are left. Alone in a pool, it shows.
        for suspect in list(pending.values())[:processes]:
            if not (yield from _run_pool(job, [suspect], pending, 1)):
                with open_launcher(job.secrets) as launcher:
                    job.grader(launcher).give_up(suspect)
                del pending[suspect.folder]
                yield


def _run_pool(
    job: Job, tasks: list[Task], pending: dict[str, Task], processes: int
) -> Generator[None, None, bool]:
    """Takes what is done out of `pending`. Returns False if a process died."""
    with process_pool(max(min(processes, len(tasks)), 1), _follow_parent) as pool:
        try:
            names = {pool.submit(_grade_one, job, task): task.folder for task in tasks}
            for done in as_completed(names):
                yield done.result()
                del pending[names[done]]
        except BrokenProcessPool:
            return False
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()  # each one's fork server then ends its workers, and removes their files
            raise
    return True


def _follow_parent() -> None:
    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(AttributeError, OSError):  # on Linux, a message then does not take its sender's core
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    threading.Thread(target=exit_with_parent, daemon=True).start()


_grader: UploadGrader | None = None


def _grade_one(job: Job, task: Task) -> None:
    global _grader
    if is_first := _grader is None:
        launcher = open_launcher(job.secrets)
        Finalize(None, launcher.close, exitpriority=0)
        _grader = job.grader(launcher)
    assert _grader
    _grader.grade(task)
    gc.collect()  # a few objects in cycles hold each upload's arrays
    if is_first:
        gc.freeze()  # what was imported and cached for it stays
