"""The student's globals at one check cell, as copies and handles.

A native check knows from the reference where data is due. An otter test does not, so any name may turn out
to be a handle, and this keeps the values that a test expects from reaching one.
"""

import itertools
import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograder.judge.otter_copies import Copies
from autograder.judge.otter_instances import Instances
from autograder.judge.otter_link import OtterLink, as_data
from autograder.judge.otter_randomness import Randomness
from autograder.judge.otter_suite import OtterTest, is_class_name
from autograder.values import exact
from autograder.values.handles import Handle, identity_of
from autograder.values.link import Link
from autograder.values.messages import RUNNING, Call, Outcome
from autograder.values.objects import ARITHMETIC, mirror

# As in `abs(answer - 3.14) < 0.01`. What comes of these could tell a test whatever it wants to hear.
DIFFERENCES = ("sub", "truediv", "floordiv", "mod", "xor")
AFTER_DIFFERENCE = ("getattr", "str", "repr", "eq", "isinstance")
COMPARING_METHODS = {
    *"""equals identical compare eq ne lt le gt ge between isin isclose allclose sub subtract issubset
    issuperset isdisjoint difference symmetric_difference startswith endswith count find rfind
    index""".split()  # noqa: SIM905
}
NO_SUCH_ATTRIBUTE = "no_object_has_this"
SERIALS = itertools.count(1)


class Ended(BaseException):
    """The submission's process is gone. Not an Exception, which a test may catch."""


