"""Synthetic answers about the spam filter."""

import numpy as np

from autograder.catalogue import also_right, mistake
from reference.catalogue.hints import (
    BOTH_LOGS,
    BRACKETS,
    CLASS_ORDER,
    HUGE_ODDS,
    PRIOR_MISSING,
    SUM_OF_LOGS,
    UNDERFLOW,
)
from reference.counting import count_values
from reference.spam_filter import encode_emails, fit_spam_filter, smoothed_frequencies, spam_probability

SUMS_TO_ONE = "Do your probabilities add up to 1, whatever the number of values?"


def spam_share(joint):
    return joint[:, 1] / joint.sum(axis=1)


@mistake("encode_emails", "What should the feature be for a word that appears twice?")
def words_counted(emails, vocabulary):
    return [[email.split().count(word) for word in vocabulary] for email in emails]


@mistake("encode_emails", 'Does "winter" hold the word "win"? What does `in` do with two strings?')
def parts_of_words_match(emails, vocabulary):
    return [[word in email for word in vocabulary] for email in emails]


@mistake("encode_emails", "Does column j of your result belong to vocabulary[j]?")
def vocabulary_sorted(emails, vocabulary):
    return encode_emails(emails, sorted(vocabulary))


@mistake("encode_emails", "What do you get when you loop over a string, or make a set of it?")
def characters_for_words(emails, vocabulary):
    return [[word in set(email) for word in vocabulary] for email in emails]


@also_right("encode_emails")
def nested_lists_of_booleans(emails, vocabulary):
    return [[word in email.split(" ") for word in vocabulary] for email in emails]


@mistake("smoothed_frequencies", SUMS_TO_ONE)
def alpha_added_once_below(counts, alpha):
    return (counts + alpha) / (counts.sum() + alpha)


@mistake("smoothed_frequencies", SUMS_TO_ONE)
def two_values_assumed(counts, alpha):
    return (counts + alpha) / (counts.sum() + 2 * alpha)


@mistake("smoothed_frequencies", "Does your result change when alpha does?")
def alpha_always_one(counts, alpha):
    return smoothed_frequencies(counts, 1)


@mistake("smoothed_frequencies", "You add alpha above. Does the total below grow with it?")
def alpha_added_above_only(counts, alpha):
    return (counts + alpha) / counts.sum()


@mistake("smoothed_frequencies", BRACKETS)
def total_without_brackets(counts, alpha):
    return (counts + alpha) / counts.sum() + alpha * len(counts)


@also_right("smoothed_frequencies")
def normalised_after_adding(counts, alpha):
    return ((counts + alpha) / np.sum(counts + alpha)).reshape(-1, 1)


@mistake(
    "fit_spam_filter", "How many values can the feature of one word take? Is that the vocabulary's size?"
)
def smoothed_for_each_word(features, labels, alpha):
    absent, present = count_values(features, labels)
    return fit_spam_filter(features, labels)[0], (present + alpha) / (
        absent + present + alpha * features.shape[1]
    )


@mistake("fit_spam_filter", "Does an email choose one word of the vocabulary, or decide on each by itself?")
def multinomial_model(features, labels, alpha):
    _, present = count_values(features, labels)
    return fit_spam_filter(features, labels)[0], [smoothed_frequencies(row, alpha) for row in present]


@mistake("fit_spam_filter", "Which of the two results does the docstring ask you to smooth?")
def class_frequencies_smoothed(features, labels, alpha):
    return smoothed_frequencies(np.bincount(labels), alpha), fit_spam_filter(features, labels, alpha)[1]


@mistake("fit_spam_filter", CLASS_ORDER)
def spam_comes_first(features, labels, alpha):
    return fit_spam_filter(features, 1 - labels, alpha)


@mistake("fit_spam_filter", "A word is present or absent. How much does smoothing add to the denominator?")
def alpha_once_in_the_denominator(features, labels, alpha):
    absent, present = count_values(features, labels)
    return fit_spam_filter(features, labels)[0], (present + alpha) / (absent + present + alpha)


