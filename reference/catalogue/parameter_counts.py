"""Synthetic answers about counting parameters."""

import numpy as np

from autograder.catalogue import also_right, mistake

LAST_IS_FIXED = "Once all probabilities of a distribution but one are chosen, is the last one free?"


@mistake("count_binary_parameters", LAST_IS_FIXED)
def one_for_every_image(num_pixels):
    return 2**num_pixels, num_pixels


@mistake("count_binary_parameters", LAST_IS_FIXED)
def two_for_every_pixel(num_pixels):
    return 2**num_pixels - 1, 2 * num_pixels


@mistake("count_binary_parameters", "How high can numpy's integers count? And Python's own?")
def count_overflows_int64(num_pixels):
    return np.power(2, num_pixels) - 1, num_pixels


@mistake("count_binary_parameters", "What does ^ do in Python?")
def caret_for_a_power(num_pixels):
    return (2 ^ num_pixels) - 1, num_pixels


@mistake("count_binary_parameters", "What does ^ do in Python?")
def caret_without_brackets(num_pixels):
    return 2 ^ num_pixels - 1, num_pixels


@mistake("count_binary_parameters", "One probability is fixed by the others. Does that halve their number?")
def one_less_in_the_exponent(num_pixels):
    return 2 ** (num_pixels - 1), num_pixels


@mistake("count_binary_parameters", "Must the probabilities of different pixels add up to anything?")
def one_pixel_less(num_pixels):
    return 2**num_pixels - 1, num_pixels - 1


@mistake("count_binary_parameters", "How many different images does each further pixel make of one?")
def base_and_exponent_exchanged(num_pixels):
    return num_pixels**2 - 1, num_pixels


@also_right("count_binary_parameters")
def counts_as_floats(num_pixels):
    return [2.0**num_pixels - 1, float(num_pixels)]


@mistake("count_gda_parameters", "Can entries [0, 1] and [1, 0] of a covariance matrix differ?")
def symmetry_ignored(num_classes, num_features):
    return num_classes * num_features, num_classes * num_features**2, num_classes - 1


@mistake("count_gda_parameters", "How many parameters has the covariance of a single feature?")
def diagonal_not_counted(num_classes, num_features):
    return num_classes * num_features, num_classes * num_features * (num_features - 1) // 2, num_classes - 1


@mistake("count_gda_parameters", "Do the classes share one covariance matrix here?")
def one_covariance_for_all(num_classes, num_features):
    return num_classes * num_features, num_features * (num_features + 1) // 2, num_classes - 1


@mistake("count_gda_parameters", LAST_IS_FIXED)
def one_prior_for_every_class(num_classes, num_features):
    return num_classes * num_features, num_classes * num_features * (num_features + 1) // 2, num_classes


@mistake("count_gda_parameters", "What does // drop, and is the number that you halve always even?")
def halved_too_early(num_classes, num_features):
    return num_classes * num_features, num_classes * num_features * ((num_features + 1) // 2), num_classes - 1


@mistake("count_gda_parameters", "Is a full covariance matrix free off its diagonal too?")
def diagonal_alone_counted(num_classes, num_features):
    return num_classes * num_features, num_classes * num_features, num_classes - 1


@also_right("count_gda_parameters")
def with_true_division(num_classes, num_features):
    return num_classes * num_features, num_classes * (num_features**2 + num_features) / 2, num_classes - 1
