"""A results folder holds a class for the whole life of a homework."""

import io
import os
import sqlite3
import subprocess
import sys
import zipfile

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.classroom.gradebook.marks_csv import export_marks, import_marks
from autograder.classroom.gradebook.opening import open_graded
from autograder.classroom.gradebook.scores import score_of
from autograder.classroom.gradebook.tables import as_csv, read_table
from autograder.errors import UsageError
from tests.classes import (
    SOLVED,
    TITLE,
    WRONG,
    answered,
    column,
    grade,
    on_canvas,
    rows,
    with_written_points,
    without_written_points,
)
from tests.support import ROOT, Bundle, autograder, edit, run, unzip

ALL_MARKED = "student,item,value\n" + "".join(f"{user},1a,2\n" for user in range(101, 107))
ROSTER = f"""Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),{TITLE} (42),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,103.00,(read only)
"Ames, Á",101,0071,ames,A,9,,90
"Gray, G",107,0077,gray,B,8,55,80
"Student, Test",999,,f00d,A,,,
"""


def imported(folder, text):
    (folder / "marks.csv").write_text(text)
    done = autograder("mark", "grades", "--import", "marks.csv", cwd=folder)
    assert done.returncode == 0, done.stderr


def finals(book):
    return {student.name: score_of(book, student).final for student in book.students.values()}


def take(book, text):
    return import_marks(book, io.BytesIO(text.encode()), "marks.csv")


def feedback_text(folder, name):
    page = BeautifulSoup((folder / "grades" / name / "feedback.html").read_text(), "html.parser")
    return " ".join(page.main.get_text(" ").split())


def test_an_unmarked_answer_is_never_a_0(graded_class):
    assert {*column(graded_class, "final").values(), *column(graded_class, "1a written").values()} == {""}
    assert not on_canvas(graded_class) and not (graded_class / "grades/canvas-feedback.zip").exists()
    assert "no final score yet" in feedback_text(graded_class, "bell_102")
    imported(
        graded_class, "id,question,points,comment\n102,1a,0,Nothing here\n103,1a,3\n104,1a,,Only a remark\n"
    )
    assert on_canvas(graded_class) == {"102": "108", "103": "107.1"}
    names = zipfile.ZipFile(graded_class / "grades/canvas-feedback.zip").namelist()
    assert names == ["bell_102_5002_feedback.html", "cruz_LATE_103_5003_feedback.html"]
    opening = feedback_text(graded_class, "bell_102").partition("1a. Scaling")[0]
    assert "108 / 103" in opening and "1a written −3 Nothing here 2a code −8" in opening


def test_identical_work_is_flagged_to_the_instructor_alone(graded_class, marked_bundle):
    grade(marked_bundle, graded_class, "a.ipynb", "b.ipynb", files={"a.ipynb": SOLVED, "b.ipynb": SOLVED})
    review = column(graded_class, "review")
    assert "The same long answer to 1a as eng (105)." in review["diaz"] and "same file as b" in review["a"]
    assert "1a" not in review["ames"] and "eng" not in feedback_text(graded_class, "diaz_104").split()


def test_a_late_upload_adds_or_updates_and_an_old_download_undoes_nothing(
    graded_class, marked_bundle, solution
):
    imported(graded_class, ALL_MARKED)
    files = {
        "bell_LATE_102_5100_final.ipynb": answered(solution, "At last."),
        "gray_107_5101_hw.ipynb": SOLVED,
    }
    assert "Graded 2, and kept 5" in grade(
        marked_bundle, graded_class, "submissions.zip", *files, files=files
    )
    assert "Graded 0, and kept 7" in grade(marked_bundle, graded_class, "submissions.zip")
    bell = rows(graded_class / "grades/grades.csv")[1]
    assert (bell["code"], bell["written"], bell["final"]) == ("116", "2", "")
    assert bell["status"] == "changed since it was decided: 1a"
    assert sorted(on_canvas(graded_class)) == ["101", "103", "104", "105", "106"]


def test_a_broken_attempt_in_a_later_download_leaves_the_earlier_one(graded_class, marked_bundle):
    late = {"bell_102_5100_hw-1.ipynb": SOLVED[:900], "ames_LATE_101_5101_notes.pdf": b"%PDF"}
    grade(
        marked_bundle, graded_class, "late.zip", files={"late.zip": {**late, "gray_107_5102_hw.ipynb": WRONG}}
    )
    assert "Graded 0" in grade(marked_bundle, graded_class, "submissions.zip", "late.zip")
    code, review = column(graded_class, "code"), column(graded_class, "review")
    assert (code["ames"], code["bell"]) == ("116", "108")
    assert "hw.ipynb is the latest" in review["bell"] and "has no notebook" in review["ames"]