@mistake("fit_spam_filter", "p(word | class) is a share of which emails?")
def share_of_all_emails(features, labels, alpha):
    _, present = count_values(features, labels)
    return fit_spam_filter(features, labels)[0], (present + alpha) / (len(labels) + 2 * alpha)


@mistake("fit_spam_filter", "Is 0 a fair value for alpha? What does your code make of it?")
def zero_taken_for_no_alpha(features, labels, alpha):
    return fit_spam_filter(features, labels, alpha or 1)


@also_right("fit_spam_filter")
def with_pythons_sum(features, labels, alpha):
    sizes = np.bincount(labels)
    return sizes / len(labels), [
        (sum(features[labels == y]) + alpha) / (sizes[y] + 2 * alpha) for y in (0, 1)
    ]


@also_right("fit_spam_filter")
def word_by_word(features, labels, alpha):
    columns = [features[labels == y].T for y in (0, 1)]
    probs = [[smoothed_frequencies(np.bincount(word, minlength=2), alpha)[1] for word in c] for c in columns]
    return (1 - labels.mean(), labels.mean()), probs


@mistake("spam_probability", "Is a word that is absent evidence too?")
def absent_words_ignored(features, prior, word_probs):
    return spam_share(prior * np.where(features[:, None], word_probs, 1).prod(axis=2))


@mistake("spam_probability", PRIOR_MISSING)
def spam_prior_ignored(features, prior, word_probs):
    return spam_probability(features, np.array([0.5, 0.5]), word_probs)


@mistake("spam_probability", UNDERFLOW)
def product_of_words_underflows(features, prior, word_probs):
    return spam_share(prior * np.where(features[:, None], word_probs, 1 - word_probs).prod(axis=2))


@mistake(
    "spam_probability", "What is 0 times log 0 in floating point? Could you choose instead of multiplying?"
)
def zero_times_log_zero(features, prior, word_probs):
    scores = np.log(prior) + features @ np.log(word_probs).T + (1 - features) @ np.log(1 - word_probs).T
    return spam_share(np.exp(scores - scores.max(axis=1, keepdims=True)))


@mistake("spam_probability", "Is a tiny probability the same as 0, once many other words are against it?")
def clipped_away_from_zero(features, prior, word_probs):
    return spam_probability(features, prior, word_probs.clip(1e-12, 1 - 1e-12))


@mistake("spam_probability", HUGE_ODDS)
def spam_odds_overflow(features, prior, word_probs):
    chances = np.where(features[:, None], word_probs, 1 - word_probs)
    odds = np.exp(np.diff(np.log(prior) + np.log(chances).sum(axis=2)))
    return odds / (1 + odds)


@mistake("spam_probability", BOTH_LOGS)
def spam_prior_not_logged(features, prior, word_probs):
    return spam_probability(features, np.exp(prior), word_probs)


@mistake("spam_probability", SUM_OF_LOGS)
def mean_over_words(features, prior, word_probs):
    chances = np.where(features[:, None], word_probs, 1 - word_probs)
    return spam_share(prior * np.exp(np.log(chances).mean(axis=2)))


@mistake(
    "spam_probability", "Which probability applies where a word is present, and which where it is absent?"
)
def present_and_absent_exchanged(features, prior, word_probs):
    return spam_probability(1 - features, prior, word_probs)


@mistake("spam_probability", "Is the log of a sum the sum of the logs?")
def words_chances_added(features, prior, word_probs):
    return spam_share(prior * np.where(features[:, None], word_probs, 1 - word_probs).sum(axis=2))


@also_right("spam_probability")
def sigmoid_in_float32(features, prior, word_probs):
    chances = np.where(features[:, None], word_probs, 1 - word_probs).astype(np.float32)
    return 1 / (1 + np.exp(-np.diff(np.log(prior) + np.log(chances).sum(axis=2))))
