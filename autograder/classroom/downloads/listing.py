"""The files of a folder or a zip, by name, without reading them."""

import zipfile
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from autograder.classroom.downloads.uploads import File, shared_start
from autograder.errors import Refusal
from autograder.read.upload import names_in, unsafe_file, unsafe_member, without_clutter


class Listing:
    def __init__(self, path: Path) -> None:
        """Raises one of READ_ERRORS for a broken zip."""
        self.path = path
        if path.is_dir():
            self.files = [File(name, partial(_open_file, path / name)) for name in names_in(path)]
            return
        with zipfile.ZipFile(path) as archive:
            members = [(_member_name(member), member) for member in archive.infolist()]
        wanted = set(without_clutter(name for name, _ in members))
        self.files = [
            File(name, partial(self._open_member, member))
            for name, member in sorted(members, key=lambda pair: pair[0])
            if name in wanted and not name.endswith("/")
        ]

    def unwrapped(self) -> list[File]:
        """Named from within the folders that hold them all."""
        shared = shared_start([file.name for file in self.files], "/")
        return [file._replace(name=file.name[shared:]) for file in self.files]

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        """Opened once, since listing a class's zip for each student would take quadratic time."""
        return zipfile.ZipFile(self.path)

    def _open_member(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if problem := unsafe_member(member):
            raise ValueError(f"it {problem}")
        return self._archive.open(member)


def loose_file(path: Path) -> File:
    return File(path.name, lambda: path.open("rb"))


def _open_file(path: Path) -> IO[bytes]:
    if problem := unsafe_file(path):
        raise Refusal(problem)
    return path.open("rb")


def _member_name(member: zipfile.ZipInfo) -> str:
    """Canvas writes names in UTF-8 without setting the zip flag that says so."""
    is_flagged = member.flag_bits & 0x800
    name = member.filename if is_flagged else member.filename.encode("cp437").decode(errors="replace")
    return name.replace("\\", "/").removeprefix("./")
