"""Find the place at which one small change makes a wrong answer pass. It gives a hint, never a point."""

import ast
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from msgspec.structs import replace

from autograder.judge.answers import Answers
from autograder.judge.code_slips import helpers_of, parsed_answer
from autograder.judge.dialogue import Dialogue
from autograder.judge.edits import Edit, candidates, edited
from autograder.judge.exam import Exam
from autograder.judge.retries import MISTAKES
from autograder.judge.running import run_check
from autograder.judge.stand_ins import StandIns
from autograder.judge.student import Student
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.values.arrays import clip
from autograder.values.link import Link
from autograder.values.messages import Call, Outcome

MAX_CANDIDATES, MAX_CHARACTERS = 500, 3000
RUN_SHARE, CALL_SECONDS = 0.01, 2  # of the run's time for all searches, and for one call
SMALL = 2000  # an edit may square a length, and a live notebook has no limit on memory
WELL_TESTED = 3  # checks


class _GiveUp(Exception):
    pass


class Repairs:
    def __init__(self, exam: Exam, answers: Answers, solution: Answers | None) -> None:
        self._exam, self._answers, self._solution = exam, answers, solution
        self._seconds_left, self._deadline = RUN_SHARE * exam.homework.limits.run_seconds, 0.0
        self._refuted: set[str] = set()  # what public checks have failed need not be tried with hidden ones
        self._was_small = True  # every input of the last check

    def hint(self, name: str, verdicts: Sequence[Verdict]) -> str:
        """`verdicts` are those of the answer's checks that the hint may rest on."""
        failed = [verdict for verdict in verdicts if not verdict.passed]
        answer = parsed_answer(code := self._answers.code(), name)
        if not answer or any(verdict.kind not in MISTAKES for verdict in failed):
            return ""
        if isinstance(answer, ast.FunctionDef):  # as local functions these can be edited too
            answer.body[:0] = helpers_of(answer, code, self._exam.homework)
        self._deadline = time.monotonic() + self._seconds_left
        try:
            return self._search(name, ast.unparse(answer), failed, verdicts)
        except _GiveUp:
            return ""
        finally:
            self._seconds_left = self._deadline - time.monotonic()
            self._answers.end_check(passed=False)

    def _search(self, name: str, source: str, failed: list[Verdict], verdicts: Sequence[Verdict]) -> str:
        def passes(check: Check, text: str) -> bool:
            return self._passes(Verdict(failed[0].attempt, check=check), name, text)

        # This also shows that the text is what was graded, and not a definition that never ran.
        small = (v.check for v in failed if not (v.large or passes(v.check, source)) and self._was_small)
        if len(source) > MAX_CHARACTERS or not (first := next(small, None)):
            return ""
        checks = [first, *(verdict.check for verdict in verdicts if verdict.check is not first)]
        for edits in islice(candidates(ast.parse(source), len(checks) >= WELL_TESTED), MAX_CANDIDATES):
            if (text := edited(source, edits)) not in self._refuted:
                if all(passes(check, text) for check in checks):
                    return _worded(source, edits[0])
                self._refuted.add(text)
        return ""

    def _passes(self, trial: Verdict, name: str, source: str) -> bool:
        answers, exam = self._answers, self._exam
        if time.monotonic() > self._deadline:
            raise _GiveUp
        if self._solution:
            self._solution.begin_check("quick", fresh=False)
        stand_ins, kinds = StandIns(exam, trial, self._solution, answers.uses), set[str]()
        answers.begin_check(trial.attempt.reading, False, stand_ins.replaced)

        self._was_small = True

        def ask(call: Call, link: Link) -> Outcome:
            self._was_small &= all(map(_is_small, call.arguments.values()))
            request = replace(call, source=source if call.name == name else "")
            outcome = stand_ins.answer_for_check(call)
            outcome = outcome or answers.call(request, stand_ins.for_answer(call), CALL_SECONDS, link)
            kinds.add(outcome.kind)
            return outcome

        student = Student(Dialogue(exam.homework, ask, exam.script(trial.check)), answers.code)
        passed = False
        with suppress(Exception), np.errstate(all="ignore"):  # an edit may give the check anything
            passed = run_check(trial.check, student) is None
        if kinds - {"returned", "raised", "undefined", "stub"}:
            raise _GiveUp
        return passed


def _is_small(argument: object) -> bool:
    if isinstance(argument, np.ndarray):
        return max(argument.shape, default=0) <= SMALL and argument.size <= 25 * SMALL
    return not isinstance(argument, int) or abs(argument) <= SMALL


def _worded(source: str, edit: Edit) -> str:
    part, line = ast.unparse(edit.node), source.split("\n")[edit.node.lineno - 1].strip()
    place = f"`{clip(part, 80)}`" + f" in `{clip(line, 100)}`" * (len(part) < 20 and part != line)
    return f"A small change to {place} would pass these checks. {edit.question}"
