"""`autograder grade`: every upload, on all cores, then the spreadsheets and the report."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing.util import Finalize
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from autograder.errors import UsageError
from autograder.grade.bundle import read_homework
from autograder.grade.desk import Desk
from autograder.grade.downloads import find_uploads
from autograder.grade.uploads import Upload
from autograder.homework import Homework
from autograder.judge.wording import printable
from autograder.report.pages import RESULTS, write_report
from autograder.report.results import read_results
from autograder.report.spreadsheets import write_spreadsheets
from autograder.run.launcher import open_launcher

LISTED = 20


class Summary(NamedTuple):
    text: str
    faulty: bool


class _Job(NamedTuple):
    bundle: Path
    out: Path
    secrets: list[Path]
    require_isolation: bool


def grade_class(
    bundle: Path, paths: list[Path], out: Path, jobs: int | None, require_isolation: bool
) -> Summary:
    homework = read_homework(bundle)
    for path in paths:
        if path.resolve() == out.resolve() or path.resolve() in out.resolve().parents:
            raise UsageError(
                f"The results folder {out} lies inside the submission {path}. Choose another --out."
            )
    uploads = find_uploads(paths)
    out.mkdir(parents=True, exist_ok=True)
    # Only a secret among the system's or Python's files needs naming, so one name a folder will do.
    secrets = [bundle, out, *{path if len(paths) <= LISTED else path.parent for path in paths}]
    job = _Job(bundle, out, secrets, require_isolation)
    graded = _grade_all(job, uploads, min(jobs or _cores(), len(uploads)))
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _grade_all(job: _Job, uploads: list[Upload], processes: int) -> Iterator[bool]:
    if processes == 1:
        with open_launcher(job.secrets) as launcher:
            yield from map(Desk(job.bundle, job.out, launcher, job.require_isolation).grade, uploads)
        return
    with ProcessPoolExecutor(processes, initializer=_follow_parent) as pool:
        try:
            for done in as_completed([pool.submit(_grade_one, job, upload) for upload in uploads]):
                yield done.result()
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()  # each one's nursery then ends its workers, and removes their files
            raise


def _follow_parent() -> None:
    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


_desk: Desk | None = None


def _grade_one(job: _Job, upload: Upload) -> bool:
    global _desk
    if _desk is None:
        launcher = open_launcher(job.secrets)
        Finalize(None, launcher.close, exitpriority=0)
        _desk = Desk(job.bundle, job.out, launcher, job.require_isolation)
    return _desk.grade(upload)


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
