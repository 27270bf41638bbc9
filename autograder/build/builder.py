"""Build one homework, and put it in place only when every audit and trial has passed."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.build import notebooks
from autograder.build.assignment import Assignment
from autograder.build.audit import audit, table
from autograder.build.collected import checks_left_out
from autograder.build.contents import grading_files, student_files
from autograder.build.leaks import find_leaks
from autograder.build.record import record
from autograder.build.zips import write_bundle, write_folder, write_zip
from autograder.errors import BuildFailed
from autograder.grade.bundle import FILES, MODEL_ANSWERS, unpack_bundle
from autograder.grade.results import Results, read_results
from autograder.sandbox.isolation import OVERRIDE

GRADESCOPE_SECONDS, SPARE_SECONDS = 600, 30


def build(course: Path, name: str, dist: Path) -> str:
    """Writes dist/NAME/, and returns the report to print."""
    assignment = Assignment(course, name)
    remarks = [*checks_left_out(assignment), *_remarks_on_gradescope(assignment)]
    exam = record(assignment)
    tally = audit(assignment, exam)
    handed_out = student_files(assignment, exam)
    if leaks := find_leaks(assignment, handed_out):
        raise BuildFailed("\n".join([f"The student zip of {name} would give answers away.", *leaks]))
    solution = notebooks.notebook(assignment, solved=True)
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
        scratch, made = Path(temporary), Path(temporary, "made")
        made.mkdir()
        write_folder(scratch / "student", handed_out)
        # The last cell exports the saved notebook, which does not exist yet.
        executing = pool.submit(notebooks.execute, solution.cells[:-1], scratch / "student")
        write_zip(made / "student.zip", handed_out)
        write_bundle(made / "autograder.zip", grading_files(assignment, exam), assignment.settings)
        blank = _trial(made / "autograder.zip", scratch / "student" / f"{name}.ipynb", scratch / "blank")
        executing.result()
        (made / "solution.ipynb").write_bytes(notebooks.as_bytes(solution))
        answers = notebooks.as_bytes(notebooks.model_answers(assignment, solution))
        write_zip(made / "autograder.zip", {f"{FILES}/{MODEL_ANSWERS}": answers}, "a")
        solved = _trial(made / "autograder.zip", made / "solution.ipynb", scratch / "solved")
        _require_verdicts("solution", solved, "passed")
        _require_verdicts("blank notebook", blank, "failed")
        _put_in_place(made, dist / name)
    homework = exam.homework
    possible = homework.required_points + homework.extra_points
    extra = f" ({homework.extra_points:g} of them extra credit)" * bool(homework.extra_points)
    remarked = "".join(f"{remark}\n" for remark in remarks)
    return (
        f"{name}\n{table(homework, tally)}\n{remarked}"
        f"solution: {solved.score:g} / {possible:g}{extra}\n"
        f"blank:    {blank.score:g} / {possible:g}\n"
        f"Wrote autograder.zip, student.zip and solution.ipynb in {dist / name}\n"
    )


def _remarks_on_gradescope(assignment: Assignment) -> Iterator[str]:
    seconds = assignment.homework.limits.run_seconds
    if seconds > GRADESCOPE_SECONDS - SPARE_SECONDS:
        minutes = math.ceil((seconds + SPARE_SECONDS) / 60)
        yield (
            f"run_seconds is {seconds:g}, but by default Gradescope ends a run after {GRADESCOPE_SECONDS} "
            f"seconds and discards its results. Set its autograder timeout to {minutes} minutes or more."
        )
    if unpinned := ", ".join(assignment.pins.unpinned):
        python = assignment.settings.python
        yield f"Not made for Python {python}, so Gradescope will install another version: {unpinned}."


def _trial(bundle: Path, notebook: Path, root: Path) -> Results:
    """Grade as Gradescope does, with the zip's own copy of the harness."""
    folder = unpack_bundle(bundle, root / "source")
    write_folder(root / "submission", {notebook.name: notebook.read_bytes()})
    (root / "results").mkdir()
    command = [sys.executable, "-m", "autograder.grade.gradescope", str(root)]
    run = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, OVERRIDE: "1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if run.returncode:
        raise BuildFailed(
            "The built zip cannot grade. Does the YAML list every fixture and package that the checks use?\n"
            + run.stderr[-1500:]
        )
    return read_results(root / "results" / "results.json")


def _require_verdicts(what: str, results: Results, status: str) -> None:
    wrong = [row for row in results.tests if row.status != status or row.extra_data.fault]
    if wrong or results.extra_data.faulty:
        rows = [f"{row.name}: {row.status}. {row.extra_data.fault or row.output}" for row in wrong[:3]]
        lines = [f"With the built zip, the {what} scores {results.score:g}.", results.output, *rows]
        raise BuildFailed("\n".join([*lines, *results.extra_data.review]))


def _put_in_place(made: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Copied beside the target first, since only a rename within one disk happens in one step.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".building-") as beside:
        ready = shutil.copytree(made, Path(beside, target.name))
        if not target.exists():
            os.rename(ready, target)
            return
        for file in ready.iterdir():
            os.replace(file, target / file.name)
