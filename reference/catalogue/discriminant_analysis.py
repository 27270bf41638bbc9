"""Synthetic answers about Gaussian discriminant analysis."""

import numpy as np

from autograder.catalogue import also_right, mistake
from reference.catalogue.hints import (
    BOTH_LOGS,
    CLASS_ORDER,
    IS_A_VARIANCE,
    MAXIMUM_LIKELIHOOD,
    PRIOR_MISSING,
    PRIOR_REVERSED,
    UNDERFLOW,
)
from reference.discriminant_analysis import (
    boundary_coefficients,
    fit_gda,
    gaussian_log_density,
    gda_posterior,
    logistic_weights,
)

EVEN = np.array([0.5, 0.5])
ROOT = "Is it the determinant that divides the density, or its square root?"
HALFWAY = "With equal priors, what should w . x + b be halfway between the two means?"
HALF = "Which factor stands before the quadratic form in a Gaussian's exponent?"


@mistake("fit_gda", MAXIMUM_LIKELIHOOD)
def covariances_over_n_minus_one(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, "diagonal" if kind == "diagonal" else "full")
    sizes = np.bincount(labels)[:, None, None]
    covariances *= sizes / (sizes - 1)
    if kind == "shared":
        covariances[:] = np.average(covariances, axis=0, weights=prior)
    return prior, means, covariances


@mistake("fit_gda", "Should a class of 3 examples count as much towards the shared covariance as one of 300?")
def shared_as_a_plain_average(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, kind)
    if kind == "shared":
        covariances[:] = fit_gda(features, labels)[2].mean(axis=0)
    return prior, means, covariances


@mistake("fit_gda", "For the shared covariance, from which mean does each example deviate?")
def shared_about_the_overall_mean(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, kind)
    if kind == "shared":
        covariances[:] = np.cov(features.T, bias=True)
    return prior, means, covariances


@mistake("fit_gda", "Does your result change when kind does?")
def kind_ignored(features, labels, kind):
    return fit_gda(features, labels)


@mistake("fit_gda", "Over how many examples does one class's covariance average?")
def covariances_over_all_examples(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, "diagonal" if kind == "diagonal" else "full")
    covariances *= prior[:, None, None]
    if kind == "shared":
        covariances[:] = np.average(covariances, axis=0, weights=prior)
    return prior, means, covariances


@mistake("fit_gda", "Does the diagonal of a covariance matrix hold variances, or standard deviations?")
def deviations_on_the_diagonal(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, kind)
    return prior, means, np.sqrt(covariances) if kind == "diagonal" else covariances


@mistake("fit_gda", "Is the shared covariance a sum over the classes, or an average?")
def shared_as_a_sum(features, labels, kind):
    prior, means, covariances = fit_gda(features, labels, kind)
    if kind == "shared":
        covariances[:] = fit_gda(features, labels)[2].sum(axis=0)
    return prior, means, covariances


@mistake("fit_gda", 'Does your result change when kind is "diagonal", spelt like that?')
def diagonal_left_full(features, labels, kind):
    return fit_gda(features, labels, "full" if kind == "diagonal" else kind)


@also_right("fit_gda")
def with_numpy_cov(features, labels, kind):
    classes = [features[labels == y] for y in np.unique(labels)]
    means = np.array([rows.mean(axis=0) for rows in classes])
    covariances = {
        "full": [np.cov(rows.T, bias=True) for rows in classes],
        "shared": [np.cov((features - means[labels]).T, bias=True)] * len(classes),
        "diagonal": [np.diag(rows.var(axis=0)) for rows in classes],
    }
    return [len(rows) / len(labels) for rows in classes], means, covariances[kind]


@mistake("gaussian_log_density", "How does the factor with 2 pi depend on the number of features?")
def two_pi_taken_once(features, mean, covariance):
    return gaussian_log_density(features, mean, covariance) + (len(mean) - 1) * np.log(2 * np.pi) / 2


@mistake("gaussian_log_density", ROOT)
def determinant_without_root(features, mean, covariance):
    return gaussian_log_density(features, mean, covariance) - np.linalg.slogdet(covariance)[1] / 2


