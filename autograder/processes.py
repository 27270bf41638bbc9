"""A pool of the instructor's own processes, for building and for grading a class."""

import multiprocessing
import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

CORES = os.process_cpu_count() or 1


def process_pool(size: int = CORES, initializer: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Forked on Linux: by Python's default, each process would import everything again."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    return ProcessPoolExecutor(size, context, initializer)
