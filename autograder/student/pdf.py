"""The PDF of a student's answers, a question per page. What cannot be typeset is shown as plain text."""

import importlib.util
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import typst

from autograder.homework import Homework
from autograder.read.document import Answer, sections
from autograder.student.typeset import HTML_IN_SVG, Typesetter
from autograder.student.typeset_maths import literal

PREAMBLE = Path(__file__).with_name("answers.typ")
RARE_SCRIPT = re.compile("[\u0800-\u1dff\u2c00-\U0001d3ff]")


def make_pdf(homework: Homework, answers: dict[str, Answer]) -> tuple[bytes, list[tuple[str, str]]]:
    """Also returns warnings, each with its question."""
    with tempfile.TemporaryDirectory() as folder:
        document = _Document(Path(folder), homework, answers)
        try:
            pdf = document.compile(document.source(careful=False))
        except RuntimeError:  # typst's errors; find the parts at fault, and keep the rest
            pdf = document.compile(document.source(careful=True))
    return pdf, list(dict.fromkeys(document.warnings))


class _Document:
    def __init__(self, folder: Path, homework: Homework, answers: dict[str, Answer]) -> None:
        self.folder, self.homework, self.answers = folder, homework, answers
        self.warnings: list[tuple[str, str]] = []
        self.fonts = typst.Fonts(font_paths=_matplotlib_fonts())
        self.typesetter = Typesetter(folder)

    def compile(self, body: str) -> bytes:
        main = self.folder / "main.typ"
        main.write_text(
            f"#let title = {literal(self.homework.title)}\n{PREAMBLE.read_text('utf-8')}\n{body}", "utf-8"
        )
        return typst.compile(str(main), root=str(self.folder), font_paths=self.fonts)

    def source(self, careful: bool) -> str:
        lines: list[str] = []
        for question, title, status, answer in sections(self.homework, self.answers):
            start = len(lines)
            lines += [f"question({literal(title)})", *[f"status({literal(status)})"] * bool(status)]
            for part in answer.body:
                lines += self._sound(question, part) if careful else [self.typesetter.code(part)]
            self.warnings += [(question, HTML_IN_SVG)] * any(HTML_IN_SVG in line for line in lines[start:])
            lines += self._exact_text(question, answer)
        return "\n\n".join(f"#{{{line}}}" for line in lines)

    def _sound(self, question: str, part: Element) -> Iterator[str]:
        """The code of `part`, with plain text for the smallest block in it that typst refuses."""
        try:
            self.compile(f"#{{{(code := self.typesetter.code(part))}}}")
        except RuntimeError:
            has_own_text = any((text or "").strip() for text in (part.text, *(child.tail for child in part)))
            if part.tag in ("div", "p") and not has_own_text:
                for child in part:
                    yield from self._sound(question, child)
                return
            yield 'gap("This part could not be typeset.")'
            yield f"as-typed({literal(''.join(part.itertext()))})"
            for image in part.iterfind(".//img"):
                yield from self._sound(question, image)
            self.warnings.append((question, "A part could not be typeset. Look at it in the PDF."))
        else:
            yield code

    def _exact_text(self, question: str, answer: Answer) -> Iterator[str]:
        """No font that pip installs covers every script, so such text also goes in as an attachment."""
        text = "".join(answer.body.itertext())
        if any(letter.isalpha() for letter in RARE_SCRIPT.findall(text)):
            name = literal(f"answer-{question or 'notes'}.txt")
            yield f"pdf.attach({name}, bytes({literal(text)}))"
            advice = "Check that the PDF has a font for your script. The exact text is attached to it."
            self.warnings.append((question, advice))


def _matplotlib_fonts() -> list[Path]:
    """DejaVu adds Arabic, Hebrew and more to typst's own Latin, Greek and Cyrillic."""
    spec = importlib.util.find_spec("matplotlib")
    return [Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"] if spec and spec.origin else []
