"""Describe how wrong values differ from the right ones, where one description fits every failed check."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from autograder.errors import Failure
from autograder.judge.student import Evidence
from autograder.values.arrays import kind_of, show
from autograder.values.compare import pairs

RELATIVE = 2e-4
IS_LOG = "Should {} be a logarithm? Yours is the log of what is expected."
AXES = {(1, 0): "entry", (2, 0): "row", (2, 1): "column"}
Change = Callable[[np.ndarray], Any]


class Part(NamedTuple):
    """One part of a result, from each failed check."""

    label: str
    received: list[np.ndarray]
    expected: list[np.ndarray]

    @property
    def samples(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return zip(self.received, self.expected, strict=True)

    def equals(self, change: Change) -> bool:
        return all(_same(ours, change(theirs)).all() for ours, theirs in self.samples)

    @property
    def is_whole(self) -> bool:
        return all(np.array_equal(array, array.round()) for array in self.expected)

    @property
    def is_telling(self) -> bool:
        """Any one number is some multiple of any other, so a relation must hold for several."""
        values = np.concatenate([array.ravel() for array in self.expected])
        count = len(np.unique(values[(values != 0) & np.isfinite(values)].round(9)))
        return count >= (2 if len(self.expected) > 1 else 3)


def describe(failures: Sequence[Evidence], names: Sequence[str], label: str = "the result") -> str:
    if not all(evidence.accepted for evidence in failures):
        return ""
    with np.errstate(all="ignore"):
        options = range(max(len(evidence.accepted) for evidence in failures))
        found = [parts for option in options if (parts := _parts(failures, option, label, names))]
        return next(filter(None, (describer(parts) for describer in (_whole, _blame) for parts in found)), "")


def _parts(failures: Sequence[Evidence], option: int, label: str, names: Sequence[str]) -> list[Part]:
    try:
        paired = [list(pairs(e.value, e.accepted[: option + 1][-1], label, names)) for e in failures]
    except Failure:
        return []
    arrays = (array for each in paired for pair in each for array in (pair.received, pair.expected))
    if len(set(map(len, paired))) > 1 or any(kind_of(array) == "text" for array in arrays):
        return []
    return [
        Part(
            same[0].label, [p.received.astype(float) for p in same], [p.expected.astype(float) for p in same]
        )
        for same in zip(*paired, strict=True)
    ]


def _whole(parts: list[Part]) -> str:
    if len(parts) == 2 and all(
        Part("", a.received, b.expected).equals(np.asarray) for a, b in (parts, parts[::-1])
    ):
        return f"Are {parts[0].label} and {parts[1].label} swapped?"
    for first, second in combinations(parts, 2):
        twins, right = (Part("", *sides) for sides in zip(first[1:], second[1:], strict=True))
        if (
            twins.equals(np.asarray)
            and not right.equals(np.asarray)
            and min(map(np.size, twins.received)) > 3
        ):
            return f"{first.label} and {second.label} are the same. Are they two names for one array?"
    texts = [next(_patterns(part), "") for part in parts if not part.equals(np.asarray)]
    return " ".join(texts[: 1 if len(" ".join(texts)) > 150 else None]) if all(texts) else ""


def _blame(parts: list[Part]) -> str:
    wrong = [part for part in parts if not part.equals(np.asarray)]
    if len(wrong) != 1 or len(parts) == 1:
        return ""
    return f"In these checks, only {wrong[0].label} is wrong."


def _patterns(part: Part) -> Iterator[str]:
    """The most specific first."""
    label = part.label
    if part.equals(lambda array: array.swapaxes(-1, -2) if array.ndim > 1 else array):
        yield f"Is {label} transposed?"
    ours = np.concatenate([array.ravel() for array in part.received])
    is_varied = len(np.unique(ours[np.isfinite(ours)])) > 1 and np.abs(ours).max() > 1e-4
    if part.is_telling and is_varied:
        yield from (text for text, change in _relations(part) if part.equals(change))
        is_cut = all((np.abs(a - b) < 1.001).all() for a, b in part.samples) and not part.is_whole
        if np.array_equal(ours, ours.round()) and is_cut:
            yield f"Why does {label} hold only whole numbers? Is it rounded, or kept in an array of integers?"
    if all(array.ndim == part.expected[0].ndim for array in part.expected):
        yield from _along_axes(part)
    yield from _in_wrong_entries(part)
    yield from _broken_properties(part)
    if len(part.expected) > 2 and np.ptp(ours) == 0 and part.is_telling:
        yield f"Why is {label} always {show(ours[0])}, whatever the input?"


def _relations(part: Part) -> Iterator[tuple[str, Change]]:
    label, where = part.label, "always" if len(part.expected) > 1 else "in every entry"
    ours, theirs = (np.concatenate([array.ravel() for array in side]) for side in part[1:])
    sizes = np.where(np.isfinite(theirs), np.abs(theirs), np.nan)
    factor, offset = (ours / theirs)[np.nanargmax(sizes)], (ours - theirs)[np.nanargmin(sizes)]
    yield f"Should {label} be a logarithm? Yours is exp of what is expected.", np.exp
    yield IS_LOG.format(label), np.log
    yield f"Why has {label} the opposite sign of what is expected?", np.negative
    yield f"Why is {label} 1 minus what is expected?", lambda array: 1 - array
    yield f"Why is {label} the square of what is expected?", np.square
    yield f"Why is {label} the square root of what is expected?", np.sqrt
    yield f"Why is {label} 1 over what is expected?", np.reciprocal
    yield f"Why is {label} {where} {show(factor)} times what is expected?", lambda array: factor * array
    if all(_same(a - b, np.full(a.shape, offset), np.abs(b) / 100).all() for a, b in part.samples):
        how = f"{show(abs(offset))} too {'high' if offset > 0 else 'low'}"
        yield f"Why is {label} {where} {how}? Is a constant term missing, or extra?", lambda a: a + offset


def _along_axes(part: Part) -> Iterator[str]:
    label, dimensions = part.label, part.expected[0].ndim
    for axis in range(dimensions) if dimensions < 3 else [0]:
        slices = AXES.get((dimensions, axis), "table")
        longest = max(array.shape[axis] for array in part.expected)
        if longest > 1 + (dimensions == 1) and part.is_telling:
            if part.equals(lambda array, axis=axis: array.cumsum(axis)):  # type: ignore[misc]
                yield f"Each {slices} of {label} is the sum of all so far. Is a total not set back to 0?"
            if part.equals(lambda array, axis=axis: np.flip(array, axis)):  # type: ignore[misc]
                yield f"Why is {label} in the reverse order?"
            if all(_is_repeated(a, axis) for a in part.received) and not all(
                _is_repeated(a, axis) for a in part.expected
            ):
                yield f"Every {slices} of {label} is the same. Where should they come to differ?"
        if longest > 2 and (index := _only_wrong_index(part, axis)) is not None:
            place = f"{label.removeprefix('the ')}[{':, ' * axis}{index}]"
            yield f"Only {place} is wrong. Does a loop or a slice miss it?"
    if dimensions == 2 and max(array.shape[1] for array in part.expected) > 1 and part.is_telling:
        for (word, undo), axis in product((("amount", np.subtract), ("factor", np.divide)), (1, 0)):
            is_wide = sum(a.size - a.shape[1 - axis] for a in part.expected) > 2
            if is_wide and all(_is_repeated(undo(a, b), axis) for a, b in part.samples):
                line = AXES[2, 1 - axis]
                yield f"Each {line} of {label} is off by one {word} throughout. What do its entries share?"

    if dimensions in (1, 3) and part.is_telling:
        yield from _shared_errors(part, dimensions)


def _shared_errors(part: Part, dimensions: int) -> Iterator[str]:
    """An error that differs from call to call, or from table to table, and not within one."""
    samples = [
        pair for a, b in part.samples for pair in (zip(a, b, strict=True) if dimensions > 1 else [(a, b)])
    ]
    samples = [(a.ravel(), b.ravel()) for a, b in samples if not _same(a, b).all()]
    subject = f"each table of {part.label}" if dimensions > 1 else part.label
    if sum(len(np.unique(b[b != 0])) - 1 for _, b in samples) > 1 and all(a.any() for a, _ in samples):
        if all(_is_repeated(a - b, 0) for a, b in samples):
            yield f"All of {subject} is off by one amount. Which term do its entries share?"
        if all(_same(a, b * a[np.abs(b).argmax()] / b[np.abs(b).argmax()]).all() for a, b in samples):
            yield f"All of {subject} is off by one factor. By what do you multiply or divide it?"


def _in_wrong_entries(part: Part) -> Iterator[str]:
    label, wrong = part.label, [~_same(ours, theirs) for ours, theirs in part.samples]
    ours, theirs = (np.concatenate([a[at] for a, at in zip(side, wrong, strict=True)]) for side in part[1:])
    is_partly_right = any((~at & (right != 0)).any() for at, right in zip(wrong, part.expected, strict=True))
    if not np.isfinite(ours).any():
        yield f"Where {label} is wrong, it is not finite. Does a step overflow, or round to 0?"
    if is_partly_right and not ours.any() and not _are_labels(part):
        yield f"Where {label} is wrong, it is 0. Is that entry never filled in, or rounded to 0?"
    for digits in (digits for digits in (1, 2, 3) if np.array_equal(ours.round(9), theirs.round(digits))):
        yield f"Why is {label} rounded to {digits} decimal place{'s' * (digits > 1)}?"
    if all(a.size > 3 and _same(np.sort(a, None), np.sort(b, None)).all() for a, b in part.samples):
        yield f"The values of {label} are right, but in the wrong places. Are two indexes mixed up?"
    rows = [np.asarray(at.reshape(len(at), -1).any(1)) for at in wrong if at.ndim and at.size]
    if (
        sum(map(len, rows)) > 3
        and len(rows) == len(wrong)
        and all(not at[0] and at[1:].mean() > 0.6 for at in rows)
    ):
        yield (
            f"Only the first {'entry' if wrong[0].ndim == 1 else 'row'} of {label} is right. "
            "Is something of the first used for the others too?"
        )
    if np.array_equal(ours, ours.round()) and len(ours) > 1 and len(set(theirs)) == 1 and len(set(ours)) > 1:
        yield f"Wherever {label} is wrong, it should be {show(theirs[0])}. Can your code ever give that?"


def _are_labels(part: Part) -> bool:
    return all(np.isin(array, range(10)).all() for array in part.expected)


def _broken_properties(part: Part) -> Iterator[str]:
    """What every right value has, and none of these."""
    properties: dict[str, Change] = {
        "is not symmetric": lambda a: a.ndim > 1 and a.shape[-1] > 1 and _same(a, a.swapaxes(-1, -2)).all(),
        "does not add up to 1": lambda a: a.size > 1 and np.allclose(a.sum(-1), 1),
        "does not add up to 1 after exp": lambda a: a.size > 1 and np.allclose(np.exp(a).sum(-1), 1),
    }
    if all(array.size > 1 for array in part.expected) and part.equals(np.log):
        yield IS_LOG.format(part.label)
    if all((array < 0).all() for array in part.received):  # these are logarithms, whatever they add up to
        del properties["does not add up to 1"]
    for text, holds in () if part.is_whole else properties.items():  # a few 0s and 1s have them by chance
        if all(map(holds, part.expected)) and not any(map(holds, part.received)):
            yield f"Your {part.label.removeprefix('the ')} {text}. Which step should see to that?"


def _only_wrong_index(part: Part, axis: int) -> int | None:
    """The same in every check, counted from the start or from the end."""
    wrong = [np.unique(np.nonzero(~_same(ours, theirs))[axis]) for ours, theirs in part.samples]
    lengths = [array.shape[axis] for array in part.expected]
    if any(len(indexes) != 1 for indexes in wrong) or len(wrong) + part.expected[0].ndim < 3:
        return None
    if all(indexes[0] == length - 1 for indexes, length in zip(wrong, lengths, strict=True)):
        return -1
    is_same_place = len({int(indexes[0]) for indexes in wrong}) == 1
    return int(wrong[0][0]) if is_same_place and part.expected[0].ndim > 1 else None


def _is_repeated(array: np.ndarray, axis: int) -> bool:
    first = np.broadcast_to(array.take([0] * bool(array.shape[axis]), axis), array.shape)
    return bool(np.isfinite(array).all() and _same(array, first).all())


def _same(ours: np.ndarray, theirs: Any, scale: Any = 0) -> np.ndarray:
    """Entry by entry, each held to its own size: a large entry must not excuse the small ones."""
    if np.shape(theirs) != ours.shape:
        return np.array(False)
    sizes = np.abs(theirs)
    floor = 1e-6 * min(np.max(sizes, initial=0, where=np.isfinite(sizes)), 1) or 1e-12
    is_close = np.abs(ours - theirs) <= RELATIVE * (sizes + scale) + floor
    return (ours == theirs) | (is_close & np.isfinite(theirs))
