"""The one statistical test: do independent trials succeed as often as they should?

Say n independent trials each succeed with probability p, and a share f of them does. Chernoff's
bound says that a share at least as far above p has probability at most exp(-n KL(f || p)), and the
same holds below p. It is exact for every n and p: no normal approximation is involved. We fail an
event when n KL(f || p) > log(2 k / ALPHA), where k events are tested together. So a right answer
fails one event with probability at most 2 * ALPHA / (2 k), and by the union bound, any of the k
with at most ALPHA, however the events depend on each other. The build allows a homework MAX_TESTS
such tests, so a right answer loses a point in fewer than MAX_TESTS * ALPHA = 10^-10 of all runs.
"""

import numpy as np

ALPHA = 1e-13
MAX_TESTS = 1000


def surprise(share: np.ndarray, probability: np.ndarray, trials: int) -> np.ndarray:
    """For each event, n KL(f || p) over its threshold: above 1, it fails."""
    divergence = _term(share, probability) + _term(1 - share, 1 - probability)
    return trials * divergence / np.log(2 * share.size / ALPHA)


def spread(share: np.ndarray, trials: int) -> np.ndarray:
    """How far the share of a second run of the same code may lie from this one: seven standard errors."""
    return 7 * np.sqrt(2 * (share * (1 - share) + 4 / trials) / trials)


def _term(share: np.ndarray, probability: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(share > 0, share * np.log(share / probability), 0)
