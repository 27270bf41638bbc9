"""Read assignment/NAME.md into sections of text, code and model answers."""

import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from autograder.build.settings import Settings, suggestion
from autograder.errors import UsageError
from autograder.homework import CellRole
from autograder.read.notebook import as_text

Piece = tuple[CellRole, str]

CODE: Piece = ("stub", "")
FENCES: dict[str, CellRole] = {"python given": "given", "answer": "answer", "figure": "figure"}
PARAMETER = re.compile(r"\{\{( *)(\w+) *\}\}")
MARK = re.compile(
    r"^(?P<fence>```+)(?P<kind>.*)\n(?P<body>(?s:.*?))^(?P=fence)[ \t]*$"
    r"|^(?P<level>#{2,3})[^\S\n]+(?P<word>[^.:\s]*).*$"
    r"|^\{\{ code \}\}[ \t]*$",
    re.MULTILINE,
)
STRAY_FENCE = re.compile(rf"(```|~~~) *({'|'.join(FENCES)})\s*$", re.MULTILINE)
# A dropped question's heading is known only by its looks: 3c, Q2, or a number alone.
QUESTION_HEADING = re.compile(r"###\s+((\d+[A-Za-z][A-Za-z0-9]?|[A-Za-z]\d\w*)\b.*|\d+\s*)")


class Section(NamedTuple):
    """What stands under one heading, starting with text."""

    question: str  # its id in lower case; "" for a part, and for the opening
    pieces: list[Piece]

    def add_text(self, text: str) -> None:
        if self.pieces[-1][0] == "text":
            self.pieces[-1] = "text", f"{self.pieces[-1][1]}\n\n{text.strip()}".strip()
        elif text.strip():
            self.pieces.append(("text", text.strip()))


def read_sections(path: Path, settings: Settings) -> list[Section]:
    """The opening first. Each question of the YAML has a section, and no other question has."""
    text = as_text(path.read_bytes()) if path.exists() else ""
    text = PARAMETER.sub(lambda mention: _parameter(path, mention, settings), text)
    asked = [question.id.lower() for question in settings.questions]
    opening, *sections = _split(path, text, asked)
    written = [section.question for section in sections]
    kept = [section for index, section in enumerate(sections) if _is_kept(written[index:], asked)]
    return [
        opening,
        *kept,
        *(Section(question, [("text", "")]) for question in asked if question not in written),
    ]


def _split(path: Path, text: str, asked: list[str]) -> list[Section]:
    sections, position = [Section("", [("text", "")])], 0

    def take_text(end: int) -> None:
        # A fence that is not recognised would be plain text, and so hand its model answer out.
        if stray := STRAY_FENCE.search(text, position, end):
            problem = f"students would see the {stray[2]} fence. Open and close it with an unindented ```."
            raise _error(path, stray, problem)
        sections[-1].add_text(text[position:end])

    for mark in MARK.finditer(text):
        kind, word = (mark["kind"] or "").strip(), (mark["word"] or "").lower()
        if mark["fence"] and kind not in FENCES:
            advice = suggestion(kind.lower(), FENCES)
            if kind != "python" and advice.startswith("Did"):
                raise _error(path, mark, f"unknown fence ```{kind}. {advice}")
            continue
        if mark["level"] == "###" and not (word in asked or QUESTION_HEADING.fullmatch(mark[0])):
            continue
        take_text(mark.start())
        position = mark.end()
        if mark["level"] == "###":
            sections.append(Section(word, [("text", "")]))
        elif mark["level"]:
            sections.append(Section("", [("text", mark[0])]))
        elif kind and (swallowed := STRAY_FENCE.search(text, *mark.span("body"))):
            raise _error(path, swallowed, f"the {kind} fence above this line is never closed.")
        else:
            sections[-1].pieces.append((FENCES[kind], mark["body"].strip()) if kind else CODE)
    take_text(len(text))
    return sections


def _is_kept(from_here: list[str], asked: list[str]) -> bool:
    """A part goes only when it had questions and has lost them all."""
    questions = from_here[:1] if from_here[0] else list(takewhile(bool, from_here[1:]))
    return not questions or any(question in asked for question in questions)


def _parameter(path: Path, mention: re.Match[str], settings: Settings) -> str:
    spaced, name = mention.groups()
    values = {"code": "{{ code }}", **settings.parameters}
    if spaced and name not in values:  # without spaces, the braces may be LaTeX's
        raise _error(
            path, mention, f"the YAML has no parameter {name}. {suggestion(name, settings.parameters)}"
        )
    return str(values.get(name, mention[0]))


def _error(path: Path, place: re.Match[str], problem: str) -> UsageError:
    line = place.string.count("\n", 0, place.start()) + 1
    return UsageError(f"{path}, line {line}: {problem}")
