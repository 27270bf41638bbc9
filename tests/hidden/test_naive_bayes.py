"""Hidden checks. A check of a single number makes several calls, so that no constant passes it."""

import numpy as np

from fixtures import digits, draws, inputs


def test_1a_scale_and_shift(student):
    """Scaling and shifting"""
    student.expect(student.affine_moments(-5.0, 7.0, 2.5, 1.5))
    student.expect(student.affine_moments(120.0, 0.25, 0.2, -30.0))


def test_1a_reflection(student):
    """Reflections"""
    student.expect(student.affine_moments(3.5, 2.0, -1.0, 0.0))
    student.expect(student.affine_moments(-0.5, 5.0, -4.0, -7.0))


def test_1a_zeros(student):
    """Zeros among the arguments"""
    student.expect(student.affine_moments(8.0, 3.0, 0.0, 2.5))
    student.expect(student.affine_moments(0.0, 1.0, 6.0, 0.0))


def test_1b_wide(student):
    """Variances above 1"""
    student.expect(student.standardize(12.0, 9.0))
    student.expect(student.standardize(-250.0, 1600.0))


def test_1b_narrow(student):
    """Variances below 1"""
    student.expect(student.standardize(0.3, 0.04))
    student.expect(student.standardize(-7.0, 0.5))
    student.expect(student.standardize(0.002, 1e-8))


def test_1b_partly_standard(student):
    """The mean is already 0, or the variance already 1"""
    student.expect(student.standardize(0.0, 6.25))
    student.expect(student.standardize(4.5, 1.0))


def sample(student, mean, variance, n):
    values = student.sample_normal(mean, variance, n, np.random.default_rng(n))
    draws.expect_varied(values)
    return values


def test_1c_narrow(student):
    """A narrow Gaussian, from tail to tail"""
    draws.expect_normal(student, sample(student, 3.0, 0.04, 60_000), 3.0, 0.04)


def test_1c_wide(student):
    """A wide Gaussian, and an odd number of draws"""
    draws.expect_normal(student, sample(student, -40.0, 900.0, 30_001), -40.0, 900.0)


def test_1c_independence(student):
    """Draws near and far are independent, and so are calls"""
    draws.expect_fresh(lambda rng: student.sample_normal(4.0, 2.0, 21, rng))
    draws.expect_independent(
        student, sample(student, 1.5, 2.0, 50_000) < 1.5, 0.5, "draws both lie below the mean"
    )


def affine_mean(student, seed, m, n):
    return student.affine_mean(
        inputs.numbers(seed, m, n), inputs.numbers(seed + 1, n), inputs.numbers(seed + 2, n)
    )


def test_2a_square(student):
    """A square A"""
    student.expect(affine_mean(student, 110, 3, 3))


def test_2a_tall(student):
    """More outputs than inputs"""
    student.expect(affine_mean(student, 120, 5, 2))


def test_2a_one_row(student):
    """A single output"""
    student.expect(affine_mean(student, 130, 1, 4))
    student.expect(affine_mean(student, 140, 1, 1))


def affine_covariance(student, seed, m, n):
    A, covariance = inputs.numbers(seed, m, n), inputs.covariance(seed + 1, n)
    return student.affine_covariance(A, covariance, inputs.numbers(seed + 2, n))


def test_2b_square(student):
    """A square A, and correlated inputs"""
    student.expect(affine_covariance(student, 210, 3, 3))


def test_2b_tall(student):
    """More outputs than inputs"""
    student.expect(affine_covariance(student, 220, 4, 2))


def test_2b_one_row(student):
    """A single output"""
    student.expect(affine_covariance(student, 230, 1, 4))
    student.expect(affine_covariance(student, 240, 1, 1))
    student.expect(
        student.affine_covariance(np.array([[2.0, 1.0]]), np.array([[1.0, 2], [2, 4]]), np.ones(2))
    )


def test_3a_mnist(student):
    """MNIST, and a smaller set of digits"""
    student.expect(student.num_parameters(784, 10))
    student.expect(student.num_parameters(64, 10))


def test_3a_tiny(student):
    """One pixel, or one class"""
    student.expect(student.num_parameters(1, 7))
    student.expect(student.num_parameters(9, 1))


def test_3c_never_and_always_lit(student):
    """Pixels that are never lit, or always"""
    tables = student.estimate_log_probs(*digits.training_set(310, [6, 2, 9, 3, 5, 4, 8, 7, 2, 11]))
    student.expect(
        tables, note="In this input, no image lights pixel [0, 0], and every image lights [14, 14]."
    )


def test_3c_one_image_each(student):
    """One image of each class"""
    student.expect(student.estimate_log_probs(*digits.training_set(320, [1] * 10)))


def test_3c_sorted_labels(student):
    """Labels that run from 9 down to 0"""
    images, labels = digits.training_set(330, [2, 12, 3, 1, 5, 2, 4, 1, 3, 7])
    student.expect(student.estimate_log_probs(images, np.sort(labels)[::-1].copy()))


def test_3c_other_smoothing(student):
    """Weak smoothing, and strong"""
    images, labels = digits.training_set(340, [4, 2, 3, 6, 1, 5, 2, 3, 8, 4])
    student.expect(student.estimate_log_probs(images, labels, 0.05))
    student.expect(student.estimate_log_probs(images, labels, 4.0))


