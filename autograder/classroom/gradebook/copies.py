"""Copies of uploads, kept so that a new bundle can grade everyone again and nothing replaced is lost."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from autograder.classroom.downloads.uploads import File
from autograder.grade.results import write_whole
from autograder.homework import MB, Limits
from autograder.judge.wording import printable
from autograder.read.upload import READ_ERRORS, too_large, too_many, unreadable

FOLDER = ".uploads"  # holds DIGEST.zip, whose members are named ORDER/NAME


def keep_copy(results: Path, files: list[File], limits: Limits) -> str:
    """Returns the digest. Raises Refusal for an upload that is too large or cannot be read."""
    if len(files) > limits.upload_files:
        raise too_many(limits)
    contents: dict[str, bytes] = {}
    room = limits.upload_mb * MB
    for count, file in enumerate(files):
        name = f"{file.order}/{printable(file.name)}"
        try:
            with file.open("rb") as opened:
                content = opened.read(room + 1)
        except READ_ERRORS as error:
            raise unreadable(file.name, error) from None
        if (room := room - len(content)) < 0:
            raise too_large(limits)
        is_taken = contents.get(name, content) != content
        contents[name.replace("/", f"/{count}/", 1) if is_taken else name] = content
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(contents):
            archive.writestr(zipfile.ZipInfo(name), contents.pop(name))
    digest = hashlib.sha256(packed.getbuffer()).hexdigest()[:24]
    if not (path := _path(results, digest)).exists():
        path.parent.mkdir(exist_ok=True)
        write_whole(path, packed.getvalue())
    return digest


def has_copy(results: Path, digest: str) -> bool:
    return _path(results, digest).exists()


@contextmanager
def open_copy(results: Path, digest: str) -> Iterator[list[File]]:
    with zipfile.ZipFile(_path(results, digest)) as archive:
        parts = ((member, member.partition("/")) for member in archive.namelist())
        yield [File(name, partial(archive.open, member), int(order)) for member, (order, _, name) in parts]


def _path(results: Path, digest: str) -> Path:
    return results / FOLDER / f"{digest}.zip"
