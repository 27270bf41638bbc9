import numpy as np
import pandas as pd
import pytest

from fixtures import inbox

FEATURES = np.array([[1, 0], [1, 1], [0, 1], [0, 0], [0, 1]])
LABELS = np.array([1, 1, 0, 0, 0])


def bowl(weights):
    return np.sum((weights - 3) ** 2), 2 * (weights - 3)


def test_1a_is_a_probability(student):
    """It is a probability"""
    assert 0 < student.spam_posterior < 1, "a probability lies between 0 and 1."


@pytest.mark.weight(2)
def test_1b_fit(student):
    """Five emails"""
    model = student.NaiveBayes()
    assert model.fit(FEATURES, LABELS) is model, "it must return self."
    student.expect(model.prior, [0.6, 0.4])
    student.expect(model.word_probs, [[0.2, 0.6], [0.75, 0.5]])


def test_1b_predict(student):
    """Predicting, without loops"""
    model = student.NaiveBayes().fit(FEATURES, LABELS)
    student.expect(model.predict(np.array([[1, 0], [0, 1], [1, 1]])), [1, 0, 1])
    student.forbid_loops("NaiveBayes")


def test_1b_close_calls(student):
    """Emails on which the prior and the absent words decide"""
    student.expect(student.NaiveBayes().fit(*inbox.emails(8, 100)).predict(inbox.emails(9, 300)[0]))


def test_2a_two_steps(student):
    """Two steps down a bowl"""
    start = np.array([1.0, 7.0])
    student.expect(student.gradient_descent(bowl, start, 0.25, 2), [2.5, 4])
    student.expect_unchanged(start)


def test_2a_negative_rate(student):
    """A negative rate is refused"""
    with pytest.raises(ValueError):
        student.gradient_descent(bowl, np.zeros(2), -0.1, 5)


def test_3a_labels(student):
    """The rows and columns, and the first errors"""
    assert set(student.curves.columns) == {"naive bayes", "logistic"}, "name the columns as the handout does."
    assert set(student.curves.index) == set(inbox.SIZES), "the index must be the sizes."
    student.expect(student.curves.loc[inbox.SIZES[:1]], absolute=0.001, name="curves")


def test_3b_lines(student):
    """A labelled line for each column"""
    axes = student.plot_curves(pd.DataFrame({"one": [0.4, 0.2], "other": [0.3, 0.25]}, index=[10, 100]))
    assert axes.get_xscale() == "log", "give the x axis a log scale."
    assert axes.get_xlabel() and axes.get_ylabel(), "label both axes."
    assert axes.get_legend() is not None, "add a legend."
    student.expect({text.get_text() for text in axes.get_legend().get_texts()}, name="the legend")


def test_3c_is_a_size(student):
    """It is one of the sizes"""
    assert student.crossing in inbox.SIZES, f"it must be one of {inbox.SIZES}."


def test_4a_is_a_letter(student):
    """It is one letter"""
    assert student.examples_needed.strip().lower() in ("a", "b", "c", "d"), 'give one letter, such as "a".'


def test_4b_is_a_set(student):
    """It is a set of letters"""
    letters = {letter.strip().lower() for letter in student.true_statements}
    assert letters <= {"a", "b", "c", "d"}, 'give a set of letters, such as {"b", "c"}.'
