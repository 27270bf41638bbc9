"""Course policy, from Gradescope's submission metadata: a late penalty, and a limit per day.

Every time comes from the metadata and none from the clock, so a regrade changes nothing by itself.
"""

import hashlib
import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from autograder.grade.results import Origin, Results, Row, RowFacts, RunFacts
from autograder.homework import Homework, LatePenalty, Policy

Moment = Annotated[datetime, Meta(tz=True)]

DAY = timedelta(days=1)
NOTE_STARTS = ("This upload was not graded: ", "Submitted ")


class _Assignment(Struct):
    due_date: Moment | None = None


class _User(Struct):
    assignment: _Assignment | None = None  # holds the due date with this student's extension


class _Previous(Struct):
    submission_time: Moment
    score: float | None = None
    autograder_error: bool | None = False
    results: Any = None


class _Metadata(Struct):
    created_at: Moment
    assignment: _Assignment | None = None
    users: list[_User] | None = None
    previous_submissions: Any = None  # read apart, so that a flaw in it leaves the late penalty on


class Standing:
    """What the policy means for one upload."""

    def __init__(
        self, homework: Homework, bundle: str, metadata: _Metadata | None, problems: list[str]
    ) -> None:
        self.problems = problems
        self.kept: Results | None = None  # the earlier results that stand, past the daily limit
        self._homework, self._bundle, self._metadata = homework, bundle, metadata
        self._free: list[datetime] = []
        self._limit_note = ""
        if metadata and (limit := homework.policy.submissions_per_day):
            try:
                uploads = msgspec.convert(metadata.previous_submissions or [], list[_Previous], strict=False)
                self._hold_to(limit, uploads, metadata.created_at)
            except (TypeError, msgspec.ValidationError) as error:
                problems.append(
                    f"The daily limit was not applied: cannot use previous_submissions ({error})."
                )

    def apply(self, results: Results) -> Results:
        facts = replace(results.extra_data, review=[*results.extra_data.review, *self.problems])
        if self._metadata is None:
            return replace(results, extra_data=facts)
        facts.bundle, facts.free_uploads, now = self._bundle, list(self._free), self._metadata.created_at
        origin = facts.origin
        percent, late_note = self._lateness(origin.time if origin else now)
        # An earlier score without its rows has had its penalty, and no sum is left to work it out from.
        percent, late_note = (percent, late_note) if facts.file else (0, "")
        score = round(sum(row.score for row in results.tests) * (1 - percent / 100), 4)
        if origin is None:
            facts.origin = Origin(now, score)
            # Only visible rows decide, or the limit would tell of hidden ones.
            has_points = any(row.status == "passed" for row in results.tests if not row.extra_data.hidden)
            facts.free_uploads += [now] * (facts.faulty or not (facts.finished and has_points))
        output = "\n\n".join(filter(None, [self._limit_note, late_note, results.output]))
        return replace(results, score=score, output=output, extra_data=facts)

    def _hold_to(self, limit: int, uploads: list[_Previous], now: datetime) -> None:
        uploads = sorted((u for u in uploads if u.submission_time < now), key=lambda u: u.submission_time)
        earlier = next(filter(None, map(_results_of, reversed(uploads))), None)
        self._free = earlier.extra_data.free_uploads if earlier else []
        counted: list[_Previous] = []

        def is_full(moment: datetime) -> bool:
            return len(counted) >= limit and moment - counted[-limit].submission_time < DAY

        for upload in uploads:
            is_free = upload.autograder_error or upload.submission_time in self._free or _is_free(upload)
            if not (is_free or is_full(upload.submission_time)):
                counted.append(upload)
        # After a change to the checks the earlier score is stale, and its code is not at hand: this is.
        if is_full(now) and not (earlier and earlier.extra_data.bundle not in ("", self._bundle)):
            self.kept = self._results_to_keep(counted[-1], uploads, earlier)
            reopens = counted[-limit].submission_time + DAY
            self._limit_note = (
                f"This upload was not graded: the limit is {limit} in 24 hours. Your last graded score "
                f"stands. You can submit again from {reopens:%Y-%m-%d %H:%M %z}."
            )

    def _results_to_keep(self, last: _Previous, uploads: list[_Previous], earlier: Results | None) -> Results:
        scores = {upload.submission_time: upload.score for upload in uploads}
        own = _results_of(last)
        results = own if own and not (earlier and earlier.extra_data.origin) else earlier
        origin = (results and results.extra_data.origin) or Origin(last.submission_time, last.score or 0)
        # Results that were handed on are stale if the upload that earned them has been regraded since.
        is_regraded = abs((scores.get(origin.time) or 0) - origin.score) > 0.01
        is_current = origin.time >= last.submission_time and not is_regraded
        if not (results and is_current and origin.time not in self._free):
            origin, results = Origin(last.submission_time, last.score or 0), own or self._score_alone(last)
        paragraphs = [text for text in results.output.split("\n\n") if not text.startswith(NOTE_STARTS)]
        facts = replace(results.extra_data, counted=False, origin=origin)
        return replace(results, output="\n\n".join(paragraphs), extra_data=facts)

    def _score_alone(self, upload: _Previous) -> Results:
        """Gradescope shows the total unless a row is hidden, so the score goes into such a row."""
        homework, score, title = self._homework, upload.score or 0, "Your last graded upload"
        output = f"See your upload of {upload.submission_time:%Y-%m-%d %H:%M %z} for each check."
        top, facts = homework.required_points, RowFacts("", title, hidden=True)
        row = Row("", title, score, top, "passed", output, homework.hidden_results, facts)
        return Results(score, output, [row], RunFacts(homework.name))

    def _lateness(self, moment: datetime) -> tuple[float, str]:
        assert self._metadata
        assignments = [self._metadata.assignment, *(user.assignment for user in self._metadata.users or ())]
        due_dates = [assignment.due_date for assignment in assignments if assignment and assignment.due_date]
        penalty = self._homework.policy.late_penalty
        if penalty is None or not due_dates:
            return 0, ""
        days = days_late(penalty, moment, max(due_dates))
        percent = percent_off(penalty, days)
        return (
            percent,
            f"Submitted {days} day{'s' * (days > 1)} late: {percent:g}% is taken off the total." * (days > 0),
        )


