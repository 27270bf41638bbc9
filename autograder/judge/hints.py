"""Recognise a mistake by its outputs. A wrong hint is worse than none, so any doubt gives none."""

from collections.abc import Callable
from typing import Any, NamedTuple

from autograder.judge.code_slips import slip_in_code
from autograder.judge.common_errors import explain_error
from autograder.judge.exam import Exam
from autograder.judge.patterns import describe
from autograder.judge.recording import KnownMistake, Recording
from autograder.judge.shapes import describe_shape
from autograder.judge.student import Evidence
from autograder.values.compare import Tolerance, agree
from autograder.values.messages import Code

# How each check of one function went, by check id: None for a pass.
Transcript = dict[str, Evidence | None]


class Hint(NamedTuple):
    text: str
    mistake: str | None = None


def record_mistake(recording: Recording, function: str, hint: Hint, transcript: Transcript) -> None:
    for suite in ("public", "hidden"):
        failed = {check: e for check, e in transcript.items() if e and check.startswith(suite)}
        if failed:
            known = KnownMistake(hint.text, {check: evidence.key for check, evidence in failed.items()})
            others = _recorded_mistakes(recording, suite, function)
            recording.put(f"{suite}/mistakes/{function}", {**others, hint.mistake: known})
        for check, evidence in failed.items():
            recording.put(f"{check}/{function}/{hint.mistake}", (evidence.value, *evidence.tolerance))


def _recorded_mistakes(recording: Recording, suite: str, function: str) -> dict[str, KnownMistake]:
    return recording.get(f"{suite}/mistakes/{function}", dict[str, KnownMistake]) or {}


def find_hint(
    exam: Exam, answer: str, transcript: Transcript, code: Callable[[], Code], repair: Callable[[], str]
) -> Hint | None:
    """A mistake of the catalogue, or else what can be said of any answer."""
    matches = known_mistakes(exam.recording, answer, transcript)
    if matches:
        return matches[0] if len({hint.text for hint in matches}) == 1 else None
    failures = [evidence for evidence in transcript.values() if evidence]
    signature = exam.homework.signatures[answer]
    if text := slip_in_code(code(), exam.homework, answer, exam.recording.get(needed_key(answer))):
        return Hint(text)
    label = answer if signature.is_variable else "the result"
    fact = describe_shape(failures, signature.returns) or describe(failures, signature.returns, label)
    text = f"{fact} {repair()}".strip() or explain_error(failures)
    return Hint(text) if text else None


def earning_key(answer: str, mistake: str) -> str:
    return f"hidden/earns/{answer}/{mistake}"


def needed_key(function: str) -> str:
    return f"public/needed/{function}"


def known_mistakes(recording: Recording, function: str, transcript: Transcript) -> list[Hint]:
    """Those that pass the same checks, and fail the others with the same values."""
    failed = {check: evidence for check, evidence in transcript.items() if evidence}
    if all(evidence.value is None for evidence in failed.values()):
        return []  # many mistakes raise the same exception
    candidates: dict[Hint, dict[str, str]] = {}
    for suite in sorted({check.partition("/")[0] for check in transcript}):
        for mistake, known in _recorded_mistakes(recording, suite, function).items():
            candidates.setdefault(Hint(known.hint, mistake), {}).update(known.failures)
    return [
        hint
        for hint, keys in candidates.items()
        if keys == {check: evidence.key for check, evidence in failed.items()}
        and all(_same(e, *recording.get(f"{check}/{function}/{hint.mistake}")) for check, e in failed.items())
    ]


def _same(evidence: Evidence, value: Any, *tolerance: Any) -> bool:
    if evidence.value is None or value is None:
        return evidence.value is value
    return agree(evidence.value, value, Tolerance(*tolerance))
