"""Markdown and HTML as a tree of harmless elements, read in JupyterLab's order.

Formulas are taken out, the Markdown is parsed, they are put back, the HTML is sanitised, and only then
are they typeset.
"""

import re
from html import escape
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

import nh3
from markdown_it import MarkdownIt

from autograder.read.delimiters import CLOSERS, IN_MARKDOWN, IN_TEXT, find_formulas
from autograder.read.macros import BrokenLatex
from autograder.read.maths import Maths

MAX_DEPTH = 30  # deeper elements keep their text, and lose their tags
VOID = {"br", "hr", "img", "embed"}
_SHOWN = """a b blockquote br caption center code dd del details div dl dt em figcaption figure font hr i img
    h1 h2 h3 h4 h5 h6 ins kbd li mark ol p pre s small span strike strong sub summary sup tt u ul
    table tbody td tfoot th thead tr"""
SHOWN = set(_SHOWN.split())
EMBEDDED = {
    "video": "A video",
    "audio": "A sound",
    "svg": "A drawing in HTML",
    "canvas": "A drawing made by a script",
    **dict.fromkeys(("iframe", "object", "embed"), "An embedded page"),
}
ATTRIBUTES = {"src", "alt", "href", "width", "start", "colspan", "rowspan", "align", "color", "style"}
PLACEHOLDER = re.compile(r"@@(\d{1,7})@@")

_MARKDOWN = MarkdownIt("js-default", {"html": True})
_MARKDOWN.validateLink = lambda url: True  # type: ignore[method-assign]  # no address is ever followed
_CLEANER = nh3.Cleaner(
    tags=SHOWN | EMBEDDED.keys(),
    clean_content_tags={"script", "style", "button"},
    attributes={"*": ATTRIBUTES},
    url_schemes={"http", "https", "ftp", "mailto", "file", "data", "attachment"},
    link_rel=None,
)


def gap(text: str) -> Element:
    """Stands where something cannot be shown. Export warns of each."""
    return element("span", text, "gap")


def element(tag: str, text: str = "", kind: str = "") -> Element:
    made = Element(tag, {"class": kind} if kind else {})
    made.text = text
    return made


def from_markdown(text: str, maths: Maths) -> Element:
    kept: list[str] = []

    def keep(source: str) -> str:
        kept.append(source)
        return f"@@{len(kept) - 1}@@"

    def prose(part: str) -> str:
        return PLACEHOLDER.sub(lambda lookalike: keep(lookalike[0]), part)

    parts, done = [], 0
    for start, end, opener in find_formulas(text, IN_MARKDOWN):
        formula = text[start:end]
        if opener.startswith("\\\\"):
            formula = formula[1:-3] + formula[-2:]
        elif opener == r"\$" and text[done:start].endswith("\\"):  # \\$ is a dollar sign too
            start -= 1
        parts += [prose(text[done:start]), keep(formula)]
        done = end
    html = _MARKDOWN.render("".join([*parts, prose(text[done:])]))
    originals = {str(number): escape(source) for number, source in enumerate(kept)}
    return from_html(PLACEHOLDER.sub(lambda match: originals.get(match[1], match[0]), html), maths)


def from_text(text: str) -> Element:
    """Nothing in it is markup but its formulas."""
    _typeset(span := element("span", text), Maths())
    return span


def from_html(html: str, maths: Maths) -> Element:
    builder = _TreeBuilder()
    builder.feed(_CLEANER.clean(html))
    builder.close()
    _typeset(builder.root, maths)
    return builder.root


class _TreeBuilder(HTMLParser):
    """For the sanitiser's output, in which every tag is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.root = Element("div")
        self._open = [self.root]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        parent = child = self._open[-1]
        given = {name: value or "" for name, value in attrs}
        if tag in EMBEDDED:
            address = f" ({given['src'][:200]})" if given.get("src", "").startswith("http") else ""
            parent.append(gap(f"{EMBEDDED[tag]}{address} cannot be shown."))
        elif tag in SHOWN and (len(self._open) < MAX_DEPTH or tag in VOID):
            child = SubElement(parent, tag, _harmless(tag, given))
            if tag in ("span", "font", "p", "div") and "line-through" in given.get("style", ""):
                child = SubElement(child, "s")  # what was taken back must not read as the answer
        if tag not in VOID:
            self._open.append(child)

    def handle_endtag(self, tag: str) -> None:
        if tag not in VOID and len(self._open) > 1:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        parent = self._open[-1]
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + data
        else:
            parent.text = (parent.text or "") + data


def _harmless(tag: str, given: dict[str, str]) -> dict[str, str]:
    """The document replaces each `src` and `href`. Nothing else that is kept can name an address."""
    named = {"img": ("src", "alt", "width"), "a": ("href",)}.get(tag, ())
    kept = {name: given[name] for name in named if name in given}
    for name in ("start", "colspan", "rowspan"):
        if re.fullmatch("[0-9]{1,9}" if name == "start" else "[1-9][0-9]?", given.get(name, "")):
            kept[name] = given[name]
    style = dict(re.findall(r"(?<![\w-])([\w-]{1,20}) *: *([^;]*)", given.get("style", "").lower()))
    if tag == "img" and "width" in style:
        kept["width"] = style["width"]
    if (align := style.get("text-align", given.get("align", "")).strip()) in (
        "center",
        "right",
    ) and tag != "img":
        kept["align"] = align
    if colour := _legible(style.get("color", given.get("color", ""))):
        kept["style"] = f"color:{colour}"
    return kept


def _legible(colour: str) -> str | None:
    """Backgrounds are dropped, so pale text would vanish."""
    if not colour:
        return None
    from PIL import ImageColor

    try:
        red, green, blue = (min(part, 255) for part in ImageColor.getrgb(colour.strip())[:3])
    except ValueError:
        return None
    return f"#{red:02x}{green:02x}{blue:02x}" if 0.3 * red + 0.6 * green + 0.1 * blue < 180 else None


def _typeset(parent: Element, maths: Maths) -> None:
    if parent.tag in ("pre", "code"):
        return
    children = list(parent)
    parent.text, parent[:] = _with_formulas(parent.text or "", maths)
    for child in children:
        _typeset(child, maths)
        child.tail, formulas = _with_formulas(child.tail or "", maths)
        parent.extend([child, *formulas])


def _with_formulas(text: str, maths: Maths) -> tuple[str, list[Element]]:
    """The text before the first formula, and the formulas, each with the text after it as its tail."""
    texts, formulas, done = [[""]], [], 0
    for start, end, opener in find_formulas(text, IN_TEXT):
        texts[-1].append(text[done:start])
        done = end
        if opener == r"\$":
            texts[-1].append("$")
            continue
        margin = len(opener) * (opener in CLOSERS)
        try:
            formulas.append(maths.convert(text[start + margin : end - margin], opener not in ("$", r"\(")))
        except BrokenLatex:
            formulas.append(element("code", text[start:end], "broken"))
        texts.append([])
    texts[-1].append(text[done:])
    for formula, after in zip(formulas, texts[1:], strict=True):
        formula.tail = "".join(after)
    return "".join(texts[0]), formulas