def test_another_homeworks_download_changes_nothing(graded_class, marked_bundle, dist):
    other = (dist / "generative-models/solution.ipynb").read_bytes()
    files = {"next.zip": {"ames_101_6001_hw.ipynb": other, "gray_107_6002_hw.ipynb": other}}
    assert "another homework" in grade(marked_bundle, graded_class, "next.zip", files=files, code=2)
    assert "Graded 0, and kept 6" in grade(marked_bundle, graded_class)


def test_an_override_waits_when_its_points_change(graded_class, marked_bundle):
    imported(
        graded_class, ALL_MARKED.replace("value", "value,reason") + "101,final,100,Agreed\n102,final,0,Void\n"
    )
    printed = grade(with_written_points(marked_bundle, graded_class / "new", {"1a": 5}), graded_class)
    assert on_canvas(graded_class) == {"102": "0"} and "5 final scores are no longer" in printed


def test_partners_may_share_a_file_and_a_mistaken_row_can_be_removed(graded_class, marked_bundle):
    for who in ("Hale, H", "Ives, I"):
        printed = grade(marked_bundle, graded_class, "hw.ipynb", "--student", who, files={"hw.ipynb": SOLVED})
        assert f"New in the class: {who}" in printed
    grade(marked_bundle, graded_class, "--remove", "I Ives")
    assert list(column(graded_class, "code"))[6:] == ["Hale, H"]


def test_an_id_of_another_system_does_not_rename_a_student(graded_class, marked_bundle):
    files = {"roster.csv": "name,id\nBo Bell,101\nAnn Ames,102\nCy Crúz,103\n".encode()}
    grade(marked_bundle, graded_class, "--roster", "roster.csv", files=files)
    code = column(graded_class, "code")
    assert (code["ames"], code["Bo Bell"], code["Ann Ames"], code["Cy Crúz"]) == ("116", "", "", "116")


def test_a_file_is_given_to_a_student_only_when_told(graded_class, marked_bundle):
    files = {"a/hw.ipynb": SOLVED, "b/hw.ipynb": WRONG}
    grade(marked_bundle, graded_class, "a/hw.ipynb", files=files)
    assert "--student" in grade(marked_bundle, graded_class, "b/hw.ipynb", code=2)
    imported(graded_class, "student,item,value\nhw,extension,2\n")
    grade(marked_bundle, graded_class, "a/hw.ipynb", "--student", "102")
    grade(marked_bundle, graded_class, "submissions.zip", "a/hw.ipynb")
    code = column(graded_class, "code")
    assert (len(code), code["bell"], column(graded_class, "extension")["bell"]) == (6, "116", "2")


def test_a_new_bundle_regrades_everyone_and_follows_its_rubric(graded_class, marked_bundle):
    imported(graded_class, ALL_MARKED)
    (graded_class / "submissions.zip").unlink()
    rubric = {"rubrics.json": lambda text: text.replace(b"The mean is wrong or missing", b"No mean")}
    changed = with_written_points(marked_bundle, graded_class / "new", {"1a": 3}, files=rubric)
    assert "Graded 6." in grade(changed, graded_class) and on_canvas(graded_class)["101"] == "118"
    assert [item.text for item in open_graded(graded_class / "grades").rubric("1a")][2:] == ["No mean"]
    grade(with_written_points(marked_bundle, graded_class / "new", {"1a": 5}), graded_class)
    assert not on_canvas(graded_class) and set(column(graded_class, "written").values()) == {"2"}


def test_a_roster_gives_names_and_shows_who_handed_in_nothing(graded_class, marked_bundle):
    imported(graded_class, ALL_MARKED)
    grade(marked_bundle, graded_class, "--roster", "roster.csv", files={"roster.csv": ROSTER.encode()})
    assert column(graded_class, "status")["Gray, G"] == "handed in nothing" and "107" not in on_canvas(
        graded_class
    )
    assert (
        len(column(graded_class, "id")) == 7 and "Not on the roster" in column(graded_class, "review")["bell"]
    )
    ames = rows(graded_class / "grades/canvas.csv")[1]
    assert (ames["Student"], ames["SIS User ID"], ames[f"{TITLE} (42)"]) == ("Ames, Á", "0071", "118")
    imported(graded_class, "student,item,value,reason\ngray,final,0,Nothing came\n")
    assert on_canvas(graded_class)["107"] == "0"
    grade(marked_bundle, graded_class, "gray_107_5100_hw.ipynb", files={"gray_107_5100_hw.ipynb": SOLVED})
    assert "107" not in on_canvas(graded_class) and column(graded_class, "code")["Gray, G"] == "116"


