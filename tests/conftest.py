import os
import shutil

import pytest

from autograder.classroom.gradebook.database import locked
from tests.classes import grade, small_class, with_written_points
from tests.support import ROOT, Bundle, autograder, unzip

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile the harness again
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, and other tests want the cores


@pytest.fixture(scope="session", autouse=True)
def _quick_starts(tmp_path_factory):
    """Optional modules that JupyterLab brings along. They would slow each command and kernel down."""
    folder = tmp_path_factory.mktemp("hidden")
    for name in ("rfc3987_syntax", "jedi", "debugpy"):
        (folder / f"{name}.py").write_text("raise ImportError")
    os.environ["PYTHONPATH"] = str(folder)


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """Built once, by the first of pytest's processes to ask."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "dist"
    with locked(folder.with_suffix(".lock")):
        if not (folder / "printed.txt").exists():
            run = autograder("build", "--course", ROOT, "--out", folder)
            assert run.returncode == 0, run.stderr
            (folder / "printed.txt").write_text(run.stdout)
    return folder


@pytest.fixture(scope="session")
def bundle(dist, tmp_path_factory):
    """Zipped again without compression, since hundreds of commands unpack it."""
    return Bundle(dist / "naive-bayes" / "autograder.zip").changed(tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="session")
def hasty(bundle, tmp_path_factory):
    """The same bundle with short time limits, for submissions that never end."""
    limits = {"call_seconds": 1, "statement_seconds": 1, "large_call_seconds": 3, "loading_seconds": 5}
    return bundle.changed(tmp_path_factory.mktemp("hasty"), limits=limits)


@pytest.fixture(scope="session")
def solution(dist):
    return (dist / "naive-bayes" / "solution.ipynb").read_bytes()


@pytest.fixture
def student_folder(dist, tmp_path):
    return unzip(dist / "naive-bayes" / "student.zip", tmp_path / "student")


@pytest.fixture
def course(tmp_path):
    """A new course folder with the first homework only."""
    assert autograder("new", tmp_path / "course").returncode == 0
    for name in ("generative-models", "model-comparison"):
        (tmp_path / f"course/assignment/{name}.yaml").unlink()
    return tmp_path / "course"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("NEED_BROWSER") else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def marked_bundle(bundle, tmp_path_factory):
    """Only 1a has written points, 3, and a day late costs 10%."""
    policy = {"late_penalty": {"percent_per_day": 10}}
    return with_written_points(bundle, tmp_path_factory.mktemp("marked"), {"1a": 3}, policy=policy)


@pytest.fixture(scope="session")
def _graded_once(marked_bundle, solution, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small-class")
    grade(marked_bundle, folder, "submissions.zip", files={"submissions.zip": small_class(solution)})
    return folder


@pytest.fixture
def graded_class(_graded_once, tmp_path):
    """A folder with the submissions.zip of `small_class`, and its results in grades/."""
    return shutil.copytree(_graded_once, tmp_path / "class")
