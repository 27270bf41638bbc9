"""The arguments of `autograder grade`. This imports little, so that workers can start before the rest."""

from pathlib import Path
from typing import NamedTuple

from autograder.errors import UsageError

MAX_NAMED_SECRETS = 20


class Request(NamedTuple):
    bundle: Path
    submissions: list[Path]
    out: Path
    jobs: int | None = None
    no_isolation: bool = False
    roster: Path | None = None
    due: str | None = None
    student: str | None = None
    are_classes: bool = False
    remove: list[str] | None = None

    @property
    def secrets(self) -> list[Path]:
        """Only one among the system's or Python's files needs naming, so one name a folder will do."""
        is_few = len(self.submissions) <= MAX_NAMED_SECRETS
        return [self.bundle, self.out, *{path if is_few else path.parent for path in self.submissions}]


def check(request: Request) -> None:
    out = request.out.resolve()
    for path in request.submissions:
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        if path.resolve() in (out, *out.parents):
            raise UsageError(
                f"The results folder {request.out} lies inside the submission {path}. Choose another --out."
            )
    if request.student is not None and (
        request.are_classes or not request.submissions or not request.student.strip()
    ):
        raise UsageError(
            "--student takes a name or an id, goes with that student's files, and not with --class."
        )
    if not request.submissions and not out.is_dir():
        raise UsageError(f"There is no class in {request.out} yet. Name the submissions to grade.")
