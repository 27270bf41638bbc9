"""Two classes, each a Gaussian over one feature."""

import numpy as np

from reference.arguments import require, require_shape
from reference.bayes_rule import log_posterior
from reference.counting import class_frequencies


def fit_gaussians(x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the maximum-likelihood (prior, means, variances), each (2,), class 0 first.

    x: (N,)    labels: (N,) of 0 and 1
    """
    require_shape(x, (len(labels),), "x")
    prior = class_frequencies(labels)
    means = np.array([x[labels == y].mean() for y in range(len(prior))])
    variances = np.array([x[labels == y].var() for y in range(len(prior))])
    return prior, means, variances


def posterior_1d(x: np.ndarray, prior: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return (N,): p(y = 1 | x) for each of the (N,) values. The other arguments are (2,)."""
    require(np.all(variances > 0), "the variances must be positive")
    log_densities = -((x[:, None] - means) ** 2 / variances + np.log(2 * np.pi * variances)) / 2
    return np.exp(log_posterior(np.log(prior), log_densities)[:, 1])


def decision_points(prior: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return every x at which p(y = 1 | x) is 0.5, in increasing order: an array of 0, 1 or 2 numbers."""
    require(np.all(variances > 0), "the variances must be positive")
    # Up to a shared constant, each class's log p(x, y) is a polynomial with these coefficients.
    constant = np.log(prior) - np.log(variances) / 2 - means**2 / (2 * variances)
    class_0, class_1 = np.column_stack([-1 / (2 * variances), means / variances, constant])
    roots = np.roots(class_1 - class_0)
    return np.sort(roots[np.isreal(roots)].real)
