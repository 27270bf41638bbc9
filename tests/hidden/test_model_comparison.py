import numpy as np
import pandas as pd
import pytest

from fixtures import inbox


def test_1a_value(student):
    """The posterior"""
    student.expect(student.spam_posterior, absolute=0.001)


def test_1b_smoothing(student):
    """Another smoothing constant, a second fit, and a second model"""
    model = student.NaiveBayes(alpha=2.5)
    model.fit(*inbox.emails(1, 20))
    model.fit(*inbox.emails(2, 13))
    student.NaiveBayes().fit(*inbox.emails(7, 11))
    student.expect(model.word_probs)
    student.expect(model.prior)


def test_1b_more_close_calls(student):
    """More emails on which the prior and the absent words decide"""
    student.expect(student.NaiveBayes().fit(*inbox.emails(3, 200)).predict(inbox.emails(4, 150)[0]))


def test_1b_many_words(student):
    """A vocabulary of 3,000 words"""
    (features, labels), (unseen, _) = inbox.emails(5, 40), inbox.emails(6, 30)
    student.expect(student.NaiveBayes().fit(np.tile(features, 50), labels).predict(np.tile(unseen, 50)))


def valley(weights):
    return np.sum(weights**4), 4 * weights**3


@pytest.mark.weight(2)
@pytest.mark.parametrize("steps", [0, 40])
def test_2a_valley(student, steps):
    """Another loss"""
    start = np.array([1.0, -0.5, 0.8])
    student.expect(student.gradient_descent(valley, start, 0.03, steps))
    student.expect_unchanged(start)


def test_2a_every_step(student):
    """Every step is taken, be it tiny or uphill"""
    student.expect(student.gradient_descent(valley, np.array([1e-3, -2e-3]), 1e4, 20), absolute=1e-6)
    student.expect(student.gradient_descent(valley, np.array([1.0, 0.5]), 0.55, 2))


def test_2a_zero_rate(student):
    """A rate of 0 is refused"""
    with pytest.raises(ValueError):
        student.gradient_descent(valley, np.ones(2), 0, 0)


def test_3a_errors(student):
    """Every error"""
    student.expect(student.curves, absolute=0.001)


def test_3b_points(student):
    """The lines pass through the table's points"""
    table = pd.DataFrame({"b": [3.0, 1, 2], "a": [5.0, 4, 6], "c": [0.0, 9, 7]}, index=[2, 8, 50])
    axes = student.plot_curves(table)
    lines = [line.get_xydata().tolist() for line in axes.get_lines()]
    student.expect(sorted(points for points in lines if len(points) == len(table)), name="the lines' points")
    colours = {str(line.get_color()): line.get_xydata().tolist() for line in axes.get_lines()}
    assert axes.get_legend() is not None, "add a legend."
    for text, key in zip(axes.get_legend().get_texts(), axes.get_legend().get_lines(), strict=False):
        if len(colours) == len(lines) and (name := text.get_text()) in table:
            named = [y for _, y in colours.get(str(key.get_color()), [])]
            assert named == list(table[name]), f"the legend gives the name {name!r} to another column's line."


def test_3c_value(student):
    """The crossing point"""
    student.expect(student.crossing)


def test_4a_choice(student):
    """The choice"""
    student.expect(student.examples_needed.strip().lower(), name="examples_needed")


def test_4b_choices(student):
    """The choices"""
    student.expect({letter.strip().lower() for letter in student.true_statements}, name="true_statements")
