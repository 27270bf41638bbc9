"""Turn a handout's sections into the cells of the blank notebook and of the solution."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.build.reference import Reference, free_names
from autograder.build.sections import CODE, Piece, Section, read_sections
from autograder.build.settings import Settings
from autograder.build.templates import template
from autograder.errors import UsageError
from autograder.homework import CellRole, HandoutCell, Question
from autograder.read.answers import answer_heading, answer_placeholder


class Cell(NamedTuple):
    blank: HandoutCell
    solved: str


class Handout:
    def __init__(self, path: Path, name: str, settings: Settings, reference: Reference) -> None:
        self._path, self._name, self._settings, self._reference = path, name, settings, reference
        self._questions = {question.id.lower(): question for question in settings.questions}
        self._graded = settings.functions
        self._defined: list[str] = []  # in the solution, so far
        self._ids: Counter[str] = Counter()
        self.cells = list(self._cells(read_sections(path, settings)))

    def _cells(self, sections: list[Section]) -> Iterator[Cell]:
        opening, *others = sections
        (_, introduction), *pieces = opening.pieces
        yield self._cell("text", f"# {self._settings.title}\n\n{introduction}")
        yield self._cell("text", template("instructions.md", settings=self._settings))
        yield self._cell("given", template("first_cell.txt", name=self._name))
        yield from self._section_cells(pieces, None)
        if self._settings.given:
            yield self._cell("given", self._given_functions())
        for key, pieces in others:
            question = self._questions.get(key)
            if question:
                pieces[0] = "text", f"{_heading(question)}\n\n{pieces[0][1]}"
                if question.functions and CODE not in pieces:
                    pieces.insert(1, CODE)
                if question.written_points and not any(role in ("answer", "figure") for role, _ in pieces):
                    pieces.append(("answer", ""))
            yield from self._section_cells(pieces, question)
        yield self._cell("text", template("hand_in.md", name=self._name))
        yield self._cell("check", "grader.check_all()")
        yield self._cell("check", "grader.export()")

    def _section_cells(self, pieces: list[Piece], question: Question | None) -> Iterator[Cell]:
        for role, body in pieces:
            if role == "text":
                yield self._cell(role, body, question)
            elif role == "given":
                self._refuse_dropped_functions(body, question)
                yield self._cell(role, body, question)
            elif question is None:
                raise UsageError(
                    f"{self._path}: code, answers and figures belong under a heading like ### 1a."
                )
            elif role == "answer":
                solved = f"{answer_heading(question.id)}\n\n{body}"
                yield self._cell(role, answer_placeholder(question.id), question, solved)
            elif role == "figure":
                prompt = re.match(r"(#.*\n)*", body + "\n")[0]  # type: ignore[index]
                helpers = self._solved(name for name in self._names(body) if name not in self._graded)
                blank = f"# Your figure for {question.id}\n{prompt}"
                yield self._cell(role, blank, question, f"{helpers}\n\n\n{body}")
            elif question.functions:
                stubs = "\n\n\n".join(map(self._reference.stub, question.functions))
                # A question further up may have needed these already.
                self._defined = [name for name in self._defined if name not in question.functions]
                yield self._cell(role, stubs, question, self._solved(question.functions))
                yield self._cell("check", f'grader.check("{question.id}")', question)

    def _solved(self, names: Iterable[str]) -> str:
        new = self._reference.closure(names, self._defined)
        self._defined += new
        return self._reference.text(new)

    def _given_functions(self) -> str:
        """What these call of the student's own functions stays the student's to write."""
        given = self._reference.closure(self._settings.given, known=self._graded)
        self._defined += given
        return self._reference.text(given)

    def _refuse_dropped_functions(self, code: str, question: Question | None) -> None:
        for name in self._names(code):
            if name in self._reference.functions and name not in (*self._graded, *self._settings.given):
                raise not_asked_for(
                    name, f"The handout's code in {question.id if question else 'its opening'}"
                )

    def _names(self, code: str) -> list[str]:
        try:
            return free_names(ast.parse(re.sub(r"(?m)^[%!].*", "", code)))
        except SyntaxError as error:
            raise UsageError(f"{self._path}: {error.msg} in this line: {error.text}") from None

    def _cell(self, role: CellRole, source: str, question: Question | None = None, solved: str = "") -> Cell:
        stem = f"{question.id}-{role}" if question else role
        self._ids[stem] += 1
        blank = HandoutCell(
            f"{stem}-{self._ids[stem]}", role, source.strip(), question.id if question else None
        )
        return Cell(blank, (solved or source).strip())


def not_asked_for(function: str, user: str) -> UsageError:
    return UsageError(
        f"{user} calls {function}, which no question asks for. Add it to a question, drop what calls it, "
        f"or hand its code to the students with `given: [{function}]` in the YAML."
    )


def _heading(question: Question) -> str:
    code, written = (f"{n:g} point{'s' * (n != 1)}" for n in (question.points, question.written_points))
    if question.points:
        worth = f"{code} for code, {question.written_points:g} written" if question.written_points else code
    else:
        worth = f"{written}, written" if question.written_points else "written"
    return f"### {question.id}. {question.title} ({worth}{', extra credit' * question.optional})"
