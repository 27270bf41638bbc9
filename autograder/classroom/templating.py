"""The templates of every page: those that are written as files, and those that `mark` serves."""

from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

import jinja2

from autograder.judge.wording import printable
from autograder.read.markup import from_text

FOLDER = Path(__file__).with_name("templates")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def shown(number: float | str | None) -> str:
    if number is None or isinstance(number, str):
        return number or "–"
    return f"{round(number, 2):g}"


@lru_cache(maxsize=1000)
def with_formulas(text: str) -> str:
    """A rubric item, as HTML."""
    return ElementTree.tostring(from_text(text), "unicode", "html")


_TEMPLATES.filters.update(g=shown, with_formulas=with_formulas)


def render(template: str, **values: object) -> str:
    return printable(_TEMPLATES.get_template(template).render(values))
