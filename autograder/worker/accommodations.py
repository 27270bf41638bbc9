"""Harmless things that work in Jupyter, made to work without the rights that a confined worker lacks."""

import _multiprocessing  # type: ignore[import-not-found]
import builtins
import ctypes
import mmap
import multiprocessing
import os
from collections.abc import Callable
from functools import wraps
from typing import Any

CPUS = 2  # that a pool of processes sees, so that it fits the limit on any machine

_semaphores: list[mmap.mmap] = []


def accommodate() -> None:
    for name in ("chmod", "utime"):  # which shutil.copy calls
        setattr(os, name, _idle_in(os.getcwd(), getattr(os, name)))
    builtins.open = _with_empty_maps(open)
    vars(os).update(cpu_count=lambda: CPUS, process_cpu_count=lambda: CPUS)
    # As on Colab. Python 3.14's default needs a socket, and finds no function that a notebook defines.
    contexts = vars(multiprocessing.context)["_default_context"]
    contexts._default_context = multiprocessing.get_context("fork")
    real = vars(_multiprocessing)["SemLock"]

    def unnamed_lock(kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        """multiprocessing keeps its locks in /dev/shm, which every submission would share."""
        _semaphores.append(memory := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return real._rebuild(address, kind, maximum, None)

    vars(unnamed_lock)["SEM_VALUE_MAX"] = real.SEM_VALUE_MAX
    vars(_multiprocessing)["SemLock"] = unnamed_lock


def _with_empty_maps(real: Callable[..., Any]) -> Callable[..., Any]:
    """scikit-learn looks there for pools of threads to limit. Landlock cannot open it to future forks."""

    @wraps(real)
    def opened(file: Any, *args: Any, **kwargs: Any) -> Any:
        is_maps = isinstance(file, str) and file == "/proc/self/maps"
        return real(os.devnull if is_maps else file, *args, **kwargs)

    return opened


def _idle_in(folder: str, change: Callable[..., None]) -> Callable[..., None]:
    """The kernel can deny changes of metadata only everywhere. In the worker's folder none matters."""

    def changed(path: Any, *args: Any, **kwargs: Any) -> None:
        is_own = not isinstance(path, int) and os.path.abspath(os.fsdecode(path)).startswith(folder)
        if is_own:
            os.stat(path)  # it must still exist
        else:
            change(path, *args, **kwargs)

    return changed
