"""Copy an upload into a folder of our own, unpacking zips, within the limits on size and count."""

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal, Protocol

from autograder.errors import Refusal
from autograder.homework import MB, Limits


class Source(Protocol):
    """A file or folder on disk, or a member of a class download."""

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "Thumbs.db"}
MAX_ZIP_DEPTH = 2
MAX_PATH_PARTS = 20
ENTRIES_PER_FILE = 50  # a zip may list this many times the limit on files, since clutter does not count
READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)


def is_clutter(name: str) -> bool:
    """Checkpoints, macOS resource forks, environments and other things that nobody meant to hand in."""
    return any(
        (part.startswith(".") and part != "..") or part in CLUTTER for part in PurePosixPath(name).parts
    )


def stage(sources: Mapping[str, Source], folder: Path, limits: Limits) -> list[str]:
    """The names of the files now in `folder`."""
    stager = _Stager(folder, limits)
    for name, file in every_file(sources):
        stager.add(name, partial(file.open, "rb"))
    return sorted(stager.names)


def every_file(sources: Mapping[str, Source]) -> Iterator[tuple[str, Source]]:
    """A source that is a folder gives its contents."""
    for name, source in sources.items():
        if isinstance(source, Path) and source.is_dir():
            yield from ((path.relative_to(source).as_posix(), path) for path in _walk(source))
        else:
            yield name, source


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (Path(parent, name) for name in sorted(folders + files) if not is_clutter(name)):
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                raise Refusal(f"{path.name} is a link or a special file. Hand in the file itself.")
            if path.is_file():
                yield path


class _Stager:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.names: set[str] = set()
        self.bytes = self.files = 0

    def add(self, name: str, open_source: Callable[[], IO[bytes]], depth: int = 0) -> None:
        self.files += 1
        if self.files > self.limits.upload_files:
            raise self._too_many()
        target, parts = self.folder / name, PurePosixPath(name).parts
        try:
            # Two zips may hold the same name, and a class download may hold any.
            if target.exists() or len(parts) > MAX_PATH_PARTS or {"..", "/"} & {*parts}:
                target = self.folder / f"{self.files}" / target.name
            target.parent.mkdir(parents=True, exist_ok=True)
            with open_source() as source, target.open("wb") as copy:
                while chunk := source.read(MB):
                    self._count(copy.write(chunk))
        except READ_ERRORS as error:
            raise Refusal(f"{name} cannot be read ({_reason(error)}). Upload it again.") from None
        if target.suffix.lower() == ".zip" and depth < MAX_ZIP_DEPTH:
            self.bytes -= target.stat().st_size  # its contents count instead
            self._unpack(target, PurePosixPath(name), depth + 1)
            target.unlink()
        else:
            self.names.add(target.relative_to(self.folder).as_posix())

    def _count(self, size: int) -> None:
        self.bytes += size
        if self.bytes > self.limits.upload_mb * MB:
            raise Refusal(f"The upload is larger than the size limit of {self.limits.upload_mb} MB.")

    def _too_many(self) -> Refusal:
        return Refusal(f"The upload has more files than the limit of {self.limits.upload_files:,}.")

    def _unpack(self, path: Path, name: PurePosixPath, depth: int) -> None:
        # zipfile holds an object for every entry, so they are counted before it is opened.
        with path.open("rb") as file:
            entries = sum(chunk.count(b"PK\1\2") for chunk in iter(partial(file.read, MB), b""))
        if entries > self.limits.upload_files * ENTRIES_PER_FILE:
            raise self._too_many()
        try:
            archive = zipfile.ZipFile(path)
        except READ_ERRORS as error:
            raise Refusal(f"{name} is not a whole zip file ({_reason(error)}). Upload it again.") from None
        with archive:
            for member in archive.infolist():
                if problem := unsafe_member(member):
                    culprit = f"{member.filename[:200]} {problem}"
                    raise Refusal(f"{name} was refused: {culprit}. Upload the notebook by itself.")
            for member in archive.infolist():
                inner = member.filename.replace("\\", "/")
                if not (inner.endswith("/") or is_clutter(inner)):
                    self.add((name.parent / inner).as_posix(), partial(archive.open, member), depth)


def unsafe_member(member: zipfile.ZipInfo) -> str:
    """What is wrong with it, or nothing."""
    name = member.filename.replace("\\", "/")
    if re.match("/|[A-Za-z]:", name):
        return "is an absolute path"
    if ".." in name.split("/"):
        return "has .. in its path, which leads outside the zip"
    if stat.S_ISLNK(member.external_attr >> 16) and not is_clutter(name):
        return "is a symbolic link"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is compressed in an unusual way"
    return ""


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)[:100]
