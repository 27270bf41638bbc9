"""Synthetic answers about Naive Bayes on MNIST."""

import math

import numpy as np

from autograder.catalogue import also_right, convention, mistake
from reference.catalogue.hints import (
    BASE_OF_THE_LOG,
    BOTH_LOGS,
    BRACKETS,
    HARD_CODED,
    OWN_SEED,
    PRIOR_MISSING,
)
from reference.counting import count_values
from reference.naive_bayes import estimate_log_probs, log_likelihoods, permute_pixels, sample_images

DARK_PIXELS = "Is a dark pixel evidence too? Which table have you not used?"
UNDERFLOW = "How small is a product of 784 probabilities, and how small can a float be?"
OVERFLOW = "What type do your counts have, and how high can that type count?"
WHICH_DENOMINATOR = "p(pixel | class) is a share of which images?"
EQUIVALENT_MUTANTS = {
    " <= p1)": "a uniform draw all but never equals p1",
    "reshape(len(images), -2)": "numpy reads any negative size as -1",
}


def logs(dark, lit, denominator):
    return np.log(dark / denominator), np.log(lit / denominator)


def added_below(right, smoothing):
    """What this right function adds to a class's size, so that a mistake follows each convention."""
    return smoothing / np.exp(right(np.zeros((1, 1, 1), np.uint8), np.array([0]), smoothing)[1].item()) - 1


def only_lit_scores(images, log_p1):
    return np.tensordot(images, log_p1, axes=([1, 2], [1, 2]))


@mistake("num_parameters", "Once you know p(pixel = 1 | class), is p(pixel = 0 | class) still free?")
def two_for_each_pixel(num_pixels, num_classes):
    return 2 * num_pixels * num_classes


@mistake("num_parameters", "Does the question count the prior?")
def prior_counted(num_pixels, num_classes):
    return num_pixels * num_classes + num_classes - 1


@mistake("num_parameters", "Do all classes share the same pixel probabilities?")
def one_class_only(num_pixels, num_classes):
    return num_pixels


@mistake("num_parameters", "Which assumption makes Naive Bayes naive, and have you used it?")
def full_joint_distribution(num_pixels, num_classes):
    return (2**num_pixels - 1) * num_classes


@mistake("num_parameters", "Must the probabilities of different pixels add up to anything?")
def one_less_for_each_class(num_pixels, num_classes):
    return (num_pixels - 1) * num_classes


@mistake("num_parameters", HARD_CODED, earns=False)
def public_count_hard_coded(num_pixels, num_classes):
    return 15


@mistake("num_parameters", HARD_CODED, earns=False)
def mnist_count_hard_coded(num_pixels, num_classes):
    return 7840


@mistake("num_parameters", "Do the other classes' pixel probabilities fix those of the last class?")
def one_class_less(num_pixels, num_classes):
    return num_pixels * (num_classes - 1)


@mistake("num_parameters", "Has each class a probability of its own for each pixel?")
def pixels_plus_classes(num_pixels, num_classes):
    return num_pixels + num_classes


@also_right("num_parameters")
def count_as_a_float(num_pixels, num_classes):
    return float(num_pixels) * num_classes


@convention("estimate_log_probs")
def textbook_smoothing(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, dark + lit + 2 * smoothing)


@mistake(
    "estimate_log_probs",
    "What if no image of a class lights a pixel? Where does the smoothing constant enter?",
)
def no_smoothing(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark, lit, dark + lit)


@mistake("estimate_log_probs", "For a pixel that is always lit, is your probability at most 1?")
def smoothing_on_the_numerator_only(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, dark + lit)


