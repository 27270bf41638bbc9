"""What there is to grade: the command's arguments, as one upload per student or group."""

import hashlib
import os
import re
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import IO

from msgspec import Struct

from autograder.errors import Refusal
from autograder.homework import MB, Limits
from autograder.read.upload import READ_ERRORS, Source, every_file, unsafe_member

RESERVED = {"grades.csv", "canvas.csv", "report.html"}


class Person(Struct, frozen=True):
    name: str
    id: str = ""
    email: str = ""


class Upload(Struct):
    name: str  # of its folder among the results
    people: list[Person]
    files: dict[str, str]  # by the name that the student gave it: a path, or a member of `archive`
    archive: Path | None = None
    late: bool = False
    on_canvas: bool = False
    review: list[str] = []

    def sources(self) -> dict[str, Source]:
        if self.archive is None:
            return {name: Path(path) for name, path in self.files.items()}
        return {name: _Member(_open_once(self.archive, os.getpid()), at) for name, at in self.files.items()}

    def fingerprint(self, limits: Limits) -> str | None:
        """Changes when the contents do. None for an upload that will be refused, which is quick anyway."""
        digest, room = hashlib.sha256(), limits.upload_mb * MB
        try:
            for count, (name, source) in enumerate(every_file(self.sources())):
                if isinstance(source, Path) and not source.is_file():
                    continue  # a pipe can be read only once
                digest.update(os.fsencode(name) + b"\0")
                with source.open("rb") as file:
                    while chunk := file.read(MB):
                        digest.update(chunk)
                        if (room := room - len(chunk)) < 0 or count > limits.upload_files:
                            return None
        except (Refusal, *READ_ERRORS):
            return None
        return digest.hexdigest()


class _Member:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._archive, self._name = archive, name

    def open(self, mode: str, /) -> IO[bytes]:
        member = self._archive.getinfo(self._name)
        if problem := unsafe_member(member):
            raise ValueError(f"it {problem}")
        return self._archive.open(member)


@cache
def _open_once(archive: Path, process: int) -> zipfile.ZipFile:
    """Once a process, since listing a class's zip for each student would take quadratic time."""
    return zipfile.ZipFile(archive)


def single_uploads(paths: list[Path]) -> list[Upload]:
    """Each is named after its file; files of one name are told apart by their folders, then by suffix."""
    paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    in_folder = [f"{path.parent.name}-{stem}" for path, stem in zip(paths, stems, strict=True)]
    counts = Counter(stems), Counter(in_folder)
    uploads = []
    for path, stem, longer in zip(paths, stems, in_folder, strict=True):
        name = stem if counts[0][stem] == 1 else longer if counts[1][longer] == 1 else path.name
        uploads.append(Upload(name, [Person(name)], {path.name: str(path)}))
    return uploads


def make_names_unique(uploads: list[Upload]) -> None:
    """Also on a file system that ignores case, and whatever a student called their file."""
    taken = set(RESERVED)
    for upload in uploads:
        stem = (
            re.sub(r'[\x00-\x1f/\\:*?"<>|\ud800-\udfff]', "_", upload.name).strip(". ")[:60] or "submission"
        )
        upload.name, count = stem, 1
        while upload.name.casefold() in taken:
            count += 1
            upload.name = f"{stem}-{count}"
        taken.add(upload.name.casefold())
