"""Hidden checks. A check of a few numbers makes several calls, so that no constant passes it."""

import numpy as np

from fixtures import clouds, draws, emails, inputs, iris


def test_1a_as_many_examples_as_classes(student):
    """As many examples as classes"""
    student.expect(student.log_posterior(np.log([0.1, 0.2, 0.3, 0.4]), inputs.numbers(110, 4, 4) - 3))


def test_1a_mixed_scales(student):
    """Likely and very unlikely examples together"""
    log_conditionals = inputs.numbers(120, 3, 2) - np.array([[3], [800], [2000]])
    student.expect(student.log_posterior(np.log([0.9, 0.1]), log_conditionals), absolute=1e-3)


def test_1a_distant_classes(student):
    """Classes that are far apart"""
    log_conditionals = np.array([[-5.0, -45.0, -900.0], [-3000.0, -2.0, -130.0]])
    student.expect(student.log_posterior(np.log([0.3, 0.3, 0.4]), log_conditionals))


def test_1a_impossible_class(student):
    """A class that an example rules out"""
    log_conditionals = np.array([[-1.0, -np.inf, -2.5]])
    student.expect(np.exp(student.log_posterior(np.log([0.2, 0.5, 0.3]), log_conditionals).clip(max=5)))


def fit_gaussians(student, seed, sizes):
    features, labels = clouds.points(seed, sizes, 1)
    return student.fit_gaussians(features[:, 0], labels)


def test_2a_few_examples(student):
    """A few examples"""
    student.expect(fit_gaussians(student, 210, [3, 2]))


def test_2a_uneven_classes(student):
    """A rare class"""
    student.expect(fit_gaussians(student, 220, [4, 40]))


def model(prior, means, variances):
    return np.array([1 - prior, prior]), np.array(means, dtype=float), np.array(variances, dtype=float)


def test_2b_unequal_variances(student):
    """Unequal variances and priors"""
    student.expect(student.posterior_1d(np.linspace(-3, 4, 8), *model(0.8, [-1, 1.5], [0.5, 3])))


def test_2b_two_points(student):
    """As many points as classes"""
    student.expect(student.posterior_1d(np.array([4.0, 5.5]), *model(0.25, [6, 4.5], [2, 0.7])))


def test_2b_far_away(student):
    """Points at which both densities are too small for a float"""
    student.expect(student.posterior_1d(np.array([-70, 0.2, 0.6, 60, 90]), *model(0.4, [0, 1], [0.8, 0.8])))
    student.expect(student.posterior_1d(np.array([-900, 0.4, 900]), *model(0.4, [0, 1], [0.5, 0.5])))


def test_2c_two_points(student):
    """Two points, whichever class is the wide one"""
    student.expect(student.decision_points(*model(0.35, [3, 5.5], [2, 0.3])))
    student.expect(student.decision_points(*model(0.6, [-1, -2], [0.5, 6])))
    student.expect(student.decision_points(*model(0.3, [0, 1], [1, 1.005])), relative=0.01)


def test_2c_one_point(student):
    """Equal variances and unequal priors"""
    student.expect(student.decision_points(*model(0.1, [-2, 1], [3, 3])))
    student.expect(student.decision_points(*model(0.75, [8, 6], [0.5, 0.5])))


def test_2c_no_point(student):
    """A class so rare that it never wins, and the same class less rare"""
    student.expect(student.decision_points(*model(0.01, [0, 0.5], [4, 1])))
    student.expect(student.decision_points(*model(0.45, [0, 0.5], [4, 1])))


def test_2c_equal_means(student):
    """Equal means, with equal variances and with unequal ones"""
    student.expect(student.decision_points(*model(0.8, [3, 3], [0.5, 0.5])))
    student.expect(student.decision_points(*model(0.5, [3, 3], [0.5, 4])))


