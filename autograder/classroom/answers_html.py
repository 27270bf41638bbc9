"""Written answers and figures as HTML in which nothing can run, and which loads nothing."""

import base64
import io
from collections.abc import Iterator
from html import escape
from typing import Any

import nh3
from markdown_it.renderer import RendererHTML

from autograder.judge.wording import printable
from autograder.read.answers import Part
from autograder.read.markup import MATHS_TOKENS, markdown, mathml

MAX_TEXT = 20_000
MAX_PARTS = 20
SMALL_IMAGE_BYTES = 100_000  # larger ones are scaled down, so that a whole class fits in one page
MAX_SVG_BYTES = 2_000_000
MAX_PIXELS = 25_000_000
THUMBNAIL = (900, 900)
MATHML = """math mi mn mo mtext mspace mrow mfrac msqrt mroot msub msup msubsup munder mover munderover mtable
    mtr mtd menclose mphantom mpadded mstyle mmultiscripts mprescripts"""
MATHML_ATTRIBUTES = """display displaystyle scriptlevel stretchy accent accentunder lspace rspace
    linethickness mathvariant width notation movablelimits symmetric form"""
_CLEANER = nh3.Cleaner(
    tags=set(MATHML.split()),
    attributes={"*": set(MATHML_ATTRIBUTES.split()), "mtd": {"style"}},
    filter_style_properties={"justify-items", "text-align", "padding-left", "padding-right"},
)


def answers_html(answers: dict[str, list[Part]]) -> dict[str, str]:
    return {question: printable("".join(_answer(parts))) for question, parts in answers.items()}


def _answer(parts: list[Part]) -> Iterator[str]:
    room = MAX_TEXT
    for part in parts[:MAX_PARTS]:
        if part.kind == "printed":
            yield f"<pre>{escape(part.text)}</pre>"
        elif part.kind == "image":
            yield _image(part.text, part.data)
        else:
            yield _RENDERER.render(markdown.parse(part.text[: max(room, 0)]), markdown.options, {})
            room -= len(part.text)
    if room < 0 or len(parts) > MAX_PARTS:
        yield _omitted("The rest of this answer")


def _omitted(what: str) -> str:
    return f'<p class="quiet">{what} is not shown here. See the notebook.</p>'


def _image(kind: str, data: bytes) -> str:
    """Inside <img>, a browser runs no script of an SVG."""
    if kind == "image/svg+xml" and len(data) > MAX_SVG_BYTES:
        return _omitted("A large figure")
    if kind != "image/svg+xml" and len(data) > SMALL_IMAGE_BYTES:
        from PIL import Image

        try:
            with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF")) as image:
                if image.width * image.height > MAX_PIXELS:
                    return _omitted("A large figure")
                image.thumbnail(THUMBNAIL)
                image.save(small := io.BytesIO(), "WEBP", method=0)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return _omitted("An unreadable figure")
        kind, data = "image/webp", small.getvalue()
    return f'<img alt="figure" loading="lazy" src="data:{kind};base64,{base64.b64encode(data).decode()}">'


def _maths(tokens: Any, index: int, *_: Any) -> str:
    token = tokens[index]
    typeset = mathml(token.content, MATHS_TOKENS[token.type])
    return _CLEANER.clean(typeset) if typeset else f"<code>{escape(token.content)}</code>"


def _picture(tokens: Any, index: int, *_: Any) -> str:
    target = tokens[index].attrs["src"]
    return "" if target.startswith("attachment:") else escape(f"[image: {target[:200]}]")


_RENDERER = RendererHTML()
_rules: dict[str, Any] = _RENDERER.rules
_rules.update(dict.fromkeys(MATHS_TOKENS, _maths), image=_picture, link_close=lambda *_: "")
_rules["link_open"] = lambda tokens, index, *_: escape(f"[link: {tokens[index].attrs['href'][:200]}] ")
