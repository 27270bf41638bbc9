"""A results folder, and the names in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.classroom.gradebook import database
from autograder.errors import UsageError

GRADES, CANVAS, REPORT, CANVAS_FEEDBACK = "grades.csv", "canvas.csv", "report.html", "canvas-feedback.zip"
OUTPUTS = (GRADES, CANVAS, REPORT, CANVAS_FEEDBACK)
GRADING_LOCK, WRITING_LOCK = ".grading-lock", ".writing-lock"
# In each upload's folder:
RESULTS = "results.json"
ANSWERS = ".answers.json"  # the written answers as HTML, by question
SUMMARY = ".graded"  # written last, so it vouches for the other two


def result_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{ANSWERS}") if (path.parent / RESULTS).exists())


def is_results_folder(folder: Path) -> bool:
    return (folder / database.FILE_NAME).exists() or bool(result_folders(folder))


@contextmanager
def prepared_folder(folder: Path) -> Iterator[None]:
    """A new one is closed to other users. One that holds someone else's grades.csv is refused."""
    for path in (folder / name for name in OUTPUTS):
        if path.exists() and not is_results_folder(folder):
            raise UsageError(f"{path} would be overwritten. Move it, or choose another --out.")
    is_new = not folder.exists()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def folder_name(name: str) -> str:
    """Safe on every system, whatever a student called their file."""
    return re.sub(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|\ud800-\udfff]', "_", name).strip(". ")[:60] or "submission"


def is_reserved(name: str) -> bool:
    """Each of our files has others beside it for a moment, whose names start as its own does."""
    return name.casefold().startswith((*OUTPUTS, database.FILE_NAME))
