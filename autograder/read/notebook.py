"""The cells of a notebook or script. Outputs are skipped unparsed, so that large ones cost little."""

import codecs
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from autograder.errors import Refusal

MAX_CELLS = 10_000
MAX_MENDED_VALUES = 2_000_000  # Python's own parser makes an object of each
OLD_OUTPUT_TYPES = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml", "html": "text/html"}
OLD_OUTPUT_TYPES |= {"latex": "text/latex", "text": "text/plain"}


class Cell(Struct):
    """The undecoded fields are views of the file's bytes; an empty one means that the key is absent."""

    cell_type: str
    source: Raw = Raw()
    id: Raw = Raw()
    metadata: Raw = Raw()
    outputs: Raw = Raw()
    attachments: Raw = Raw()

    def text(self) -> str:
        try:
            lines = json.loads(as_text(bytes(self.source)) or '""')
            text = "".join(lines)
        except (TypeError, ValueError, RecursionError):
            raise Refusal("A cell of the notebook holds no text. Save it again from Jupyter.") from None
        return as_text(text.encode(errors="replace"))

    def has_outputs(self) -> bool:
        return b"{" in bytes(memoryview(self.outputs)[:100])


class _Notebook(Struct):
    cells: list[Cell]


def decoded[T](field: Raw, shape: Any, default: T) -> T:
    """One of a cell's undecoded fields, or `default` if it is absent or has another shape."""
    try:
        return msgspec.json.decode(field, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return default


def as_text(data: bytes) -> str:
    return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))


def is_notebook(path: Path) -> bool:
    """Browsers add a second suffix to some downloads."""
    return path.name.lower().endswith((".ipynb", ".ipynb.txt", ".ipynb.json"))


def parse_cells(data: bytes, name: str) -> list[Cell]:
    if data.count(b'"cell_type"') > MAX_CELLS:
        raise Refusal(f"{name} has more than {MAX_CELLS:,} cells.")
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    try:
        return msgspec.json.decode(memoryview(data)[start:], type=_Notebook).cells
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        if sum(map(data.count, b",[{")) <= MAX_MENDED_VALUES:
            with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
                return msgspec.json.decode(_mended(data), type=_Notebook).cells
        raise Refusal(
            f"{name} is not a whole Jupyter notebook in UTF-8 JSON ({error}). "
            "It may be cut off, or another kind of file. Save it again from Jupyter."
        ) from None


def _mended(data: bytes) -> bytes:
    """Jupyter also opens nbformat 3, and JSON with NaN or with half of a surrogate pair."""
    document = json.loads(data.decode("utf-8-sig"), parse_constant=str)
    if "worksheets" in document:
        document = {
            "cells": [_from_nbformat_3(c) for sheet in document["worksheets"] for c in sheet["cells"]]
        }
    return json.dumps(document, ensure_ascii=False, allow_nan=False).encode(errors="replace")


def _from_nbformat_3(cell: dict[str, Any]) -> dict[str, Any]:
    """By hand, since Gradescope and students may not have nbformat."""
    source = cell.get("input", cell.get("source", ""))
    if not isinstance(source, str):  # the earliest files have lines without their ends
        source = ("" if any(line.endswith("\n") for line in source) else "\n").join(source)
    if cell["cell_type"] == "heading":
        return {"cell_type": "markdown", "source": f"{'#' * min(cell.get('level', 1), 6)} {source}"}
    for output in cell.get("outputs", ()):
        output["data"] = {kind: output[key] for key, kind in OLD_OUTPUT_TYPES.items() if key in output}
        if output.get("output_type") == "pyerr":
            output["output_type"] = "error"
    return {"cell_type": cell["cell_type"], "source": source, "outputs": cell.get("outputs", [])}


def read_code(path: Path, code_kb: int) -> dict[int, str]:
    """Code by cell number, counting every cell from 1. A script is one cell, numbered 0."""
    too_long = Refusal(f"{path.name} holds more code than the limit of {code_kb:,} KB.")
    if not is_notebook(path):
        if path.stat().st_size > code_kb * 1024:
            raise too_long
        if (data := path.read_bytes()).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Refusal(f"{path.name} is in UTF-16, which Python cannot run. Save it as UTF-8.")
        return {0: as_text(data)}
    cells = enumerate(parse_cells(path.read_bytes(), path.name), start=1)
    code = {number: cell for number, cell in cells if cell.cell_type == "code"}
    if sum(len(cell.source) for cell in code.values()) > code_kb * 1024:
        raise too_long
    return {number: cell.text() for number, cell in code.items()}
