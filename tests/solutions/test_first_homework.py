"""The naive-bayes reference against hand-worked values, Monte Carlo, scikit-learn and published values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import BernoulliNB

from fixtures import inputs, mnist
from reference import naive_bayes as nb
from reference.catalogue.naive_bayes import textbook_smoothing
from reference.covariance_propagation import affine_covariance, affine_mean
from reference.gaussian_transform import affine_moments, sample_normal, standardize

TRAINING, (IMAGES, LABELS) = mnist.training_set(), mnist.test_set()


def test_the_data():
    assert (TRAINING[0].shape, TRAINING[0].dtype, LABELS.dtype) == ((60_000, 28, 28), np.uint8, np.int64)
    assert (TRAINING[0].sum(), IMAGES.sum()) == (6_221_431, 1_052_359)


@pytest.mark.parametrize("seed", range(5))
def test_gaussians_by_monte_carlo(seed):
    mean, deviation, a, b = inputs.numbers(seed, 4) + 0.05
    y = a * sample_normal(mean, deviation**2, 400_000, np.random.default_rng(seed)) + b
    assert_allclose(affine_moments(mean, deviation**2, a, b), (y.mean(), y.var()), rtol=0.02, atol=0.03)
    assert_allclose(affine_moments(mean, deviation**2, *standardize(mean, deviation**2)), (0, 1), atol=1e-12)


def test_covariance_by_monte_carlo():
    A, mean, c, covariance = (
        inputs.numbers(1, 2, 3),
        inputs.numbers(2, 3),
        inputs.numbers(3, 3),
        inputs.covariance(4, 3),
    )
    y = (np.random.default_rng(0).multivariate_normal(mean, covariance, 500_000) + c) @ A.T
    assert_allclose(affine_mean(A, mean, c), y.mean(axis=0), atol=0.05)
    assert_allclose(affine_covariance(A, covariance, c), np.cov(y.T), rtol=0.02)


def test_two_pixels_and_two_classes_by_hand():
    log_p0, log_p1 = nb.estimate_log_probs(np.array([[1, 0], [1, 1], [0, 0]]), np.array([0, 0, 1]))
    assert_allclose(np.exp(log_p1), [[1, 1.7 / 2.7], [0.7 / 1.7, 0.7 / 1.7]])
    assert_allclose(np.exp(log_p0), [[0.7 / 2.7, 1.7 / 2.7], [1, 1]])
    assert_allclose(
        np.exp(nb.log_likelihoods(np.array([[0, 1]]), log_p0, log_p1)), [[0.7 * 1.7 / 2.7**2, 0.7 / 1.7]]
    )
    assert nb.num_parameters(784, 10) == 7840


@pytest.mark.parametrize(
    "estimate, errors, first_image",
    [
        (nb.estimate_log_probs, [1572, 1570], [-112.24923388, -203.60337872]),
        (textbook_smoothing.answer, [1571, 1570], [-112.33681697, -203.70459505]),
    ],
)
def test_known_values_on_mnist(estimate, errors, first_image):
    tables = estimate(*TRAINING, 0.7)
    predictions = (
        nb.predict(IMAGES, *tables),
        nb.predict_map(IMAGES, *tables, nb.estimate_log_prior(TRAINING[1])),
    )
    assert [round(10_000 * nb.error_rate(predicted, LABELS)) for predicted in predictions] == errors
    assert_allclose(nb.log_likelihoods(IMAGES[:1], *tables)[0, [7, 5]], first_image, rtol=1e-9)


def test_against_scikit_learn():
    images, labels = TRAINING[0][:5000], TRAINING[1][:5000]
    model = BernoulliNB(alpha=0.7).fit(images.reshape(-1, 784), labels)
    log_p0, log_p1 = nb.estimate_log_probs(images, labels)
    # The two smoothings differ only in each class's denominator.
    shift = np.log((model.class_count_ + 0.7) / (model.class_count_ + 1.4))
    assert_allclose(log_p1.reshape(10, 784) + shift[:, None], model.feature_log_prob_)
    joint = nb.log_likelihoods(IMAGES, log_p0, log_p1) + 784 * shift + nb.estimate_log_prior(labels)
    assert_allclose(joint, model.predict_joint_log_proba(IMAGES.reshape(-1, 784)))


def test_samples_refit_to_their_model_and_permutation_changes_no_prediction():
    log_p0, log_p1 = nb.estimate_log_probs(*TRAINING)
    rng = np.random.default_rng(0)
    assert_allclose(nb.sample_images(log_p1, 3, 10_000, rng).mean(axis=0), np.exp(log_p1[3]), atol=0.025)
    permutation = rng.permutation(784)
    assert nb.permute_pixels(np.array([[5, 6, 7]]), np.array([2, 0, 1])).tolist() == [[7, 5, 6]]
    tables = nb.estimate_log_probs(nb.permute_pixels(TRAINING[0], permutation), TRAINING[1])
    assert (
        nb.predict(nb.permute_pixels(IMAGES, permutation), *tables) == nb.predict(IMAGES, log_p0, log_p1)
    ).all()


@pytest.mark.parametrize(
    "function, arguments, message",
    [
        (affine_moments, (0, -1, 1, 0), "negative"),
        (standardize, (0, 0), "positive"),
        (sample_normal, (0, -1, 5, None), "negative"),
        (affine_mean, (np.eye(2), np.ones(3), np.ones(2)), r"mean has shape \(3,\), expected \(2,\)"),
        (affine_covariance, (np.eye(2), np.eye(3), np.ones(2)), "covariance has shape"),
        (nb.estimate_log_probs, (IMAGES * 255, LABELS), "only 0 and 1"),
        (nb.estimate_log_probs, (IMAGES[:9] / 2, LABELS[:9]), "only 0 and 1"),
        (nb.estimate_log_probs, (IMAGES, LABELS[1:]), "labels has shape"),
        (nb.estimate_log_prior, (np.array([0, 2]),), "every class"),
        (nb.log_likelihoods, (IMAGES, np.zeros((10, 784)), np.zeros((10, 784))), "images has shape"),
        (nb.error_rate, (LABELS[:, None], LABELS), "predicted has shape"),
        (nb.permute_pixels, (IMAGES, np.zeros(784, int)), "each pixel once"),
    ],
)
def test_bad_arguments(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
