"""Say how a result of the wrong shape comes from the right one. Only its values can show that."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.errors import Failure
from autograder.judge.student import Evidence
from autograder.values.arrays import as_array, kind_of
from autograder.values.forms import parts_of


def describe_shape(failures: Sequence[Evidence], names: Sequence[str]) -> str:
    cases = (evidence.case[1:] for evidence in failures if evidence.case)
    found = [list(_origins(*part)) for case in cases if (part := _misshapen_part(*case, names))]
    return next((text for texts in found[:1] for text in texts if all(text in each for each in found)), "")


def _misshapen_part(result: Any, expected: Any, names: Sequence[str]) -> tuple[str, Any, Any] | None:
    with suppress(Failure):
        is_several = isinstance(expected, tuple)
        parts = (
            parts_of(result, len(expected), "the result", names) if is_several else [("the result", result)]
        )
        for (label, part), right in zip(parts, expected if is_several else [expected], strict=True):
            ours, theirs = as_array(part), as_array(right)
            if ours is None or theirs is None or "text" in (kind_of(ours), kind_of(theirs)):
                return None
            if ours.shape != theirs.shape:
                return label, ours.astype(float), theirs.astype(float)
    return None


def _origins(label: str, ours: np.ndarray, theirs: np.ndarray) -> Iterator[str]:
    for how, less in _lesser(theirs):
        if _same(ours, less):
            yield f"Why is {label} {how} what is expected?{QUESTIONS[how][0]}"
    for how, less in _lesser(ours):
        if _same(less, theirs):
            yield f"What is expected is {how} {label}.{QUESTIONS[how][1]}"
    if ours.size > 3 and _same(ours.ravel(), theirs.ravel()):
        yield f"The values of {label} are right, but in another shape. Is a reshape missing?"


# For a result that is less than the right one in this way, and for one that is more.
QUESTIONS = {
    "all but the last of": (" Does a loop or a range stop one short?", " Does a loop go one too far?"),
    "all but the first of": (" Does counting start at 0?", " Where does the first come from?"),
    "the diagonal of": (" Should it be a whole matrix?", " Does a product pair each row with every other?"),
    "a sum of": (" Over which `axis` should it run, if any?", " Is a sum missing?"),
    "a mean of": (" Over which `axis` should it run, if any?", " Is a mean missing?"),
    "the first of": (" Does it stop after one round?", " Is the rest needed?"),
    "the last of": (" Does each round overwrite the one before?", " Are the earlier steps needed?"),
}


def _lesser(array: np.ndarray) -> Iterator[tuple[str, Any]]:
    if array.size < 2 or not np.ptp(array):
        return
    yield "all but the last of", array[:-1]
    yield "all but the first of", array[1:]
    yield from [("the diagonal of", array.diagonal(0, -2, -1))] if array.ndim > 1 else []
    for axis in (None, *range(array.ndim)):
        yield from (("a sum of", array.sum(axis)), ("a mean of", array.mean(axis)))
    yield from (("the first of", array[0]), ("the last of", array[-1]))


def _same(ours: Any, theirs: Any) -> bool:
    is_alike = np.squeeze(ours).shape == np.squeeze(theirs).shape and np.size(ours) > 0
    return is_alike and np.allclose(np.squeeze(ours), np.squeeze(theirs), 2e-4, 1e-9)
