"""`autograder grade`: every upload, on all cores, then the spreadsheets and the report."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from autograder.classroom.downloads import find_uploads
from autograder.classroom.pages import RESULTS, write_report
from autograder.classroom.pool import Job, grade_all
from autograder.classroom.spreadsheets import write_spreadsheets
from autograder.classroom.uploads import Upload
from autograder.errors import UsageError
from autograder.grade.bundle import read_homework
from autograder.grade.results import read_results
from autograder.homework import Homework
from autograder.judge.wording import printable
from autograder.worker.packages import ENGINE_PACKAGES, installed, package_name

LISTED = 20
MAX_NAMED_SECRETS = 20


class Summary(NamedTuple):
    text: str
    faulty: bool


def grade_class(
    bundle: Path, paths: list[Path], out: Path, jobs: int | None, require_isolation: bool
) -> Summary:
    homework = read_homework(bundle)
    for path in paths:
        if path.resolve() == out.resolve() or path.resolve() in out.resolve().parents:
            raise UsageError(
                f"The results folder {out} lies inside the submission {path}. Choose another --out."
            )
    environment = _environment(homework)
    uploads = find_uploads(paths)
    out.mkdir(parents=True, exist_ok=True)
    # Only a secret among the system's or Python's files needs naming, so one name a folder will do.
    secrets = [bundle, out, *{path if len(paths) <= MAX_NAMED_SECRETS else path.parent for path in paths}]
    graded = grade_all(Job(bundle, out, secrets, require_isolation, environment), uploads, jobs)
    fresh = sum(
        tqdm(
            graded,
            "Grading",
            len(uploads),
            unit=" submissions",
            disable=len(uploads) == 1,
            mininterval=0.1 if sys.stderr.isatty() else 10,
        )
    )
    written = write_spreadsheets(out, homework, uploads)
    write_report(out, homework, uploads)
    return _summary(out, homework, uploads, fresh, [*written, "report.html"])


def _environment(homework: Homework) -> str:
    """What grading runs on. Without one of the homework's packages, right answers would fail."""
    versions = {
        name: found and found.version
        for name, found in installed([*ENGINE_PACKAGES, *homework.packages]).items()
    }
    if missing := [line for line in homework.packages if not versions[package_name(line)]]:
        raise UsageError(
            f"{homework.name} lets answers use {', '.join(missing)}, which this Python lacks. "
            f"Run: pip install {shlex.join(missing)}"
        )
    return repr((sys.version, sorted(versions.items())))


def _summary(out: Path, homework: Homework, uploads: list[Upload], fresh: int, written: list[str]) -> Summary:
    lines, flagged, faulty = [], 0, 0
    for upload in uploads:
        results = read_results(out / upload.name / RESULTS)
        flagged += bool(results.extra_data.review)
        faulty += results.extra_data.faulty
        if len(uploads) <= LISTED:
            reason = "".join(results.extra_data.review[:1]).partition("\n")[0]
            lines.append(
                f"{upload.name}: {results.score:g} / {homework.required_points:g}  {reason}".rstrip()
            )
    lines.append(
        f"Graded {fresh}"
        + f", and kept {len(uploads) - fresh} from an earlier run" * (fresh < len(uploads))
        + "."
    )
    lines += [f"{flagged} to look at: see the report."] * bool(flagged)
    lines += [f"The autograder itself failed on {faulty}, whose scores may be too low."] * bool(faulty)
    lines.append(f"Wrote {', '.join(written)} and a folder for each submission in {out}")
    return Summary(printable("\n".join(lines)), bool(faulty))
