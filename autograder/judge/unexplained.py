"""Wrong answers that the catalogue does not know, named by their outputs, so that a report can group them."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from autograder.homework import Homework
from autograder.judge.code_slips import helpers_of, last_definition, parsed_answer
from autograder.judge.engine import Judge
from autograder.judge.retries import MISTAKES
from autograder.judge.student import Evidence
from autograder.judge.verdict import Verdict
from autograder.judge.wording import printable
from autograder.values.arrays import clip, kind_of
from autograder.values.compare import pairs
from autograder.values.messages import Code

MAX_CODE = 2000
BITS = 10  # of each number count, so that two ways to make one mistake round alike


class Unexplained(NamedTuple):
    question: str
    answer: str
    outputs: str  # equal for answers that fail the same checks with the same values
    code: str


def unexplained(judge: Judge, code: Code) -> Iterator[Unexplained]:
    failed = [verdict for verdict in judge.verdicts.values() if not verdict.passed]
    for answer in dict.fromkeys(judge.exam.subject(verdict.check) for verdict in failed):
        own = [verdict for verdict in failed if judge.exam.subject(verdict.check) == answer]
        is_explained = any((v.hint and v.hint.mistake) or v.blamed for v in own)
        if not is_explained and any(verdict.kind in MISTAKES for verdict in own):
            outputs = sorted((v.check.id, e.key, _outcome(v, e)) for v in own if (e := v.evidence))
            text = _example(code, judge.exam.homework, answer, own[0].message)
            yield Unexplained(
                own[0].check.question.id, answer, f"{zlib.crc32(ascii(outputs).encode()):x}", text
            )


def _example(code: Code, homework: Homework, answer: str, message: str) -> str:
    helpers = helpers_of(parsed, code, homework) if (parsed := parsed_answer(code, answer)) else []
    text = "\n\n".join(last_definition(code, name) for name in (answer, *(each.name for each in helpers)))
    failure = clip(message.partition("\n")[0])
    return text and printable(f"# {failure}\n{clip(text, MAX_CODE)}")


def _outcome(verdict: Verdict, evidence: Evidence) -> int | str:
    """Where there are no numbers to tell mistakes apart, the message does."""
    return _checksum(evidence.value) or verdict.message.partition("\n")[0]


def _checksum(value: Any) -> int:
    checksum = zlib.crc32(ascii(sorted(value, key=ascii)).encode()) if isinstance(value, set) else 0
    with suppress(Exception), np.errstate(all="ignore"):  # an odd value only makes a poorer group
        for pair in pairs(value, value):
            if kind_of(pair.received) == "text":
                data = ascii(pair.received.tolist()).encode()
            else:
                fraction, exponent = np.frexp(np.nan_to_num(pair.received.astype(float)).round(9))
                data = (np.ldexp(np.round(fraction * 2**BITS), exponent - BITS) + 0.0).tobytes()
            checksum = zlib.crc32(data, checksum)
    return checksum
