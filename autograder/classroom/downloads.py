"""Recognise a whole class as Canvas or Gradescope hands it out, zipped or not."""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from autograder.classroom.canvas_download import canvas_uploads
from autograder.classroom.gradescope_download import METADATA, gradescope_uploads
from autograder.classroom.uploads import Upload, make_names_unique, single_uploads
from autograder.errors import UsageError
from autograder.read.upload import READ_ERRORS, is_clutter

MAX_METADATA = 1 << 30


def find_uploads(paths: list[Path]) -> list[Upload]:
    uploads, singles = [], []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        if found := _class_download(path):
            uploads += found
        else:
            singles.append(path)
    uploads = _once_each(uploads) + single_uploads(singles)
    make_names_unique(uploads)
    return uploads


def _class_download(path: Path) -> list[Upload]:
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        files = {file.relative_to(path).as_posix(): str(file.absolute()) for file in found}
        uploads = _split(files, lambda name: Path(files[name]).read_bytes())
        for link in (
            place for upload in uploads for place in upload.files.values() if Path(place).is_symlink()
        ):
            raise UsageError(f"{link} is a link, which could lead to any file. Remove it, or pass the zip.")
        return uploads
    if path.suffix.lower() != ".zip":
        return []
    try:
        archive = zipfile.ZipFile(path)
    except READ_ERRORS:
        return []  # graded as one upload, whose results say what is wrong with it
    with archive:
        files = {
            _member_name(member): member.filename for member in archive.infolist() if not member.is_dir()
        }
        uploads = _split(files, lambda name: archive.open(files[name]).read(MAX_METADATA))
    for upload in uploads:
        upload.archive = path.resolve()
    return uploads


def _split(files: dict[str, str], read: Callable[[str], bytes]) -> list[Upload]:
    files = {name: place for name, place in sorted(files.items()) if not is_clutter(name)}
    indexes = sorted((name for name in files if PurePosixPath(name).name == METADATA), key=len)
    if indexes:
        return gradescope_uploads(files, indexes[0], read(indexes[0]))
    return canvas_uploads(files)


def _member_name(member: zipfile.ZipInfo) -> str:
    """Canvas writes names in UTF-8 without setting the zip flag that says so."""
    name = (
        member.filename
        if member.flag_bits & 0x800
        else member.filename.encode("cp437").decode(errors="replace")
    )
    return name.replace("\\", "/")


def _once_each(uploads: list[Upload]) -> list[Upload]:
    """If two downloads hold the same student, the one given later counts."""
    latest = {(upload.name, *upload.people): upload for upload in uploads}
    return list(latest.values())
