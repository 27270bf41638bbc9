"""Moodle names a folder NAME_ID_assignsubmission_KIND, or starts each file's name that way."""

import re

from autograder.classroom.downloads.uploads import File, Person, Upload

NAMED = re.compile(r"(?:[^/]*/)*?([^/]+?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_?/|_)(.+)", re.DOTALL)


def moodle_uploads(files: list[File]) -> tuple[list[Upload], list[File]]:
    """The uploads, and the files that are part of none."""
    uploads: dict[str, Upload] = {}
    others = []
    for file in files:
        if not (named := NAMED.fullmatch(file.name)):
            others.append(file)
            continue
        person = Person("moodle", named[1], named[2] or "")
        upload = uploads.setdefault(
            person.key, Upload(f"{person.name}_{person.id}".rstrip("_"), [person], [])
        )
        upload.files.append(file._replace(name=named[3]))
    return list(uploads.values()), others
