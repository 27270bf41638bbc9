"""A plain folder or zip, which may be one student's or may hold an entry for each."""

import re
from pathlib import PurePosixPath
from typing import Literal

from autograder.classroom.downloads.uploads import File, Person, Upload, is_main, is_work
from autograder.homework import FILE_NAME, Homework
from autograder.read.submission import is_handout_file

# What one student calls the parts and versions of their work.
NOT_NAMES = """
answers assignment attempt autograder backup bak code copy data dataset doc docs draft extra fig figs figure
figures files final fixed fixtures handout helper helpers homework hw images img ipynb lab latest lib main
mine my new notebook notebooks of old orig original output outputs part pdf pdfs plots problem ps pset q
question report results scans scratch scripts solution solutions solved src submission submit submitted temp
test tests tmp try untitled utils v version work writeup written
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


def is_handed_in(file: File) -> bool:
    """Rather than a list or a note that lies beside the students' entries."""
    return "/" in file.name or _may_be_work(file.name)


def whose(files: list[File], homework: Homework) -> tuple[Verdict, list[str]]:
    """Whether they are one student's or a class's, and the entries that could each be a student's."""
    names = [file.name for file in files]
    if FILE_NAME in names:  # the handout's own folder
        return "student", []
    work = [name for name in names if _may_be_work(name) and not is_handout_file(name, homework)]
    at_top = [name for name in work if "/" not in name]
    if any(map(is_main, at_top)):  # beside a notebook, scripts are its helpers and PDFs its figures
        work = list(filter(is_main, work))
    entries = list(dict.fromkeys(_entry(name)[0] for name in work))
    people = [entry for entry in entries if could_name_a_person(entry, homework)]
    is_flat = any(is_work(name) and not name.lower().endswith(".zip") for name in at_top)
    if len(people) >= MIN_CLASS:
        is_plain = not any(map(is_work, at_top)) and len(people) >= len(entries) - 1
        return "class" if is_plain else "probably class", people
    is_numbered = not is_flat and len({tuple(_words(entry)) for entry in entries}) == 1
    if len(entries) > 2 * MIN_CLASS or (is_numbered and len(entries) >= MIN_CLASS):
        return "probably student", entries
    return "probably student" if len(people) > 1 and not is_flat else "student", people


def _may_be_work(name: str) -> bool:
    return is_work(name) or name.lower().endswith(".pdf")


def could_name_a_person(name: str, homework: Homework) -> bool:
    """A number does if it is long enough to be an id."""
    usual = {*NOT_NAMES.split(), *_words(f"{homework.name} {homework.title}")}
    return bool(set(_words(name)) - usual or re.search(r"\d{5}", name) or name.isdecimal())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _entry(name: str) -> tuple[str, str]:
    """The entry at the top that a file is or lies in, and its name within that."""
    folder, _, inner = name.partition("/")
    return (folder, inner) if inner else (PurePosixPath(name).stem, name)
