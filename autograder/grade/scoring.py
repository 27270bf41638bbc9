"""Turn verdicts into results: a scored row for every check, whether it ran or not."""

from collections.abc import Iterator

from msgspec.structs import replace

from autograder.grade.results import Results, Row, RowFacts, RunFacts
from autograder.homework import Visibility
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.judge.hints import earning_key
from autograder.judge.running import LIMITS
from autograder.judge.suite import Check
from autograder.judge.verdict import Verdict
from autograder.judge.whole_question import whole_check, whole_verdict
from autograder.judge.wording import feedback, printable


def score(exam: Exam, judge: Judge | None, notes: list[str], facts: RunFacts) -> Results:
    # In this order, since the judge may be at work in another thread.
    verdicts = judge.verdicts.copy() if judge else {}
    shown = {**verdicts, **(judge.shown if judge else {})}
    rows: list[Row] = []
    for question in exam.homework.questions:
        checks = [check for check in exam.checks if check.question is question]
        if question.all_or_nothing and checks:
            whole = whole_check(checks)
            for known in (verdicts, shown):
                if all(check.id in known for check in checks):
                    known[whole.id] = whole_verdict(whole, [known[check.id] for check in checks])
            checks.append(whole)
        own = [_row(exam, check, shown.get(check.id)) for check in checks]
        for check in checks:
            if check.id in verdicts and _is_overturned(shown[check.id], verdicts[check.id]):
                own.append(_second_row(exam, verdicts[check.id], f"{question.id}.{len(own) + 1}"))
        for points, mistake in _kept_shares(exam, [verdicts[c.id] for c in checks if c.id in verdicts]):
            own.append(_share_row(exam, mistake, points, f"{question.id}.{len(own) + 1}"))
        rows += own
    review = list(facts.review)
    if faults := [row.number for row in rows if row.extra_data.fault]:
        review.append(f"The autograder failed in check {', '.join(faults)}: see extra_data in results.json.")
    if limited := {v.check.question.id: None for v in verdicts.values() if v.kind in (*LIMITS, "crashed")}:
        review.append(f"Hit a limit or crashed in {', '.join(limited)}.")
    if facts.file and verdicts and not any(row.score for row in rows):
        review.append("No points at all.")
    facts = replace(
        facts,
        file=facts.file and printable(facts.file),
        review=[printable(reason) for reason in review],
        faulty=facts.faulty or bool(faults),
    )
    output = "\n\n".join([*notes, f"Isolation: {facts.isolation}."] if facts.file else notes)
    results = Results(exam.homework.total(sum(row.score for row in rows)), printable(output), rows, facts)
    if exam.homework.otter and exam.homework.otter.show_stdout:
        results.stdout_visibility = "after_published"
    return results


def _public_visibility(exam: Exam) -> Visibility:
    """otter shows the public results at once, unless told to show everything on publication instead."""
    config = exam.homework.otter
    if not config or config.force_public_test_summary or not config.show_hidden:
        return "visible"
    is_all_public = config.show_all_public and not any(check.hidden for check in exam.checks)
    return "visible" if is_all_public else "after_published"


def _is_overturned(shown: Verdict, final: Verdict) -> bool:
    return shown.kind != final.kind and final.kind in ("passed", "fault")


def _second_row(exam: Exam, verdict: Verdict, number: str) -> Row:
    """A public check was tried again with what must stay hidden, so its points come in a hidden row."""
    row = _row(exam, verdict.check, verdict)
    row.extra_data.makes_up, row.extra_data.hidden = row.number, True
    name = f"{row.name}: second try of {row.number}"
    return replace(row, number=number, name=name, max_score=0, visibility=_once_published(exam))


def _once_published(exam: Exam) -> Visibility:
    return "after_published" if exam.homework.hidden_results == "visible" else exam.homework.hidden_results


def _kept_shares(exam: Exam, verdicts: list[Verdict]) -> Iterator[tuple[float, Verdict]]:
    """For each answer with a recognised mistake: what it lacks of its share, and a verdict that names it."""
    if not exam.homework.mistake_share or any(v.check.question.all_or_nothing for v in verdicts):
        return
    for answer in dict.fromkeys(exam.subject(verdict.check) for verdict in verdicts):
        own = [verdict for verdict in verdicts if exam.subject(verdict.check) == answer]
        # A hidden check's hint rests on every check, and so is the surer.
        last = max((v for v in own if not v.passed), key=lambda v: v.check.hidden, default=None)
        if last and last.hint and exam.recording.get(earning_key(answer, last.hint.mistake or "")):
            points = sum(v.check.points * (exam.homework.mistake_share - v.passed) for v in own)
            yield from [(round(points, 2), last)] * (points >= 0.01)


def _share_row(exam: Exam, verdict: Verdict, points: float, number: str) -> Row:
    question, answer = verdict.check.question.id, exam.subject(verdict.check)
    facts = RowFacts(question, "Part of the points, for a known slip", hidden=True, is_share=True)
    text = f"Your {answer} has a known slip, so it keeps {exam.homework.mistake_share:.0%} of its points."
    return Row(number, f"{question}  {facts.title}", points, 0, "passed", text, _once_published(exam), facts)


def _row(exam: Exam, check: Check, verdict: Verdict | None) -> Row:
    question, passed = check.question, verdict is not None and verdict.passed
    facts = RowFacts(question.id, check.title, check.hidden)
    if verdict:
        facts.hint, facts.mistake = verdict.hint or (None, None)
        facts.fault = verdict.fault and printable(verdict.fault)
    return Row(
        number=check.number,
        name=f"{question.id}  {check.title}{' (extra credit)' if question.optional else ''}",
        score=check.points if passed else 0,
        max_score=check.points,
        status="passed" if passed else "failed",
        output=feedback(verdict) if verdict else "Not run: see the note at the top.",
        visibility=exam.homework.hidden_results if check.hidden else _public_visibility(exam),
        extra_data=facts,
    )
