"""All that a student adds under a question reaches the marker, on the page and in the PDF."""

import io
import itertools
import json
import random
import re
import zipfile

import pytest
from bs4 import BeautifulSoup
from PIL import Image
from pypdf import PdfReader

from autograder.build.zips import write_folder
from autograder.read.handout_cells import stamp
from tests.support import ROOT, autograder
from tests.written import (
    Handout,
    code,
    colours,
    displayed,
    encoded,
    image,
    markdown,
    plotted,
    printed,
    raw,
)
from tools.synthetic import RIGHT

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
ERROR = {"output_type": "error", "ename": "ValueError", "evalue": "no such digit", "traceback": []}
EDITORS = pytest.mark.parametrize("dropped", [(), ("id",), ("metadata",), ("id", "metadata")], ids=str)


@pytest.fixture
def handout(student_folder):
    return Handout(student_folder)


def formulas(marked, question):
    return BeautifulSoup(marked.html[question], "html.parser")("math")


# Images


def test_an_image_pasted_in_colab(handout):
    noise = io.BytesIO()
    Image.frombytes("RGB", (400, 400), random.Random(0).randbytes(480_000)).save(noise, "PNG")
    marked = handout.answer(
        "1a", f"Before ![](data:image/png;base64,{encoded(noise.getvalue())}) after"
    ).marked()
    assert [(shown.text, len(shown.images)) for shown in marked.both("1a")] == [("Beforeafter", 1)] * 2


def test_linked_images(handout):
    handout.answer("1a", '![](work.png) <img src="./my%20scans/two.webp" width=90> ![](<three b.BMP>)')
    files = {
        "work.png": image(RED),
        "my scans/two.webp": image(GREEN, "WEBP"),
        "three b.BMP": image(BLUE, "BMP"),
    }
    marked = handout.marked(files)
    assert [colours(shown.images) for shown in marked.both("1a")] == [[RED, GREEN, BLUE]] * 2
    assert not marked.warnings


def test_pasted_images_keep_their_order_and_their_captions(handout):
    source = "First ![](attachment:z.png) second ![](attachment:a.png) end"
    marked = handout.add(
        "1a-answer-1", markdown(source, a=image(GREEN), deleted=image(BLUE), z=image(RED))
    ).marked()
    assert [colours(shown.images) for shown in marked.both("1a")] == [[RED, GREEN]] * 2
    assert re.search("First <img[^>]*> second <img[^>]*> end", marked.html["1a"])


def test_a_phone_photo_is_upright_and_fills_the_page(handout):
    photo, turned = Image.new("RGB", (4000, 3000), BLUE), Image.Exif()
    photo.paste(RED, (0, 2000, 1000, 3000))  # the top left, once it is turned
    turned[0x0112] = 6
    photo.save(data := io.BytesIO(), "JPEG", exif=turned)
    marked = handout.answer("1a", "![](page.jpg)").marked({"page.jpg": data.getvalue()})
    for shown in marked.both("1a"):
        assert colours(shown.images) == [RED] and shown.images[0].size == (1500, 2000)
    heights = []
    PdfReader(io.BytesIO(marked.content)).pages[0].extract_text(
        visitor_operand_before=lambda operator, _, matrix, __: heights.extend(
            matrix[3:4] * (operator == b"Do")
        )
    )
    assert abs(heights[0]) / 72 * 2.54 > 21


def test_nothing_is_taken_from_outside_the_upload(handout, tmp_path):
    (secret := tmp_path / "secret.png").write_bytes(image(RED))
    (handout.folder / "upload").mkdir()
    (handout.folder / "upload/link.png").symlink_to(secret)
    addresses = [secret, secret.as_uri(), "../../secret.png", "link.png", "https://example.invalid/a.png"]
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{secret}"/></svg>'
    handout.answer("1a", " ".join(f"![]({address})" for address in addresses))
    marked = handout.add("1b-answer-1", code("", displayed({"image/svg+xml": svg}))).marked()
    assert [shown.images for shown in marked.both("1a") + marked.both("1b")] == [[]] * 4
    assert [question for question, _ in marked.warnings] == ["1a"] * len(addresses)
    assert marked.shows("1a", "link.png is not among", "example.invalid/a.png is not fetched")


