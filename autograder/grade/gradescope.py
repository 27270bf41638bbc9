"""What run_autograder runs: grade ROOT/submission and write ROOT/results/results.json."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from autograder.sandbox.launcher import Launcher, open_launcher


def main(root: Path) -> None:
    started = time.monotonic()
    private = [root / name for name in ("source", "submission", "results", "submission_metadata.json")]
    for path in private:
        with suppress(OSError):
            path.chmod(path.stat().st_mode & ~0o077)
    with open_launcher(secrets=[root]) as launcher:
        _grade(root, launcher, started)


def _grade(root: Path, launcher: Launcher, started: float) -> None:
    # Imported only now, so that the workers' interpreter starts while this one loads numpy.
    from autograder.grade.bundle import FILES
    from autograder.grade.examiner import Examiner
    from autograder.grade.policy import read_standing
    from autograder.grade.results import Results, write_results

    examiner = Examiner(root / "source" / FILES, launcher, require_isolation=False)
    homework = examiner.exam.homework
    standing = read_standing(root / "submission_metadata.json", homework.policy)

    def save(results: Results) -> None:
        write_results(standing.apply(results), root / "results" / "results.json")

    results = standing.kept_results(homework.name) or examiner.grade(
        {"submission": root / "submission"}, end=started + homework.limits.run_seconds, progress=save
    )
    save(results)
    # Gradescope shows what is printed here to the instructor alone.
    faults = [row.extra_data.fault for row in results.tests if row.extra_data.fault]
    print(f"Isolation: {results.extra_data.isolation}", *results.extra_data.review, *faults, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
    sys.stdout.flush()
    os._exit(0)  # all is written and removed; freeing each object first would only take time
