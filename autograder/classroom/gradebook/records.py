"""What the database stores as JSON. A change here that older files do not fit needs a new format."""

from datetime import datetime
from typing import Final, Literal

from msgspec import Struct

from autograder.classroom.downloads.uploads import Person

EXCUSED: Final = "EX"  # as Canvas writes it
FINAL, EXTENSION, DAYS_LATE, DUE = "final", "extension", "days late", "due"


class Received(Struct, frozen=True):
    """A student's upload. The members of a group have the same."""

    folder: str  # among the results
    digest: str = ""  # names the copy that is kept; "" if there is none
    refusal: str = ""  # why it could not be copied
    path: str = ""
    order: int = 0
    time: datetime | None = None
    late: bool = False
    canvas_name: str = ""
    review: tuple[str, ...] = ()
    is_assigned: bool = False  # by a person, with --student
    earlier: tuple[str, ...] = ()  # the digests of those that it replaced

    @property
    def can_be_graded(self) -> bool:
        """The first release kept results alone."""
        return bool(self.digest or self.refusal)


class RosterEntry(Struct, frozen=True):
    name: str
    id: str = ""
    email: str = ""
    login: str = ""
    section: str = ""
    canvas_id: str = ""
    moodle_id: str = ""

    @property
    def key(self) -> str:
        if self.canvas_id or self.moodle_id:
            return f"canvas:{self.canvas_id}" if self.canvas_id else f"moodle:{self.moodle_id}"
        return f"roster:{self.id or self.email or self.login or self.name}"


class Student(Struct):
    """Known from a download, from the roster, or from both."""

    number: int
    person: Person | None = None
    listed: RosterEntry | None = None
    upload: Received | None = None

    @property
    def key(self) -> str:
        return self._either.key

    @property
    def name(self) -> str:
        return (self.listed and self.listed.name) or self._either.name or self.id or self.email

    @property
    def label(self) -> str:
        """Tells namesakes apart."""
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name

    @property
    def id(self) -> str:
        return (self.person and self.person.id) or self.canvas_id or (self.listed.id if self.listed else "")

    @property
    def email(self) -> str:
        return self._either.email or (self.listed.email if self.listed else "")

    @property
    def canvas_id(self) -> str:
        if self.person and self.person.system == "canvas":
            return self.person.id
        return self.listed.canvas_id if self.listed else ""

    @property
    def _either(self) -> Person | RosterEntry:
        either = self.person or self.listed
        assert either
        return either


class Mark(Struct, frozen=True, tag=True):
    """Of one written answer. Its score is `start` plus the points of its rubric items."""

    answer: str  # the digest of the answer that was marked
    out_of: float
    is_scored: bool = True  # a comment alone is no score
    start: float | None = None  # None is full marks
    items: tuple[str, ...] = ()
    comment: str = ""


class Adjustment(Struct, frozen=True, tag=True):
    """An override of a score, or a number of days."""

    value: float | Literal["EX"]
    reason: str
    upload: str  # the digest of the student's upload at the time; "none" without an upload
    out_of: float = 0  # the highest value at the time


class Item(Struct, frozen=True):
    id: str  # for an item of the bundle's, its text there
    text: str
    points: float


class Rubric(Struct, frozen=True, tag=True):
    items: tuple[Item, ...] = ()


class Due(Struct, frozen=True, tag=True):
    time: datetime


Decided = Mark | Adjustment | Rubric | Due | None  # None takes a decision back


def written_subject(question: str) -> str:
    return f"{question} written"


def code_subject(question: str) -> str:
    return f"{question} code"


def rubric_subject(question: str) -> str:
    return f"{question} rubric"