# Maths and HTML


def test_a_formula_on_lines_of_its_own(handout):
    marked = handout.answer(
        "1a", "So\n$$\nV = a\n- b\n=\nc\n$$\nand *then* $x$.\n\n$$\np\n\n- q\n$$"
    ).marked()
    assert [shown.text for shown in marked.both("1a")] == ["SoV=a-b=candthenx.p-q"] * 2
    assert len(formulas(marked, "1a")) == 3 and "<em>then</em>" in marked.html["1a"]


def test_a_bar_in_a_formula_in_a_table(handout):
    marked = handout.answer("1a", "| what | value |\n|-|-|\n| $P(x|y)$ | 0.375 |").marked()
    assert marked.shows("1a", "P(x|y)0.375")


LATEX = {
    r"\begin{aligned} a &= b \\ &= c \end{aligned}": "a=b=c",
    r"\\(x\\) and \\[y\\]": "xandy",
    "$\\newcommand{\\twice}[1]{#1+#1}$\n\n$\\twice{k}$": "k+k",
    r"$\def\a{x}\let\b\a \renewcommand\a[1][z]{#1} \DeclareMathOperator*{\am}{am} \b\a\a[w]\am_i$": "xzwami",
    r"$\big{(} x \big{)}$": "(x)",
    r"$$\begin{equation} x \label{one} \tag{7} \end{equation}$$ by $\eqref{one}$": "x(7)by(7)",
    r"$\text{if $x$ is_odd}$": "ifxis_odd",
    r"$\textbf{bold} \mbox{so} {\rm Var} \operatorname{\mathbb{E}} \color{#f00} y$": "boldsoVarEy",
    r"\begin{eqnarray} a &=& b \\[2pt] c &=& d \end{eqnarray}": "a=bc=d",
    r"$$a = b \\ c = d % not this" + "\n$$": "a=bc=d",
    r"$a$$b$ costs \$5 or \\$6, `$HOME` and `$PATH`": "abcosts$5or$6,$HOMEand$PATH",
}


def test_latex_as_mathjax_reads_it(handout):
    marked = handout.add("1a-answer-1", *(markdown(f"«{source}»") for source in LATEX)).marked()
    assert not marked.warnings
    for shown in marked.both("1a"):
        assert re.findall("«(.*?)»", shown.text) == list(LATEX.values())


TYPESET = [
    r"\hat\theta^\top \bar{x} \tilde y \vec v \dot z \overline{xy} \underbrace{a+b}_{c} \overset{def}{=}",
    r"\sum_{\substack{i=1 \\ i \ne j}}^n \prod_j \int_0^\infty \lim_{n \to 0} \mathop{\arg\max}\limits_y",
    r"\sqrt[3]{x} \binom{n}{k} f''(x) \boxed{x} \cancel{y} \sideset{_a}{^b}\sum",
    r"\begin{cases} 1 & \text{if } x > 0 \\ 0 \end{cases} \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}",
    r"\begin{array}{|c|c|} \hline 1 & 2 \\ \hline 3 \\ \hline \end{array} \begin{matrix} \end{matrix}",
    r"\left\| x \middle| y \right\|_2 \big( \mid \ldots \iff \pmod{3} \mathcal{N} \perp\!\!\!\perp",
    r'\# \$ \% \& \{ \} " \, \quad \color{red} x',
]


def test_common_latex_is_typeset(handout):
    marked = handout.answer("1a", "\n\n".join(f"$${latex}$$ and ${latex}$" for latex in TYPESET)).marked()
    assert not marked.warnings and len(formulas(marked, "1a")) == 2 * len(TYPESET)


def test_a_box_is_drawn_on_the_page(handout, browser):
    page = browser.new_page()
    page.set_content(handout.answer("1a", r"$\boxed{x}$").marked().html["1a"])
    page.add_style_tag(path=ROOT / "autograder/classroom/templates/answer.css")
    assert page.locator("menclose").evaluate("box => getComputedStyle(box).borderTopWidth") == "1px"


