"""Before publication a student sees what their own pytest shows, and no more."""

import msgspec
import pytest

from autograder.grade.bundle import read_homework
from autograder.grade.examiner import Examiner
from autograder.sandbox.launcher import open_launcher
from tests.support import FULL_MARKS, lost, upload
from tools.synthetic import RIGHT, with_body

ONE_BY_ONE = with_body(
    "predict_map", "return [np.argmax(log_likelihoods(x[None], log_p0, log_p1) + log_prior) for x in images]"
)


def visible(results):
    rows = [
        (r.number, r.name, r.score, r.status, r.output) for r in results.tests if r.visibility == "visible"
    ]
    return results.output, rows


@pytest.mark.parametrize(
    "leak",
    ["print(secret)", "raise ValueError(secret)", "return np.full(10, secret)", "assert secret == 7840"],
)
def test_the_solution_answers_no_input_of_the_students_in_a_visible_row(bundle, leak):
    body = f"secret = num_parameters(784, 10)\n{leak}\nreturn np.log(np.bincount(labels) / len(labels))"
    results = bundle.grade(
        upload(num_parameters="", estimate_log_prior=with_body("estimate_log_prior", body))
    )
    row = next(row for row in results.tests if row.number == "3f.1")
    assert row.status == "failed" and "NameError" in row.output
    assert "7840" not in str(visible(results))


def test_nor_where_hidden_checks_are_visible(bundle, tmp_path):
    body = "print(secret := num_parameters(784, 10))\n"
    body += "return np.log(np.bincount(labels) / len(labels)) + (len(labels) > 99)"
    files = upload(num_parameters="", estimate_log_prior=with_body("estimate_log_prior", body))
    results = bundle.changed(tmp_path, hidden_results="visible").on_gradescope(files)
    assert "7840" not in str(visible(results)) and len(visible(results)[1]) == 69
    assert [row.number for row in results.final_rows() if row.number[:2] == "3f" and not row.score] == [
        "3f.4"
    ]


def test_visible_rows_are_the_same_whatever_the_hidden_verdicts(bundle):
    def graded(sizes):
        """Wrong for batches of these sizes: no public check of it has 1 or 10, and 3f's pass 1."""
        wrong = RIGHT["log_likelihoods"].replace(
            "    return ", f"    x = x * (len(x) not in {sizes})\n    return "
        )
        return bundle.grade(upload(log_likelihoods=wrong, predict_map=ONE_BY_ONE))

    assert visible(graded([])) == visible(subtle := graded([10])) and lost(subtle) == {"3d"}
    results = graded([1])
    assert "Graded with" not in str(visible(results)) and "your log_likelihoods" not in str(visible(results))
    (shown,) = (row for row in results.tests if row.number == "3f.2")
    (again,) = (row for row in results.tests if row.extra_data.makes_up == "3f.2")
    assert (shown.score, again.score, again.max_score) == (0, shown.max_score, 0)
    assert again.visibility == "after_published" and lost(results) == {"3d"}
    assert results.question_scores()["3f"] == 6 and results.score == pytest.approx(
        sum(r.score for r in results.tests)
    )


def test_a_students_own_copy_gives_the_visible_rows(bundle, student_folder):
    files = upload(log_likelihoods="", predict_map=ONE_BY_ONE)
    (student_folder / "hw.ipynb").write_bytes(files["hw.ipynb"])
    with open_launcher() as launcher:
        own = Examiner(student_folder, launcher, has_solution=False).grade(
            {"hw.ipynb": student_folder / "hw.ipynb"}
        )
    results = bundle.on_gradescope(files)
    assert visible(own) == visible(results) and len(own.tests) == 29
    assert "For your final score it is tried again" in str(visible(results))
    assert results.score == pytest.approx(FULL_MARKS - 12.38)  # the checks of log_likelihoods alone


def test_time_spent_on_hidden_inputs_changes_no_visible_row(bundle, tmp_path):
    """The public check on MNIST needs the long limit, and gets it before a hidden check can take any time."""
    questions = msgspec.to_builtins(read_homework(bundle.path).questions)
    questions = [q | {"call_seconds": 99} if q["id"] == "3a" else q for q in questions]
    short = bundle.changed(tmp_path, limits={"run_seconds": 8, "call_seconds": 1}, questions=questions)
    slow = RIGHT["estimate_log_probs"].replace(
        "    n = ", "    time.sleep(1.5 * (len(images) > 999))\n    n = "
    )
    stalling = with_body("num_parameters", "while num_pixels != 5: pass\nreturn num_pixels * num_classes")
    results = short.grade(upload("import time", estimate_log_probs=slow, num_parameters=stalling))
    assert {status for *_, status, _ in visible(results)[1]} == {"passed"} and "3a" in lost(results)
