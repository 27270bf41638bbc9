"""How a check went."""

from collections.abc import Mapping

from autograder.judge.hints import Hint
from autograder.judge.retries import Result
from autograder.judge.student import Evidence
from autograder.judge.suite import Check


class Verdict(Result, kw_only=True):
    check: Check
    message: str = ""
    evidence: Evidence | None = None  # None for a pass
    hint: Hint | None = None
    blamed: Mapping[str, str] = {}  # each answer in `relied`, with its question
    fault: str | None = None  # the traceback of a bug in the check or the harness
