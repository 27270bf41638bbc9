"""A Gradescope export: submission_ID/ folders beside a YAML file that says whose each is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

import yaml

from autograder.classroom.downloads.uploads import File, Person, Upload, order_of
from autograder.errors import Refusal, UsageError
from autograder.read.notebook import as_text
from autograder.read.upload import READ_ERRORS

METADATA = "submission_metadata.yml"
# The base loader keeps every value as text, and so an id's leading zeros.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
NO_VALUE = ("~", "null")
MAX_METADATA = 1 << 30


def gradescope_uploads(files: list[File]) -> list[Upload]:
    """Nothing, unless submission folders lie beside an index."""
    indexes = [file for file in files if PurePosixPath(file.name).name == METADATA]
    if not indexes:
        return []
    index = min(indexes, key=lambda file: len(file.name))
    home = index.name.removesuffix(METADATA)
    folders: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if file.name.startswith(home) and file is not index:
            folder, _, inner = file.name.removeprefix(home).partition("/")
            folders[folder].append(file._replace(name=inner or folder))
    if not any(folder.startswith("submission_") for folder in folders):
        return []
    try:
        with index.open("rb") as metadata:
            entries = dict(_entries(as_text(metadata.read(MAX_METADATA)), index.name))
    except (Refusal, *READ_ERRORS) as error:
        raise UsageError(f"Cannot read {index.name}: {error}") from None
    orders = {name: order_of(time) if time else 0 for name, (_, time) in entries.items()}
    latest = {
        person.key: name for name in sorted(entries, key=orders.__getitem__) for person in entries[name][0]
    }
    uploads = []
    for name in dict.fromkeys([*entries, *folders]):
        people, time = entries.get(name, ([], None))
        if not people:
            review = [f"{METADATA} does not say whose this is."]
            uploads.append(Upload(name, [Person("name", name)], folders[name], review=review))
        elif current := [person for person in people if latest[person.key] == name]:
            uploads.append(Upload(name, current, folders[name], order=orders[name], time=time))
    return uploads


def _entries(text: str, index: str) -> Iterator[tuple[str, tuple[list[Person], datetime | None]]]:
    """Entry by entry, and only the keys needed: the rest holds every earlier upload's results."""
    for block in re.finditer(r"^(submission_\w+):.*(?:\n(?!submission_\w+:).*)*", text, re.MULTILINE):
        body = re.sub(r"(?m)^(\.\.\.|---)[ \t]*$", "", block[0])
        body = re.sub(r"(?m)^( +):(?:history|results):.*\n(?:(?:\1[ -].*)?\n)*", "", body + "\n")
        try:
            entry = yaml.load(body, LOADER)[block[1]] or {}
            people = [
                Person("gradescope", *(_text(s, key) for key in (":name", ":sid", ":email")))
                for s in entry.get(":submitters") or ()
            ]
        except (yaml.YAMLError, AttributeError, TypeError) as error:
            raise UsageError(f"Cannot read {block[1]} in {index}: {error}") from None
        yield block[1], (people, _moment(_text(entry, ":created_at")))


def _text(entry: Any, key: str) -> str:
    value = entry.get(key, "")
    return "" if value in NO_VALUE else str(value)


def _moment(text: str) -> datetime | None:
    """In UTC."""
    moment = yaml.safe_load(text) if re.fullmatch(r"[\d :.TZ+-]+", text) else None
    if not isinstance(moment, datetime):
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
