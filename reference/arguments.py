"""Checks of arguments, so that a bad one gets a clear error instead of a wrong number."""

import numpy as np


def require(condition: bool | np.bool_, message: str) -> None:
    if not condition:
        raise ValueError(message)


def require_shape(array: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    require(np.shape(array) == shape, f"{name} has shape {np.shape(array)}, expected {shape}")


def require_binary(array: np.ndarray, name: str) -> None:
    is_binary = array.max(initial=0) <= 1 if array.dtype.kind in "bu" else np.isin(array, (0, 1)).all()
    require(is_binary, f"{name} must hold only 0 and 1")


def require_labels(labels: np.ndarray, count: int) -> None:
    require_shape(labels, (count,), "labels")
    require(
        count > 0 and labels.dtype.kind in "iu" and labels.min() >= 0, "labels must be integers from 0 up"
    )
    require(np.bincount(labels).all(), "every class needs at least one example")
