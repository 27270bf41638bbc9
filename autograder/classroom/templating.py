"""The templates of every page: those that are written as files, and those that `mark` serves."""

from pathlib import Path

import jinja2

from autograder.judge.wording import printable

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


_TEMPLATES.filters["g"] = shown


def render(template: str, **values: object) -> str:
    return printable(_TEMPLATES.get_template(template).render(values))
