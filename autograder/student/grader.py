"""`grader`, in a student's notebook."""

import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.student import frontend
from autograder.student.answer_files import bring_files, reload_files
from autograder.student.cases import Case, case_of
from autograder.student.open_notebook import watch_cells
from autograder.student.scorecard import Scorecard
from autograder.values import wire
from autograder.values.messages import Code
from autograder.worker.calling import Namespace
from autograder.worker.local import LocalAnswers
from autograder.worker.variables import keep_variables, means_question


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
        self._kept: Namespace = {}  # variables, as they stood when their question was last checked
        bring_files(self._exam.homework, self._handout, self._home)
        watch_cells()

    def check(self, question: str) -> Scorecard | None:
        """Run the public checks of one question, such as "3c"."""
        ids = [known.id for known in self._exam.homework.questions]
        matches = [known for known in ids if means_question(question, known)]
        if not matches:
            print(f"There is no question {question!r}. The questions are {', '.join(ids)}.")
            return None
        notes = reload_files(self._exam.homework, self._namespace)
        variables = [name for name, known in self._exam.homework.variables.items() if known in matches]
        keep_variables(self._kept, self._namespace, variables)
        return self._run(
            [check for check in self._exam.checks if check.question.id in matches], notes, matches
        )

    def check_all(self) -> Scorecard:
        """Run every public check."""
        notes = [*reload_files(self._exam.homework, self._namespace), *self._changed_variables()]
        return self._run(self._exam.checks, notes, self._exam.homework.hidden_checks)

    def case(self, check: str) -> Case:
        """Of a failed public check, such as "3c.1": the arguments by name, your result, and the right one."""
        wanted = str(check).strip().lower()
        checks = [c for c in self._exam.checks if wanted in (c.number.lower(), c.question.id.lower())]
        if not checks:
            raise LookupError(
                f"There is no public check {check!r}. A failed check's message gives its number."
            )
        reload_files(self._exam.homework, self._namespace)
        with self._stoppable():
            verdicts = Judge(self._exam, self._answers()).run_public(checks, hints=False)
        return case_of(min(verdicts, key=lambda verdict: verdict.passed), self._namespace)

    def export(self, notebook: str | None = None) -> None:
        """Write the zip to upload and the PDF of your answers, and grade the zip as the autograder will."""
        from autograder.student.export import export

        reload_files(self._exam.homework, self._namespace)
        with self._stoppable():
            export(self._exam.homework, self._handout, self._home, notebook, self._live_verdicts)

    @contextmanager
    def once_solved(self) -> Iterator[None]:
        """For the handout's cells that call the student's functions: no traceback while those are stubs."""
        try:
            yield
        except NotImplementedError:
            print("This cell shows its result once the functions that it calls are written.")

    def _run(self, checks: list[Check], notes: list[str], questions: Iterable[str]) -> Scorecard:
        answers = self._answers()
        with self._stoppable():
            verdicts = Judge(self._exam, answers).run_public(checks)
        card = Scorecard(self._exam.homework, verdicts, [*notes, *answers.notes()], questions)
        card.show()
        return card

    def _live_verdicts(self) -> list[Verdict]:
        return Judge(self._exam, self._answers()).run_public(self._exam.checks, hints=False)

    def _answers(self) -> LocalAnswers:
        answers = LocalAnswers(self._namespace, self._exam.homework, like_gradescope=True)
        answers.kept.update(self._kept)
        answers.code = self._code
        return answers

    def _code(self) -> Code:
        """Every cell that this kernel has run, and the student's own modules."""
        shell = frontend.shell()
        history = shell.history_manager.input_hist_raw if shell else []
        files = {path.name: path for folder in (self._handout, self._home) for path in folder.glob("*.py")}
        return Code({f"In [{count}]": source for count, source in enumerate(history)}, files)

    def _changed_variables(self) -> Iterator[str]:
        for name, value in self._kept.items():
            if wire.dumps(value) != wire.dumps(self._namespace.get(name)):
                question = self._exam.homework.variables[name]
                yield (
                    f'{name} has changed since grader.check("{question}"). It is graded as it stands at that '
                    "cell: if the new value is your answer, set it above that cell, and run both."
                )

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt as stop:
            frames = traceback.walk_tb(stop.__traceback__)
            own = [(f.f_code, n) for f, n in frames if f.f_globals is self._namespace]
            places = [f"in {c.co_name}, at: {linecache.getline(c.co_filename, n).strip()}" for c, n in own]
            raise Stopped(" ".join(["Stopped", *places[-1:]])) from None
