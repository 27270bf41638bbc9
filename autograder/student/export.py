"""Write what a student hands in: a zip for the autograder, and a PDF for the person who marks."""

import importlib.util
import io
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote

from autograder.errors import Refusal
from autograder.homework import Homework
from autograder.judge.verdict import Verdict
from autograder.read.answers import GENERAL_TITLE, written_questions
from autograder.read.document import Answer, read_document
from autograder.read.notebook import parse_cells, read_code
from autograder.read.submission import attempted_functions
from autograder.student import frontend
from autograder.student.dress_rehearsal import differences, public_score, rehearse
from autograder.student.open_notebook import OpenNotebook, not_as_run, open_notebook
from autograder.student.printable_page import make_page
from autograder.student.workfiles import LinkedFiles, files_used

SPARE_NAMES = 9


class Export:
    """The two files, which are written at once, and what there is to say of them."""

    def __init__(self, homework: Homework, folder: Path, notebook: OpenNotebook) -> None:
        self._homework, self._folder, self._notebook = homework, folder, notebook
        self._score = "The trial run of this upload did not finish."
        self.warnings: list[str] = []
        if notebook.may_be_stale:
            self.warnings.append(
                "No save came while export waited, so anything typed since the last one is left out. "
                "Save, and export again."
            )
        if notebook.unsaved:
            self.warnings.append(
                f"Unsaved work: the file differs from the {', '.join(notebook.unsaved)} that you last ran. "
                "Save, and export again."
            )
        cells, linked = parse_cells(notebook.content, notebook.path.name), LinkedFiles(notebook.path.parent)
        code = self._code = [cell.text() for cell in cells if cell.cell_type == "code"]
        answers = read_document(cells, homework, linked.find)
        used = files_used(code, notebook.path, homework)
        self.upload = self._write("submission.zip", self._pack({*linked.names, *used}))
        helpers = [notebook.path.parent / name for name in used if name.endswith((".py", ".ipynb"))]
        helping = [cell for path in helpers for cell in read_code(path, homework.limits.code_kb).values()]
        self.warnings += _unanswered(code, helping, answers, homework)
        self.answers = self._write_answers(answers)

    def _pack(self, names: set[str]) -> bytes:
        path = self._notebook.path
        with zipfile.ZipFile(
            content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as zip_:
            zip_.writestr(path.name, self._notebook.content)
            for name in sorted(names):
                zip_.write(path.parent / name, name)
        return content.getvalue()

    def _write_answers(self, answers: dict[str, Answer]) -> Path:
        problems = [
            (question, problem) for question, answer in answers.items() for problem in answer.problems()
        ]
        if importlib.util.find_spec("typst"):
            from autograder.student.pdf import make_pdf

            content, more = make_pdf(self._homework, answers)
            path, problems = self._write("answers.pdf", content), problems + more
        else:
            path = self._write("answers.html", make_page(self._homework, answers))
            self.warnings.append(
                f"typst is not installed, so open {path.name} in a browser and print it to PDF."
            )
        self.warnings += dict.fromkeys(f"{question or GENERAL_TITLE}: {text}" for question, text in problems)
        return path

    def _write(self, ending: str, content: bytes) -> Path:
        """Windows lets nothing replace a file that another program has open."""
        wanted = self._folder / f"{self._homework.name}-{ending}"
        for path in [wanted, *(wanted.with_stem(f"{wanted.stem}-{n + 2}") for n in range(SPARE_NAMES))]:
            with suppress(PermissionError, IsADirectoryError):
                path.write_bytes(content)
                if path != wanted:
                    self.warnings.append(
                        f"{wanted.name} is open elsewhere, and out of date. Hand in {path.name}."
                    )
                return path
        raise Refusal(f"You may not write to {self._folder}. Move the notebook to a folder of your own.")

    def rehearse(self, handout: Path, live: Callable[[], list[Verdict]]) -> None:
        with frontend.showing({"text/plain": f"Grading {self.upload.name} as the autograder will..."}):
            results = rehearse(handout, self.upload)
            self._score = public_score(results, self._homework)
            self.warnings[:0] = differences(results, live(), self._homework, not_as_run(self._code))

    def show(self) -> None:
        opening = f"Exported {self._notebook.path.name}, {self._notebook.state}."
        files = {
            self.upload: "upload this to the autograder",
            self.answers: "your written answers and figures",
        }
        lines = [self._score, *(f"Warning: {warning}" for warning in self.warnings)]
        links = [f"<li>{_link(path)}: {purpose}</li>" for path, purpose in files.items()]
        rest = [f'<p style="white-space:pre-wrap;margin:.4em 0">{escape(line)}</p>' for line in lines]
        frontend.show(
            "\n".join([opening, *(f"  {path.name}: {purpose}" for path, purpose in files.items()), *lines]),
            f"<p>{escape(opening)}</p><ul>{''.join(links)}</ul>{''.join(rest)}",
        )


def export(
    homework: Homework, handout: Path, folder: Path, chosen: str | None, live: Callable[[], list[Verdict]]
) -> None:
    """`handout` is the unzipped student.zip, `folder` the notebook's. `live` checks the kernel's code."""
    try:
        done = Export(homework, folder, open_notebook(homework, folder, chosen))
    except (Refusal, OSError) as error:
        frontend.show(f"Not exported. {error}", f"<b>Not exported.</b> {escape(str(error))}")
        return
    try:
        done.rehearse(handout, live)
    finally:  # the files are there, even after the stop button
        done.show()
    if "google.colab" in sys.modules:
        from google.colab import files

        for path in (done.upload, done.answers):
            files.download(str(path))


def _link(path: Path) -> str:
    if "google.colab" in sys.modules:  # it serves no files, and downloads them instead
        return escape(path.name)
    return f'<a href="{quote(path.name)}" download="{escape(path.name)}">{escape(path.name)}</a>'


def _unanswered(
    code: list[str], helping: list[str], answers: dict[str, Answer], homework: Homework
) -> Iterator[str]:
    attempted = attempted_functions(code, homework) | attempted_functions(helping, homework)
    asked = written_questions(homework)
    for question in homework.questions:
        missing = [f"code for {name}" for name in question.answers if name not in attempted]
        missing += answers.get(question.id, Answer()).missing(asked.get(question.id, set()))
        if missing:
            name = question.id + " (optional)" * question.optional
            yield f"{name} is unanswered: no {', no '.join(missing)}."
