"""Which files to grade, where an upload holds several attempts."""

import re
from collections.abc import Iterator

from autograder.classroom.downloads.uploads import File, is_main, is_work

# What Canvas, or a browser, adds to a name that it has seen before.
REUPLOAD = re.compile(r"(?:-\d{1,3}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d+\))+(?=\.\w+$)")
MAX_TRIED = 5


def choices(files: list[File]) -> Iterator[dict[str, File]]:
    """First all current files. If those cannot be graded together, each attempt alone, the latest first."""
    yield _latest([file for file in files if file.order >= 0])
    files = [file._replace(order=abs(file.order)) for file in files]
    attempts = [file for file in files if is_main(file.name)] or [
        file for file in files if is_work(file.name)
    ]
    orders = sorted({file.order for file in attempts}, reverse=True)
    for order in orders[:MAX_TRIED] if len(orders) > 1 else ():
        yield _latest([file for file in files if file.order == order or file not in attempts])


def carried_over(earlier: list[File], new: list[File], is_later: bool) -> list[File]:
    """What a student's earlier files add to a new upload: a helper or an image, and work to fall back on."""
    given = {(file.order, file.name) for file in new}
    kept = [file for file in earlier if (abs(file.order), file.name) not in given]
    if not (is_later and any(is_main(file.name) for file in new)):
        return kept
    attempts = sorted((file for file in kept if is_main(file.name)), key=lambda file: -abs(file.order))
    superseded = [file._replace(order=-abs(file.order)) for file in attempts[: MAX_TRIED - 1]]
    return [file for file in kept if not is_main(file.name)] + superseded


def _latest(files: list[File]) -> dict[str, File]:
    """Of a file that was uploaded several times the last counts, under its first name too."""
    files = sorted(files, key=lambda file: file.order)
    first_names = {file: REUPLOAD.sub("", file.name) if file.order else file.name for file in files}
    last = {name.lower(): file for file, name in first_names.items()}
    chosen = {}
    for file, name in first_names.items():
        latest = last[name.lower()]
        # fig-1.png and fig-2.png may be two figures.
        if file.order == latest.order or not is_work(name):
            chosen[file.name] = file
    # A notebook that imports a helper or links an image knows it by its first name.
    return chosen | {first_names[file]: file for file in last.values() if not is_main(file.name)}
