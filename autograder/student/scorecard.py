"""Public verdicts as a student reads them, in a notebook or in a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from autograder.homework import Homework
from autograder.judge.verdict import Verdict
from autograder.judge.wording import feedback
from autograder.student import frontend

# JupyterLab would wrap a message at any character, and a browser at the sign of an exponent.
MESSAGE_STYLE = "white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;margin:.3em 0 .2em 1.3em"
NUMBER, UNBROKEN = re.compile(r"-?[0-9.]{1,30}e-[0-9]+"), r'<span style="white-space:nowrap">\g<0></span>'


class Scorecard:
    def __init__(
        self,
        homework: Homework,
        verdicts: list[Verdict],
        notes: Sequence[str] = (),
        questions: Iterable[str] = (),
    ) -> None:
        """`questions` were asked about, whether or not they have public checks."""
        self.verdicts = verdicts
        self._questions = {*questions, *(verdict.check.question.id for verdict in verdicts)}
        self._homework, self._notes = homework, notes
        self._shown_in: int | None = None  # the number of a cell's run

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)

    def summary(self) -> str:
        hidden = sum(self._homework.hidden_checks.get(question, 0) for question in self._questions)
        if not (self.verdicts or hidden):
            return "No public checks here. A person marks written answers and figures, from your PDF."
        passed = sum(verdict.passed for verdict in self.verdicts)
        text = (
            f"{passed} of {len(self.verdicts)} public checks pass."
            if self.verdicts
            else "No public checks here."
        )
        if hidden:
            too = " too" * bool(self.verdicts)
            text += f" {hidden} hidden check{'s' * (hidden > 1)} will run{too}, after you hand in."
        for question in self._homework.questions:
            if question.all_or_nothing and question.id in self._questions:
                text += f" {question.id} gives its {question.points:g} points only if all of its checks pass."
        return text

    def __repr__(self) -> str:
        lines = []
        for verdict, points, message in self._rows():
            lines.append(f"{verdict.check.question.id:4}{verdict.check.title:62} {points}")
            lines += [textwrap.indent(message, "    ")] * bool(message)
        return "\n".join([*lines, *self._notes, self.summary()])

    def show(self) -> None:
        """At once, since a cell shows only its last value by itself."""
        if shell := frontend.shell():
            frontend.show(repr(self), self._html())
            self._shown_in = shell.execution_count

    def _ipython_display_(self) -> None:
        if self._shown_in != frontend.shell().execution_count:
            self.show()

    def _html(self) -> str:
        blocks = []
        for verdict, points, message in self._rows():
            colour, mark = ("#2da44e", "&#10003;") if verdict.passed else ("#e5534b", "&#10007;")
            detail = f'<pre style="{MESSAGE_STYLE}">{NUMBER.sub(UNBROKEN, escape(message))}</pre>'
            blocks.append(
                f'<div style="border-left:3px solid {colour};padding:.1em .6em;margin:.2em 0;max-width:56em">'
                f'<span style="float:right">{points}</span><b style="color:{colour}">{mark}</b> '
                f"<b>{verdict.check.question.id}</b> {escape(verdict.check.title)}"
                f"{detail * bool(message)}</div>"
            )
        blocks += [f"<p><b>Note:</b> {escape(note)}</p>" for note in self._notes]
        return f"{''.join(blocks)}<p>{self.summary()}</p>"

    def _rows(self) -> Iterator[tuple[Verdict, str, str]]:
        """A hint, or a whole message, that the row above has already given is not repeated."""
        above = None
        for verdict in self.verdicts:
            message = feedback(
                verdict,
                with_hint=above is None
                or (verdict.hint, verdict.check.question) != (above.hint, above.check.question),
            )
            is_repeat = above is not None and verdict.message == above.message
            points = verdict.check.points
            score = (
                f"{points * verdict.passed:g} / {points:g}"
                if points
                else "passed"
                if verdict.passed
                else "failed"
            )
            yield verdict, score, message * (not is_repeat)
            above = verdict if not verdict.passed else above
