"""Turn a handout's sections into the cells of the blank notebook and of the solution."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from autograder.build.reference import Definition, Reference, free_names, text_of
from autograder.build.sections import CODE, Piece, Section, read_sections
from autograder.build.settings import Settings
from autograder.build.stubs import stubs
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
        self._graded = settings.answers
        self._defined: list[Definition] = []  # in the solution, so far
        self._ids: Counter[str] = Counter()
        self.cells = list(self._cells(read_sections(path, settings)))
        names = dict.fromkeys(question.file for question in settings.questions if question.answers)
        self.files = {name: self._file(name) for name in names if name}  # that students fill in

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
                if question.answers and CODE not in pieces:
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
            elif question.answers:
                yield self._cell(role, self._stub_cell(question), question, self._solved_cell(question))
                yield self._cell("check", f'grader.check("{question.id}")', question)

    def _stub_cell(self, question: Question) -> str:
        if not question.file:
            return stubs(self._reference, question.answers, (*self._graded, *self._settings.given))
        names, module = ", ".join(question.answers), question.file.removesuffix(".py")
        return f"# Write {names} in {question.file}, and save it.\nfrom {module} import {names}"

    def _solved_cell(self, question: Question) -> str:
        # A question further up may have needed these already.
        own = [
            each for name in question.answers for each in self._reference.definitions[name] if each.is_block
        ]
        self._defined = [definition for definition in self._defined if definition not in own]
        return self._solved(question.answers) or f"# {', '.join(question.answers)}: see above"

    def _file(self, name: str) -> str:
        """It cannot see the notebook's globals, so it gets the handout's imports and given code."""
        questions, given = self._settings.questions, self._settings.given
        own = [answer for question in questions if question.file == name for answer in question.answers]
        needs = self._reference.needs(own, known=set(self._graded) - set(own))
        opening = takewhile(lambda cell: cell.question is None, (cell.blank for cell in self.cells[3:]))
        lines = [line for cell in opening if cell.role == "given" for line in cell.source.split("\n")]
        lines = [line for line in lines if re.fullmatch(r"(import|from) [^(\\]*", line)]
        reads = {
            read
            for each in self._reference.closure(needs, set(self._graded) - needs)
            for read in free_names(each.node)
        }
        for question in (question for question in questions if question.file != name):
            for answer in sorted(reads.intersection(question.answers)):
                if not question.file:
                    raise UsageError(
                        f"{name} cannot use {answer} of the notebook. Give {question.id} a file too."
                    )
                lines.append(f"from {question.file.removesuffix('.py')} import {answer}")
        handed_out = self._reference.closure(needs.intersection(given), known=self._graded)
        helpers = text_of(definition for definition in handed_out if definition.text not in lines)
        parts = ["\n".join(lines), helpers, stubs(self._reference, own, (*self._graded, *given))]
        return "\n\n\n".join(filter(None, parts)) + "\n"

    def _solved(self, names: Iterable[str], known: Iterable[str] = ()) -> str:
        imported = {definition.text for definition in self._defined if definition.is_import}
        new = [
            d
            for d in self._reference.closure(names, known)
            if d not in self._defined and d.text not in imported
        ]
        self._defined += new
        return text_of(new)

    def _given_functions(self) -> str:
        """What these call of the student's own functions stays the student's to write."""
        return self._solved(self._settings.given, known=self._graded)

    def _refuse_dropped_functions(self, code: str, question: Question | None) -> None:
        for name in self._names(code):
            is_callable = name in self._reference.functions or name in self._reference.classes
            if is_callable and name not in (*self._graded, *self._settings.given):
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
        f"{user} uses {function}, which no question asks for. Add it to a question, drop what uses it, "
        f"or hand its code to the students with `given: [{function}]` in the YAML."
    )


def _heading(question: Question) -> str:
    code, written = (f"{n:g} point{'s' * (n != 1)}" for n in (question.points, question.written_points))
    if question.points:
        worth = f"{code} for code, {question.written_points:g} written" if question.written_points else code
    else:
        worth = f"{written}, written" if question.written_points else "written"
    remarks = ", all or nothing" * question.all_or_nothing + ", extra credit" * question.optional
    return f"### {question.id}. {question.title} ({worth}{remarks})"
