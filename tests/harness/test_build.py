"""The instructor adapts a course, and the build refuses one that would grade unfairly."""

import json
import os
import re
import sys
import zipfile

import pytest

from autograder.build.assignment import Assignment
from autograder.errors import UsageError
from tests.support import BIN, ROOT, Bundle, autograder, edit, lost, run, upload
from tools.synthetic import RIGHT

YAML, HANDOUT = "assignment/naive-bayes.yaml", "assignment/naive-bayes.md"
PUBLIC, HIDDEN = "tests/public/test_naive_bayes.py", "tests/hidden/test_naive_bayes.py"
CATALOGUE = "reference/catalogue/naive_bayes.py"


def append(path, text):
    path.write_text(f"{path.read_text()}\n\n{text}\n")


def drop(course, *questions):
    text = (course / YAML).read_text()
    (course / YAML).write_text(re.sub(rf".*id: ({'|'.join(questions)}),.*\n", "", text))


def keep_only(course, *questions):
    """A short homework is built sooner."""
    drop(course, *set(re.findall(r"id: (\w+),", (course / YAML).read_text())).difference(questions))


def built(course):
    done = autograder("build", cwd=course)
    assert done.returncode == 0, done.stderr
    return done.stdout, course / "dist/naive-bayes"


def text_of(archive):
    with zipfile.ZipFile(archive) as opened:
        return "\n".join(name + opened.read(name).decode(errors="ignore") for name in opened.namelist())


def test_the_build_prints_both_scores_and_the_solution_reports_its_errors(dist, solution):
    printed = (dist / "printed.txt").read_text()
    assert (
        "solution: 116 / 116" in printed
        and "blank:    0 / 116" in printed
        and "solution: 100 / 100" in printed
    )
    assert b"Test error: 15.72%" in solution and b"with the prior: 15.70%" in solution
    assert solution.count(b"image/png") >= 6


def test_each_zip_holds_only_what_it_should(dist):
    student, grading = (text_of(dist / "naive-bayes" / name) for name in ("student.zip", "autograder.zip"))
    assert "test_3c_one_image_each" in grading and "A @ covariance @ A.T" in grading
    for secret in ("test_3c_one_image_each", "A @ covariance @ A.T", "count_values", "Expectation is linear"):
        assert secret not in student
    assert "Shows no steps" in grading and "Shows no steps" not in student
    assert "Expectation is linear" in grading and "(6 points for code, 3 written)" in student
    assert "LeCun" in student and "def fit_gda" not in grading and "test_6a" not in grading
    assert "def estimate_log_probs" not in text_of(dist / "generative-models/autograder.zip")


def test_the_harness_names_no_function_of_any_homework():
    source = "".join(path.read_text() for path in (ROOT / "autograder").rglob("*.py"))
    for name in ("naive-bayes", "generative-models"):
        assert name not in source
        assert not [
            function
            for function in Assignment(ROOT, name).homework.functions
            if re.search(rf"\b{function}\b", source)
        ]


def test_one_yaml_edit_each(course):
    for old, new in [
        ("smoothing: 0.7", "smoothing: 1.5"),
        ("mean: -5", "mean: 2"),
        ("variance: 7", "variance: 0.5"),
    ]:
        edit(course / YAML, old, new)
    edit(course / YAML, "3c, points: 24", "3c, points: 30.5")
    edit(course / YAML, "hidden_results: after_published", "hidden_results: hidden")
    edit(course / YAML, "mistake_share: 0 ", "mistake_share: 0.25 ")
    drop(course, "2a", "2b", "3g")
    printed, folder = built(course)
    assert "solution: 98.5 / 98.5" in printed and "the checks of 2a, 2b, 3g" in printed
    handout = text_of(folder / "student.zip")
    assert "smoothing=1.5" in handout and "s = 1.5" in handout and "{N}(2, 0.5)" in handout
    assert "keeps 25% of its points" in handout
    assert "Many variables at once" not in handout and "Drawing new digits" not in handout
    bundle = Bundle(folder / "autograder.zip")
    stale = bundle.on_gradescope(upload())
    assert lost(stale) == {"3c"} and {row.visibility for row in stale.tests} == {"visible", "hidden"}
    assert not lost(
        bundle.on_gradescope(upload(estimate_log_probs=RIGHT["estimate_log_probs"].replace("0.7", "1.5")))
    )


def test_dropping_a_question_that_others_need(course):
    keep_only(course, "3d", "3e")
    assert "`given: [estimate_log_probs]`" in autograder("build", cwd=course).stderr
    append(course / YAML, "given: [estimate_log_probs]")
    assert "solution: 34 / 34" in built(course)[0]


