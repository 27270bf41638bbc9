"""Write what a student hands in: a zip for the autograder, and a PDF for the person who marks."""

import json
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.errors import Refusal
from autograder.homework import Homework
from autograder.read.answers import Part, collect_answers, written_questions
from autograder.read.notebook import Cell, is_notebook, parse_cells
from autograder.read.submission import attempted_functions
from autograder.student.pdf import write_pdf
from autograder.student.workfiles import files_beside, find_notebook
from autograder.worker.calling import Namespace

FRESH_SECONDS = 120
SAVE_AGAIN = "Save, and export again."


def export(homework: Homework, namespace: Namespace, folder: Path, chosen: str | None) -> str:
    """Returns what to tell the student."""
    try:
        path = folder / chosen if chosen else _running_notebook(homework, namespace, folder)
        cells = parse_cells(path.read_bytes(), path.name)
        answers = collect_answers(cells, homework)
        helpers = files_beside(path, homework)
    except (Refusal, OSError) as error:
        reason = str(error).partition("\n")[0]
        return f'Nothing was written. {reason}\nSave the notebook, then name it: grader.export("my.ipynb")'
    upload, pdf = folder / f"{homework.name}-submission.zip", folder / f"{homework.name}-answers.pdf"
    with zipfile.ZipFile(upload, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in (path.name, *helpers):
            archive.write(path.parent / name, name)
    warnings = [*_unsaved(path, cells, homework, namespace), *_unanswered(cells, answers, homework)]
    warnings += write_pdf(pdf, homework, answers)
    if "google.colab" in sys.modules:
        from google.colab import files

        for file in (upload, pdf):
            files.download(str(file))
    saved_at = time.strftime("%H:%M:%S", time.localtime(path.stat().st_mtime))
    return "\n".join(
        [
            f"Exported {path.name}, as saved at {saved_at}.",
            f"  {upload.name}: upload this to the autograder",
            f"  {pdf.name}: your written answers and figures",
            *(f"Warning: {warning}" for warning in warnings),
        ]
    )


def _running_notebook(homework: Homework, namespace: Namespace, folder: Path) -> Path:
    if "google.colab" in sys.modules:  # its notebook is not a file
        from google.colab import _message

        path = folder / f"{homework.name}.ipynb"
        path.write_text(json.dumps(_message.blocking_request("get_ipynb", timeout_sec=120)["ipynb"]), "utf-8")
        return path
    # Jupyter tells a kernel its notebook's name only once, and not again after a rename or Save As.
    last_run = {code.strip(): count for count, code in enumerate(namespace.get("In", ())) if code.strip()}
    notebooks = [path for path in folder.iterdir() if is_notebook(path) and path.is_file()]
    if last_run and notebooks:
        return max(notebooks, key=lambda path: (_likeness(path, last_run), path.stat().st_mtime_ns))
    return find_notebook(folder, homework)


def _likeness(path: Path, last_run: dict[str, int]) -> int:
    """Grows with each of its cells that this kernel has run, and most with those run last."""
    try:
        cells = parse_cells(path.read_bytes(), path.name)
        return sum(last_run.get(code, 0) for code in {cell.text().strip() for cell in cells})
    except Refusal:
        return -1


def _unsaved(path: Path, cells: list[Cell], homework: Homework, namespace: Namespace) -> Iterator[str]:
    """The kernel knows only the code that it has run, so for text the file's age must do."""
    saved = "".join("".join(cell.text().split()) for cell in cells)
    last_run = {
        name: code
        for code in namespace.get("In", ())
        for name in homework.functions
        if f"def {name}(" in code
    }
    if stale := [name for name, code in last_run.items() if "".join(code.split()) not in saved]:
        yield f"unsaved work: the file differs from the {', '.join(stale)} that you last ran. {SAVE_AGAIN}"
    elif (age := time.time() - path.stat().st_mtime) > FRESH_SECONDS:
        yield f"the notebook was last saved {age / 60:.0f} minutes ago. Any unsaved work? {SAVE_AGAIN}"


def _unanswered(cells: list[Cell], answers: dict[str, list[Part]], homework: Homework) -> Iterator[str]:
    attempted = attempted_functions([cell.text() for cell in cells if cell.cell_type == "code"], homework)
    asked = written_questions(homework)
    for question in homework.questions:
        kinds = {part.kind for part in answers.get(question.id, ())}
        missing = [f"code for {name}" for name in question.functions if name not in attempted]
        if "answer" in asked.get(question.id, ()) and "markdown" not in kinds:
            missing.append("written answer")
        if "figure" in asked.get(question.id, ()) and "image" not in kinds:
            missing.append("figure")
        if missing:
            name = question.id + " (optional)" * question.optional
            yield f"{name} is unanswered: no {', no '.join(missing)}."
