"""Landlock: the kernel confines a process to a list of files, with no privileges needed."""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
READ = EXECUTE | READ_FILE | READ_DIR
EVERYTHING = (1 << 16) - 1
SCOPES = 0b11  # abstract sockets and signals
FIRST_WITH_SCOPES = 6

libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """The kernel's Landlock interface version, or 0."""
    return max(libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1), 0)


def readable_except(root: str, secrets: list[str]) -> Iterator[tuple[str, int]]:
    """Rules for all of `root` but the secrets in it. Landlock can only allow, so this walks round them."""
    if root in secrets:
        return
    inside = [secret for secret in secrets if secret.startswith(root + os.sep)]
    if not inside:
        yield root, READ
        return
    yield root, READ_DIR
    with suppress(OSError):
        for entry in os.scandir(root):
            if not entry.is_symlink():
                yield from readable_except(entry.path, inside)


def restrict(rules: Iterable[tuple[str, int]]) -> None:
    abi = version()
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, SCOPES if abi >= FIRST_WITH_SCOPES else 0)
    ruleset = _checked(libc.syscall(CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0))
    for path, rights in rules:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue  # not on this machine
        allowed = rights & handled & (EVERYTHING if os.path.isdir(path) else FILE_RIGHTS)
        _checked(libc.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0))
        os.close(descriptor)
    _checked(libc.syscall(RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "Landlock refused a rule")
    return result
