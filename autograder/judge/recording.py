"""Outputs recorded at build time, from the reference and from each known mistake. Never code.

Entries are compressed one by one, so a run pays only for those that it reads.
"""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from autograder.homework import Homework
from autograder.judge.suite import suite_file
from autograder.values import wire

LARGE = 1 << 21


class Recording:
    """Keys start with "public/" or "hidden/", and each suite's entries go into a file beside it."""

    def __init__(self) -> None:
        self._packed: dict[str, np.ndarray] = {}
        self._entries: dict[str, Any] = {}

    @classmethod
    def load(cls, folder: Path, homework: Homework) -> "Recording":
        recording = cls()
        for hidden in (False, True):
            if (path := recording_file(folder, homework, hidden)).exists():
                recording._packed.update(wire.loads(path.read_bytes()))
        return recording

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._entries and key in self._packed:
            self._entries[key] = wire.loads(zlib.decompress(self._packed[key].data))
        return self._entries.get(key, default)

    def put(self, key: str, value: Any) -> None:
        self._entries[key] = value

    def dump(self, hidden: bool) -> bytes:
        entries = {key: value for key, value in self._entries.items() if key.startswith("hidden/") == hidden}
        packed = {key: zlib.compress(wire.dumps(value)) for key, value in entries.items()}
        return wire.dumps({key: np.frombuffer(data, np.uint8) for key, data in packed.items()})


def recording_file(folder: Path, homework: Homework, hidden: bool) -> Path:
    return suite_file(folder, homework, hidden).with_suffix(".recorded")


def call_key(homework: Homework, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    """Names a call by its arguments' values, whatever types and shapes hold them."""
    named = [kwargs[key] for key in homework.signatures[name].arguments[len(args) :] if key in kwargs]
    checksums = []
    for argument in (*args, *named):
        try:
            array = np.asarray(argument)
            data = np.ascontiguousarray(array, None if array.size > LARGE else np.float32).tobytes()
        except (TypeError, ValueError):
            data = b"rng" if isinstance(argument, np.random.Generator) else repr(argument).encode()
        checksums.append(f"{zlib.crc32(data):x}")
    return f"public/call/{name}/{'-'.join(checksums)}"
