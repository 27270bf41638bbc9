"""Turn verdicts into results: a scored row for every check, whether it ran or not."""

from collections.abc import Mapping

from msgspec.structs import replace

from autograder.grade.results import Results, Row, RowFacts, RunFacts
from autograder.judge.engine import Exam, Verdict
from autograder.judge.suite import Check
from autograder.judge.wording import feedback, printable


def score(exam: Exam, verdicts: Mapping[str, Verdict], notes: list[str], facts: RunFacts) -> Results:
    order = [question.id for question in exam.homework.questions]
    checks = sorted(exam.checks, key=lambda check: order.index(check.question.id))
    rows = [_row(exam, check, verdicts.get(check.id)) for check in checks]
    review = list(facts.review)
    if faults := [row.number for row in rows if row.extra_data.fault]:
        review.append(f"The autograder failed in check {', '.join(faults)}: see extra_data in results.json.")
    if limited := {v.check.question.id: None for v in verdicts.values() if v.failed_by("limit", "crashed")}:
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
    return Results(round(sum(row.score for row in rows), 4), printable(output), rows, facts)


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
        visibility=exam.homework.hidden_results if check.hidden else "visible",
        extra_data=facts,
    )