def test_the_new_question_of_the_docs(course):
    """Follows docs/checks.md: each block starts with a comment that names its file."""
    blocks = re.findall(
        r"```\w+\n# (\S+\.(?:py|yaml)).*\n((?s:.*?))```", (ROOT / "docs/checks.md").read_text()
    )
    keep_only(course, "3a")
    assert len(blocks) == 5 and sum(block.count("\n") for _, block in blocks) < 30
    for file, block in blocks:
        if file.endswith(".yaml"):
            edit(course / file, "questions:\n", f"questions:\n{block}")
        else:
            append(course / file, block)
    printed, folder = built(course)
    assert "solution: 9 / 9" in printed and "def entropy(p):" in text_of(folder / "student.zip")
    results = Bundle(folder / "autograder.zip").on_gradescope(
        upload("def entropy(p): return -p @ np.log2(p + 1e-30)")
    )
    assert lost(results) == {"4a"} and results.tests[0].extra_data.mistake == "in_bits"
    assert run(BIN / "pytest", "-k", "4a", cwd=course).returncode == 0


def test_parametrize_makes_a_check_of_each_case(course):
    check = '@pytest.mark.parametrize("n", [2, 3])\ndef test_3a_more(student, n):\n'
    check += "    student.expect(student.num_parameters(n, 11))"
    keep_only(course, "3a")
    append(course / HIDDEN, f"import pytest\n{check}")
    bundle = built(course)[1] / "autograder.zip"
    assert "pytest==" in text_of(bundle)
    assert sum(row.name.startswith("3a") for row in Bundle(bundle).on_gradescope(upload()).tests) == 5


UNFAIR = {
    "uncaught mistake": (
        CATALOGUE,
        '@mistake("num_parameters", "?")\ndef sly(p, c):\n    return p * c + (p == 77)',
        "sly is a mistake, but loses nothing",
    ),
    "twin mistakes": (
        CATALOGUE,
        '@mistake("num_parameters", "?")\ndef twin(p, c):\n    return p * c * 2',
        "twin does not get its own hint",
    ),
    "failed right answer": (
        CATALOGUE,
        '@also_right("num_parameters")\ndef fine(p, c):\n    return p',
        "fine is right, but fails",
    ),
    "guessable": (
        HIDDEN,
        "def test_3a_weak(student):\n    student.expect(student.num_parameters(3, 5))",
        "Hard-coding the public examples passes",
    ),
    "cannot fail": (
        HIDDEN,
        "def test_3a_idle(student):\n    student.num_parameters(3, 5)",
        "cannot fail on a wrong value",
    ),
    "wrong by hand": (
        PUBLIC,
        "def test_3a_off(student):\n    student.expect(student.num_parameters(2, 2), 5)",
        "The reference fails",
    ),
    "leaked formula": (
        PUBLIC,
        "def expected(A, covariance):\n    return A @ covariance @ A.T",
        "the solution of affine_covariance",
    ),
    "imported solution": (PUBLIC, "from reference.naive_bayes import predict", "imports the reference"),
    "unlisted fixture": (HIDDEN, "from fixtures import iris", "cannot grade"),
    "broken figure": (HANDOUT, "```figure\n1 / 0\n```", "2b-figure-1 raised ZeroDivisionError"),
    "unclosed fence": (HANDOUT, "```answer\nSecret", "students would see the answer fence"),
    "misspelt fence": (HANDOUT, "```anwser\nSecret\n```", "Did you mean answer?"),
    "misnamed check": (HIDDEN, "def test3a_more(student):\n    assert False", "test3a_more"),
    "bug in a check": (HIDDEN, "def test_3a_bug(student):\n    undefined", "test_naive_bayes.py, line"),
    "syntax error": ("reference/naive_bayes.py", "def oops(:", "naive_bayes.py, line"),
}


@pytest.mark.parametrize("file, addition, reason", UNFAIR.values(), ids=UNFAIR)
def test_the_build_fails_and_leaves_nothing(course, file, addition, reason):
    keep_only(course, "2b", "3a")
    append(course / file, f"### 2b\n{addition}" if file == HANDOUT else addition)
    done = autograder("build", cwd=course)
    assert done.returncode and reason in done.stderr
    assert "cannot grade" in reason or "Traceback" not in done.stderr
    assert not list(course.glob("dist/*"))


