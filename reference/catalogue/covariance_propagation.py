"""Synthetic answers about y = A(x + c)."""

import numpy as np

from autograder.catalogue import also_right, mistake

ENTRYWISE = "In numpy, what is the difference between * and @?"


@mistake("affine_mean", "Look at the brackets in y = A(x + c). Which happens first?")
def c_added_after_a(A, mean, c):
    return A @ mean + c


@mistake("affine_mean", "If x were always 0, what would y be?")
def c_left_out(A, mean, c):
    return A @ mean


@mistake("affine_mean", "Does y[0] come from a row of A, or from a column?")
def mean_with_a_transposed(A, mean, c):
    return (mean + c) @ A


@mistake("affine_mean", ENTRYWISE)
def mean_multiplied_entrywise(A, mean, c):
    return A * (mean + c)


@also_right("affine_mean")
def mean_as_a_matrix_column(A, mean, c):
    return np.matrix(A) * np.matrix(mean + c).T


@also_right("affine_mean")
def mean_changed_in_place(A, mean, c):
    mean += c
    return tuple(A.dot(mean))


@mistake(
    "affine_covariance", "Write out the shapes for an A that is not square. Which side takes the transpose?"
)
def transpose_on_the_wrong_side(A, covariance, c):
    return A.T @ covariance @ A


@mistake("affine_covariance", "A covariance matrix is symmetric. Is yours?")
def no_transpose(A, covariance, c):
    return A @ covariance @ A


@mistake("affine_covariance", "With m = n = 1, does your formula agree with 1a?")
def a_applied_once(A, covariance, c):
    return A @ covariance


@mistake("affine_covariance", "Can the factors of a matrix product change places?")
def factors_reordered(A, covariance, c):
    return A @ A.T @ covariance


@mistake("affine_covariance", "Does moving every x by the same c change how the values spread?")
def c_enters_the_covariance(A, covariance, c):
    return A @ (covariance + np.outer(c, c)) @ A.T


@mistake("affine_covariance", "Does moving every x by the same c change how the values spread?")
def c_added_to_the_covariance(A, covariance, c):
    return A @ (covariance + c) @ A.T


@mistake("affine_covariance", ENTRYWISE)
def covariance_multiplied_entrywise(A, covariance, c):
    return A * covariance * A.T


@mistake("affine_covariance", "Does anything say that the entries of x are uncorrelated?")
def correlations_dropped(A, covariance, c):
    return A @ np.diag(np.diag(covariance)) @ A.T


@also_right("affine_covariance")
def covariance_as_a_float32_matrix(A, covariance, c):
    A = np.matrix(A, dtype=np.float32)
    return A * np.matrix(covariance, dtype=np.float32) * A.T


@also_right("affine_covariance")
def covariance_as_nested_lists(A, covariance, c):
    return [[float(row @ covariance @ column) for column in A] for row in A]
