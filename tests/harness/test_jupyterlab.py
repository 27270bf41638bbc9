"""A student's whole way in a real JupyterLab, which is also the oracle for how Markdown reads."""

import json
import re
import shutil
import zipfile

import pytest
from bs4 import BeautifulSoup

from autograder.grade.results import read_results
from tests.jupyterlab import Notebook, serve
from tests.support import autograder, unzip, wait_until
from tests.written import Handout, code, colours, encoded, image, in_pdf, markdown, on_page, squeezed
from tools.synthetic import RIGHT, with_body

PASTE = """(editor, data) => {
  const clipboardData = new DataTransfer();
  const bytes = Uint8Array.from(atob(data), letter => letter.charCodeAt(0));
  clipboardData.items.add(new File([bytes], "image.png", {type: "image/png"}));
  editor.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""
# Each formula as «its symbols», from the MathML that MathJax keeps for screen readers.
AS_READ = """cell => {
  const copy = cell.cloneNode(true);
  copy.querySelectorAll(".jp-InternalAnchorLink").forEach(anchor => anchor.remove());
  for (const formula of copy.querySelectorAll("mjx-container"))
    formula.replaceWith(`«${formula.querySelector("math").textContent}»`);
  return copy.textContent;
}"""
LINES_OF_NUMBERS = """message => {
  const texts = document.createTreeWalker(message, NodeFilter.SHOW_TEXT), lines = [], range = new Range();
  for (let text; (text = texts.nextNode()); )
    for (const number of text.data.matchAll(/-?\\d[\\d.e-]+/g)) {
      range.setStart(text, number.index);
      range.setEnd(text, number.index + number[0].length);
      for (let width = 200; width < 300; width += 7) {
        message.style.width = `${width}px`;
        lines.push(range.getClientRects().length);
      }
    }
  return lines;
}"""
MARKDOWN = [
    "So\n$$\nV = a\n- b\n=\nc\n$$\nand *then* $a*b*c$ or $x_1$ and $y_1$",
    "| what | value |\n|-|-|\n| $P(x|y)$ | 0.375 |",
    r"\begin{aligned} a &= b \\ &= \big{(} c \big{)} \end{aligned}",
    r"\\(x\\) \\[y\\] \(z\) \\$5 and \\$6 `$a` `$b` $a$$b$ $1 < 2 > 0$ @@0@@",
    "$\\newcommand{\\twice}[1]{#1+#1}$\n\n$\\twice{k} \\text{ if $x$} \\boxed{y}$",
    "costs $5\n\nor $6, *really*\n\n```\n$x$\n```\n\n    $y$",
    "H<sub>2</sub>O<br><font color=red>hot</font> <!-- aside --> <table><tr><td>1<td>$x$</table>",
    "<div>$x$ *not emphasis*</div>\n\n1. one\n   - two &amp; ~~three~~\n\n> four<script>five</script> <six>",
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    with serve(root, tmp_path_factory.mktemp("private")) as server:
        yield root, server


def test_markdown_reads_as_in_jupyterlab(lab, browser, student_folder):
    root, server = lab
    handout = Handout(student_folder)
    cells = [markdown(source) for source in MARKDOWN]
    (root / "oracle.ipynb").write_text(json.dumps({**handout.document, "cells": cells, "nbformat_minor": 4}))
    notebook = Notebook(browser, server, "oracle.ipynb")
    for cell in notebook.cells.all()[:5]:
        cell.locator("mjx-container").first.wait_for(state="attached")
    notebook.cells.nth(len(cells) - 1).locator("mjx-container").wait_for(state="attached")
    theirs = [cell.evaluate(AS_READ) for cell in notebook.cells.locator(".jp-RenderedMarkdown").all()]
    notebook.page.close()
    soup = BeautifulSoup(handout.add("1a-answer-1", *cells).marked().html["1a"], "html.parser")
    for formula in soup("math"):
        formula.replace_with(f"«{formula.get_text()}»")
    assert [squeezed(part.get_text()) for part in soup.div.children] == list(map(squeezed, theirs))


def test_solve_check_write_paste_export_and_grade(lab, browser, dist, bundle, tmp_path):
    root, server = lab
    folder = unzip(dist / "naive-bayes/student.zip", root / "hw")
    handout = Handout(folder)
    notebook = Notebook(browser, server, "hw/naive-bayes.ipynb")
    page = notebook.page

    def cell(name):
        return notebook.cells.nth(handout.cells.index(handout[name]))

    notebook.wait_for_kernel()
    notebook.type_into(cell("2a-stub-1"), RIGHT["affine_mean"])
    for name in ("given-1", "given-2", "2a-stub-1"):
        notebook.run(cell(name))
    notebook.run(cell("2a-check-1")).get_by_text(re.compile(r"(\d) of \1 public checks pass")).wait_for()

    page.keyboard.press("Control+s")
    wait_until(lambda: b"A @ mean + A @ c" in (folder / "naive-bayes.ipynb").read_bytes())
    shutil.copy(folder / "naive-bayes.ipynb", folder / "naive-bayes-Copy1.ipynb")
    notebook.type_into(cell("2a-answer-1"), "Never saved by hand:\n$$\nA\\mu\n- c\n$$\n")
    cell("2a-answer-1").locator(".cm-content").evaluate(PASTE, encoded(image("blue")))
    cell("2a-answer-1").get_by_text("attachment:").wait_for()

    receipt = notebook.run(notebook.cells.nth(len(handout.cells) - 1))
    receipt.get_by_text("Exported naive-bayes.ipynb, saved just now.").wait_for()
    assert "Unsaved" not in receipt.inner_text() and "2a is unanswered" not in receipt.inner_text()
    assert "This upload gets 2 of the 29 public points." in receipt.inner_text()
    for name in ("naive-bayes-submission.zip", "naive-bayes-answers.pdf"):
        with page.expect_download() as download:
            receipt.get_by_role("link", name=name).click()
        download.value.save_as(tmp_path / name)
    page.close()

    upload = tmp_path / "naive-bayes-submission.zip"
    assert zipfile.ZipFile(upload).namelist() == ["naive-bayes.ipynb"]
    assert autograder("grade", bundle.path, upload, "--out", tmp_path / "out").returncode == 0
    assert read_results(next(tmp_path.glob("out/*/results.json"))).score == 8
    report = BeautifulSoup((tmp_path / "out/report.html").read_text("utf-8"), "html.parser")
    pdf = in_pdf((tmp_path / "naive-bayes-answers.pdf").read_bytes(), handout.homework)
    for shown in (on_page(str(report.select_one("#answers-2a .answer"))), pdf["2a"]):
        assert (shown.text, colours(shown.images)) == ("Neversavedbyhand:Aμ-c", [(0, 0, 255)])
    assert "" not in pdf


def test_export_saves_its_own_notebook_while_another_is_in_front(lab, browser, dist):
    root, server = lab
    handout = Handout(folder := unzip(dist / "naive-bayes/student.zip", root / "tabs"))
    waiting = "open('waiting', 'w')\nwhile not os.path.exists('go'): __import__('time').sleep(0.1)"
    handout.cells[-2:-1] = [code(waiting) | {"id": "wait"}]
    for name in ("mine.ipynb", "backup.ipynb"):
        (folder / name).write_bytes(handout.content())
    notebook = Notebook(browser, server, "tabs/mine.ipynb")
    notebook.wait_for_kernel()
    notebook.type_into(notebook.cells.nth(handout.cells.index(handout["1a-answer-1"])), "Not saved by hand")
    notebook.menu("Run", "Run All Cells")
    wait_until((folder / "waiting").exists)
    notebook.page.locator(".jp-DirListing-item", has_text="backup.ipynb").dblclick()
    notebook.page.locator(".lm-TabBar-tab.jp-mod-current", has_text="backup.ipynb").wait_for()
    notebook.page.mouse.click(700, 400)
    (folder / "go").touch()
    wait_until((folder / "naive-bayes-answers.pdf").exists)
    notebook.page.close()
    assert b"Not saved by hand" in zipfile.ZipFile(folder / "naive-bayes-submission.zip").read("mine.ipynb")


def test_the_stop_button_and_a_narrow_window(lab, browser, dist):
    root, server = lab
    handout = Handout(unzip(dist / "naive-bayes/student.zip", root / "stop"))
    looping = with_body("affine_mean", "open('started', 'w').close()\nwhile True: pass")
    numbers = with_body("num_parameters", "raise ValueError(' '.join(['-1.23456e-07', '-0.788457'] * 7))")
    handout.cells[:] = [code(f"{handout['given-1']['source']}\n{looping}\n{numbers}")]
    handout.cells += [code('grader.check("3a")'), code('grader.check("2a")'), code("open('went on', 'w')")]
    (root / "stop/a.ipynb").write_text(json.dumps({**handout.document, "nbformat_minor": 4}))
    notebook = Notebook(browser, server, "stop/a.ipynb")
    notebook.wait_for_kernel()
    notebook.menu("Run", "Run All Cells")
    wait_until((root / "stop/started").exists)
    notebook.menu("Kernel", "Interrupt Kernel")
    output = notebook.cells.nth(2).locator(".jp-OutputArea-output")
    output.get_by_text("Stopped").wait_for()
    assert output.text_content().strip() == "Stopped in affine_mean, at: while True: pass"
    notebook.wait_for_kernel()
    assert not (root / "stop/went on").exists()
    message = notebook.cells.nth(1).locator("pre", has_text="-0.788457").first
    message.scroll_into_view_if_needed()
    assert set(message.evaluate(LINES_OF_NUMBERS)) == {1}
    notebook.page.close()
