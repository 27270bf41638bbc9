"""Course policy, from Gradescope's submission metadata: a late penalty, and a limit per day.

Every time comes from the metadata and none from the clock, so a regrade changes nothing.
"""

import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.grade.results import Results, RunFacts
from autograder.homework import Policy

DAY = timedelta(days=1)


class _Assignment(Struct):
    due_date: datetime | None = None


class _User(Struct):
    assignment: _Assignment | None = None  # holds the due date with this student's extension


class _Previous(Struct):
    submission_time: datetime
    score: float | None = None
    autograder_error: bool | None = False
    results: Any = None


class _Metadata(Struct):
    created_at: datetime
    assignment: _Assignment | None = None
    users: list[_User] = []
    previous_submissions: list[_Previous] = []


class Standing(Struct):
    """What the policy means for one upload."""

    penalty_percent: float = 0
    note: str = ""
    problem: str = ""
    kept: _Previous | None = None

    def kept_results(self, homework: str) -> Results | None:
        """The earlier results that stand, if this upload is past the daily limit."""
        if self.kept is None:
            return None
        try:
            results = msgspec.convert(self.kept.results, Results, strict=False)
        except msgspec.ValidationError:
            results = Results(self.kept.score or 0, "", [], RunFacts(homework))
        # The results of an upload that did not count already start with a note like this one.
        earlier = results.output if results.extra_data.counted else results.output.partition("\n\n")[2]
        facts = replace(results.extra_data, counted=False)
        return replace(results, output=f"{self.note}\n\n{earlier}", extra_data=facts)

    def apply(self, results: Results) -> Results:
        if self.problem:
            results.extra_data.review.append(self.problem)
        if self.kept or not self.note:
            return results
        score = round(results.score * (1 - self.penalty_percent / 100), 4)
        return replace(results, score=score, output=f"{self.note}\n\n{results.output}")


def read_standing(path: Path, policy: Policy) -> Standing:
    if policy == Policy():
        return Standing()
    try:
        metadata = msgspec.json.decode(path.read_bytes(), type=_Metadata, strict=False)
        return _over_limit(metadata, policy) or _lateness(metadata, policy)
    except (OSError, TypeError, msgspec.DecodeError) as error:
        return Standing(problem=f"Course policy was not applied: cannot use {path.name} ({error}).")


def _over_limit(metadata: _Metadata, policy: Policy) -> Standing | None:
    limit = policy.submissions_per_day
    if limit is None:
        return None
    # Gradescope sends results for the latest upload only, so which ones counted is worked out again.
    uploads = [p for p in metadata.previous_submissions if p.submission_time < metadata.created_at]
    uploads = sorted((p for p in uploads if not p.autograder_error), key=lambda p: p.submission_time)
    counted: list[_Previous] = []

    def is_full(moment: datetime) -> bool:
        return len(counted) >= limit and moment - counted[-limit].submission_time < DAY

    for upload in uploads:
        if not is_full(upload.submission_time):
            counted.append(upload)
    if not is_full(metadata.created_at):
        return None
    note = (
        f"This upload was not graded: the limit is {limit} in 24 hours. Your last graded score stands. "
        f"You can submit again from {counted[-limit].submission_time + DAY:%Y-%m-%d %H:%M %z}."
    )
    # An upload that did not count carries on the results of the last one that did.
    return Standing(note=note, kept=replace(counted[-1], results=counted[-1].results or uploads[-1].results))


def _lateness(metadata: _Metadata, policy: Policy) -> Standing:
    assignments = [metadata.assignment, *(user.assignment for user in metadata.users)]
    due_dates = [assignment.due_date for assignment in assignments if assignment and assignment.due_date]
    if policy.late_penalty is None or not due_dates:
        return Standing()
    late = metadata.created_at - max(due_dates) - timedelta(minutes=policy.late_penalty.grace_minutes)
    days = math.ceil(late / DAY)
    if days <= 0:
        return Standing()
    percent = min(days * policy.late_penalty.percent_per_day, 100)
    return Standing(
        percent, f"Submitted {days} day{'s' * (days > 1)} late: {percent:g}% is taken off the total."
    )
