"""An answer's tree as typst code. Students' text goes in only as string literals, never as markup."""

import base64
import hashlib
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from PIL import Image

from autograder.student.typeset_maths import coloured, joined, literal, typeset_formula

PAGE_POINTS = 480  # the width of the text
PAGE_HEIGHT_POINTS, MAX_PIECES = 620, 30
SMALLEST_POINTS = 7  # of a table's type
HTML_IN_SVG = "An SVG has labels in HTML, which a PDF cannot show. Use a PNG."
BY_TAG = {
    **dict.fromkeys(("em", "i"), "emph({})"),
    **dict.fromkeys(("strong", "b"), "strong({})"),
    **dict.fromkeys(("s", "del", "strike"), "strike({})"),
    **dict.fromkeys(("u", "ins"), "underline({})"),
    **dict.fromkeys(
        ("div", "figure", "figcaption", "details", "dl", "li", "caption"), "block(width: 100%, {})"
    ),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "dt"), "block(sticky: true, strong({}))"),
    **dict.fromkeys(("blockquote", "dd"), "indented({})"),
    "p": "{{parbreak(); {}; parbreak()}}",
    "center": "align(center, {})",
    "summary": "caption({})",
    "mark": "highlight({})",
    "sub": "sub(typographic: false, {})",
    "sup": "super(typographic: false, {})",
    "br": "linebreak()",
    "hr": "line(length: 100%)",
}
BY_CLASS = {
    "gap": "gap({})",
    "label": "caption({})",
    "given": "indented({})",
    "address": "text(9pt, luma(90), {})",
}


class _Cell(NamedTuple):
    element: Element
    x: int
    y: int
    across: int
    down: int


class Typesetter:
    def __init__(self, folder: Path) -> None:
        """Images are written to `folder`."""
        self._folder = folder

    def code(self, element: Element) -> str:
        code = coloured(element, self._unstyled(element))
        is_aligned = "align" in element.attrib and element.tag in ("p", "div", "td", "th")
        return f"align({element.get('align')}, {code})" if is_aligned else code

    def _unstyled(self, element: Element) -> str:
        kind = element.get("class", "")
        match element.tag:
            case "math":
                return typeset_formula(element)
            case "img":
                return self._picture(element)
            case "pre" | "code" | "tt" | "kbd":
                return self._verbatim(element)
            case "ul" | "ol":
                return self._list(element)
            case "table":
                return self._table(element)
        return (BY_CLASS.get(kind) or BY_TAG.get(element.tag, "{}")).format(self._inside(element))

    def _inside(self, element: Element) -> str:
        parts = _words(element.text)
        # Stars in a long line without spaces become emphasis, whose ends are the only places to break it.
        breaks = ["box()"] * bool(element.tag != "div" and re.search(r"\S{70}", "".join(element.itertext())))
        for child in element:
            parts += [*breaks * (child.tag in ("em", "strong")), self.code(child), *_words(child.tail)]
        return joined(parts)

    def _verbatim(self, element: Element) -> str:
        source, kind = literal(_with_line_breaks(element).strip("\n")), element.get("class")
        if element.tag == "pre":
            code = f"as-typed({source}, fill: none)" if kind else f"as-typed({source})"
        else:
            code = f"raw({source})"
        code = f"text(alarm, {code})" if kind in ("error", "broken") else code
        return joined([code, *map(self._picture, element.iter("img"))])

    def _picture(self, image: Element) -> str:
        header, _, data = image.attrib["src"].partition(",")
        suffix, points = re.split("[/+;]", header)[1], 0.75 * int(image.get("width", 0))
        content, pictures = base64.b64decode(data), []
        for piece in _page_high(content, min(points, PAGE_POINTS)) if suffix != "svg" else [content]:
            path = self._folder / f"{hashlib.sha256(piece).hexdigest()}.{suffix}"
            path.write_bytes(piece)
            pictures.append(f"picture({literal(path.name)}, {f'{points}pt' if points else 'auto'})")
        if suffix == "svg" and b"foreignObject" in content:
            pictures.append(f"gap({literal(HTML_IN_SVG)})")
        return joined(["; [ ]; ".join(pictures)])

    def _list(self, element: Element) -> str:
        """HTML allows text and other lists between the items."""
        items = [_words(element.text) if (element.text or "").strip() else []]
        for child in element:
            items += [[]] * (child.tag == "li")
            items[-1] = [*items[-1], self._inside(child) if child.tag == "li" else self.code(child)]
            items[-1] += _words(child.tail)
        before, *listed = map(joined, items)
        opening = "list(" if element.tag == "ul" else f"enum(start: {int(element.get('start', 1))}, "
        return joined([before, f"{opening}{', '.join(listed)})"])

    def _table(self, table: Element) -> str:
        cells = list(_placed([row for group in table if group.tag != "caption" for row in group]))
        widths = [1.0] * max((cell.x + cell.across for cell in cells), default=1)  # in ems
        for cell in cells:
            longest = max(map(len, "".join(cell.element.itertext()).split()), default=0)
            widths[cell.x] = max(widths[cell.x], 1 + 0.6 * min(longest / cell.across, 30))
        parts = [*map(self.code, table.iterfind("caption"))]
        for columns in _bands(widths):
            listed = []
            for element, x, y, across, down in cells:
                if inside := [n for n in range(x, x + across) if n in columns]:
                    body = f"strong({self.code(element)})" if element.tag == "th" else self.code(element)
                    place = f"x: {columns.index(inside[0])}, y: {y}, colspan: {len(inside)}, rowspan: {down}"
                    listed.append(f"table.cell({place}, {body})")
            size = min(10, PAGE_POINTS / sum(widths[x] for x in columns))
            parts.append(f"text({size:.2f}pt, table(columns: {len(columns)}, {', '.join(listed)}))")
        return joined(parts)


