"""The model-comparison reference against hand-worked values and scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB

from fixtures import inbox
from reference import model_comparison as reference


@pytest.mark.parametrize("alpha", [0.3, 1, 4])
def test_naive_bayes_is_scikit_learns(alpha):
    data, (unseen, _) = inbox.emails(1, 50), inbox.test_set()
    ours, theirs = reference.NaiveBayes(alpha).fit(*data), BernoulliNB(alpha=alpha).fit(*data)
    assert np.allclose(np.log(ours.word_probs), theirs.feature_log_prob_)
    assert (ours.predict(unseen) == theirs.predict(unseen)).all()


def test_the_posterior_by_hand():
    assert reference.spam_posterior == pytest.approx(32 / 53)


def test_gradient_descent_comes_near_scikit_learns_classifier():
    (features, labels), (unseen, _) = inbox.emails(1, 2000), inbox.test_set()
    ours, theirs = reference.LogisticRegression(), LogisticRegression(alpha=1e-9, max_iter=1000)
    predictions = [model.fit(features, labels).predict(unseen) for model in (ours, theirs)]
    assert np.mean(predictions[0] == predictions[1]) > 0.98


def test_the_curves_cross_once_and_by_more_than_the_checks_tolerance():
    lead = reference.curves["naive bayes"] - reference.curves["logistic"]
    assert ((lead > 0) == (lead.index >= reference.crossing)).all() and lead.iloc[0] < 0
    assert lead.abs().min() > 0.005
