"""Synthetic answers about two Gaussians over one feature."""

import math

import numpy as np

from autograder.catalogue import also_right, mistake
from reference.catalogue.hints import (
    BOTH_LOGS,
    BRACKETS,
    CLASS_ORDER,
    HUGE_ODDS,
    IS_A_VARIANCE,
    MAXIMUM_LIKELIHOOD,
    PRIOR_MISSING,
    PRIOR_REVERSED,
    UNDERFLOW,
)
from reference.one_feature import decision_points, fit_gaussians, posterior_1d

EVEN = np.array([0.5, 0.5])
NORMALISER = "Does a wide Gaussian peak as high as a narrow one? Which factor of the density says so?"
HALF = "Which factor stands before the square in a Gaussian's exponent?"
ROOT = "Is it the variance that divides the density, or its square root?"
EQUIVALENT_MUTANTS = dict.fromkeys(
    ("np.log(3 * np.pi", "np.log(1 * np.pi", "np.log(2 / np.pi", "np.log((2 + np.pi)"),
    "the factor is the same for both classes, and cancels",
)


def share_of_class_1(scores):
    return np.exp(-np.logaddexp(0, scores[:, 0] - scores[:, 1]))


@mistake("fit_gaussians", MAXIMUM_LIKELIHOOD)
def variances_over_n_minus_one(x, labels):
    return *fit_gaussians(x, labels)[:2], [x[labels == y].var(ddof=1) for y in (0, 1)]


@mistake("fit_gaussians", "Does the docstring ask for variances, or for standard deviations?")
def deviations_returned(x, labels):
    return *fit_gaussians(x, labels)[:2], [x[labels == y].std() for y in (0, 1)]


@mistake("fit_gaussians", "Around which mean does a class's variance measure the spread?")
def spread_about_the_overall_mean(x, labels):
    return *fit_gaussians(x, labels)[:2], [np.mean((x[labels == y] - x.mean()) ** 2) for y in (0, 1)]


@mistake("fit_gaussians", CLASS_ORDER)
def prior_reversed(x, labels):
    return [labels.mean(), 1 - labels.mean()], *fit_gaussians(x, labels)[1:]


@mistake("fit_gaussians", "Does x[labels] pick a class's examples, if labels holds integers?")
def labels_taken_for_a_mask(x, labels):
    classes = x[1 - labels], x[labels]
    return fit_gaussians(x, labels)[0], [own.mean() for own in classes], [own.var() for own in classes]


@mistake("fit_gaussians", "Has each class a variance of its own?")
def variance_of_all_examples(x, labels):
    return *fit_gaussians(x, labels)[:2], [x.var()] * 2


@mistake("fit_gaussians", "Over how many examples does one class's variance average?")
def variances_over_all_examples(x, labels):
    prior, means, variances = fit_gaussians(x, labels)
    return prior, means, variances * prior


@also_right("fit_gaussians")
def fit_as_one_array(x, labels):
    return np.array([[np.mean(labels == y), x[labels == y].mean(), x[labels == y].var()] for y in (0, 1)]).T


@mistake("posterior_1d", PRIOR_MISSING)
def densities_compared_alone(x, prior, means, variances):
    return posterior_1d(x, EVEN, means, variances)


@mistake("posterior_1d", NORMALISER)
def normaliser_left_out(x, prior, means, variances):
    return posterior_1d(x, prior * variances**0.5, means, variances)


@mistake("posterior_1d", IS_A_VARIANCE)
def variances_taken_for_deviations(x, prior, means, variances):
    return posterior_1d(x, prior, means, variances**2)


@mistake("posterior_1d", CLASS_ORDER)
def posterior_of_class_0(x, prior, means, variances):
    return 1 - posterior_1d(x, prior, means, variances)