def _page_high(content: bytes, points: float) -> Iterator[bytes]:
    """A scan of several pages in one image is cut up, with a little overlap, instead of being shrunk."""
    with Image.open(io.BytesIO(content)) as image:
        rows = round(image.width * PAGE_HEIGHT_POINTS / max(points, 1))
        if image.height <= 2 * rows or image.height > MAX_PIECES * rows:
            yield content
            return
        for top in range(0, image.height, rows - rows // 20):
            piece = image.crop((0, top, image.width, min(top + rows, image.height)))
            piece.save(encoded := io.BytesIO(), image.format)
            yield encoded.getvalue()


def _placed(rows: list[Element]) -> Iterator[_Cell]:
    free_from: dict[int, int] = {}  # by column, the first row that no cell above reaches into
    for y, row in enumerate(rows):
        x = 0
        for element in row:
            while free_from.get(x, 0) > y:
                x += 1
            across, down = int(element.get("colspan", 1)), min(int(element.get("rowspan", 1)), len(rows) - y)
            yield _Cell(element, x, y, across, down)
            free_from.update(dict.fromkeys(range(x, x + across), y + down))
            x += across


def _bands(widths: list[float]) -> Iterator[list[int]]:
    """Columns that fit across a page in legible type. Each band repeats the first, which names the rows."""
    band = [0]
    for x in range(1, len(widths)):
        if sum(widths[n] for n in (*band, x)) * SMALLEST_POINTS > PAGE_POINTS:
            yield band
            band = [0]
        band.append(x)
    yield band


def _words(text: str | None) -> list[str]:
    """Spaces at the ends are typst's own, which vanish at the edge of a block as HTML's do."""
    spaced = re.sub(r"[ \t\r\n]+", " ", text or "")
    words = [f"text({literal(spaced.strip(' '))})"] if spaced.strip(" ") else []
    return ["[ ]"] * spaced.startswith(" ") + words + ["[ ]"] * spaced.endswith(" ")


def _with_line_breaks(element: Element) -> str:
    inner = "".join(_with_line_breaks(child) + (child.tail or "") for child in element)
    return "\n" * (element.tag == "br") + (element.text or "") + inner
