"""Stop before another homework's download replaces a class's uploads."""

from autograder.classroom.attempts import choices
from autograder.classroom.downloads.uploads import Upload
from autograder.errors import Refusal, UsageError
from autograder.homework import Homework
from autograder.read.submission import OtherHomework, choose
from autograder.read.upload import stage
from autograder.sandbox.launcher import Launcher, remove_folder

SAMPLE = 7


def refuse_other_homework(uploads: list[Upload], homework: Homework, launcher: Launcher) -> None:
    """One student may hand in the wrong notebook. If most of several did, the download is the wrong one."""
    downloaded = [upload for upload in uploads if homework.others and not upload.is_named_by_path]
    sample = downloaded[:: max(len(downloaded) // SAMPLE, 1)][:SAMPLE] if len(downloaded) > 1 else []
    reasons, right = [], 0
    for upload in sample:
        folder = launcher.new_folder()
        try:
            right += choose(
                folder, stage(next(choices(upload.files)), folder, homework.limits), homework
            ).attempted
        except OtherHomework as refusal:
            reasons.append(str(refusal))
        except Refusal:
            pass  # which says nothing of the download
        finally:
            remove_folder(folder)
    if len(reasons) > max(right, 1):
        raise UsageError(
            f"These uploads are of another homework, so nothing was changed. For one: {reasons[0]}"
        )
