"""Which files to grade, where an upload holds several attempts."""

import re
from collections.abc import Iterator

from autograder.classroom.downloads.uploads import File, is_main, is_work

# What Canvas, or a browser, adds to a name that it has seen before.
REUPLOAD = re.compile(r"(?:-\d{1,3}|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d+\))+(?=\.\w+$)")
MAX_TRIED = 5


def choices(files: list[File]) -> Iterator[dict[str, File]]:
    """First all files. If those cannot be graded together, each attempt alone, from the latest back."""
    yield _latest(files)
    attempts = [file for file in files if is_main(file.name)] or [
        file for file in files if is_work(file.name)
    ]
    orders = sorted({file.order for file in attempts}, reverse=True)
    for order in orders[:MAX_TRIED] if len(orders) > 1 else ():
        yield _latest([file for file in files if file.order == order or file not in attempts])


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
