"""What otter reads from a notebook's metadata: the cells to ignore, checks without a cell, and its name."""

from typing import Any

from msgspec import Raw, Struct

from autograder.errors import Refusal
from autograder.homework import OtterConfig
from autograder.read.notebook import decoded, is_notebook, parse_cells
from autograder.read.submission import Submission

IGNORE_TAG = "otter_ignore"


class _Otter(Struct):
    assignment_name: Any = None
    ignore: Any = False
    tests: Any = None


class _Metadata(Struct):
    tags: Any = None
    otter: _Otter | None = None


class _Notebook(Struct):
    metadata: _Metadata


def cells_to_run(submission: Submission, config: OtterConfig) -> dict[str, str]:
    if not is_notebook(submission.path):
        return submission.cells
    data = submission.path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    _refuse_other_assignment(submission.name, data, config)
    cells = {}
    for number, cell in enumerate(parse_cells(data, submission.name), start=1):
        metadata = decoded(cell.metadata, _Metadata, _Metadata())
        otter = metadata.otter or _Otter()
        if otter.ignore or IGNORE_TAG in _texts(metadata.tags):
            continue
        if (name := f"cell {number}") in submission.cells:
            cells[name] = submission.cells[name]
        if checks := [f"__import__('otter').Notebook().check({test!r})" for test in _texts(otter.tests)]:
            cells[f"the check after {name}"] = "\n".join(checks)
    return cells


def _refuse_other_assignment(file: str, data: bytes, config: OtterConfig) -> None:
    """A notebook without a name is graded: Colab and other editors drop it."""
    otter = decoded(Raw(data), _Notebook, _Notebook(_Metadata())).metadata.otter or _Otter()
    if config.assignment_name and otter.assignment_name not in (None, config.assignment_name):
        raise Refusal(
            f"{file} is the assignment {str(otter.assignment_name)[:100]}, but this is the autograder for "
            f"{config.assignment_name}."
        )


def _texts(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
