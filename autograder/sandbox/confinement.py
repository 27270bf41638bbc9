"""Confine a Linux process with every means that this machine offers, and say which those were."""

import ctypes
import os
import resource
import shutil
import signal
import stat
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from autograder.sandbox import landlock, seccomp
from autograder.sandbox.isolation import LANDLOCK, OWN_USER, SECCOMP
from autograder.sandbox.landlock import libc

# Not all of /usr: containers often keep a project, and so its solutions, in /usr/src.
SYSTEM_FILES = """/usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo
    /lib /lib64 /bin /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types
    /etc/matplotlibrc /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /dev/urandom /dev/zero"""
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")
USER_IDS = range(60_600, 61_180)  # neither Debian nor systemd gives these to anyone
SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVILEGES = 1, 36, 38
CAPABILITY_VERSION = 0x20080522


class Sandbox:
    """Prepared once by the warm parent; each worker then calls `enter`."""

    def __init__(self, secrets: list[str]) -> None:
        parts = ("bin", "lib", "pyvenv.cfg", "share/zoneinfo")  # conda keeps time zones of its own
        python = [*sys.path, *(f"{home}/{part}" for home in (sys.prefix, sys.base_prefix) for part in parts)]
        roots = {os.path.realpath(root) for root in (*SYSTEM_FILES.split(), *python)}
        self.rules = [rule for root in roots for rule in landlock.readable_except(root, secrets)]
        self.landlock = landlock.version() if _works(lambda: self._restrict_files("/")) else 0
        self.python_is_public = all(_is_public(path) for path in sys.path if os.path.exists(path))
        try:
            own_user = os.geteuid() == 0 and self.python_is_public and not self.landlock
            signals_confined = own_user or self.landlock >= landlock.FIRST_WITH_SCOPES
            self.filter: seccomp.Filter | None = seccomp.Filter(deny_signals=not signals_confined)
        except OSError:
            self.filter = None

    def enter(self, folder: str, memory_bytes: int, disk_bytes: int, processes: int) -> list[str]:
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")  # short of memory, spare the judge
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        if os.geteuid() != 0:
            # The kernel counts all of a user's tasks. The watchdog holds the exact limit.
            processes += int(Path("/proc/loadavg").read_text().split()[3].split("/")[1]) + 200
        limits = {
            resource.RLIMIT_AS: mapped + memory_bytes,
            resource.RLIMIT_FSIZE: disk_bytes,
            resource.RLIMIT_NPROC: processes,
            resource.RLIMIT_NOFILE: 256,
            resource.RLIMIT_CORE: 0,
        }
        refused = [kind for kind, value in limits.items() if not _limit(kind, value)]
        layers = []
        if self.landlock:
            self._restrict_files(folder)
            layers.append(LANDLOCK)
        _prctl(SET_NO_NEW_PRIVILEGES, 1)
        if os.geteuid() == 0 and self._leave_root(folder):
            layers.append(OWN_USER)
        if libc.capset(struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24)) != 0:
            raise OSError(ctypes.get_errno(), "cannot drop capabilities")
        if self.filter and self.filter.load():
            layers.append(SECCOMP)
        stay_attached()
        return [*layers, "watched limits" if refused else "resource limits"]

    def _restrict_files(self, folder: str) -> None:
        _prctl(SET_NO_NEW_PRIVILEGES, 1)
        landlock.restrict([*self.rules, (folder, landlock.EVERYTHING), (os.devnull, landlock.FILE_RIGHTS)])

    def sweep(self, worker: int) -> None:
        """Without Landlock, a worker's user can write wherever every user can."""
        if os.geteuid() == 0 and not self.landlock:
            for path in (entry for folder in SHARED_FOLDERS for entry in Path(folder).glob("*")):
                with suppress(OSError):
                    if (status := path.lstat()).st_uid == _user_of(worker):
                        shutil.rmtree(path) if stat.S_ISDIR(status.st_mode) else path.unlink()

    def _leave_root(self, folder: str) -> bool:
        user = _user_of(os.getpid())
        paths = [path for top, _, files in os.walk(folder) for path in (top, *(f"{top}/{f}" for f in files))]
        try:
            if not (self.python_is_public and _is_public(os.path.dirname(folder))):
                # Another user could not import anything. A real id of its own still brings the
                # process limit into force, from which root is exempt.
                os.setresuid(user, 0, 0)
                # A program that it starts has that real id alone, and reaches the folder through its group.
                os.umask(0o007)
                for path in paths:
                    os.chmod(path, 0o770)
                return False
            for path in paths:
                os.chown(path, user, user)
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
        except OSError:
            return False  # root in a container that has no other users
        return True


def adopt_orphans() -> None:
    _prctl(SET_CHILD_SUBREAPER, 1)


def stay_attached() -> None:
    """Die with the parent, and keep every descendant below this process, where the watchdog finds it."""
    _prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    adopt_orphans()


def _prctl(option: int, value: int) -> None:
    libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _works(step: Callable[[], None]) -> bool:
    """Tries it in a fork, since a kernel may offer a thing and then refuse it, and it cannot be undone."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        step()
        os._exit(0)
    finally:
        os._exit(1)


def _limit(kind: int, value: int) -> bool:
    """Where the kernel refuses one, the watchdog still holds it."""
    try:
        hard = resource.getrlimit(kind)[1]
        value = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(kind, (value, value))
    except (OSError, ValueError):
        return False
    return True


def _user_of(worker: int) -> int:
    return USER_IDS[worker % len(USER_IDS)]


def _is_public(folder: str) -> bool:
    """A link to an open folder may itself lie in a closed one, as pyenv's do."""
    path = Path(folder).absolute()
    return all(
        part.stat().st_mode & stat.S_IXOTH
        and (not part.is_symlink() or _is_public(str(part.parent / part.readlink())))
        for part in (path, *path.parents)
    )
