"""An affine function of a Gaussian variable is Gaussian."""

import numpy as np

from reference.arguments import require


def affine_moments(mean: float, variance: float, a: float, b: float) -> tuple[float, float]:
    """X is Gaussian with this mean and variance. Return (mean, variance) of Y = aX + b."""
    require(variance >= 0, "a variance cannot be negative")
    mean_y = a * mean + b
    variance_y = a**2 * variance
    return mean_y, variance_y


def standardize(mean: float, variance: float) -> tuple[float, float]:
    """X is Gaussian with this mean and variance. Return (a, b) such that aX + b is N(0, 1)."""
    require(variance > 0, "the variance must be positive")
    a = 1 / np.sqrt(variance)
    b = -a * mean
    return a, b


def sample_normal(mean: float, variance: float, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return (n,) independent draws from N(mean, variance), made from standard normal draws of rng."""
    require(variance >= 0, "a variance cannot be negative")
    return mean + np.sqrt(variance) * rng.standard_normal(n)
