"""Copy an upload into a folder of our own, unpacking zips, within the limits on size and count."""

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal, Protocol

from autograder.errors import Refusal
from autograder.homework import MB, Limits


class Source(Protocol):
    """A file or folder on disk, or a member of a class download."""

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "Thumbs.db"}
# A Python environment is known by a mark in its folder, where the student's own files may lie too.
ENVIRONMENT_MARK = re.compile(r"^((?:.*/)?)(?:pyvenv\.cfg$|conda-meta/|bin/activate$|(?<=venv/).)")
ENVIRONMENT_PART = re.compile(
    r"(?i)(?:^|(?<=/))(?=(?:bin|conda-meta|etc|include|lib|lib64|scripts|share)(?:/|$))"
)
CODE_SUFFIXES = (".ipynb", ".ipynb.txt", ".ipynb.json", ".py")
MAX_ZIP_DEPTH = 2
MAX_PATH_PARTS = 20
ENTRIES_PER_FILE = 50  # a zip may list this many times the limit on files, since clutter does not count
READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)


def is_clutter(name: str) -> bool:
    """Checkpoints, macOS resource forks, environments and other things that nobody meant to hand in."""
    return any(
        (part.startswith(".") and part != "..") or part in CLUTTER for part in PurePosixPath(name).parts
    )


def without_clutter(names: Iterable[str]) -> list[str]:
    """Also without what belongs to a Python environment."""
    names = [name for name in names if not is_clutter(name)]
    homes = {mark[1] for mark in map(ENVIRONMENT_MARK.match, names) if mark}
    return [n for n in names if not any(n[: part.start()] in homes for part in ENVIRONMENT_PART.finditer(n))]


def stage(sources: Mapping[str, Source], folder: Path, limits: Limits) -> list[str]:
    """The names of the files now in `folder`."""
    stager = _Stager(folder, limits)
    for name, file in every_file(sources):
        stager.add(name, partial(file.open, "rb"))
    if stager.damage and not any(name.lower().endswith(CODE_SUFFIXES) for name in stager.names):
        raise stager.damage
    return sorted(stager.names)


def every_file(sources: Mapping[str, Source]) -> Iterator[tuple[str, Source]]:
    """A source that is a folder gives its contents."""
    for name, source in sources.items():
        if isinstance(source, Path) and source.is_dir():
            for inner in names_in(source):
                if problem := unsafe_file(source / inner):
                    raise Refusal(problem)
                yield inner, source / inner
        else:
            yield name, source


def names_in(folder: Path) -> list[str]:
    """Of the files and links at any depth, less clutter. No link is followed."""
    paths: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths += (Path(parent, name) for name in sorted(files + links))
    return without_clutter(path.relative_to(folder).as_posix() for path in paths)


def unsafe_file(path: Path) -> str:
    """What is wrong with it, or nothing."""
    is_plain = path.is_file() and not path.is_symlink()
    return "" if is_plain else f"{path.name} is a link or a special file. Hand in the file itself."


def too_large(limits: Limits) -> Refusal:
    return Refusal(f"The upload is larger than the size limit of {limits.upload_mb} MB.")


def too_many(limits: Limits) -> Refusal:
    return Refusal(f"The upload has more files than the limit of {limits.upload_files:,}.")


def unreadable(name: str, error: Exception) -> Refusal:
    return Refusal(f"{name} cannot be read ({_reason(error)}). Upload it again.")


class _Stager:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.names: set[str] = set()
        self.bytes = self.files = 0
        self.damage: Refusal | None = None  # of a zip, which matters only if the homework is not elsewhere

    def add(self, name: str, open_source: Callable[[], IO[bytes]], depth: int = 0) -> None:
        self.files += 1
        # A zip's contents count in its place, so zips have an allowance of their own.
        is_zip = name.lower().endswith(".zip") and depth < MAX_ZIP_DEPTH
        if len(self.names) - is_zip >= self.limits.upload_files or self.files > 2 * self.limits.upload_files:
            raise too_many(self.limits)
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
            if depth and not getattr(error, "errno", None):  # the zip's fault, and not the machine's
                raise
            raise unreadable(name, error) from None
        if is_zip:
            self.bytes -= target.stat().st_size
            try:
                self._unpack(target, PurePosixPath(name), depth + 1)
                return target.unlink()
            except READ_ERRORS as error:
                self.damage = Refusal(f"{name} is not a whole zip file ({_reason(error)}). Upload it again.")
                self._count(target.stat().st_size)
        self.names.add(target.relative_to(self.folder).as_posix())

    def _count(self, size: int) -> None:
        self.bytes += size
        if self.bytes > self.limits.upload_mb * MB:
            raise too_large(self.limits)

    def _unpack(self, path: Path, name: PurePosixPath, depth: int) -> None:
        # zipfile holds an object for every entry, so they are counted before it is opened.
        with path.open("rb") as file:
            entries = sum(chunk.count(b"PK\1\2") for chunk in iter(partial(file.read, MB), b""))
        if entries > self.limits.upload_files * ENTRIES_PER_FILE:
            raise too_many(self.limits)
        with zipfile.ZipFile(path) as archive:
            members = [(member.filename.replace("\\", "/"), member) for member in archive.infolist()]
            wanted = set(without_clutter(inner for inner, _ in members))
            members = [(inner, member) for inner, member in members if inner in wanted]
            for _, member in members:
                if problem := unsafe_member(member):
                    culprit = f"{member.filename[:200]} {problem}"
                    raise Refusal(f"{name} was refused: {culprit}. Upload the notebook by itself.")
            for inner, member in members:
                if not inner.endswith("/"):
                    self.add((name.parent / inner).as_posix(), partial(archive.open, member), depth)


def unsafe_member(member: zipfile.ZipInfo) -> str:
    """What is wrong with it, or nothing."""
    name = member.filename.replace("\\", "/")
    if re.match("/|[A-Za-z]:", name):
        return "is an absolute path"
    if ".." in name.split("/"):
        return "has .. in its path, which leads outside the zip"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a symbolic link"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is compressed in an unusual way"
    return ""


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)[:100]
