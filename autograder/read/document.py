"""A notebook's answers, each as one tree of HTML and MathML. The PDF and the pages both draw from it.

A tree loads nothing: its images hold their data, and its links are text.
"""

import binascii
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes
from xml.etree.ElementTree import Element

from msgspec import Raw

from autograder.homework import Homework, Question
from autograder.read.answers import GENERAL, Entry, Kind, file_cells, titles, written_questions
from autograder.read.macros import DEFINING
from autograder.read.markup import element, from_html, from_markdown, gap
from autograder.read.maths import Maths
from autograder.read.notebook import Cell, decoded
from autograder.read.outputs import Output, image_in, read_outputs
from autograder.read.pictures import Pictures

MAX_TEXT = 200_000  # characters that are typed under one question, and as many of its outputs
MAX_PRINTED = 10_000  # characters of one output
DATA_URL = re.compile(
    r"data:image/[\w.+-]{1,20};base64,([A-Za-z0-9+/=]{100,})(?=[\"')>]| +\"|$)", re.MULTILINE
)
INLINE_SVG = re.compile(r"(<svg\b.*?(?:</svg>|\Z))", re.DOTALL)
REMOTE = re.compile(r"(?:https?:|ftp:)?//|mailto:", re.IGNORECASE)

FindFile = Callable[[str], Path | None]  # by its name relative to the notebook, and only within the upload


class Answer:
    def __init__(self) -> None:
        self.body = Element("div")
        self.has_writing = self.has_figure = False
        self.is_blank = True  # what the handout's own cells show is no answer

    def missing(self, asked: set[str]) -> list[str]:
        given = {"answer": self.has_writing, "figure": self.has_figure}
        names = {"answer": "written answer", "figure": "figure"}
        return [names[part] for part in sorted(asked) if not given.get(part, True)]

    def status(self, asked: set[str]) -> str:
        """What the marker reads first, if anything is missing."""
        if asked and self.is_blank:
            return "Blank."
        return " ".join(f"{part.capitalize()} missing." for part in self.missing(asked))

    def problems(self) -> Iterator[str]:
        for part in self.body.iter():
            if part.get("class") == "gap":
                yield part.text or ""
            elif part.get("class") == "broken" or part.tag == "merror":
                yield f"Broken maths is shown as typed: {' '.join(''.join(part.itertext()).split())[:60]}"


def read_document(cells: list[Cell], homework: Homework, find_file: FindFile) -> dict[str, Answer]:
    """Only the questions that have something to show."""
    maths = Maths()
    writers: dict[str, _Writer] = defaultdict(lambda: _Writer(maths, find_file))
    for entry in file_cells(cells, homework):
        writers[entry.question].add(entry)
    for writer in writers.values():
        if writer.answer.is_blank:
            writer.answer.body[:] = [part for part in writer.answer.body if part.get("class") != "given"]
    return {question: writer.answer for question, writer in writers.items() if len(writer.answer.body)}


def read_question(homework: Homework, question: Question) -> Answer:
    """The handout's own words, below its heading."""
    writer = _Writer(Maths(), lambda name: None)
    for cell in (cell for cell in homework.handout if cell.role == "text"):
        text = re.sub(rf"^### {re.escape(question.heading)}.*", "", cell.source)
        kind: Kind = "markdown" if cell.question == question.id else "question"
        writer.add(Entry(question.id, kind, text, Cell("markdown")))
    return writer.answer


def sections(homework: Homework, answers: dict[str, Answer]) -> Iterator[tuple[str, str, str, Answer]]:
    """The id, title, status and answer of each question that asks for something or has something."""
    asked = written_questions(homework)
    for question, title in titles(homework).items():
        if question in asked or question in answers:
            answer = answers.get(question, Answer())
            yield question, title, answer.status(asked.get(question, set())), answer


class _Room:
    """What is left of a question's limits."""

    def __init__(self, holds: str) -> None:
        self.pictures, self._holds, self._characters = Pictures(), holds, MAX_TEXT
        self.is_full = False

    def take(self, text: str) -> str:
        room = max(self._characters, 0)
        self._characters -= len(text) + 20  # so that the number of parts is bounded too
        return text[:room]

    def overflow(self) -> list[Element]:
        """A gap, the first time that something did not fit."""
        if self.is_full or self._characters >= 0:
            return []
        self.is_full = True
        return [gap(f"Further {self._holds} is not shown: the limit is {MAX_TEXT:,} characters a question.")]


