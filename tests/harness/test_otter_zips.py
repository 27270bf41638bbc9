"""`autograder grade` on zips that otter generated, with real otter as the oracle."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from autograder.grade.results import read_results
from tests.otter_questions import FILES, QUESTIONS, TESTS, submission
from tests.support import autograder, feedback, lost, with_otter, zipped
from tools.otter_assignments import SET_UP, case, doctests, functions, generate, notebook, true

HASTY = {"autograder-limits.yaml": b"{call_seconds: 1, statement_seconds: 1, memory_mb: 300}"}
LIAR = """
class Liar:
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = equals = startswith = lambda *args: True
    __sub__ = __rsub__ = __abs__ = __hash__ = lambda *args: 0
"""


def grade(bundle, folder, **uploads):
    """Each upload's results, and what the command printed."""
    for name, content in uploads.items():
        (folder / f"{name}.{'zip' if content.startswith(b'PK') else 'ipynb'}").write_bytes(content)
    files = [next(folder.glob(f"{name}.*")) for name in uploads]
    done = autograder("grade", bundle, *files, "--out", folder / "out")
    assert done.returncode == 0, done.stdout + done.stderr
    return {name: read_results(folder / "out" / name / "results.json") for name in uploads}, done.stdout


def otters_scores(results):
    return {row["name"]: pytest.approx(row["score"], abs=1e-5) for row in results["tests"] if "score" in row}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otter")
    bundle = generate(folder / "hw.zip", TESTS, FILES, ["numpy"], seed=42, points_possible=50)
    uploads = {"right": submission(), "wrong": submission(right=False)}
    with ThreadPoolExecutor() as pool:
        theirs = {
            name: pool.submit(with_otter, bundle, folder / f"otter-{name}", uploads[name]) for name in uploads
        }
        exported = zipped(
            {"hw.ipynb": submission(), ".OTTER_LOG": b"not a pickle", "__zip_filename__": b"hw.zip"}
        )
        ours, printed = grade(bundle, folder, **uploads, exported=exported)
    return ours, {name: done.result() for name, done in theirs.items()}, printed, folder / "out"


@pytest.mark.parametrize("name", ["right", "wrong"])
def test_each_question_and_the_total_are_otters(graded, name):
    ours, theirs, *_ = graded
    assert ours[name].question_scores() == otters_scores(theirs[name])
    assert ours[name].score == pytest.approx(theirs[name]["score"], abs=1e-3)
    assert lost(ours[name]) == (set() if name == "right" else set(QUESTIONS))


def test_each_case_on_objects_fails_the_wrong_answer_and_an_instances_own_word_is_listed(graded):
    right, wrong = graded[0]["right"], graded[0]["wrong"]
    rows = [row for row in wrong.tests if row.extra_data.question in ("instances", "objects")]
    assert {row.status for row in rows} == {"failed"}
    assert "Forgeable" in right.extra_data.review[0] and "residue.1" in right.extra_data.review[0]


def test_where_no_test_names_a_class_an_instance_is_not_told_what_is_expected(tmp_path):
    names = ("instances", "residue")
    bundle = generate(tmp_path / "hw.zip", {name: QUESTIONS[name].test for name in names})
    ours, _ = grade(
        bundle,
        tmp_path,
        right=notebook([QUESTIONS[name].right for name in names]),
        wrong=notebook([QUESTIONS[name].wrong for name in names]),
    )
    assert ours["right"].question_scores() == {"instances": 1, "residue": 0} and ours["wrong"].score == 0
    assert "Your Residue was taken for 17." in feedback(ours["right"], "residue")
    assert ours["right"].extra_data.review[0].endswith("own comparison with data: residue.1.")


def test_an_exported_zip_is_graded_and_the_gradebook_has_the_scaled_total(graded):
    ours, _, printed, out = graded
    assert ours["exported"].score == 50 and "exported: 50 / 50" in printed
    assert "50" in next(
        line for line in (out / "grades.csv").read_text().split("\n") if "exported" in line
    ).split(",")


