"""Every student's score, with the reasons for a person to look at their work."""

from collections import Counter, defaultdict
from typing import NamedTuple

from autograder.classroom.gradebook.book import Gradebook
from autograder.classroom.gradebook.records import Student
from autograder.classroom.gradebook.scores import Score, score_of
from autograder.classroom.gradebook.summary import Summary

NAMED = 3
ASSUMED_LATE = (
    "Canvas says that it was late, but not by how much: counted as 1 day until you set the days late."
)
NOT_REGRADED = "Graded by the first release, which kept no upload. To grade it again, pass it again."
STILL_ANONYMOUS = "No named upload is this one. If they have a row by name too, grade with --remove {}."
NOT_ON_ROSTER = "Not on the roster. To say whose it is, grade it with --student."
NOT_ON_CANVAS = "Not in canvas.csv, for want of a Canvas id. Grade it again with --student canvas:USER_ID."


class Standing(NamedTuple):
    student: Student
    summary: Summary | None
    score: Score
    review: list[str]
    feedback: str  # the path of their page within the results folder; "" without results


def standings(book: Gradebook) -> list[Standing]:
    students = list(book.students.values())
    has_roster = any(student.listed for student in students)
    is_on_canvas = any(student.canvas_id for student in students)
    has_names = any(student.person and student.person.system == "canvas" for student in students)
    alike, members, found = _alike(book), Counter[str](), []
    for student in students:
        summary, score, review, feedback = book.summary(student), score_of(book, student), [], ""
        if upload := student.upload:
            review = [*(summary.review if summary else ()), *upload.review, *alike[student.number]]
            review += [ASSUMED_LATE] * score.lateness.is_assumed
            review += [NOT_REGRADED] * (bool(book.grader) and not upload.can_be_graded)
            is_named = not student.key.startswith("anonymous:")
            if is_named and has_roster and not student.listed:
                review.append(NOT_ON_ROSTER)
            elif is_named and is_on_canvas and not student.canvas_id:
                review.append(NOT_ON_CANVAS)
            elif not is_named and has_names:
                review.append(STILL_ANONYMOUS.format(student.key))
            members[upload.folder] += 1
            suffix = f"-{members[upload.folder]}" * (members[upload.folder] > 1)
            feedback = f"{upload.folder}/feedback{suffix}.html" if summary else ""
        found.append(Standing(student, summary, score, review, feedback))
    return found


def _alike(book: Gradebook) -> dict[int, list[str]]:
    """Notes on identical uploads and long identical answers, by student. A group is no cause for one."""
    sharing: dict[tuple[str, str], dict[str, list[Student]]] = defaultdict(lambda: defaultdict(list))
    for student in book.students.values():
        if student.upload and (summary := book.summary(student)):
            shared = [
                (q, facts.digest) for q, facts in sorted(summary.answers.items()) if q and facts.is_long
            ]
            for key in [("", summary.file_digest)] * bool(summary.file_digest) + shared:
                sharing[key][student.upload.folder].append(student)
    found: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (question, _), folders in sharing.items():
        firsts = [(folder, members[0].label) for folder, members in list(folders.items())[: NAMED + 1]]
        for folder, members in folders.items() if len(folders) > 1 else ():
            names = [name for other, name in firsts if other != folder][:NAMED]
            rest = len(folders) - 1 - len(names)
            for student in members:
                found[student.number]["; ".join(names) + f" and {rest} more" * (rest > 0)].append(question)
    notes = defaultdict(list)
    for number, by_others in found.items():
        for others, questions in by_others.items():
            what = "file" if "" in questions else f"long answer to {', '.join(questions)}"
            notes[number].append(f"The same {what} as {others}.")
    return notes