def test_html_is_shown_as_jupyter_shows_it(handout):
    source = "H<sub>2</sub>O<br><font color=red>hot</font> <!-- aside --> <table><tr><td>1<td>$x$</table>"
    marked = handout.answer("1a", source + "<script>alert(1)</script><b onclick=alert(2)>end").marked()
    assert [shown.text for shown in marked.both("1a")] == ["H2Ohot1xend"] * 2
    assert "<sub>2</sub>O<br>" in marked.html["1a"] and "color:#ff0000" in marked.html["1a"]
    assert "alert" not in marked.html["1a"]


def test_what_cannot_be_typeset_is_kept_as_typed(handout):
    handout.answer("1a", r"Before $\frac{1}{$ between $\nosuch x$ after $x^2$, and $5.")
    handout.answer("1b", "Привет Γειά naïve 你好，世界")
    handout.answer("2a", typst := '#read("main.typ") #panic() // @x "quoted" \\ ' + "x" * 500 + "END")
    handout.add("2b-answer-1", markdown("![](attachment:a.png) Still here", a=b"not a picture"))
    marked = handout.marked()
    assert marked.shows("1a", "Before", r"$\frac{1}{$", "between", r"\nosuch x", "after x2, and $5.")
    assert marked.shows("1b", "Привет", "naïve") and marked.shows("2a", typst)
    assert marked.shows("2b", "A pasted image could not be read", "Still here")
    assert "你好，世界" in PdfReader(io.BytesIO(marked.content)).attachments["answer-1b.txt"][0].decode()
    assert sorted(question for question, _ in marked.warnings) == ["1a", "1a", "1b", "2b"]


HOSTILE = [
    r"$\def\a#1{\a{#1#1}}\a x$",
    r"$\let\d\def \d\c#1{\c{#1#1}}\c x$",
    "$" + r"\color{red}x" * 400 + "$",
    r"$\def\b{{\b}}\b$",
    "$" + "{" * 400 + "}" * 400 + "$",
    "$" + r"\text{" * 100 + "}" * 100 + "$",
    "${" * 200 + "}" * 200,
    "\\\\( " * 200,
    "<div>" * 200,
    "<ul><li>" * 200,
    "<table><tr><td colspan=999 rowspan=999>x<td>y<tr><td>z</table>",
    "<table></table><ul></ul><ol start=-1>a</ol> @@0@@ @@99999999999999999999@@",
    '<img src="data:image/svg+xml,<svg><bad"> <img> <img src="a%00b"> <font color="rgb(999,0,0)">x</font>',
]


def test_hostile_text_costs_only_itself(handout):
    cells = [cell for n, text in enumerate(HOSTILE) for cell in (markdown(text), markdown(f"kept{n}."))]
    marked = handout.add("1a-answer-1", *cells).marked()
    assert marked.shows("1a", *(f"kept{n}." for n in range(len(HOSTILE))))


def test_limits_leave_a_labelled_gap(handout, monkeypatch):
    monkeypatch.setattr("autograder.read.document.MAX_TEXT", 12_000)
    handout.add(
        "1a-answer-1", code("train()", printed("first\n" + "epoch 1 of many, loss 0.5\n" * 10**5 + "last"))
    )
    handout.answer("1b", "word " * 3000).answer("2a", "![](a.png)" * 101)
    handout.add(
        "2b-answer-1", code("loop()", *[displayed({"text/plain": "a step " * 500})] * 9), markdown("Still")
    )
    marked = handout.marked({"a.png": image(RED)})
    assert marked.shows("2b", "Further output is not shown", "Still")
    assert marked.shows("1a", "first", "characters of a long output are left out", "last")
    assert marked.shows("1b", "Further text is not shown") and marked.shows("2a", "the limit is 100 images")
    assert [question for question, _ in marked.warnings] == ["1a", "1b", "2a", "2b"]


