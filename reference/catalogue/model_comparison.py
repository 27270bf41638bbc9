"""Mistakes and other right answers in model-comparison."""

import matplotlib.pyplot as plt
import numpy as np

from autograder.catalogue import also_right, mistake
from reference.model_comparison import NaiveBayes, curves


@mistake("spam_posterior", "A quarter of all emails are spam. Where does that enter?")
def no_prior():
    return 0.32 / (0.32 + 0.07)


@mistake("spam_posterior", 'The email lacks "meeting". Does that say anything?')
def absent_word_ignored():
    return 0.2 / (0.2 + 0.075)


@mistake("spam_posterior", "That is the chance of this email and spam together. What must you divide by?")
def joint_probability():
    return 0.08


@also_right("spam_posterior")
def three_digits():
    return 0.604


@mistake("NaiveBayes", "A word is present or absent. How much does smoothing add to the denominator?")
class AlphaOnceInTheDenominator(NaiveBayes):
    def fit(self, features, labels):
        super().fit(features, labels)
        sizes = np.bincount(labels)[:, None]
        self.word_probs = self.word_probs * (sizes + 2 * self.alpha) / (sizes + self.alpha)
        return self


@mistake("NaiveBayes", "Does a word that is absent from an email count too?")
class PresentWordsOnly(NaiveBayes):
    def predict(self, features):
        return np.argmax(np.log(self.prior) + features @ np.log(self.word_probs).T, axis=1)


@mistake("NaiveBayes", "Where does the prior enter a prediction?")
class PriorUnused(NaiveBayes):
    def predict(self, features):
        chances = np.where(features[:, None], self.word_probs, 1 - self.word_probs)
        return np.log(chances).sum(axis=2).argmax(axis=1)


@mistake("NaiveBayes", "What is the product of thousands of probabilities, as a float?")
class Underflows(NaiveBayes):
    def predict(self, features):
        chances = np.where(features[:, None], self.word_probs, 1 - self.word_probs)
        return np.argmax(self.prior * chances.prod(axis=2), axis=1)


@also_right("NaiveBayes")
class ByOddsInLists(NaiveBayes):
    def fit(self, features, labels):
        super().fit(features, labels)
        self.prior = self.prior.tolist()
        return self

    def predict(self, features):
        ham, spam = self.word_probs
        odds = features @ np.log(spam / ham) + (1 - features) @ np.log((1 - spam) / (1 - ham))
        return odds > np.log(self.prior[0] / self.prior[1])


def _descend(loss, start, rate, steps, sign=1):
    if rate <= 0:
        raise ValueError("the rate must be above 0")
    for _ in range(steps):
        start = start - sign * rate * loss(start)[1]
    return start


@mistake("gradient_descent", "The gradient points uphill. Which way should a step go?")
def ascends(loss, start, rate, steps):
    return _descend(loss, start, rate, steps, sign=-1)


@mistake("gradient_descent", "How many steps does your loop take?")
def one_step_short(loss, start, rate, steps):
    return _descend(loss, start, rate, steps - 1)


@mistake("gradient_descent", "`weights -= step` changes the array itself. Whose array is that?")
def changes_the_start(loss, start, rate, steps):
    start[:] = _descend(loss, start, rate, steps)
    return start


@mistake("gradient_descent", "Is the gradient the same at every step?")
def gradient_taken_once(loss, start, rate, steps):
    return _descend(lambda weights: loss(start), start, rate, steps)


@mistake("curves", "Is that the share that is wrong, or the share that is right?")
def accuracies():
    return 1 - curves


@also_right("curves")
def largest_first():
    return curves.iloc[::-1, ::-1]


@also_right("plot_curves")
def by_pandas(table):
    axes = table.plot(logx=True, xlabel="n", ylabel="error")
    axes.axhline(0.1)
    return axes


@also_right("plot_curves")
def by_pyplot(table):
    plt.semilogx(table)
    plt.legend(table.columns)
    plt.xlabel("n")
    plt.ylabel("error")
    return plt.gca()


@mistake("crossing", "At that size, which model has the lower error?")
def last_win_of_naive_bayes():
    return 240


@mistake("examples_needed", "Which model was ahead on few emails?")
def other_way_round():
    return "a"


@mistake("true_statements", "Does the same form of posterior mean the same way of fitting it?")
def same_weights_too():
    return {"a", "b", "d"}
