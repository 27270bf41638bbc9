"""Turn assignment/NAME.md into the cells of the blank notebook and of the solution."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autograder.build.reference import Reference, free_names
from autograder.build.settings import Settings, suggestion
from autograder.build.templates import template
from autograder.errors import UsageError
from autograder.homework import CellRole, HandoutCell, Question
from autograder.read.answers import answer_heading, answer_placeholder
from autograder.read.notebook import as_text

PARAMETER = re.compile(r"\{\{( *)(\w+) *\}\}")
PIECE = re.compile(
    r"^(?P<fence>```+)(?P<kind>.*)\n(?P<body>(?s:.*?))^(?P=fence)[ \t]*$"
    r"|^(?P<level>#{2,3})[^\S\n]+(?P<heading>.*?)[ \t]*$"
    r"|^\{\{ code \}\}[ \t]*$",
    re.MULTILINE,
)
FENCES: dict[str, CellRole] = {"python given": "given", "answer": "answer", "figure": "figure"}
STRAY_FENCE = re.compile(rf"(```|~~~) *({'|'.join(FENCES)})\s*$", re.MULTILINE)
QUESTION_ID = re.compile(r"\d+[A-Za-z][A-Za-z0-9]?|[A-Za-z]\d[A-Za-z0-9]*")


class Cell(NamedTuple):
    blank: HandoutCell
    solved: str


class _Section(NamedTuple):
    """What stands under one heading. `key` is a question's id, or "" for a part and for the opening."""

    key: str
    pieces: list[tuple[CellRole, str]]


class Handout:
    def __init__(self, path: Path, name: str, settings: Settings, reference: Reference) -> None:
        self._path, self._name, self._settings, self._reference = path, name, settings, reference
        self._questions = {question.id.lower(): question for question in settings.questions}
        self._graded = [name for question in settings.questions for name in question.functions]
        self._defined: list[str] = []  # in the solution, so far
        self._ids: Counter[str] = Counter()
        self.cells = list(self._cells(self._sections(as_text(path.read_bytes()) if path.exists() else "")))

    def _sections(self, text: str) -> list[_Section]:
        text = PARAMETER.sub(self._parameter, text)
        sections, position = [_Section("", [("text", "")])], 0
        for piece in PIECE.finditer(text):
            kind, heading = (piece["kind"] or "").strip(), re.split(r"[.:\s]", piece["heading"] or "")[0]
            is_question = piece["level"] == "###" and self._is_id(heading, piece["heading"])
            if piece["fence"] and kind not in FENCES:
                self._refuse_misspelt(kind, text.count("\n", 0, piece.start()) + 1)
                continue
            if piece["level"] == "###" and not is_question:
                continue
            _add_text(sections[-1], text[position : piece.start()])
            position = piece.end()
            if piece["level"]:
                sections.append(
                    _Section(heading.lower() * is_question, [("text", "" if is_question else piece[0])])
                )
            else:
                sections[-1].pieces.append((FENCES[kind], piece["body"].strip()) if kind else ("stub", ""))
        _add_text(sections[-1], text[position:])
        unwritten = [key for key in self._questions if key not in [section.key for section in sections]]
        return self._without_dropped(sections) + [_Section(key, [("text", "")]) for key in unwritten]

    def _is_id(self, word: str, heading: str) -> bool:
        """A dropped question's id is known only by its looks."""
        return word.lower() in self._questions or bool(QUESTION_ID.fullmatch(word)) or heading.isdecimal()

    def _refuse_misspelt(self, kind: str, line: int) -> None:
        """A misspelt fence would be plain text, and so hand its model answer to the students."""
        advice = suggestion(kind.lower(), FENCES)
        if kind != "python" and advice.startswith("Did"):
            raise UsageError(f"{self._path}, line {line}: unknown fence ```{kind}. {advice}")

    def _without_dropped(self, sections: list[_Section]) -> list[_Section]:
        """A question that the YAML lacks goes, and so does a part that has lost all of its questions."""
        kept = []
        for index, section in enumerate(sections):
            below = []
            for other in sections[index + 1 :]:
                if not other.key:
                    break
                below.append(other.key)
            keys = [section.key] if section.key else below * bool(index)
            if not keys or self._questions.keys() & keys:
                kept.append(section)
        return kept

    def _parameter(self, mention: re.Match[str]) -> str:
        spaced, name = mention.groups()
        values = {"code": "{{ code }}", **self._settings.parameters}
        if spaced and name not in values:  # without spaces, the braces may be LaTeX's
            line = mention.string.count("\n", 0, mention.start()) + 1
            advice = suggestion(name, self._settings.parameters)
            raise UsageError(f"{self._path}, line {line}: the YAML has no parameter {name}. {advice}")
        return str(values.get(name, mention[0]))

    def _cells(self, sections: list[_Section]) -> Iterator[Cell]:
        opening, *others = sections
        (_, introduction), *pieces = opening.pieces
        yield self._cell("text", f"# {self._settings.title}\n\n{introduction}")
        yield self._cell("text", template("instructions.md", name=self._name, settings=self._settings))
        yield self._cell("given", template("first_cell.txt"))
        yield from self._section_cells(pieces, None)
        if self._settings.given:
            yield self._cell("given", self._given_functions())
        for key, pieces in others:
            question = self._questions.get(key)
            if question:
                pieces[0] = "text", f"{_heading(question)}\n\n{pieces[0][1]}"
                if question.functions and ("stub", "") not in pieces:
                    pieces.insert(1, ("stub", ""))
            yield from self._section_cells(pieces, question)
        yield self._cell("text", template("hand_in.md", name=self._name))
        yield self._cell("check", "grader.check_all()")
        yield self._cell("check", "grader.export()")

    def _section_cells(self, pieces: list[tuple[CellRole, str]], question: Question | None) -> Iterator[Cell]:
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
                yield self._cell(role, stubs, question, self._solved(question.functions))
                yield self._cell("check", f'grader.check("{question.id}")', question)

    def _solved(self, names: Iterator[str] | tuple[str, ...]) -> str:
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
        if stray := STRAY_FENCE.search(source):
            raise UsageError(
                f"{self._path}: students would see the {stray[2]} fence near {stem}. "
                "Open and close each fence with ``` at the start of a line."
            )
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


def _add_text(section: _Section, text: str) -> None:
    if section.pieces[-1][0] == "text":
        section.pieces[-1] = "text", f"{section.pieces[-1][1]}\n\n{text.strip()}".strip()
    elif text.strip():
        section.pieces.append(("text", text.strip()))


def _heading(question: Question) -> str:
    worth = f"{question.points:g} point{'s' * (question.points != 1)}" if question.points else "written"
    return f"### {question.id}. {question.title} ({worth}{', extra credit' * question.optional})"
