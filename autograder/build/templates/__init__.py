"""The fixed texts and scripts of a bundle."""

from pathlib import Path

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
)


def template(file: str, /, **values: object) -> str:
    return _TEMPLATES.get_template(file).render(values)
