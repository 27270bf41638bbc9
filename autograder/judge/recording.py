"""Outputs recorded at build time, from the reference and from each known mistake. Never code.

Entries are compressed one by one, so a run pays only for those that it reads.
"""

import zlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from autograder.homework import Homework
from autograder.judge.suite import suite_file
from autograder.values import wire
from autograder.values.forms import ANY, KeyAsText
from autograder.values.messages import Call
from autograder.values.tables import is_pandas

LARGE = 1 << 21
CALLS = "public/call/"  # starts the keys of what stands in for a wrong function
CONSTANTS = ("True", "False", "None")


class Step(Struct, array_like=True):
    """What the reference gave for one request."""

    form: Any = msgspec.field(default_factory=lambda: ANY)
    finite: bool = False
    objects: Any = False  # whether handles may come: true, false, or a list or dict of that for the parts
    may_be_none: bool = False
    raises: str = ""
    changes: list[int | str] | None = None  # the arguments that it changes; None if the check does not ask
    compared: int | None = None  # the `expect` that gets the result as it is


class Script(Struct):
    """What the reference did in one check."""

    calls: list[Step] = msgspec.field(default_factory=list, name="forms")  # of the student's functions
    operations: dict[str, list[Step]] = {}  # on variables and handles, by what is asked
    exact: bool = False  # functions' results keep their own types, in place of becoming arrays
    tests_types: bool = False  # nothing is made to look like the reference's
    watches: bool = False  # every change to an argument reaches the check
    prints: bool = False  # and so does printed text
    expectations: int = 0
    accepted: list[list[Any]] = []  # for each `expect` without values of its own: the right ones
    scaled: list[int] = []  # each `expect` whose small numbers are truly small, and not what rounding left
    subject: str = ""  # the answer under test: the last of its question's that the check uses
    reaches: list[str] = []  # every answer that the check rests on
    repeats: bool = False  # it is on plain functions, and passes a second time in one process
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
        self._is_first = False  # of the formats

    @classmethod
    def load(cls, folder: Path, homework: Homework) -> "Recording":
        recording = cls()
        recording._is_first = homework.format == 1
        for hidden in (False, True):
            if (path := recording_file(folder, homework, hidden)).exists():
                with open(path, "rb") as file:
                    stored = wire.receive(file)
                recording._packed.update(stored if recording._is_first else _entries_in(*stored))
        return recording

    def get(self, key: str, kind: Any = Any) -> Any:
        """None if there is no such entry."""
        if key not in self._entries and key in self._packed:
            stored = wire.loads(zlib.decompress(self._packed[key].data))
            is_compared = self._is_first and not key.startswith(CALLS)
            self._entries[key] = msgspec.convert(_with_text_keys(stored) if is_compared else stored, kind)
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        self._entries[key] = value

    def dump(self, hidden: bool) -> bytes:
        entries = {key: value for key, value in self._entries.items() if key.startswith("hidden/") == hidden}
        packed = [zlib.compress(wire.dumps(_stored(value))) for value in entries.values()]
        starts = np.cumsum([0, *map(len, packed)])
        return wire.dumps((list(entries), starts, np.frombuffer(b"".join(packed), np.uint8)))


def _entries_in(keys: list[str], starts: np.ndarray, data: np.ndarray) -> dict[str, np.ndarray]:
    return {key: data[start:end] for key, (start, end) in zip(keys, pairwise(starts.tolist()), strict=True)}


def _with_text_keys(value: Any) -> Any:
    """Only keys that may have been something else, since msgspec takes no subclass for a field's name."""
    if isinstance(value, dict):
        keys = (key if key.isidentifier() and key not in CONSTANTS else KeyAsText(key) for key in value)
        return dict(zip(keys, map(_with_text_keys, value.values()), strict=True))
    return type(value)(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


def _stored(value: Any) -> Any:
    if isinstance(value, KnownMistake | Step):
        return msgspec.structs.astuple(value)
    if isinstance(value, Script):
        fields = msgspec.structs.fields(value)
        return {field.encode_name: _stored(getattr(value, field.name)) for field in fields}
    if isinstance(value, list) and value and isinstance(value[0], Step):
        return list(map(_stored, value))
    return {key: _stored(field) for key, field in value.items()} if type(value) is dict else value


def recording_file(folder: Path, homework: Homework, hidden: bool) -> Path:
    return suite_file(folder, homework, hidden).with_suffix(".recorded")


def call_key(homework: Homework, call: Call) -> str:
    """Names a call by its arguments' values, whatever types and shapes hold them."""
    names = homework.signatures[call.name].arguments[len(call.args) :]
    named = [call.kwargs[name] for name in names if name in call.kwargs]
    checksums = (f"{zlib.crc32(_as_bytes(argument)):x}" for argument in (*call.args, *named))
    return f"{CALLS}{call.name}/{'-'.join(checksums)}"


def _as_bytes(argument: Any) -> Any:
    if is_pandas(argument):
        return wire.dumps(argument)
    if isinstance(argument, np.random.Generator):
        return b"rng"
    if not wire.is_copied(argument):
        return b"object"
    try:
        is_large = getattr(argument, "size", 0) > LARGE
        return (
            np.ascontiguousarray(argument, None if is_large else np.float32).reshape(-1).view(np.uint8).data
        )
    except (TypeError, ValueError, OverflowError):
        return repr(argument).encode()
