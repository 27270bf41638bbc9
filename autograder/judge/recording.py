"""Outputs recorded at build time, from the reference and from each known mistake. Never code.

Entries are compressed one by one, so a run pays only for those that it reads.
"""

import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from autograder.homework import Homework
from autograder.judge.suite import suite_file
from autograder.values import wire
from autograder.values.messages import Call

LARGE = 1 << 21


class Script(Struct):
    """What the reference did in one check."""

    forms: list[list[Any]] = []  # for each call: the result's form, and whether it must be finite
    accepted: list[list[Any]] = []  # for each `expect` without values of its own: the right ones
    scaled: list[int] = []  # each `expect` whose small numbers are truly small, and not what rounding left
    subject: str = ""  # the function under test: the last of its question's functions that the check calls
    reaches: list[str] = []  # every graded function that ran
    statistical: int = 0  # calls of `expect_frequency`
    on_part: "Script | None" = None  # the same on part of its large input, if the check allows that


class KnownMistake(Struct, array_like=True):
    hint: str
    failures: dict[str, str]  # by check: the key of its evidence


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

    def get(self, key: str, kind: Any = Any) -> Any:
        """None if there is no such entry."""
        if key not in self._entries and key in self._packed:
            self._entries[key] = msgspec.convert(wire.loads(zlib.decompress(self._packed[key].data)), kind)
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        self._entries[key] = value

    def dump(self, hidden: bool) -> bytes:
        entries = {key: value for key, value in self._entries.items() if key.startswith("hidden/") == hidden}
        packed = {key: zlib.compress(wire.dumps(_stored(value))) for key, value in entries.items()}
        return wire.dumps({key: np.frombuffer(data, np.uint8) for key, data in packed.items()})


def _stored(value: Any) -> Any:
    if isinstance(value, KnownMistake):
        return msgspec.structs.astuple(value)
    fields = msgspec.structs.asdict(value) if isinstance(value, Script) else value
    return {key: _stored(field) for key, field in fields.items()} if isinstance(fields, dict) else value


def recording_file(folder: Path, homework: Homework, hidden: bool) -> Path:
    return suite_file(folder, homework, hidden).with_suffix(".recorded")


def call_key(homework: Homework, call: Call) -> str:
    """Names a call by its arguments' values, whatever types and shapes hold them."""
    names = homework.signatures[call.name].arguments[len(call.args) :]
    named = [call.kwargs[name] for name in names if name in call.kwargs]
    checksums = []
    for argument in (*call.args, *named):
        try:
            is_large = getattr(argument, "size", 0) > LARGE
            data = np.ascontiguousarray(argument, None if is_large else np.float32).tobytes()
        except (TypeError, ValueError, OverflowError):
            data = b"rng" if isinstance(argument, np.random.Generator) else repr(argument).encode()
        checksums.append(f"{zlib.crc32(data):x}")
    return f"public/call/{call.name}/{'-'.join(checksums)}"