def days_late(penalty: LatePenalty, moment: datetime, due: datetime) -> int:
    """Each started day past the grace period counts."""
    return max(math.ceil((moment - due - timedelta(minutes=penalty.grace_minutes)) / DAY), 0)


def percent_off(penalty: LatePenalty, days: int) -> float:
    return min(days * penalty.percent_per_day, 100)


def read_standing(path: Path, homework: Homework, folder: Path) -> Standing:
    """`folder` is the bundle's."""
    if homework.policy == Policy():
        return Standing(homework, "", None, [])
    try:
        metadata = msgspec.json.decode(path.read_bytes(), type=_Metadata, strict=False)
    except (OSError, msgspec.DecodeError) as error:
        return Standing(
            homework, "", None, [f"Course policy was not applied: cannot use {path.name} ({error})."]
        )
    digest = hashlib.sha256(msgspec.json.encode(replace(homework, policy=Policy(), handout=(), others={})))
    for file in sorted([*folder.glob("tests/*/test_*"), *folder.glob("fixtures/*.py")]):
        digest.update(file.read_bytes())
    return Standing(homework, digest.hexdigest(), metadata, [])


def _results_of(upload: _Previous) -> Results | None:
    try:
        return msgspec.convert(upload.results, Results, strict=False)
    except msgspec.ValidationError:
        return None


def _is_free(upload: _Previous) -> bool:
    results = _results_of(upload)
    return not upload.score or bool(
        results and (results.extra_data.faulty or not results.extra_data.finished)
    )
