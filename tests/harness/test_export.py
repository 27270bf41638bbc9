"""What a student hands in, from a real kernel."""

import io
import json
import os
import re
import shutil
import sys
import zipfile

import pytest
from jupyter_client.manager import start_new_kernel

from autograder.build.templates import template
from autograder.build.zips import write_folder
from autograder.homework import load_homework
from autograder.student.workfiles import files_used
from tests.support import FULL_MARKS, autograder, run, run_in_kernel, zipped
from tests.written import Handout, code, displayed, image, in_pdf
from tools.synthetic import RIGHT, filled_in, notebook, with_body

ZIP, PDF = "naive-bayes-submission.zip", "naive-bayes-answers.pdf"
FIRST_CELL = template("first_cell.txt", name="naive-bayes")
SAVE = "import pathlib, time; time.sleep(0.1); pathlib.Path('naive-bayes.ipynb').touch()"
# Stands for Colab, which does not run here. It has what the first cell and export call.
COLAB = """
import json, pathlib, shutil, sys, types

def upload():
    print("asked for an upload")
    shutil.copy("../chosen.zip", "student (1).zip")

google = sys.modules["google"] = types.ModuleType("google")
colab = google.colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
colab.files = types.SimpleNamespace(upload=upload, download=lambda path: print("downloaded", path))
colab._message = types.SimpleNamespace(
    blocking_request=lambda *_, **__: {"ipynb": json.loads(pathlib.Path("../open.ipynb").read_bytes())}
)
get_ipython = lambda: types.SimpleNamespace(run_line_magic=print)
"""


def in_kernel(folder, *cells):
    """Runs the handout's first cell, and then these."""
    return run_in_kernel(folder, notebook([FIRST_CELL]), *cells, saved_as=".steps")


def exported(folder, content, *cells):
    (folder / "naive-bayes.ipynb").write_bytes(content)
    return in_kernel(folder, *cells, "grader.export()")[-1]


def test_a_renamed_notebook_with_a_helper_and_a_scan(bundle, student_folder, solution, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "naive-bayes.ipynb")  # as Jupyter leaves it after Save As
    (student_folder / "helpers.py").write_text(RIGHT["affine_mean"])
    (student_folder / "scan.jpg").write_bytes(image("red", "JPEG"))
    functions = {**RIGHT, "affine_mean": "from helpers import affine_mean"}
    content = filled_in(solution, functions, {"2a": "![](scan.jpg)"})
    printed = run_in_kernel(student_folder, content, saved_as="my work (2).ipynb")[-1]
    assert "Exported my work (2).ipynb" in printed and "Warning" not in printed
    assert "This upload gets 29 of the 29 public points." in printed
    upload = (student_folder / ZIP).read_bytes()
    assert zipfile.ZipFile(io.BytesIO(upload)).namelist() == ["my work (2).ipynb", "helpers.py", "scan.jpg"]
    assert bundle.on_gradescope({"upload.zip": upload}).score == FULL_MARKS
    pdf = in_pdf((student_folder / PDF).read_bytes(), load_homework(student_folder))
    assert list(pdf) == ["1a", "1b", "1c", "2a", "2b", "3b", "3c", "3f", "3g", "3h"]
    assert "Expectationislinear" in pdf["1a"].text and len(pdf["2a"].images) == len(pdf["1c"].images) == 1


HELPED = with_body("affine_mean", "return shift(A, mean, c)")
HELPER = "def shift(A, mean, c): return A @ (mean + c)"
WRONG = with_body("affine_mean", "return A @ mean")
GREEDY = with_body("affine_mean", "room = np.zeros(10**8)\nreturn A @ (mean + c)")
# What is saved for 2a, what the kernel ran, and the cause that export must give.
SURPRISES = {
    "a deleted helper": (HELPED, [HELPER, HELPED], "'shift' is not defined"),
    "an edit that was not run": (
        WRONG,
        [RIGHT["affine_mean"]],
        "affine_mean is not the code that you last ran",
    ),
    "out of order": (
        f"{RIGHT['affine_mean']}\n{WRONG}",
        [WRONG, RIGHT["affine_mean"]],
        "lower of two definitions",
    ),
    "a limit": (GREEDY, [GREEDY], "600 MB"),
}


