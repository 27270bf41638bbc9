"""Markdown and MathML as typst code. Students' text goes in only as string literals, never as markup."""

import html
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from markdown_it.tree import SyntaxTreeNode

from autograder.read.markup import MATHS_TOKENS, markdown, mathml

WRAPPERS = {
    "em": "emph({})",
    "strong": "strong({})",
    "s": "strike({})",
    "paragraph": "block({})",
    "heading": "block(strong({}))",
    "blockquote": "quote(block: true, {})",
}
ACCENTS = {
    "ˆ": "\u0302",
    "^": "\u0302",
    "˜": "\u0303",
    "~": "\u0303",
    "¯": "\u0304",
    "˙": "\u0307",
    "¨": "\u0308",
    "→": "\u20d7",
}
LINES = {"\u0332", "‾", "_", "\u0305"}
INVISIBLE = "\u2061\u2062\u2063"
SCRIPTS = {"msub": "b", "msup": "t", "msubsup": "bt", "munder": "b", "mover": "t", "munderover": "bt"}


def literal(text: str) -> str:
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


def typeset_markdown(text: str) -> tuple[str, list[str]]:
    """The code, and the formulas that were broken."""
    broken: list[str] = []
    return f"#{{{_node(SyntaxTreeNode(markdown.parse(text)), broken)}}}", broken


def _node(node: SyntaxTreeNode, broken: list[str]) -> str:
    children = [_node(child, broken) for child in node.children]
    match node.type:
        case kind if kind in MATHS_TOKENS:
            if (formula := _formula(node.content, MATHS_TOKENS[kind])) is None:
                broken.append(" ".join(node.content.split()))
            return formula or f"raw({literal(node.content)})"
        case "text":
            return f"text({literal(node.content)})"
        case "softbreak":
            return "[ ]"
        case "hardbreak":
            return "linebreak()"
        case "hr":
            return "line(length: 100%)"
        case "code_inline":
            return f"raw({literal(node.content)})"
        case "fence" | "code_block":
            return f"as-typed({literal(node.content)})"
        case "bullet_list":
            return f"list({', '.join(children)})"
        case "ordered_list":
            return f"enum(start: {int(node.attrs.get('start', 1))}, {', '.join(children)})"
        case "table":
            return f"table(columns: {len(node.children[0].children[0].children)}, {', '.join(children)})"
        case "thead" | "tbody" | "tr":
            return ", ".join(children)
        case "image" | "link":
            target = str(node.attrs.get("src") or node.attrs.get("href"))
            if target.startswith("attachment:"):
                return "[]"  # attachments follow the cell's text
            children.append(f"text({literal(f' ({target[:200]})')})")
    return WRAPPERS.get(node.type, "{}").format(_joined(children))


def _joined(parts: list[str]) -> str:
    return f"{{{'; '.join(parts)}}}" if parts else "[]"


def _formula(latex: str, display: bool) -> str | None:
    if (source := mathml(latex, display)) is None:
        return None
    source = re.sub(r"&(?!lt;|gt;|amp;|quot;)\w+;", lambda entity: html.unescape(entity[0]), source)
    try:
        body = _maths(ElementTree.fromstring(source))
    except (ElementTree.ParseError, RecursionError):
        return None
    return f"formula({body})" if display else f"math.equation({body})"


def _maths(element: Element) -> str:
    parts = [_maths(child) for child in element]
    match element.tag, parts:
        case "mi" | "mn" | "mo" | "mtext", _:
            return _token(element)
        case "mspace", _:
            width = re.fullmatch(r"-?\d+(\.\d+)?(em|pt)", element.get("width", ""))
            return f"h({width[0]})" if width else "[]"
        case "mfrac", [top, bottom] if element.get("linethickness") == "0":
            return f"math.vec(delim: none, {top}, {bottom})"
        case "mfrac", [top, bottom]:
            return f"math.frac({top}, {bottom})"
        case "msqrt", _:
            return f"math.sqrt({_joined(parts)})"
        case "mroot", [radicand, index]:
            return f"math.root({index}, {radicand})"
        case tag, [base, *scripts] if tag in SCRIPTS:
            return _scripted(element, base, scripts)
        case "mtable", _:
            return _table(element)
        case "menclose", _ if "strike" in element.get("notation", ""):
            return f"math.cancel({_joined(parts)})"
        case "menclose", _:
            return f"box(stroke: 0.5pt, inset: 3pt, baseline: 3pt, math.equation({_joined(parts)}))"
        case "mphantom", _:
            return f"hide({_joined(parts)})"
        case "mrow", [_, _, *_] if (
            element[0].tag == element[-1].tag == "mo" and "stretchy" not in element[0].attrib
        ):
            return f"math.lr({_joined(parts)})"
    return _joined(parts)


def _token(element: Element) -> str:
    text = re.sub(f"[{INVISIBLE}\ufe00\ufe01]", "", element.text or "")
    if not text:
        return "h(0.17em)" if element.get("lspace") else "[]"
    if element.tag in ("mi", "mo") and len(text) == 1:
        symbol = f"[#symbol({literal(text)})]"
        return f"math.upright({symbol})" if element.get("mathvariant") == "normal" else symbol
    return f"math.upright(text({literal(text)}))"


def _scripted(element: Element, base: str, scripts: list[str]) -> str:
    mark = element[1].text or ""
    if element.tag in ("mover", "munder"):
        side = element.tag[1:]
        if mark in LINES:
            return f"math.{side}line({base})"
        if mark in ("⏞", "⏟"):
            return f"math.{side}brace({base})"
        if element.get("accent") == "true" and len(mark) == 1:
            return f"math.accent({base}, {literal(ACCENTS.get(mark, mark))})"
    placement = "scripts" if element.tag.startswith("ms") else "limits"
    arguments = ", ".join(
        f"{side}: {script}" for side, script in zip(SCRIPTS[element.tag], scripts, strict=True)
    )
    return f"math.attach(math.{placement}({base}), {arguments})"


def _table(element: Element) -> str:
    rows = [[_maths(cell) for cell in row] for row in element]
    if element.get("displaystyle") == "true":  # aligned equations
        lines = ["; $&$.body; ".join(row) for row in rows]
        return _joined(["; linebreak(); ".join(lines)])
    width = max(map(len, rows), default=0)
    cells = ", ".join(f"({', '.join(row + ['[]'] * (width - len(row)))},)" for row in rows if row)
    is_cases = "left" in element[0][0].get("style", "") if cells and len(element[0]) else False
    return f"math.mat(delim: none, align: {'left' if is_cases else 'center'}, column-gap: 1em, {cells})"
