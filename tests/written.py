"""Write in a handout as a student does, and read the result as a marker does: on the page and in the PDF."""

import base64
import copy
import io
import json
import re
import unicodedata
from typing import NamedTuple

from bs4 import BeautifulSoup
from PIL import Image
from pypdf import PdfReader

from autograder.build.zips import write_folder
from autograder.classroom.answers_html import answers_html
from autograder.homework import load_homework
from autograder.read.answers import titles
from autograder.read.document import read_document
from autograder.read.notebook import parse_cells
from autograder.read.submission import choose
from autograder.student.pdf import make_pdf
from autograder.student.workfiles import LinkedFiles


def markdown(source, **attached):
    attachments = {f"{name}.png": {"image/png": encoded(data)} for name, data in attached.items()}
    return {"cell_type": "markdown", "metadata": {}, "source": source, "attachments": attachments}


def raw(source):
    return {"cell_type": "raw", "metadata": {}, "source": source}


def code(source, *outputs):
    return {
        "cell_type": "code",
        "metadata": {},
        "source": source,
        "outputs": [*outputs],
        "execution_count": 1,
    }


def printed(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text}


def displayed(bundle):
    return {"output_type": "display_data", "metadata": {}, "data": {"text/plain": "<object>", **bundle}}


def plotted(data):
    return displayed({"image/png": encoded(data)})


def image(colour, kind="PNG", size=(40, 30), **options):
    Image.new("RGB", size, colour).save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


def colours(images):
    """Each one's, to the nearest 51, which forgives what JPEG does to it."""
    return [
        tuple(51 * round(part / 51) for part in found.convert("RGB").getpixel((3, 3))) for found in images
    ]


def squeezed(text):
    """Without spacing, and with the letters of maths as plain ones."""
    return re.sub(r"[\s\u2061-\u2063\ufe00]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")


class Shown(NamedTuple):
    text: str
    images: list


class Marked(NamedTuple):
    page: dict
    pdf: dict
    html: dict
    warnings: list
    content: bytes  # of the PDF

    def both(self, question):
        return [output.get(question, Shown("", [])) for output in (self.page, self.pdf)]

    def shows(self, question, *texts):
        """Whether both outputs have these, in this order."""
        pattern = ".*".join(re.escape(squeezed(text)) for text in texts)
        return all(re.search(pattern, shown.text) for shown in self.both(question))

    def mentions(self, text):
        """The questions under which either output has it."""
        outputs = (self.page, self.pdf)
        return {
            question
            for output in outputs
            for question, shown in output.items()
            if squeezed(text) in shown.text
        }


class Handout:
    def __init__(self, folder):
        self.folder, self.homework = folder, load_homework(folder)
        self.document = json.loads((folder / f"{self.homework.name}.ipynb").read_bytes())
        self.cells = self.document["cells"]
        self._by_id = {cell["id"]: cell for cell in self.cells}
        for cell in self.cells:
            cell["source"] = "".join(cell["source"])

    def __getitem__(self, name):
        return self._by_id[name]

    def add(self, below, *cells):
        position = next(index for index, cell in enumerate(self.cells) if cell is self[below]) + 1
        self.cells[position:position] = copy.deepcopy(cells)
        return self

    def answer(self, question, text):
        self[f"{question}-answer-1"]["source"] = f"**Answer to {question}**\n\n{text}"
        return self

    def without(self, *keys):
        """Some editors drop ids. The first release's notebooks have no metadata."""
        for cell in self.cells:
            cell.update({"metadata": {}} if "metadata" in keys else {})
            cell.pop("id" if "id" in keys else "", None)
        return self

    def content(self):
        return json.dumps(self.document).encode()

    def marked(self, files=None):
        files = {"hw.ipynb": self.content(), **(files or {})}
        write_folder(upload := self.folder / "upload", files)
        html = answers_html(choose(upload, sorted(files), self.homework), self.homework)
        answers = read_document(parse_cells(self.content(), "hw"), self.homework, LinkedFiles(upload).find)
        content, warnings = make_pdf(self.homework, answers)
        warnings += [(question, text) for question, answer in answers.items() for text in answer.problems()]
        page = {question: on_page(text) for question, text in html.items()}
        return Marked(page, in_pdf(content, self.homework), html, warnings, content)


def on_page(html):
    soup = BeautifulSoup(html, "html.parser")
    sources = [found["src"].partition(",") for found in soup("img")]
    images = [
        Image.open(io.BytesIO(base64.b64decode(data))) for kind, _, data in sources if "svg" not in kind
    ]
    return Shown(squeezed(soup.get_text()), images)


def in_pdf(content, homework):
    """By question, as the headings on its pages say."""
    headings = {squeezed(homework.title + title): question for question, title in titles(homework).items()}
    shown = {}
    for page in PdfReader(io.BytesIO(content)).pages:
        text = squeezed(page.extract_text()).removesuffix(str(page.page_number + 1))
        if heading := next(filter(text.startswith, headings), None):
            question = headings[heading]
        text = text.removeprefix(heading or squeezed(homework.title))
        drawn = [operands[0] for operands, operator in page.get_contents().operations if operator == b"Do"]
        before = shown.get(question, Shown("", []))
        shown[question] = Shown(
            before.text + text, before.images + [page.images[name].image for name in drawn]
        )
    return shown