@mistake("gaussian_log_density", "Should a large variance make a given distance count more, or less?")
def covariance_not_inverted(features, mean, covariance):
    return gaussian_log_density(features, mean, np.linalg.inv(covariance)) - np.linalg.slogdet(covariance)[1]


@mistake("gaussian_log_density", "Which axis of the features counts the points, and which the features?")
def points_counted_for_features(features, mean, covariance):
    extra = (len(features) - len(mean)) * np.log(2 * np.pi) / 2
    return gaussian_log_density(features, mean, covariance) - extra


@mistake("gaussian_log_density", UNDERFLOW)
def log_of_the_density(features, mean, covariance):
    return np.log(np.exp(gaussian_log_density(features, mean, covariance)))


@mistake("gaussian_log_density", "slogdet returns two values. Which is the log of the determinant?")
def sign_for_the_log_determinant(features, mean, covariance):
    return gaussian_log_density(features, mean, covariance) + (np.linalg.slogdet(covariance)[1] - 1) / 2


@mistake("gaussian_log_density", "Is the determinant in your sum a logarithm, as the other terms are?")
def determinant_not_logged(features, mean, covariance):
    determinant = np.linalg.det(covariance)
    return gaussian_log_density(features, mean, covariance) + (np.log(determinant) - determinant) / 2


@mistake("gaussian_log_density", "Does the determinant divide the density, or multiply it?")
def determinant_multiplies(features, mean, covariance):
    return gaussian_log_density(features, mean, covariance) + np.linalg.slogdet(covariance)[1]


@mistake("gaussian_log_density", HALF)
def distance_without_half(features, mean, covariance):
    at_the_mean = gaussian_log_density(mean[None], mean, covariance)
    return 2 * gaussian_log_density(features, mean, covariance) - at_the_mean


@mistake("gaussian_log_density", "Where in your quadratic form do the entries off the diagonal enter?")
def only_variances_used(features, mean, covariance):
    return gaussian_log_density(features, mean, np.diag(np.diag(covariance)))


@mistake(
    "gaussian_log_density", "A product of all rows with all rows is N by N. Which of its entries do you need?"
)
def rows_of_all_pairs_summed(features, mean, covariance):
    pairs = (features - mean) @ np.linalg.solve(covariance, (features - mean).T)
    return gaussian_log_density(mean[None], mean, covariance) - pairs.sum(axis=1) / 2


@also_right("gaussian_log_density")
def with_inverse_and_determinant_in_float32(features, mean, covariance):
    offsets, covariance = (features - mean).astype(np.float32), covariance.astype(np.float32)
    distances = np.diag(offsets @ np.linalg.inv(covariance) @ offsets.T)
    return -0.5 * (distances + np.log(np.linalg.det(2 * np.pi * covariance)))


@mistake("gda_posterior", PRIOR_MISSING)
def gda_prior_ignored(features, prior, means, covariances):
    return gda_posterior(features, np.ones(len(prior)), means, covariances)


@mistake("gda_posterior", "Does the docstring ask for probabilities, or for their logs?")
def log_posterior_returned(features, prior, means, covariances):
    return np.log(gda_posterior(features, prior, means, covariances))


@mistake("gda_posterior", BOTH_LOGS)
def gda_prior_not_logged(features, prior, means, covariances):
    return gda_posterior(features, np.exp(prior), means, covariances)


@mistake("gda_posterior", "Has each class a covariance of its own?")
def first_covariance_for_all(features, prior, means, covariances):
    return gda_posterior(features, prior, means, covariances[[0] * len(prior)])


@mistake("gda_posterior", UNDERFLOW)
def joint_density_underflows(features, prior, means, covariances):
    densities = [
        np.exp(gaussian_log_density(features, *model)) for model in zip(means, covariances, strict=True)
    ]
    joint = prior * np.transpose(densities)
    return joint / joint.sum(axis=1, keepdims=True)


@also_right("gda_posterior")
def posterior_row_by_row(features, prior, means, covariances):
    return [gda_posterior(row[None], prior, means, covariances)[0].tolist() for row in features]


@mistake("boundary_coefficients", CLASS_ORDER)
def odds_of_class_0(prior, means, covariances):
    return boundary_coefficients(prior[::-1], means[::-1], covariances[::-1])


