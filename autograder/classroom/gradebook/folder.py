"""The names in a results folder."""

import re

from autograder.classroom.gradebook import database

GRADES, CANVAS, REPORT, CANVAS_FEEDBACK = "grades.csv", "canvas.csv", "report.html", "canvas-feedback.zip"
OUTPUTS = (GRADES, CANVAS, REPORT, CANVAS_FEEDBACK)
GRADING_LOCK, WRITING_LOCK = ".grading-lock", ".writing-lock"


def folder_name(name: str) -> str:
    """Safe on every system, whatever a student called their file."""
    return re.sub(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|\ud800-\udfff]', "_", name).strip(". ")[:60] or "submission"


def is_reserved(name: str) -> bool:
    """Each of our files has others beside it for a moment, whose names start as its own does."""
    return name.casefold().startswith((*OUTPUTS, database.FILE_NAME))
