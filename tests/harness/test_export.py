"""What a student hands in."""

import io
import json
import zipfile

import pytest
from pypdf import PdfReader

from autograder.homework import load_homework
from autograder.read.answers import Part, collect_answers
from autograder.read.notebook import parse_cells
from autograder.student.pdf import write_pdf
from tests.support import FULL_MARKS, run_in_kernel
from tools.synthetic import RIGHT, filled_in


def pages(path):
    return [page.extract_text() for page in PdfReader(path).pages]


def test_a_renamed_notebook_with_a_helper(bundle, student_folder, solution, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "naive-bayes.ipynb")  # as Jupyter leaves it after Save As
    (student_folder / "helpers.py").write_text(RIGHT["affine_mean"])
    content = filled_in(solution, {**RIGHT, "affine_mean": "from helpers import affine_mean"})
    printed = run_in_kernel(student_folder, content, saved_as="my work (2).ipynb")[-1]
    assert "Exported my work (2).ipynb" in printed and "Warning" not in printed
    upload = (student_folder / "naive-bayes-submission.zip").read_bytes()
    assert zipfile.ZipFile(io.BytesIO(upload)).namelist() == ["my work (2).ipynb", "helpers.py"]
    assert bundle.on_gradescope({"upload.zip": upload}).score == FULL_MARKS
    pdf = student_folder / "naive-bayes-answers.pdf"
    titles = [text.split("\n")[1].split(".")[0] for text in pages(pdf)]
    assert titles == ["1a", "1b", "1c", "2a", "2b", "3b", "3c", "3e", "3f", "3g", "3h"]
    assert "Expectation is linear" in pages(pdf)[0] and "\\" not in "".join(pages(pdf))
    assert sum(len(page.images) for page in PdfReader(pdf).pages) == 6


def test_unsaved_and_unanswered_work_is_warned_of(student_folder):
    blank = (student_folder / "naive-bayes.ipynb").read_bytes()
    printed = run_in_kernel(student_folder, blank, RIGHT["affine_mean"], "grader.export()")[-1]
    assert "unsaved work: the file differs from the affine_mean" in printed
    assert "3b is unanswered: no written answer, no figure." in printed


def test_no_answer_is_lost(student_folder):
    answers = {
        "1a": [Part("markdown", r"Before $\frac{1}{$ between $\nosuch x$ after $x^2$, and $5.")],
        "1b": [Part("markdown", "Привет Γειά naïve 你好，世界")],
        "2a": [Part("markdown", '#read("main.typ") #panic() // @x <y> "quoted" \\ `code`')],
        "2b": [Part("image", "image/png", b"not a picture"), Part("markdown", "Still here")],
        "3b": [
            Part(
                "markdown", "| a | b |\n|-|-|\n| one | two |\n\n3. third\n   - inner\n\n" + "x" * 500 + "END"
            )
        ],
    }
    warnings = write_pdf(student_folder / "out.pdf", load_homework(student_folder), answers)
    text = "\n".join(pages(student_folder / "out.pdf"))
    for kept in (
        "Before",
        r"\nosuch x",
        "after",
        "Привет",
        "naïve",
        '#read("main.typ") #panic()',
        "Still here",
        "two",
        "inner",
        "END",
    ):
        assert kept in text
    assert "你好，世界" in PdfReader(student_folder / "out.pdf").attachments["answer-1b.md"][0].decode()
    assert [warning[:2] for warning in warnings] == ["1a", "1a", "1b", "2b"]


FORMULAS = [
    r"\hat\theta^\top \bar{x} \tilde y \vec v \dot z \overline{xy} \underbrace{a+b}_{c} \overset{def}{=}",
    r"\sum_{i=1}^n \prod_j \int_0^\infty \lim_{n \to \infty} \arg\max_y",
    r"\sqrt[3]{x} \binom{n}{k} f'(x) \boxed{x}",
    r"\begin{cases} 1 & \text{if } x > 0 \\ 0 \end{cases} \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}",
    r"\begin{align} a &= b \tag{1} \\ &= c \end{align}",
    r"\begin{eqnarray} a &=& b \end{eqnarray}",
    r"a = b \\ c = d",
    r"\left\| x \right\|_2 \big( \mid \mbox{so} {\rm Var} \mathcal{N}",
    r'\# \$ \% \& \{ \} " \, \quad \color{red} x',
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_common_latex_is_typeset(student_folder, formula):
    answers = {"1a": [Part("markdown", f"$${formula}$$\n\nand ${formula}$")]}
    assert write_pdf(student_folder / "out.pdf", load_homework(student_folder), answers) == []


def test_answers_are_found_without_cell_ids_and_in_added_cells(student_folder):
    document = json.loads((student_folder / "naive-bayes.ipynb").read_bytes())
    cells = {cell.pop("id"): cell for cell in document["cells"]}
    cells["1a-answer-1"]["source"] = "Typed over the placeholder"
    cells["1b-text-1"]["source"].append("\n\nTyped into the question")
    document["cells"].insert(
        document["cells"].index(cells["2a-stub-1"]), {"cell_type": "markdown", "source": "A cell of my own"}
    )
    document["cells"].insert(0, {"cell_type": "markdown", "source": "**Answer to 3b** Moved to the top"})
    answers = collect_answers(parse_cells(json.dumps(document).encode(), "hw"), load_homework(student_folder))
    assert {question: [part.text for part in parts] for question, parts in answers.items()} == {
        "1a": ["Typed over the placeholder"],
        "1b": ["Typed into the question"],
        "2a": ["A cell of my own"],
        "3b": ["Moved to the top"],
    }
