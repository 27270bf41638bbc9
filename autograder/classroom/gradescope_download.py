"""A Gradescope export: submission_ID/ folders beside a YAML file that says whose each is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import yaml

from autograder.classroom.uploads import Person, Upload
from autograder.errors import UsageError
from autograder.read.notebook import as_text

METADATA = "submission_metadata.yml"
# The base loader keeps every value as text, and so an id's leading zeros.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
NO_VALUE = ("~", "null")


def gradescope_uploads(files: dict[str, str], index: str, metadata: bytes) -> list[Upload]:
    """Nothing, if no submission folder lies beside the index."""
    home = index.removesuffix(METADATA)
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for name, place in files.items():
        if name.startswith(home) and name != index:
            folder, _, inner = name.removeprefix(home).partition("/")
            folders[folder][inner or folder] = place
    if not any(folder.startswith("submission_") for folder in folders):
        return []
    entries = dict(_entries(as_text(metadata), index))
    latest = {
        _key(person): name
        for name in sorted(entries, key=lambda n: entries[n][1])
        for person in entries[name][0]
    }
    uploads = []
    for name in dict.fromkeys([*entries, *folders]):
        people = entries[name][0] if name in entries else []
        if not people:
            review = [f"{METADATA} does not say whose this is."]
            uploads.append(Upload(name, [Person(name)], folders[name], review=review))
        elif current := [person for person in people if latest[_key(person)] == name]:
            uploads.append(Upload(name, current, folders[name]))
    return uploads


def _entries(text: str, index: str) -> Iterator[tuple[str, tuple[list[Person], datetime]]]:
    """Entry by entry, and only the keys needed: the rest holds every earlier upload's results."""
    for block in re.finditer(r"^(submission_\w+):.*(?:\n(?!submission_\w+:).*)*", text, re.MULTILINE):
        body = re.sub(r"(?m)^(\.\.\.|---)[ \t]*$", "", block[0])
        body = re.sub(r"(?m)^( +):(?:history|results):.*\n(?:(?:\1[ -].*)?\n)*", "", body + "\n")
        try:
            entry = yaml.load(body, LOADER)[block[1]] or {}
            people = [
                Person(*(_text(s, key) for key in (":name", ":sid", ":email")))
                for s in entry.get(":submitters") or ()
            ]
        except (yaml.YAMLError, AttributeError, TypeError) as error:
            raise UsageError(f"Cannot read {block[1]} in {index}: {error}") from None
        yield block[1], (people, _moment(_text(entry, ":created_at")))


def _text(entry: Any, key: str) -> str:
    value = entry.get(key, "")
    return "" if value in NO_VALUE else str(value)


def _key(person: Person) -> str:
    return person.email or person.id or person.name


def _moment(text: str) -> datetime:
    moment = yaml.safe_load(text) if re.fullmatch(r"[\d :.TZ+-]+", text) else None
    moment = moment if isinstance(moment, datetime) else datetime.min
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