class StudentGlobals:
    ask: Callable[[Call, Link], Outcome]  # is set for each case

    def __init__(self, test: OtterTest, has_classes: bool) -> None:
        """`has_classes` is about the whole assignment."""
        self.link = OtterLink(self.operate)
        self.is_usable = True
        self.ended: Outcome | None = None  # why it is not
        self.error: Exception | None = None  # of the harness
        self.randomness = Randomness(self.request)
        self.copies = Copies(self.request, test.changes_data)
        self._has_classes = any(map(is_class_name, test.calls))
        self.instances = Instances(self.request, has_classes)
        self._comparing: dict[int, tuple[Handle, str]] = {}
        self._probed: set[tuple[str, ...]] = set()

    def operate(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        handles = [identity_of(arg) for arg in args if isinstance(arg, Handle)]
        answer, label = (handles[0].answer, handles[0].label) if handles else ("the test", "the test")
        differences, known = self.instances.differences, tuple[Any, ...]()
        if operation == "compare":
            self.copies.send_changes()
            return self.instances.compare(*args)
        if operation == "sub" and len(handles) == 1:
            own, other = args if isinstance(args[0], Handle) else args[::-1]
            if self.instances.believes(operation, own, other):
                return self._run(Call(answer, args, {}, operation=operation), label)
        is_difference = any(handle.number in differences for handle in handles[:1])
        if is_difference and operation in ("abs", "float") and (known := differences[handles[0].number]):
            return abs(known[0]) if operation == "abs" else float(known[0])
        if is_difference and operation not in (*AFTER_DIFFERENCE, *["call"] * self._has_classes):
            raise TypeError(f"{label} is no number or array")
        if operation in ARITHMETIC and len(handles) == 1:
            copies = list(map(as_data, args))
            if not any(isinstance(operand, Handle) for operand in copies):
                return getattr(operator, f"__{operation}__")(*copies)
            is_difference = operation in DIFFERENCES and not any(isinstance(arg, str) for arg in args)
            known = self._on_plain_values(operation, args) if is_difference else ()
        method = self._comparing.get(handles[0].number) if operation == "call" and handles else None
        if method and any(map(exact.is_data, (*args, *kwargs.values()))):
            return _method_of_copy(*method)(*args[1:], **kwargs)
        if operation == "getattr" and args[1] == "str" and not self._has_classes:
            import pandas as pd  # all that `.str` offers would take the text that a test looks for

            return pd.Series(_method_of_copy(args[0], "tolist")()).str
        if operation == "getattr":
            self._require_own_attributes(args[0])
            label = f"{label}.{args[1]}"
        result = self._run(Call(answer, args, kwargs, operation=operation), label)
        if isinstance(result, Handle):
            if is_difference:
                differences[identity_of(result).number] = known
            if operation == "getattr" and args[1] in COMPARING_METHODS and not self._has_classes:
                self._comparing[identity_of(result).number] = args[0], args[1]
        elif is_difference and operation in ARITHMETIC:
            if not known:
                raise TypeError(f"{label} is no number or array")
            return known[0]
        elif operation == "getattr":
            self.copies.note(args[0], args[1], result)
        return result

    def _on_plain_values(self, operation: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """The result for the number that the handle stands for, before it has seen the other operand."""
        values = [
            self.instances.standing(arg, 0).value if isinstance(arg, Handle) else (arg,) for arg in args
        ]
        with suppress(ArithmeticError, TypeError, IndexError):
            return (getattr(operator, f"__{operation}__")(values[0][0], values[1][0]),)
        return ()

    def request(self, call: Call) -> Any:
        call.serial = next(SERIALS) if call.operation == "global" else 0
        outcome = self._exchange(call, call.name)
        self.copies.follow(call, {}, outcome)
        return self._result(outcome, call.name)

    def _run(self, call: Call, label: str) -> Any:
        arguments = call.arguments
        self.copies.send_changes()
        if call.operation in RUNNING:
            for changed in self.link.changed_objects():
                self.request(Call(call.name, (changed,), {}, operation="receive"))
            self.instances.students_code_runs()
            self.randomness.before_students_code()
            self.copies.students_code_runs()
        if call.operation == "call":
            call.report_changes = any(map(exact.is_mutable, arguments.values()))
            call.args = tuple(map(self.copies.by_name, call.args))
            call.kwargs = {key: self.copies.by_name(value) for key, value in call.kwargs.items()}
        call.serial = next(SERIALS)
        outcome = self._exchange(call, label)
        self.copies.follow(call, arguments, outcome)
        return self._result(outcome, label)

    def _exchange(self, call: Call, label: str) -> Outcome:
        if not self.is_usable:
            raise Ended
        call.plain = call.operation in ("copy", "plain value")
        self.link.answer, self.link.label = call.name, label
        try:
            outcome = self.ask(call, self.link)
        except Exception as error:
            self.is_usable, self.error = False, error
            raise Ended from None
        if outcome.kind not in ("returned", "missing", "raised", "undefined", "stub"):
            outcome.problem = f"{label} {outcome.problem}"
            self.is_usable, self.ended = False, outcome
            raise Ended
        self.link.note_moves(outcome.changed)
        sys.stdout.write(outcome.printed)
        return outcome

    def _result(self, outcome: Outcome, label: str) -> Any:
        if outcome.kind == "returned":
            return outcome.value
        error: Exception = NameError(f"name {label!r} is not defined", name=label)
        if outcome.kind != "missing":
            error = mirror(outcome.raised)(outcome.value if isinstance(outcome.value, str) else "")
            match self._exchange(Call(label, (), {}, operation="last error"), label).value:
                case tuple(args), dict(attributes):
                    error.args = args
                    for key in (
                        key for key in attributes if isinstance(key, str) and not key.startswith("_")
                    ):
                        with suppress(Exception):
                            setattr(error, key, attributes[key])
        vars(error)["explanation"] = f"{label} {outcome.problem}"
        raise error

    def _require_own_attributes(self, handle: Handle) -> None:
        identity = identity_of(handle)
        if (kinds := tuple(identity.kinds)) not in self._probed and not self._has_classes:
            probe = Call(identity.answer, (handle, NO_SUCH_ATTRIBUTE), {}, operation="getattr")
            if self._exchange(probe, identity.label).kind == "returned":
                raise TypeError(f"{identity.label} pretends to have every attribute")
            self._probed.add(kinds)


def _method_of_copy(owner: Handle, name: str) -> Callable[..., Any]:
    if (copy := as_data(owner)) is owner:
        raise TypeError(
            f"{identity_of(owner).label} is a {type(owner).__name__}, not the data that is expected"
        )
    return getattr(copy, name)