PRIOR, MEANS, COVARIANCES = clouds.model(310, [0.5, 0.2, 0.3], 3)
DEVIATIONS = np.array([[0.2, 3.0, 5.0], [4.0, 0.3, 2.0], [9.0, 6.0, 0.1]])
DIAGONAL = np.array([np.diag(row**2) for row in DEVIATIONS])


def expect_story(student, sample, covariances, directions):
    """A vector is Gaussian with this covariance only if each weighted sum of it has the matching variance."""
    features, labels = sample
    draws.expect_classes(student, labels, PRIOR)
    for y, covariance in enumerate(covariances):
        for weights in np.array(directions):
            sums, what = features[labels == y] @ weights, f"values of {weights} @ x in class {y}"
            draws.expect_normal(student, sums, weights @ MEANS[y], weights @ covariance @ weights, what)


def expect_independent_examples(student, sample):
    features, labels = sample
    draws.expect_classes(student, labels, PRIOR)
    draws.expect_independent(student, labels == 0, PRIOR[0], "examples are both of class 0")
    draws.expect_independent(
        student, features[:, 0] < MEANS[labels, 0], 0.5, "examples both lie below their mean"
    )


def test_3a_each_feature(student):
    """Each feature of each of three classes"""
    sample = student.sample_diagonal(PRIOR, MEANS, DEVIATIONS, 15_001, np.random.default_rng(320))
    expect_story(student, sample, DIAGONAL, np.eye(3))


def test_3a_independent_features(student):
    """Features are independent within a class"""
    sample = student.sample_diagonal(PRIOR, MEANS, DEVIATIONS, 15_002, np.random.default_rng(330))
    expect_story(student, sample, DIAGONAL, [[0, 5, -3], [1, 0, -2]])


def expect_other_sizes(student, sampler, spreads):
    """With more features than classes, and with fewer. `spreads` makes those of variance 1."""
    for prior, size in ((np.array([0.3, 0.7]), 4), (PRIOR, 1)):
        means = inputs.numbers(size, len(prior), size)
        features, labels = sampler(prior, means, spreads(len(prior), size), 3_000, np.random.default_rng(335))
        draws.expect_classes(student, labels, prior)
        draws.expect_normal(student, (features - means[labels]).sum(axis=1), 0, size, "sums of deviations")


def test_3a_other_sizes(student):
    """Other numbers of classes and features"""
    expect_other_sizes(student, student.sample_diagonal, lambda classes, size: np.ones((classes, size)))


def test_3a_independent_examples(student):
    """Examples are independent"""
    draws.expect_random_counts(lambda rng: student.sample_diagonal(PRIOR, MEANS, DEVIATIONS, 400, rng)[1])
    sample = student.sample_diagonal(PRIOR, MEANS, DEVIATIONS, 10_000, np.random.default_rng(340))
    expect_independent_examples(student, sample)


def test_3b_each_feature(student):
    """Each feature of each of three classes"""
    sample = student.sample_full(PRIOR, MEANS, COVARIANCES, 20_001, np.random.default_rng(350))
    expect_story(student, sample, COVARIANCES, np.eye(3))


def test_3b_correlations(student):
    """Each pair of features"""
    sample = student.sample_full(PRIOR, MEANS, COVARIANCES, 20_002, np.random.default_rng(360))
    expect_story(
        student, sample, COVARIANCES, [[1, 1, 0], [1, -1, 0], [0, 1, 1], [0, 1, -1], [1, 0, 1], [1, 0, -1]]
    )


def test_3b_other_sizes(student):
    """Other numbers of classes and features"""
    expect_other_sizes(student, student.sample_full, lambda classes, size: np.array([np.eye(size)] * classes))


def test_3b_independent_examples(student):
    """Examples are independent, and strongly correlated features stay so"""
    draws.expect_random_counts(lambda rng: student.sample_full(PRIOR, MEANS, COVARIANCES, 400, rng)[1])
    covariances = np.array([np.full((3, 3), 3.8) + 0.2 * np.eye(3)] * 3)
    sample = student.sample_full(PRIOR, MEANS, covariances, 10_000, np.random.default_rng(370))
    expect_independent_examples(student, sample)
    expect_story(student, sample, covariances, [[1, -1, 0]])


