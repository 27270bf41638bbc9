"""Synthetic answers about Bayes' rule."""

import numpy as np

from autograder.catalogue import also_right, mistake
from reference.bayes_rule import log_posterior
from reference.catalogue.hints import BOTH_LOGS, PRIOR_MISSING, UNDERFLOW


@mistake("log_posterior", "Take exp of one row of your result. Does it add up to 1?")
def not_normalised(log_prior, log_conditionals):
    return log_prior + log_conditionals


@mistake("log_posterior", PRIOR_MISSING)
def posterior_without_prior(log_prior, log_conditionals):
    return log_posterior(0 * log_prior, log_conditionals)


@mistake("log_posterior", "Should the probabilities add up to 1 over the classes, or over the examples?")
def normalised_over_examples(log_prior, log_conditionals):
    joint = log_prior + log_conditionals
    return joint - np.logaddexp.reduce(joint, axis=0)


@mistake("log_posterior", UNDERFLOW)
def evidence_underflows(log_prior, log_conditionals):
    joint = np.exp(log_prior + log_conditionals)
    return np.log(joint / joint.sum(axis=1, keepdims=True))


@mistake("log_posterior", "Is the log of a sum the sum of the logs?")
def sum_of_logs_for_the_evidence(log_prior, log_conditionals):
    joint = log_prior + log_conditionals
    return joint - joint.sum(axis=1, keepdims=True)


@mistake(
    "log_posterior", "What is the log of a probability that has been rounded to 0? Can you stay with logs?"
)
def log_of_a_softmax(log_prior, log_conditionals):
    return np.log(np.exp(log_posterior(log_prior, log_conditionals)))


@mistake("log_posterior", "Do you shift each example by its own maximum, or all by one?")
def one_maximum_for_all(log_prior, log_conditionals):
    joint = log_prior + log_conditionals - (log_prior + log_conditionals).max()
    return joint - np.log(np.exp(joint).sum(axis=1, keepdims=True))


@mistake("log_posterior", "Bayes' rule multiplies probabilities. What does it do with their logs?")
def prior_times_conditionals(log_prior, log_conditionals):
    return log_posterior(0 * log_prior, log_prior * log_conditionals)


@mistake("log_posterior", BOTH_LOGS)
def plain_prior_added(log_prior, log_conditionals):
    return log_posterior(np.exp(log_prior), log_conditionals)


@mistake("log_posterior", "You take the maximum off before exp. Does it come back in the same measure?")
def maximum_not_restored(log_prior, log_conditionals):
    return log_posterior(log_prior, log_conditionals) + (log_prior + log_conditionals).max(axis=1)[:, None]


@mistake("log_posterior", "Is the largest term of a sum the whole sum?")
def maximum_for_the_evidence(log_prior, log_conditionals):
    joint = log_prior + log_conditionals
    return joint - joint.max(axis=1, keepdims=True)


@mistake("log_posterior", "p(x) is a sum over the classes. Does the prior enter its terms?")
def evidence_without_prior(log_prior, log_conditionals):
    return log_prior + log_conditionals - np.logaddexp.reduce(log_conditionals, axis=1, keepdims=True)


@also_right("log_posterior")
def shifted_by_the_maximum_in_float32(log_prior, log_conditionals):
    joint = (log_prior + log_conditionals).astype(np.float32)
    joint -= joint.max(axis=1, keepdims=True)
    return joint - np.log(np.exp(joint).sum(axis=1, keepdims=True))
