"""Tell a class's download from one student's upload. Where that would be a guess, say how to settle it."""

import os
import re
from collections import Counter
from collections.abc import Container
from pathlib import Path

from autograder.classroom.downloads.blackboard import blackboard_uploads
from autograder.classroom.downloads.canvas import canvas_uploads
from autograder.classroom.downloads.folders import folder_uploads, is_handed_in, whose
from autograder.classroom.downloads.gradescope import gradescope_uploads
from autograder.classroom.downloads.listing import Listing, loose_file
from autograder.classroom.downloads.moodle import moodle_uploads
from autograder.classroom.downloads.uploads import File, Person, Upload, is_work
from autograder.errors import UsageError
from autograder.homework import Homework
from autograder.read.upload import READ_ERRORS

DOWNLOAD_NAME = re.compile(r"(?i)\bsubmissions\b|^gradebook_|_export$")
DATE = re.compile(r"20[2-9]\d([01]\d[0-3]\d)?")
SHOWN = 3
MAX_NAME = 1000  # no system gives a longer one, and a zip may hold one that takes minutes to match


class Arguments:
    def __init__(self, homework: Homework, known: dict[str, int | None], are_classes: bool = False) -> None:
        """`known` has each student so far, by key, with the order of their upload if they have one.

        With `are_classes`, no folder or zip is one student's.
        """
        self._homework, self._known, self._are_classes = homework, dict(known), are_classes
        self.remarks: list[str] = []

    def uploads(self, paths: list[Path]) -> list[Upload]:
        rest = list(dict.fromkeys(map(_absolute, paths)))
        uploads, rest = self._named_files(rest, is_whole_download=True)
        self._note(uploads)
        listings = {path: self._listing(path) for path in rest}
        for path, listing in list(listings.items()):
            if listing and (found := self._download(listing)):
                uploads += found
                self._note(found)
                del listings[path]
        late, rest = self._named_files(list(listings), is_whole_download=False)
        return uploads + late + self._plain({path: listings[path] for path in rest})

    def _note(self, uploads: list[Upload]) -> None:
        self._known |= {person.key: upload.order for upload in uploads for person in upload.people}

    def _named_files(self, paths: list[Path], is_whole_download: bool) -> tuple[list[Upload], list[Path]]:
        """A download may be passed file by file, or a few of its files may. Also returns the other paths."""
        files = {path: loose_file(path) for path in paths if not path.is_dir()}
        uploads, others = _by_system(list(files.values()), self._known)
        if not is_whole_download:
            uploads = [upload for upload in uploads if self._fits_the_class(upload)]
        elif len(uploads) <= max(1, 2 * sum(is_work(file.name) for file in others)):
            uploads = []
        taken = {file.opener for upload in uploads for file in upload.files}
        # A receipt is part of no upload's files, nor is it anybody's work.
        taken |= {file.opener for file in {*files.values()} - {*others} if uploads and not is_work(file.name)}
        return uploads, [path for path in paths if path not in files or files[path].opener not in taken]

    def _listing(self, path: Path) -> Listing | None:
        if not (path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file())):
            return None
        try:
            listing = Listing(path)
        except READ_ERRORS as error:
            if self._are_classes or DOWNLOAD_NAME.search(path.stem):
                raise UsageError(f"{path} is not a whole zip file ({error}). Download it again.") from None
            return None  # graded as one upload, whose results say what is wrong with it
        only = Path(listing.files[0].name if len(listing.files) == 1 else "")
        if only.suffix == ".zip" and DOWNLOAD_NAME.match(only.stem):
            raise UsageError(f"{path} holds only {only}, which looks like a class. Pass that itself.")
        return listing

    def _download(self, listing: Listing) -> list[Upload]:
        """Nothing, unless a system has named the files."""
        uploads, others = gradescope_uploads(listing.files), list[File]()
        if not uploads:
            uploads, others = _by_system(listing.files, self._known)
        strays = [file for file in others if is_work(file.name)]
        if not uploads or not (self._are_classes or self._is_class(listing.path, uploads, strays)):
            return []
        for upload in folder_uploads(strays):
            upload.review.append("Its name is not one that the download gives, so whose it is is unknown.")
            uploads.append(upload)
        self._remark_on(listing, [file for file in others if not is_work(file.name)])
        return _from(listing.path, uploads)

    def _is_class(self, path: Path, uploads: list[Upload], strays: list[File]) -> bool:
        """A student can give their own files any name, such as that of another student's."""
        person, is_named_so = uploads[0].people[0], DOWNLOAD_NAME.search(path.stem)
        if person.system == "gradescope" or (is_named_so and not strays):
            return True
        if len(uploads) == 1 and not (is_named_so or self._fits_the_class(uploads[0])):
            return False
        would_replace = len(uploads) == 1 and self._known.get(person.key) is not None
        if len(uploads) > 2 * len(strays) and not would_replace:
            return True
        names = _some([upload.name for upload in uploads])
        raise _ambiguous(path, f"has files that are named as a download names those of {names}")

    def _fits_the_class(self, upload: Upload) -> bool:
        """One name alone proves little: cs_229_2026_hw1.ipynb has the form of Canvas's."""
        person = upload.people[0]
        if person.system != "canvas" or upload.late or person.key in self._known:
            return True
        if DATE.fullmatch(str(upload.order)):
            return False
        attachments = [order for key, order in self._known.items() if key.startswith("canvas:") and order]
        return bool(attachments) and min(attachments) / 2 <= upload.order <= max(attachments) * 2

    def _plain(self, listings: dict[Path, Listing | None]) -> list[Upload]:
        """Among several students' uploads, one that might be a small class is a student's too."""
        opened = list(filter(None, listings.values()))
        verdicts = [whose(listing.unwrapped(), self._homework) for listing in opened]
        students = sum(verdict in ("student", "probably student") for verdict, _ in verdicts)
        is_among_students = students > 1 and 2 * students > len(verdicts)
        uploads, singles = [], dict.fromkeys(listings, "")
        for listing, (verdict, entries) in zip(opened, verdicts, strict=True):
            evidence = f"holds work under {len(entries)} names: {_some(entries)}"
            if self._are_classes or (verdict == "class" and not is_among_students):
                uploads += _from(listing.path, self._entries(listing))
                del singles[listing.path]
            elif verdict != "student" and not (verdict == "probably student" and is_among_students):
                raise _ambiguous(listing.path, evidence)
            elif len(entries) > 1:
                singles[listing.path] = f"It {evidence}. If those are students, grade it with --class."
        for upload, doubt in zip(_single_uploads(list(singles)), singles.values(), strict=True):
            upload.review += [doubt] * bool(doubt)
            uploads.append(upload)
        return uploads

    def _entries(self, listing: Listing) -> list[Upload]:
        files = listing.unwrapped()
        if len(folder_uploads(files)) == 1:  # in a class of one, the folder round everything is the student's
            files = listing.files
        self._remark_on(listing, [file for file in files if not is_handed_in(file)])
        uploads = folder_uploads(list(filter(is_handed_in, files)))
        like_a_class = ("class",) if self._are_classes else ("class", "probably class", "probably student")
        if 2 * sum(whose(upload.files, self._homework)[0] in like_a_class for upload in uploads) > len(
            uploads
        ):
            raise UsageError(f"Each folder in {listing.path} looks like a class. Pass those folders.")
        return uploads

    def _remark_on(self, listing: Listing, skipped: list[File]) -> None:
        if names := _some([file.name for file in skipped]):
            self.remarks.append(f"In {listing.path.name}, these are nobody's: {names}.")


