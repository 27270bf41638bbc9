"""File what a student added to their notebook under the question where it stands."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from autograder.homework import Homework
from autograder.read.handout_cells import Origin, find_origins, split_wording, without_stamped
from autograder.read.notebook import Cell

GENERAL = ""  # the key for all that stands outside any question, such as the student's name
GENERAL_TITLE = "Outside any question"
PROMPT = "*Write it here. Maths goes between dollar signs.*"
# Such as "**3h:**" or "3h)". A number alone would be an item of a list.
LABEL = re.compile(r"^[ \t]*[*_]*(?:Answer to (\w+)|(?:Question |Q)?(\d+[a-z]\w?)[*_]*[:)])", re.I | re.M)
PROMPT_LEFT = re.compile(
    r"\*?Write it here\.? Maths goes between dollar signs\.?\*?"
    r"|_?Type your answer here, replacing this text\._?"  # otter's
)
OTTER_BEGIN, OTTER_END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"  # around a manual question
COMMENT = re.compile(r"(?m)(?:^|\s)(#.*)")
QUESTION_HEADING = re.compile(r"\s*#{1,6} +(?:Question +|Q(?=\d))?(\w+)\b", re.IGNORECASE)
GRADER_CALL = re.compile(r"""^grader\.\w+\((?:"[^"\n]*"|'[^'\n]*')?\);?[ \t]*$""", re.MULTILINE)

Kind = Literal[
    "markdown",
    "typed",  # a raw cell, or an answer's cell that was turned into code
    "code",  # added, or changed
    "function",  # the cell of a graded function, which has outputs or comments
    "given",  # the handout's code, which has outputs
    "question",  # the handout's text, which may define LaTeX commands
    "reworded",  # the handout's text, in other words than this bundle's
    "pointer",  # says that a cell elsewhere names this question
]


class Entry(NamedTuple):
    question: str
    kind: Kind
    text: str
    cell: Cell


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
        elif cell.question and homework.otter:  # its manual questions may ask for code
            asked.setdefault(cell.question, set()).add("anything")
    return asked


def titles(homework: Homework) -> dict[str, str]:
    """What stands outside the questions comes first, since the student's name is there."""
    return {GENERAL: GENERAL_TITLE, **{q.id: q.heading for q in homework.questions}}


def file_cells(cells: list[Cell], homework: Homework) -> Iterator[Entry]:
    """In the notebook's order. A cell's own words move it only if no heading of the handout places it."""
    if homework.otter and not homework.handout:
        cells = list(_of_manual_questions(cells))
    texts = [cell.text() for cell in cells]
    origins = find_origins(cells, texts, homework)
    headed = {o.cell.question for o in origins.values() if o.cell.role == "text" and not o.is_copy}
    ids = {question.id.lower(): question.id for question in homework.questions}
    current, is_under_heading = GENERAL, False
    for position, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        origin = origins.get(position)
        naming = cell.cell_type != "code" and (LABEL.match(text.lstrip()) or QUESTION_HEADING.match(text))
        named = ids.get(_id_in(naming)) if naming else None
        if origin and not origin.is_copy:
            question = origin.cell.question or GENERAL
            if origin.cell.role == "text" or not origin.is_moved:
                current, is_under_heading = question, question != GENERAL and question in headed
        else:
            if named and (named not in headed or not is_under_heading):
                current, is_under_heading = named, False
            question = current
        if homework.otter and homework.handout and question == GENERAL and cell.cell_type == "code":
            continue  # the tests have judged it
        for kind, kept in _contents(cell, text, origin, homework):
            is_prose = kind in ("markdown", "typed")
            if is_prose:
                kept = PROMPT_LEFT.sub("", kept.replace(answer_heading(question), "", 1))
            if kept.strip() or cell.has_outputs():
                yield Entry(question, kind, kept.strip("\n"), cell)
            labels = (
                label for label in LABEL.finditer(kept) if is_prose and kept[label.end() :].strip("* \n")
            )
            for other in sorted({ids.get(_id_in(label), question) for label in labels} - {question}):
                yield Entry(other, "pointer", question, cell)


def _of_manual_questions(cells: list[Cell]) -> Iterator[Cell]:
    """otter's own zip does not name them, but the notebook marks them for its PDF."""
    is_inside = False
    for cell in cells:
        marks = cell.text() if cell.cell_type == "markdown" else ""
        if is_inside := OTTER_BEGIN in marks or (is_inside and OTTER_END not in marks):
            yield cell


def _id_in(label: re.Match[str]) -> str:
    return label[label.lastindex or 0].lower()


def _contents(cell: Cell, text: str, origin: Origin | None, homework: Homework) -> Iterator[tuple[Kind, str]]:
    role = origin.cell.role if origin else None
    prose: Kind = "markdown" if cell.cell_type == "markdown" else "typed"
    if origin and role == "text":
        wording = split_wording(cell, text, origin.cell, homework)
        yield "question", text
        if origin.cell.question and wording.reworded:
            yield "reworded", wording.reworded
        yield prose, wording.own
    elif cell.cell_type != "code" or role == "answer":
        if role == "answer" or not _is_handout_text(text, homework):
            yield prose, without_stamped(cell, text)
    elif GRADER_CALL.search(text) and not GRADER_CALL.sub("", text).strip():
        return
    elif origin is None or (origin.is_copy and role != "stub"):
        yield "code", text
    elif role == "stub":
        # Where a derivation is asked for, it may be in the comments.
        is_asked = "answer" in written_questions(homework).get(origin.cell.question or "", ())
        comments = set(COMMENT.findall(text)).difference(COMMENT.findall(origin.cell.source))
        if cell.has_outputs() or (is_asked and re.search(r"\w", "".join(comments))):
            yield "function", text
    elif split_wording(cell, text, origin.cell, homework).own or (role == "figure" and cell.has_outputs()):
        yield "code", text
    elif origin.cell.question and cell.has_outputs():
        yield "given", ""


def _is_handout_text(text: str, homework: Homework) -> bool:
    """The lower half of a question's cell that was split, or a cell of the handout turned into text."""
    text = text.strip()
    return any(known.source == text or known.source.endswith(f"\n\n{text}") for known in homework.handout)