def test_a_second_roster_adds_no_double_and_another_classs_is_refused(graded_class, marked_bundle):
    files = {
        "other.csv": b"name,id\nH Hale,5\n",
        "plain.csv": b"Last Name;First Name;Student ID;Username\nAmes;A;101.0;ames\nGray;G;77;gray\n",
        "canvas.csv": ROSTER.encode(),
    }
    assert "Nobody on the roster" in grade(
        marked_bundle, graded_class, "--roster", "other.csv", files=files, code=2
    )
    grade(marked_bundle, graded_class, "--roster", "plain.csv")
    assert column(graded_class, "code")["A Ames"] == "116"
    grade(marked_bundle, graded_class, "--roster", "canvas.csv")
    assert list(column(graded_class, "id").values()) == [str(user) for user in range(101, 108)]


def test_anonymous_students_keep_their_marks_when_canvas_names_them(marked_bundle, tmp_path):
    hidden = {"anon_aB3xZ_901_hw.ipynb": SOLVED, "anon_Ab3Xz_902_hw.ipynb": WRONG}
    named = {"bell_12_902_hw.ipynb": WRONG, "ames_11_901_hw.ipynb": SOLVED}
    grade(marked_bundle, tmp_path, "a.zip", files={"a.zip": hidden, "b.zip": named})
    imported(tmp_path, "student,item,value\nanonymous:aB3xZ,1a,1\nanonymous:Ab3Xz,1a,2\n")
    assert "Graded 0" in grade(marked_bundle, tmp_path, "b.zip") and on_canvas(tmp_path) == {
        "11": "117",
        "12": "110",
    }


def test_lateness_by_the_time_of_an_upload_and_groups(marked_bundle, tmp_path):
    def export(number, time, *people):
        submitters = "".join(f"  - {{':name': {name}, ':email': {name}@example.edu}}\n" for name in people)
        index = f"submission_{number}:\n  :submitters:\n{submitters}  :created_at: {time}\n"
        return {"submission_metadata.yml": index, f"submission_{number}/hw.ipynb": SOLVED}

    bundle = without_written_points(marked_bundle, tmp_path)
    files = {
        "a.zip": export(1, "2027-01-05 09:00:00 Z", "ames", "bell"),
        "b.zip": export(2, "2027-01-07 07:00:00 Z", "bell"),
    }
    assert (
        "--due" in grade(bundle, tmp_path, "a.zip", files=files) and column(tmp_path, "final")["ames"] == ""
    )
    grade(bundle, tmp_path, "b.zip", "a.zip", "--due", "2027-01-04 23:59 -08:00")
    assert column(tmp_path, "final") == {"ames": "104.4", "bell": "92.8"}
    assert len(list(tmp_path.glob("grades/*/feedback*.html"))) == 2
    grade(bundle, tmp_path, "c.zip", files={"c.zip": export(1, "2027-01-05 09:00:00 Z", "cruz")})
    assert "no longer lists them" in column(tmp_path, "review")["ames"]


def test_nothing_of_anyone_elses_is_touched(bundle, graded_class, marked_bundle, dist):
    own = {
        "grades/a/notes.txt": b"mine",
        "other/grades.csv": b"mine",
        "a.ipynb": SOLVED,
        "grades.csv.partial.ipynb": SOLVED,
    }
    edit(graded_class / "grades/grades.csv", "ames", "typed by hand")
    assert "grades-earlier-1.csv" in grade(
        marked_bundle, graded_class, "a.ipynb", "grades.csv.partial.ipynb", files=own
    )
    assert os.listdir(graded_class / "grades/a") == ["notes.txt"] and len(column(graded_class, "code")) == 8
    assert "typed by hand" in (graded_class / "grades/grades-earlier-1.csv").read_text()
    assert "would be overwritten" in grade(bundle, graded_class, "a.ipynb", "--out", "other", code=2)
    other = Bundle(dist / "generative-models/autograder.zip")
    assert "holds a class of naive-bayes" in grade(other, graded_class, "a.ipynb", code=2)


def test_a_class_of_two_that_was_taken_for_a_student_is_flagged_and_can_be_split(bundle, tmp_path):
    grade(bundle, tmp_path, "pair", files={"pair/ames.ipynb": SOLVED, "pair/bell.ipynb": WRONG})
    assert "--class" in column(tmp_path, "review")["pair"]
    grade(bundle, tmp_path, "pair", "--class")
    assert column(tmp_path, "code") == {"ames": "116", "bell": "108"}


def test_two_runs_into_one_folder(bundle, tmp_path):
    runs = []
    for name in "ab":
        (tmp_path / f"{name}.ipynb").write_bytes(SOLVED)
        command = [sys.executable, "-m", "autograder", "grade", bundle.path, f"{name}.ipynb"]
        runs.append(subprocess.Popen(command, cwd=tmp_path))
    assert [each.wait() for each in runs] == [0, 0] and column(tmp_path, "code") == {"a": "116", "b": "116"}