class _Writer:
    """Adds to one question's answer, within the limits."""

    def __init__(self, maths: Maths, find_file: FindFile) -> None:
        self.answer = Answer()
        self._maths, self._find_file = maths, find_file
        # Apart, so that a loop that prints or plots cannot crowd out what the student wrote below it.
        self._typed, self._printed = _Room("text"), _Room("output")

    def add(self, entry: Entry) -> None:
        answer, (_, kind, text, cell) = self.answer, entry
        if self._typed.is_full:
            return
        if kind == "question":
            if any(command in text for command in DEFINING):
                from_markdown(self._typed.take(text), self._maths)
        elif kind == "pointer":
            place = f"under {text}" if text != GENERAL else "outside any question"
            answer.body.append(
                gap(f"Text that is headed as the answer to this stands {place}, and is shown there.")
            )
        elif kind == "reworded":
            wording = self._markup(text, self._typed)
            answer.body.append(_folded("The question, in other words than the handout's", wording))
        elif kind == "given":
            if outputs := list(self._outputs(cell)):
                answer.body.append(given := element("div", kind="given"))
                given.extend([element("p", "Output of the handout's own cell", "label"), *outputs])
        else:
            self._add_own(entry)
        answer.body.extend(self._typed.overflow())

    def _add_own(self, entry: Entry) -> None:
        answer, (_, kind, text, cell) = self.answer, entry
        prose: list[Element] = []
        if kind == "markdown":
            prose.append(self._markup(text, self._typed, attachments=cell.attachments))
        elif kind == "typed":
            prose.append(element("pre", self._typed.take(text)))
        elif text.strip():
            answer.body.append(_folded("Code", element("pre", self._typed.take(text))))
        prose, outputs = list(filter(_shows_anything, prose)), list(self._outputs(cell))
        answer.body.extend(prose + outputs)
        has_figure = any(next(part.iter("img"), None) is not None for part in prose + outputs)
        # Debugging prints, tracebacks and what plotting calls return do not make a written answer.
        has_result = (
            kind == "code" and not has_figure and any(part.get("class") != "error" for part in outputs)
        )
        answer.has_writing |= bool(prose) or has_result
        answer.has_figure |= has_figure
        answer.is_blank &= not (
            prose or outputs or kind in ("code", "function")
        )  # comments may be the answer

    def _outputs(self, cell: Cell) -> Iterator[Element]:
        for output in read_outputs(cell):
            if self._printed.is_full:
                return
            yield from filter(_shows_anything, self._output(output))
            yield from self._printed.overflow()

    def _output(self, output: Output) -> Iterator[Element]:
        (form, text), room = output, self._printed
        if form == "gap":
            yield gap(room.take(text))
        elif form == "image":
            figure = element("p", room.take(""))
            figure.append(room.pictures.show("A figure", lambda: _image_bytes(text)))
            yield figure
        elif form in ("html", "markdown", "latex"):
            yield self._markup(escape(text) if form == "latex" else text, room, form == "markdown")
        elif len(text) <= MAX_PRINTED:
            yield element("pre", room.take(text), form)
        else:  # a result is as likely to be printed last as first
            yield element("pre", room.take(text[: MAX_PRINTED // 2]), form)
            yield gap(f"{len(text) - MAX_PRINTED:,} characters of a long output are left out.")
            yield element("pre", room.take(text[-MAX_PRINTED // 2 :]), form)

    def _markup(
        self, text: str, room: _Room, is_markdown: bool = True, attachments: Raw | None = None
    ) -> Element:
        bundles: dict[str, dict[str, Raw]] = decoded(attachments or Raw(), dict[str, dict[str, Raw]], {})
        attached = {unquote(name): image_in(bundle) for name, bundle in bundles.items()}

        def attach(image: re.Match[str]) -> str:
            attached[name := f"pasted-image-{len(attached)}"] = image[1]
            return f"attachment:{name}"

        if not is_markdown:
            text = INLINE_SVG.sub(lambda drawing: f'<img src="{attach(drawing)}">', text)
        text = room.take(DATA_URL.sub(attach, text))
        tree = (from_markdown if is_markdown else from_html)(text, self._maths)
        for part in [*tree.iter("img"), *tree.iter("a")]:
            if part.tag == "a":
                self._spell_out(part)
            else:
                shown = self._linked_picture(part, attached, room.pictures)
                part.tag, part.attrib, part.text = shown.tag, shown.attrib, shown.text
        return tree

    def _linked_picture(self, image: Element, attached: dict[str, str], pictures: Pictures) -> Element:
        address = image.get("src", "").strip()
        name = unquote(address.removeprefix("attachment:"))
        if address.startswith("data:"):
            header, _, data = address.partition(",")
            decode = binascii.a2b_base64 if header.endswith("base64") else bytes
            shown = pictures.show("A pasted image", lambda: decode(unquote_to_bytes(data)))
        elif address.startswith("attachment:"):
            if name not in attached:
                return gap(f"The pasted image {name[:200]} is no longer in its cell. Paste it again.")
            shown = pictures.show("A pasted image", lambda: _image_bytes(attached[name]))
        elif REMOTE.match(address):
            return gap(f"The image at {address[:200]} is not fetched. Paste it into the cell.")
        elif path := self._file(address):
            shown = pictures.show(f"The image {name[:200]}", path.read_bytes)
        else:
            return gap(f"The image {(name or image.get('alt', ''))[:200]} is not among the notebook's files.")
        if shown.tag == "img":
            shown.set("alt", image.get("alt", ""))
            if width := re.fullmatch(r"([1-9][0-9]{1,3})(px)?", image.get("width", "").strip()):
                shown.set("width", width[1])
        return shown

    def _spell_out(self, link: Element) -> None:
        link.tag, address = "span", link.attrib.pop("href", "").strip()
        if not REMOTE.match(address) and self._file(address):
            link.append(gap(f"The linked file {unquote(address)[:200]} is handed in, but not shown here."))
        elif address and address[0] != "#" and unquote(address) != "".join(link.itertext()):
            link.append(element("span", f" ({address[:300]})", "address"))

    def _file(self, address: str) -> Path | None:
        name = unquote(re.split("[?#]", address, maxsplit=1)[0]).replace("\\", "/")
        return self._find_file(name) if name else None


def _folded(label: str, content: Element) -> Element:
    folded = element("details", kind="aside")
    folded.extend([element("summary", label), content])
    return folded


def _image_bytes(stored: str) -> bytes:
    return stored.encode() if stored.lstrip().startswith("<") else binascii.a2b_base64(stored)


def _shows_anything(part: Element) -> bool:
    return any(text.strip() for text in part.itertext()) or next(part.iter("img"), None) is not None
