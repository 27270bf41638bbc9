"""A late penalty, and a limit per day, from metadata in Gradescope's documented form."""

import msgspec
import pytest

from tests.support import FULL_MARKS, upload

DUE = "2027-01-10T23:59:00.000000-08:00"


def metadata(created_at, own_due_date=DUE, previous=()):
    return {
        "created_at": created_at,
        "assignment": {"due_date": DUE, "late_due_date": None, "total_points": "100.0"},
        "users": [{"name": "A Student", "assignment": {"due_date": own_due_date}}],
        "previous_submissions": list(previous),
    }


def test_off_by_default(bundle):
    assert bundle.on_gradescope(upload(), metadata("2027-02-01T00:00:00-08:00")).score == FULL_MARKS


@pytest.mark.parametrize(
    "created_at, own_due_date, share",
    [
        ("2027-01-11T08:10:00Z", DUE, 1),
        ("2027-01-11T00:15:00-08:00", DUE, 0.9),
        ("2027-01-13T00:00:00-08:00", DUE, 0.8),
        ("2027-01-13T00:00:00-08:00", "2027-01-14T00:00:00-08:00", 1),
        ("2027-03-01T00:00:00-08:00", DUE, 0),
    ],
)
def test_late_penalty(bundle, tmp_path, created_at, own_due_date, share):
    strict = bundle.changed(tmp_path, policy={"late_penalty": {"percent_per_day": 10, "grace_minutes": 15}})
    results = strict.on_gradescope(upload(), metadata(created_at, own_due_date))
    assert results.score == pytest.approx(FULL_MARKS * share) and ("late" in results.output) == (share < 1)


def test_uploads_past_the_limit_keep_the_last_valid_score(bundle, tmp_path):
    limited, previous, scores = bundle.changed(tmp_path, policy={"submissions_per_day": 2}), [], []
    uploads = [
        ("05T09", upload(predict="")),
        ("05T10", upload(affine_mean="")),
        *[(t, upload()) for t in ("05T11", "06T08", "06T09")],
    ]
    for moment, files in uploads:
        created_at = f"2027-01-{moment}:00:00-08:00"
        results = limited.on_gradescope(files, metadata(created_at, previous=previous))
        for earlier in previous:
            earlier["results"] = {}
        previous.append(
            {
                "submission_time": created_at,
                "score": str(results.score),
                "results": msgspec.to_builtins(results),
            }
        )
        scores.append((results.score, results.output.count("was not graded"), len(results.tests)))
    assert scores[1:] == [(108, 0, 65), (108, 1, 65), (108, 1, 65), (FULL_MARKS, 0, 65)]


def test_unreadable_metadata_costs_the_student_nothing(bundle, tmp_path):
    results = bundle.changed(tmp_path, policy={"submissions_per_day": 1}).on_gradescope(
        upload(), {"created_at": "soon"}
    )
    assert results.score == FULL_MARKS and "policy was not applied" in results.extra_data.review[0]
