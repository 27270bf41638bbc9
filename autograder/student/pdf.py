"""The PDF of a student's answers, a question per page. What cannot be typeset is shown as it was typed."""

import importlib.util
import re
import tempfile
from pathlib import Path

import typst

from autograder.homework import Homework
from autograder.read.answers import GENERAL, Part, written_questions
from autograder.student.typeset import literal, typeset_markdown

PREAMBLE = Path(__file__).with_name("answers.typ")
IMAGE_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/svg+xml": "svg"}


def write_pdf(path: Path, homework: Homework, answers: dict[str, list[Part]]) -> list[str]:
    """Returns warnings for the student."""
    with tempfile.TemporaryDirectory() as folder:
        document = _Document(Path(folder), homework, answers)
        try:
            pdf = document.compile(document.source(careful=False))
        except RuntimeError:  # typst's errors; find the parts at fault, and keep the rest
            pdf = document.compile(document.source(careful=True))
    path.write_bytes(pdf)
    return list(dict.fromkeys(document.warnings))


class _Document:
    def __init__(self, folder: Path, homework: Homework, answers: dict[str, list[Part]]) -> None:
        self.folder, self.homework, self.answers = folder, homework, answers
        self.warnings: list[str] = []
        self.fonts = typst.Fonts(font_paths=_matplotlib_fonts())

    def compile(self, body: str) -> bytes:
        main = self.folder / "main.typ"
        main.write_text(
            f"#let title = {literal(self.homework.title)}\n{PREAMBLE.read_text('utf-8')}\n{body}", "utf-8"
        )
        return typst.compile(str(main), root=str(self.folder), font_paths=self.fonts)

    def source(self, careful: bool) -> str:
        written = written_questions(self.homework)
        pages = [(GENERAL, "Notes")] * (GENERAL in self.answers)
        pages += [
            (q.id, f"{q.id}. {q.title}") for q in self.homework.questions if q.id in {*written, *self.answers}
        ]
        lines = []
        for question, heading in pages:
            lines.append(f"#question({literal(heading)})")
            parts = self.answers.get(question, [])
            lines += [self._part(question, index, part, careful) for index, part in enumerate(parts)]
            lines += ["#emph[Not answered.]"] * (not parts)
            self._keep_exact_text(question, parts, lines)
        return "\n\n".join(lines)

    def _part(self, question: str, index: int, part: Part, careful: bool) -> str:
        fallback = f"#as-typed({literal(part.text)})"
        if part.kind == "printed":
            return fallback
        if part.kind == "image":
            name = f"{question}-{index}.{IMAGE_SUFFIXES[part.text]}"
            (self.folder / name).write_bytes(part.data)
            source, fallback = f"#picture({literal(name)})", "#emph[An image here could not be read.]"
        else:
            source, broken = typeset_markdown(part.text)
            self.warnings += [
                f"{question or 'Notes'}: broken maths is shown as typed: {tex[:60]}" for tex in broken
            ]
        try:
            if careful:
                self.compile(source)
        except RuntimeError:
            self.warnings.append(
                f"{question or 'Notes'}: a part could not be typeset. Look at it in the PDF."
            )
            return fallback
        return source

    def _keep_exact_text(self, question: str, parts: list[Part], lines: list[str]) -> None:
        """No font that pip installs covers every script, so such text also goes in as an attachment."""
        text = "\n\n".join(part.text for part in parts if part.kind == "markdown")
        if any(letter.isalpha() for letter in re.findall("[\u0800-\u1dff\u2c00-\U0001d3ff]", text)):
            name = literal(f"answer-{question or 'notes'}.md")
            lines.append(f"#pdf.attach({name}, bytes({literal(text)}))")
            self.warnings.append(
                f"{question or 'Notes'}: check that this computer's fonts show your script in the PDF. "
                "The exact text is attached to the PDF too."
            )


def _matplotlib_fonts() -> list[Path]:
    """DejaVu adds Arabic, Hebrew and more to typst's own Latin, Greek and Cyrillic."""
    spec = importlib.util.find_spec("matplotlib")
    return [Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"] if spec and spec.origin else []
