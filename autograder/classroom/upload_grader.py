"""One process's share of a class: grade an upload, and write its results."""

import re
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import msgspec

from autograder.classroom.answers_html import answers_html, unread_html
from autograder.classroom.attempts import choices
from autograder.classroom.downloads.uploads import File
from autograder.classroom.gradebook.copies import open_copy
from autograder.classroom.gradebook.folder import ANSWERS, RESULTS, SUMMARY
from autograder.classroom.gradebook.summary import digest, summarize
from autograder.errors import Refusal
from autograder.grade.bundle import unpack_bundle
from autograder.grade.examiner import open_examiner
from autograder.grade.results import Results, write_results, write_whole
from autograder.homework import Homework
from autograder.read.submission import Submission
from autograder.read.upload import Source
from autograder.sandbox.isolation import admit_any, admit_on_own_machine
from autograder.sandbox.launcher import Launcher

IMPORTED = re.compile(r"(?m)^[ \t]*(?:lazy +)?(?:import +(\w+)\b[\w., ]*$|from +(\w+)\b[\w.]* +import )")
NEVER_MISSED = {"autograder", "fixtures", "google", "otter"}  # the handout's own, and Colab's


class Task(NamedTuple):
    folder: str
    digest: str
    refusal: str
    stamp: str


class _Graded(NamedTuple):
    results: Results
    answers: dict[str, str]
    file_digest: str = ""  # "" unless a file with answers was graded


class UploadGrader:
    def __init__(self, bundle: Path, out: Path, launcher: Launcher, require_isolation: bool) -> None:
        admit = admit_on_own_machine if require_isolation else admit_any
        self._examiner = open_examiner(unpack_bundle(bundle, launcher.new_folder()), launcher, admit)
        self._homework, self._out = self._examiner.exam.homework, out

    def grade(self, task: Task) -> None:
        def refuse() -> IO[bytes]:
            raise Refusal(task.refusal)

        if task.refusal:
            return self._write(task, self._examine({"upload": File("upload", refuse)}))
        with open_copy(self._out, task.digest) as files:
            self._write(task, self._best_attempt(files))

    def give_up(self, task: Task) -> None:
        self._write(task, _Graded(self._examiner.failure("The process that graded this died twice."), {}))

    def _best_attempt(self, files: list[File]) -> _Graded:
        """An attempt that earns nothing, such as a scratch notebook, does not displace an earlier one."""
        tried = map(self._examine, choices(files))
        together = next(tried)
        if not (together.file_digest or together.results.extra_data.faulty):
            for alone in tried:
                if alone.results.score or alone.results.extra_data.faulty:
                    facts = alone.results.extra_data
                    facts.review.append(
                        f"Of several attempts, {facts.file} is the latest that can be graded."
                    )
                    return alone
        return together

    def _examine(self, sources: Mapping[str, Source]) -> _Graded:
        answers: dict[str, str] = {}
        review, missing, file_digest = list[str](), list[str](), ""

        def inspect(submission: Submission) -> None:
            nonlocal file_digest
            file_digest = digest(submission.path.read_bytes()) if submission.attempted else ""
            review.extend(f"Graded {submission.name}. {doubt}" for doubt in submission.doubts)
            missing.extend(_missing_modules(submission, self._homework))
            try:
                answers.update(answers_html(submission, self._homework))
            except Exception as error:  # whatever is wrong with them, the code can still be graded
                review.append(f"The written answers could not be read: {error!r}")

        results = self._examiner.grade(sources, inspect=inspect)
        if missing and any(row.status == "failed" for row in results.final_rows()):
            review.insert(
                0, f"Imports {', '.join(missing[:5])}, which is neither handed in nor a listed package."
            )
        results.extra_data.review += review
        return _Graded(results, answers, file_digest)

    def _write(self, task: Task, graded: _Graded) -> None:
        folder, (results, answers, file_digest) = self._out / task.folder, graded
        if not answers and results.extra_data.review:
            answers = unread_html(self._homework, results.extra_data.review[-1].partition("\n")[0])
        summary = summarize(results, answers, self._homework, task.digest or task.folder)
        summary.file_digest, summary.stamp = file_digest, task.stamp
        folder.mkdir(exist_ok=True)
        (folder / SUMMARY).unlink(missing_ok=True)
        write_results(results, folder / RESULTS)
        write_whole(folder / ANSWERS, msgspec.json.encode(answers))
        write_whole(folder / SUMMARY, msgspec.json.encode(summary))


def _missing_modules(submission: Submission, homework: Homework) -> list[str]:
    imported = {a or b for code in submission.cells.values() for a, b in IMPORTED.findall(code)}
    own = {PurePosixPath(PurePosixPath(name).parts[0]).stem for name in (*submission.files, *homework.files)}
    unknown = imported - own - NEVER_MISSED - sys.stdlib_module_names - {*homework.modules}
    # A bundle that lists no modules allows all that are installed.
    return sorted(
        name for name in unknown if homework.modules or not (name in sys.modules or find_spec(name))
    )
