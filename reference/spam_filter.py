"""Bernoulli Naive Bayes over a vocabulary."""

import numpy as np

from reference.arguments import require, require_binary, require_shape
from reference.bayes_rule import log_posterior
from reference.counting import class_frequencies, count_values


def encode_emails(emails: list[str], vocabulary: list[str]) -> np.ndarray:
    """Return (N, V) of 0 and 1: whether each email holds each word of the vocabulary, in its given order.

    An email is a string of lower-case words with spaces between them. Other words are ignored.
    """
    return np.array([np.isin(vocabulary, email.split()) for email in emails], dtype=np.int64)


def smoothed_frequencies(counts: np.ndarray, alpha: float) -> np.ndarray:
    """Return the (K,) smoothed probabilities of K values that were seen this many times each."""
    require(alpha >= 0 and np.all(counts >= 0), "alpha and the counts cannot be negative")
    require(counts.sum() + alpha > 0, "without smoothing, something must have been counted")
    return (counts + alpha) / (counts.sum() + alpha * len(counts))


def fit_spam_filter(
    features: np.ndarray, labels: np.ndarray, alpha: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return (prior, word_probs): (2,) unsmoothed class frequencies, and (2, V) smoothed p(word present | y).

    features: (N, V) of 0 and 1    labels: (N,), 1 for spam
    """
    require(alpha >= 0, "alpha cannot be negative")
    prior = class_frequencies(labels)
    absent, present = count_values(features, labels)
    word_probs = (present + alpha) / (absent + present + 2 * alpha)  # a word's feature has two values
    return prior, word_probs


def spam_probability(features: np.ndarray, prior: np.ndarray, word_probs: np.ndarray) -> np.ndarray:
    """Return (N,): p(spam | email) for the (N, V) features. word_probs may hold exact zeros and ones."""
    require_binary(features, "features")
    require_shape(word_probs, (2, features.shape[1]), "word_probs")
    # Choosing, not multiplying by 0 or 1, since 0 times log 0 is nan.
    chances = np.where(features[:, None], word_probs, 1 - word_probs)
    with np.errstate(divide="ignore"):
        return np.exp(log_posterior(np.log(prior), np.log(chances).sum(axis=2))[:, 1])