@mistake("posterior_1d", UNDERFLOW)
def densities_underflow(x, prior, means, variances):
    joint = prior * np.exp(-((x[:, None] - means) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)
    return joint[:, 1] / joint.sum(axis=1)


@mistake("posterior_1d", HUGE_ODDS)
def odds_overflow(x, prior, means, variances):
    odds = np.exp(np.diff(np.log(prior / variances**0.5) - (x[:, None] - means) ** 2 / (2 * variances)))
    return odds / (1 + odds)


@mistake("posterior_1d", BOTH_LOGS)
def prior_not_logged(x, prior, means, variances):
    return posterior_1d(x, np.exp(prior), means, variances)


@mistake("posterior_1d", BRACKETS)
def exponent_without_brackets(x, prior, means, variances):
    return share_of_class_1(np.log(prior / variances**0.5) - (x[:, None] - means) ** 2 / 2 * variances)


@mistake("posterior_1d", HALF)
def exponent_without_half(x, prior, means, variances):
    return posterior_1d(x, prior, means, variances / 2)


@mistake("posterior_1d", ROOT)
def normaliser_without_root(x, prior, means, variances):
    return posterior_1d(x, prior / variances**0.5, means, variances)


@mistake("posterior_1d", IS_A_VARIANCE)
def deviations_taken_for_variances(x, prior, means, variances):
    return posterior_1d(x, prior, means, variances**0.5)


@also_right("posterior_1d")
def sigmoid_of_the_log_odds(x, prior, means, variances):
    scores = np.log(prior / variances**0.5) - (x[:, None] - means) ** 2 / (2 * variances)
    return 1 / (1 + np.exp(scores[:, :1] - scores[:, 1:]))


@mistake("decision_points", "Is the posterior 0.5 where the two densities are equal, whatever the prior?")
def where_the_densities_cross(prior, means, variances):
    return decision_points(EVEN, means, variances)


@mistake("decision_points", NORMALISER)
def points_without_the_normaliser(prior, means, variances):
    return decision_points(prior * variances**0.5, means, variances)


@mistake("decision_points", "Far from both means, which class wins on the left, and which on the right?")
def only_the_nearer_point(prior, means, variances):
    return sorted(decision_points(prior, means, variances), key=lambda x: abs(x - means.mean()))[:1]


@mistake("decision_points", "In which order does the docstring ask for the points?")
def points_in_decreasing_order(prior, means, variances):
    return decision_points(prior, means, variances)[::-1]


@mistake("decision_points", "If both classes have the same Gaussian, by what do you divide?")
def equal_gaussians_unforeseen(prior, means, variances):
    is_same = means[0] == means[1] and variances[0] == variances[1]
    return [np.log(prior[0] / prior[1]) * np.inf] if is_same else decision_points(prior, means, variances)


@mistake("decision_points", ROOT)
def points_without_the_root(prior, means, variances):
    return decision_points(prior / variances**0.5, means, variances)


@mistake("decision_points", PRIOR_REVERSED)
def points_with_the_prior_reversed(prior, means, variances):
    return decision_points(prior[::-1], means, variances)


@mistake(
    "decision_points", "A wide Gaussian peaks lower. Which sign has the log of its variance in your equation?"
)
def normalisers_exchanged(prior, means, variances):
    return decision_points(prior * variances, means, variances)


@mistake("decision_points", IS_A_VARIANCE)
def points_from_squared_variances(prior, means, variances):
    return decision_points(prior, means, variances**2)


@mistake("decision_points", BRACKETS)
def quadratic_formula_without_brackets(prior, means, variances):
    a = np.diff(-0.5 / variances).item()
    return decision_points(prior, means, variances) * (a * a or 1)


@mistake("decision_points", "If a quadratic's roots are complex, does the posterior ever reach 0.5?")
def real_parts_of_complex_roots(prior, means, variances):
    points = decision_points(prior, means, variances)
    is_complex = not len(points) and variances[0] != variances[1]
    return np.diff(means / variances) / np.diff(1 / variances) if is_complex else points


@also_right("decision_points")
def quadratic_formula_into_a_tuple(prior, means, variances):
    a, b = np.diff(-0.5 / variances).item(), np.diff(means / variances).item()
    c = np.diff(np.log(prior / variances**0.5) - means**2 / variances / 2).item()
    if a == 0:
        return -c / b if b else ()
    if b * b < 4 * a * c:
        return ()
    return tuple(sorted((-b + sign * math.sqrt(b * b - 4 * a * c)) / (2 * a) for sign in (-1, 1)))
