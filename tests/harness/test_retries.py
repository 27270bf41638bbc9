"""The retry policy, by itself."""

from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.judge.retries import Attempt, Facts, Result, most_telling, next_attempt

F = frozenset({"f"})
FAILURES = [
    "wrong",
    "stub",
    "missing",
    "undefined",
    "raised",
    "crashed",
    "time",
    "memory",
    "limit",
    "cut off",
]


def all_attempts(facts, outcome, results=None):
    """Follows the policy to its end. `outcome` gives the result of an attempt."""
    results = list(results or [])
    while attempt := next_attempt(results, facts):
        results.append(outcome(attempt))
        assert len(results) < 50
    return results


def readings_tried(kind, **facts):
    return [r.attempt.reading for r in all_attempts(Facts(**facts), lambda attempt: Result(attempt, kind))]


def test_a_pass_and_a_fault_are_final():
    assert readings_tried("passed") == readings_tried("fault") == ["quick"]


def test_a_failure_in_a_used_process_does_not_count():
    assert next_attempt([Result(Attempt(), "wrong", shared=True)], Facts(is_settled=True)) == Attempt()


def test_which_readings_are_tried():
    assert readings_tried("wrong", is_settled=True) == readings_tried("time", is_settled=True) == ["quick"]
    assert (
        readings_tried("raised", is_settled=True) == readings_tried("crashed", is_settled=True) != ["quick"]
    )
    assert readings_tried("wrong") == readings_tried("missing", is_settled=True) == ["quick", "rescue"]
    assert readings_tried("undefined", is_settled=True) == ["quick", "jupyter", "rescue"]
    assert readings_tried("undefined", readings=("jupyter",)) == ["jupyter"]


def test_an_error_gets_no_rescue_where_no_scratch_work_took_memory():
    for kind in ("raised", "crashed"):
        assert readings_tried(kind, is_settled=True, is_lean=True) == ["quick"]
        assert readings_tried(kind, is_lean=True) == ["quick", "rescue"]
    assert readings_tried("memory", is_settled=True, is_lean=True) == ["quick", "rescue"]


def test_only_a_large_input_gets_the_long_limit_or_is_cut_down():
    facts = Facts(("quick",), has_part=True)
    assert next_attempt([Result(Attempt(), "time")], facts) is None
    assert next_attempt([Result(Attempt(), "time", large=True)], facts) == Attempt(patient=True)
    assert next_attempt([Result(Attempt(), "memory")], facts) == Attempt(on_part=True)
    assert next_attempt([Result(Attempt(), "memory")], Facts(("quick",))) is None


def test_an_answer_is_tried_with_its_own_earlier_function_too():
    aided = Result(Attempt(stand_ins=F), "wrong", stood_in=F)
    assert next_attempt([aided], Facts(("quick",), wrong=F)) == Attempt()
    assert most_telling([aided, Result(Attempt(), "raised")]) is aided


def test_the_solution_is_asked_only_where_it_could_help():
    secret = Facts(("quick",), wrong=F, live=True)
    recorded, live = Attempt(stand_ins=F), Attempt(stand_ins=F, live=True)
    assert next_attempt([Result(recorded, "wrong")], secret) is None
    assert next_attempt([Result(recorded, "wrong", unanswered=F)], secret) == live
    assert next_attempt([Result(Attempt(), "wrong")], secret) == live


def test_the_failure_shown_is_the_one_that_got_furthest():
    missing, rescued = Result(Attempt(), "missing"), Result(Attempt("rescue"), "wrong")
    assert most_telling([missing, rescued]) is rescued
    assert most_telling([missing, Result(Attempt("rescue"), "missing")]) is missing
    assert most_telling([missing, Result(Attempt(on_part=True), "wrong")]) is missing


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.data(),
    st.builds(Facts, is_settled=st.booleans(), live=st.booleans(), has_part=st.booleans()),
    st.booleans(),
)
def test_whatever_happens_it_ends_repeats_nothing_and_keeps_the_solution_secret(data, facts, has_wrong):
    facts = Facts(
        facts.readings, facts.is_settled, F if has_wrong else frozenset(), facts.live, facts.has_part
    )

    def outcome(attempt):
        used = st.sampled_from([frozenset(), attempt.stand_ins])
        kind, large = data.draw(st.sampled_from(FAILURES)), data.draw(st.booleans())
        return Result(attempt, kind, large=large, stood_in=data.draw(used), unanswered=data.draw(used))

    results = all_attempts(facts, outcome)
    assert len({result.attempt for result in results}) == len(results)
    assert facts.live or not any(result.attempt.live for result in results)
    assert not most_telling(results).passed
