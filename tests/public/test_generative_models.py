"""Public checks. `student.expect(value)` compares with an output recorded from the model solution."""

from functools import partial

import numpy as np

from fixtures import clouds, draws, emails, inputs, iris, pets


def test_1a_worked_example(student):
    """A worked example"""
    result = student.log_posterior(np.log([0.25, 0.75]), np.log([[0.6, 0.2], [0.3, 0.4]]))
    student.expect(result, np.log([[0.5, 0.5], [0.2, 0.8]]))


def test_1a_tiny_conditionals(student):
    """Conditionals that are too small for a float"""
    student.expect(
        student.log_posterior(np.log([0.5, 0.3, 0.2]), inputs.numbers(1, 2, 3) - 900), absolute=1e-3
    )


def test_1a_tiny_posterior(student):
    """A posterior that is too small for a float"""
    student.expect(student.log_posterior(np.log([0.5, 0.5]), np.array([[-1.0, -1001.0]])), [[0, -1000]])


def test_2a_worked_example(student):
    """A worked example"""
    fit = student.fit_gaussians(np.array([1.0, 10.0, 5.0, 13.0, 16.0]), np.array([0, 1, 0, 1, 1]))
    student.expect(fit, ([0.4, 0.6], [3, 13], [4, 6]))


def test_2a_iris(student):
    """Virginica against the rest, by petal length"""
    features, species = iris.load()
    student.expect(student.fit_gaussians(features[:, 2], (species == 2).astype(np.int64)))


NARROW_AND_WIDE = np.array([0.7, 0.3]), np.array([0.0, 2.0]), np.array([4.0, 0.25])


def test_2b_near_the_means(student):
    """Points near the means"""
    student.expect(student.posterior_1d(np.array([0.5, 1.0, 2.0, 3.5]), *NARROW_AND_WIDE))


def test_2b_far_away(student):
    """Points far from both means, whichever class wins there"""
    student.expect(student.posterior_1d(np.array([1.0, 100.0]), *(a[::-1].copy() for a in NARROW_AND_WIDE)))
    student.expect(student.posterior_1d(np.array([-100.0, 1.5, 100.0]), *NARROW_AND_WIDE))


def test_2c_worked_example(student):
    """Equal variances and equal priors, then equal Gaussians"""
    student.expect(
        student.decision_points(np.array([0.5, 0.5]), np.array([1.0, 5.0]), np.array([2.0, 2.0])), [3]
    )
    student.expect(student.decision_points(np.array([0.3, 0.7]), np.array([1.0, 1.0]), np.array([2.0, 2.0])))


def test_2c_two_points(student):
    """A narrow class inside a wide one"""
    student.expect(student.decision_points(*NARROW_AND_WIDE))


def test_3a_classes(student):
    """Cats and dogs come up independently, as often as the prior says"""
    _, labels = student.sample_diagonal(
        pets.PRIOR, pets.MEANS, pets.DEVIATIONS, 8_000, np.random.default_rng(1)
    )
    draws.expect_classes(student, labels, pets.PRIOR)
    draws.expect_independent(student, labels == 0, 0.2, "examples are both cats")


def test_3a_features(student):
    """Dogs' lengths and weights"""
    features, labels = student.sample_diagonal(
        pets.PRIOR, pets.MEANS, pets.DEVIATIONS, 6_000, np.random.default_rng(2)
    )
    draws.expect_classes(student, labels, pets.PRIOR)
    length, weight = features[labels == 1].T
    draws.expect_normal(student, length, 20, 25, "dogs' lengths")
    draws.expect_normal(student, length - weight, 0, 50, "dogs' lengths less their weights")


def test_3a_fresh_draws(student):
    """Each call gives new pets, and other numbers of cats and dogs"""
    sample = partial(student.sample_diagonal, pets.PRIOR, pets.MEANS, pets.DEVIATIONS, 400)
    draws.expect_fresh(lambda rng: sample(rng)[0])
    draws.expect_random_counts(lambda rng: sample(rng)[1])


def test_3b_correlated_dogs(student):
    """Long dogs are heavy dogs"""
    features, labels = student.sample_full(
        pets.PRIOR, pets.MEANS, pets.COVARIANCES, 6_000, np.random.default_rng(3)
    )
    draws.expect_classes(student, labels, pets.PRIOR)
    length, weight = features[labels == 1].T
    draws.expect_normal(student, length - weight, 0, 6, "dogs' lengths less their weights")
    draws.expect_normal(student, weight, 20, 25, "dogs' weights")


def test_3b_fresh_draws(student):
    """Each call gives new pets, and other numbers of cats and dogs"""
    sample = partial(student.sample_full, pets.PRIOR, pets.MEANS, pets.COVARIANCES, 400)
    draws.expect_fresh(lambda rng: sample(rng)[0])
    draws.expect_random_counts(lambda rng: sample(rng)[1])


def test_4a_three_pixels(student):
    """Three pixels"""
    student.expect(student.count_binary_parameters(3))


def test_4a_many_pixels(student):
    """Seventy pixels"""
    student.expect(student.count_binary_parameters(70))


def test_4b_small_model(student):
    """Three classes and two features"""
    student.expect(student.count_gda_parameters(3, 2))


