"""How a check went."""

from autograder.judge.hints import Hint
from autograder.judge.retries import Result
from autograder.judge.student import Evidence
from autograder.judge.suite import Check


class Verdict(Result, kw_only=True):
    check: Check
    message: str = ""
    evidence: Evidence | None = None  # None for a pass
    hint: Hint | None = None
    fault: str | None = None  # the traceback of a bug in the check or the harness
