"""One check's requests to a submission. The reference's script says what each reply may be."""

import math
from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from typing import Any, cast

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import Failure
from autograder.homework import MB, Homework
from autograder.judge.recording import Script, Step
from autograder.values import compare, wire
from autograder.values.arrays import show
from autograder.values.forms import ANY, conform, kinds_in
from autograder.values.handles import Handle, identity_of, is_container
from autograder.values.link import Link
from autograder.values.messages import Call, Outcome
from autograder.values.objects import ARITHMETIC, mirror, write_back

Ask = Callable[[Call, Link], Outcome]

FLOAT_COPIES = 16  # of a cut-down input fit in the memory limit
REMEMBERED_TURNS = 20
PASSING = ("iter", "next", "copy", "truth", "isinstance", "issubclass")  # operations that no message is about
RETURNED_NONE = "it returned None. Is it still a stub, or is a return statement missing?"


class Turn(Struct):
    call: Call
    label: str  # such as "entropy", "rate" or "Model.fit"
    step: Step
    outcome: Outcome
    result: Any = None  # as the check got it
    doubt: str = ""  # how it differs from the reference's, in a way that the check may allow

    @property
    def arguments(self) -> dict[int | str, Any]:
        """Without the handle that was called."""
        call = replace(self.call, args=self.call.args[bool(self.call.operation) :])
        return call.arguments if call.operation in ("", "call") else {}

    @property
    def is_value(self) -> bool:
        return self.call.operation in ("read", "getattr", "getitem")


