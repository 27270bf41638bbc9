"""Hands `otter run` over to the engine, and the engine's results back to otter."""

import os
import shutil
from pathlib import Path
from typing import Any

import msgspec
import nbformat
from otter.plugins import AbstractOtterPlugin

from autograder.grade.examiner import Examiner
from autograder.report.results import Results
from autograder.run.launcher import open_launcher


class HandOver(AbstractOtterPlugin):  # type: ignore[misc]
    results: Results

    def before_grading(self, config: Any) -> None:
        root = Path(config.autograder_dir).resolve()
        upload = root / "upload"
        upload.mkdir()
        # otter would import a submitted otter.py and unpickle a submitted .OTTER_LOG, so nothing stays.
        for path in list((root / "submission").iterdir()):
            shutil.move(path, upload)
        _remove_otters_copies(upload, root / "source")
        blank = Path(self.submission_path)
        blank.write_text(nbformat.writes(_blank_notebook()) if blank.suffix == ".ipynb" else "", "utf-8")
        (root / "submission" / "tests").mkdir()
        isolate = os.environ.get("AUTOGRADER_NO_ISOLATION") != "1"
        with open_launcher(secrets=[root]) as launcher:
            self.results = Examiner(root / "source" / "files", launcher, isolate).grade({"upload": upload})

    def before_execution(self, submission: Any) -> Any:
        return _blank_notebook()

    def after_grading(self, results: Any) -> None:
        from autograder.grade.otter_results import fill

        fill(results, self.results, msgspec.to_builtins(self.results))


def _blank_notebook() -> Any:
    return nbformat.v4.new_notebook()  # type: ignore[no-untyped-call]


def _remove_otters_copies(upload: Path, source: Path) -> None:
    """otter has copied the bundle in among the student's files, and a worker must not get it."""
    shutil.rmtree(upload / "tests")
    for path in (source / "files").rglob("*"):
        copy = upload / path.relative_to(source / "files")
        if copy.is_file() and path.is_file():
            copy.unlink()
    (upload / "__init__.py").unlink()
