"""How a check went."""

from collections.abc import Mapping

from autograder.judge.hints import Hint
from autograder.judge.retries import Result
from autograder.judge.rounding import Matches
from autograder.judge.student import Evidence
from autograder.judge.suite import Check


class Verdict(Result, kw_only=True):
    check: Check
    message: str = ""
    evidence: Evidence | None = None  # None for a pass
    hint: Hint | None = None
    blamed: Mapping[str, str] = {}  # each answer in `relied`, with its question
    matches: Matches | None = None
    rough: frozenset[str] = frozenset()  # answers that pass, for which exact ones stood in
    fault: str | None = None  # the traceback of a bug in the check or the harness
