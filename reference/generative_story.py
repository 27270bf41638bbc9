"""Run a model forwards: draw a class, then draw features given that class."""

import numpy as np

from reference.arguments import require, require_shape
from reference.cholesky import cholesky_factor


def sample_diagonal(
    prior: np.ndarray, means: np.ndarray, deviations: np.ndarray, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return (features, labels), of shapes (n, d) and (n,): n independent examples.

    prior: (K,)    means: (K, d)    deviations: (K, d), standard deviations
    """
    require_shape(deviations, means.shape, "deviations")
    require(np.all(deviations >= 0), "a standard deviation cannot be negative")
    labels = rng.choice(len(prior), size=n, p=prior)
    features = means[labels] + deviations[labels] * rng.standard_normal(means[labels].shape)
    return features, labels


def sample_full(
    prior: np.ndarray, means: np.ndarray, covariances: np.ndarray, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return (features, labels), of shapes (n, d) and (n,): n independent examples.

    prior: (K,)    means: (K, d)    covariances: (K, d, d)
    """
    require_shape(covariances, (*means.shape, means.shape[1]), "covariances")
    factors = np.array([cholesky_factor(covariance) for covariance in covariances])
    labels = rng.choice(len(prior), size=n, p=prior)
    noise = rng.standard_normal(means[labels].shape)
    features = means[labels] + np.einsum("nij,nj->ni", factors[labels], noise)
    return features, labels
