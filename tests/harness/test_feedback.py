"""Failures teach, and a mistake costs once."""

import functools
import re

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup

from autograder.build.zips import write_folder
from autograder.worker.standing_in import replaced
from tests.support import FULL_MARKS, autograder, feedback, lost, run_in_kernel, unzip, upload
from tools.synthetic import IMPORTS, RIGHT, notebook, with_body


def counting(formula):
    return with_body(
        "estimate_log_probs",
        "n = np.bincount(labels).reshape(10, 1, 1)\n"
        "lit = np.array([images[labels == y].sum(0) for y in range(10)], float)\n"
        f"return [{formula} for c in (n - lit, lit)]",
    )


def test_a_message_gives_input_worst_entry_and_hint(bundle):
    results = bundle.grade(upload(estimate_log_probs=counting("np.log(c / n)")))
    message = next(row.output for row in results.tests if row.number == "3c.2")
    assert message.startswith("estimate_log_probs: log_p0[0, 0, ") and "is -inf, expected -1.66" in message
    assert "Input: images=<uint8 array of shape (47, 28, 28)>" in message
    assert message.endswith("Where does the smoothing constant enter?")


# Written apart from the catalogue's entries.
NAMED = {
    "smoothing_on_the_numerator_only": {"estimate_log_probs": counting("np.log(c + smoothing) - np.log(n)")},
    "smoothing_after_the_division": {"estimate_log_probs": counting("np.log(c / n + smoothing)")},
    "denominator_plus_ten": {
        "estimate_log_probs": counting("np.log((c + smoothing) / (n + 10)).astype('f4')")
    },
    "counts_overflow_uint8_with_textbook_smoothing": {
        "estimate_log_probs": counting("np.log((c + smoothing) / (n + 2 * smoothing))").replace(
            ".sum(0)", ".sum(0, np.uint8)"
        )
    },
    "variance_taken_for_deviation": {
        "sample_normal": with_body("sample_normal", "return np.random.normal(mean, variance, n)")
    },
    "transpose_on_the_wrong_side": {
        "affine_covariance": with_body("affine_covariance", "return A.T.dot(covariance).dot(A)")
    },
    "raw_prior_added": {"predict_map": RIGHT["predict_map"].replace("+ log_prior", "+ np.e ** log_prior")},
    "one_image_reused": {
        "sample_images": with_body(
            "sample_images", "return [np.random.rand(28, 28) < np.exp(log_p1[digit])] * n"
        )
    },
}


@pytest.mark.parametrize("mistake", NAMED)
def test_a_known_mistake_gets_its_hint(bundle, mistake):
    results = bundle.grade(upload(**NAMED[mistake]))
    assert len(lost(results)) == 1
    named = {
        row.extra_data.mistake for row in results.tests if row.status == "failed" and row.extra_data.hidden
    }
    assert named == {mistake}


SLIPS = [
    ("affine_moments", "return a * a * variance, a * mean + b", "Are mean_y and variance_y swapped?"),
    ("affine_covariance", "return 3 * A @ covariance @ A.T", "always 3 times what is expected"),
    ("affine_mean", "return np.exp(A @ (mean + c))", "Yours is exp of what is expected"),
    ("log_likelihoods", "return np.zeros((10, len(images)))", "Is it transposed?"),
    (
        "permute_pixels",
        "return images.reshape(-1, 784)[:, permutation].reshape(-1, 28, 28).swapaxes(1, 2)",
        "transposed?",
    ),
]


@pytest.mark.parametrize("function, body, hint", SLIPS)
def test_generic_slips_need_no_entry(bundle, function, body, hint):
    results = bundle.grade(upload(**{function: with_body(function, body)}))
    assert any(hint in row.output for row in results.tests if row.visibility == "visible")


def test_a_message_names_the_right_value_that_is_nearest_and_a_samplers_moments(bundle):
    off = counting("np.log((c + smoothing) / (n + 2.1 * smoothing))")
    wide = with_body("sample_normal", "return mean + (9 + variance) ** 0.5 * rng.standard_normal(n)")
    results = bundle.grade(upload(estimate_log_probs=off, sample_normal=wide))
    assert "is -1.41099, expected -1.38629" in feedback(results, "3c")  # 0.5 / 2, not 0.5 / 1.5
    assert re.search(r"mean -\d\.\d+ and variance 1[56]\.\d+, expected -5 and 7", feedback(results, "1c"))


