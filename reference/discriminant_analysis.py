"""Gaussian discriminant analysis, and the logistic regression that a special case of it implies."""

import numpy as np

from reference.arguments import require, require_shape
from reference.bayes_rule import log_posterior
from reference.cholesky import cholesky_factor
from reference.counting import class_frequencies


def fit_gda(
    features: np.ndarray, labels: np.ndarray, kind: str = "full"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the maximum-likelihood (prior, means, covariances), of shapes (K,), (K, d) and (K, d, d).

    features: (N, d)    labels: (N,) from 0 to K - 1    kind: "full", "shared" or "diagonal"
    """
    require(kind in ("full", "shared", "diagonal"), f"unknown kind {kind!r}")
    require_shape(features, (len(labels), features.shape[-1]), "features")
    prior = class_frequencies(labels)
    classes = [features[labels == y] for y in range(len(prior))]
    means = np.array([rows.mean(axis=0) for rows in classes])
    centred = [rows - rows.mean(axis=0) for rows in classes]
    covariances = np.array([rows.T @ rows / len(rows) for rows in centred])
    if kind == "shared":
        covariances[:] = np.average(covariances, axis=0, weights=prior)
    if kind == "diagonal":
        covariances *= np.eye(features.shape[1])
    return prior, means, covariances


def gaussian_log_density(features: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Return (N,): the log density of N(mean, covariance) at each row of the (N, d) features."""
    require_shape(features, (len(features), len(mean)), "features")
    require_shape(covariance, (len(mean), len(mean)), "covariance")
    factor = cholesky_factor(covariance)
    whitened = np.linalg.solve(factor, (features - mean).T)
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    return -((whitened**2).sum(axis=0) + log_determinant + len(mean) * np.log(2 * np.pi)) / 2


def gda_posterior(
    features: np.ndarray, prior: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    """Return (N, K): p(y | x) for each row of the (N, d) features, under a model as fit_gda returns it."""
    log_densities = [gaussian_log_density(features, means[y], covariances[y]) for y in range(len(prior))]
    return np.exp(log_posterior(np.log(prior), np.column_stack(log_densities)))


def boundary_coefficients(
    prior: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return (Q, w, b) for a model of two classes: a symmetric (d, d) matrix, a (d,) vector and a number."""
    require_shape(prior, (2,), "prior")
    identity, origin = np.eye(means.shape[1]), np.zeros((1, means.shape[1]))
    inverse_factors = [np.linalg.solve(cholesky_factor(covariance), identity) for covariance in covariances]
    precision_0, precision_1 = (inverse.T @ inverse for inverse in inverse_factors)
    at_0, at_1 = (gaussian_log_density(origin, means[y], covariances[y]).item() for y in (0, 1))
    Q = (precision_0 - precision_1) / 2
    w = precision_1 @ means[1] - precision_0 @ means[0]
    b = np.log(prior[1] / prior[0]) + at_1 - at_0  # the log odds at the origin
    return Q, w, b


def logistic_weights(prior: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, float]:
    """Return (w, b), a (d,) vector and a number, with p(y = 1 | x) = sigmoid(w . x + b).

    prior: (2,)    means: (2, d)    variances: (d,), the same for both classes
    """
    require_shape(means, (2, len(variances)), "means")
    require(np.all(variances > 0), "the variances must be positive")
    w = (means[1] - means[0]) / variances
    b = np.log(prior[1] / prior[0]) - w @ means.mean(axis=0)
    return w, b
