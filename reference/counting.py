"""Counts by class, which is all that training a model of binary features takes."""

import numpy as np

from reference.arguments import require_binary, require_labels


def class_frequencies(labels: np.ndarray) -> np.ndarray:
    require_labels(labels, len(labels))
    return np.bincount(labels) / len(labels)


def count_values(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class and feature, how many examples have a 0 there, and how many a 1."""
    require_binary(features, "the training data")
    require_labels(labels, len(features))
    sizes = np.bincount(labels)
    ones = np.array([features[labels == y].sum(axis=0, dtype=np.int32) for y in range(len(sizes))])
    zeros = np.array([size - ones[y] for y, size in enumerate(sizes)])
    return zeros, ones
