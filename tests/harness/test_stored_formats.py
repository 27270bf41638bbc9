"""What users stored with an earlier release still works.

tests/stored/format-1.zip holds a synthetic course, and a bundle, notebook and results that 01126da made.
format-2.zip holds a bundle of model-comparison, and a synthetic class's results folder, partly marked.
"""

import re

import pytest

from autograder.grade.results import read_results
from tests.classes import column, grade
from tests.support import BIN, ROOT, Bundle, autograder, feedback, lost, run, unzip
from tools.synthetic import notebook

MISTAKES = {
    "presence": "def tally(values): return dict.fromkeys(sorted(values.tolist()), 1)",
    "percent": "def shares(values): return [100 * n / len(values) for n in np.bincount(values) if n]",
    "deviation": "def spread(values): return [values.mean(), values.std()]",
    "tails": "def flips(p, n, rng): return np.random.rand(n) > p",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unzip(ROOT / "tests/stored/format-1.zip", tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module", params=["as stored", "built again"])
def tally(request, stored):
    if request.param == "as stored":
        return Bundle(stored / "autograder.zip")
    done = autograder("build", cwd=stored / "course")
    assert done.returncode == 0 and "solution: 16 / 16" in done.stdout, done.stderr
    assert run(BIN / "pytest", cwd=stored / "course").returncode == 0
    return Bundle(stored / "course/dist/tally/autograder.zip")


def test_a_stored_notebook_gets_its_stored_score_and_hint(stored, tally):
    before = read_results(stored / "grades/synthetic/results.json")
    now = tally.with_grade({"hw.ipynb": (stored / "synthetic.ipynb").read_bytes()})
    assert now.question_scores() == before.question_scores() == {"1a": 4, "1b": 0, "1c": 4, "1d": 4}
    told, calls = re.subn(r".*grader\.case.*\n", "", feedback(now, "1b"))
    assert told == feedback(before, "1b") and "or a percentage?" in told
    assert bool(calls) == (tally.path.parent != stored)  # a student.zip of format 1 has no such call
    assert "raised" not in now.output


def test_each_kind_of_recorded_mistake_is_still_recognised(tally):
    results = tally.with_grade({"hw.ipynb": notebook(["import numpy as np", *MISTAKES.values()])})
    assert {row.extra_data.mistake for row in results.tests} == set(MISTAKES)
    results = tally.with_grade({"hw.py": b"def spread(values): return values.mean()"})
    assert "How many values should you return?" in feedback(results, "1c")


def test_stand_ins_and_packages(tally):
    code = "import matplotlib.colors\ndef shares(v): return [n / len(v) for n in tally(v).values()]\n"
    results = tally.with_grade({"hw.py": f"{code}import scipy".encode()})
    assert lost(results) == {"1a", "1c", "1d"} and "packages alone: numpy, matplotlib, tqdm" in results.output


def test_a_stored_results_folder_is_graded_into(stored):
    done = autograder("grade", "autograder.zip", "synthetic.ipynb", "--out", "grades", cwd=stored)
    assert done.returncode == 0 and "synthetic: 12 / 16" in done.stdout
    assert "nothing is counted twice" in (stored / "grades/report.html").read_text()


def test_a_gradebook_of_format_2_keeps_its_decisions_when_its_bundle_grades_again(tmp_path):
    folder = unzip(ROOT / "tests/stored/format-2.zip", tmp_path)
    before = {name: column(folder, name) for name in ("code", "written", "final")}
    assert before["final"] == {"ames": "104", "bell": "95.5", "cruz": ""}
    assert "Graded 3" in grade(Bundle(folder / "autograder.zip").changed(folder), folder)
    assert {name: column(folder, name) for name in before} == before
    page = (folder / "grades/bell_102/feedback.html").read_text()
    assert "Where does that enter?" in page and "Say why" in page and "Only a slip" in page
