"""The one engine: it runs checks against answers, lets a mistake cost once, and attaches hints.

Public checks are settled first, with nothing but what a student's own copy has. Only then do hidden
checks run, and only then is the solution asked, so neither can leave a trace in what is shown.
"""

import traceback
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from autograder.errors import UsageError
from autograder.judge.answers import Answers, is_large
from autograder.judge.dialogue import Dialogue
from autograder.judge.exam import Exam
from autograder.judge.hints import Transcript, find_hint
from autograder.judge.recording import Script
from autograder.judge.repairs import Repairs
from autograder.judge.retries import MISTAKES, Attempt, Facts, most_telling, next_attempt
from autograder.judge.rounding import has_real_numbers
from autograder.judge.running import Problem, run_check
from autograder.judge.stand_ins import StandIns
from autograder.judge.student import Evidence, Student, progress_of
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.values import wire
from autograder.values.link import Link
from autograder.values.messages import Call, Outcome, StandIn

SHARED_SECONDS = 2  # in a process that other checks have used, where a failure does not count
BRIEF_SHARE = 0.05  # of a time limit, for a function that has waited it out once
UNHINTED = ("stub", "missing", "cut off", "fault")
KEEPS_STATE = (
    "This check passes once, and fails when it is run again. Does your code keep something from one call "
    "to the next, in a global or a default argument?"
)
FAULT = (
    "The autograder itself failed in this check. That is not a verdict on your answer: "
    "please tell your instructor."
)


