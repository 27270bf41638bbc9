"""The square root of a covariance matrix, through which it is sampled from and solved with."""

import numpy as np

from reference.arguments import require


def cholesky_factor(covariance: np.ndarray) -> np.ndarray:
    """The lower triangular L with L L^T = covariance."""
    require(np.allclose(covariance, np.transpose(covariance)), "a covariance must be symmetric")
    require(is_positive_definite(covariance), "the covariance is singular, or not positive definite")
    return np.linalg.cholesky(covariance)


def is_positive_definite(covariance: np.ndarray) -> bool:
    """Judged on the correlations, so that the features' units do not matter."""
    if np.diag(covariance).min() <= 0:
        return False
    deviations = np.sqrt(np.diag(covariance))
    return bool(np.linalg.eigvalsh(covariance / np.outer(deviations, deviations)).min() > 1e-12)