@mistake("boundary_coefficients", PRIOR_MISSING)
def boundary_without_prior(prior, means, covariances):
    return boundary_coefficients(EVEN, means, covariances)


@mistake(
    "boundary_coefficients", "Do the two densities' normalising factors cancel when the covariances differ?"
)
def determinants_cancelled(prior, means, covariances):
    return boundary_coefficients(prior * np.linalg.det(covariances) ** 0.5, means, covariances)


@mistake("boundary_coefficients", HALF)
def half_missing_from_q(prior, means, covariances):
    Q, w, b = boundary_coefficients(prior, means, covariances)
    return 2 * Q, w, b


@mistake("boundary_coefficients", PRIOR_REVERSED)
def boundary_with_the_prior_reversed(prior, means, covariances):
    return boundary_coefficients(prior[::-1], means, covariances)


@mistake("boundary_coefficients", ROOT)
def determinants_without_root(prior, means, covariances):
    return boundary_coefficients(prior / np.linalg.det(covariances) ** 0.5, means, covariances)


@mistake(
    "boundary_coefficients", "A wide Gaussian peaks lower. Which sign has each log determinant in your b?"
)
def determinants_exchanged(prior, means, covariances):
    return boundary_coefficients(prior * np.linalg.det(covariances), means, covariances)


@mistake(
    "boundary_coefficients", "Expand the quadratic forms. Which of their terms hold no x, and so go into b?"
)
def means_missing_from_b(prior, means, covariances):
    b = boundary_coefficients(prior, 0 * means, covariances)[2]
    return *boundary_coefficients(prior, means, covariances)[:2], b


@also_right("boundary_coefficients")
def with_matrices_and_columns(prior, means, covariances):
    (P0, P1), (m0, m1) = (np.matrix(c).I for c in covariances), (np.matrix(m).T for m in means)
    ratio = np.log(prior[1] / prior[0]) + np.log(np.linalg.det(P1) / np.linalg.det(P0)) / 2
    return (P0 - P1) / 2, P1 * m1 - P0 * m0, ratio + (m0.T * P0 * m0 - m1.T * P1 * m1) / 2


@mistake("logistic_weights", CLASS_ORDER)
def weights_of_class_0(prior, means, variances):
    return logistic_weights(prior[::-1], means[::-1], variances)


@mistake("logistic_weights", IS_A_VARIANCE)
def variances_squared(prior, means, variances):
    return logistic_weights(prior, means, variances**2)


@mistake("logistic_weights", PRIOR_MISSING)
def bias_without_prior(prior, means, variances):
    return logistic_weights(EVEN, means, variances)


@mistake("logistic_weights", HALFWAY)
def bias_from_the_prior_alone(prior, means, variances):
    return logistic_weights(prior, means, variances)[0], np.log(prior[1] / prior[0])


@mistake("logistic_weights", PRIOR_REVERSED)
def bias_with_the_prior_reversed(prior, means, variances):
    return logistic_weights(prior[::-1], means, variances)


@mistake("logistic_weights", "Is a difference of squares the square of the difference?")
def square_of_the_difference(prior, means, variances):
    w = logistic_weights(prior, means, variances)[0]
    return w, np.log(prior[1] / prior[0]) + w @ (means[1] - means[0]) / 2


@mistake("logistic_weights", HALFWAY)
def bias_without_half(prior, means, variances):
    w = logistic_weights(prior, means, variances)[0]
    return w, np.log(prior[1] / prior[0]) - w @ means.sum(axis=0)


@mistake("logistic_weights", HALFWAY)
def bias_with_the_means_exchanged(prior, means, variances):
    w = logistic_weights(prior, means, variances)[0]
    return w, np.log(prior[1] / prior[0]) + w @ means.mean(axis=0)


@mistake("logistic_weights", "Is w . x + b the odds, or their log? And the prior's share in your b?")
def prior_odds_not_logged(prior, means, variances):
    w, b = logistic_weights(EVEN, means, variances)
    return w, b + prior[1] / prior[0]


@also_right("logistic_weights")
def from_the_boundary(prior, means, variances):
    return boundary_coefficients(prior, means, np.array([np.diag(variances)] * 2))[1:]