class Judge:
    def __init__(self, exam: Exam, answers: Answers, solution: Answers | None = None) -> None:
        self.exam = exam
        self.shown: dict[str, Verdict] = {}  # as a student may see them at once
        self.verdicts: dict[str, Verdict] = {}  # that count
        self._answers, self._solution = answers, solution
        self._repairs = Repairs(exam, answers, solution)
        self._variables: dict[tuple[str, ...], Outcome] = {}  # by name, and what was replaced while loading
        self._results: dict[str, list[Verdict]] = {}
        self._failed: dict[str, Check] = {}
        self._timed_out: dict[tuple[str, str, bool], Verdict] = {}  # by question, function and patience

    def run_public(self, wanted: Iterable[Check], hints: bool = True) -> list[Verdict]:
        """Also runs what a fair verdict on these needs: their functions' other checks, and earlier ones'."""
        wanted = list(filter(self._is_shown, wanted))
        checks = [c for c in self._with_related(wanted) if self._is_shown(c) and c.id not in self.shown]
        self._settle(checks, secret=False)
        self._attach_hints(checks if hints else [])
        self.shown.update({check.id: self.verdicts[check.id] for check in checks})
        return [self.shown[check.id] for check in wanted]

    def run(self, wanted: Iterable[Check], hints: bool = True) -> list[Verdict]:
        wanted = list(wanted)
        checks = self._with_related(wanted)
        self.run_public(checks, hints)
        # The solution may spare these a loop in an earlier function, and there is more time now.
        self._timed_out = {key: result for key, result in self._timed_out.items() if not result.unanswered}
        for results in self._results.values():
            results[:] = [result for result in results if result.kind != "cut off"]
        self._settle(sorted(checks, key=lambda check: not check.hidden), secret=True)
        self._attach_hints([check for check in checks if hints and not self._is_shown(check)])
        return [self.verdicts[check.id] for check in wanted]

    def assume_passed(self, checks: Iterable[Check]) -> None:
        for check in checks:
            self._note(Verdict(check=check))

    def transcript(self, function: str, hidden: bool = True) -> Transcript:
        return {
            check_id: verdict.evidence
            for check_id, verdict in self.verdicts.items()
            if self.exam.subject(verdict.check) == function and (hidden or not verdict.check.hidden)
        }

    def _is_shown(self, check: Check) -> bool:
        return not check.hidden or self.exam.homework.hidden_results == "visible"

    def _with_related(self, checks: list[Check]) -> list[Check]:
        return self.exam.checks_of(*{name for check in checks for name in self.exam.script(check).reaches})

    def _settle(self, checks: list[Check], secret: bool) -> None:
        while stages := [attempt.stage for check in checks if (attempt := self._next(check, secret))]:
            for check in checks:
                while (attempt := self._next(check, secret)) and attempt.stage == min(stages):
                    self._note(self._run(check, attempt))
        for check in checks:  # a function that was taken for wrong may have passed since
            verdict = self.verdicts[check.id]
            if not verdict.attempt.stand_ins:
                continue
            wrong = self._wrong_before(check, secret)
            self.verdicts[check.id] = replace(
                verdict,
                stood_in=verdict.stood_in & wrong,
                rough=verdict.stood_in & self._rough_before(check) - wrong if secret else frozenset(),
                unanswered=verdict.unanswered & wrong,
                blamed={
                    n: q.id
                    for q in self.exam.homework.questions
                    for n in q.answers
                    if n in verdict.relied & wrong
                },
            )

    def _next(self, check: Check, secret: bool) -> Attempt | None:
        results = self._results.get(check.id, [])
        if results and results[-1].passed:
            return None
        answers, has_part = self._answers, self.exam.script(check).on_part is not None
        wrong, live = self._wrong_before(check, secret), secret and self._solution is not None
        # To compute a variable again takes another load, so the value that is there comes first.
        live &= bool(results) or self.exam.subject(check) not in self.exam.homework.variables
        wrong |= self._rough_before(check) if live else frozenset()
        facts = Facts(answers.readings, answers.is_settled, wrong, live, has_part, answers.is_lean)
        return next_attempt(results, facts)

    def _wrong_before(self, check: Check, secret: bool) -> frozenset[str]:
        failed = [other for other in self._failed.values() if secret or self._is_shown(other)]
        return self._answers_before(check, failed)

    def _rough_before(self, check: Check) -> frozenset[str]:
        missed = (tried.evidence.accepted for tried in self._results.get(check.id, []) if tried.evidence)
        if not any(has_real_numbers(accepted[0]) for accepted in missed if accepted):
            return frozenset()
        rough = [v.check for v in self.verdicts.values() if v.passed and v.matches and v.matches.are_rough]
        return self._answers_before(check, rough)

    def _answers_before(self, check: Check, failed: list[Check]) -> frozenset[str]:
        """Only earlier answers, or two wrong ones that call each other would both be excused."""
        if not failed:
            return frozenset()
        # A question's variables belong together, as the parts of a split do.
        parts = (
            name
            for other in failed
            if other.question is not check.question
            for name in other.question.variables
        )
        wrong = frozenset([*map(self.exam.subject, failed), *parts])
        answers = self.exam.homework.answers
        return wrong.intersection(answers[: answers.index(self.exam.subject(check))])

    def _note(self, result: Verdict) -> None:
        check = result.check
        self._results.setdefault(check.id, []).append(result)
        verdict = self.verdicts[check.id] = most_telling(self._results[check.id])
        self._failed[check.id] = check
        if verdict.passed or verdict.fault:
            del self._failed[check.id]

    def begin(self, result: Verdict, is_repeat: bool = False) -> Student:
        """The fixture for one attempt at a check. What happens is noted in `result`."""
        check, attempt, answers = result.check, result.attempt, self._answers
        if self._solution:
            self._solution.begin_check("quick", fresh=False)
        stand_ins = StandIns(self.exam, result, self._solution, answers.uses)
        fresh = check.id in self._results and not is_repeat
        result.shared = answers.begin_check(attempt.reading, fresh, stand_ins.replaced)
        ask = partial(self._ask, result, stand_ins)
        dialogue = Dialogue(self.exam.homework, ask, self.exam.script(check), attempt.on_part)
        student = Student(dialogue, answers.code)
        result.matches = progress_of(student).matches
        return student

    def unscripted(self) -> Student:
        """The fixture for a test of the student's own, of which nothing is recorded."""
        answers, homework = self._answers, self.exam.homework
        answers.begin_check(answers.readings[0], fresh=True)

        def ask(call: Call, link: Link) -> Outcome:
            return answers.call(call, {}, homework.limits.large_call_seconds, link)

        return Student(Dialogue(homework, ask, Script(exact=True)), answers.code)

    def _run(self, check: Check, attempt: Attempt) -> Verdict:
        result = Verdict(attempt, check=check)
        try:
            if problem := self._find_problem(result):
                result.kind, result.message, result.evidence = problem
            if result.kind == "undefined":  # it may look for an attribute of the student's own class
                result.relied |= result.stood_in.intersection(self.exam.homework.methods)
            self._answers.end_check(result.passed)
        except UsageError:
            raise
        except Exception:
            result.kind, result.message, result.evidence = "fault", FAULT, Evidence("fault")
            result.fault = traceback.format_exc()
        return result

    def _find_problem(self, result: Verdict) -> Problem | None:
        """If it failed after other calls and passes alone, the answer's own state may be the cause."""
        check, earlier = result.check, self._results.get(result.check.id, [])
        problem = run_check(check, self.begin(result))
        was_spoilt = any(tried.shared and tried.kind in MISTAKES for tried in earlier)
        if problem or not (was_spoilt and self.exam.script(check).repeats):
            return problem
        again = run_check(check, self.begin(replace(result), is_repeat=True))
        if again and again.kind in MISTAKES:
            return again._replace(message=f"{again.message}\n{KEEPS_STATE}")
        return None

    def _ask(self, result: Verdict, stand_ins: StandIns, call: Call, link: Link) -> Outcome:
        if outcome := stand_ins.answer_for_check(call):
            return outcome
        if not (call.operation == "read" and call.plain):
            return self._ask_in_time(result, stand_ins.for_answer(call), call, link)
        # Read once, or each second try would be another guess at a multiple choice.
        key = call.name, *sorted(stand_ins.replaced)
        outcome = self._variables.get(key) or self._ask_in_time(
            result, stand_ins.for_answer(call), call, link
        )
        if outcome.kind != "returned":
            return outcome
        self._variables[key] = outcome
        return replace(outcome, value=wire.copy(outcome.value))

    def _ask_in_time(self, result: Verdict, stand_ins: dict[str, StandIn], call: Call, link: Link) -> Outcome:
        question, homework, attempt = result.check.question, self.exam.homework, result.attempt
        limits = homework.limits
        ask = partial(self._answers.call, call, stand_ins, link=link)
        seconds = question.call_seconds or limits.call_seconds
        loops = (question.id, call.name, False) in self._timed_out
        # What a large input has left in an object may be slow to work on too.
        was_large = result.large and bool(call.operation)
        result.large = (was_large or is_large(call)) and not (
            question.call_seconds or loops or homework.otter
        )
        if patient := result.large and attempt.patient:
            seconds = max(seconds, limits.large_call_seconds)
        if (key := (question.id, call.name, patient)) in self._timed_out:
            outcome = ask(seconds * BRIEF_SHARE)
            problem = (
                f"was stopped early, since it has already reached the time limit of {seconds:g} seconds."
            )
            return replace(outcome, problem=problem) if outcome.kind == "time" else outcome
        outcome = ask(min(seconds, SHARED_SECONDS) if result.shared else seconds)
        if outcome.kind in ("time", "cut off") and not result.shared and patient == result.large:
            self._timed_out[key] = result
        return outcome

    def _attach_hints(self, checks: list[Check]) -> None:
        """None goes to a verdict that an earlier function's mistake may have shaped."""
        failed = [self.verdicts[check.id] for check in checks if check.id in self._failed]
        failed = [v for v in failed if not (v.unanswered or v.blamed or v.kind in UNHINTED)]
        for function, hidden in dict.fromkeys((self.exam.subject(v.check), v.check.hidden) for v in failed):
            hint = None
            with suppress(Exception):  # it works on the submission's values, and is never worth a verdict
                transcript = self.transcript(function, hidden)
                repair = partial(self._repairs.hint, function, [self.verdicts[id] for id in transcript])
                hint = find_hint(self.exam, function, transcript, self._answers.code, repair)
            for verdict in failed:
                if (self.exam.subject(verdict.check), verdict.check.hidden) == (function, hidden):
                    verdict.hint = hint