def test_5a_worked_example(student):
    """Repeated, unknown and longer words"""
    features = student.encode_emails(["win win now", "winter exam"], ["win", "lunch", "exam"])
    student.expect(features, [[1, 0, 0], [0, 0, 1]])


def test_5b_worked_example(student):
    """A worked example"""
    student.expect(student.smoothed_frequencies(np.array([0, 1, 3]), 2.0), [0.2, 0.3, 0.5])


def test_5c_worked_example(student):
    """A worked example"""
    features = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 0]])
    fit = student.fit_spam_filter(features, np.array([1, 1, 1, 0]), 0.5)
    student.expect(fit, ([0.25, 0.75], [[0.25, 0.25, 0.25], [0.625, 0.625, 0.125]]))


def test_5c_default_smoothing(student):
    """Seven emails, and the default smoothing"""
    student.expect(student.fit_spam_filter(inputs.words(2, 7, 10), emails.LABELS))


def test_5d_worked_example(student):
    """A worked example"""
    features, word_probs = np.array([[1, 0], [0, 1]]), np.array([[0.2, 0.5], [0.8, 0.25]])
    student.expect(student.spam_probability(features, np.array([0.6, 0.4]), word_probs), [0.8, 1 / 13])


def test_5d_unsmoothed(student):
    """Probabilities of exactly 0 and 1"""
    features, word_probs = np.array([[0, 1], [1, 1]]), np.array([[0.25, 0.5], [1.0, 0.5]])
    student.expect(student.spam_probability(features, np.array([0.5, 0.5]), word_probs), [0, 0.8])


def test_5d_ruled_out(student):
    """One word rules spam out, whatever a hundred others say"""
    word_probs = np.array([[0.5, *[0.1] * 100], [0.0, *[0.9] * 100]])
    features = np.array([[1] * 101, [0, *[1] * 100]])
    student.expect(student.spam_probability(features, np.array([0.5, 0.5]), word_probs), [0, 1])


def test_5d_large_vocabulary(student):
    """A vocabulary of 1,500 words"""
    word_probs = 0.5 + inputs.numbers(3, 2, 1500) / 200
    result = student.spam_probability(inputs.words(4, 3, 1500), np.array([0.5, 0.5]), word_probs)
    student.expect(result, absolute=5e-3)


def test_6a_worked_example(student):
    """A worked example"""
    features, labels = np.array([[0.0, 0], [2, 4], [5, 1], [5, 4], [8, 1]]), np.array([0, 0, 1, 1, 1])
    expected = [0.4, 0.6], [[1, 2], [6, 2]], [[[1, 2], [2, 4]], [[2, -1], [-1, 2]]]
    student.expect(student.fit_gda(features, labels, "full"), expected)


def test_6a_full(student):
    """Full covariances"""
    student.expect(student.fit_gda(*clouds.points(5, [4, 7], 2), "full"))


def test_6a_shared(student):
    """A shared covariance"""
    student.expect(student.fit_gda(*clouds.points(5, [4, 7], 2), "shared"))


def test_6a_diagonal(student):
    """Diagonal covariances"""
    student.expect(student.fit_gda(*clouds.points(5, [4, 7], 2), "diagonal"))


def test_6b_worked_example(student):
    """A worked example"""
    density = student.gaussian_log_density(
        np.array([[1.0, 0], [3, 3]]), np.array([1.0, 0]), np.diag([4.0, 9])
    )
    student.expect(density, -np.log(12 * np.pi) - np.array([0, 1]))


def test_6b_near_the_mean(student):
    """Points near the mean"""
    student.expect(
        student.gaussian_log_density(inputs.numbers(6, 3, 2), inputs.numbers(7, 2), inputs.covariance(8, 2))
    )


def test_6b_far_away(student):
    """A point whose density is too small for a float"""
    student.expect(
        student.gaussian_log_density(np.array([[90.0, -70.0]]), inputs.numbers(7, 2), inputs.covariance(8, 2))
    )


def test_6c_worked_example(student):
    """A point halfway between two Gaussians, and one at each mean"""
    model = np.array([0.25, 0.75]), np.array([[0.0, 0], [2, 0]]), np.array([np.eye(2), np.eye(2)])
    student.expect(student.gda_posterior(np.array([[1.0, 0], [0, 0], [2, 0]]), *model))


def test_6c_three_classes(student):
    """Three classes"""
    student.expect(student.gda_posterior(inputs.numbers(9, 4, 2), *clouds.model(10, [0.2, 0.5, 0.3], 2)))


def test_6c_far_away(student):
    """A point far from every class"""
    student.expect(student.gda_posterior(np.array([[200.0, -150.0]]), *clouds.model(10, [0.2, 0.5, 0.3], 2)))


def test_6d_line(student):
    """Equal covariances"""
    means, covariances = np.array([[-3.5, 0], [3.5, 0]]), np.array([np.eye(2), np.eye(2)])
    student.expect(student.boundary_coefficients(np.array([0.5, 0.5]), means, covariances))


def test_6d_curve(student):
    """Different covariances and priors"""
    student.expect(student.boundary_coefficients(*clouds.model(11, [0.3, 0.7], 2)))


def test_7a_two_features(student):
    """Two features"""
    means, variances = np.array([[1.0, 0.0], [3.0, -2.0]]), np.array([4.0, 0.5])
    student.expect(student.logistic_weights(np.array([0.8, 0.2]), means, variances))
