"""An all-or-nothing question's points stand in one more row, which is hidden if any of its checks is."""

from msgspec.structs import replace

from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict


def whole_check(checks: list[Check]) -> Check:
    question = checks[0].question
    return replace(
        checks[-1],
        id=f"all of {question.id}",
        title="All or nothing: every check passes",
        number=f"{question.id}.{len(checks) + 1}",
        points=question.points,
    )


def whole_verdict(whole: Check, verdicts: list[Verdict]) -> Verdict:
    failed = ", ".join(verdict.check.number for verdict in verdicts if not verdict.passed)
    if not failed:
        return Verdict(check=whole)
    return Verdict(kind="wrong", check=whole, message=f"These points need every check. Not passed: {failed}.")