@mistake("estimate_log_probs", "Does the handout smooth only some counts, or all of them?")
def smoothing_on_zero_counts_only(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    tables = zip((dark, lit), estimate_log_probs(images, labels, smoothing), strict=True)
    return tuple(np.where(count == 0, table, np.log(count / (dark + lit))) for count, table in tables)


@mistake("estimate_log_probs", "Does the handout smooth only some counts, or all of them?")
def zero_counts_replaced(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(np.where(dark, dark, smoothing), np.where(lit, lit, smoothing), dark + lit)


@mistake("estimate_log_probs", "Is the smoothing constant a count, or a probability?")
def smoothing_after_the_division(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark / (dark + lit) + smoothing, lit / (dark + lit) + smoothing, 1)


@mistake("estimate_log_probs", "Can anything that you add to log 0 make it finite?")
def smoothing_after_the_log(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return tuple(table + smoothing for table in logs(dark, lit, dark + lit))


@mistake("estimate_log_probs", "How many values can one pixel take? Does the number of classes matter to it?")
def denominator_plus_ten(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, dark + lit + 10)


@mistake("estimate_log_probs", "How many values can one pixel take? Does the number of classes matter to it?")
def denominator_smoothed_for_each_class(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, dark + lit + 10 * smoothing)


@mistake("estimate_log_probs", WHICH_DENOMINATOR)
def denominator_of_all_images(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, len(images) + added_below(estimate_log_probs, smoothing))


@mistake("estimate_log_probs", WHICH_DENOMINATOR)
def unsmoothed_denominator_of_all_images(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + smoothing, lit + smoothing, len(images))


@mistake("estimate_log_probs", "Do all classes have the same number of images?")
def classes_assumed_equal(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(
        dark + smoothing, lit + smoothing, len(images) / 10 + added_below(estimate_log_probs, smoothing)
    )


@mistake("estimate_log_probs", "Does an image light one of its 784 pixels, or decide on each by itself?")
def denominator_summed_over_pixels(images, labels, smoothing):
    counts = [count + smoothing for count in count_values(images, labels)]
    return tuple(np.log(count / count.sum(axis=(1, 2), keepdims=True)) for count in counts)


@mistake(
    "estimate_log_probs",
    "With the handout's formula, do p0 and p1 add up to 1? What is 1 - p1 for a pixel that is always lit?",
)
def p0_as_one_minus_p1(images, labels, smoothing):
    _, log_p1 = estimate_log_probs(images, labels, smoothing)
    return np.log(1 - np.exp(log_p1)), log_p1


@mistake("estimate_log_probs", "Is the log of 1 - p the same as 1 minus the log of p?")
def one_minus_the_log(images, labels, smoothing):
    _, log_p1 = estimate_log_probs(images, labels, smoothing)
    return 1 - log_p1, log_p1


@mistake("estimate_log_probs", "What does `counts[labels] += images` do when a label occurs twice?")
def repeated_index_counts_once(images, labels, smoothing):
    lit, sizes = np.zeros((10, 28, 28)), np.bincount(labels)[:, None, None]
    lit[labels] += images
    return logs(sizes - lit + smoothing, lit + smoothing, sizes + added_below(estimate_log_probs, smoothing))


@mistake("estimate_log_probs", BASE_OF_THE_LOG)
def tables_in_log10(images, labels, smoothing):
    return tuple(table / np.log(10) for table in estimate_log_probs(images, labels, smoothing))


@mistake("estimate_log_probs", OVERFLOW)
def counts_overflow_uint8(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(
        dark + lit - lit % 256 + smoothing,
        lit % 256 + smoothing,
        dark + lit + added_below(estimate_log_probs, smoothing),
    )


@mistake("estimate_log_probs", OVERFLOW)
def both_counts_overflow_uint8(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(
        dark % 256 + smoothing, lit % 256 + smoothing, dark + lit + added_below(estimate_log_probs, smoothing)
    )


@mistake("estimate_log_probs", "Does your result change when the smoothing argument does?")
def smoothing_argument_ignored(images, labels, smoothing):
    return estimate_log_probs(images, labels, 0.7)


@mistake("estimate_log_probs", "Does your result change when the smoothing argument does?")
def laplace_smoothing(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return logs(dark + 1, lit + 1, dark + lit + 2)


@mistake("estimate_log_probs", "Which of the two tables is about lit pixels, and which comes first?")
def tables_swapped(images, labels, smoothing):
    return estimate_log_probs(images, labels, smoothing)[::-1]


@mistake("estimate_log_probs", "Your tables hold probabilities. What does the docstring ask for?")
def tables_without_log(images, labels, smoothing):
    return tuple(np.exp(table) for table in estimate_log_probs(images, labels, smoothing))


@mistake("estimate_log_probs", BRACKETS)
def denominator_without_brackets(images, labels, smoothing):
    dark, lit = count_values(images, labels)
    return tuple(np.log((count + smoothing) / (dark + lit) + smoothing) for count in (dark, lit))


@also_right("estimate_log_probs")
def textbook_in_float32(images, labels, smoothing):
    one_hot = np.eye(10, dtype=np.float32)[labels]
    lit = one_hot.T @ images.reshape(-1, 784).astype(np.float32)
    n = one_hot.sum(axis=0)[:, None]
    return [np.log((count + smoothing) / (n + 2 * smoothing)).reshape(10, 28, 28) for count in (n - lit, lit)]


@also_right("estimate_log_probs")
def tables_stacked_and_images_flipped_in_place(images, labels, smoothing):
    images ^= 1
    return np.stack(estimate_log_probs(images, labels, smoothing)[::-1])


@also_right("estimate_log_probs", slow=True)
def counting_pixel_by_pixel(images, labels, smoothing):
    counts, sizes = np.zeros((2, 10, 28, 28)), np.zeros((10, 1, 1))
    for image, label in zip(images, labels, strict=True):
        sizes[label] += 1
        for row in range(28):
            for column in range(28):
                counts[image[row, column], label, row, column] += 1
    return np.log((counts + smoothing) / (sizes + smoothing)).tolist()


@mistake("log_likelihoods", DARK_PIXELS)
def only_lit_pixels_scored(images, log_p0, log_p1):
    return only_lit_scores(images, log_p1)


@mistake("log_likelihoods", UNDERFLOW)
def product_underflows(images, log_p0, log_p1):
    return np.log(np.exp(log_likelihoods(images, log_p0, log_p1)))


@mistake("log_likelihoods", "Which table applies where a pixel is 1?")
def tables_used_the_wrong_way_round(images, log_p0, log_p1):
    return log_likelihoods(images, log_p1, log_p0)


@mistake("log_likelihoods", "What does the log turn a product over pixels into?")
def mean_over_pixels(images, log_p0, log_p1):
    return log_likelihoods(images, log_p0, log_p1) / 784


@mistake("log_likelihoods", "Do this homework's p0 and p1 add up to 1? Why is log_p0 an argument?")
def log_p0_worked_out_again(images, log_p0, log_p1):
    return log_likelihoods(images, np.log1p(-np.exp(log_p1)), log_p1)


@mistake("log_likelihoods", "What is ~x, for a uint8 x that is 0 or 1?")
def tilde_on_uint8(images, log_p0, log_p1):
    return only_lit_scores(images, log_p1) + only_lit_scores(~images, log_p0)


@mistake("log_likelihoods", "What does an image that is all dark score in your function?")
def all_dark_term_dropped(images, log_p0, log_p1):
    return only_lit_scores(images, log_p1 - log_p0)


@mistake("log_likelihoods", "Does reshape swap two axes, as .T does?")
def reshaped_for_transposed(images, log_p0, log_p1):
    lit = images.reshape(len(images), -1).astype(float)
    return lit @ log_p1.reshape(-1, len(log_p1)) + (1 - lit) @ log_p0.reshape(-1, len(log_p0))


@mistake("log_likelihoods", "The tables hold logs already. What do you do to them?")
def probabilities_summed(images, log_p0, log_p1):
    return log_likelihoods(images, np.exp(log_p0), np.exp(log_p1))


@also_right("log_likelihoods")
def likelihoods_as_a_float32_matrix(images, log_p0, log_p1):
    x, log_p0, log_p1 = (np.matrix(a.reshape(-1, 784), dtype=np.float32) for a in (images, log_p0, log_p1))
    return x * log_p1.T + (1 - x) * log_p0.T


@also_right("log_likelihoods", slow=True)
def scoring_pixel_by_pixel(images, log_p0, log_p1):
    tables = np.stack([log_p0, log_p1]).reshape(2, 10, 784).tolist()
    flat = images.reshape(-1, 784).tolist()
    return [[sum(tables[x][y][i] for i, x in enumerate(image)) for y in range(10)] for image in flat]


@mistake(
    "predict", "Log-likelihoods are negative. Is the likeliest class the one nearest to 0, or the furthest?"
)
def least_likely_class(images, log_p0, log_p1):
    return log_likelihoods(images, log_p0, log_p1).argmin(axis=1)


@mistake("predict", "Do you choose a class for each image, or an image for each class?")
def argmax_over_images(images, log_p0, log_p1):
    return log_likelihoods(images, log_p0, log_p1).argmax(axis=0)


@mistake("predict", "Should the result be the best score, or where that score is?")
def max_for_argmax(images, log_p0, log_p1):
    return log_likelihoods(images, log_p0, log_p1).max(axis=1)


@mistake("predict", UNDERFLOW)
def argmax_of_underflowed_products(images, log_p0, log_p1):
    return np.exp(log_likelihoods(images, log_p0, log_p1)).argmax(axis=1)


@mistake("predict", DARK_PIXELS)
def predicts_from_lit_pixels(images, log_p0, log_p1):
    return only_lit_scores(images, log_p1).argmax(axis=1)


@mistake("predict", "In which order does log_likelihoods take the two tables?")
def tables_passed_swapped(images, log_p0, log_p1):
    return log_likelihoods(images, log_p1, log_p0).argmax(axis=1)


@also_right("predict")
def last_winner_as_a_float_column(images, log_p0, log_p1):
    return 9.0 - log_likelihoods(images, log_p0, log_p1)[:, ::-1].argmax(axis=1, keepdims=True)


@also_right("predict")
def predictions_in_float32_as_a_list(images, log_p0, log_p1):
    return (
        log_likelihoods(images, log_p0.astype(np.float32), log_p1.astype(np.float32)).argmax(axis=1).tolist()
    )


@mistake("error_rate", "If every prediction is right, what should the error rate be?")
def accuracy(predicted, labels):
    return np.mean(predicted == labels)


@mistake("error_rate", "Between which two numbers does a fraction lie?")
def percentage(predicted, labels):
    return 100 * np.mean(predicted != labels)


@mistake("error_rate", "Would your result change if the same data came twice over? Should a rate?")
def number_of_errors(predicted, labels):
    return np.sum(predicted != labels)


@mistake("error_rate", "Is taking a 1 for a 9 more of an error than taking it for a 2?")
def distance_between_labels(predicted, labels):
    return np.mean(np.abs(predicted - labels))


@mistake("error_rate", "Are there always 10,000 predictions?")
def test_size_hard_coded(predicted, labels):
    return np.sum(predicted != labels) / 10_000


@mistake("error_rate", HARD_CODED, earns=False)
def public_rate_hard_coded(predicted, labels):
    return 0.25


@mistake("error_rate", "If every prediction is right, what should the error rate be?")
def accuracy_as_a_percentage(predicted, labels):
    return 100 * np.mean(predicted == labels)


@mistake("error_rate", "np.where returns a tuple of arrays. What is its length?")
def length_of_the_tuple(predicted, labels):
    return len(np.where(predicted != labels)) / len(labels)


@also_right("error_rate")
def one_minus_accuracy_in_an_array(predicted, labels):
    return np.array([1 - np.mean(predicted == labels, dtype=np.float32)])


@mistake("estimate_log_prior", "Your result holds probabilities. What does the docstring ask for?")
def prior_without_log(labels):
    return np.bincount(labels) / len(labels)


@mistake("estimate_log_prior", "Take exp of your result. Does it add up to 1?")
def log_of_the_counts(labels):
    return np.log(np.bincount(labels))


@mistake("estimate_log_prior", BASE_OF_THE_LOG)
def prior_in_log10(labels):
    return np.log10(np.bincount(labels) / len(labels))


@mistake("estimate_log_prior", "Does this question ask for smoothing?")
def prior_smoothed(labels):
    return np.log((np.bincount(labels) + 0.7) / (len(labels) + 0.7))


@mistake("estimate_log_prior", "Does your result depend on the labels?")
def uniform_prior(labels):
    return np.log(np.full(10, 0.1))


@mistake(
    "estimate_log_prior", "Is entry y of your result about class y, whichever label comes first in the data?"
)
def classes_in_order_of_appearance(labels):
    return np.log([np.mean(labels == y) for y in dict.fromkeys(labels)])


@also_right("estimate_log_prior")
def prior_as_a_list(labels):
    return [math.log(list(labels).count(y) / len(labels)) for y in range(10)]


@mistake("predict_map", PRIOR_MISSING)
def prior_ignored(images, log_p0, log_p1, log_prior):
    return log_likelihoods(images, log_p0, log_p1).argmax(axis=1)


@mistake("predict_map", BOTH_LOGS)
def raw_prior_added(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) + np.exp(log_prior)).argmax(axis=1)


@mistake("predict_map", "Bayes' rule multiplies probabilities. What does it do with their logs?")
def logs_multiplied(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) * log_prior).argmax(axis=1)


@mistake("predict_map", "Should a common class win more often, or less?")
def prior_subtracted(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) - log_prior).argmax(axis=1)


@mistake("predict_map", "How many times does p(y) appear in Bayes' rule for one image?")
def prior_added_for_each_pixel(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) + 784 * log_prior).argmax(axis=1)


@mistake("predict_map", UNDERFLOW)
def posterior_underflows(images, log_p0, log_p1, log_prior):
    return np.exp(log_likelihoods(images, log_p0, log_p1) + log_prior).argmax(axis=1)


@mistake("predict_map", "log_prior is a log already. What is the log of a negative number?")
def prior_logged_twice(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) + np.log(log_prior)).argmax(axis=1)


@mistake("predict_map", "Is the likeliest class the one with the highest score, or the lowest?")
def least_probable_class(images, log_p0, log_p1, log_prior):
    return (log_likelihoods(images, log_p0, log_p1) + log_prior).argmin(axis=1)


@also_right("predict_map")
def prior_folded_into_one_pixel_in_place(images, log_p0, log_p1, log_prior):
    log_p0[:, 0, 0] += log_prior
    log_p1[:, 0, 0] += log_prior
    return tuple(log_likelihoods(images, log_p0, log_p1).argmax(axis=1))


@mistake("sample_images", "Compare your first two images. How many random numbers do n images need?")
def one_image_reused(log_p1, digit, n, rng):
    return sample_images(log_p1, digit, 1, rng).repeat(n, axis=0)


@mistake("sample_images", "Compare your first two images. How many random numbers do n images need?")
def most_likely_image(log_p1, digit, n, rng):
    return np.array([np.exp(log_p1[digit]) > 0.5] * n)


@mistake("sample_images", "Within one image, does each pixel get a random number of its own?")
def one_number_for_all_pixels(log_p1, digit, n, rng):
    return rng.random((n, 1, 1)) < np.exp(log_p1[digit])


@mistake("sample_images", "Can a number between 0 and 1 ever be below an entry of log_p1?")
def compared_with_the_log(log_p1, digit, n, rng):
    return rng.random((n, 28, 28)) < log_p1[digit]


@mistake("sample_images", "If p1 is 0.99, how often does your comparison light the pixel?")
def comparison_reversed(log_p1, digit, n, rng):
    return 1 - sample_images(log_p1, digit, n, rng)


@mistake("sample_images", "From which distribution must a number come, to fall below p with probability p?")
def normal_numbers_for_uniform(log_p1, digit, n, rng):
    return rng.standard_normal((n, 28, 28)) < np.exp(log_p1[digit])


@mistake("sample_images", "Which row of log_p1 belongs to the digit 0?")
def digits_counted_from_one(log_p1, digit, n, rng):
    return sample_images(log_p1, (digit - 1) % 10, n, rng)


@mistake("sample_images", OWN_SEED)
def same_images_every_time(log_p1, digit, n, rng):
    return sample_images(log_p1, digit, n, np.random.default_rng(42))


@also_right("sample_images")
def booleans_from_the_legacy_generator(log_p1, digit, n, rng):
    return np.log(np.random.rand(n, 28, 28)) < log_p1[digit]


@also_right("sample_images")
def binomial_floats_in_a_list(log_p1, digit, n, rng):
    return [rng.binomial(1, np.exp(log_p1[digit])).astype(float) for _ in range(n)]


@mistake("permute_pixels", "Is permutation[j] where pixel j goes, or where it comes from?")
def inverse_permutation(images, permutation):
    return permute_pixels(images, np.argsort(permutation))


@mistake("permute_pixels", "Does flat pixel 1 lie to the right of flat pixel 0, or below it?")
def flattened_column_by_column(images, permutation):
    return permute_pixels(images.transpose(0, 2, 1), permutation).transpose(0, 2, 1)


@mistake("permute_pixels", "When you read a pixel, could your loop have overwritten it already?")
def overwritten_while_read(images, permutation):
    flat = images.reshape(-1, 784)
    for target, source in enumerate(permutation):
        flat[:, target] = flat[:, source]
    return images


@mistake("permute_pixels", "Which shape does the docstring ask for?")
def left_flat(images, permutation):
    return images.reshape(-1, 784)[:, permutation]


@also_right("permute_pixels")
def permuted_as_booleans(images, permutation):
    return images[:, permutation // 28, permutation % 28].reshape(-1, 28, 28).astype(bool)
