"""Naive Bayes over binary pixels. The docstrings give MNIST's shapes; the code takes any."""

import numpy as np

from reference.arguments import require, require_binary, require_shape
from reference.counting import class_frequencies, count_values


def num_parameters(num_pixels: int, num_classes: int) -> int:
    """Return how many free parameters p(x | y) has over all classes, for binary pixels, without the prior."""
    require(num_pixels > 0 and num_classes > 0, "there must be at least one pixel and one class")
    return num_pixels * num_classes


def estimate_log_probs(
    images: np.ndarray, labels: np.ndarray, smoothing: float = 0.7
) -> tuple[np.ndarray, np.ndarray]:
    """Return (log_p0, log_p1), each (10, 28, 28): log p(pixel = 0 | class) and log p(pixel = 1 | class).

    images: (N, 28, 28) uint8 of 0 and 1    labels: (N,) int64 from 0 to 9, each at least once
    """
    require(smoothing > 0, "smoothing must be positive")
    dark, lit = count_values(images, labels)
    class_size = dark + lit
    log_p0 = np.log((dark + smoothing) / (class_size + smoothing))
    log_p1 = np.log((lit + smoothing) / (class_size + smoothing))
    return log_p0, log_p1


def log_likelihoods(images: np.ndarray, log_p0: np.ndarray, log_p1: np.ndarray) -> np.ndarray:
    """Return (N, 10): log p(image | class) for each image and class.

    images: (N, 28, 28) uint8 of 0 and 1    log_p0, log_p1: (10, 28, 28)
    """
    require_binary(images, "images")
    require_shape(log_p1, log_p0.shape, "log_p1")
    require_shape(images, (len(images), *log_p0.shape[1:]), "images")
    pixels = list(range(1, images.ndim))
    # Start from an image that is all dark; each lit pixel then trades its log_p0 for its log_p1.
    all_dark = log_p0.sum(axis=tuple(pixels))
    return all_dark + np.tensordot(images, log_p1 - log_p0, axes=(pixels, pixels))


def predict(images: np.ndarray, log_p0: np.ndarray, log_p1: np.ndarray) -> np.ndarray:
    """Return (N,): for each image, the class under which it is most likely."""
    return log_likelihoods(images, log_p0, log_p1).argmax(axis=1)


def error_rate(predicted: np.ndarray, labels: np.ndarray) -> float:
    """Return the fraction of wrong predictions, from 0 to 1. Both arguments are (N,)."""
    require_shape(predicted, np.shape(labels), "predicted")
    require(len(labels) > 0, "there are no predictions")
    return float(np.mean(np.asarray(predicted) != labels))


def estimate_log_prior(labels: np.ndarray) -> np.ndarray:
    """Return (10,): the log of each class's frequency among the (N,) labels, without smoothing."""
    return np.log(class_frequencies(labels))


def predict_map(
    images: np.ndarray, log_p0: np.ndarray, log_p1: np.ndarray, log_prior: np.ndarray
) -> np.ndarray:
    """Return (N,): for each image, the class with the highest posterior probability. log_prior is (10,)."""
    require_shape(log_prior, (len(log_p1),), "log_prior")
    return (log_likelihoods(images, log_p0, log_p1) + log_prior).argmax(axis=1)


def sample_images(log_p1: np.ndarray, digit: int, n: int, rng: np.random.Generator) -> np.ndarray:
    """Return (n, 28, 28) of 0 and 1: independent images of this digit, drawn from the model."""
    require(0 <= digit < len(log_p1), f"there is no class {digit}")
    p1 = np.exp(log_p1[digit])
    return (rng.random((n, *p1.shape)) < p1).astype(np.uint8)


def permute_pixels(images: np.ndarray, permutation: np.ndarray) -> np.ndarray:
    """Return (N, 28, 28) images whose flat pixel j is flat pixel permutation[j] of the input.

    images: (N, 28, 28)    permutation: (784,), the numbers 0 to 783. Flat pixel 28 r + c is row r, column c.
    """
    flat = images.reshape(len(images), -1)
    require(sorted(permutation) == list(range(flat.shape[1])), "permutation must name each pixel once")
    return flat[:, permutation].reshape(images.shape)
