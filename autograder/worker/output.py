"""Keep the start of what a submission prints, and drop the rest."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class Sink(io.RawIOBase):
    def __init__(self, room: int) -> None:
        self.room = room
        self.kept = bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1  # the null device, in a worker

    def write(self, data: Any) -> int:
        if len(self.kept) <= self.room:
            self.kept += data[: self.room + 1 - len(self.kept)]
        return len(data)

    def text(self) -> str:
        cut = " [...]" if len(self.kept) > self.room else ""
        return self.kept[: self.room].decode(errors="replace") + cut


@contextmanager
def captured(room: int, with_errors: bool = True) -> Iterator[Sink]:
    """A new stdout and stderr, since the last statement may have closed or replaced them."""
    sink = Sink(room)
    stream = sys.stdout = sys.stderr = io.TextIOWrapper(sink, "utf-8", "replace")
    if not with_errors:
        sys.stderr = io.TextIOWrapper(Sink(0), "utf-8", "replace")
    try:
        yield sink
    finally:
        with suppress(ValueError):  # closed by the student
            stream.flush()
