"""A plain folder or zip, which may be one student's or may hold an entry for each."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Literal

from autograder.classroom.downloads.uploads import File, Person, Upload, is_work
from autograder.homework import FILE_NAME, Homework
from autograder.read.submission import is_handout_file

# What one student calls the parts and versions of their work.
NOT_NAMES = """
answers assignment attempt backup bak code copy data dataset draft extra files final fixed homework hw ipynb
lab latest main my new notebook notebooks of old orig original part problem ps pset q question scratch
solution solutions solved src submission submit submitted temp test tests tmp try untitled utils v version
work
"""
MIN_CLASS = 3

Verdict = Literal["student", "probably student", "probably class", "class"]


def folder_uploads(files: list[File]) -> list[Upload]:
    """One for each folder at the top, and for each name of a file there."""
    uploads: dict[str, Upload] = {}
    for file in files:
        name, inner = _entry(file.name)
        upload = uploads.setdefault(name, Upload(name, [Person("name", name)], []))
        upload.files.append(file._replace(name=inner))
    return list(uploads.values())


def whose(files: list[File], homework: Homework) -> tuple[Verdict, list[str]]:
    """Whether they are one student's or a class's, and the entries that hold work."""
    names = [file.name for file in files]
    if FILE_NAME in names:  # the handout's own folder
        return "student", []
    work: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if is_work(name) and not is_handout_file(name, homework):
            work[_entry(name)[0]].append(name)
    at_top = [name for found in work.values() for name in found if "/" not in name]
    if any(not name.endswith(".py") for name in at_top):  # scripts beside a notebook are its helpers
        work = {entry: found for entry, found in work.items() if not all(n.endswith(".py") for n in found)}
    people = [entry for entry in work if could_name_a_person(entry, homework)]
    if len(work) < 2 or (len(work) < MIN_CLASS and at_top and not all(n.endswith(".zip") for n in at_top)):
        return "student", list(work)
    if len(people) >= MIN_CLASS:
        return "probably class" if at_top or len(people) < len(work) - 1 else "class", list(work)
    is_numbered = len(work) > 2 * MIN_CLASS
    return "probably student" if len(people) > 1 or is_numbered else "student", list(work)


def could_name_a_person(name: str, homework: Homework) -> bool:
    """A number does if it is long enough to be an id."""
    usual = {*NOT_NAMES.split(), *_words(homework.name)}
    return bool(set(_words(name)) - usual or re.search(r"\d{5}", name) or name.isdecimal())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _entry(name: str) -> tuple[str, str]:
    """The entry at the top that a file is or lies in, and its name within that."""
    folder, _, inner = name.partition("/")
    return (folder, inner) if inner else (PurePosixPath(name).stem, name)
