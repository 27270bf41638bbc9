"""Blackboard names files TITLE_USERNAME_attempt_TIME_FILE. Each attempt has a receipt, ..._TIME.txt."""

import re
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from autograder.classroom.downloads.uploads import File, Person, Upload, order_of, shared_start
from autograder.errors import Refusal
from autograder.read.notebook import as_text
from autograder.read.upload import READ_ERRORS

# The word "attempt" follows the instructor's language.
NAMED = re.compile(r"(.+?_.+?)_([^\W\d_]+)_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)", re.DOTALL)
WHO = r"(?m).*?[:：] *(.*?) *\(([^()\n]+)\) *$"  # Name: First Last (username)


def blackboard_uploads(files: list[File], known: Container[str]) -> tuple[list[Upload], list[File]]:
    """The uploads, and the files that are part of none. `known` has the keys of the students so far."""
    named = [(NAMED.fullmatch(PurePosixPath(file.name).name), file) for file in files]
    receipts = {match[1]: file for match, file in named if match and not match[4]}
    attempts: dict[str, list[tuple[datetime, File]]] = defaultdict(list)
    others = []
    for match, file in named:
        if match and (match[2] == "attempt" or match[1] in receipts) and (time := _time(match[3])):
            attempts[match[1]].append((time, File(match[4] or "", file.opener, order_of(time))))
        else:
            others.append(file)
    title_length = shared_start(list(attempts), "_")
    uploads = []
    for start, entries in attempts.items():
        longer = (start[at + 1 :] for at in range(title_length) if start[at] == "_")
        username = next((name for name in longer if f"blackboard:{name}" in known), start[title_length:])
        person = _person(start, receipts.get(start), username)
        handed_in = [file for _, file in entries if file.name]
        last = max(time for time, file in entries if file.name or not handed_in)
        uploads.append(Upload(person.id, [person], handed_in, order=order_of(last), time=last))
    return uploads, others


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _person(start: str, receipt: File | None, username: str) -> Person:
    """Title and username may both hold underscores, so the receipt knows best."""
    if receipt:
        with suppress(Refusal, *READ_ERRORS), receipt.open("rb") as opened:
            who = re.match(WHO, as_text(opened.read(500)))
            if who and start.endswith(f"_{who[2]}"):
                return Person("blackboard", who[1], who[2])
    return Person("blackboard", "", username)
