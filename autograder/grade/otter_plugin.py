"""Hands `otter run` over to the engine, and the engine's results back to otter."""

import json
import shutil
from pathlib import Path
from typing import Any

import msgspec
import nbformat
from otter.plugins import AbstractOtterPlugin
from otter.test_files import TestCase, TestFile
from otter.test_files.abstract_test import TestCaseResult

from autograder.grade.bundle import FILES, FOLDER
from autograder.grade.examiner import open_examiner
from autograder.grade.results import Results, Row
from autograder.sandbox.isolation import admit_on_own_machine
from autograder.sandbox.launcher import open_launcher, remove_folder


class HandOver(AbstractOtterPlugin):  # type: ignore[misc]
    results: Results

    def before_grading(self, config: Any) -> None:
        root = Path(config.autograder_dir).resolve()
        upload = root / "upload"
        upload.mkdir()
        # otter would import a submitted otter.py and unpickle a submitted .OTTER_LOG, so nothing stays.
        for path in list((root / "submission").iterdir()):
            shutil.move(path, upload)
        # otter has copied the bundle in among the student's files, and a worker must not get it.
        remove_folder(upload / FOLDER)
        (upload / "__init__.py").unlink()
        blank = Path(self.submission_path)
        blank.write_text(json.dumps(_blank_notebook()) if blank.suffix == ".ipynb" else "", "utf-8")
        (root / "submission" / "tests").mkdir()
        with open_launcher(secrets=[root]) as launcher:
            self.results = open_examiner(root / "source" / FILES, launcher, admit_on_own_machine).grade(
                {"upload": upload}
            )

    def before_execution(self, submission: Any) -> Any:
        return _blank_notebook()

    def after_grading(self, results: Any) -> None:
        results.clear_results()
        for question in self.results.question_scores():
            rows = [row for row in self.results.final_rows() if row.extra_data.question == question]
            results.results[question] = _GradedQuestion(question, rows)
        # otter's own results.json has a row for each question, and this one has a row for each check.
        results.to_gradescope_dict = _Constant(msgspec.to_builtins(self.results))

    def generate_report(self) -> str:
        scores = [f"{question:6}{score:g}" for question, score in self.results.question_scores().items()]
        return "\n".join([self.results.output, "", *scores])


class _GradedQuestion(TestFile):  # type: ignore[misc]
    def __init__(self, question: str, rows: list[Row]) -> None:
        cases = [TestCase(row.name, "", row.extra_data.hidden, row.max_score, None, None) for row in rows]
        super().__init__(question, "", cases, all_or_nothing=False)
        self.test_case_results = [
            TestCaseResult(case, row.output, row.status == "passed")
            for case, row in zip(cases, rows, strict=True)
        ]

    @classmethod
    def from_file(cls, path: str) -> None:
        raise TypeError("These results come from the engine, not from an otter test file.")

    from_metadata = run = from_file


class _Constant:
    """A function that otter can pickle with its results."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, config: Any) -> Any:
        return self.value


def _blank_notebook() -> Any:
    return nbformat.v4.new_notebook()  # type: ignore[no-untyped-call]
