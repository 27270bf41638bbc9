"""Takes the place of the package `otter`. Its `grader.check` hands over to the judge, and learns nothing."""

import os
import random
import sys
import threading
from collections import Counter
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from autograder.values.messages import MAX_PAUSES, NUMPY_OPTIONS, PANDAS_OPTIONS, Paused, Seeding
from autograder.worker.shell import Inert

MODULES = ("otter", "otter.check", "otter.check.notebook", "otter.export", "otter.test_files", "otter.utils")


def install_otter(pause: Callable[[Paused], None]) -> None:
    process, busy, counts = os.getpid(), threading.Lock(), Counter[str]()

    class Notebook(Inert):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            """otter would read the notebook here, and fail if that has been renamed."""

        def check(self, question: str, global_env: Any = None) -> Inert:
            counts[question] += 1
            is_notebook = os.getpid() == process and threading.current_thread() is threading.main_thread()
            if is_notebook and counts[question] <= MAX_PAUSES and busy.acquire(blocking=False):
                pause(paused_at(str(question)))
                busy.release()
            return Inert()

    for name in MODULES:
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(Notebook=Notebook, __getattr__=Inert().__getattr__, __path__=[])
        module.__spec__ = ModuleSpec(name, None)


def paused_at(question: str | None) -> Paused:
    """A doctest compares printed text, which depends on the options that the notebook has set."""
    options = {name: value for name, value in np.get_printoptions().items() if name in NUMPY_OPTIONS}
    if pandas := sys.modules.get("pandas"):
        options.update({name: pandas.get_option(name) for name in PANDAS_OPTIONS})
    return Paused(
        question, {name: value for name, value in options.items() if isinstance(value, int | str | None)}
    )


def seed_cell(seeding: Seeding, source: str, namespace: dict[str, Any]) -> None:
    if seeding.seed is None or source.startswith("%%"):
        return
    if seeding.variable:
        namespace[seeding.variable] = seeding.seed
    else:
        np.random.seed(seeding.seed)
        random.seed(seeding.seed)
