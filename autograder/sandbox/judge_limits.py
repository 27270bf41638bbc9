"""Hold the judge itself to limits, while it runs a test on values that a submission chose.

A test may match the student's regular expression, or make an array of the student's size.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from autograder.homework import MB, Limits

IMPORT_SECONDS = 5


class JudgeOverLimit(BaseException):
    """Not an Exception, which a test may catch."""


@contextmanager
def limiting_judge(limits: Limits) -> Iterator[None]:
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    import resource

    def stop(*args: object) -> NoReturn:
        raise JudgeOverLimit(
            f"The test did not finish on your answer within {limits.call_seconds:g} seconds."
        )

    before = resource.getrlimit(resource.RLIMIT_AS)
    room = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    room += (limits.memory_mb + limits.result_mb) * MB
    resource.setrlimit(resource.RLIMIT_AS, (room if before[0] < 0 else min(room, before[0]), before[1]))
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limits.call_seconds + IMPORT_SECONDS, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)
