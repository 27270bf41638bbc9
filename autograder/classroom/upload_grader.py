"""One process's share of a class: grade an upload, unless that is done already, and write its folder."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from autograder.classroom.answers_html import answers_html, unread_html
from autograder.classroom.pages import ANSWERS, RESULTS, write_feedback
from autograder.classroom.uploads import Upload
from autograder.grade.bundle import unpack_bundle
from autograder.grade.examiner import Examiner
from autograder.grade.results import Results, write_results, write_whole
from autograder.read.submission import Submission
from autograder.sandbox.isolation import admit_any, admit_on_own_machine
from autograder.sandbox.launcher import PACKAGE, Launcher

STAMP = ".graded"


class UploadGrader:
    def __init__(
        self, bundle: Path, out: Path, launcher: Launcher, require_isolation: bool, environment: str
    ) -> None:
        """`environment` names the versions of Python and of the packages."""
        admit = admit_on_own_machine if require_isolation else admit_any
        self._examiner = Examiner(unpack_bundle(bundle, launcher.new_folder()), launcher, admit)
        self._homework, self._out = self._examiner.exam.homework, out
        harness = b"".join(path.read_bytes() for path in sorted(PACKAGE.glob("*/*.py")))
        self._version = hashlib.sha256(bundle.read_bytes() + harness + environment.encode()).hexdigest()

    def grade(self, upload: Upload) -> bool:
        """Returns False if an earlier run's results still hold."""
        folder, fingerprint = self._out / upload.name, upload.fingerprint(self._homework.limits)
        stamp = hashlib.sha256(
            ascii((self._version, fingerprint, upload.people, upload.review)).encode()
        ).hexdigest()
        with suppress(OSError):
            is_whole = (folder / RESULTS).exists() and (folder / ANSWERS).exists()
            if fingerprint and is_whole and (folder / STAMP).read_text() == stamp:
                return False
        (folder / STAMP).unlink(missing_ok=True)
        results, answers = self._examine(upload)
        self._write(upload, results, answers)
        if not results.extra_data.faulty:
            write_whole(folder / STAMP, stamp.encode())
        return True

    def give_up(self, upload: Upload) -> None:
        self._write(upload, self._examiner.failure("The process that graded this died twice."), {})

    def _write(self, upload: Upload, results: Results, answers: dict[str, str]) -> None:
        folder = self._out / upload.name
        folder.mkdir(exist_ok=True)
        write_results(results, folder / RESULTS)
        if not answers and results.extra_data.review:
            answers = unread_html(self._homework, results.extra_data.review[-1].partition("\n")[0])
        write_whole(folder / ANSWERS, msgspec.json.encode(answers))
        write_feedback(folder, self._homework, [person.name for person in upload.people], results)

    def _examine(self, upload: Upload) -> tuple[Results, dict[str, str]]:
        answers: dict[str, str] = {}
        review = list(upload.review)

        def keep_answers(submission: Submission) -> None:
            try:
                answers.update(answers_html(submission, self._homework))
            except Exception as error:  # whatever is wrong with them, the code can still be graded
                review.append(f"The written answers could not be read: {error!r}")

        results = self._examiner.grade(upload.sources(), inspect=keep_answers)
        results.extra_data.review += review
        return results, answers
