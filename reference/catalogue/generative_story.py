"""Synthetic answers about sampling a class, then its features."""

import numpy as np

from autograder.catalogue import also_right, mistake
from reference.catalogue.hints import IS_A_VARIANCE, OWN_SEED
from reference.generative_story import sample_diagonal, sample_full

EQUIVALENT_MUTANTS = {"features = means[labels] - ": "Gaussian noise is symmetric about 0"}
EXACT_SHARES = "Does the story fix how many examples each class gets, or draw a class for each?"
OWN_LABEL = "Does row i of your features belong to label i?"


def exact_labels(prior, n, rng):
    return rng.permutation(np.searchsorted(np.cumsum(prior), (np.arange(n) + 0.5) / n))


def with_factors(prior, means, factors, n, rng):
    labels = rng.choice(len(prior), size=n, p=prior)
    return means[labels] + (factors[labels] @ rng.standard_normal((n, means.shape[1], 1)))[..., 0], labels


@mistake("sample_diagonal", "Which argument says how often each class should come up?")
def classes_drawn_evenly(prior, means, deviations, n, rng):
    return sample_diagonal(np.full(len(prior), 1 / len(prior)), means, deviations, n, rng)


@mistake("sample_diagonal", IS_A_VARIANCE)
def deviations_taken_for_variances(prior, means, deviations, n, rng):
    return sample_diagonal(prior, means, np.sqrt(deviations), n, rng)


@mistake("sample_diagonal", "Does each feature of an example get a random number of its own?")
def one_number_for_all_features(prior, means, deviations, n, rng):
    labels = rng.choice(len(prior), size=n, p=prior)
    return means[labels] + deviations[labels] * rng.standard_normal((n, 1)), labels


@mistake(
    "sample_diagonal", "In your result, does one example's class tell you anything about the next one's?"
)
def grouped_by_class(prior, means, deviations, n, rng):
    features, labels = sample_diagonal(prior, means, deviations, n, rng)
    return features[labels.argsort(kind="stable")], np.sort(labels)


@mistake("sample_diagonal", OWN_SEED)
def same_pets_every_time(prior, means, deviations, n, rng):
    return sample_diagonal(prior, means, deviations, n, np.random.default_rng(42))


@mistake("sample_diagonal", EXACT_SHARES)
def exact_shares(prior, means, deviations, n, rng):
    labels = exact_labels(prior, n, rng)
    return rng.normal(means[labels], deviations[labels]), labels


@mistake("sample_diagonal", IS_A_VARIANCE)
def deviations_squared(prior, means, deviations, n, rng):
    return sample_diagonal(prior, means, deviations**2, n, rng)


@mistake("sample_diagonal", OWN_LABEL)
def features_stacked_by_class(prior, means, deviations, n, rng):
    features, labels = sample_diagonal(prior, means, deviations, n, rng)
    return features[labels.argsort()], labels


@also_right("sample_diagonal")
def one_example_at_a_time(prior, means, deviations, n, rng):
    labels = np.searchsorted(np.cumsum(prior), np.random.rand(n))
    return [np.random.normal(means[y], deviations[y]) for y in labels], labels.astype(float)


@mistake("sample_full", "What is the covariance of M z, for standard normal z? Is it M?")
def multiplied_by_the_covariance(prior, means, covariances, n, rng):
    return with_factors(prior, means, covariances, n, rng)


@mistake("sample_full", "Is L^T L the same matrix as L L^T? Is your noise a row or a column?")
def cholesky_factor_transposed(prior, means, covariances, n, rng):
    return with_factors(prior, means, np.linalg.cholesky(covariances).transpose(0, 2, 1), n, rng)


@mistake("sample_full", "Does each class get its own covariance?")
def first_covariance_for_all(prior, means, covariances, n, rng):
    return sample_full(prior, means, covariances[[0] * len(prior)], n, rng)


@mistake("sample_full", "Where in your function do the entries off the diagonal enter?")
def only_the_diagonal_used(prior, means, covariances, n, rng):
    return sample_full(prior, means, covariances * np.eye(means.shape[1]), n, rng)


@mistake("sample_full", "Which argument says how often each class should come up?")
def correlated_classes_drawn_evenly(prior, means, covariances, n, rng):
    return sample_full(np.full(len(prior), 1 / len(prior)), means, covariances, n, rng)


@mistake("sample_full", OWN_SEED)
def same_correlated_pets_every_time(prior, means, covariances, n, rng):
    return sample_full(prior, means, covariances, n, np.random.default_rng(42))


@mistake("sample_full", EXACT_SHARES)
def exact_shares_of_correlated_pets(prior, means, covariances, n, rng):
    labels, noise = exact_labels(prior, n, rng), rng.standard_normal((n, means.shape[1], 1))
    return means[labels] + (np.linalg.cholesky(covariances)[labels] @ noise)[..., 0], labels


@mistake("sample_full", "Is the square root of each entry a square root of the matrix?")
def root_of_each_entry(prior, means, covariances, n, rng):
    return with_factors(prior, means, np.sqrt(covariances), n, rng)


@mistake("sample_full", OWN_LABEL)
def correlated_features_stacked_by_class(prior, means, covariances, n, rng):
    features, labels = sample_full(prior, means, covariances, n, rng)
    return features[labels.argsort()], labels


@mistake("sample_full", "Does the factor act on the mean too? In which order do you shift and mix?")
def mean_added_before_the_factor(prior, means, covariances, n, rng):
    mixed = (np.linalg.cholesky(covariances) @ means[..., None])[..., 0]
    return sample_full(prior, mixed, covariances, n, rng)


@also_right("sample_full")
def with_multivariate_normal(prior, means, covariances, n, rng):
    labels = rng.choice(len(prior), size=n, p=prior)
    each = np.array(
        [rng.multivariate_normal(*model, size=n) for model in zip(means, covariances, strict=True)]
    )
    return each[labels, np.arange(n)].astype(np.float32), labels[:, None]


@also_right("sample_full")
def with_eigenvectors(prior, means, covariances, n, rng):
    values, vectors = np.linalg.eigh(covariances)
    return with_factors(prior, means, vectors * np.sqrt(values)[:, None], n, np.random.default_rng())
