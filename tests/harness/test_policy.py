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


class Account:
    """One student's uploads. As on Gradescope, only the latest earlier one comes with its results."""

    def __init__(self, bundle):
        self.bundle, self.previous = bundle, []

    def upload(self, moment, files, due=DUE, again=False):
        created_at = f"2027-01-{moment}:00:00-08:00"
        if again:
            self.previous.pop()
        sent = [{**earlier, "results": {}} for earlier in self.previous[:-1]] + self.previous[-1:]
        results = self.bundle.on_gradescope(files, metadata(created_at, due, sent))
        stored = msgspec.to_builtins(results)
        self.previous.append({"submission_time": created_at, "score": str(results.score), "results": stored})
        return results


@pytest.fixture
def account(bundle, tmp_path):
    policy = {"submissions_per_day": 1, "late_penalty": {"percent_per_day": 10}}
    return Account(bundle.changed(tmp_path, policy=policy))


def test_uploads_past_the_limit_keep_the_last_valid_score(bundle, tmp_path):
    account = Account(bundle.changed(tmp_path, policy={"submissions_per_day": 2}))
    account.upload("05T09", upload(predict=""))
    graded = [account.upload("05T10", upload(affine_mean=""))]
    graded += [account.upload(moment, upload()) for moment in ("05T11", "06T08", "06T09")]
    scores = [
        (results.score, results.output.count("was not graded"), len(results.tests)) for results in graded
    ]
    assert scores == [(108, 0, 69), (108, 1, 69), (108, 1, 69), (FULL_MARKS, 0, 69)]


def test_uploads_that_were_refused_or_failed_on_use_up_nothing(account, tmp_path):
    limited = account.bundle
    (tmp_path / "buggy").mkdir()
    bug = {"tests/hidden/test_naive_bayes.py": lambda source: source.replace(b"(784, 10)", b"(bug, 10)")}
    account.bundle = limited.changed(tmp_path / "buggy", files=bug)
    assert account.upload("05T08", upload()).extra_data.faulty
    account.bundle = limited
    assert account.upload("05T09", {"hw.pdf": b"%PDF"}).score == 0
    account.previous.insert(0, {"submission_time": "2027-01-05T07:00:00-08:00", "score": None})
    account.previous.insert(
        0, {"submission_time": "2027-01-05T06:00:00-08:00", "score": 5, "autograder_error": True}
    )
    assert account.upload("05T10", upload(affine_mean="")).score == 108
    assert account.upload("05T11", upload()).score == 108


def test_an_earlier_score_without_results_stays_hidden(account):
    account.previous.append({"submission_time": "2027-01-05T07:00:00-08:00", "score": 77.5, "results": None})
    for moment in ("05T08", "05T09"):
        results = account.upload(moment, upload())
        assert results.score == 77.5 and "77" not in results.output
        assert [row.visibility for row in results.tests] == ["after_published"]


def test_a_regrade_follows_an_extension(account):
    assert account.upload("12T09", upload(affine_mean="")).score == pytest.approx(108 * 0.8)
    assert account.upload("12T10", upload()).score == pytest.approx(108 * 0.8)
    extended = "2027-01-13T00:00:00-08:00"
    for results in (
        account.upload("12T10", upload(), extended, again=True),
        account.upload("12T11", upload(), extended),
    ):
        assert results.score == 108 and "late" not in results.output and "not graded" in results.output


def test_a_regrade_follows_a_fixed_check(account, tmp_path):
    fixed = account.bundle
    (tmp_path / "unfair").mkdir()
    slip = {"tests/hidden/test_naive_bayes.py": lambda source: source.replace(b"(784, 10)", b"(785, 10)")}
    account.bundle = fixed.changed(tmp_path / "unfair", files=slip)
    assert account.upload("05T09", upload()).score == account.upload("05T10", upload()).score == 114.5
    account.bundle = fixed
    assert account.upload("05T10", upload(), again=True).score == FULL_MARKS
    assert account.upload("05T11", upload(affine_mean="")).score == FULL_MARKS


def test_a_score_that_was_regraded_by_hand_is_the_one_kept(account):
    account.upload("05T09", upload(affine_mean=""))
    account.upload("05T10", upload())
    account.previous[0]["score"] = "110.0"
    assert account.upload("05T11", upload()).score == 110


@pytest.mark.parametrize("previous", [None, [{"score": 1}], "none"])
def test_odd_earlier_uploads_leave_the_late_penalty_on(account, previous):
    odd = {**metadata("2027-01-11T09:00:00-08:00"), "previous_submissions": previous, "users": None}
    assert account.bundle.on_gradescope(upload(), odd).score == pytest.approx(FULL_MARKS * 0.9)


def test_unreadable_metadata_costs_the_student_nothing(bundle, tmp_path):
    results = bundle.changed(tmp_path, policy={"submissions_per_day": 1}).on_gradescope(
        upload(), {"created_at": "soon"}
    )
    assert results.score == FULL_MARKS and "policy was not applied" in results.extra_data.review[0]
