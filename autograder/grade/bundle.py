"""Open an autograder.zip."""

import errno
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.errors import UsageError
from autograder.homework import FILE_NAME, Homework, parse_homework
from autograder.read.upload import READ_ERRORS

# otter copies what files/ holds in among the student's files, so all of ours is in one folder.
FOLDER = "autograder-bundle"
FILES = f"files/{FOLDER}"
# For the people who mark. A bundle may lack either.
RUBRICS = "rubrics.json"
MODEL_ANSWERS = "model-answers.ipynb"


@contextmanager
def _opened(bundle: Path) -> Iterator[zipfile.ZipFile]:
    advice = "The first argument is the autograder.zip that the build wrote."
    try:
        with zipfile.ZipFile(bundle) as archive:
            if f"{FILES}/{FILE_NAME}" not in archive.namelist():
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
        return parse_homework(archive.read(f"{FILES}/{FILE_NAME}"))


def unpack_bundle(bundle: Path, folder: Path) -> Path:
    """Returns the folder that holds homework.json."""
    with _opened(bundle) as archive:
        archive.extractall(folder)
    return folder / FILES
