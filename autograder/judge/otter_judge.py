"""The judge, for checks that must run in the notebook's order, each at the place of its `grader.check`.

The notebook runs once with the public checks alone, as it does for the student. If there are hidden ones, it
then runs again with all of them, as in otter. Nothing that is shown can depend on that second run.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from autograder.errors import Failure
from autograder.homework import SUPPORT, load_homework
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.otter_globals import Ended, StudentGlobals
from autograder.judge.otter_scope import Scope
from autograder.judge.otter_suite import OtterCase, OtterTest, among_support_files, has_classes, load_tests
from autograder.judge.recording import Recording
from autograder.judge.retries import Attempt
from autograder.judge.running import Problem
from autograder.judge.student import Evidence
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.sandbox.judge_limits import JudgeOverLimit, limiting_judge
from autograder.sandbox.pausing import PausingAnswers
from autograder.values.arrays import clip
from autograder.values.link import Unsendable
from autograder.values.messages import NUMPY_OPTIONS, PANDAS_OPTIONS, Call, Paused
from autograder.values.otter_cases import CaseRunner

ATTEMPT = Attempt()
MAX_MESSAGE = 6000
# A case that may compare printed text: it expects other output than True or False, or makes text itself.
PRINTS = re.compile(r"(?m)^(?!>>>|\.\.\.|True$|False$|$)|\b(str|repr)\(")


class OtterCheck(Check, kw_only=True):
    test: OtterTest
    case: OtterCase


def load_exam(folder: Path) -> Exam:
    homework = load_homework(folder)
    questions, checks = {question.id: question for question in homework.questions}, list[Check]()
    for test in load_tests(folder):
        for count, case in enumerate(test.cases, start=1):
            number = f"{test.name}.{count}"
            checks.append(
                OtterCheck(
                    number,
                    questions[test.name],
                    f"Test {count}" if case.title == f"{test.name} - {count}" else case.title,
                    case.hidden,
                    partial(_run_case, test, case),
                    folder / SUPPORT,
                    number=number,
                    points=0 if test.all_or_nothing else case.points,
                    test=test,
                    case=case,
                )
            )
    return Exam(homework, checks, Recording())


class OtterJudge(Judge):
    _answers: PausingAnswers
    _student: StudentGlobals

    def __init__(self, exam: Exam, answers: PausingAnswers, folder: Path) -> None:
        super().__init__(exam, answers)
        self._support = folder / SUPPORT
        self.in_worker: list[str] = []  # checks that turned out to be decided there
        self.in_doubt: list[str] = []  # checks whose verdict an instance's own comparison might change
        self._has_classes = has_classes(check.test for check in exam.checks if isinstance(check, OtterCheck))
        self._checks: dict[str, list[OtterCheck]] = {}  # by what `grader.check` calls them
        for check in exam.checks:
            assert isinstance(check, OtterCheck)
            self._checks.setdefault(check.test.stem, []).append(check)
        self._pauses = Counter[str | None]()  # of the first run

    def run_public(self, wanted: Iterable[Check], hints: bool = True) -> list[Verdict]:
        """As in otter, a question's last `grader.check` counts, and one without any is checked at the end."""
        with among_support_files(self._support):
            self._import_libraries()
            for paused in self._answers.pauses():
                names = self._checks.keys() - self._pauses if paused.question is None else {paused.question}
                self._pauses[paused.question] += 1
                for name in filter(names.__contains__, self._checks):
                    public = [check for check in self._checks[name] if not check.hidden]
                    for verdict in self._run_together(public, paused):
                        self.shown[verdict.check.id] = self.verdicts[verdict.check.id] = verdict
        return [self.shown[check.id] for check in wanted if not check.hidden]

    def run(self, wanted: Iterable[Check], hints: bool = True) -> list[Verdict]:
        """A hidden check runs once, so that a notebook cannot try one answer after another on it."""
        pending, seen = dict(self._checks), Counter[str | None]()
        with among_support_files(self._support):
            for paused in self._answers.pauses() if _any_hidden(pending) else ():
                seen[paused.question] += 1
                is_last = seen[paused.question] == self._pauses[paused.question]
                for name in [
                    n for n in pending if paused.question is None or (n == paused.question and is_last)
                ]:
                    checks = list(filter(self._is_worth_running, pending.pop(name)))
                    for verdict in self._run_together(checks, paused):
                        if verdict.check.hidden or verdict.passed:
                            self.verdicts[verdict.check.id] = verdict
                if not _any_hidden(pending):
                    break
        return [self.verdicts[check.id] for check in wanted]

    def _is_worth_running(self, check: Check) -> bool:
        """A public check is run again for what it leaves behind, unless it ended the worker."""
        return check.hidden or self.shown[check.id].kind not in ("time", "memory", "limit", "crashed")

    def _run_together(self, checks: list[OtterCheck], paused: Paused) -> Iterator[Verdict]:
        seed = (self.exam.homework.otter and self.exam.homework.otter.seed) or 0
        if checks:
            random.seed(seed)
            np.random.seed(seed)
            self._student = StudentGlobals(checks[0].test, self._has_classes)
        for check in checks:
            with _printing_as(paused.options) if PRINTS.search(check.case.source) else nullcontext():
                verdict = self._run(check, ATTEMPT)
            extra = check.case.success_message if verdict.passed else check.case.failure_message
            verdict.message = "\n".join(filter(None, [verdict.message, "" if verdict.fault else extra]))
            yield verdict

    def _find_problem(self, result: Verdict) -> Problem | None:
        check, limits = result.check, self.exam.homework.limits
        assert isinstance(check, OtterCheck)
        self._answers.begin_check(ATTEMPT.reading, fresh=False)
        student = self._student
        student.ask = lambda call, link: self._ask_in_time(result, {}, call, link)
        student.instances.begin_case()
        problem = None
        try:
            with limiting_judge(limits), suppress(Ended):
                check.function(student)
                student.copies.send_changes()
        except Failure as failure:
            lines = [clip(str(failure), MAX_MESSAGE), *student.instances.remarks]
            problem = Problem("wrong", "\n".join(lines), Evidence(""))
        except JudgeOverLimit as error:
            student.is_usable, problem = False, Problem("time", str(error), Evidence(""))
        instances = student.instances
        self.in_worker += [check.number] * (instances.believed and not problem)
        self.in_doubt += [check.number] * bool(instances.remarks if problem else instances.is_undecided)
        if not student.is_usable:
            self._student = StudentGlobals(check.test, self._has_classes)
        if isinstance(student.error, Unsendable) and not check.case.in_worker:
            self.in_worker.append(check.number)
            return self._find_problem(replace(result, check=_in_worker(check)))
        if student.error:
            raise student.error
        return Problem(student.ended.kind, student.ended.problem, Evidence("")) if student.ended else problem

    def _import_libraries(self) -> None:
        """Now, while the fork server imports its own."""
        sources = {
            source for checks in self._checks.values() for source in checks[0].test.definitions.values()
        }
        for source in sorted(source for source in sources if not source.startswith("def ")):
            with suppress(Exception):  # the test will say so
                exec(source, {})


