"""otter_config.json, key by key."""

import json
from pathlib import Path
from typing import Any

import msgspec

from autograder.errors import UsageError
from autograder.homework import OtterConfig

FILE = "otter_config.json"
# Each with the value that asks for nothing, and the reason for refusing any other.
REFUSED: dict[str, tuple[Any, str]] = {
    "lang": ("python", "R assignments are not supported"),
    "plugins": ([], "otter's plugins are not supported"),
    "grade_from_log": (False, "the log is a pickle that the student writes, so it is never opened"),
    "debug": (False, "an error in one cell never ends the grading"),
}
PDF_KEYS = """pdf token course_id assignment_id filtering pagebreaks warn_missing_pdf
    submit_blank_pdf_on_export_failure use_submission_pdf pdf_via_html""".split()  # noqa: SIM905
# They are about otter's own folders and console, or matter only with a refused key. Zips are always opened.
WITHOUT_EFFECT = """autograder_dir miniconda_path logo print_summary print_score log_level
    serialized_variables zips""".split()  # noqa: SIM905
KNOWN_KEYS = {*OtterConfig.__struct_fields__, *REFUSED, *PDF_KEYS, *WITHOUT_EFFECT}


def read_config(folder: Path) -> tuple[OtterConfig, list[str]]:
    """With remarks for the instructor."""
    try:
        values = json.loads((folder / FILE).read_bytes()) if (folder / FILE).exists() else {}
        config = msgspec.convert(values, OtterConfig)
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"Cannot use {FILE}: {error}") from None
    for key, (neutral, reason) in REFUSED.items():
        if (values.get(key) or neutral) != neutral:
            raise UsageError(f"{FILE} sets `{key}`, but {reason}. Remove that key, or grade this with otter.")
    remarks = []
    if keys := ", ".join(key for key in PDF_KEYS if values.get(key)):
        remarks.append(f"No PDF is made or uploaded, so these keys of {FILE} are not followed: {keys}.")
    if keys := ", ".join(sorted(values.keys() - KNOWN_KEYS)):
        remarks.append(f"As in otter 7, these keys of {FILE} mean nothing: {keys}.")
    return config, remarks