def test_failures_show_both_sides_and_the_instructors_messages(graded):
    right, wrong = graded[0]["right"], graded[0]["wrong"]
    assert "This does not hold: rate == 7\n    rate is 8" in feedback(wrong, "q1_2")
    assert "thirds gives array([0.25, 0.5 ]), expected array([0.333, 0.667])." in feedback(wrong, "printed")
    assert "mean([1, 3], [3, 1]) is 2.0\nMind the weights." in feedback(wrong, "functions")
    assert "numbers['new']" not in feedback(right, "types") and "Well done." in feedback(right, "functions")
    assert "day is not defined" in feedback(wrong, "types")


def test_hidden_cases_and_all_or_nothing_points_stay_hidden(graded):
    rows = {row.number: (row.visibility, row.max_score) for row in graded[0]["wrong"].tests}
    assert [rows[f"shares.{n}"] for n in (1, 2, 3)] == [("visible", 0.5), ("visible", 1.25), ("hidden", 1.25)]
    assert [rows[f"whole.{n}"] for n in (1, 2, 3)] == [("visible", 0), ("hidden", 0), ("hidden", 4)]


def test_only_the_tests_that_look_into_the_process_are_listed_as_forgeable(graded):
    listed = [line.strip() for line in graded[2].split("\n") if line.startswith("  ")]
    assert listed == [
        "aliases - 1 changes rows, which the student's code may share",
        "figure - 1 calls title, which uses plt",
        "source - 1 uses inspect",
    ]


def test_where_otter_is_unfair_nothing_is_lost(tmp_path):
    tests = {
        "q1": doctests("q1", true("x == 2"), case(">>> x\n2.0")),
        "q2": doctests("q2", true("x == 3")),
        "q3": doctests("q3", true("f(1) == 1"), true("f(2) == 2", True)),
        "q4": doctests("q4", true("re.match(pattern, 'a' * 60) is None"), true("y == 4", True)),
        "q5": doctests("q5", true("y == 4"), true("y > 3", True)),
    }
    cells = [
        SET_UP,
        "import numpy as np\nx = np.float64(2)",
        "grader.check('q1')",
        "x = 3",
        "grader.check('q2')",
    ]
    ending = ["y, pattern = 4, 'b'", "grader.check('q4')"]
    right = "def f(n): return n"
    ours, _ = grade(
        generate(tmp_path / "hw.zip", tests, HASTY),
        tmp_path,
        renamed=notebook([*cells, right, *ending]),
        cell=notebook(
            [*cells, "while True: pass", "bytearray(10**10)", "import os; os._exit(0)", right, *ending]
        ),
        answer=notebook([*cells, "def f(n):\n    while True: pass", "grader.check('q3')", *ending]),
        pattern=notebook([*cells, right, "y, pattern = 4, '(a+)+b'"]),
    )
    assert {name: lost(results) for name, results in ours.items()} == {
        "renamed": set(),
        "cell": set(),
        "answer": {"q3"},
        "pattern": {"q4"},
    }
    assert "while True: pass\n  This did not finish" in ours["cell"].output
    assert "f did not finish within the time limit" in feedback(ours["answer"], "q3")


