"""Right answers in place of earlier, wrong ones, for one attempt at a check: a mistake costs once."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from msgspec.structs import replace

from autograder.judge.answers import Answers, is_large
from autograder.judge.exam import Exam
from autograder.judge.verdict import Verdict
from autograder.values.link import Link, Named, holds_objects
from autograder.values.messages import Call, Outcome, Replaced, StandIn


class StandIns:
    def __init__(
        self, exam: Exam, result: Verdict, solution: Answers | None, uses: Mapping[str, list[str]]
    ) -> None:
        """Notes in `result` which of them were used, and which were wanted in vain."""
        self._exam, self._result = exam, result
        self._solution = solution if result.attempt.live else None
        self._signatures = signatures = exam.homework.signatures
        self.replaced: Replaced = {}
        script, wrong = exam.script(result.check), result.attempt.stand_ins
        used = wrong & {*script.reaches, *uses.get(script.subject, ())}
        if used and signatures[script.subject].kind == "fixed answer":
            result.relied = used  # loading again would give it another guess
        else:
            result.relied = frozenset(filter(self._has_none, used & {*script.reaches}))
        used = frozenset(name for name in used - result.relied if not self._has_none(name))
        if self._solution is None:  # no method's outputs are recorded
            result.unanswered |= {name for name in used if signatures[name].kind == "class"}
        if used and any(signatures[name].is_variable for name in (script.subject, *used)):
            self._replace_while_loading(sorted(used))

    def answer_for_check(self, call: Call) -> Outcome | None:
        """If the check itself asks for an earlier, wrong answer."""
        if call.name not in self._result.attempt.stand_ins or call.operation not in ("", "read"):
            return None
        if self._signatures[call.name].kind == "class":
            return None  # the check gets the student's, with other methods
        value = self._answer(call)
        return Outcome("returned", value[0], changed=value[1] if value[1:] else {}) if value else None

    def for_answer(self, call: Call) -> dict[str, StandIn]:
        stand_ins: dict[str, StandIn] = {}
        for name in sorted(self._result.attempt.stand_ins):
            kind = self._signatures[name].kind
            if kind == "function" and (name != call.name or name in self.replaced):
                stand_ins[name] = partial(self._call, name)
            elif kind == "class" and self._solution:
                stand_ins[name] = partial(self._call_method, name)
        return stand_ins

    def _has_none(self, name: str) -> bool:
        return self._signatures[name].gives_objects and self._signatures[name].kind != "class"

    def _replace_while_loading(self, names: list[str]) -> None:
        """Only with the solution, in a run that stays hidden: a variable's right value is a secret."""
        if self._solution is None:
            self._result.unanswered |= {*names}
            return
        for name in names:
            if not self._signatures[name].is_variable:
                self.replaced[name] = ()
            elif value := self._answer(Call(name, (), {}, operation="read")):
                self.replaced[name] = value
        self._result.stood_in |= {*self.replaced}

    def _call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        return self._answer(Call(name, args, kwargs))

    def _call_method(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """`args` start as those of `run_method` in worker/methods.py, less the class."""
        value = tuple[Any, ...]()
        match args:
            case str(method), dict(), list(), *_ if method in self._signatures[name].methods:
                kind = Named(name, _no_operations)
                value = self._answer(Call(name, (kind, *args), kwargs, operation="method"))
        self._result.relied |= set() if value else {name}
        return value

    def _answer(self, call: Call) -> tuple[Any, ...]:
        result, value = self._result, tuple[Any, ...]()
        if self._has_none(call.name):
            result.relied |= {call.name}
            return ()
        if self._solution:
            request = replace(call, plain=True, report_changes=not is_large(call))
            seconds = self._exam.homework.limits.run_seconds / 10
            outcome = self._solution.call(request, {}, seconds, Link(_no_operations))
            if outcome.kind == "returned" and not holds_objects(outcome.value):
                value = (outcome.value, outcome.changed) if outcome.changed else (outcome.value,)
        elif not call.operation:
            value = self._exam.recorded_answer(call)
        if value:
            result.stood_in |= {call.name}
        elif not result.attempt.live:
            result.unanswered |= {call.name}
        return value


def _no_operations(*args: Any, **kwargs: Any) -> NoReturn:
    """A submission gets nothing of the solution's but plain data."""
    raise TypeError("this object cannot be used here")
