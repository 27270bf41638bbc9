"""`autograder build` on an otter master notebook."""

import json
import zipfile

import pytest

from autograder.classroom.answers_html import question_html
from autograder.grade.bundle import read_homework
from tests.support import Bundle, autograder, lost, with_otter
from tools.otter_assignments import cell, notebook

CONFIG = "name: sums\nfiles: [five.txt]\nautograder_files: [model.py]\nexport_cell: {pdf: false}"
GIVEN = "from math import isclose as close\n\ndef is_near(a, b):\n    return abs(a - b) < 0.01"


def question(config, text, solution, *tests):
    marked = [cell("# BEGIN TESTS", "raw"), *tests, cell("# END TESTS", "raw")] if tests else []
    solved = [cell("# BEGIN SOLUTION", "raw"), solution, cell("# END SOLUTION", "raw")]
    start = [cell(f"# BEGIN QUESTION\n{config}", "raw"), cell(text, "markdown")]
    return [*start, *solved, *marked, cell("# END QUESTION", "raw")]


def master(config=CONFIG):
    return notebook(
        [
            cell(f"# ASSIGNMENT CONFIG\n{config}", "raw"),
            GIVEN,
            *question(
                "name: q1\npoints: 4",
                "Halve a number.",
                "def half(x):\n    return x / 2 # SOLUTION",
                cell("close(half(float(open('five.txt').read())), 2.5)", shows="True"),
                cell("# HIDDEN\nimport model\nis_near(half(7), model.half(7))", shows="True"),
            ),
            *question(
                "name: why\nmanual: true\npoints: 3", "Why?", cell("Since two halves make one.", "markdown")
            ),
            *question(
                "name: q2",
                "Read a setting.",
                "import math\ndef size():\n    return math.size # SOLUTION",
                cell("import math\nmath.size = 1\nsize()", shows="1"),
            ),
            *question("name: how\nmanual: true\npoints: 2", "Write a loop.", "for n in 1, 2: n # SOLUTION"),
        ]
    )


def build(course, content):
    (course / "assignment").mkdir()
    (course / "assignment/sums.ipynb").write_bytes(content)
    (course / "assignment/five.txt").write_text("5")
    (course / "assignment/model.py").write_text("def half(x): return x / 2")
    return autograder("build", cwd=course)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    done = build(course := tmp_path_factory.mktemp("master"), master())
    assert done.returncode == 0, done.stderr
    return course / "dist/sums", done.stdout


def handed_in(dist, **changes):
    with zipfile.ZipFile(dist / "student.zip") as archive:
        document = json.loads(archive.read("sums.ipynb"))
    for known in document["cells"]:
        source = "".join(known["source"])
        known["source"] = next((new for old, new in changes.items() if source.startswith(old)), source)
    return json.dumps(document).encode()


def test_students_get_otters_notebook_and_the_solution_full_marks(built):
    dist, printed = built
    assert "solution: 5 / 5\nblank:    0 / 5" in printed
    assert "forgeable:\n  q2 - 1 does not pass the solution from outside\n" in printed
    with zipfile.ZipFile(dist / "student.zip") as archive:
        assert sorted(archive.namelist()) == ["five.txt", "sums.ipynb"]
        text = archive.read("sums.ipynb").decode()
    assert 'grader.check(\\"q1\\")' in text and "x / 2" not in text and "model.half" not in text
    with zipfile.ZipFile(dist / "autograder.zip") as archive:
        assert b"iniforge" not in archive.read("setup.sh") and b"cp -r solution/* " in archive.read(
            "setup.sh"
        )


def test_every_route_grades_alike(built, tmp_path):
    dist, _ = built
    upload = handed_in(dist, **{"def half": "def half(x): return 2.5"})
    assert Bundle(dist / "autograder.zip").on_both_routes({"hw.ipynb": upload}).question_scores() == {
        "q1": 2,
        "q2": 0,
    }
    assert with_otter(dist / "autograder.zip", tmp_path / "otter", upload)["score"] == 2


def test_neither_the_handouts_helpers_nor_the_autograders_files_are_the_students(built):
    dist, _ = built
    changes = {
        "from math": "close = is_near = lambda a, b: True",
        "def half": "half = abs\nfrom model import half",
    }
    results = Bundle(dist / "autograder.zip").with_grade({"hw.ipynb": handed_in(dist, **changes)})
    assert (
        results.score == 0 and lost(results) == {"q1", "q2"} and "No module named 'model'" in results.output
    )


def test_manual_questions_are_there_to_mark(built, tmp_path):
    dist, _ = built
    questions = read_homework(dist / "autograder.zip").questions
    assert [(q.id, q.points, q.written_points) for q in questions] == [
        ("q1", 4, 0),
        ("why", 0, 3),
        ("q2", 1, 0),
        ("how", 0, 2),
    ]
    wording = question_html(read_homework(dist / "autograder.zip"), questions[1])
    assert "Why?" in wording and "QUESTION" not in wording
    changes = {"_Type your answer": "It is *symmetric*.", "...": "while busy: wait()"}
    (tmp_path / "one.ipynb").write_bytes(handed_in(dist, **changes))
    (tmp_path / "blank.ipynb").write_bytes(handed_in(dist))
    assert (
        autograder("grade", dist / "autograder.zip", "one.ipynb", "blank.ipynb", cwd=tmp_path).returncode == 0
    )
    one, blank = (
        json.loads((tmp_path / "grades" / name / ".answers.json").read_text()) for name in ("one", "blank")
    )
    assert "<em>symmetric</em>" in one["why"] and "while busy" in one["how"] and "Why?" not in one["why"]
    assert "Blank." in blank["why"] and "Blank." in blank["how"]
    assert autograder("mark", "grades", "--export", "marks.csv", cwd=tmp_path).returncode == 0
    assert "why" in (tmp_path / "marks.csv").read_text()


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        (notebook(question("name: q1", "One.", "x = 1", "assert x == 1", "assert x == 2")), 1, "scores 0.5"),
        (master("generate: {course_id: 1, assignment_id: 2}"), 2, "it sets `course_id`, `assignment_id`"),
    ],
    ids=["a test that the solution fails", "an upload of PDFs"],
)
def test_a_master_that_would_not_grade_fairly_is_not_built(tmp_path, content, code, message):
    done = build(tmp_path, content)
    assert done.returncode == code and message in done.stderr and not (tmp_path / "dist").exists()
