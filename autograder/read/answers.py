"""A notebook's written answers and figures, question by question.

Cells belong to the question under whose heading they stand, so added, copied and retyped cells
count too. A cell that names its question, by its id or its first words, counts there wherever it is.
"""

import binascii
import re
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Raw, Struct

from autograder.homework import HandoutCell, Homework
from autograder.read.notebook import Cell, is_notebook, parse_cells

GENERAL = ""  # the key for text outside any question, such as the student's name
PROMPT = "*Write it here. Maths goes between dollar signs.*"
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
MAX_PRINTED = 2000
NAMED_ANSWER = re.compile(r"\s*\*\*Answer to (\w+)\*\*")
QUESTION_HEADING = re.compile(r"\s*#{1,6} +(?:Question +|Q)?(\w+)\b", re.IGNORECASE)


class Part(NamedTuple):
    kind: Literal["markdown", "printed", "image"]
    text: str  # for an image, its media type
    data: bytes = b""


class _Output(Struct):
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Raw] = {}


def answer_heading(question: str) -> str:
    return f"**Answer to {question}**"


def answer_placeholder(question: str) -> str:
    return f"{answer_heading(question)}\n\n{PROMPT}"


def written_questions(homework: Homework) -> dict[str, set[str]]:
    """The questions that a person marks, each with what it asks for: "answer", "figure" or both."""
    asked: dict[str, set[str]] = {}
    for cell in homework.handout:
        if cell.question and cell.role in ("answer", "figure"):
            asked.setdefault(cell.question, set()).add(cell.role)
    return asked


def read_answers(path: Path, homework: Homework) -> dict[str, list[Part]]:
    return collect_answers(parse_cells(path.read_bytes(), path.name), homework) if is_notebook(path) else {}


def collect_answers(cells: list[Cell], homework: Homework) -> dict[str, list[Part]]:
    by_id = {cell.id.encode(): cell for cell in homework.handout}
    by_first_line: dict[str, HandoutCell | None] = {}
    for known in homework.handout:
        line = _first_line(known.source)
        by_first_line[line] = None if line in by_first_line else known
    questions = {question.id.lower(): question.id for question in homework.questions}
    answers: dict[str, list[Part]] = {}
    current = GENERAL
    for cell in cells:
        text = cell.text()
        original = by_id.get(bytes(cell.id).strip(b'"')) or by_first_line.get(_first_line(text))
        named = cell.cell_type != "code" and (NAMED_ANSWER.match(text) or QUESTION_HEADING.match(text))
        if named and named[1].lower() in questions:
            current = questions[named[1].lower()]
        elif original:
            current = original.question or GENERAL
        if cell.cell_type != "code":
            parts = _written(text, original) + _attachments(cell)
        elif original is None:
            parts = [part for part in _outputs(cell) if part.kind == "image"]
        elif original.role == "figure" or (original.role in ("given", "stub") and original.question):
            parts = _outputs(cell)
        else:
            parts = []
        if parts:
            answers.setdefault(current, []).extend(parts)
    return answers


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].strip()


def _written(text: str, original: HandoutCell | None) -> list[Part]:
    """The cell without the handout's own words."""
    if original and original.role == "text":
        theirs = {line.strip() for line in original.source.split("\n")} - {"", "$$"}
        text = "\n".join(line for line in text.split("\n") if line.strip() not in theirs)
        text = text if text.replace("$$", "").strip() else ""
    if heading := NAMED_ANSWER.match(text):
        text = text[heading.end() :]
    text = text.replace(PROMPT, "").strip()
    return [Part("markdown", text)] if text else []


def _attachments(cell: Cell) -> list[Part]:
    try:
        bundles = msgspec.json.decode(cell.attachments, type=dict[str, dict[str, Raw]])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return []
    return [part for bundle in bundles.values() for part in _image(bundle)]


def _outputs(cell: Cell) -> list[Part]:
    try:
        outputs = msgspec.json.decode(cell.outputs, type=list[_Output])
    except (ValueError, msgspec.DecodeError, RecursionError):
        return []
    printed = "".join("".join(output.text) for output in outputs if output.name == "stdout").rstrip()
    parts = (
        [Part("printed", printed[:MAX_PRINTED] + " [...]" * (len(printed) > MAX_PRINTED))] if printed else []
    )
    return parts + [part for output in outputs for part in _image(output.data)]


def _image(bundle: dict[str, Raw]) -> list[Part]:
    for kind in (kind for kind in IMAGE_TYPES if kind in bundle):
        try:
            data = "".join(msgspec.json.decode(bundle[kind], type=str | list[str])).encode()
            is_text = data.lstrip().startswith(b"<")
            return [Part("image", kind, data if is_text else binascii.a2b_base64(data))]
        except (ValueError, msgspec.DecodeError, RecursionError):
            continue
    return []
