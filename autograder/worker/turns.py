"""One asker at a time on the pipes to the judge: a submission may call back from threads, and from forks."""

import os
import threading


class Turns:
    def __init__(self, pipe: int) -> None:
        self._pipe, self._threads, self._depth = pipe, threading.RLock(), 0

    def __enter__(self) -> None:
        self._threads.acquire()
        self._depth += 1
        if self._depth == 1 and hasattr(os, "lockf"):  # which is held by a process, and ends with it
            os.lockf(self._pipe, os.F_LOCK, 0)

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if self._depth == 0 and hasattr(os, "lockf"):
            os.lockf(self._pipe, os.F_ULOCK, 0)
        self._threads.release()
