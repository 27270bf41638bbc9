"""Whose work is this? Nothing here is graded."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.build.zips import write_folder
from autograder.classroom.attempts import choices
from autograder.classroom.downloads.arguments import Arguments
from autograder.classroom.downloads.canvas import canvas_uploads
from autograder.classroom.downloads.uploads import File
from autograder.errors import UsageError
from autograder.homework import Homework
from tests.support import zipped

HOMEWORK = Homework("naive-bayes", "A title", ())
ON_CANVAS = {"canvas:10001": 900_001, "canvas:10002": 900_002}
RECEIPT = "Name: Student {0} ({0})\r\nAssignment: HW_1\r\n"


def contents(names):
    return names if isinstance(names, dict) else dict.fromkeys(names, b"")


def read(*paths, known=None, are_classes=False):
    uploads = Arguments(HOMEWORK, known or {}, are_classes).uploads(list(paths))
    return {upload.people[0].key: sorted(file.name for file in upload.files) for upload in uploads}


@pytest.fixture(params=["zip", "folder", "folder in a zip"])
def packed(request, tmp_path):
    def pack(names, stem="given"):
        if request.param == "folder":
            write_folder(tmp_path / stem, contents(names))
            return tmp_path / stem
        prefix = "top/" * (request.param == "folder in a zip")
        files = {prefix + name: content for name, content in contents(names).items()}
        (tmp_path / f"{stem}.zip").write_bytes(zipped({**files, "__MACOSX/._x.ipynb": b""}))
        return tmp_path / f"{stem}.zip"

    return pack


CLASSES = {
    "canvas, anonymous": (
        ["anon_aB3xZ_901_hw.ipynb", "anon_Ab3Xz_902_hw.ipynb", "LATE_anon_12345_903_1_2_hw.ipynb"],
        {
            "anonymous:aB3xZ": ["hw.ipynb"],
            "anonymous:Ab3Xz": ["hw.ipynb"],
            "anonymous:12345": ["1_2_hw.ipynb"],
        },
    ),
    "canvas, with namesakes and photos": (
        [
            "lee_11_501_hw.ipynb",
            "lee_12_502_cs_229_2026_hw.ipynb",
            "kim_13_503_IMG_20261015_143022_1.jpg",
            "x.txt",
        ],
        {
            "canvas:11": ["hw.ipynb"],
            "canvas:12": ["cs_229_2026_hw.ipynb"],
            "canvas:13": ["IMG_20261015_143022_1.jpg"],
        },
    ),
    "moodle": (
        [
            "A Lee_1001_assignsubmission_file/hw.ipynb",
            "A Lee_1001_assignsubmission_onlinetext/onlinetext.html",
            "A Lee_1002_assignsubmission_file_/a/cs_229_2026_hw.ipynb",
            "Zoë_1003_assignsubmission_file_hw.ipynb",
        ],
        {
            "moodle:1001": ["hw.ipynb", "onlinetext.html"],
            "moodle:1002": ["a/cs_229_2026_hw.ipynb"],
            "moodle:1003": ["hw.ipynb"],
        },
    ),
    "blackboard": (
        {
            "HW_1_s_1_attempt_2027-01-03-10-00-00.txt": RECEIPT.format("s_1").encode(),
            "HW_1_s_1_attempt_2027-01-03-10-00-00_hw_1_2_a.ipynb": b"",
            "HW_1_s_1_attempt_2027-01-04-10-00-00_b.ipynb": b"",
            "HW_1_s_2_attempt_2027-01-03-11-00-00.txt": RECEIPT.format("s_2").encode(),
        },
        {"blackboard:s_1": ["b.ipynb", "hw_1_2_a.ipynb"], "blackboard:s_2": []},
    ),
    "a folder each": (
        [
            "ames/cs_229_2026_hw1.ipynb",
            "bell/a/cs_229_2026_hw1.ipynb",
            "cruz/hw.zip",
            "diaz/hw.pdf",
            "list.csv",
        ],
        {
            "name:ames": ["cs_229_2026_hw1.ipynb"],
            "name:bell": ["a/cs_229_2026_hw1.ipynb"],
            "name:cruz": ["hw.zip"],
            "name:diaz": ["hw.pdf"],
        },
    ),
}


@pytest.mark.parametrize("names, expected", CLASSES.values(), ids=CLASSES)
def test_a_class_gives_an_upload_per_person(packed, names, expected):
    assert read(packed(names)) == expected


OWN = {
    "a name with numbers": ["cs_229_2026_hw1.ipynb"],
    "two such names": ["cs_229_2026_hw1.ipynb", "cs_230_2027_hw1.ipynb"],
    "photos": [
        "hw.ipynb",
        "IMG_20261015_143022_123.jpg",
        "PXL_20261016_143023_124.jpg",
        "a_1_2_b.pdf",
        "c_3_4_d.pdf",
    ],
    "versions": ["draft/hw.ipynb", "final/hw.ipynb", "old copy 2/hw.ipynb"],
    "copies": ["naive-bayes.ipynb", "naive-bayes (1).ipynb", "Untitled.ipynb", "gaussians.py", "digits.py"],
    "the handout's folder": ["homework.json", "mine.ipynb", "spare.ipynb", "plots.ipynb", "fixtures/a.py"],
}


@pytest.mark.parametrize("names", OWN.values(), ids=OWN)
def test_a_students_own_upload_is_no_class(packed, names):
    assert list(read(packed(names, "ames"), packed(names, "bell"), known=ON_CANVAS)) == [
        "name:ames",
        "name:bell",
    ]


AMBIGUOUS = {
    "two folders": (["ames/hw.ipynb", "bell/hw.ipynb"], 2),
    "numbered folders": (["submission_1/hw.ipynb", "submission_2/hw.ipynb", "submission_3/hw.ipynb"], 3),
    "a file each": (["ames.ipynb", "bell.ipynb", "cruz.zip"], 3),
    "a name of another student's": (["ames_10001_900009_hw.ipynb"], 1),
    "own work beside such names": (["hw.ipynb", "ames_10001_900008_a.ipynb", "bell_10002_900009_b.ipynb"], 3),
}


@pytest.mark.parametrize("names, size", AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_an_ambiguous_one_says_how_to_settle_it(packed, names, size):
    with pytest.raises(UsageError, match=r"--class .* --student"):
        read(path := packed(names), known=ON_CANVAS)
    assert len(read(path, known=ON_CANVAS, are_classes=True)) == size


def test_files_of_a_download_passed_one_by_one(tmp_path):
    names = ["ames_10001_900001_hw.ipynb", "bell_10002_900002_hw.zip", "cruz_10003_900003_hw.ipynb"]
    write_folder(tmp_path, contents([*names, "cs_229_2026_hw1.ipynb"]))
    assert list(read(*(tmp_path / name for name in names))) == [
        "canvas:10001",
        "canvas:10002",
        "canvas:10003",
    ]
    assert list(read(tmp_path / names[2], known=ON_CANVAS)) == ["canvas:10003"]
    assert list(read(tmp_path / "cs_229_2026_hw1.ipynb", known={"canvas:228": 2001})) == [
        "name:cs_229_2026_hw1"
    ]


def test_a_late_download_of_one_new_student(packed):
    assert list(read(packed(["cruz_10003_900003_hw.ipynb"], "late"), known=ON_CANVAS)) == ["canvas:10003"]


def test_a_blackboard_file_without_its_receipt_finds_its_student(tmp_path):
    (path := tmp_path / "HW_1_s_2_attempt_2027-01-05-11-00-00_hw.ipynb").touch()
    assert list(read(path, known={"blackboard:s_2": 1})) == ["blackboard:s_2"]


def test_files_of_one_name_are_different_people(tmp_path):
    names = ["a/hw.ipynb", "b/hw.ipynb", "b/hw.py", "c/b/hw.py", "c/Mine.py", "c/mine.ipynb"]
    write_folder(tmp_path, contents(names))
    assert len(read(*(tmp_path / name for name in names))) == len(names)


def test_sections_are_not_students(packed):
    with pytest.raises(UsageError, match="Pass those folders"):
        read(packed([f"section {s}/{name}/hw.ipynb" for s in "ABC" for name in ("ames", "bell")]))


def test_a_cut_off_download_is_no_student(tmp_path):
    (tmp_path / "submissions.zip").write_bytes(zipped({"ames_10001_900001_hw.ipynb": b""})[:-30])
    with pytest.raises(UsageError, match="Download it again"):
        read(tmp_path / "submissions.zip")


def test_numbered_figures_are_not_taken_for_uploads_of_one():
    names = ["hw.ipynb", "fig-1.png", "fig-2.png", "helpers.py", "helpers-1.py", "hw-1.ipynb"]
    chosen = next(choices([File(name, open, order) for order, name in enumerate(names, start=1)]))
    assert "hw.ipynb" not in chosen and {"hw-1.ipynb", "fig-1.png", "fig-2.png"} < chosen.keys()
    assert chosen["helpers.py"].name == "helpers-1.py"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.from_regex(r"[a-hé]{1,6}(_[a-z2]{1,3})?", fullmatch=True),
            st.booleans(),
            st.text("ab_12 -", max_size=12),
        ),
        min_size=1,
        max_size=8,
    )
)
def test_canvas_names_are_read_back(students):
    planted = {
        str(10_000 + n): (f"{name}{'x' * n}", late, f"{stem}.ipynb")
        for n, (name, late, stem) in enumerate(students)
    }
    files = [
        File(f"{name}{'_LATE' * late}_{user}_9{user}0_{file}", open)
        for user, (name, late, file) in planted.items()
    ]
    uploads, others = canvas_uploads(files)
    assert {
        u.people[0].id: (u.people[0].name, u.late, u.files[0].name) for u in uploads
    } == planted and not others
