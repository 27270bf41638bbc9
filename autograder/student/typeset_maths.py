"""MathML as typst code. Students' text goes in only as string literals, never as markup."""

import re
from xml.etree.ElementTree import Element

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
TEXT_FACES = {"b": "math.bold", "i": "math.italic", "code": "math.mono"}
INVISIBLE = "\u2061\u2062\u2063"
SCRIPTS = {"msub": "b", "msup": "t", "msubsup": "bt", "munder": "b", "mover": "t", "munderover": "bt"}


def literal(text: str) -> str:
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'


def joined(parts: list[str]) -> str:
    return f"{{{'; '.join(parts)}}}" if parts else "[]"


def coloured(element: Element, code: str) -> str:
    colour = re.search(r"(?<![\w-])color: ?(#[0-9a-fA-F]{6})", element.get("style", ""))
    return f'text(rgb("{colour[1]}"), {code})' if colour else code


def typeset_formula(formula: Element) -> str:
    can_wrap = any(part.tag == "mo" and part.text in ("=", "+", "−") for part in formula)
    if formula.get("display") == "block" or formula.find("mtable[@displaystyle='true']") is not None:
        can_wrap &= all(len("".join(part.itertext())) < 50 for part in formula)
        return f"{'chain' if can_wrap else 'formula'}({_maths(formula)})"
    can_wrap &= all(len("".join(part.itertext())) < 30 for part in formula)
    return f"{'math.equation' if can_wrap else 'unbroken'}({_maths(formula)})"


def _maths(element: Element) -> str:
    code = _token(element) if element.tag in ("mi", "mn", "mo", "mtext") else _layout(element)
    if element.tag in ("mrow", "mfrac") and element.get("displaystyle"):
        code = f"math.{'display' if element.get('displaystyle') == 'true' else 'inline'}({code})"
    return coloured(element, code)


def _layout(element: Element) -> str:
    parts = [_maths(child) for child in element]
    match element.tag, parts:
        case "merror", _:
            return f"text(alarm, {joined(parts)})"
        case "mspace", _:
            width = re.search(r"-?[0-9]+(\.[0-9]+)?(em|pt)", element.get("width") or element.get("style", ""))
            return f"h({width[0]})" if width else "[]"
        case "mfrac", [top, bottom] if element.get("linethickness") == "0":
            return f"math.vec(delim: none, {top}, {bottom})"
        case "mfrac", [top, bottom]:
            return f"math.frac({top}, {bottom})"
        case "msqrt", _:
            return f"math.sqrt({joined(parts)})"
        case "mroot", [radicand, index]:
            return f"math.root({index}, {radicand})"
        case tag, [base, *scripts] if tag in SCRIPTS:
            return _scripted(element, base, scripts)
        case "mmultiscripts", [base, below, above, _, before_below, before_above]:
            return f"math.attach({base}, br: {below}, tr: {above}, bl: {before_below}, tl: {before_above})"
        case "mtable", _:
            return _table(element)
        case "menclose", _ if "strike" in element.get("notation", ""):
            return f"math.cancel({joined(parts)})"
        case "menclose", _:
            return f"framed({joined(parts)})"
        case "mphantom", _:
            return f"hide({joined(parts)})"
        case "mrow", [_, _, *_] if (
            element[0].tag == element[-1].tag == "mo" and "stretchy" not in element[0].attrib
        ):
            return f"math.lr({joined(parts)})"
    return joined(parts)


def _token(element: Element) -> str:
    text = re.sub(f"[{INVISIBLE}\ufe00\ufe01]", "", "".join(element.itertext()))
    if not text:
        return "h(0.17em)" if element.get("lspace") else "[]"
    if element.tag in ("mi", "mo") and len(text) == 1:
        symbol = f"[#symbol({literal(text)})]"
        if size := re.fullmatch(r"[0-9.]+em", element.get("minsize", "")):
            return f"math.stretch({symbol}, size: {size[0]})"
        if element.get("stretchy") == "true" and text in "|‖":
            return f"math.mid({symbol})"
        if text in "|‖" and element.get("stretchy") == "false":  # typst would space it as a relation
            return f'math.class("normal", {symbol})'
        return f"math.upright({symbol})" if element.get("mathvariant") == "normal" else symbol
    if element.tag == "mo" and text[0].isalpha():
        return f"math.op({literal(text)})"
    face = TEXT_FACES.get(element[0].tag if len(element) else "", "math.upright")
    return f"{face}(text({literal(text)}))"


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
        return joined(["; linebreak(); ".join(lines)])
    width = max(map(len, rows), default=0)
    cells = ", ".join(f"({', '.join(row + ['[]'] * (width - len(row)))},)" for row in rows if row)
    styles = [[cell.get("style", "") for cell in row] for row in element if len(row)]
    hlines = [f"{n}," for n, row in enumerate(styles) if "border-top" in row[0]]
    vlines = [
        f"{n},"
        for n, style in enumerate(styles[0] if styles else (), 1)
        if "border-right" in style and n < width
    ]
    options = [
        f"align: {'left' if styles and 'align: left' in styles[0][0] else 'center'}",
        f"augment: (hline: ({''.join(hlines)}), vline: ({''.join(vlines)}))",
    ]
    matrix = f"math.mat(delim: none, column-gap: 1em, {', '.join(options)}, {cells})"
    return f"math.display({matrix})" if element.get("scriptlevel") == "0" else matrix