def test_3c_large_class(student):
    """A large class among small ones"""
    student.expect(student.estimate_log_probs(*digits.training_set(350, [2, 3, 1, 4, 2, 2, 3, 280, 5, 1])))


def test_3d_ten_images(student):
    """Log-likelihoods of as many images as classes"""
    student.expect(student.log_likelihoods(digits.images(410, 10), *digits.tables(411)))


def test_3d_dark_and_lit(student):
    """Log-likelihoods of an all-dark image, and of an all-lit one"""
    for value in (0, 1):
        student.expect(
            student.log_likelihoods(np.full((1, 28, 28), value, np.uint8), *digits.tables(420, 0.3))
        )


def test_3d_unlikely_images(student):
    """Log-likelihoods far below the smallest float's log"""
    student.expect(student.log_likelihoods(digits.images(430, 4), *digits.tables(431, spread=8)))


def test_3d_predict_close_calls(student):
    """Predictions among similar classes"""
    student.expect(student.predict(digits.images(440, 30), *digits.tables(441, spread=0.1)))


def test_3d_predict_unlikely_images(student):
    """Predictions for images that fit no class"""
    student.expect(student.predict(digits.images(450, 10), *digits.tables(451, spread=6)))
    student.expect(student.predict(digits.first_pixels_lit(0, 700, 784), *digits.plain_tables()))


def test_3d_predict_one_image(student):
    """A prediction for one image at a time"""
    for seed in range(460, 464):
        student.expect(student.predict(digits.images(seed, 1), *digits.tables(seed + 10)))


def test_3e_extremes(student):
    """All right, and all wrong"""
    labels = np.arange(10)
    student.expect(student.error_rate(labels.copy(), labels), 0)
    student.expect(student.error_rate((labels + 3) % 10, labels), 1)


def test_3e_thirds_and_sevenths(student):
    """Fractions that are not round"""
    student.expect(student.error_rate(np.array([7, 2, 1]), np.array([7, 2, 8])), 1 / 3)
    student.expect(
        student.error_rate(np.array([0, 1, 2, 3, 4, 5, 6]), np.array([0, 2, 1, 3, 9, 0, 0])), 5 / 7
    )


def test_3e_many(student):
    """Hundreds of predictions"""
    for sizes in ([70] * 10, [300, 5, 5, 9, 30, 2, 2, 2, 2, 4]):
        student.expect(
            student.error_rate(inputs.shuffled_labels(510, sizes), inputs.shuffled_labels(511, sizes))
        )


def test_3f_prior_small(student):
    """The prior of a few labels"""
    student.expect(student.estimate_log_prior(inputs.shuffled_labels(610, [1, 2, 1, 6, 1, 3, 1, 1, 4, 2])))


def test_3f_prior_lopsided(student):
    """The prior when one class dominates"""
    student.expect(student.estimate_log_prior(inputs.shuffled_labels(620, [3, 1, 2, 9, 1, 700, 5, 4, 1, 30])))


def test_3f_close_calls(student):
    """Prior and pixels both count"""
    log_prior = np.log([0.3, 0.01, 0.05, 0.01, 0.02, 0.35, 0.2, 0.01, 0.04, 0.01])
    student.expect(student.predict_map(digits.images(630, 40), *digits.tables(631, spread=0.08), log_prior))


def test_3f_unlikely_images(student):
    """A strong prior, on images that fit no class"""
    log_prior = -30.0 * np.array([4, 9, 1, 7, 0, 3, 8, 2, 6, 5])
    student.expect(student.predict_map(digits.images(640, 10), *digits.tables(641, spread=6), log_prior))
    student.expect(
        student.predict_map(digits.first_pixels_lit(0, 700, 784), *digits.plain_tables(), log_prior)
    )


def test_3g_rows(student):
    """Rare, likely and certain pixels"""
    log_p1 = digits.banded_table([0.02, 0.3, 0.6, 1.0, 0.85, 0.0001])
    lit = digits.sampled(student, log_p1, 7, 240)
    # The 28 pixels of a row share one probability, so together they make a sharper test.
    by_row = lit.transpose(0, 2, 1).reshape(-1, 28)
    student.expect_frequency(by_row, np.exp(log_p1[7, :, 0]), "pixels of row {index} are lit")


def test_3g_digits(student):
    """The first digit, and the last"""
    log_p1 = np.where(inputs.bits(710, 10, 28, 28, share=0.5), np.log(0.95), np.log(0.05))
    for digit in (0, 9):
        lit = digits.sampled(student, log_p1, digit, 61)
        student.expect_frequency(lit, np.exp(log_p1[digit]), "images light pixel [{index}]")


def test_3g_independence(student):
    """Calls, images, rows and pixels are independent"""
    draws.expect_fresh(lambda rng: student.sample_images(digits.banded_table([0.4]), 5, 2, rng))
    lit = digits.sampled(student, digits.banded_table([0.4]), 3, 30)
    for axis, name in enumerate(("images", "rows", "columns")):
        along = np.moveaxis(lit, axis, -1).ravel()
        draws.expect_independent(student, along, 0.4, f"pixels across {name} are both lit")


def test_3h_many_images(student):
    """Every image gets the same permutation"""
    student.expect(student.permute_pixels(digits.images(810, 28), digits.permutation(811)))


def test_3h_one_image(student):
    """A single image"""
    student.expect(student.permute_pixels(digits.images(820, 1), digits.permutation(821)))
