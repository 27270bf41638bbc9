"""Public checks. `student.expect(value)` compares with an output recorded from the model solution."""

from functools import cache

import numpy as np

from fixtures import digits, draws, inputs, mnist

UNEVEN = [3, 1, 4, 2, 5, 9, 2, 6, 7, 8]  # images of each class


def test_1a_worked_example(student):
    """A worked example"""
    student.expect(student.affine_moments(1.0, 4.0, 3.0, 2.0), (5, 36))


def test_1a_negative_a(student):
    """A negative a"""
    student.expect(student.affine_moments(2.0, 9.0, -0.5, 4.0))


def test_1b_worked_example(student):
    """A worked example; either sign of a will do"""
    student.expect(student.standardize(6.0, 4.0), (0.5, -3), (-0.5, 3))


def test_1b_negative_mean(student):
    """A negative mean"""
    student.expect(student.standardize(-5.0, 7.0))


def test_1c_distribution(student):
    """The draws follow the Gaussian asked for"""
    mean, variance = float(student.parameters["sample_mean"]), float(student.parameters["sample_variance"])
    sample = student.sample_normal(mean, variance, 10_000, np.random.default_rng(1))
    draws.expect_varied(sample)
    draws.expect_normal(student, sample, mean, variance)


def test_1c_independence(student):
    """The draws are independent"""
    sample = student.sample_normal(2.0, 9.0, 8_000, np.random.default_rng(2))
    draws.expect_varied(sample)
    draws.expect_independent(student, sample < 2, 0.5, "draws both lie below the mean")


def test_1c_fresh_draws(student):
    """Each call gives new draws"""
    draws.expect_fresh(lambda rng: student.sample_normal(0.0, 1.0, 20, rng))


def test_2a_worked_example(student):
    """A worked example"""
    A, mean, c = np.array([[1.0, 2.0], [0.0, 3.0]]), np.array([1.0, 2.0]), np.array([3.0, -1.0])
    student.expect(student.affine_mean(A, mean, c), [6, 3])


def test_2a_not_square(student):
    """An A that is not square"""
    student.expect(student.affine_mean(inputs.numbers(1, 2, 3), inputs.numbers(2, 3), inputs.numbers(3, 3)))


def test_2b_worked_example(student):
    """A worked example"""
    A, covariance = np.array([[1.0, 2.0], [0.0, 3.0]]), np.array([[2.0, 1.0], [1.0, 4.0]])
    student.expect(student.affine_covariance(A, covariance, np.array([3.0, -1.0])), [[22, 27], [27, 36]])


def test_2b_not_square(student):
    """An A that is not square"""
    A, covariance = inputs.numbers(4, 2, 3), inputs.covariance(5, 3)
    student.expect(student.affine_covariance(A, covariance, inputs.numbers(6, 3)))


def test_3a_small_model(student):
    """Five pixels and three classes"""
    student.expect(student.num_parameters(5, 3))


def test_3c_worked_example(student):
    """A worked example"""
    note = "Class 0 has two images, and one of them lights pixel [0, 0]. Each other class has one dark image."
    student.expect(student.estimate_log_probs(*digits.plain_training_set(), 0.5), note=note)


def test_3c_uneven_classes(student):
    """Classes of different sizes"""
    note = (
        "The classes have 3, 1, 4, 2, 5, 9, 2, 6, 7 and 8 images. Pixel [0, 0] is never lit, [14, 14] always."
    )
    student.expect(student.estimate_log_probs(*digits.training_set(1, UNEVEN)), note=note)


def test_3c_other_smoothing(student):
    """Another smoothing constant"""
    student.expect(student.estimate_log_probs(*digits.training_set(2, UNEVEN), 2.5))


def test_3c_large_class(student):
    """A class of 300 images"""
    student.expect(student.estimate_log_probs(*digits.training_set(3, [300, *UNEVEN[1:]])))


def test_3d_worked_example(student):
    """A worked example"""
    note = "The images light 0 and 4 pixels. In class y, log_p0 is -(y + 1) / 100 and log_p1 is y - 10."
    student.expect(student.log_likelihoods(digits.first_pixels_lit(0, 4), *digits.plain_tables()), note=note)


def test_3d_log_likelihoods(student):
    """Log-likelihoods of three images"""
    student.expect(student.log_likelihoods(digits.images(1, 3), *digits.tables(1)))


def test_3d_unlikely_images(student):
    """Log-likelihoods of images that fit no class"""
    student.expect(student.log_likelihoods(digits.images(2, 2), *digits.tables(2, spread=5)))


def test_3d_predict(student):
    """Predictions for twelve images"""
    student.expect(student.predict(digits.images(3, 12), *digits.tables(3, spread=0.2)))


def test_3e_worked_example(student):
    """Two wrong out of eight"""
    predicted, labels = np.array([3, 1, 4, 1, 5, 9, 2, 6]), np.array([3, 1, 9, 1, 5, 9, 2, 0])
    student.expect(student.error_rate(predicted, labels), 0.25)


@cache
def all_of_mnist():
    return mnist.training_set(), mnist.test_set()


def test_3e_mnist(student):
    """Your classifier on all of MNIST"""
    training, (images, labels) = all_of_mnist()
    tables = student.estimate_log_probs(*training)
    # In batches, so that an answer that broadcasts to (N, 10, 28, 28) fits in memory too.
    predicted = np.concatenate([student.predict(batch, *tables) for batch in np.split(images, 10)])
    # Five images of leeway, for near ties.
    student.expect(student.error_rate(predicted, labels), absolute=5e-4)


def test_3f_prior(student):
    """The prior of twelve labels, and of uneven classes"""
    student.expect(
        student.estimate_log_prior(np.array([0, 0, *range(10)])), np.log([3, *[1] * 9]) - np.log(12)
    )
    student.expect(student.estimate_log_prior(inputs.shuffled_labels(1, UNEVEN)))


def test_3f_close_calls(student):
    """The prior settles close calls"""
    log_prior = np.log([0.02, 0.4, 0.01, 0.03, 0.2, 0.02, 0.01, 0.25, 0.02, 0.04])
    student.expect(student.predict_map(digits.images(4, 20), *digits.tables(4, spread=0.08), log_prior))


def test_3g_frequencies(student):
    """Each pixel is lit as often as the model says"""
    log_p1 = digits.banded_table([0.1, 0.45, 0.9])
    lit = digits.sampled(student, log_p1, 4, 200)
    student.expect_frequency(lit, np.exp(log_p1[4]), "images light pixel [{index}]")


def test_3g_fresh_draws(student):
    """Each call gives new images"""
    draws.expect_fresh(lambda rng: student.sample_images(digits.banded_table([0.5]), 2, 1, rng))


def test_3g_independence(student):
    """The images are independent"""
    lit = digits.sampled(student, digits.banded_table([0.5]), 0, 20)
    draws.expect_independent(student, lit.ravel(), 0.5, "pixels are both lit")


def test_3h_worked_example(student):
    """Each pixel takes its right neighbour's value"""
    images, moved = np.zeros((2, 1, 28, 28), dtype=np.uint8)
    images[0, 3, 5] = moved[0, 3, 4] = 1
    student.expect(student.permute_pixels(images, np.roll(np.arange(784), -1)), moved)


def test_3h_random_permutation(student):
    """A random permutation of three images"""
    student.expect(student.permute_pixels(digits.images(5, 3), digits.permutation(1)))