def _run_case(test: OtterTest, case: OtterCase, student: StudentGlobals) -> None:
    if case.in_worker:
        problem = student.request(Call("the test", (case.source, case.function), {}, operation="run case"))
    else:
        scope = Scope(test, student, is_doctest=not case.function)
        runner = CaseRunner(scope.globals, scope.adapt, student.link.current)
        if not case.function:
            problem = runner.doctest(case.source)
        elif problem := runner.function(case.source, case.function, scope):
            problem = "\n".join([problem, *scope.absent.values()])  # otter passes None for these
    if problem != "":
        raise Failure(problem if isinstance(problem, str) else "The test could not be run.")


def _in_worker(check: OtterCheck) -> OtterCheck:
    case = replace(check.case, in_worker="passes an object that cannot leave its process")
    return replace(check, case=case, function=partial(_run_case, check.test, case))


def _any_hidden(checks: dict[str, list[OtterCheck]]) -> bool:
    return any(check.hidden for own in checks.values() for check in own)


@contextmanager
def _printing_as(options: dict[str, Any]) -> Iterator[None]:
    """With the notebook's options. A value that a library refuses is left out."""
    with ExitStack() as restore:
        with suppress(Exception):
            restore.enter_context(np.printoptions(**{k: v for k, v in options.items() if k in NUMPY_OPTIONS}))
        if own := [part for item in options.items() if item[0] in PANDAS_OPTIONS for part in item]:
            with suppress(Exception):
                import pandas as pd

                restore.enter_context(pd.option_context(*own))
        yield