def test_4a_few_pixels(student):
    """One pixel, and ten"""
    student.expect(student.count_binary_parameters(1))
    student.expect(student.count_binary_parameters(10))


def test_4a_small_image(student):
    """An 8 by 8 image, and a 2 by 2"""
    student.expect(student.count_binary_parameters(64))
    student.expect(student.count_binary_parameters(4))


def test_4b_iris_and_mnist(student):
    """Iris, and MNIST"""
    student.expect(student.count_gda_parameters(3, 4))
    student.expect(student.count_gda_parameters(10, 784))


def test_4b_odd_sizes(student):
    """One feature, and five"""
    student.expect(student.count_gda_parameters(2, 1))
    student.expect(student.count_gda_parameters(7, 5))


def test_5a_seven_emails(student):
    """The seven emails"""
    student.expect(student.encode_emails(emails.EMAILS, emails.VOCABULARY))


def test_5a_nothing_known(student):
    """An empty email, and words inside other words"""
    student.expect(student.encode_emails(["", "carpet cart art", "pet car pet"], ["pet", "car", "art"]))


def test_5b_many_values(student):
    """Two values, and six"""
    student.expect(student.smoothed_frequencies(np.array([9, 2]), 0.5))
    student.expect(student.smoothed_frequencies(np.array([4, 0, 7, 1, 0, 2]), 3.0))


def test_5b_extremes(student):
    """No smoothing, and no data"""
    student.expect(student.smoothed_frequencies(np.array([1, 0, 4, 3]), 0.0))
    student.expect(student.smoothed_frequencies(np.zeros(5, dtype=np.int64), 0.1))


def test_5c_smoothed(student):
    """Weak smoothing, and strong"""
    features, labels = inputs.words(510, 12, 5), inputs.shuffled_labels(511, [9, 3])
    student.expect(student.fit_spam_filter(features, labels, 0.2))
    student.expect(student.fit_spam_filter(features, labels, 30.0))


def test_5c_unsmoothed(student):
    """No smoothing"""
    student.expect(student.fit_spam_filter(inputs.words(520, 6, 8), inputs.shuffled_labels(521, [2, 4]), 0.0))


def test_5c_many_emails(student):
    """Hundreds of emails"""
    student.expect(
        student.fit_spam_filter(inputs.words(530, 500, 2, share=0.9), inputs.shuffled_labels(531, [400, 100]))
    )


def test_5d_small_vocabulary(student):
    """Present and absent words, and the prior"""
    word_probs = 0.5 + inputs.numbers(540, 2, 6) / 8
    student.expect(student.spam_probability(inputs.words(541, 8, 6), np.array([0.75, 0.25]), word_probs))


def test_5d_unsmoothed(student):
    """Words that rule a class out"""
    features = np.array([[1, 0, 1], [0, 0, 1], [1, 1, 0], [1, 0, 0]])
    word_probs = np.array([[0.5, 0.0, 0.3], [1.0, 0.4, 0.6]])
    student.expect(student.spam_probability(features, np.array([0.3, 0.7]), word_probs))


def test_5d_certainty(student):
    """Overwhelming evidence either way, and an absent word that outweighs it"""
    word_probs = np.array([[0.2] * 1000, [0.8] * 1000])
    features = np.array([[1] * 1000, [0] * 1000, [1, 0] * 500])
    student.expect(student.spam_probability(features, np.array([0.7, 0.3]), word_probs), absolute=5e-3)
    word_probs = np.array([[1.0, *[0.9] * 90], [0.5, *[0.1] * 90]])
    student.expect(
        student.spam_probability(np.array([[0, *[1] * 90], [1] * 91]), np.array([0.5, 0.5]), word_probs)
    )