def test_a_figure_that_typst_refuses_costs_only_itself(handout):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="0" height="0"/>'
    handout.answer("1a", f"Before\n\n![](data:image/svg+xml;base64,{encoded(svg.encode())})\n\nafter $x$")
    marked = handout.marked()
    assert marked.pdf["1a"].text == "BeforeThispartcouldnotbetypeset.afterx"
    assert [question for question, _ in marked.warnings] == ["1a"]


# Outputs


def test_outputs_of_every_kind(handout):
    import pandas

    table = pandas.DataFrame({f"column{n}": [n + 0.125] for n in range(20)})
    colab = f"{table._repr_html_()}<button><svg><path/></svg></button><script>convert()</script>"
    outputs = [
        printed("10%\r\x1b[1m100%\x1b[0m done\n"),
        printed("careful", "stderr"),
        displayed({"text/plain": "0.8413"}) | {"output_type": "execute_result"},
        displayed({"text/html": colab, "application/vnd.google.colaboratory.intrinsic+json": {}}),
        displayed({"text/markdown": "**bold** $z$"}),
        displayed({"text/latex": r"$\displaystyle \alpha < 2$"}),
        displayed({"application/json": {"key": 77}}),
        displayed({"text/html": f'<img src="data:image/png;base64,{encoded(image(RED))}">'}),
        ERROR,
    ]
    marked = handout.add("1a-answer-1", code("show_all()", *outputs), raw("*raw* text")).marked()
    assert marked.shows("1a", "show_all()100% done careful 0.8413", "column19", "19.125 bold z α<2", "77")
    assert marked.shows("1a", "ValueError: no such digit *raw* text") and not marked.warnings
    assert [colours(shown.images) for shown in marked.both("1a")] == [[RED]] * 2


@pytest.mark.parametrize(
    "bundle",
    [
        {"application/vnd.plotly.v1+json": {}, "text/html": "<div></div><script>plot()</script>"},
        {"application/vnd.jupyter.widget-view+json": {}},
        {"text/html": '<iframe src="https://example.invalid/map"></iframe>'},
    ],
)
def test_an_interactive_output_leaves_a_gap(handout, bundle):
    marked = handout.add("1c-figure-1", code("plot()", displayed(bundle))).marked()
    assert marked.shows("1c", "Figure missing.", "cannot be shown")
    assert [question for question, _ in marked.warnings] == ["1c"]


def test_an_answer_cell_turned_into_code(handout):
    handout["1a-answer-1"].update(code("**Answer to 1a**\n\nThe mean is a*mu + b*1"))
    assert [shown.text for shown in handout.marked().both("1a")] == ["Themeanisa*mu+b*1"] * 2


# Which question


@EDITORS
def test_an_added_cell_that_starts_like_the_handouts(handout, dropped):
    plot = code("import matplotlib.pyplot as plt\nplt.plot(x)", plotted(image(RED)))
    marked = handout.add("2b-answer-1", plot, markdown("As plotted")).without(*dropped).marked()
    assert marked.mentions("As plotted") == marked.mentions("plt.plot(x)") == {"2b"}
    assert [colours(shown.images) for shown in marked.both("2b")] == [[RED]] * 2


@EDITORS
def test_cells_stay_where_they_stand(handout, dropped):
    handout["1c-figure-1"].update(outputs=[plotted(image(RED))])
    handout.add("2b-answer-1", markdown("### 1a again\nUnder two"), markdown("And more"))
    handout.add(
        "3b-answer-1", handout["1c-figure-1"] | {"outputs": [plotted(image(BLUE))]}, markdown("Copied")
    )
    handout.add("3h-answer-1", markdown("**Answer to 2a** Mislabelled"))
    handout.cells += [markdown("At the end"), markdown("**Answer to 1b** Late")]
    marked = handout.without(*dropped).marked()
    places = {
        "Under two": "2b",
        "And more": "2b",
        "Copied": "3b",
        "Mislabelled": "3h",
        "At the end": "",
        "Late": "1b",
    }
    assert {text: marked.mentions(text) for text in places} == {text: {q} for text, q in places.items()}
    assert [colours(shown.images) for shown in marked.both("1c") + marked.both("3b")] == [[RED]] * 2 + [
        [BLUE]
    ] * 2
    assert marked.shows("2a", "stands under 3h")