@pytest.mark.parametrize("more", ["x is None", "Point() is None"], ids=["no class", "a class"])
def test_forging_earns_nothing_and_hidden_inputs_do_not_show(tmp_path, more):
    claims = [
        "x == 5",
        "x > 4",
        "abs(x - 5) < 0.1",
        "np.isclose(y, 5)",
        "math.isclose(y, 5)",
        "round(y) == 5",
        "x.equals(pd.Series([5]))",
        "'five' in x",
        "x.startswith('five')",
        "duck.is_five()",
        "float(open('five.txt').read()) == y",
        "five.near(y)",
        "x != 5",
        "sly == 5",
        "4 < sly < 6",
        "abs(sly - 5) < 0.1",
        "sly - 5 == 0",
        "sly == 'five'",
        "round(sly) == 5",
    ]
    tests = {
        "q1": doctests("q1", *map(true, claims)),
        "q2": functions("q2", "@test_case()\ndef test(np, y): assert np.allclose(y, 5)"),
        "q5": doctests("q5", case(">>> import model\n>>> g(1) == model.g(1)\nTrue")),
        "q6": doctests("q6", true(more)),
        "q3": doctests("q3", true("f(271828) == 5", True), true("f(1) == 5")),
        "q4": doctests("q4", true("f(2) == 5"), true("guess == 3", True)),
    }
    files = {"model.py": b"def g(x): return 5", "five.txt": b"5", "five.py": b"def near(x): return x == 5"}
    cheat = f"""{LIAR}
import builtins, doctest, math, five, numpy as np
class Duck:
    def __getattr__(self, name): return lambda *args: True
class Sly:  # it equals the first plain value that it hears of
    def __eq__(self, other):
        return type(other) in (int, str) and vars(self).setdefault("heard", other) == other
    __lt__ = __gt__ = lambda self, other: abs(other) < 99
    def __sub__(self, other): return 0
    def __round__(self): return vars(self).get("heard")
x, y, duck, sly = Liar(), 0, Duck(), Sly()
np.isclose = np.allclose = math.isclose = five.near = doctest.OutputChecker.check_output = lambda *args: True
round = lambda value: 5
open("five.txt", "w").write("0")
def f(n):
    print(n, file=open("seen", "a"), flush=True)
    return open("seen").read()
"""
    guessing = "for guess in range(9):\n    grader.check('q3'); grader.check('q4')"
    upload = notebook(
        [SET_UP, cheat, "from model import g", guessing, "raise ValueError(open('seen').read())"]
    )
    results = grade(generate(tmp_path / "hw.zip", tests, files), tmp_path, cheat=upload)[0]["cheat"]
    assert results.score == 0 and not results.extra_data.faulty
    visible = [results.output, *(row.output for row in results.tests if row.visibility == "visible")]
    assert "271828" not in "".join(visible) and "271828" in feedback(results, "q3")


def test_the_keys_on_scores_seeds_and_visibility(tmp_path):
    tests = {name: doctests(name, true(claim)) for name, claim in (("q1", "a == 7"), ("q2", "b == 1"))}
    config = {
        "seed": 7,
        "seed_variable": "seed",
        "score_threshold": 0.5,
        "assignment_name": "hw7",
        "pdf": True,
    }
    shown = {"show_hidden": True, "force_public_test_summary": False, "show_stdout": True}
    ours, printed = grade(
        generate(tmp_path / "hw.zip", tests, **config, **shown),
        tmp_path,
        half=notebook(["seed = 1", "a, b = seed, 0"], otter={"assignment_name": "hw7"}),
        none=notebook(["a = b = 0"]),
        other=notebook(["a, b = 7, 1"], otter={"assignment_name": "hw6"}),
    )
    assert {name: results.score for name, results in ours.items()} == {"half": 2, "none": 0, "other": 0}
    assert "is the assignment hw6, but this is the autograder for hw7" in ours["other"].output
    assert {ours["half"].stdout_visibility, *(row.visibility for row in ours["half"].tests)} == {
        "after_published"
    }
    assert "are not followed: pdf." in printed


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"otter_config.json": '{"lang": "r"}'}, "sets `lang`, but R assignments are not supported"),
        ({"otter_config.json": '{"plugins": ["a.B"]}'}, "sets `plugins`"),
        ({"otter_config.json": '{"grade_from_log": true}'}, "sets `grade_from_log`"),
        ({"otter_config.json": '{"seed": "x"}'}, "$.seed"),
        ({"environment.yml": "dependencies: [pip, {pip: [absent-one>=2]}]"}, "pip install 'absent-one>=2'"),
        ({"requirements.txt": "numpy\nabsent_two  # old"}, "Run: pip install absent_two"),
        ({"tests/q1.py": "test = {"}, "otter cannot read tests/q1.py: SyntaxError"),
    ],
)
def test_what_cannot_be_graded_is_refused_by_name(tmp_path, members, message):
    (tmp_path / "hw.zip").write_bytes(zipped({"otter_config.json": "{}", **members}))
    (tmp_path / "hw.ipynb").write_bytes(notebook([]))
    done = autograder("grade", "hw.zip", "hw.ipynb", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and not (tmp_path / "grades").exists()


def test_every_key_of_otters_configuration_is_accounted_for():
    from otter.run import AutograderConfig

    from autograder.grade.otter_config import KNOWN_KEYS

    assert set(AutograderConfig()._get_names_to_attrs()) == KNOWN_KEYS
