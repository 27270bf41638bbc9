"""Tell the handout's cells and words, in a student's notebook, from what the student added."""

import re
import zlib
from difflib import SequenceMatcher
from typing import Any, NamedTuple, cast, get_args

from msgspec import Struct

from autograder.homework import CellRole, HandoutCell, Homework
from autograder.read.notebook import Cell, decoded

HANDOUT_ID = re.compile(rf"(?:(\w+)-)?({'|'.join(get_args(CellRole))})-\d+")
WORTH = re.compile(r"^(### .{1,200}) \([^()\n]*\)$")  # ends a question's heading, and changes with its points
# Without a stamp, a paragraph of this many words, of which this share are the handout's, is a rewording.
REWORDED_WORDS, REWORDED_SHARE = 5, 0.6


class Origin(NamedTuple):
    cell: HandoutCell
    is_copy: bool = False
    is_moved: bool = False


class Wording(NamedTuple):
    own: str
    reworded: str  # by the student, or in another edition of the handout: there is no telling


class _Metadata(Struct):
    handout_paragraphs: str | None = None


def stamp(source: str) -> dict[str, Any]:
    """Metadata for a handout's cell, by which its words are known even after the instructor rewords it."""
    return {"handout_paragraphs": " ".join(map(_fingerprint, _paragraphs(source)))}


def find_origins(cells: list[Cell], texts: list[str], homework: Homework) -> dict[int, Origin]:
    """By position in the notebook. Of several like one cell of the handout, all but one are copies."""
    handout = homework.handout
    by_id = {known.id: index for index, known in enumerate(handout)}
    first_lines = [_first_line(known.source) for known in handout]
    by_line = {line: index for index, line in enumerate(first_lines) if first_lines.count(line) == 1}
    by_text = {known.source: index for index, known in enumerate(handout)}
    origins: dict[int, Origin] = {}
    likeness: dict[int, tuple[int, tuple[bool, ...]]] = {}
    for position, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        name, line = decoded(cell.id, str, ""), _first_line(text)
        index = by_id.get(name, by_text.get(text.strip(), by_line.get(line)))
        if index is not None:
            known = handout[index]
            # Splitting a cell may leave its id on the half without the heading.
            keeps_heading = known.role == "text" and line == first_lines[index]
            likeness[position] = index, (keeps_heading, name == known.id, text.strip() == known.source)
            origins[position] = Origin(known, is_copy=True)
        elif earlier := HANDOUT_ID.fullmatch(name):  # of another edition of the handout
            question = next((q.id for q in homework.questions if q.id == earlier[1]), None)
            origins[position] = Origin(HandoutCell(name, cast(CellRole, earlier[2]), "", question))
    best = dict(sorted(likeness.values()))
    claims = [(position, index) for position, (index, rank) in likeness.items() if rank == best[index]]
    order = SequenceMatcher(None, [index for _, index in claims], range(len(handout)), autojunk=False)
    in_place = [claims[start + n] for start, _, size in order.get_matching_blocks() for n in range(size)]
    for position, index in in_place:
        origins[position] = Origin(handout[index])
    taken = {index for _, index in in_place}
    for position, index in claims:
        # A first line such as an import says too little by itself.
        if index not in taken and (any(best[index]) or handout[index].role != "given"):
            origins[position] = Origin(handout[index], is_moved=True)
            taken.add(index)
    return origins


def split_wording(cell: Cell, text: str, known: HandoutCell, homework: Homework) -> Wording:
    """The cell's paragraphs that are not the handout's."""
    if text.strip() == known.source:
        return Wording("", "")
    stamped = _stamp_of(cell)
    nearby = [other.source for other in homework.handout if other.question == known.question]
    theirs = {*(stamped or "").split(), *(_fingerprint(p) for source in nearby for p in _paragraphs(source))}
    missing = [paragraph for paragraph in _paragraphs(known.source) if paragraph.strip() not in text]
    missing_words = set(_words(" ".join(missing)))
    own, reworded = [], []
    for paragraph in _paragraphs(text):
        if _fingerprint(paragraph) in theirs:
            continue
        words = _words(paragraph)
        shared = sum(word in missing_words for word in words)
        is_alike = len(words) >= REWORDED_WORDS and shared >= REWORDED_SHARE * len(words)
        if stamped is None and (is_alike or not known.source):
            reworded.append(paragraph)
        else:
            own.append(_after_the_question(paragraph, known))
    return Wording("\n\n".join(own), "\n\n".join(reworded))


def without_stamped(cell: Cell, text: str) -> str:
    """For a cell that is like none of the handout's, such as a piece of one that was split."""
    if not (theirs := set((_stamp_of(cell) or "").split())):
        return text
    return "\n\n".join(paragraph for paragraph in _paragraphs(text) if _fingerprint(paragraph) not in theirs)


def _stamp_of(cell: Cell) -> str | None:
    return decoded(cell.metadata, _Metadata, _Metadata()).handout_paragraphs


def _after_the_question(paragraph: str, known: HandoutCell) -> str:
    """An answer may be typed straight after the question's last word. Added rows need their table."""
    for theirs in _paragraphs(known.source):
        if paragraph.startswith(theirs) and not theirs.startswith("|"):
            return paragraph[len(theirs) :].lstrip()
    return paragraph


def _paragraphs(text: str) -> list[str]:
    return [paragraph for paragraph in re.split(r"\n[ \t]*\n", text) if paragraph.strip()]


def _fingerprint(paragraph: str) -> str:
    plain = WORTH.sub(r"\1", " ".join(paragraph.split()))
    return f"{zlib.crc32(plain.encode()):08x}"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _first_line(text: str) -> str:
    return WORTH.sub(r"\1", text.strip().partition("\n")[0].strip())
