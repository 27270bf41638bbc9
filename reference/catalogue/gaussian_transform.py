"""Synthetic answers about affine functions of one Gaussian."""

import math
import random

import numpy as np

from autograder.catalogue import also_right, convention, mistake
from reference.catalogue.hints import HARD_CODED, IS_A_VARIANCE, OWN_SEED
from reference.gaussian_transform import sample_normal, standardize

EQUIVALENT_MUTANTS = {"return mean - np.sqrt(variance) * ": "Gaussian noise is symmetric about 0"}


@mistake("affine_moments", "What would your variance be for a = -1? Can a variance be that?")
def a_not_squared(mean, variance, a, b):
    return a * mean + b, a * variance


@mistake(
    "affine_moments", "If X is in metres, what unit has its variance? What if you convert to centimetres?"
)
def variance_scaled_like_a_deviation(mean, variance, a, b):
    return a * mean + b, abs(a) * variance


@mistake("affine_moments", IS_A_VARIANCE)
def variance_squared_again(mean, variance, a, b):
    return a * mean + b, (a * variance) ** 2


@mistake("affine_moments", "Does the question ask for Y's variance, or for its standard deviation?")
def returns_the_deviation(mean, variance, a, b):
    return a * mean + b, abs(a) * variance**0.5


@mistake("affine_moments", "Does adding a constant to every value spread the values out?")
def b_enters_the_variance(mean, variance, a, b):
    return a * mean + b, a**2 * variance + b


@mistake("affine_moments", "In Y = aX + b, which happens first, the scaling or the shift?")
def shift_before_scaling(mean, variance, a, b):
    return a * (mean + b), a**2 * variance


@mistake("affine_moments", "What is the mean of Y when a = 0?")
def b_left_out_of_the_mean(mean, variance, a, b):
    return a * mean, a**2 * variance


@mistake("affine_moments", HARD_CODED, earns=False)
def worked_example_hard_coded(mean, variance, a, b):
    return 5, 36


@also_right("affine_moments")
def moments_as_a_list(mean, variance, a, b):
    print("mean and variance of Y")
    return [a * mean + b, a * a * variance]


@also_right("affine_moments")
def moments_and_a_plot(mean, variance, a, b):
    from matplotlib.figure import Figure

    Figure().add_subplot().plot([mean, a * mean + b])
    return a * mean + b, a * a * variance


@also_right("affine_moments")
def moments_in_a_float32_array(mean, variance, a, b):
    return np.array([a * mean + b, a * a * variance], dtype=np.float32)


@convention("standardize")
def negative_a(mean, variance):
    a, b = standardize(mean, variance)
    return -a, -b


@also_right("standardize")
def with_the_math_module(mean, variance):
    return -1 / math.sqrt(variance), mean / math.sqrt(variance)


@mistake("standardize", IS_A_VARIANCE)
def divides_by_the_variance(mean, variance):
    return 1 / variance, -mean / variance


@mistake("standardize", "Put your a and b into 1a. Is the mean 0 when the variance is not 1?")
def b_not_scaled(mean, variance):
    return variance**-0.5, -mean


@mistake("standardize", "Which binds tighter in Python, ** or /?")
def root_without_brackets(mean, variance):
    return 1 / (variance**1 / 2), -mean / (variance**1 / 2)


@mistake("standardize", "If X's mean is positive, which way must b move it?")
def b_with_the_wrong_sign(mean, variance):
    return variance**-0.5, mean * variance**-0.5


@mistake("standardize", "Do your a and b turn X into N(0, 1), or N(0, 1) into X?")
def the_other_direction(mean, variance):
    return variance**0.5, mean


@mistake("sample_normal", IS_A_VARIANCE)
def variance_taken_for_deviation(mean, variance, n, rng):
    return mean + variance * rng.standard_normal(n)


@mistake("sample_normal", "Use 1a on your formula. What does the scaling do to a shift made before it?")
def draws_shifted_before_scaling(mean, variance, n, rng):
    return variance**0.5 * (mean + rng.standard_normal(n))


@mistake("sample_normal", "Around which value do your draws lie? Which argument decides that?")
def mean_left_out(mean, variance, n, rng):
    return variance**0.5 * rng.standard_normal(n)


@mistake("sample_normal", "Do the a and b of 1b lead towards N(0, 1), or away from it?")
def standardized_again(mean, variance, n, rng):
    a, b = standardize(mean, variance)
    return a * rng.standard_normal(n) + b


@mistake(
    "sample_normal",
    "Look at a histogram. Which distribution does the generator method that you call draw from?",
)
def uniform_draws(mean, variance, n, rng):
    return mean + variance**0.5 * rng.random(n)


@mistake("sample_normal", "How many random numbers does your function draw?")
def one_draw_repeated(mean, variance, n, rng):
    return np.full(n, mean + variance**0.5 * rng.standard_normal())


@mistake("sample_normal", "In your result, does one draw tell you anything about the next?")
def sorted_draws(mean, variance, n, rng):
    return np.sort(sample_normal(mean, variance, n, rng))


@mistake("sample_normal", "Given the first half of your result, could you work out the second?")
def half_mirrored(mean, variance, n, rng):
    half = rng.standard_normal((n + 1) // 2)
    return mean + variance**0.5 * np.concatenate([half, -half])[:n]


@mistake("sample_normal", OWN_SEED)
def same_draws_every_time(mean, variance, n, rng):
    return sample_normal(mean, variance, n, np.random.default_rng(42))


@also_right("sample_normal")
def legacy_randn_in_a_column(mean, variance, n, rng):
    return mean - math.sqrt(variance) * np.random.randn(n, 1)


@also_right("sample_normal")
def unseeded_generator_in_float32(mean, variance, n, rng):
    return np.random.default_rng().standard_normal(n, dtype=np.float32) * math.sqrt(variance) + mean


@also_right("sample_normal")
def list_from_the_random_module(mean, variance, n, rng):
    a, b = standardize(mean, variance)
    return [(random.gauss(0, 1) - b) / a for _ in range(n)]