@pytest.mark.parametrize("saved, ran, cause", SURPRISES.values(), ids=SURPRISES)
def test_export_shows_what_the_upload_will_get(bundle, student_folder, solution, saved, ran, cause):
    content = filled_in(solution, {**RIGHT, "affine_mean": saved})
    printed = exported(student_folder, content, "import numpy as np", *RIGHT.values(), *ran, SAVE)
    assert re.findall(r"(\w+) passes here, but loses points", printed) == ["2a"] and cause in printed
    results = bundle.on_gradescope({ZIP: (student_folder / ZIP).read_bytes()})
    public = sum(row.score for row in results.tests if row.visibility == "visible")
    assert public < 29 and f"This upload gets {public:g} of the 29 public points." in printed


def test_an_upload_that_will_be_refused_is_warned_of(student_folder, solution):
    printed = exported(student_folder, filled_in(solution, {**RIGHT, "predict": "x = 1\n" * 200_000}))
    assert "The upload could not be graded" in printed and "more code than the limit" in printed


def test_a_notebook_that_another_runs_is_a_helper(bundle, student_folder, solution):
    (student_folder / "my helpers.ipynb").write_bytes(notebook([RIGHT["affine_mean"]]))
    content = filled_in(solution, {**RIGHT, "affine_mean": '%run "./my helpers.ipynb"'})
    printed = exported(student_folder, content)
    assert "29 of the 29" in printed and "The upload does better than this notebook in 1a, 1b" in printed
    assert "no code for" not in printed
    results = bundle.on_gradescope({ZIP: (student_folder / ZIP).read_bytes()})
    assert (results.score, results.extra_data.file) == (FULL_MARKS, "naive-bayes.ipynb")


def test_every_check_in_a_cell_shows_once(student_folder):
    cells = [
        'grader.check("1a"); grader.check("2a")',
        'for q in ("1b", "1c"):\n    card = grader.check(q)',
        "card",
    ]
    shown = in_kernel(student_folder, *cells)[-3:]
    assert [text.count("public checks pass") for text in shown] == [2, 2, 1]


