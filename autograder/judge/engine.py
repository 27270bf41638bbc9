"""The one engine: it runs checks against answers, lets a mistake cost once, and attaches hints."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from autograder.errors import UsageError
from autograder.homework import Homework, load_homework
from autograder.judge.hints import Hint, Transcript, find_hint
from autograder.judge.recording import Recording, call_key
from autograder.judge.student import Evidence, Student
from autograder.judge.suite import Check, load_checks
from autograder.worker.calling import Outcome, StandIn, clip

Reference = Callable[[str, tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]
LARGE_INPUT_BYTES = 500_000
QUICK_SECONDS = 2
FAULT = (
    "The autograder itself failed in this check. That is not a verdict on your answer: "
    "please tell your instructor."
)


class Answers(Protocol):
    is_used: bool  # earlier checks ran in the same process, and may have changed its state

    def call(
        self,
        name: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        stand_ins: Mapping[str, StandIn],
        seconds: float,
    ) -> Outcome: ...
    def end_check(self, passed: bool) -> None: ...
    def forget(self) -> None: ...


def answered_by(solution: Answers, seconds: float) -> Reference:
    """Stand-ins from a running solution. A call that it cannot answer is left to the student's function."""

    def answer(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        outcome = solution.call(name, args, kwargs, {}, seconds)
        return (outcome.value,) if outcome.kind == "returned" else ()

    return answer


class Exam(Struct):
    """All that it takes to judge one homework."""

    homework: Homework
    checks: list[Check]
    recording: Recording

    @classmethod
    def load(cls, folder: Path) -> "Exam":
        homework = load_homework(folder)
        return cls(homework, load_checks(folder, homework), Recording.load(folder, homework))

    def subject(self, check: Check) -> str:
        """The function under test: the last of its question's functions that the check calls."""
        return self.recording.get(check.id)["subject"]

    def checks_of(self, *functions: str) -> list[Check]:
        return [check for check in self.checks if self.subject(check) in functions]

    def reaches(self, check: Check) -> list[str]:
        """Every graded function that ran when the reference took the check."""
        return self.recording.get(check.id)["reaches"]

    def recorded_answer(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The reference where there is none: its outputs for the calls that the public checks make."""
        return self.recording.get(call_key(self.homework, name, args, kwargs), ())


class Verdict(Struct):
    check: Check
    evidence: Evidence | None = None  # None for a pass
    message: str = ""
    hint: Hint | None = None
    fault: str | None = None
    offered: frozenset[str] = frozenset()  # earlier functions, known to be wrong, that had stand-ins
    stood_in: frozenset[str] = frozenset()  # those of them that were called
    hurried: bool = False  # a call on a large input has had only the ordinary time limit

    @property
    def passed(self) -> bool:
        return self.evidence is None

    def failed_by(self, *kinds: str) -> bool:
        return self.evidence is not None and self.evidence.key.endswith(kinds)


class Judge:
    def __init__(self, exam: Exam, answers: Answers, reference: Reference | None = None) -> None:
        self.exam, self.verdicts = exam, dict[str, Verdict]()
        self._answers = answers
        self._reference = reference or exam.recorded_answer
        self._exhausted: dict[tuple[str, str], Outcome] = {}  # by question and function
        self._patient = False

    def run(self, wanted: Iterable[Check], hints: bool = True) -> list[Verdict]:
        """Also runs what a fair verdict on these needs: their functions' other checks, and earlier ones'."""
        wanted = list(wanted)
        needed = {name for check in wanted for name in self.exam.reaches(check)}
        checks = [check for check in self.exam.checks_of(*needed) if check.id not in self.verdicts]
        self._patient = False
        for check in checks:
            self.verdicts[check.id] = self._judge(check)
        # A hidden check may have shown up an earlier function only now, and slow answers get their long
        # limit only now, when it cannot starve another question. A new worker has seen no hidden input,
        # so it can take the public checks again.
        if again := [check for check in checks if self._deserves_another_try(self.verdicts[check.id])]:
            self._answers.forget()
            self._exhausted.clear()
            self._patient = True
        for check in sorted(again, key=lambda check: (check.hidden, self.verdicts[check.id].hurried)):
            if self._deserves_another_try(self.verdicts[check.id]):
                self.verdicts[check.id] = self._judge(check)
        if hints:
            self._attach_hints(checks)
        return [self.verdicts[check.id] for check in wanted]

    def transcript(self, function: str, hidden: bool = True) -> Transcript:
        return {
            check_id: verdict.evidence
            for check_id, verdict in self.verdicts.items()
            if self.exam.subject(verdict.check) == function and (hidden or not verdict.check.hidden)
        }

    def _wrong_before(self, check: Check) -> frozenset[str]:
        """Only earlier functions, or two wrong ones that call each other would both be excused."""
        functions = self.exam.homework.functions
        earlier = functions[: functions.index(self.exam.subject(check))]
        failed = (v for v in self.verdicts.values() if v.evidence and not v.fault)
        return frozenset(self.exam.subject(verdict.check) for verdict in failed).intersection(earlier)

    def _deserves_another_try(self, verdict: Verdict) -> bool:
        if verdict.passed:
            return False
        newly_wrong = self._wrong_before(verdict.check) - verdict.offered
        if verdict.failed_by("limit"):  # waiting again is costly, so it takes a likely cause
            newly_wrong &= set(self.exam.reaches(verdict.check))
        return verdict.hurried or bool(newly_wrong)

    def _judge(self, check: Check) -> Verdict:
        verdict = self._attempt(check, self._wrong_before(check))
        if verdict.passed or not verdict.stood_in:
            return verdict
        # The answer may make up for its own earlier function, and be right only together with it.
        hopeless = (v for v in self.verdicts.values() if v.failed_by("limit", "missing", "stub"))
        if verdict.stood_in.isdisjoint(self.exam.subject(v.check) for v in hopeless):
            unaided = self._attempt(check, frozenset())
            return unaided if unaided.passed else verdict
        return verdict

    def _attempt(self, check: Check, offered: frozenset[str]) -> Verdict:
        """Checks that pass share a process, which saves a fork each. A failure counts only in a fresh one."""
        if self._answers.is_used and (verdict := self._run_once(check, offered)).passed:
            return verdict
        return self._run_once(check, offered)

    def _run_once(self, check: Check, offered: frozenset[str]) -> Verdict:
        verdict = Verdict(check, offered=offered)
        ask = partial(self._ask, verdict, self._answers.is_used)
        student = Student(self.exam.homework, ask, self.exam.recording.get(check.id))
        try:
            if problem := run_check(check, student):
                verdict.message, verdict.evidence = student.explain_failure(problem)
        except UsageError:
            raise
        except Exception:
            verdict.message, verdict.evidence = FAULT, Evidence("fault")
            verdict.fault = traceback.format_exc()
        self._answers.end_check(verdict.passed)
        return verdict

    def _ask(
        self, verdict: Verdict, provisional: bool, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Outcome:
        question, limits = verdict.check.question, self.exam.homework.limits
        stand_ins = {other: partial(self._stand_in, verdict, other) for other in sorted(verdict.offered)}
        if name in stand_ins and (result := stand_ins.pop(name)(args, kwargs)):
            return Outcome("returned", result[0])
        if earlier := self._exhausted.get((question.id, name)):
            return earlier._replace(problem=f"was not run again: in an earlier check it {earlier.problem}")
        seconds = question.call_seconds or limits.call_seconds
        if provisional:
            return self._answers.call(name, args, kwargs, stand_ins, min(seconds, QUICK_SECONDS))
        is_large = sum(getattr(value, "nbytes", 0) for value in (*args, *kwargs.values())) > LARGE_INPUT_BYTES
        if is_large and self._patient:
            seconds = max(seconds, limits.large_call_seconds)
        outcome = self._answers.call(name, args, kwargs, stand_ins, seconds)
        if outcome.kind == "limit" and is_large and not self._patient:
            verdict.hurried = True
        elif outcome.kind == "limit":
            self._exhausted[question.id, name] = outcome
        return outcome

    def _stand_in(
        self, verdict: Verdict, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, ...]:
        if result := self._reference(name, args, kwargs):
            verdict.stood_in |= {name}
        return result

    def _attach_hints(self, checks: list[Check]) -> None:
        """A public row's hint rests on public checks alone, as it does on the student's laptop."""
        hints: dict[tuple[str, bool], Hint | None] = {}
        for verdict in (self.verdicts[check.id] for check in checks):
            key = function, hidden = self.exam.subject(verdict.check), verdict.check.hidden
            if not (verdict.passed or verdict.fault):
                if key not in hints:
                    names = self.exam.homework.signatures[function].returns
                    hints[key] = find_hint(self.exam.recording, function, self.transcript(*key), names)
                verdict.hint = hints[function, hidden]


def run_check(check: Check, student: Student) -> str:
    """What is wrong with the answer, or "" for a pass. A bug in the check itself is raised."""
    try:
        check.run(student=student)
    except AssertionError as failure:
        line = traceback.extract_tb(failure.__traceback__)[-1].line
        return clip(str(failure).strip(), 3000) or f"this does not hold: {line}"
    except BaseException as error:
        if type(error).__name__ != "Failed":  # pytest.fail, known by name so that pytest need not be imported
            raise
        return str(error) or "the check failed."
    return ""
