"""Build one homework, and put it in place only when every audit and trial has passed."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.build import notebooks
from autograder.build.assignment import Assignment, master_notebooks
from autograder.build.audit import audit, table
from autograder.build.collected import checks_left_out
from autograder.build.contents import grading_files, student_files
from autograder.build.leaks import find_leaks
from autograder.build.otter_builder import build_master
from autograder.build.record import record
from autograder.build.trials import put_in_place, remarks_on_gradescope, require_verdicts, trial
from autograder.build.zips import write_bundle, write_folder, write_zip
from autograder.errors import BuildFailed
from autograder.grade.bundle import FILES, MODEL_ANSWERS
from autograder.grade.examiner import SOLUTION


def build(course: Path, name: str, dist: Path) -> str:
    """Writes dist/NAME/, and returns the report to print."""
    if name in master_notebooks(course):
        return build_master(course.absolute() / "assignment" / f"{name}.ipynb", dist)
    assignment = Assignment(course, name)
    remarks = [
        *checks_left_out(assignment),
        *remarks_on_gradescope(assignment.homework, assignment.pins, assignment.settings.python),
    ]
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
        write_bundle(
            made / "autograder.zip", grading_files(assignment, exam), assignment.pins.python, SOLUTION
        )
        blank = trial(
            made / "autograder.zip", {f"{name}.ipynb": handed_out[f"{name}.ipynb"]}, scratch / "blank"
        )
        executing.result()
        (made / "solution.ipynb").write_bytes(notebooks.as_bytes(solution))
        answers = notebooks.as_bytes(notebooks.model_answers(assignment, solution))
        write_zip(made / "autograder.zip", {f"{FILES}/{MODEL_ANSWERS}": answers}, "a")
        solved = trial(
            made / "autograder.zip", {"solution.ipynb": notebooks.as_bytes(solution)}, scratch / "solved"
        )
        require_verdicts("solution", solved, "passed")
        require_verdicts("blank notebook", blank, "failed")
        put_in_place(made, dist / name)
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
