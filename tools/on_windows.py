"""The student's side, from the built zip alone, where Windows differs: no fork, and locked files."""

import importlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

NAME = "naive-bayes"
SHARE_READING = 1


def expect(step: str, wanted: str, output: str) -> None:
    if wanted not in output or "Traceback" in output:
        sys.exit(f"FAILED {step}: {wanted!a} is not in\n{output!a}")
    print(f"ok  {step}", flush=True)


def python(folder: Path, *arguments: str | Path) -> str:
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return (done.stdout + done.stderr).decode(errors="replace")


@contextmanager
def held_open(path: Path) -> Iterator[None]:
    """As a PDF viewer does: others may read it, and nothing else."""
    win32: Any = importlib.import_module("_winapi")
    path.touch()
    handle = win32.CreateFile(str(path), win32.GENERIC_READ, SHARE_READING, 0, win32.OPEN_EXISTING, 0, 0)
    yield
    win32.CloseHandle(handle)


def run_notebook(path: Path) -> list[str]:
    """What each code cell shows."""
    notebook: Any = nbformat.read(path, 4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, timeout=600).execute(cwd=str(path.parent))
    return [
        "".join(output.get("text") or output.data.get("text/plain", "") for output in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


def main(root: Path) -> None:
    built, student = Path(__file__).parents[1] / "dist" / NAME, root / "my 作业"
    shutil.unpack_archive(built / "student.zip", student)
    shutil.copy(built / "solution.ipynb", notebook := student / f"{NAME}.ipynb")
    expect("pytest", " passed in", python(student, "pytest"))

    with held_open(student / f"{NAME}-answers.pdf"):
        *_, checked, exported = run_notebook(notebook)
    expect("grader.check_all", "public checks pass", checked)
    expect("grader.export's trial run", "This upload gets 29 of the 29 public points", exported)
    expect("grader.export, while the PDF is open", f"Hand in {NAME}-answers-2.pdf", exported)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        main(Path(temporary))