@EDITORS
def test_typing_in_the_handouts_own_cells(handout, dropped):
    handout["1a-answer-1"]["source"] = "Typed over the placeholder"
    handout["1b-text-1"]["source"] += "\n\nTyped into the question"
    handout["2a-text-1"]["source"] += " Straight after it"
    handout["2b-check-1"].update(code('grader.check("2b")\nprint(x)', printed("Beside a check")))
    handout["text-1"]["source"] += "\n\nA synthetic student"
    handout.cells.insert(
        0, handout.cells.pop(handout.cells.index(handout.answer("3f", "Moved")["3f-answer-1"]))
    )
    marked = handout.without(*dropped).marked()
    expected = {"1a": "Typedovertheplaceholder", "1b": "Typedintothequestion", "2a": "Straightafterit"}
    for question, text in {**expected, "3f": "Moved", "": "Asyntheticstudent"}.items():
        assert [shown.text for shown in marked.both(question)] == [text] * 2
    assert marked.mentions("Beside a check") == {"2b"}


def test_a_question_that_was_split_to_answer_in_its_middle(handout):
    heading, first, *rest = handout["3b-text-1"]["source"].split("\n\n")
    pieces = [handout["3b-text-1"] | {"source": source, "id": source[:1]} for source in (heading, first)]
    handout["3b-text-1"]["source"] = "\n\n".join(rest)
    marked = handout.add("3a-check-1", *pieces, markdown("In the middle")).marked()
    assert [shown.text for shown in marked.both("3b")] == ["Figuremissing.Inthemiddle"] * 2
    assert "3a" not in marked.page


def test_a_notebook_with_headings_of_its_own(handout):
    handout.cells[:] = [
        markdown("## Question 2a"),
        markdown("Linear"),
        markdown("### Q1a) Mine"),
        raw("Scaled"),
    ]
    marked = handout.marked()
    assert (marked.mentions("Linear"), marked.mentions("Scaled")) == ({"2a"}, {"1a"})


@EDITORS
def test_the_handouts_own_output_is_no_answer(handout, dropped):
    for question in ("3e", "3f"):
        handout[f"{question}-given-1"]["outputs"] = [printed(f"Printed in {question}")]
    marked = handout.without(*dropped).marked()
    assert {shown.text for shown in (*marked.page.values(), *marked.pdf.values())} == {"Blank."}
    assert handout.answer("3f", "Mine").marked().shows("3f", "handout's own cell", "Printed in 3f", "Mine")


def test_a_reworded_handout_is_no_answer(handout):
    """The bundle was built again, with other words, after this notebook was handed out."""
    for name, earlier in {
        "1a-text-1": "\n\nA hint that was withdrawn.",
        "given-1": "\n\nimport gone",
    }.items():
        handout[name]["source"] += earlier
        handout[name]["metadata"] = stamp(handout[name]["source"])
    handout["1a-text-1"]["source"] += "\n\nDerive the mean and the variance: done"
    marked = handout.marked()
    assert [shown.text for shown in marked.both("1a")] == ["Derivethemeanandthevariance:done"] * 2
    assert "" not in marked.page


@pytest.mark.parametrize("dropped", [(), ("id",)], ids=str)
def test_the_first_releases_handout_is_no_answer(handout, dropped):
    """Its cells have no stamp, and those that the build writes itself have changed since."""
    stored = json.loads(zipfile.ZipFile(ROOT / "tests/stored/format-1.zip").read("synthetic.ipynb"))["cells"]
    hand_in = next(cell for cell in stored if "## Hand in" in "".join(cell["source"]))
    for name, cell in {"text-2": stored[1], "given-1": stored[2], "text-6": hand_in}.items():
        assert handout[name]["source"] != "".join(cell["source"])
        handout[name]["source"] = "".join(cell["source"]).replace("tally", "naive-bayes")
    for old, new in {"Show your steps.": "Explain.", "(6 points for": "(5 points for"}.items():
        handout["1b-text-1"]["source"] = handout["1b-text-1"]["source"].replace(old, new)
    marked = handout.without("metadata", *dropped).marked()
    assert marked.shows("1b", "Blank.", "in other words than the handout's")
    assert {shown.text for question, shown in marked.page.items() if question != "1b"} == {"Blank."}


