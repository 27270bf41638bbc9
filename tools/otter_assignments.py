"""Small synthetic otter assignments, made by otter's own commands, for the tests and the benchmark."""

import json
import pprint
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import dedent
from typing import Any

from autograder.build.zips import write_folder

SET_UP = 'import otter\ngrader = otter.Notebook("hw.ipynb")'


def case(code: str, hidden: bool = False, **options: Any) -> dict[str, Any]:
    return {"code": dedent(code).strip("\n"), "hidden": hidden, **options}


def true(claim: str, hidden: bool = False, **options: Any) -> dict[str, Any]:
    return case(f">>> {claim}\nTrue", hidden, **options)


def doctests(name: str, *cases: dict[str, Any], **options: Any) -> str:
    test = {"name": name, "suites": [{"cases": list(cases), "type": "doctest"}], **options}
    return f"OK_FORMAT = True\ntest = {pprint.pformat(test)}\n"


def functions(name: str, code: str) -> str:
    return f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n{dedent(code)}"


def cell(source: str, kind: str = "code", shows: str = "", **metadata: Any) -> dict[str, Any]:
    made: dict[str, Any] = {"cell_type": kind, "source": dedent(source).strip("\n"), "metadata": metadata}
    result = {
        "output_type": "execute_result",
        "data": {"text/plain": shows},
        "metadata": {},
        "execution_count": 1,
    }
    return {**made, "outputs": [result] * bool(shows), "execution_count": None} if kind == "code" else made


def notebook(cells: Iterable[str | dict[str, Any]], **metadata: Any) -> bytes:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = {
        "cells": [cell(one) if isinstance(one, str) else one for one in cells],
        "metadata": {"kernelspec": kernel, **metadata},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(document).encode()


def generate(
    path: Path,
    tests: Mapping[str, str],
    files: Mapping[str, bytes] | None = None,
    packages: Iterable[str] = (),
    **config: Any,
) -> Path:
    """`tests` are by the name that `grader.check` takes."""
    from otter.generate import main
    from otter.utils import chdir

    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_folder(Path(), {f"tests/{name}.py": text.encode() for name, text in tests.items()})
        write_folder(Path(), dict(files or {}))
        Path("requirements.txt").write_text("\n".join(packages))
        Path("otter_config.json").write_text(json.dumps(config))
        main(output_path=str(path), files=list(files or {}))
    return path
