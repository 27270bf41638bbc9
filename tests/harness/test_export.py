"""What a student hands in, from a real kernel."""

import io
import json
import os
import shutil
import sys
import zipfile

import pytest

from autograder.homework import load_homework
from tests.support import FULL_MARKS, run, run_in_kernel, zipped
from tests.written import Handout, image, in_pdf
from tools.synthetic import RIGHT, filled_in

ZIP, PDF = "naive-bayes-submission.zip", "naive-bayes-answers.pdf"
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


def exported(folder, content, *cells, saved_as="naive-bayes.ipynb"):
    """Saves `content`, but runs only its first code cell, then `cells`, then export."""
    (folder / saved_as).write_bytes(content)
    document = json.loads(content)
    document["cells"] = [cell for cell in document["cells"] if cell["id"] == "given-1"]
    steps = json.dumps(document).encode()
    return run_in_kernel(folder, steps, *cells, "grader.export()", saved_as=".steps")[-1]


def test_a_renamed_notebook_with_a_helper_and_a_scan(bundle, student_folder, solution, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "naive-bayes.ipynb")  # as Jupyter leaves it after Save As
    (student_folder / "helpers.py").write_text(RIGHT["affine_mean"])
    (student_folder / "scan.jpg").write_bytes(image("red", "JPEG"))
    functions = {**RIGHT, "affine_mean": "from helpers import affine_mean"}
    content = filled_in(solution, functions, {"2a": "![](scan.jpg)"})
    printed = run_in_kernel(student_folder, content, saved_as="my work (2).ipynb")[-1]
    assert "Exported my work (2).ipynb" in printed and "Warning" not in printed
    upload = (student_folder / ZIP).read_bytes()
    assert zipfile.ZipFile(io.BytesIO(upload)).namelist() == ["my work (2).ipynb", "helpers.py", "scan.jpg"]
    assert bundle.on_gradescope({"upload.zip": upload}).score == FULL_MARKS
    pdf = in_pdf((student_folder / PDF).read_bytes(), load_homework(student_folder))
    assert list(pdf) == ["1a", "1b", "1c", "2a", "2b", "3b", "3c", "3f", "3g", "3h"]
    assert "Expectationislinear" in pdf["1a"].text and len(pdf["2a"].images) == len(pdf["1c"].images) == 1


def test_the_untouched_handout(student_folder):
    os.utime(path := student_folder / "naive-bayes.ipynb", (315_532_800, 315_532_800))  # as in the zip
    printed = exported(student_folder, path.read_bytes(), f"import os; os.utime({path.name!r}, (1e9, 1e9))")
    assert "3b is unanswered: no written answer, no figure." in printed
    assert "Unsaved" not in printed and "ago" not in printed


def test_a_function_that_was_run_but_not_saved(student_folder):
    printed = exported(student_folder, Handout(student_folder).content(), RIGHT["affine_mean"])
    assert "Unsaved work: the file differs from the affine_mean" in printed


def test_a_print_that_was_deleted_before_saving_is_no_alarm(student_folder, solution):
    save = "import pathlib, time; time.sleep(0.1); pathlib.Path('naive-bayes.ipynb').touch()"
    printed = exported(student_folder, filled_in(solution, RIGHT), RIGHT["affine_mean"] + "\nprint(1)", save)
    assert "Exported" in printed and "Unsaved" not in printed


def test_export_asks_which_of_two_copies_is_open(student_folder, solution):
    (student_folder / "backup.ipynb").write_bytes(solution)
    printed = exported(student_folder, solution)
    assert "Which notebook is this one: backup.ipynb or naive-bayes.ipynb?" in printed
    assert not (student_folder / ZIP).exists()
    in_vs_code = f"__vsc_ipynb_file__ = {str(student_folder / 'naive-bayes.ipynb')!r}"
    assert "Exported naive-bayes.ipynb" in exported(student_folder, solution, in_vs_code)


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
    first_cell = Handout(student_folder)["given-1"]["source"]
    script = f"{COLAB}\n{first_cell}\nprint(sys.modules['autograder'].__file__)\ngrader.export()"
    done = run(sys.executable, "-c", script, cwd=content, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert ("asked for an upload" in done.stdout) == (way in ("uploaded", *chosen)), done.stderr
    assert 'pip install --quiet -r "' in done.stdout and done.stdout.count("downloaded") == 2
    assert any(line.startswith(str(tmp_path)) for line in done.stdout.split("\n"))
    assert json.loads(zipfile.ZipFile(content / ZIP).read("naive-bayes.ipynb")) == json.loads(solution)
