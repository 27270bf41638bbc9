"""The mean and covariance of y = A(x + c)."""

import numpy as np

from reference.arguments import require, require_shape


def affine_mean(A: np.ndarray, mean: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Return the (m,) mean of y = A(x + c).

    A: (m, n)    mean: (n,), of x    c: (n,), a constant
    """
    require(np.ndim(A) == 2, "A must be a matrix")
    require_shape(mean, A.shape[1:], "mean")
    require_shape(c, A.shape[1:], "c")
    return A @ (mean + c)


def affine_covariance(A: np.ndarray, covariance: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Return the (m, m) covariance matrix of y = A(x + c).

    A: (m, n)    covariance: (n, n), of x    c: (n,), a constant
    """
    require(np.ndim(A) == 2, "A must be a matrix")
    require_shape(covariance, A.shape[1:] * 2, "covariance")
    require_shape(c, A.shape[1:], "c")
    require((np.diag(covariance) >= 0).all(), "a variance cannot be negative")
    return A @ covariance @ A.T  # a constant shift moves every y alike
