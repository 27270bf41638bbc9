"""What `otter assign` makes of a master notebook, and what it knows of its questions."""

import ast
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
lazy from otter.assign import main as assign
lazy from otter.assign.assignment import Assignment
lazy from otter.assign.notebook_transformer import NotebookTransformer
lazy from otter.assign.tests_manager import AssignmentTestsManager
lazy from otter.assign.utils import get_notebook_language

from autograder.errors import UsageError
from autograder.grade.otter_names import Handout, bound_in
from autograder.homework import CellRole, HandoutCell
from autograder.read.answers import OTTER_BEGIN, OTTER_END

ANSWER_TAG, SOLUTION_TAG = "otter_answer_cell", "otter_assign_solution_cell"
UPLOAD_KEYS = ("token", "course_id", "assignment_id")


class Master:
    def __init__(self, path: Path, folder: Path) -> None:
        """Runs `otter assign` into `folder`."""
        try:
            self.settings, self.questions = _configuration(path)
            _refuse_unsupported(self.settings)
            assign(str(path), str(folder), no_pdfs=True, no_run_tests=True)
        except Exception as error:
            raise UsageError(f"{path}: {error}") from None
        self.student_folder, self.solution_path = folder / "student", folder / "autograder" / path.name
        self.zip = next((folder / "autograder").glob(f"{path.stem}-autograder_*.zip"))
        self._blank, self._solved = (
            _read(at).cells for at in (self.student_folder / path.name, self.solution_path)
        )

    def names(self) -> Handout:
        given = [node for cell in self._blank if not _has_tag(cell, ANSWER_TAG) for node in _statements(cell)]
        stubs = [node for cell in self._blank if _has_tag(cell, ANSWER_TAG) for node in _statements(cell)]
        given += [node for node in stubs if isinstance(node, ast.Import | ast.ImportFrom)]
        # With strip_solutions_from_all_cells, any cell may hold a solution.
        ready_made = set(map(ast.dump, given))
        own = (node for node in self.solution() if ast.dump(node) not in ready_made)
        answers = {name for node in own if not _is_import(node) for name in bound_in(node, top_level=True)}
        return Handout(given, answers)

    def solution(self) -> list[ast.stmt]:
        return [node for cell in self._solved for node in _statements(cell)]

    def handout(self) -> tuple[HandoutCell, ...]:
        """Only the cells of questions that a person marks have a question."""
        drawing = {
            question
            for cell, question in self._with_questions(self._solved)
            if _has_tag(cell, SOLUTION_TAG) and "image/" in str(cell.get("outputs"))
        }
        return tuple(
            HandoutCell(
                cell.get("id", f"cell-{n}"), _role(cell, question in drawing), cell.source.strip(), question
            )
            for n, (cell, question) in enumerate(self._with_questions(self._blank))
        )

    def _with_questions(self, cells: list[Any]) -> Iterator[tuple[Any, str | None]]:
        exported = (question for question in self.questions if question.manual or question.export)
        current = None
        for cell in cells:
            marks = cell.source if cell.cell_type == "markdown" else ""
            current = (
                next(exported, None) if OTTER_BEGIN in marks else None if OTTER_END in marks else current
            )
            yield cell, str(current.name) if current and current.manual else None


def _configuration(path: Path) -> tuple[Any, list[Any]]:
    """`assign` keeps these to itself, so its first step is taken once more."""
    notebook, settings = _read(path), Assignment(require_valid_keys=True)
    if "kernelspec" not in notebook.metadata:
        raise ValueError("otter needs to know its kernel. Open it in Jupyter, and save it.")
    settings.master, settings.lang = path.resolve(), get_notebook_language(notebook)
    if not settings.is_python:
        raise ValueError(f"its language is {settings.lang}, and only Python is supported.")
    tests = AssignmentTestsManager(settings)
    with chdir(path.parent):
        NotebookTransformer(settings, tests).transform_notebook(notebook)
    return settings, list(tests._questions.values())


def _refuse_unsupported(settings: Any) -> None:
    if not settings.generate_enabled:
        raise ValueError("`generate` is false, so there is no autograder to build.")
    if settings.plugins or settings.generate.plugins:
        raise ValueError("it sets `plugins`, but otter's plugins are not supported.")
    if keys := ", ".join(f"`{key}`" for key in UPLOAD_KEYS if settings.generate[key]):
        raise ValueError(
            f"it sets {keys}, but no PDF is uploaded to Gradescope. Remove that, and mark the written "
            "answers with `autograder mark`."
        )


def _read(path: Path) -> Any:
    return nbformat.read(path, 4)  # type: ignore[no-untyped-call]


def _has_tag(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _role(cell: Any, draws: bool) -> CellRole:
    if cell.cell_type != "code":
        return "answer" if _has_tag(cell, ANSWER_TAG) else "text"
    return "figure" if draws and _has_tag(cell, ANSWER_TAG) else "given"


def _statements(cell: Any) -> list[ast.stmt]:
    try:
        code = TransformerManager().transform_cell(cell.source)  # type: ignore[no-untyped-call]
        return ast.parse(code).body if cell.cell_type == "code" else []
    except SyntaxError:
        return []
