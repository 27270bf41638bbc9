"""`grader`, in a student's notebook."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.student.open_notebook import watch_cells
from autograder.student.scorecard import Scorecard
from autograder.worker.calling import Namespace
from autograder.worker.local import LocalAnswers


class Stopped(KeyboardInterrupt):
    """The stop button. IPython shows this one line, in place of the harness's frames."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Grader:
    def __init__(self, folder: str = ".") -> None:
        """`folder` is the unzipped student.zip. Each check looks functions up in the caller's globals."""
        self._handout = Path(folder).resolve()
        self._exam = Exam.load(self._handout)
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
        """Write the zip to upload and the PDF of your answers, and grade the zip as the autograder will."""
        from autograder.student.export import export

        with self._stoppable():
            export(self._exam.homework, self._handout, self._home, notebook, self._live_verdicts)

    @contextmanager
    def once_solved(self) -> Iterator[None]:
        """For the handout's cells that call the student's functions: no traceback while those are stubs."""
        try:
            yield
        except NotImplementedError:
            print("This cell shows its result once the functions that it calls are written.")

    def _run(self, checks: list[Check]) -> Scorecard:
        answers = self._answers()
        with self._stoppable():
            verdicts = Judge(self._exam, answers).run_public(checks)
        card = Scorecard(self._exam.homework, verdicts, answers.notes())
        card.show()
        return card

    def _live_verdicts(self) -> list[Verdict]:
        return Judge(self._exam, self._answers()).run_public(self._exam.checks, hints=False)

    def _answers(self) -> LocalAnswers:
        return LocalAnswers(self._namespace, self._exam.homework, like_gradescope=True)

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt as stop:
            frames = traceback.walk_tb(stop.__traceback__)
            own = [(f.f_code, n) for f, n in frames if f.f_globals is self._namespace]
            places = [f"in {c.co_name}, at: {linecache.getline(c.co_filename, n).strip()}" for c, n in own]
            raise Stopped(" ".join(["Stopped", *places[-1:]])) from None
