"""The generative-models reference against hand-worked values, scipy and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB

from fixtures import clouds, emails, inputs, iris, logistic, pets
from reference import discriminant_analysis as gda
from reference import spam_filter as spam
from reference.bayes_rule import log_posterior
from reference.generative_story import sample_diagonal, sample_full
from reference.one_feature import decision_points, fit_gaussians, posterior_1d
from reference.parameter_counts import count_binary_parameters, count_gda_parameters

FEATURES, SPECIES = iris.load()
EVEN, APART = np.array([0.5, 0.5]), np.array([[-3.5, 0], [3.5, 0]])


def test_the_data_is_iris():
    assert (load_iris().data == FEATURES).all() and (load_iris().target == SPECIES).all()


def test_bayes_rule_far_below_the_smallest_float():
    assert_allclose(np.exp(log_posterior(np.log([0.25, 0.75]), np.log([[0.3, 0.4]]) - 5000)), [[0.2, 0.8]])


def test_one_feature_of_iris():
    x, labels = FEATURES[:, 2], (SPECIES == 2).astype(int)
    model = fit_gaussians(x, labels)
    oracle = GaussianNB(var_smoothing=0).fit(x[:, None], labels)
    assert_allclose(posterior_1d(x, *model), oracle.predict_proba(x[:, None])[:, 1])
    assert_allclose(decision_points(*model), [4.73, 7.27], atol=0.005)
    assert_allclose(oracle.predict_proba(decision_points(*model)[:, None]), 0.5)
    assert_allclose(decision_points(EVEN, *model[1:]), [4.56, 7.45], atol=0.005)


def test_logistic_regression_against_scikit_learn():
    features, labels = logistic.correlated_classes(300, np.random.default_rng(0))
    oracle = LogisticRegression(alpha=0.01, tol=1e-10, max_iter=1000).fit(features, labels)
    assert_allclose(
        np.append(*logistic.fit(features, labels)), np.append(oracle.coef_, oracle.intercept_), atol=1e-4
    )


@pytest.mark.parametrize(
    "sample, spread, dog_covariance",
    [
        (sample_diagonal, pets.DEVIATIONS, [[25, 0], [0, 25]]),
        (sample_full, pets.COVARIANCES, [[25, 22], [22, 25]]),
    ],
)
def test_the_story_refits_to_itself(sample, spread, dog_covariance):
    prior, means, covariances = gda.fit_gda(
        *sample(pets.PRIOR, pets.MEANS, spread, 300_000, np.random.default_rng(0))
    )
    assert_allclose(prior, [0.2, 0.8], atol=0.005)
    assert_allclose(means, [[15, 12], [20, 20]], atol=0.05)
    assert_allclose(covariances, [[[1.96, 0], [0, 4]], dog_covariance], atol=0.25)


def test_parameter_counts():
    assert count_binary_parameters(np.int64(64)) == (18_446_744_073_709_551_615, 64)
    assert count_gda_parameters(3, 2) == (6, 9, 2)


def test_the_spam_filter():
    features = spam.encode_emails(emails.EMAILS, emails.VOCABULARY)
    assert features.shape == (7, 10) and features[emails.LABELS == 1, 0].tolist() == [1, 1, 1]
    suspect = spam.encode_emails(["win free money today"], emails.VOCABULARY)
    assert spam.spam_probability(suspect, *spam.fit_spam_filter(features, emails.LABELS, 0)) == 0
    assert_allclose(spam.fit_spam_filter(features, emails.LABELS, 1e9)[1], 0.5)
    expected = BernoulliNB(alpha=0.7).fit(features, emails.LABELS).predict_proba(features)[:, 1]
    assert_allclose(
        spam.spam_probability(features, *spam.fit_spam_filter(features, emails.LABELS, 0.7)), expected
    )


def test_smoothing_is_the_mode_of_a_beta_posterior():
    grid = np.linspace(0, 1, 100_001)
    mode = grid[(stats.beta.pdf(grid, 2.5, 2.5) * stats.binom.pmf(2, 9, grid)).argmax()]
    assert spam.smoothed_frequencies(np.array([7, 2]), 1.5)[1] == pytest.approx(mode, abs=1e-5)


@pytest.mark.parametrize(
    "kind, oracle",
    [
        ("full", QuadraticDiscriminantAnalysis()),
        ("shared", LinearDiscriminantAnalysis(solver="lsqr")),
        ("diagonal", GaussianNB(var_smoothing=0)),
    ],
)
def test_gda_against_scikit_learn(kind, oracle):
    # Repeated, so that dividing by n or by n - 1 makes no difference that shows.
    features, labels = FEATURES[20:130].repeat(500, axis=0), SPECIES[20:130].repeat(500)
    posterior = gda.gda_posterior(FEATURES, *gda.fit_gda(features, labels, kind))
    assert_allclose(posterior, oracle.fit(features, labels).predict_proba(FEATURES), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_density_boundary_and_weights_agree_with_the_posterior(seed):
    prior, means, covariances = clouds.model(seed, [0.3, 0.7], 3)
    x = inputs.numbers(seed + 9, 6, 3)
    expected = stats.multivariate_normal(means[0], covariances[0]).logpdf(100 * x)
    assert_allclose(gda.gaussian_log_density(100 * x, means[0], covariances[0]), expected)
    Q, w, b = gda.boundary_coefficients(prior, means, covariances)
    log_odds = np.diff(np.log(gda.gda_posterior(x, prior, means, covariances)))[:, 0]
    assert_allclose(((x @ Q) * x).sum(axis=1) + x @ w + b, log_odds)
    variances = np.diag(covariances[0])
    w, b = gda.logistic_weights(prior, means, variances)
    posterior = gda.gda_posterior(x, prior, means, np.array([np.diag(variances)] * 2))
    assert_allclose(1 / (1 + np.exp(-x @ w - b)), posterior[:, 1], rtol=1e-12)


def test_the_line_and_the_circle():
    Q, w, b = gda.boundary_coefficients(EVEN, APART, np.array([np.eye(2), np.eye(2)]))
    assert not Q.any() and (w.tolist(), b) == ([7, 0], 0)
    Q, w, b = gda.boundary_coefficients(EVEN, APART, np.array([0.2 * np.eye(2), np.eye(2)]))
    assert_allclose([*Q.ravel(), *w, b], [2, 0, 0, 2, 21, 0, 24.5 + np.log(0.2)])


def test_a_singular_covariance_is_refused_but_odd_units_are_not():
    features = np.column_stack([FEATURES[:, :2], FEATURES[:, :2] @ [0.1, 0.3]])
    with pytest.raises(ValueError, match="singular"):
        gda.gda_posterior(features, *gda.fit_gda(features, SPECIES))
    assert gda.gaussian_log_density(np.zeros((1, 2)), np.zeros(2), np.diag([1e-15, 1e15])) == pytest.approx(
        -np.log(2 * np.pi)
    )
