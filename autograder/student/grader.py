"""`grader`, in a student's notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.suite import Check
from autograder.student.open_notebook import watch_cells
from autograder.student.scorecard import Scorecard
from autograder.worker.calling import Namespace
from autograder.worker.local import LocalAnswers


class Grader:
    def __init__(self, folder: str = ".") -> None:
        """`folder` is the unzipped student.zip. Each check looks functions up in the caller's globals."""
        self._exam = Exam.load(Path(folder).resolve())
        self._namespace: Namespace = sys._getframe(1).f_globals
        self._home = Path.cwd()
        watch_cells()

    def check(self, question: str) -> Scorecard | None:
        """Run the public checks of one question, such as "3c"."""
        ids = [known.id for known in self._exam.homework.questions]
        wanted = str(question).strip().lower()
        matches = [known for known in ids if wanted in (known.lower(), f"q{known.lower()}")]
        if not matches:
            print(f"There is no question {question!r}. The questions are {', '.join(ids)}.")
            return None
        return self._run([check for check in self._exam.checks if check.question.id in matches])

    def check_all(self) -> Scorecard:
        """Run every public check."""
        return self._run(self._exam.checks)

    def export(self, notebook: str | None = None) -> None:
        """Write the zip to upload, and the PDF of your answers. Save the notebook first."""
        from autograder.student.export import export

        export(self._exam.homework, self._home, notebook)

    @contextmanager
    def once_solved(self) -> Iterator[None]:
        """For the handout's cells that call the student's functions: no traceback while those are stubs."""
        try:
            yield
        except NotImplementedError:
            print("This cell shows its result once the functions that it calls are written.")

    def _run(self, checks: list[Check]) -> Scorecard:
        homework = self._exam.homework
        answers = LocalAnswers(self._namespace, homework, like_gradescope=True)
        return Scorecard(homework, Judge(self._exam, answers).run_public(checks), answers.notes())
