"""Grade the packed zip as the autograder will, and explain where it differs from the live notebook."""

from collections.abc import Container, Iterator
from pathlib import Path

from autograder.grade.examiner import Examiner
from autograder.grade.results import Results, Row
from autograder.homework import Homework
from autograder.judge.verdict import Verdict
from autograder.sandbox.launcher import open_launcher

AFRESH = (
    "The autograder runs the saved cells once, from the top and within its limits, so a cell that you "
    "deleted is gone, and the lower of two definitions counts."
)


def rehearse(handout: Path, upload: Path) -> Results:
    with open_launcher() as launcher:
        return Examiner(handout, launcher, has_solution=False).grade({upload.name: upload})


def public_score(results: Results, homework: Homework) -> str:
    possible = sum(row.max_score for row in results.tests)
    text = f"This upload gets {results.score:g} of the {possible:g} public points."
    failing = [question.id for question in homework.questions if _failed(results, question.id)]
    text += f" Checks fail in {', '.join(failing)}." * bool(failing)
    return text + " Hidden checks give the rest." * bool(homework.hidden_checks)


def differences(
    results: Results, live: list[Verdict], homework: Homework, not_run: Container[str]
) -> Iterator[str]:
    """`not_run` are the functions whose saved code is not what this kernel last ran."""
    if results.extra_data.faulty or not results.extra_data.file:
        yield f"The upload could not be graded. {results.output}"
        return
    passed_here = {verdict.check.number for verdict in live if verdict.passed}
    passed_there = {row.number for row in results.tests if row.status == "passed"}
    for question in homework.questions:
        if worse := [row for row in _failed(results, question.id) if row.number in passed_here]:
            edited = " and ".join(name for name in question.answers if name in not_run)
            cause = f"\nThe saved {edited} is not the code that you last ran." * bool(edited)
            yield f"{question.id} passes here, but loses points in the upload.\n{worse[0].output}{cause}"
    if passed_here - passed_there:
        notes = results.output.split("\n\n")[1:-1]  # between the file's name and the isolation
        yield "\n".join([f"{AFRESH} Restart the kernel and run every cell to see the same.", *notes])
    if better := [verdict for verdict in live if verdict.check.number in passed_there - passed_here]:
        questions = list(dict.fromkeys(verdict.check.question.id for verdict in better))
        yield (
            f"The upload does better than this notebook in {', '.join(questions)}. Have you run those cells "
            "since you last changed them? Does your code keep something from an earlier call? "
            f"Here, {questions[0]} says:\n{better[0].message}"
        )


def _failed(results: Results, question: str) -> list[Row]:
    return [row for row in results.tests if row.extra_data.question == question and row.status == "failed"]