BAD_YAML = [
    ("points: 24", "pionts: 24", "line 12: unknown key pionts. Did you mean points?"),
    ("points: 24", "points: many", "line 12: points is 'many'. Expected a number."),
    ("points: 24", "points: -1", "Expected a number >= 0"),
    ("smoothing: 0.7", "smoothing: 0,7", "smoothing is '0,7'. Expected a number"),
    ("smoothing: 0.7", "smoothing: 0.7\n  smoothing: 1", "smoothing is set twice"),
    ("smoothing: 0.7", "smoothing: 0.7\n  smoothng: 1", "nothing uses smoothng. Did you mean smoothing?"),
    ("smoothing: 0.7", "smoothing: .nan", "Expected a number"),
    ("after_published  #", "after_publish  #", "Did you mean after_published?"),
    ("memory_mb: 600", "memory: 600", "Did you mean memory_mb?"),
    (
        "[standardize]",
        "[standardise]",
        "line 6: the reference modules define no function standardise. Did you mean",
    ),
    ("[standardize]", "standardize", "Expected a list"),
    ('{points: -0.5, text: "Too', '{points: 0.5, text: "Too', "in 1c it has from -2 to 0"),
    ('-0.5, text: "Too', '-0.5, txt: "Too', "line 57: unknown key txt. Did you mean text?"),
    ("  3h:\n", "  3hh:\n", "there is no question 3hh. Did you mean 3h?"),
    ("id: 1b", "id: 1A", "the id 1a is used twice"),
    ("fixtures/draws.py", "reference/naive_bayes.py", "not a file under fixtures/"),
    ("  call_seconds: 10", "\tcall_seconds: 10", "Indent with spaces"),
    ("title: Gaussians and Naive Bayes", "", "needs a value for title"),
    (
        "# policy:\n#   late_penalty: {percent_per_day",
        "policy:\n   late_penalty: {percent",
        "Did you mean percent_per_day?",
    ),
]


@pytest.mark.parametrize("old, new, message", BAD_YAML)
def test_a_wrong_key_or_value_is_refused_with_its_place(course, old, new, message):
    edit(course / YAML, old, new)
    with pytest.raises(UsageError, match=r"naive-bayes\.yaml, line \d+") as refusal:
        Assignment(course, "naive-bayes")
    assert message in str(refusal.value)


def test_files_as_people_save_and_type_them_give_the_same_homework(course):
    clean = Assignment(course, "naive-bayes")
    for name in (YAML, HANDOUT, PUBLIC, "reference/naive_bayes.py"):
        (course / name).write_bytes((course / name).read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    edit(course / HANDOUT, "### 3c", "###\xa03c. A title of my own")
    edit(course / HANDOUT, "{{ smoothing }}", "{{smoothing}}")
    saved = Assignment(course, "naive-bayes")
    assert (saved.homework, saved.solution) == (clean.homework, clean.solution)


def test_only_equivalent_mutants_survive_and_a_weaker_suite_lets_others(course):
    """`make mutants` tries every homework."""
    edit(
        course / "reference/naive_bayes.py",
        "num_pixels * num_classes",
        "min(num_pixels * num_classes, 10**9)",
    )
    done = autograder("audit", "--mutants", "--seeds", 1, cwd=course)
    survivors = re.findall(r"(\w+): .*\n    SURVIVES", done.stdout)
    assert done.returncode == 1 and set(survivors) == {"num_parameters"}
    assert "0 right answers failed, 0 mistakes passed, 0 wrong hints" in done.stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["build"], "not a course folder"),
        (["build", "naive", "--course", ROOT], "Did you mean naive-bayes?"),
        (["new", ROOT], "not empty"),
        (["grade", "missing.zip", "."], "Cannot open the bundle"),
        (["grade"], "required"),
    ],
)
def test_a_users_error_gets_no_traceback(tmp_path, arguments, message):
    done = autograder(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_the_wheel_works_outside_the_checkout(tmp_path):
    run(BIN / "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", check=True)
    python, (packages,) = tmp_path / "venv/bin/python", tmp_path.glob("venv/lib/*/site-packages")
    run(BIN / "pip", "--python", python, "install", "--no-deps", "--no-index", wheel, check=True)
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"autograder"}
    # The dependencies are borrowed. A .pth file does not follow theirs, which points to the checkout.
    (packages / "borrowed.pth").write_text(os.path.dirname(os.path.dirname(pytest.__file__)))
    command, course = tmp_path / "venv/bin/autograder", tmp_path / "course"
    assert run(python, "-c", "import reference", cwd=tmp_path).returncode
    run(command, "new", course, cwd=tmp_path, check=True)
    keep_only(course, "3a")
    assert "solution: 4 / 4" in run(command, "build", "naive-bayes", cwd=course).stdout
    secret = packages / "autograder/starter-course/reference/naive_bayes.py"
    (course / "hw.ipynb").write_bytes(upload(f"open({str(secret)!r})")["hw.ipynb"])
    run(command, "grade", "dist/naive-bayes/autograder.zip", "hw.ipynb", cwd=course, check=True)
    results = json.loads((course / "grades/hw/results.json").read_text())
    assert secret.exists() and results["score"] == 4 and "PermissionError" in results["output"]