def test_grade_with_a_name_that_the_pipe_cannot_hold(bundle, tmp_path):
    (tmp_path / "作业.py").write_text(RIGHT["num_parameters"])
    done = autograder(
        "grade", bundle.path, "作业.py", cwd=tmp_path, env={**os.environ, "PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0 and ": 4 / 100" in done.stdout


def test_the_untouched_handout(student_folder):
    os.utime(path := student_folder / "naive-bayes.ipynb", (315_532_800, 315_532_800))  # as in the zip
    printed = exported(student_folder, path.read_bytes(), f"import os; os.utime({path.name!r}, (1e9, 1e9))")
    assert "3b is unanswered: no written answer, no figure." in printed
    assert "Unsaved" not in printed and "ago" not in printed


def test_a_function_that_was_run_but_not_saved(student_folder):
    printed = exported(student_folder, Handout(student_folder).content(), RIGHT["affine_mean"])
    assert "Unsaved work: the file differs from the affine_mean" in printed


def test_a_print_that_was_deleted_before_saving_is_no_alarm(student_folder, solution):
    printed = exported(student_folder, filled_in(solution, RIGHT), RIGHT["affine_mean"] + "\nprint(1)", SAVE)
    assert "Exported" in printed and "Unsaved" not in printed


def test_export_asks_which_of_two_copies_is_open(student_folder, solution):
    (student_folder / "backup.ipynb").write_bytes(solution)
    printed = exported(student_folder, solution)
    assert "Which notebook is this one: backup.ipynb or naive-bayes.ipynb?" in printed
    assert not (student_folder / ZIP).exists()
    in_vs_code = f"__vsc_ipynb_file__ = {str(student_folder / 'naive-bayes.ipynb')!r}"
    assert "Exported naive-bayes.ipynb" in exported(student_folder, solution, in_vs_code)


def test_an_editor_that_does_not_save_when_asked(student_folder):
    """Such as VS Code. The student saves while export waits, or does not."""
    (path := student_folder / "naive-bayes.ipynb").write_bytes(Handout(student_folder).content())
    kernel, client = start_new_kernel(cwd=student_folder)

    def export(saves):
        shown = []

        def on_output(message):
            shown.append((bundle := message["content"].get("data", {})).get("text/plain", ""))
            if saves and "application/javascript" in bundle:
                path.write_bytes(
                    Handout(student_folder).add("check-2", code("", displayed(bundle))).content()
                )

        wait = f"import autograder.student.open_notebook as o; o.SAVE_SECONDS = {600 if saves else 0}"
        client.execute_interactive(
            f"{FIRST_CELL}\n{wait}\ngrader.export()", allow_stdin=True, output_hook=on_output
        )
        return "".join(shown)

    try:
        assert "Warning: No save came" in export(saves=False)
        assert "Exported naive-bayes.ipynb, saved just now." in export(saves=True)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_without_typst_there_is_a_zip_and_a_page_to_print(student_folder, solution):
    (student_folder / "naive-bayes.ipynb").write_bytes(solution)
    script = "import sys, autograder.student.grader as g; sys.modules['typst'] = None; g.Grader().export()"
    done = run(sys.executable, "-c", script, cwd=student_folder)
    assert "print it to PDF" in done.stdout and (student_folder / ZIP).exists()
    assert "Expectation is linear" in (student_folder / "naive-bayes-answers.html").read_text("utf-8")


def test_a_pdf_that_cannot_be_replaced(student_folder, solution):
    """On Windows, one that is open. `make wine` tries that itself."""
    (student_folder / PDF).mkdir()
    printed = exported(student_folder, solution)
    assert "Hand in naive-bayes-answers-2.pdf" in printed
    assert (student_folder / "naive-bayes-answers-2.pdf").read_bytes().startswith(b"%PDF")


def inside_a_folder(folder):
    files = {f"my hw/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*.*")}
    return zipped({**files, "__MACOSX/my hw/._homework.json": b"\0"})


@pytest.mark.parametrize(
    "way", ["uploaded", "zip beside", "unzipped here", "unzipped below", "zipped again", "zip in a zip"]
)
def test_colab(dist, student_folder, solution, tmp_path, way):
    (content := tmp_path / "content").mkdir()
    handed_out = (dist / "naive-bayes/student.zip").read_bytes()
    (tmp_path / "open.ipynb").write_bytes(solution)
    chosen = {
        "zipped again": inside_a_folder(student_folder),
        "zip in a zip": zipped({"hw/student.zip": handed_out}),
    }
    (tmp_path / "chosen.zip").write_bytes(chosen.get(way, handed_out))
    shutil.copy(dist / "generative-models/student.zip", content / "earlier homework.zip")
    if way == "zip beside":
        (content / "student.zip").write_bytes(handed_out)
    elif way.startswith("unzipped"):
        shutil.copytree(student_folder, content / ("a/b" * way.endswith("below")), dirs_exist_ok=True)
    script = f"{COLAB}\n{FIRST_CELL}\nprint(sys.modules['autograder'].__file__)\ngrader.export()"
    done = run(sys.executable, "-c", script, cwd=content, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert ("asked for an upload" in done.stdout) == (way in ("uploaded", *chosen)), done.stderr
    assert 'pip install --quiet -r "' in done.stdout and done.stdout.count("downloaded") == 2
    assert any(line.startswith(str(tmp_path)) for line in done.stdout.split("\n"))
    assert json.loads(zipfile.ZipFile(content / ZIP).read("naive-bayes.ipynb")) == json.loads(solution)


def test_files_in_subfolders_are_packed_however_the_code_spells_them(student_folder):
    wanted = [
        "data/k.txt",
        "fixtures/mine.py",
        "lib/helpers.py",
        "lib/table.csv",
        "src/__init__.py",
        "src/a/m.py",
    ]
    files = dict.fromkeys([*wanted, "data/diary.txt", "lib/other.py", "old/helpers.py"], b"")
    write_folder(student_folder, {**files, "lib/helpers.py": b"open(HERE / 'table.csv')"})
    cells = [
        "import sys\nsys.path.append('./lib')\nfrom helpers import *",
        'open(os.path.join("data", "k.txt"))',
        "from fixtures import mine, mnist\nfrom src.a.m import f",
    ]
    assert files_used(cells, student_folder / "hw.ipynb", load_homework(student_folder)) == wanted