def test_blank_missing_and_unread_differ(handout):
    marked = handout.answer("3b", "No plot, sorry").add("2a-answer-1", code("# by linearity")).marked()
    assert marked.shows("2a", "Written answer missing.", "by linearity")
    assert marked.shows("1a", "Blank.") and marked.shows("3b", "Figure missing.", "sorry")
    page = handout.marked(
        {"scan.pdf": b"%PDF", "final.ipynb": b'{"cells": [', "a.py": RIGHT["predict"].encode()}
    ).page
    assert (
        page["1a"].text.startswith("Couldnotberead:final.ipynb,scan.pdf.") and "Blank" not in page["1a"].text
    )
    assert "sorry" in page["3b"].text


def test_the_report_has_unread_uploads_and_text_outside_the_questions(handout, bundle, tmp_path):
    handout.cells.append(markdown("A last word"))
    write_folder(
        tmp_path, files := {"a.ipynb": handout.content(), "b.pdf": b"%PDF", "c.ipynb": b'{"cells": ['}
    )
    assert autograder("grade", bundle.path, *files, cwd=tmp_path).returncode == 0
    report = BeautifulSoup((tmp_path / "grades/report.html").read_text("utf-8"), "html.parser")
    cards = [card.get_text().partition(".")[0] for card in report.select("#answers-1a .answer")]
    assert cards == ["Blank", "Could not be read", "Could not be read"]
    assert [card.get_text().strip() for card in report.select("#answers- .answer")] == ["A last word"]


def test_prose_in_either_of_two_notebooks_is_shown(handout):
    handout["2a-stub-1"]["source"] = RIGHT["affine_mean"]
    other = handout.answer("1b", "Only in the other").content()
    page = (
        handout.answer("1b", "")
        .answer("1a", "The whole derivation, at length")
        .marked({"a.ipynb": other})
        .page
    )
    assert page["1a"].text == "Thewholederivation,atlength"
    assert page["1b"].text == "Froma.ipynbOnlyintheother"


# Everything at once


def planted_cell(chance, word, number, picture, files):
    """A cell that holds the word and then the number, and perhaps the picture. Says whether it does."""
    text = chance.choice(
        [
            "{} {}",
            "**{}** is\n$$\nx\n- {}\n$$\nso",
            "$\\text{{{}}} = {}$",
            "- {}\n  1. `{}`",
            "| {} | b |\n|-|-|\n| $P(x|y)$ | {} |",
            "<table><tr><td>{}<td><sub>{}</sub></table>",
            "> ### {}\n> {}",
            "```\n{}\n{}\n```",
            "\\begin{{align}} \\mathrm{{{}}} &= {} \\end{{align}}",
            "### 1a {}\n[{}](https://example.invalid)",
            "{} $\\nosuch{{{}}}$",
        ]
    ).format(word, number)
    cell, has_picture = chance.choice(
        [
            (markdown(text), False),
            (raw(text), False),
            (code(f"# {word}", printed(number)), False),
            (code("f()", displayed({"text/markdown": text})), False),
            (code("f()", displayed({"text/html": f"<table><tr><th>{word}<td>{number}</table>"})), False),
            (code("f()", ERROR | {"evalue": f"{word} {number}"}), False),
            (code(f"import matplotlib.pyplot as plt\n{word}({number})", plotted(picture)), True),
            (markdown(f"{text}\n\n![](attachment:a.png)", a=picture), True),
            (markdown(f"![](data:image/png;base64,{encoded(picture)})\n\n{text}"), True),
            (markdown(f'{text}\n\n<img src="{word}.png">'), True),
        ]
    )
    if "<img" in cell["source"]:
        files[f"{word}.png"] = picture
    return cell, has_picture