def test_a_failed_check_hands_its_case_to_the_notebook(student_folder):
    dark_only = with_body("log_likelihoods", "return np.tile(log_p0.sum((1, 2)), (len(images), 1))")
    first = nbformat.read(student_folder / "naive-bayes.ipynb", 4).cells[2].source
    content = notebook([first, IMPORTS, dark_only])
    call = 'arguments, result, expected = grader.case("3d.1")'
    again = "print((log_likelihoods(**arguments) == result).all(), *np.round([result, expected], 2)[:, 1, 0])"
    *_, card, _, printed = run_in_kernel(student_folder, content, 'grader.check("3d")', call, again)
    assert call in card and "never uses its argument log_p1" in card
    assert printed == "True -7.84 -47.8\n"


def test_a_class_a_callable_and_a_plot_have_cases_and_a_variable_has_none(dist, tmp_path):
    folder = unzip(dist / "model-comparison/student.zip", tmp_path)
    first = next(
        c.source for c in nbformat.read(folder / "model-comparison.ipynb", 4).cells if "Grader" in c.source
    )
    answers = [
        "class NaiveBayes:\n    def fit(self, features, labels):\n"
        "        self.prior = np.bincount(labels)\n        return self",
        "def gradient_descent(loss, start, rate, steps):\n    return start - rate * loss(start)[1]",
        "def plot_curves(table):\n    return table.plot()",
        "spam_posterior = 7",
    ]
    tries = [
        'grader.check("1b")',
        'a, r, e = grader.case("1b.1")\nprint(*a, NaiveBayes(**a["__init__"]).fit(**a["fit"]).prior, r, e)',
        'a, r, e = grader.case("2a.1")\nprint(gradient_descent(**a), r, e)',
        'a, r, e = grader.case("3b.1")\nprint(a["table"].shape, r)',
        'print(grader.case("1a.1").expected)',
    ]
    content = notebook([first, IMPORTS, *answers])
    *_, card, model, descent, plot, variable = run_in_kernel(folder, content, *tries, saved_as="hw.ipynb")
    assert 'grader.case("1b.1")' in card and model == "__init__ fit [3 2] [3 2] [0.6 0.4]\n"
    assert descent == "[2. 5.] [2. 5.] [2.5 4. ]\n" and plot.endswith("(2, 2) linear\n")
    assert "no call to show" in variable and variable.endswith("None\n")


def test_a_recognised_mistake_can_keep_a_share_but_no_other_wrong_answer(bundle, tmp_path):
    wrong = {
        "estimate_log_probs": counting("np.log(c / n)"),
        "affine_mean": with_body("affine_mean", "return np.sin(A @ mean) * c[0]"),
        "num_parameters": with_body("num_parameters", "return 7840"),
    }
    results = bundle.changed(tmp_path, mistake_share=0.5).grade(upload(**wrong))
    assert [results.question_scores()[question] for question in ("3c", "2a", "3a")] == [12, 0, 0]
    (kept,) = (row for row in results.tests if row.extra_data.is_share)
    assert kept.visibility == "after_published" and results.score == FULL_MARKS - 24


def test_the_report_groups_unknown_mistakes_by_their_outputs(bundle, tmp_path):
    bodies = [
        "return A @ (mean * c)",
        "return (A * c) @ mean  # <b>",
        "return A @ moved(mean, c)\ndef moved(x, c): return x - c * c",
        "return A @ mean + c",
    ]
    files = {
        f"s{n}.ipynb": upload(affine_mean=with_body("affine_mean", b).replace("    def", "def"))["hw.ipynb"]
        for n, b in enumerate(bodies)
    }
    write_folder(tmp_path, files)
    assert autograder("grade", bundle.path, *files, cwd=tmp_path).returncode == 0
    rows = BeautifulSoup((tmp_path / "grades/report.html").read_text(), "html.parser").select(
        "#unexplained-table pre"
    )
    assert [row.text.split("\n")[-1].strip() for row in rows] == [bodies[0], bodies[2].split("\n")[1]]
    assert rows[0].text.startswith("# affine_mean: result[1] is -6, expected 3")
    assert rows[0].find_previous("td", "number").text.startswith("2")


