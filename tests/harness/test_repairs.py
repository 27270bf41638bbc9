"""A hint names the place where one small change makes an answer pass, and the search leaves no trace."""

import ast
import inspect
import sys

import numpy as np
import pytest

from autograder.grade.bundle import unpack_bundle
from autograder.judge.edits import candidates, edited
from autograder.judge.engine import Judge
from autograder.judge.exam import Exam
from autograder.values.messages import Code
from autograder.worker.local import LocalAnswers
from reference import discriminant_analysis, model_comparison
from tests.support import FULL_MARKS, Bundle, feedback, lost, upload
from tools.synthetic import RIGHT, with_body

SLIPS = {
    "affine_moments": ("a * a * variance", "a * a * variance + b * b", "`a * a * variance + b * b`"),
    "standardize": ("-mean / variance ** 0.5", "-mean / mean ** 0.5", "the variable you mean?"),
    "affine_covariance": (
        "@ A.T",
        "* A.T",
        "`A @ covariance * A.T` would pass these checks. Is that the right op",
    ),
    "estimate_log_probs": ("(n + smoothing))", "n - smoothing)", ""),
    "error_rate": (
        "return np.mean(predicted != labels)",
        "print(np.mean(predicted != labels))",
        "you print?",
    ),
}


def test_each_slip_is_placed_and_costs_what_it_did(bundle):
    wrong = {name: RIGHT[name].replace(old, new) for name, (old, new, _) in SLIPS.items()}
    results = bundle.grade(upload(**wrong))
    assert lost(results) == {"1a", "1b", "2b", "3c", "3e"} and not results.extra_data.review
    for question, (*_, text) in zip(sorted(lost(results)), SLIPS.values(), strict=True):
        hints = {row.extra_data.hint or "" for row in results.tests if row.number.startswith(question)}
        assert any("small change" in hint for hint in hints) == bool(text), hints
        assert text in feedback(results, question)


@pytest.mark.parametrize(
    "right, wrong, text",
    [
        ("absent.T, axis=1", "absent.T, axis=0", "Along which axis should that run?"),
        ("2 * self.alpha", "2 * alpha", "or does `self`?"),
    ],
)
def test_a_slip_in_a_method(dist, right, wrong, text):
    source = inspect.getsource(model_comparison.NaiveBayes).replace(right, wrong)
    files = {"hw.py": f"import numpy as np\n{source}".encode()}
    results = Bundle(dist / "model-comparison/autograder.zip").grade(files)
    assert text in feedback(results, "1b")


def test_an_edit_that_never_ends_costs_nothing(bundle):
    body = "total, left = 1, num_classes\nwhile left != 0:\n"
    body += "    total, left = total + num_pixels, left - 1\nreturn total"
    results = bundle.grade(upload(num_parameters=with_body("num_parameters", body)))
    assert results.score == FULL_MARKS - 4 and not results.extra_data.review
    assert "small change" in feedback(results, "3a")


@pytest.fixture
def live(bundle, tmp_path):
    """The hint for 2a after these cells have run in a live notebook, and its globals."""
    exam = Exam.load(unpack_bundle(bundle.path, tmp_path))

    def hint_after(*cells, shown=None):
        exec("\n".join(cells), namespace := {"np": np})
        answers = LocalAnswers(namespace, exam.homework)
        answers.code = lambda: Code({"In [1]": shown or cells[-1]})
        hint = Judge(exam, answers).run_public(exam.checks_of("affine_mean"))[0].hint
        return hint.text if hint else "", namespace

    return hint_after


def test_in_a_live_notebook_the_search_is_silent_and_keeps_the_definition(live, capsys):
    tracer = sys.gettrace()
    hint, namespace = live(with_body("affine_mean", "print('called')\nreturn A @ (mean * c)"))
    assert "`mean * c` in `return A @ (mean * c)`" in hint
    assert capsys.readouterr().out.count("called") == 2 and sys.gettrace() is tracer
    assert namespace["affine_mean"](np.eye(1), np.array([2]), np.array([3])) == 6


def test_a_slip_in_a_helper_of_a_helper(live):
    helpers = "def moved(x, by):\n    return x - by\ndef mapped(A, x, by):\n    return A @ moved(x, by)\n"
    hint, namespace = live(helpers + with_body("affine_mean", "y = mapped(A, mean, c)\nreturn y"))
    assert "`x - by` in `return x - by`" in hint and namespace["moved"](3, 1) == 2


def test_a_condition_with_a_clause_too_many(live):
    hint, _ = live(
        with_body("affine_mean", "if len(A) and not len(c):\n    return A @ (mean + c)\nreturn mean")
    )
    assert "`len(A) and (not len(c))`" in hint and "Does all of that belong there?" in hint


@pytest.mark.parametrize(
    "body, text",
    [
        ("return A.transpose().transpose @ (mean + c)", "Is that method ever called?"),
        ("return np.array([row @ (mean + c) for row in A[1:]])", "Does that slice leave something out?"),
        ("M = np.eye(len(A)) + 1\nimage = M @ A @ (mean + c)\nreturn M ** -1 @ image", "inverse of a"),
        (
            "y = np.zeros(len(A))\nfor i in range(len(A) - 1):\n    y[i] = A[i] @ (mean + c)\nreturn y",
            "all of that",
        ),
    ],
)
def test_the_question_fits_the_slip(live, body, text):
    assert text in live(with_body("affine_mean", body))[0]


def test_a_missing_keepdims_is_not_taken_for_another_axis():
    source = "def f(x):\n    return x - x.sum(axis=1)"
    questions = [e.question for (e, *_) in candidates(ast.parse(source), True) if "keepdims" in e.text]
    assert "line up" in questions[0]


@pytest.mark.parametrize(
    "line",
    [
        "seen.append(1)",
        "note()",
        "global count; count += 1",
        "open(__import__('os').devnull).close()",
        "import os",
    ],
)
def test_an_answer_that_could_change_anything_is_not_edited(live, line):
    setting_up = "seen, count = [], 0\ndef note(): seen.append(1)"
    hint, namespace = live(setting_up, with_body("affine_mean", f"{line}\nreturn A @ (mean * c)"))
    assert "small change" not in hint and len(namespace["seen"]) + namespace["count"] <= 2


def test_text_that_is_not_what_ran_gets_no_such_hint(live):
    assert (
        "small change"
        not in live(with_body("affine_mean", "return A @ (mean * c)"), shown=RIGHT["affine_mean"])[0]
    )


@pytest.mark.parametrize(
    "answer", [discriminant_analysis.fit_gda, discriminant_analysis.boundary_coefficients]
)
def test_an_edit_changes_its_own_lines_alone_and_is_python(answer):
    source = ast.unparse(ast.parse(inspect.getsource(answer).replace("means", "μ").replace('f"', '"')))
    for edits in candidates(ast.parse(source), is_well_tested=True):
        ast.parse(text := edited(source, edits))
        pairs = enumerate(zip(source.split("\n"), text.split("\n"), strict=True), start=1)
        assert {number for number, (old, new) in pairs if old != new} <= {edit.node.lineno for edit in edits}
