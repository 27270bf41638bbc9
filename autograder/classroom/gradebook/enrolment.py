"""Add uploads and a roster to a class. Nobody is dropped, and nobody replaced on a guess."""

import re
import shlex
from collections import Counter, defaultdict
from contextlib import ExitStack
from copy import copy
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from autograder.classroom.attempts import carried_over
from autograder.classroom.downloads.folders import MIN_CLASS, could_name_a_person
from autograder.classroom.downloads.uploads import Person, Upload, is_main, is_work
from autograder.classroom.gradebook.book import Change, Gradebook
from autograder.classroom.gradebook.copies import has_copy, keep_copy, open_copy
from autograder.classroom.gradebook.folder import folder_name, is_reserved
from autograder.classroom.gradebook.records import Received, RosterEntry, Student
from autograder.classroom.gradebook.roster import Directory, listed_before, matches
from autograder.errors import Refusal, UsageError
from autograder.homework import Homework
from autograder.judge.wording import printable

EARLIER_WORK = (
    "The last upload has no notebook, so an earlier one's is graded. Lateness is the last upload's."
)
LEFT_GROUP = "The last export no longer lists them on this submission. Settle it with --student or --remove."


class Enrolment:
    """Changes are collected here, and stored together by `save`."""

    def __init__(self, book: Gradebook, homework: Homework) -> None:
        self._book, self._homework = book, homework
        self.students = {number: copy(student) for number, student in book.students.items()}
        self.named: list[Student] = []  # whose uploads were among the arguments
        self.replaced: list[Student] = []
        self.passed_over: list[Student] = []
        self.removed: list[Student] = []  # on request, or as the row of a file whose owner is now known
        self._classes: set[str] = set()  # the paths of the downloads
        self._groups: dict[tuple[int, str], set[int]] = defaultdict(set)  # by an upload's order and digest
        self._joined: list[tuple[int, int]] = []
        used = book.database.run("SELECT coalesce(max(student), 0) FROM decisions")[0][0]
        self._numbers = count(max([used, *self.students]) + 1)
        self._by_key = {s.key: s for s in self.students.values() if s.person}
        uploaded = [(s.upload, s) for s in self.students.values() if s.upload]
        self._by_attachment = {upload.order: s for upload, s in uploaded if upload.canvas_name}
        self._by_path = {(upload.path, upload.digest): s for upload, s in uploaded}
        # Of those whom a later run of the first release left out of grades.csv, only the folder is known.
        self._by_old_folder = {u.folder: s for u, s in uploaded if not (u.can_be_graded or s.id or s.email)}
        self._members = Counter(upload.folder for upload, _ in uploaded)
        self._taken = {name.casefold() for name in (*self._members, *(p.name for p in book.folder.iterdir()))}

    def add(self, upload: Upload) -> None:
        people = [
            person._replace(name=printable(person.name), id=printable(person.id)) for person in upload.people
        ]
        known = self._by_key.get(people[0].key) if upload.order else None
        received = self._receive(upload, known.upload if known else None)
        students = [self._student(person, upload, received) for person in people]
        self.named += students
        if people[0].system == "gradescope":
            self._groups[received.order, received.digest] |= {student.number for student in students}
        if not upload.is_named_by_path:
            self._classes.add(upload.path)
        self._give([student for student in students if self._takes(student, received)], received, upload.name)

    def assign(self, upload: Upload, who: str) -> None:
        """`who` is a student of the class, a new name, or canvas:ID."""
        received = replace(self._receive(upload, None), is_assigned=True)
        student = Directory(self.students.values()).find(who) or self._new_or_listed(printable(who))
        stray = self._by_path.get((received.path, received.digest))
        if stray and stray is not student and _is_only_a_name(stray):
            self.removed.append(stray)
            self._join(stray, student)
        if (
            before := student.upload
        ):  # Canvas's own upload is still the one to answer, and the one that was late
            received = replace(received, canvas_name=before.canvas_name, late=before.late, time=before.time)
            received = replace(received, order=before.order)
        self.named.append(student)
        self._give([student], received, student.name)

    def remove(self, who: str) -> None:
        """Their folder stays, and so does the record of what was decided."""
        if not (student := Directory(self.students.values()).find(who)):
            raise UsageError(f"The class has no student {who!r} to remove. Nothing was changed.")
        self.removed.append(self.students.pop(student.number))
        self._by_key.pop(student.key, None)

    def list_on_roster(self, entries: list[RosterEntry]) -> None:
        """Also finds the uploads of those who were listed earlier."""
        listed = {student.listed.key: student for student in self.students.values() if student.listed}
        listed |= listed_before(list(listed.values()), entries)
        for entry in entries:
            (listed.get(entry.key) or self._new(None)).listed = entry
        for student, on_roster in list(matches(self.students.values())):
            student.listed = on_roster.listed
            self._join(on_roster, student)
        people = [s for s in self.students.values() if s.person and s.person.system != "anonymous"]
        if entries and len(people) >= MIN_CLASS and not any(student.listed for student in people):
            raise UsageError(
                f"Nobody on the roster is one of the {len(people)} who handed in, such as {people[0].key}. "
                "Nothing was changed. Is it this class's, and does it have the ids that the download uses?"
            )

    def save(self) -> None:
        book, named = self._book, {student.number for student in self.named}
        for student in self.students.values():
            if (upload := student.upload) and not (upload.is_assigned or LEFT_GROUP in upload.review):
                members = self._groups.get((upload.order, upload.digest))
                if members and student.number not in members:
                    student.upload = replace(upload, review=(*upload.review, LEFT_GROUP))
        for path in self._classes:
            self._forget_as_student(path, named)
        book.decide(
            Change(target, subject, book.decided(source, subject))
            for source, target in self._joined
            if source in book.students
            for subject in book.subjects_of(source)
            if not book.decided(target, subject)
        )
        book.save_students(self.students.values())

    def _receive(self, upload: Upload, before: Received | None) -> Received:
        files, notes, folder = list(upload.files), list(upload.review), self._book.folder
        with ExitStack() as stack:
            if before and has_copy(folder, before.digest) and all(file.order for file in files):
                earlier = stack.enter_context(open_copy(folder, before.digest))
                files += carried_over(earlier, upload.files, upload.order > before.order)
                if any(is_main(file.name) for file in files) > any(is_work(f.name) for f in upload.files):
                    notes.append(EARLIER_WORK)
            try:
                digest, refusal = keep_copy(folder, files, self._homework.limits), ""
            except Refusal as error:
                digest, refusal = "", printable(str(error))
        path, canvas_name, review = (
            printable(upload.path),
            printable(upload.canvas_name),
            tuple(notes),
        )
        return Received(
            "", digest, refusal, path, upload.order, upload.time, upload.late, canvas_name, review
        )

    def _student(self, person: Person, upload: Upload, received: Received) -> Student:
        student = self._by_key.get(person.key)
        if upload.is_named_by_path:
            if same_file := self._by_path.get((received.path, received.digest)):
                return same_file
            if student and student.upload:
                self._refuse_doubt(student, student.upload, received)
        # Once Canvas shows names again, the attachment's id tells who an anonymous student was.
        other = self._by_attachment.get(upload.order) if upload.canvas_name else None
        if not student and other and other.person:
            student = other if {other.person.system, person.system} == {"canvas", "anonymous"} else None
        if not student and not upload.is_named_by_path:
            student = self._by_old_folder.pop(folder_name(upload.name), None)
        student = student or self._new(person)
        if person.system != "anonymous":
            self._by_key[person.key] = student
            student.person = person._replace(name=person.name or (student.person or person).name)
        return student

    def _refuse_doubt(self, student: Student, before: Received, new: Received) -> None:
        if before.can_be_graded:
            is_same = new.path == before.path or new.digest in (before.digest, *before.earlier)
        else:
            is_same = could_name_a_person(student.name, self._homework)
        if not is_same:
            source = f", from {before.path}" * bool(before.path)
            raise UsageError(
                f"The class already has a {student.name}{source}, and {new.path} differs. Nothing was "
                f"changed. If it is that student's, grade it with --student {shlex.quote(student.name)}; if "
                "not, with --student and a new name. To update many by name, pass their folder with --class."
            )

    def _takes(self, student: Student, new: Received) -> bool:
        """Whether this upload now counts for them."""
        before = student.upload
        if before is None or not before.can_be_graded:
            return True
        if _is_superseded(new, before):
            self.passed_over += [student] * (new.digest != before.digest)
            return False
        if new.refusal and before.digest:
            note = f"A later upload could not be taken, so the earlier one stands: {new.refusal}"
            student.upload = replace(before, review=tuple(dict.fromkeys([*before.review, note])))
            self.passed_over.append(student)
            return False
        return True

    def _give(self, students: list[Student], received: Received, name: str) -> None:
        """They keep their folder, unless others share it who do not get this upload."""
        folders = Counter(student.upload.folder for student in students if student.upload)
        whole = (folder for folder, members in folders.items() if members == self._members[folder])
        folder = next(whole, None) or (self._new_folder(name) if students else "")
        for student in students:
            earlier: tuple[str, ...] = ()
            if before := student.upload:
                self._members[before.folder] -= 1
                earlier = before.earlier
                if before.digest not in ("", received.digest):
                    earlier += (before.digest,)
                    self.replaced.append(student)
            student.upload = replace(received, folder=folder, earlier=earlier)
            self._members[folder] += 1

    def _new_or_listed(self, who: str) -> Student:
        if not re.fullmatch(r"canvas:\d+", who):
            return self._new(Person("name", who))
        person = Person("canvas", "", who.removeprefix("canvas:"))
        for student in self.students.values():  # a roster of one's own may have Canvas's ids
            if student.listed and student.listed.key == f"roster:{person.id}" and not student.person:
                student.person = person
                return student
        return self._new(person)

    def _new(self, person: Person | None) -> Student:
        student = Student(next(self._numbers), person)
        self.students[student.number] = student
        if person:
            self._by_key[person.key] = student
        return student

    def _new_folder(self, name: str) -> str:
        """Unique also on a file system that ignores case, and never a folder that is someone else's."""
        stem = folder_name(name)
        stem = f"_{stem}" if is_reserved(stem) else stem
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        folder = next(name for name in candidates if name.casefold() not in self._taken)
        self._taken.add(folder.casefold())
        return folder

    def _forget_as_student(self, path: str, named: set[int]) -> None:
        """A class that an earlier run took for one student's upload, unless someone has marked that."""
        mistaken = self._by_key.get(Person("name", Path(path).name.removesuffix(".zip")).key)
        if mistaken and mistaken.upload and mistaken.upload.path in ("", path):
            is_kept = mistaken.listed or mistaken.number in named or self._book.subjects_of(mistaken.number)
            if not is_kept:
                del self.students[mistaken.number], self._by_key[mistaken.key]
                self.removed.append(mistaken)

    def _join(self, source: Student, target: Student) -> None:
        """They are one person. What was decided for `source` passes to `target`."""
        del self.students[source.number]
        self._joined.append((source.number, target.number))


def _is_superseded(new: Received, before: Received) -> bool:
    """An old download, passed again, undoes nothing. Only a later attempt undoes --student."""
    if new.order and before.order and new.order != before.order:
        return new.order < before.order
    is_seen = new.digest != before.digest and new.digest in before.earlier
    return before.is_assigned or (is_seen and new.path != before.path)


def _is_only_a_name(student: Student) -> bool:
    """Made of a file's name, and neither on the roster nor named by a person."""
    is_vouched_for = student.listed or (student.upload and student.upload.is_assigned)
    return bool(student.person and student.person.system == "name" and not is_vouched_for)
