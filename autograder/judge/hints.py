"""Recognise a mistake by its outputs. A wrong hint is worse than none, so any doubt gives none."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.judge.recording import KnownMistake, Recording
from autograder.judge.student import Evidence
from autograder.values.arrays import kind_of, show
from autograder.values.compare import Tolerance, agree, pairs

# How each check of one function went, by check id: None for a pass.
Transcript = dict[str, Evidence | None]
SLIP_TOLERANCE = Tolerance(1e-4, 1e-6, scaled=True)


class Hint(NamedTuple):
    text: str
    mistake: str | None = None


def record_mistake(recording: Recording, function: str, hint: Hint, transcript: Transcript) -> None:
    for suite in ("public", "hidden"):
        failed = {check: e for check, e in transcript.items() if e and check.startswith(suite)}
        if failed:
            known = KnownMistake(hint.text, {check: evidence.key for check, evidence in failed.items()})
            others = _known_mistakes(recording, suite, function)
            recording.put(f"{suite}/mistakes/{function}", {**others, hint.mistake: known})
        for check, evidence in failed.items():
            recording.put(f"{check}/{function}/{hint.mistake}", (evidence.value, *evidence.tolerance))


def _known_mistakes(recording: Recording, suite: str, function: str) -> dict[str, KnownMistake]:
    return recording.get(f"{suite}/mistakes/{function}", dict[str, KnownMistake]) or {}


def find_hint(
    recording: Recording, function: str, transcript: Transcript, names: Sequence[str]
) -> Hint | None:
    """A catalogue mistake matches if it passes the same checks, and fails the others with the same values."""
    failed = {check: evidence for check, evidence in transcript.items() if evidence}
    if all(evidence.value is None for evidence in failed.values()):
        return None  # many mistakes raise the same exception
    candidates: dict[Hint, dict[str, str]] = {}
    for suite in sorted({check.partition("/")[0] for check in transcript}):
        for mistake, known in _known_mistakes(recording, suite, function).items():
            candidates.setdefault(Hint(known.hint, mistake), {}).update(known.failures)
    matches = [
        hint
        for hint, keys in candidates.items()
        if keys == {check: evidence.key for check, evidence in failed.items()}
        and all(_same(e, *recording.get(f"{check}/{function}/{hint.mistake}")) for check, e in failed.items())
    ]
    if matches:
        return matches[0] if len({hint.text for hint in matches}) == 1 else None
    return _generic_slip(list(failed.values()), names)


def _same(evidence: Evidence, value: Any, *tolerance: Any) -> bool:
    if evidence.value is None or value is None:
        return evidence.value is value
    return agree(evidence.value, value, Tolerance(*tolerance))


def _generic_slip(failures: list[Evidence], names: Sequence[str]) -> Hint | None:
    """A relation between received and expected that holds in every failed comparison."""
    if not all(evidence.accepted for evidence in failures):
        return None
    for option in range(max(len(evidence.accepted) for evidence in failures)):
        try:
            paired = [list(pairs(e.value, e.accepted[: option + 1][-1], names=names)) for e in failures]
        except Failure:
            continue
        if len(set(map(len, paired))) == 1:
            parts = list(zip(*paired, strict=True))
            ours = [tuple(pair.received for pair in part) for part in parts]
            theirs = [tuple(pair.expected for pair in part) for part in parts]
            if text := _slip([part[0].label for part in parts], ours, theirs):
                return Hint(text)
    return None


Samples = tuple[np.ndarray, ...]  # one part of a result, from each failed check


def _slip(labels: list[str], received: list[Samples], expected: list[Samples]) -> str | None:
    if any(kind_of(array) == "text" for part in (*received, *expected) for array in part):
        return None
    received, expected = (
        [tuple(a.astype(float) for a in part) for part in side] for side in (received, expected)
    )
    if len(labels) == 2 and _equal(tuple(received), tuple(expected[::-1])):
        return f"Are {labels[0]} and {labels[1]} swapped?"
    slips = [
        next((text for text, changed in _relations(label, ours, theirs) if _equal(ours, changed)), None)
        for label, ours, theirs in zip(labels, received, expected, strict=True)
        if not _equal(ours, theirs)
    ]
    return " ".join(filter(None, slips)) if all(slips) else None


def _equal(received: Any, expected: Any) -> bool:
    return agree(received, expected, SLIP_TOLERANCE)


def _relations(label: str, received: Samples, expected: Samples) -> Iterator[tuple[str, Samples]]:
    yield f"Is {label} transposed?", tuple(a.swapaxes(-1, -2) if a.ndim > 1 else a for a in expected)
    ours, theirs = (np.concatenate([a.ravel() for a in side]) for side in (received, expected))
    # Any one number is some multiple of any other, so a relation must hold for several.
    if ours.shape != theirs.shape or len(np.unique(theirs[theirs != 0].round(6))) < 2:
        return
    with np.errstate(all="ignore"):
        relations = [
            (f"Should {label} be a logarithm? Yours is exp of what is expected.", np.exp),
            (f"Should {label} be a logarithm? Yours is the log of what is expected.", np.log),
        ]
        changed = [(text, tuple(change(array) for array in expected)) for text, change in relations]
        largest = np.where(np.isfinite(theirs), np.abs(theirs), 0).argmax()
        factor = ours[largest] / theirs[largest]
    if np.abs(ours).max() > 100 * SLIP_TOLERANCE.absolute:  # zeros are exp of anything very negative
        yield from changed
        if np.isfinite(factor):
            text = f"Why is {label} always {show(factor)} times what is expected?"
            yield text, tuple(factor * array for array in expected)
