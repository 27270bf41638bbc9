"""Read a roster, and find students by what people call them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.classroom.gradebook.records import RosterEntry, Student
from autograder.classroom.gradebook.tables import read_table
from autograder.errors import UsageError

# As Canvas, Gradescope, Moodle and Blackboard head them. The first that has a value counts.
HEADINGS = {
    "name": ("student", "name", "full name", "student name"),
    "first": ("first name", "firstname", "given name"),
    "last": ("last name", "lastname", "surname", "family name"),
    "id": ("sis user id", "sid", "student id", "id number", "student number", "id"),
    "email": ("email", "email address"),
    "login": ("sis login id", "username", "login"),
    "section": ("section",),
}
# Canvas's export has the first three among the students.
NOT_STUDENTS = ("Points Possible", "Student, Test", "Test Student", "Total")


class Roster(NamedTuple):
    entries: list[RosterEntry]
    canvas_columns: list[str]  # each like "Title (123)"


def read_roster(path: Path) -> Roster:
    names = {heading for part in ("name", "last") for heading in HEADINGS[part]}
    with path.open("rb") as file:
        table = read_table(
            file, str(path), lambda header: bool(header & names), "the columns, such as name and id"
        )
    entries: dict[str, RosterEntry] = {}
    for line, row in table.rows:
        entry = _entry(row)
        if entry.name in NOT_STUDENTS or entry == RosterEntry(""):
            continue
        for text in (entry.id, entry.canvas_id):
            if re.fullmatch(r"\d[.,]\d+E\+\d+", text, re.IGNORECASE):
                raise UsageError(
                    f"{path}, line {line}: a spreadsheet has rounded the id {text}. Export it again."
                )
        if entry.key in entries and entry.key == RosterEntry(entry.name).key:
            raise UsageError(f"{path}, line {line}: {entry.name} is listed twice. Give each an id.")
        if entries.setdefault(entry.key, entry).name != entry.name:
            raise UsageError(
                f"{path}, line {line}: {entry.name} has the same id as {entries[entry.key].name}."
            )
    if not entries:
        raise UsageError(f"{path} lists no students.")
    return Roster(
        list(entries.values()), [text for text in table.header if re.fullmatch(r".+ \(\d+\)", text)]
    )


def _entry(row: dict[str, str]) -> RosterEntry:
    canvas_id = row.pop("id", "") if "section" in row and row.keys() & {"student", "lastname"} else ""
    parts = {part: next(filter(None, map(row.get, headings)), "") for part, headings in HEADINGS.items()}
    name = parts.pop("name") or " ".join(filter(None, (parts["first"], parts["last"])))
    participant = re.search(r"\d+$", row.get("identifier", ""))  # of Moodle's grading worksheet
    moodle_id = participant[0] if participant else ""
    return RosterEntry(
        name, parts["id"], parts["email"], parts["login"], parts["section"], canvas_id, moodle_id
    )


def matches(students: Iterable[Student]) -> Iterator[tuple[Student, Student]]:
    """Pairs of one who is known only from an upload and one known only from the roster, who are the same."""
    uploaders = {s.number: s for s in students if s.person and not s.listed}
    listed = {s.number: s for s in students if s.listed and not s.upload}
    for labels in (_ids, _names):
        of_uploaders, of_listed = _index(uploaders.values(), labels), _index(listed.values(), labels)
        for student in list(uploaders.values()):
            found = {number for label in labels(student) for number in of_listed[label]}
            if len(found) == 1 and (other := listed.get(min(found))):
                rivals = {number for label in labels(other) for number in of_uploaders[label]}
                if rivals == {student.number} and not _names_contradict(student, other):
                    yield uploaders.pop(student.number), listed.pop(other.number)


def _names_contradict(uploader: Student, listed: Student) -> bool:
    """Another system's id may equal a Canvas id by chance. Canvas runs a name's words together."""
    if not uploader.canvas_id or listed.canvas_id or not (uploader.person and uploader.person.name):
        return False
    return not any(word in "".join(_words(uploader.name)) for word in _words(listed.name))


def listed_before(students: list[Student], entries: list[RosterEntry]) -> dict[str, Student]:
    """By the key of a new entry, the student whom another kind of roster listed under another key."""
    keys = {entry.key for entry in entries}
    earlier = {s.number: s for s in students if s.listed and s.listed.key not in keys}
    index = _index(earlier.values(), lambda s: _ids(s) | (_ids(Student(0, s.person)) if s.person else set()))
    found = {}
    for entry in entries:
        numbers = {number for label in _ids(Student(0, listed=entry)) for number in index[label]}
        if len(numbers) == 1 and min(numbers) in earlier:
            found[entry.key] = earlier.pop(min(numbers))
    return found


class Directory:
    """Finds a student by key, id, e-mail address, login, folder or name."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._students = {student.number: student for student in students}
        self._by_key = {student.key: student for student in self._students.values()}
        self._by_key |= {s.listed.key: s for s in self._students.values() if s.listed} | self._by_key
        self._index = _index(self._students.values(), _all_labels)
        self._by_words = _index(self._students.values(), lambda s: {" ".join(_words(s.name))} - {""})

    def find(self, text: str) -> Student | None:
        if text in self._by_key:
            return self._by_key[text]
        numbers = self._index[_plain(text)] or self._by_words[" ".join(_words(text))]
        found = [self._students[number] for number in sorted(numbers)]
        if len(found) > 1:
            keys = " or ".join(student.key for student in found[:5])
            raise UsageError(f"{text} could be any of {len(found)} students. Write {keys}.")
        return found[0] if found else None


def _index(students: Iterable[Student], labels: Callable[[Student], set[str]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for student in students:
        for label in labels(student):
            index[label].add(student.number)
    return index


def _ids(student: Student) -> set[str]:
    """Canvas and Moodle number their users themselves, so those ids match only their own kind."""
    if entry := student.listed:
        own = {entry.key} if entry.canvas_id or entry.moodle_id else {f"canvas:{entry.id}"}
        return own | _plain_set(entry.id, entry.email, entry.login)
    assert student.person
    system, name, number, email = student.person
    if system in ("canvas", "anonymous", "moodle"):
        return {student.key}
    return _plain_set(number, email, name if system == "name" else "")


def _names(student: Student) -> set[str]:
    """Only for those whose download gives nothing better."""
    if student.listed or (student.person and student.person.system in ("name", "moodle")):
        return {" ".join(_words(student.name))} - {""}
    return set()


def _all_labels(student: Student) -> set[str]:
    listed = student.listed or RosterEntry("")
    own = (student.name, student.id, student.email, student.person.name if student.person else "")
    return _plain_set(*own, listed.id, listed.login, student.upload.folder if student.upload else "")


def _words(name: str) -> list[str]:
    """Sorted, and without accents."""
    letters = (char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return sorted(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def _plain_set(*texts: str) -> set[str]:
    return {_plain(text) for text in texts if text}


def _plain(text: str) -> str:
    """Excel drops an id's leading zeros, and macOS spells accents in its own way."""
    return re.sub(r"^0+(?=\d+$)", "", unicodedata.normalize("NFKC", text).strip().casefold())
