"""Open a results folder, and tell it of a bundle."""

import zipfile
from pathlib import Path

import msgspec

from autograder.classroom.gradebook import first_release
from autograder.classroom.gradebook.book import (
    BUNDLE_RUBRICS,
    GRADER,
    HOMEWORK,
    MODEL_NOTEBOOK,
    Gradebook,
)
from autograder.classroom.gradebook.folder import is_results_folder, result_folders
from autograder.classroom.gradebook.rubrics import follow_bundle
from autograder.errors import UsageError
from autograder.grade.bundle import FILES, MODEL_ANSWERS, RUBRICS
from autograder.homework import Homework


def open_gradebook(folder: Path) -> Gradebook:
    """It is empty if nothing was graded into the folder yet."""
    book = Gradebook(folder)
    if not book.revision and result_folders(folder):
        with book.database.transaction():
            book.database.set(HOMEWORK, msgspec.json.encode(first_release.stored_homework(folder)))
            book.save_students(first_release.stored_students(folder))
        book.refresh()
    return book


def open_graded(folder: Path) -> Gradebook:
    if not is_results_folder(folder) or not (book := open_gradebook(folder)).revision:
        raise UsageError(f"{folder} holds no results. Name the folder that `autograder grade` wrote into.")
    return book


def adopt_bundle(book: Gradebook, bundle: Path, homework: Homework, grader: str) -> None:
    """Marking needs no bundle at hand afterwards. `grader` names the bundle and the software."""
    if grader == book.grader:
        return
    rubrics = _read_optional(bundle, RUBRICS)
    follow_bundle(book, book.database.setting(BUNDLE_RUBRICS), rubrics)
    book.database.set(BUNDLE_RUBRICS, rubrics)
    book.database.set(MODEL_NOTEBOOK, _read_optional(bundle, MODEL_ANSWERS))
    book.database.set(HOMEWORK, msgspec.json.encode(homework))
    book.database.set(GRADER, grader.encode())


def _read_optional(bundle: Path, name: str) -> bytes:
    with zipfile.ZipFile(bundle) as archive:
        return archive.read(path) if (path := f"{FILES}/{name}") in archive.namelist() else b""