def test_a_newer_gradebook_is_refused(graded_class):
    sqlite3.connect(graded_class / "grades/gradebook.sqlite").execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="newer autograder"):
        open_graded(graded_class / "grades")


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a small disk")
def test_a_full_disk_loses_no_mark(graded_class):
    imported(graded_class, ALL_MARKED)
    (graded_class / "more.csv").write_text("student,item,value,comment\n101,1a,3," + "x" * 9000)
    script = """mkdir small && mount -t tmpfs -o size=12m none small && cp -r grades small && cd small
        cat /dev/zero > filler; "$@" mark --import ../more.csv; echo "exit $?"
        rm filler; "$@" mark --export ../out.csv"""
    done = run(
        "unshare", "--mount", "sh", "-c", script, "sh", sys.executable, "-m", "autograder", cwd=graded_class
    )
    assert "exit 2" in done.stdout and "disk is full" in done.stderr and "Traceback" not in done.stderr
    assert [row["value"] for row in rows(graded_class / "out.csv")] == ["2"] * 6


def test_a_class_folder_of_the_first_release_opens_whole(tmp_path):
    """Its last run was of one late file, which left only that in grades.csv."""
    stored = unzip(ROOT / "tests/stored/format-1.zip", tmp_path / "stored")
    folder = unzip(ROOT / "tests/stored/format-1-class.zip", tmp_path / "class")
    imported(folder, "student,item,value,reason\n102,1b code,3,A fair reading\n")
    assert column(folder, "final") == {"ames": "12", "bell": "15", "cruz": "0", "diaz": "12"}
    assert on_canvas(folder) == {"101": "12", "102": "15", "103": "0"}
    assert "Graded 3, and kept 1" in grade(Bundle(stored / "autograder.zip"), folder, "submissions.zip")
    assert column(folder, "final") == {"ames": "12", "bell": "15", "cruz": "0", "diaz": "12"}


def test_marks_go_out_and_come_back_without_undoing_later_ones(graded_class):
    book = open_graded(graded_class / "grades")
    take(book, 'student,item,value,comment\n101,1a,1,"=1+1; -2\nand more"\n102,1a,1,\n103,extension,1,\n')
    exported = export_marks(book).decode()
    assert take(book, exported).startswith("Imported 0")
    take(book, "student,item,value\n101,1a,3\n")
    take(
        book,
        exported.replace("bell,1a written,1,", "bell,1a written,2.5,").replace(
            "cruz,1a written,,", "cruz,1a,0,"
        ),
    )
    assert finals(book) == {"ames": 119, "bell": 110.5, "cruz": 116, "diaz": None, "eng": None, "fox": None}
    assert book.mark(book.students[1], "1a").comment == "=1+1; -2\nand more"
    with pytest.raises(UsageError, match="changed since this file was exported"):
        take(book, exported.replace("ames,1a written,1,", "ames,1a written,2,"))


def test_marks_as_excel_saves_them(graded_class):
    book = open_graded(graded_class / "grades")
    take(
        book,
        "\ufeffMarks of week 1;;\r\n;;\r\n Student ;ITEM;Value\r\n"
        "0101;1A ;2,5\r\n;;\r\ncruz;Days late;3\r\ncruz;1a;3\r\n",
    )
    assert (finals(book)["ames"], finals(book)["cruz"]) == (118.5, 83.3)


BAD_ROWS = {
    "101,1a,4": "Expected a number from 0 to 3",
    "101,1a,nan": "Expected a number",
    '101,final,"1,000",why': "Expected a number",
    "101,1a,2,5,late": "more cells than the header",
    "101,final,90": "needs a reason",
    "101,extension,1.5": "whole number of days",
    "101,9z,1": "the item is '9z'",
    "nobody,1a,1": "no student 'nobody'",
    "102,1a,2": "an earlier row",
    '101,1a,1,"cut off': "quotation mark",
}


@pytest.mark.parametrize("row, message", BAD_ROWS.items())
def test_a_wrong_row_is_named_and_nothing_is_imported(graded_class, row, message):
    book = open_graded(graded_class / "grades")
    with pytest.raises(UsageError, match=f"line 3.*{message}"):
        take(book, f"student,item,value,comment\n102,1a,1\n{row}\n")
    assert set(finals(book).values()) == {None}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('=+-@;,"\n\t aé', min_size=1).map(str.strip).filter(bool))
def test_text_comes_back_from_a_spreadsheet_and_is_never_a_formula(text):
    written = as_csv([["text"], [text]])
    assert read_table(io.BytesIO(written.encode()), "", {"text"}.issubset, "").rows[0][1] == {"text": text}
    assert not written.partition("\n")[2].lstrip('"').startswith(tuple("=+-@"))