def test_5d_large_vocabulary(student):
    """A vocabulary of 2,000 words"""
    word_probs = 0.5 + inputs.numbers(550, 2, 2000) / 250
    result = student.spam_probability(inputs.words(551, 5, 2000, share=0.5), np.array([0.2, 0.8]), word_probs)
    student.expect(result, absolute=5e-3)


def test_6a_full(student):
    """Full covariances of three classes"""
    student.expect(student.fit_gda(*clouds.points(610, [5, 9, 6], 3), "full"))


def test_6a_shared(student):
    """A shared covariance, with classes of very different sizes"""
    student.expect(student.fit_gda(*clouds.points(620, [3, 25, 6, 4], 2), "shared"))


def test_6a_diagonal(student):
    """Diagonal covariances, and tiny ones"""
    features, labels = clouds.points(635, [6, 5], 2)
    student.expect(student.fit_gda(features / 1000, labels, "diagonal"))
    student.expect(student.fit_gda(*clouds.points(630, [8, 4], 4), "diagonal"))


def test_6a_iris(student):
    """Iris, with the default kind"""
    features, species = iris.load()
    student.expect(student.fit_gda(features[20:], species[20:]))


def log_density(student, seed, count, size, scale=1):
    features, mean = scale * inputs.numbers(seed, count, size), inputs.numbers(seed + 1, size)
    return student.gaussian_log_density(features, mean, inputs.covariance(seed + 2, size))


def test_6b_square_input(student):
    """As many points as features"""
    student.expect(log_density(student, 640, 4, 4))


def test_6b_one_feature(student):
    """One feature, and three"""
    student.expect(log_density(student, 650, 5, 1))
    student.expect(log_density(student, 655, 1, 3))


def test_6b_far_away(student):
    """Densities that are too small for a float"""
    student.expect(log_density(student, 660, 6, 3, scale=60))


def test_6b_narrow(student):
    """Features with tiny variances"""
    features, covariance = inputs.numbers(665, 3, 4) / 1000, inputs.covariance(666, 4) / 1e6
    student.expect(student.gaussian_log_density(features, np.zeros(4), covariance))


def test_6c_two_classes(student):
    """Two classes, one of them rare"""
    student.expect(student.gda_posterior(inputs.numbers(670, 6, 3), *clouds.model(671, [0.9, 0.1], 3)))


def test_6c_square_result(student):
    """As many points as classes"""
    student.expect(
        student.gda_posterior(inputs.numbers(675, 4, 2), *clouds.model(676, [0.1, 0.4, 0.3, 0.2], 2))
    )


def test_6c_far_away(student):
    """Near and far points together"""
    features = inputs.numbers(680, 5, 2) * np.array([[1], [300], [1], [500], [1]])
    student.expect(student.gda_posterior(features, *clouds.model(681, [0.25, 0.15, 0.6], 2)))


def test_6d_circle(student):
    """A narrow class and a wide one"""
    means, covariances = np.array([[-3.5, 0], [3.5, 0]]), np.array([0.2 * np.eye(2), np.eye(2)])
    student.expect(student.boundary_coefficients(np.array([0.5, 0.5]), means, covariances))


def test_6d_three_features(student):
    """Three correlated features"""
    student.expect(student.boundary_coefficients(*clouds.model(690, [0.85, 0.15], 3)))


def test_6d_shared_covariance(student):
    """A shared covariance and unequal priors"""
    prior, means, covariances = clouds.model(695, [0.4, 0.6], 2)
    student.expect(student.boundary_coefficients(prior, means, covariances[[0, 0]]))


def logistic_weights(student, seed, prior, size):
    variances = 3.2 + inputs.numbers(seed + 1, size)
    return student.logistic_weights(np.array([1 - prior, prior]), inputs.numbers(seed, 2, size), variances)


def test_7a_five_features(student):
    """Five features"""
    student.expect(logistic_weights(student, 710, 0.7, 5))


def test_7a_few_features(student):
    """One feature, and two"""
    student.expect(logistic_weights(student, 720, 0.5, 1))
    student.expect(logistic_weights(student, 730, 0.05, 2))
