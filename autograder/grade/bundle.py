"""Open an autograder.zip. The harness's files are in its files/ folder, as otter lays them out."""

import hashlib
import zipfile
from pathlib import Path

from autograder.errors import UsageError
from autograder.homework import FILE_NAME

FILES = "files"


def unpack_bundle(bundle: Path, folder: Path) -> Path:
    """Returns the folder that holds homework.json."""
    try:
        with zipfile.ZipFile(bundle) as archive:
            if f"{FILES}/{FILE_NAME}" not in archive.namelist():
                raise UsageError(f"{bundle} is not a bundle. Pass the autograder.zip that the build wrote.")
            archive.extractall(folder)
    except (OSError, zipfile.BadZipFile) as error:
        raise UsageError(
            f"Cannot open the bundle {bundle}: {getattr(error, 'strerror', error)}. "
            "The first argument is the autograder.zip that the build wrote."
        ) from None
    return folder / FILES


def bundle_digest(bundle: Path) -> str:
    """Of names and contents, so that building the same course again changes nothing."""
    with zipfile.ZipFile(bundle) as archive:
        members = sorted(member.filename for member in archive.infolist() if "__pycache__" not in member.filename)
        digest = hashlib.sha256()
        for name in members:
            digest.update(name.encode() + hashlib.sha256(archive.read(name)).digest())
    return digest.hexdigest()