def one_upload(paths: list[Path], name: str) -> Upload:
    """All these files and folders, whatever they are called and whatever they hold."""
    paths = [_absolute(path) for path in paths]
    files = [
        file for path in paths for file in (Listing(path).files if path.is_dir() else [loose_file(path)])
    ]
    return Upload(name, [Person("name", name)], files, str(paths[0]))


def _absolute(path: Path) -> Path:
    """A link keeps its own name."""
    return Path(os.path.abspath(path))


def _by_system(files: list[File], known: Container[str]) -> tuple[list[Upload], list[File]]:
    """The uploads, and the files that are part of none. Canvas is last, since its names say least."""
    named = [file for file in files if len(file.name) <= MAX_NAME]
    readings = [moodle_uploads(named), blackboard_uploads(named, known), canvas_uploads(named)]
    uploads, others = min(readings, key=lambda reading: len(reading[1]))
    return uploads, others + [file for file in files if len(file.name) > MAX_NAME]


def _from(path: Path, uploads: list[Upload]) -> list[Upload]:
    for upload in uploads:
        upload.path = str(path)
    return uploads


def _single_uploads(paths: list[Path]) -> list[Upload]:
    """Each is named after its file; files of one name are told apart by folder, then by suffix."""
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    in_folder = [f"{path.parent.name}-{stem}" for path, stem in zip(paths, stems, strict=True)]
    counts = Counter(stems), Counter(in_folder), Counter(path.name for path in paths)
    uploads = []
    for path, *names in zip(paths, stems, in_folder, (path.name for path in paths), strict=True):
        name = next((name for name, count in zip(names, counts, strict=True) if count[name] == 1), str(path))
        uploads.append(upload := one_upload([path], name))
        upload.is_named_by_path = True
    return uploads


def _some(names: list[str]) -> str:
    return ", ".join(names[:SHOWN]) + ", ..." * (len(names) > SHOWN)


def _ambiguous(path: Path, evidence: str) -> UsageError:
    return UsageError(
        f"{path} {evidence}. Nothing was changed. Grade it by itself: with --class if it is a class, "
        "or with --student WHO if it is one student's upload."
    )
