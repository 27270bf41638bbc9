"""Try a built zip as Gradescope would, and put it in place."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from autograder.build.contents import Files
from autograder.build.pins import Pins
from autograder.build.zips import write_folder
from autograder.errors import BuildFailed
from autograder.grade.bundle import unpack_bundle
from autograder.grade.results import Results, read_results
from autograder.homework import Homework
from autograder.sandbox.isolation import OVERRIDE

GRADESCOPE_SECONDS, SPARE_SECONDS = 600, 30


def remarks_on_gradescope(homework: Homework, pins: Pins, wanted_python: str) -> Iterator[str]:
    seconds, python = homework.limits.run_seconds, pins.python
    if python != wanted_python:
        yield f"The autograder does not run on Python {wanted_python}, so Gradescope will use {python}."
    if seconds > GRADESCOPE_SECONDS - SPARE_SECONDS:
        minutes = math.ceil((seconds + SPARE_SECONDS) / 60)
        yield (
            f"run_seconds is {seconds:g}, but by default Gradescope ends a run after {GRADESCOPE_SECONDS} "
            f"seconds and discards its results. Set its autograder timeout to {minutes} minutes or more."
        )
    if unpinned := ", ".join(pins.unpinned):
        yield f"Not made for Python {python}, so Gradescope will install another version: {unpinned}."


def trial(bundle: Path, upload: Files, root: Path) -> Results:
    """Grade as Gradescope does, with the zip's own copy of the harness."""
    folder = unpack_bundle(bundle, root / "source")
    write_folder(root / "submission", upload)
    (root / "results").mkdir()
    command = [sys.executable, "-m", "autograder.grade.gradescope", str(root)]
    run = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, OVERRIDE: "1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if run.returncode:
        raise BuildFailed(
            "The built zip cannot grade. Does the YAML list every fixture and package that the checks use?\n"
            + run.stderr[-1500:]
        )
    return read_results(root / "results" / "results.json")


def require_verdicts(what: str, results: Results, status: str) -> None:
    wrong = [row for row in results.final_rows() if row.status != status or row.extra_data.fault]
    if wrong or results.extra_data.faulty:
        rows = [f"{row.name}: {row.status}. {row.extra_data.fault or row.output}" for row in wrong[:3]]
        lines = [f"With the built zip, the {what} scores {results.score:g}.", results.output, *rows]
        raise BuildFailed("\n".join([*lines, *results.extra_data.review]))


def put_in_place(made: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Copied beside the target first, since only a rename within one disk happens in one step.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".building-") as beside:
        ready = shutil.copytree(made, Path(beside, target.name))
        if not target.exists():
            os.rename(ready, target)
            return
        for file in ready.iterdir():
            os.replace(file, target / file.name)
