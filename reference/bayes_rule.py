"""Bayes' rule, in log space."""

import numpy as np

from reference.arguments import require, require_shape


def log_posterior(log_prior: np.ndarray, log_conditionals: np.ndarray) -> np.ndarray:
    """Return (N, K): log p(y | x) for each example and class.

    log_prior: (K,), log p(y)    log_conditionals: (N, K), log p(x | y), which may be very negative or -inf
    """
    require_shape(log_conditionals, (len(log_conditionals), len(log_prior)), "log_conditionals")
    log_joint = log_prior + log_conditionals
    log_evidence = np.logaddexp.reduce(log_joint, axis=1, keepdims=True)
    require(np.isfinite(log_evidence).all(), "an example is impossible under every class")
    return log_joint - log_evidence
