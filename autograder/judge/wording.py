"""Verdicts as text, worded alike in Jupyter, in a terminal and on Gradescope."""

import re

from autograder.judge.verdict import Verdict

# Control characters could redraw a terminal, and lone surrogates cannot be written as UTF-8.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def feedback(verdict: Verdict, with_hint: bool = True) -> str:
    lines = [verdict.message] if verdict.message else []
    if verdict.evidence and verdict.evidence.case and with_hint and not verdict.check.hidden:
        lines.append(f'In your notebook: arguments, result, expected = grader.case("{verdict.check.number}")')
    if verdict.hint and with_hint:
        lines.append(f"Hint: {verdict.hint.text}")
    blamed = {} if verdict.passed else verdict.blamed
    if names := " and ".join(sorted(verdict.stood_in.difference(blamed))):
        lines.append(f"Graded with a correct {names} in place of yours, so that a mistake costs only once.")
    if names := " and ".join(sorted(verdict.rough)):
        lines.append(f"Graded with an exact {names} in place of yours, which passes but may be rounded.")
    if not verdict.passed and (names := " and ".join(sorted(verdict.unanswered))):
        lines.append(
            f"This used your {names}, where checks fail too. For your final score it is tried again "
            "with a correct one, so that a mistake costs only once."
        )
    for name, question in blamed.items():
        lines.append(f"This uses your {name}, which fails checks of its own in {question}. Mend that first.")
        if name in verdict.stood_in:
            lines.append(f"A correct {name} was tried in its place, but has only what the handout names.")
    if verdict.passed and verdict.attempt.on_part:
        lines.append("Your code needs more memory than the limit on all of this input, so it got part of it.")
    return printable("\n".join(lines))
