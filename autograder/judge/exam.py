"""All that it takes to judge one homework."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.homework import Homework, load_homework
from autograder.judge.recording import Recording, Script, call_key
from autograder.judge.suite import Check, load_checks
from autograder.values.messages import Call


class Exam(Struct):
    homework: Homework
    checks: list[Check]
    recording: Recording

    @classmethod
    def load(cls, folder: Path) -> "Exam":
        homework = load_homework(folder)
        recording = Recording.load(folder, homework)
        # The build of format 1 passed over some checks, such as methods, and so recorded nothing for them.
        only = partial(recording.get, kind=Script) if homework.format == 1 else bool
        exam = cls(homework, load_checks(folder, homework, only), recording)
        for check in exam.checks:  # every run reads them all, and now the workers' interpreter is starting
            exam.script(check)
        return exam

    def script(self, check: Check) -> Script:
        return self.recording.get(check.id, Script)

    def subject(self, check: Check) -> str:
        return self.script(check).subject

    def checks_of(self, *functions: str) -> list[Check]:
        return [check for check in self.checks if self.subject(check) in functions]

    def recorded_answer(self, call: Call) -> tuple[Any, ...]:
        """The reference's output, if this is one of the calls that the public checks make of it."""
        return self.recording.get(call_key(self.homework, call)) or ()
