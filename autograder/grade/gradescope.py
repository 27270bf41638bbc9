"""What run_autograder runs: grade ROOT/submission and write ROOT/results/results.json."""

__lazy_modules__ = ["pathlib", "autograder.sandbox.launcher"]

import gc
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from autograder.sandbox.interpreters import Server
from autograder.sandbox.launcher import Launcher, open_launcher


def main(folder: str, expect_full_marks: bool) -> int:
    started = time.monotonic()
    server = Server() if sys.platform == "linux" else None  # first, since it takes longest to get ready
    root = Path(folder).resolve()
    private = [root / name for name in ("source", "submission", "results", "submission_metadata.json")]
    for path in private:
        with suppress(OSError):
            path.chmod(path.stat().st_mode & ~0o077)
    with open_launcher(secrets=[root], started=server) as launcher:
        failures = _grade(root, launcher, started)
    if expect_full_marks:
        print(*failures[:3] or ["The solution gets full marks."], sep="\n")
    return int(expect_full_marks and bool(failures))


def _grade(root: Path, launcher: Launcher, started: float) -> list[str]:
    """Returns what each failed check says."""
    # Imported only now, so that the workers' interpreter starts while this one loads numpy.
    from autograder.errors import UsageError
    from autograder.grade.bundle import FILES
    from autograder.grade.examiner import open_examiner
    from autograder.grade.policy import read_standing
    from autograder.grade.results import Results, write_results
    from autograder.homework import load_homework
    from autograder.sandbox.isolation import admit_on_gradescope
    from autograder.worker.packages import Environment

    folder = root / "source" / FILES
    homework = load_homework(folder)
    # Where the build tries this script, checks must find no more packages than on Gradescope.
    Environment(homework.packages, homework.importable).enforce()
    examiner = open_examiner(folder, launcher, admit_on_gradescope)
    standing = read_standing(root / "submission_metadata.json", homework, folder)

    def save(results: Results) -> None:
        write_results(standing.apply(results), root / "results" / "results.json")

    try:
        results = standing.kept or examiner.grade(
            {"submission": root / "submission"}, end=started + homework.limits.run_seconds, progress=save
        )
    except UsageError as error:
        results = examiner.failure(str(error))
    save(results)
    # Gradescope shows what is printed here to the instructor alone.
    faults = [row.extra_data.fault for row in results.tests if row.extra_data.fault]
    facts = results.extra_data
    print(f"Isolation: {facts.isolation}", *standing.problems, *facts.review, *faults, sep="\n")
    return [f"{row.name}: {row.output}" for row in results.tests if row.status == "failed"]


if __name__ == "__main__":
    gc.set_threshold(100_000)  # most objects are made by imports, and stay
    code = main(sys.argv[1], expect_full_marks="--expect-full-marks" in sys.argv)
    sys.stdout.flush()
    os._exit(code)  # all is written and removed; freeing each object first would only take time