@pytest.mark.parametrize("seed", range(8))
def test_all_that_is_planted_under_a_question_is_shown_under_it(handout, seed):
    chance, files = random.Random(seed), {}
    palette = chance.sample(list(itertools.product(range(0, 256, 51), repeat=3)), 216)
    texts, pictures = {}, {}
    for known in (cell for cell in handout.homework.handout if cell.question):
        cells = []
        for _ in range(chance.choice([0, 0, 1, 3])):
            word, number = (
                "".join(chance.choices("bcdghkmnpqrsvwz", k=9)),
                str(chance.randrange(10**7, 10**8)),
            )
            cell, has_picture = planted_cell(chance, word, number, image(colour := palette.pop()), files)
            cells.append(cell)
            texts.setdefault(known.question, []).extend([word, number])
            pictures.setdefault(known.question, []).extend([colour] * has_picture)
        handout.add(known.id, *cells)
    marked = handout.without(*chance.sample(["id", "metadata"], seed % 3)).marked(files)
    for question, planted in texts.items():
        assert marked.shows(question, *planted)
        assert {place for text in planted for place in marked.mentions(text)} == {question}
        assert [colours(shown.images) for shown in marked.both(question)] == [pictures[question]] * 2


# Odd places and sizes


def test_a_derivation_in_a_functions_comments(handout):
    handout["1a-stub-1"]["source"] = f"# By linearity the mean is a mu + b\n{RIGHT['affine_moments']}"
    handout["1b-stub-1"]["source"] = RIGHT["standardize"]
    handout["1b-answer-1"]["source"] = handout["1b-answer-1"]["source"].replace("signs.", "signs")
    marked = handout.marked()
    assert marked.shows("1a", "Written answer missing", "By linearity") and marked.shows("1b", "Blank")


def test_a_label_in_another_place_leaves_a_pointer(handout):
    handout.answer("2a", "Mine\n\n**Answer to 2b** Also mine\n\n1. A list\n\n3b) A third")
    handout.cells += [markdown("**3h:** At the end")]
    marked = handout.marked()
    assert marked.shows("2b", "stands under 2a") and marked.shows("3b", "stands under 2a")
    assert marked.mentions("At the end") == {"3h"} and marked.mentions("stands under") == {"2b", "3b"}


@pytest.mark.parametrize(
    "latex, symbols",
    [
        (r"x \not\!\perp\!\!\!\perp y", "⊥y"),
        (r"√2 \left< x \right>", "2⟨x⟩"),
        (r"\begin{aligned}[t] a &= [b] \\ \end{aligned}", "a=[b]"),
        (r"\displaylines{a \\ b} \enclose{box}{c}", "abc"),
    ],
)
def test_more_that_mathjax_forgives(handout, latex, symbols):
    marked = handout.answer("1a", f"$${latex}$$").marked()
    assert not marked.warnings and marked.page["1a"].text.replace("⟂", "⊥").endswith(symbols)
    assert "[t]" not in marked.page["1a"].text


def test_what_is_long_stays_legible_in_the_pdf(handout):
    handout.answer("1a", "$$V" + r" = \frac{a^2}{n} (x - \mu)^2 + b" * 12 + "$$")
    handout.answer("1b", "a*sigma^2+" * 25 + "END").answer("2a", "![](scan.png)")
    marked = handout.marked({"scan.png": image(RED, size=(900, 9000))})
    for page in PdfReader(io.BytesIO(marked.content)).pages[:2]:
        places = []
        page.extract_text(
            visitor_text=lambda text, cm, *_, kept=places: kept.append(cm) if text.strip() else None
        )
        assert min(abs(cm[0]) for cm in places) > 0.99 and max(cm[4] for cm in places) < 560
    assert len(marked.pdf["2a"].images) == 9 and marked.shows("1b", "END")


def test_struck_out_text_and_html_in_an_svg(handout):
    drawing = '<svg width="9" height="9"><foreignObject><p>label</p></foreignObject></svg>'
    handout.answer("1a", '<span style="text-decoration: line-through">No</span> ![](d.svg)')
    marked = handout.marked({"d.svg": drawing.encode()})
    assert "<s>No</s>" in marked.html["1a"] and "labels in HTML" in dict(marked.warnings)["1a"]
