"""Run one check, and put its failure into words."""

import traceback
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.judge.dialogue import Dialogue, Turn
from autograder.judge.retries import MISTAKES, Kind
from autograder.judge.student import BrokenRule, Evidence, Progress, Student, Unmet, progress_of
from autograder.judge.suite import Check
from autograder.values import wire
from autograder.values.arrays import as_array, clip, kind_of, show
from autograder.values.forms import MAX_PARTS
from autograder.values.handles import Handle
from autograder.values.objects import Mirrored

MAX_EVIDENCE = 1 << 17
SHOWN_STEPS = 6
LIMITS = ("time", "memory", "limit", "cut off")


class Problem(NamedTuple):
    kind: Kind
    message: str
    evidence: Evidence


def run_check(check: Check, student: Student, blame_answer: bool = True) -> Problem | None:
    """None for a pass. A bug in the check itself is raised."""
    try:
        check.run(student)
        require_completion(student)
    except BaseException as error:
        if problem := problem_of(error, student, blame_answer):
            return problem
        raise
    finally:
        progress_of(student).dialogue.close()
    return None


def require_completion(student: Student) -> None:
    """A check may have caught a failure, or looped over too few of the student's values."""
    progress = progress_of(student)
    if progress.dialogue.fatal:
        raise Failure
    if progress.dialogue.is_loose and progress.expectations < progress.dialogue.script.expectations:
        raise Failure("it gives fewer values than expected.")


def problem_of(error: BaseException, student: Student, blame_answer: bool = True) -> Problem | None:
    """None if the error says nothing of the answer.

    The reference passes the check. So with `blame_answer`, a value unlike its own is why the check raised.
    """
    progress = progress_of(student)
    dialogue = progress.dialogue
    is_verdict = isinstance(error, AssertionError) or type(error).__name__ == "Failed"  # pytest.fail
    is_blamed = blame_answer and dialogue.is_loose and isinstance(error, Exception)
    if dialogue.is_broken or not (is_verdict or is_blamed or isinstance(error, Mirrored)):
        return None
    if ended := dialogue.fatal or (vars(error).get("turn") if isinstance(error, Mirrored) else None):
        return _with_case(_ended(ended, progress), ended, dialogue)
    if isinstance(error, BrokenRule):
        return Problem("wrong", str(error), error.evidence)
    turn = (isinstance(error, Unmet) and error.turn) or (dialogue.turns[-1] if dialogue.turns else None)
    text = _text_of(error, turn) if is_verdict else _unusable(error, turn)
    if turn is None:
        return Problem("wrong", text, Evidence("no call"))
    # The check's own words, or a value that it put together, may be about any of its last steps.
    is_about_turn = bool(getattr(error, "turn", None))
    label = turn.label if is_about_turn or "()" not in turn.label else turn.call.name
    head = text if text.startswith(label) and turn.is_value else f"{label}: {text}"
    message = "\n".join([head, *_circumstances(turn, dialogue)])
    if not is_about_turn and sum(bool(known.arguments) for known in dialogue.turns) > max(
        progress.expectations, 1
    ):
        message = message.replace("\nInput: ", "\nLast input: ", 1)
    if isinstance(error, Unmet):
        evidence = error.evidence
    elif any(isinstance(argument, np.random.Generator) for argument in turn.arguments.values()):
        evidence = Evidence(progress.key(text), 0)  # random values say nothing; the words do
    else:
        evidence = Evidence(progress.key("result"), _comparable(turn.outcome.value, dialogue))
    return _with_case(Problem("wrong", message, evidence), turn, dialogue)


def _with_case(problem: Problem, turn: Turn, dialogue: Dialogue) -> Problem:
    evidence, case = problem.evidence, None
    has_case = dialogue.homework.format > 1  # in the student's own copy of the harness
    # An object of the student's that the check made, and passed on, is gone with the check.
    passed = (value for known in dialogue.turns for value in known.arguments.values())
    has_case &= not any(isinstance(value, Handle) for value in passed)
    arguments = _arguments_of(_calls_up_to(turn, dialogue), dialogue)
    if has_case and problem.kind in MISTAKES and arguments is not None:
        if evidence.case:  # the check may have compared something made from the result
            case = arguments, evidence.value, evidence.case[2]
        else:
            options = [] if turn.step.compared is None else dialogue.script.accepted[turn.step.compared]
            case = (
                arguments,
                turn.outcome.value if problem.kind == "wrong" else None,
                next(iter(options), None),
            )
    return problem._replace(evidence=evidence._replace(case=case))


def _arguments_of(calls: list[Turn], dialogue: Dialogue) -> dict[Any, Any] | None:
    """A function's by name, and a class's by method. A variable has none: its right value is the answer."""
    kind = dialogue.homework.signatures[calls[0].call.name].kind if calls else None
    if kind == "function":
        direct = [call for call in calls if not call.call.operation]
        return _by_name(direct[-1], dialogue) if direct else None
    if kind != "class" or _method_of(calls[0]) != "__init__":
        return None
    counts, steps = Counter[str](), {}
    for call in calls:
        counts[method := _method_of(call)] += 1
        steps[f"{method} {counts[method]}" if counts[method] > 1 else method] = _by_name(call, dialogue)
    return steps


