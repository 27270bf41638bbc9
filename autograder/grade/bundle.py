"""Open an autograder.zip."""

import errno
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.errors import UsageError
from autograder.homework import FILE_NAME, SUPPORT, Homework, parse_homework
from autograder.read.upload import READ_ERRORS

if TYPE_CHECKING:
    from autograder.grade.otter_zip import OtterAssignment

# otter copies what files/ holds in among the student's files, so all of ours is in one folder.
FOLDER = "autograder-bundle"
FILES = f"files/{FOLDER}"
# For the people who mark. A bundle may lack either.
RUBRICS = "rubrics.json"
MODEL_ANSWERS = "model-answers.ipynb"


@contextmanager
def _opened(bundle: Path) -> Iterator[zipfile.ZipFile]:
    advice = "The first argument is the autograder.zip that the build wrote, or that otter generated."
    try:
        with zipfile.ZipFile(bundle) as archive:
            if not (_is_ours(archive) or {"otter_config.json", "run_otter.py"} & {*archive.namelist()}):
                raise UsageError(f"{bundle} is not a bundle. {advice}")
            yield archive
    except READ_ERRORS as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            advice = "Free some space in the temporary folder, or name another in TMPDIR."
        raise UsageError(
            f"Cannot open the bundle {bundle}: {getattr(error, 'strerror', error)}. {advice}"
        ) from None


def read_homework(bundle: Path) -> Homework:
    with _opened(bundle) as archive:
        if _is_ours(archive):
            return parse_homework(archive.read(f"{FILES}/{FILE_NAME}"))
    return _read_otters(bundle, bundle.stat().st_mtime_ns).homework


def unpack_bundle(bundle: Path, folder: Path) -> Path:
    """Returns the folder that holds homework.json."""
    with _opened(bundle) as archive:
        archive.extractall(folder)
        if _is_ours(archive):
            return folder / FILES
    (folder / "files").mkdir(exist_ok=True)
    (folder / "files").rename(folder / SUPPORT)
    _read_otters(bundle, bundle.stat().st_mtime_ns).write(folder)
    return folder


def _is_ours(archive: zipfile.ZipFile) -> bool:
    return f"{FILES}/{FILE_NAME}" in archive.namelist()


@cache
def _read_otters(bundle: Path, version: int) -> "OtterAssignment":
    from autograder.grade.otter_zip import name_of, read_assignment

    with tempfile.TemporaryDirectory() as source:
        with _opened(bundle) as archive:
            archive.extractall(source)
        return read_assignment(Path(source), name_of(bundle))