def test_an_unknown_mistake_gets_no_hint(bundle):
    odd = {
        "estimate_log_probs": counting("np.log((c + np.sin(smoothing)) / (n + 3))"),
        "affine_mean": with_body("affine_mean", "return np.sin(A @ mean) * c[0]"),
        "num_parameters": with_body("num_parameters", "return num_pixels % 7 + num_classes**3"),
    }
    results = bundle.grade(upload(**odd))
    assert lost(results) == {"2a", "3a", "3c"} and not any(row.extra_data.hint for row in results.tests)


@pytest.mark.parametrize(
    "body", ["return np.ones((len(images), 10))", "while True: pass", "raise NotImplementedError"]
)
def test_callers_of_a_wrong_function_keep_their_points(hasty, body):
    results = hasty.grade(upload(log_likelihoods=with_body("log_likelihoods", body)))
    assert results.score == pytest.approx(FULL_MARKS - 12.38)  # the checks of log_likelihoods alone
    assert "Graded with a correct log_likelihoods in place of yours" in feedback(results, "3f")


def test_a_wrong_3c_does_not_cost_3e(bundle):
    results = bundle.grade(upload(estimate_log_probs=counting("c * 0")))
    assert lost(results) == {"3c"} and "correct estimate_log_probs" in feedback(results, "3e")


def test_a_stand_in_takes_the_students_own_arguments(bundle):
    one_by_one = "rows = [log_likelihoods(images=x[None], log_p0=log_p0, log_p1=log_p1) for x in images]\n"
    one_by_one += "return [np.argmax(row + log_prior) for row in rows]"
    results = bundle.grade(upload(log_likelihoods="", predict_map=with_body("predict_map", one_by_one)))
    assert lost(results) == {"3d"}


def test_a_stand_in_answers_in_a_pool_of_processes(bundle):
    pooled = """with multiprocessing.Pool(2) as pool:
    rows = pool.starmap(log_likelihoods, [(part, log_p0, log_p1) for part in np.array_split(images, 2)])
return np.argmax(np.concatenate(rows) + log_prior, axis=1)"""
    changed = {"log_likelihoods": with_body("log_likelihoods", "return np.zeros((len(images), len(log_p0)))")}
    changed["predict_map"] = with_body("predict_map", pooled)
    assert lost(bundle.grade(upload(before=["import multiprocessing"], **changed))) == {"3d"}


WRAPPING = "import functools\ndef wrapped(f): return functools.wraps(f)(lambda *args: f(*args))"


@pytest.mark.parametrize("other_name", ["log_likelihoods", "functools.partial(log_likelihoods)"])
@pytest.mark.parametrize("decorator", ["", "@wrapped\n", "@functools.singledispatch\n"])
def test_a_mistake_costs_once_under_any_name(bundle, other_name, decorator):
    calling = f"scores = {other_name}\n" + RIGHT["predict_map"].replace("log_likelihoods", "scores")
    wrong = decorator + with_body("log_likelihoods", "return np.ones((len(images), 10))")
    assert lost(bundle.grade(upload(before=[WRAPPING], log_likelihoods=wrong, predict_map=calling))) == {"3d"}


@pytest.mark.parametrize("decorator", [functools.cache, np.vectorize])
def test_a_stand_in_reaches_inside_a_wrapper_and_leaves_nothing_there(decorator):
    namespace = {"double": (held := decorator(lambda x: 3 * x))}
    assert held(2) == 6
    with replaced(namespace, None, {"double": lambda args, kwargs: (2 * args[0],)}, {}):
        assert held(2) == namespace["double"](2) == 4
    assert held(2) == 6 and namespace["double"] is held


def test_a_function_under_test_is_never_replaced(bundle):
    circular = {
        "log_likelihoods": with_body("log_likelihoods", "return predict(images, log_p0, log_p1)"),
        "predict": with_body("predict", "return predict(images, log_p0, log_p1)"),
    }
    assert bundle.grade(upload(**circular)).question_scores()["3d"] == 0


def test_two_errors_that_cancel_cost_only_the_first(bundle):
    negated = {
        "log_likelihoods": RIGHT["log_likelihoods"].replace("return ", "return -(") + ")",
        "predict_map": with_body(
            "predict_map", "return np.argmin(log_likelihoods(images, log_p0, log_p1) - log_prior, 1)"
        ),
    }
    assert lost(bundle.grade(upload(**negated))) == {"3d"}