def _calls_up_to(turn: Turn, dialogue: Dialogue) -> list[Turn]:
    """On the same answer, with this turn if it is a call."""
    earlier = takewhile(lambda known: known is not turn, dialogue.turns)
    return [t for t in (*earlier, turn) if t.call.name == turn.call.name and t.call.operation in ("", "call")]


def _method_of(turn: Turn) -> str:
    return "__init__" if turn.label == turn.call.name else turn.label.rpartition(".")[2]


def _by_name(turn: Turn, dialogue: Dialogue) -> dict[int | str, Any]:
    """An argument whose name is not known keeps its position."""
    signature = dialogue.homework.signatures[turn.call.name]
    names = signature.methods.get(_method_of(turn), ()) if turn.call.operation else signature.arguments
    named: dict[int | str, str] = dict(enumerate(names))
    return {named.get(place, place): value for place, value in turn.arguments.items()}


def _ended(turn: Turn, progress: Progress) -> Problem:
    outcome = turn.outcome
    lines = [f"{turn.label} {outcome.problem}"]
    if outcome.kind not in ("missing", "stub"):
        lines += [f"It should raise {turn.step.raises} here."] * bool(turn.step.raises)
        lines += _circumstances(turn, progress.dialogue)
    way = "limit" if outcome.kind in LIMITS else outcome.exception or outcome.kind
    raised = outcome.value if outcome.exception and isinstance(outcome.value, str) else ""
    evidence = Evidence(progress.key(way), 0 if turn.step.raises else None, raised=clip(raised))
    return Problem(outcome.kind, "\n".join(lines), evidence)


def _text_of(error: BaseException, turn: Turn | None) -> str:
    text = clip(str(error).strip(), 3000)
    if turn and turn.doubt and (not text or text.startswith("DID NOT RAISE")):
        return turn.doubt
    if text or not isinstance(error, AssertionError):
        return text or "the check failed."
    text = f"this does not hold: {_line_of_check(error)}"
    return f"{text}\n{_last_value(turn)}" if turn else text


def _unusable(error: BaseException, turn: Turn | None) -> str:
    if turn and turn.doubt:
        return turn.doubt
    what = f"it has no {show(error.args[0])}" if type(error) is KeyError and error.args else ""
    what = what or clip(f"{type(error).__name__}: {error}")
    text = f"the check cannot use this ({what}), at: {_line_of_check(error)}"
    return f"{text}\n{_last_value(turn)}" if turn else text


def _last_value(turn: Turn) -> str:
    if turn.outcome.kind != "returned":
        return f"It {turn.outcome.problem}"
    return f"{f'{turn.label} is' if turn.is_value else 'It returned'} {show(turn.result)}."


def _line_of_check(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if "-packages" not in frame.filename
        and "autograder" not in frame.filename.replace("\\", "/").split("/")[-3:-1]
    ]
    return (own or frames)[-1].line or ""


def _circumstances(turn: Turn, dialogue: Dialogue) -> Iterator[str]:
    if arguments := _by_name(turn, dialogue):
        shown = (f"{name}=" * isinstance(name, str) + _as_typed(value) for name, value in arguments.items())
        yield f"Input: {', '.join(shown)}"
    earlier = [call for call in _calls_up_to(turn, dialogue) if call is not turn]
    earlier = [call for call in earlier if not _method_of(call).startswith("get_")]
    if turn.call.operation and earlier:  # an object's state comes from these
        steps = (
            f"{t.label.rpartition('.')[2]}({', '.join(map(show, t.arguments.values()))})" for t in earlier
        )
        yield f"After: {'..., ' * (len(earlier) > SHOWN_STEPS)}{', '.join(list(steps)[-SHOWN_STEPS:])}"
    if turn.outcome.printed.strip():
        yield f"It printed:\n{turn.outcome.printed.rstrip()}"


def _as_typed(argument: Any) -> str:
    """Code may fail on 2.0 that works on 2."""
    text = show(argument)
    return text + ".0" * (isinstance(argument, float) and text.lstrip("-").isdecimal())


def _comparable(value: Any, dialogue: Dialogue) -> Any:
    """A wrong result as something that can be compared with a mistake's."""
    if dialogue.is_loose:
        data = wire.dumps([value])  # in a list, so that None counts as a value
        return wire.loads(data) if len(data) < MAX_EVIDENCE else None
    if isinstance(value, tuple) and len(value) <= MAX_PARTS:
        parts = tuple(_comparable(part, dialogue) for part in value)
        return None if any(part is None for part in parts) else parts
    array = as_array(value)
    is_numbers = array is not None and array.size <= MAX_EVIDENCE and kind_of(array) != "text"
    return array.astype(float) if array is not None and is_numbers else None
