"""Recognise a mistake by its outputs. A wrong hint is worse than none, so any doubt gives none."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.recording import Recording
from autograder.judge.student import Evidence
from autograder.values.compare import Tolerance, agree
from autograder.values.forms import leaves, show

# How each check of one function went, by check id: None for a pass.
Transcript = dict[str, Evidence | None]
SLIP_TOLERANCE = Tolerance(1e-4, 1e-6)


class Hint(NamedTuple):
    text: str
    mistake: str | None = None


def record_mistake(recording: Recording, function: str, hint: Hint, transcript: Transcript) -> None:
    for suite in ("public", "hidden"):
        failed = {check: e for check, e in transcript.items() if e and check.startswith(suite)}
        if failed:
            known = recording.get(f"{suite}/mistakes/{function}", {})
            known[hint.mistake] = hint.text, {check: evidence.key for check, evidence in failed.items()}
            recording.put(f"{suite}/mistakes/{function}", known)
        for check, evidence in failed.items():
            recording.put(f"{check}/{function}/{hint.mistake}", (evidence.value, *evidence.tolerance))


def find_hint(
    recording: Recording, function: str, transcript: Transcript, names: Sequence[str]
) -> Hint | None:
    """A catalogue mistake matches if it passes the same checks, and fails the others with the same values."""
    failed = {check: evidence for check, evidence in transcript.items() if evidence}
    if all(evidence.value is None for evidence in failed.values()):
        return None  # many mistakes raise the same exception
    candidates: dict[Hint, dict[str, str]] = {}
    for suite in sorted({check.partition("/")[0] for check in transcript}):
        for mistake, (text, keys) in recording.get(f"{suite}/mistakes/{function}", {}).items():
            candidates.setdefault(Hint(text, mistake), {}).update(keys)
    matches = [
        hint
        for hint, keys in candidates.items()
        if keys == {check: evidence.key for check, evidence in failed.items()}
        and all(_same(e, *recording.get(f"{check}/{function}/{hint.mistake}")) for check, e in failed.items())
    ]
    if matches:
        return matches[0] if len({hint.text for hint in matches}) == 1 else None
    return _generic_slip(list(failed.values()), names)


def _same(evidence: Evidence, value: Any, relative: float, absolute: Any) -> bool:
    if evidence.value is None or value is None:
        return evidence.value is value
    return agree(evidence.value, value, Tolerance(relative, absolute))


def _generic_slip(failures: list[Evidence], names: Sequence[str]) -> Hint | None:
    """A relation between received and expected that holds in every failed comparison."""
    if not all(evidence.accepted for evidence in failures):
        return None
    received = [list(leaves(evidence.value, names=names)) for evidence in failures]
    for option in range(max(len(evidence.accepted) for evidence in failures)):
        expected = [list(leaves(e.accepted[min(option, len(e.accepted) - 1)])) for e in failures]
        if len({len(parts) for parts in received + expected}) == 1:
            labels = [label for label, _ in received[0]]
            ours, theirs = (
                [tuple(parts[index][1] for parts in side) for index in range(len(labels))]
                for side in (received, expected)
            )
            if text := _slip(labels, ours, theirs):
                return Hint(text)
    return None


Samples = tuple[np.ndarray, ...]  # one part of a result, from each failed check


def _slip(labels: list[str], received: list[Samples], expected: list[Samples]) -> str | None:
    if any(array.dtype.kind == "U" for part in expected for array in part):
        return None
    if len(labels) == 2 and _equal(tuple(received), tuple(expected[::-1])):
        return f"Are {labels[0]} and {labels[1]} swapped?"
    slips = [
        next((text for text, changed in _relations(label, ours, theirs) if _equal(ours, changed)), None)
        for label, ours, theirs in zip(labels, received, expected, strict=True)
        if not _equal(ours, theirs)
    ]
    return " ".join(filter(None, slips)) if all(slips) else None


def _equal(received: Any, expected: Any) -> bool:
    return agree(tuple(a.astype(float) for _, a in leaves(received)), expected, SLIP_TOLERANCE)


def _relations(label: str, received: Samples, expected: Samples) -> Iterator[tuple[str, Samples]]:
    yield f"Is {label} transposed?", tuple(a.swapaxes(-1, -2) if a.ndim > 1 else a for a in expected)
    ours, theirs = (np.concatenate([a.astype(float).ravel() for a in side]) for side in (received, expected))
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
