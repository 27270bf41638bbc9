"""A Canvas download: files named NAME[_LATE]_USER_ATTACHMENT_FILE, where NAME and FILE may hold digits."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.classroom.uploads import Person, Upload

IDS = re.compile(r"(?=_(\d{1,20})_(?:(\d{1,20})_(.+)|((?:text|link)\.html))$)", re.DOTALL)
LATE = re.compile(r"^LATE_|_LATE$|_late$")
REUPLOAD = re.compile(r"(?:-\d{1,3}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d+\))+(?=\.\w+$)")
MIN_ID_DIGITS = 3


class _Reading(NamedTuple):
    """One way to read a file's name."""

    student: str
    user: str
    attachment: str
    file: str


def canvas_uploads(files: dict[str, str]) -> list[Upload]:
    """Nothing, unless most of these files are named as Canvas names them."""
    readings = {name: _readings(PurePosixPath(name).name) for name in files}
    sure = [options[0] for options in readings.values() if len(options) == 1]
    lengths = Counter((len(r.user), len(r.attachment)) for r in sure if r.attachment).most_common(1)
    chosen = {
        name: _likeliest(options, lengths[0][0] if lengths else None)
        for name, options in readings.items()
        if options
    }
    users = {reading.user for reading in chosen.values()}
    has_real_ids = any(min(len(r.user), len(r.attachment)) >= MIN_ID_DIGITS for r in chosen.values())
    if 2 * len(chosen) < len(files) or not (len(users) > 1 or has_real_ids):
        return []
    by_user: dict[str, list[tuple[_Reading, str]]] = defaultdict(list)
    for name, reading in chosen.items():
        by_user[reading.user].append((reading, files[name]))
    uploads = [_upload(entries) for entries in by_user.values()]
    for name in sorted(files.keys() - chosen.keys()):
        path, review = (
            PurePosixPath(name),
            ["Its name is not one that Canvas gives, so whose it is is unknown."],
        )
        uploads.append(Upload(path.stem, [Person(path.name)], {path.name: files[name]}, review=review))
    return uploads


def _readings(name: str) -> list[_Reading]:
    return [
        _Reading(name[: m.start()], m[1], m[2] or "", m[3] or m[4]) for m in IDS.finditer(name) if m.start()
    ]


def _likeliest(options: list[_Reading], usual: tuple[int, int] | None) -> _Reading:
    """The ids follow LATE or anon; otherwise they are the first numbers about as long as the class's."""

    def doubt(reading: _Reading) -> tuple[bool, bool, int]:
        lengths = len(reading.user), len(reading.attachment or reading.user)
        distance = sum(max(abs(a - b) - 1, 0) for a, b in zip(lengths, usual or lengths, strict=True))
        is_marked = re.search(r"_LATE$|^(LATE_)?anon$", reading.student)
        return not is_marked, min(lengths) < MIN_ID_DIGITS, distance

    return min(options, key=doubt)


def _upload(entries: list[tuple[_Reading, str]]) -> Upload:
    """Of a file that was uploaded several times, the one with the highest attachment id counts."""
    entries.sort(key=lambda entry: int(entry[0].attachment or 0))
    latest = {REUPLOAD.sub("", reading.file).lower(): (reading, place) for reading, place in entries}
    # A helper module needs its first name back, or the notebook cannot import it.
    files = {
        r.file if r.file.lower().endswith(".ipynb") else REUPLOAD.sub("", r.file): p
        for r, p in latest.values()
    }
    last = entries[-1][0]
    student = LATE.sub("", last.student)
    return Upload(
        f"{student}_{last.user}",
        [Person(student, last.user)],
        files,
        late=student != last.student,
        on_canvas=True,
    )