class Dialogue:
    def __init__(self, homework: Homework, ask: Ask, script: Script, on_part: bool = False) -> None:
        self.homework, self._ask, self._on_part = homework, ask, on_part
        self.script = (on_part and script.on_part) or script
        self.link = Link(self._operate)
        self.turns: deque[Turn] = deque(maxlen=REMEMBERED_TURNS)
        self.calls = 0  # of the student's functions
        self.is_loose = False  # the check has got a value that may be unlike the reference's
        self.is_broken = False  # the harness raised
        self.fatal: Turn | None = None  # one that fails the check, whatever the check catches
        self._counts = Counter[str]()
        self._undo = ExitStack()
        self._depth = 0  # of requests that wait for a function of the check's, or for a stand-in

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self.calls += not self._depth
        return self._exchange(Call(name, args, kwargs), "", name, f"{name}()")

    def read(self, name: str) -> Any:
        return self._exchange(Call(name, (), {}, operation="read"), f"read {name}", name, name)

    def _operate(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        handle = identity_of(next(arg for arg in args if isinstance(arg, Handle)))
        key, label = operation, handle.label
        if operation in ARITHMETIC and not (self._depth or self._is_scripted(key)):
            return NotImplemented  # or `abs(answer - 0.5) < 0.1` would be the submission's to decide
        if operation == "getattr":
            key, label = f".{args[1]}", f"{label}.{args[1]}"
        elif operation == "getitem":
            key, label = f"[{args[1] if isinstance(args[1], str) else ''}]", f"{label}[{show(args[1])}]"
        elif operation == "call":
            key = f"{label.rpartition('.')[2]}()"
        elif operation not in PASSING:
            label = f"{label}.__{operation}__"
        elif operation == "next":
            label = f"{label}[...]"
        makes_instance = label in self.homework.signatures or operation != "call"
        call = Call(handle.answer, args, kwargs, operation=operation)
        return self._exchange(call, key, label[-100:], (label if makes_instance else f"{label}()")[-100:])

    def _exchange(self, call: Call, key: str, label: str, result_label: str) -> Any:
        if self.fatal:
            raise Failure(self.fatal.outcome.problem)
        step = Step(objects=True) if self._depth else self._step(key)
        # A number that a check took out of an array reaches the student as one that they would type.
        call = with_arguments(call, lambda a: a.item() if isinstance(a, np.number) else a)
        call = part_of(call, self.homework) if self._on_part else call
        call.plain = not step.objects or call.operation == "copy"
        call.report_changes = step.changes is not None or self.script.watches
        turn = Turn(call, label, step, self._send(call, result_label))
        returned = turn.outcome.kind == "returned"
        if not self._depth:
            self._learn(turn)
        is_way_in = call.operation in ("getattr", "read") and isinstance(turn.outcome.value, Handle)
        if not returned or not (self._depth or is_way_in or call.operation in PASSING):
            self.turns.append(turn)
        self._pass_on_effects(turn)
        if not returned:
            raise self._exception(turn)
        turn.result = self._result(turn)
        if self.script.watches and turn.outcome.same_as in call.arguments:
            own = call.arguments[turn.outcome.same_as]
            turn.result = own if wire.dumps(own) == wire.dumps(turn.result) else turn.result
        return turn.result

    def _pass_on_effects(self, turn: Turn) -> None:
        arguments, changed = turn.call.arguments, turn.outcome.changed
        for place in (arguments if self.script.watches else turn.step.changes) or ():
            if place in changed and place in arguments and wire.is_copied(argument := arguments[place]):
                self._undo.callback(write_back, argument, deepcopy(argument))
                write_back(argument, self.link.copied(changed[place]))
                self.is_loose = True
        if self.script.prints and not self._depth:
            print(end=turn.outcome.printed)

    def close(self) -> None:
        """An argument that an answer has changed may go to other checks and other students too."""
        self._undo.close()

    def _send(self, call: Call, result_label: str) -> Outcome:
        link, outer = self.link, (self.link.answer, self.link.label)
        link.answer, link.label = call.name, result_label
        self._depth += 1
        try:
            return self._ask(call, link)
        except Exception as error:
            self.is_broken |= not isinstance(error, Failure)
            raise
        finally:
            self._depth -= 1
            link.answer, link.label = outer

    def _step(self, key: str) -> Step:
        """A right answer may lead the check to ask more, or less, than the reference did."""
        steps = self.script.operations.get(key, []) if key else self.script.calls
        self._counts[key] += 1
        step = steps[self._counts[key] - 1] if self._counts[key] <= len(steps) else None
        sample = [known.objects for known in steps[:100]]
        if step and (not key or all(objects == step.objects for objects in sample)):
            return step
        return replace(step or Step(may_be_none=True), objects=not steps or any(sample))

    def _is_scripted(self, key: str) -> bool:
        return key in self.script.operations

    def _learn(self, turn: Turn) -> None:
        """The build fills in the step here."""

    def _exception(self, turn: Turn) -> Exception:
        outcome = turn.outcome
        if outcome.kind in ("raised", "undefined") and (
            turn.call.operation or turn.step.raises or self._depth
        ):
            self.is_loose = True
            error = mirror(outcome.raised)(outcome.value if isinstance(outcome.value, str) else "")
            vars(error)["turn"] = turn
            return error
        self.fatal = turn
        return Failure(outcome.problem)

    def _result(self, turn: Turn) -> Any:
        step, call = turn.step, turn.call
        value = self._with_objects_only_at(turn.outcome.value, step.objects)
        if step.raises:
            turn.doubt = f"it returned {show(value)}, but should raise {step.raises}."
        elif value is None and not step.may_be_none and call.operation in ("", "read") and not self._depth:
            raise Failure("it is None." if call.operation else RETURNED_NONE)
        if not (call.operation or self.script.exact):
            return self._conformed(value, turn)
        self.is_loose = True
        try:
            value = _like_reference(value, step.form, turn.label if turn.is_value else "the result")
        except Failure as failure:
            turn.doubt = RETURNED_NONE if value is None and not turn.is_value else str(failure)
        return value

    def _conformed(self, value: Any, turn: Turn) -> Any:
        names, kinds = self.homework.signatures[turn.call.name].returns, kinds_in(turn.step.form)
        self.is_loose |= not kinds <= {"whole", "real", "text"}
        value = conform(value, turn.step.form, names=names)
        if turn.step.finite and "any" not in kinds and (entry := compare.first_not_finite(value, names)):
            raise Failure(f"{entry}, expected a finite number.")
        return value

    def _with_objects_only_at(self, value: Any, objects: Any) -> Any:
        """Where the reference gave data, a check may say `table.equals(expected)`. No handle gets that."""
        if isinstance(objects, list) and isinstance(value, Handle) and is_container(value):
            value = tuple(cast(Any, value))
        if isinstance(objects, list) and isinstance(value, list | tuple) and len(value) == len(objects):
            return type(value)(map(self._with_objects_only_at, value, objects))
        if isinstance(objects, dict) and isinstance(value, dict):
            return {k: self._with_objects_only_at(part, objects.get(k, False)) for k, part in value.items()}
        return value if objects is True else self.link.copied(value)


def _like_reference(value: Any, form: Any, label: str) -> Any:
    """A number, an array or a tuple with arrays, where the reference gave one. All else keeps its type."""
    if isinstance(form, tuple) and isinstance(value, tuple | list) and len(value) == len(form):
        return tuple(_like_reference(part, inner, label) for part, inner in zip(value, form, strict=True))
    if isinstance(value, np.bool_) or (form == ANY and isinstance(value, np.number)):
        return value.item()
    if form == ANY or (isinstance(value, np.ndarray) and value.ndim and value.shape == form[-1]):
        return value
    return conform(value, form, label)


def part_of(call: Call, homework: Homework) -> Call:
    """With every few rows of its largest array, and of those as long. The call itself if that is small."""
    arrays = [value for value in call.arguments.values() if isinstance(value, np.ndarray)]
    largest = max(arrays, key=np.size, default=np.empty(0))
    step = math.ceil(largest.size * 8 * FLOAT_COPIES / (homework.limits.memory_mb * MB))
    if step <= 1:
        return call

    def cut(value: Any) -> Any:
        is_as_long = not isinstance(value, Handle) and getattr(value, "shape", ())[:1] == largest.shape[:1]
        return value[::step] if is_as_long else value

    return with_arguments(call, cut)


def with_arguments(call: Call, change: Callable[[Any], Any]) -> Call:
    kwargs = {name: change(value) for name, value in call.kwargs.items()}
    return replace(call, args=tuple(map(change, call.args)), kwargs=kwargs)
