"""A code cell's outputs, each in the form that JupyterLab would choose, if that form can be printed."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import msgspec
from msgspec import Raw, Struct

from autograder.read.notebook import Cell, decoded

OURS = "autograder"  # in the metadata of what `grader` displays, which is no part of an answer
IMAGE_TYPES = ("image/svg+xml", "image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp")
INTERACTIVE = re.compile(
    r"javascript|application/pdf|^video/|vnd\.(?!google\.colab|code\.notebook|microsoft)"
)
ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

Form = Literal["html", "markdown", "latex", "image", "printed", "error", "gap"]


class Output(NamedTuple):
    form: Form
    text: str  # for an image, base64 or SVG


class _Stored(Struct):
    output_type: str = ""
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Raw] = {}
    metadata: dict[str, Raw] = {}
    ename: str = ""
    evalue: str = ""


def read_outputs(cell: Cell) -> Iterator[Output]:
    stored = (decoded(raw, _Stored, _Stored()) for raw in decoded(cell.outputs, list[Raw], list[Raw]()))
    for (kind, _), outputs in groupby(stored, key=lambda output: (output.output_type, output.name)):
        if kind == "stream":
            yield Output("printed", _on_a_terminal("".join(_whole(output.text) for output in outputs)))
            continue
        for output in outputs:
            if kind == "error":
                yield Output("error", _on_a_terminal(f"{output.ename}: {output.evalue}"))
            elif not output.data and not kind:
                yield Output("gap", "An output could not be read.")
            elif OURS not in output.metadata:
                yield from _richest(output.data)


def image_in(bundle: dict[str, Raw]) -> str:
    return next((_text(bundle, kind) for kind in IMAGE_TYPES if kind in bundle), "")


def _richest(bundle: dict[str, Raw]) -> Iterator[Output]:
    html = _text(bundle, "text/html")
    # Colab adds scripts to every table, which reads well without them.
    needs_script = "<script" in html and "<table" not in html
    is_interactive = needs_script or any(map(INTERACTIVE.search, bundle))
    if html and not needs_script and not (is_interactive and image_in(bundle)):
        yield Output("html", html)
    elif markdown := _text(bundle, "text/markdown"):
        yield Output("markdown", markdown)
    elif latex := _text(bundle, "text/latex"):
        yield Output("latex", latex)
    elif image := image_in(bundle):
        yield Output("image", image)
    elif "application/json" in bundle and not is_interactive:
        yield Output(
            "printed", msgspec.json.format(bytes(bundle["application/json"])).decode(errors="replace")
        )
    else:
        if is_interactive or (bundle and "text/plain" not in bundle):
            yield Output(
                "gap", "An interactive or embedded output cannot be shown. Use a plain figure or text."
            )
        yield Output("printed", _on_a_terminal(_text(bundle, "text/plain")))


def _text(bundle: dict[str, Raw], kind: str) -> str:
    return _whole(decoded(bundle[kind], str | list[str], "")) if kind in bundle else ""


def _whole(text: str | list[str]) -> str:
    return text if isinstance(text, str) else "".join(text)


def _on_a_terminal(text: str) -> str:
    """Without colours, and with only the last state of a progress bar."""
    text = ESCAPE_CODE.sub("", text).replace("\b", "")
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return text.rstrip()
