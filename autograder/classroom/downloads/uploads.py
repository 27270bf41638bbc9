"""What a student or a group handed in, as a download or an argument describes it."""

import re
from collections.abc import Callable
from datetime import datetime
from itertools import takewhile
from typing import IO, Literal, NamedTuple

from msgspec import Struct

from autograder.read.upload import CODE_SUFFIXES

# Who vouches for an identity. "anonymous" is Canvas's anonymous grading; "name" is a file's or folder's.
System = Literal["canvas", "anonymous", "gradescope", "moodle", "blackboard", "name"]


class Person(NamedTuple):
    system: System
    name: str
    id: str = ""
    email: str = ""

    @property
    def key(self) -> str:
        """The same in every download of one system."""
        return f"{self.system}:{self.email.lower() or self.id or self.name}"


class File(NamedTuple):
    name: str
    opener: Callable[[], IO[bytes]]
    # Higher for a later file, where a student made several attempts. Negated once a later download has
    # brought other work.
    order: int = 0

    def open(self, mode: Literal["rb"], /) -> IO[bytes]:
        return self.opener()


class Upload(Struct):
    name: str  # for its folder among the results
    people: list[Person]
    files: list[File]
    path: str = ""  # of the argument that it came in
    is_named_by_path: bool = False  # nothing else says whose it is
    order: int = 0  # higher for a later upload of one student; 0 if the download does not say
    time: datetime | None = None
    late: bool = False
    canvas_name: str = ""  # how its last file's name starts, up to the attachment's id
    review: list[str] = []


def is_work(name: str) -> bool:
    """Whether the homework could be in a file of this name."""
    return name.lower().endswith((*CODE_SUFFIXES, ".zip"))


def is_main(name: str) -> bool:
    """A notebook or a zip. A script may be only a helper."""
    return is_work(name) and not name.lower().endswith(".py")


def shared_start(names: list[str], separator: str) -> int:
    """The length of what all the names start with, up to a separator."""
    columns = zip(*(name.split(separator)[:-1] for name in names), strict=False)
    return sum(len(part + separator) for part, *_ in takewhile(lambda parts: len(set(parts)) == 1, columns))


def order_of(time: datetime) -> int:
    return int(re.sub(r"\D", "", time.isoformat())[:14])
