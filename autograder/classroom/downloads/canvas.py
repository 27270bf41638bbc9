"""Canvas names files NAME[_LATE]_USER_ATTACHMENT_FILE, or [LATE_]anon_ID_ATTACHMENT_FILE."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.classroom.downloads.uploads import File, Person, Upload, is_work

ENDING = r"_(?:(\d{1,18})_(.+)|((?:text|link)\.html))$"
IDS = re.compile(rf"(?=_(\d{{1,18}}){ENDING})", re.DOTALL)  # NAME and FILE may hold numbers too
ANONYMOUS = re.compile(rf"((?:LATE_)?anon)_([A-Za-z0-9]{{5}}){ENDING}", re.DOTALL)
LATE = re.compile(r"^LATE_|_LATE$|_late$")
CAMERA = re.compile(r"(?i)(img|image|pxl|dsc|photo|scan|screenshot|vid)")
MIN_ID_DIGITS = 3


class _Reading(NamedTuple):
    """One way to read a file's name."""

    student: str
    user: str
    attachment: str
    file: str

    @property
    def person(self) -> Person:
        name = LATE.sub("", self.student)
        is_anonymous = name == "anon" and len(self.user) == 5
        return Person("anonymous" if is_anonymous else "canvas", name, self.user)


def canvas_uploads(files: list[File]) -> tuple[list[Upload], list[File]]:
    """The uploads, and the files that are part of none. No upload, if the names cannot be Canvas's."""
    options = [_readings(PurePosixPath(file.name).name) for file in files]
    sure = [readings[0] for readings in options if len(readings) == 1]
    usual = {(len(reading.user), len(reading.attachment)) for reading in sure if reading.attachment}
    named = [(_likeliest(each, usual), file) for each, file in zip(options, files, strict=True) if each]
    if not _is_consistent([reading for reading, _ in named]):
        return [], files
    by_user: dict[str, list[tuple[_Reading, File]]] = defaultdict(list)
    for reading, file in named:
        by_user[reading.person.key].append((reading, file))
    others = [file for each, file in zip(options, files, strict=True) if not each]
    return [_upload(entries) for entries in by_user.values()], others


def _readings(name: str) -> list[_Reading]:
    if m := ANONYMOUS.match(name):
        return [_Reading(m[1], m[2], m[3] or "", m[4] or m[5])]
    found = [_Reading(name[: m.start()], m[1], m[2] or "", m[3] or m[4]) for m in IDS.finditer(name)]
    return [r for r in found if r.student] if not any(CAMERA.fullmatch(r.student) for r in found) else []


def _likeliest(options: list[_Reading], usual: set[tuple[int, int]]) -> _Reading:
    """The ids follow LATE; otherwise they are the first numbers as long as the class's.

    The attachment's id says most: those of one homework are close together, while users may be years apart.
    """

    def doubt(reading: _Reading) -> tuple[bool, tuple[int, int]]:
        user, attachment = len(reading.user), len(reading.attachment)
        distances = [(abs(attachment - b) if attachment else 0, max(abs(user - a) - 1, 0)) for a, b in usual]
        is_short = min(user, attachment or user) < MIN_ID_DIGITS
        return not reading.student.endswith("_LATE"), min(distances, default=(is_short, 0))

    return min(options, key=doubt)


def _is_consistent(readings: list[_Reading]) -> bool:
    """On Canvas a user has one name, an attachment one id, and a class several names."""
    people = {reading.person for reading in readings}
    attachments = {(r.attachment, r.user, r.file) for r in readings if r.attachment}
    names = {person.key if person.system == "anonymous" else person.name for person in people}
    return (
        any(is_work(reading.file) for reading in readings)
        and len(people) == len({person.key for person in people})
        and len({(number, user) for number, user, _ in attachments}) == len({a[0] for a in attachments})
        and (len(names) > 1 or len(people) == 1)
    )


def _upload(entries: list[tuple[_Reading, File]]) -> Upload:
    files = [File(r.file, file.opener, int(r.attachment or 0)) for r, file in entries]
    last = max((reading for reading, _ in entries), key=lambda reading: int(reading.attachment or 0))
    return Upload(
        f"{last.person.name}_{last.user}",
        [last.person],
        files,
        order=int(last.attachment or 0),
        late=last.student != last.person.name,
        canvas_name=f"{last.student}_{last.user}_{last.attachment}" if last.attachment else "",
    )
