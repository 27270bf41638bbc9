"""Mistakes and other right answers in model-comparison."""

import matplotlib.pyplot as plt
import numpy as np

from autograder.catalogue import also_right, mistake
from fixtures import inbox
from reference.catalogue.hints import BOTH_LOGS
from reference.model_comparison import LogisticRegression, NaiveBayes, curves


@mistake("spam_posterior", "A quarter of all emails are spam. Where does that enter?")
def no_prior():
    return 0.32 / (0.32 + 0.07)


@mistake("spam_posterior", 'The email lacks "meeting". Does that say anything?')
def absent_word_ignored():
    return 0.2 / (0.2 + 0.075)


@mistake("spam_posterior", "That is the chance of this email and spam together. What must you divide by?")
def joint_probability():
    return 0.08


@mistake("spam_posterior", 'The email lacks "meeting". How likely is that in each class?')
def absent_word_taken_as_present():
    return 0.12 / (0.12 + 0.0225)


@mistake("spam_posterior", "Which class has the prior of a quarter?")
def priors_exchanged():
    return 0.24 / (0.24 + 0.0175)


@mistake("spam_posterior", "That is the chance of this email if it is spam. Which chance is asked for?")
def likelihood_alone():
    return 0.32


@mistake("spam_posterior", "That is the chance of which class?")
def the_other_class():
    return 0.0525 / (0.08 + 0.0525)


@mistake("spam_posterior", "Those are the odds of spam. What must you divide by for a probability?")
def odds():
    return 0.08 / 0.0525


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


@mistake("NaiveBayes", BOTH_LOGS)
class PriorNotLogged(NaiveBayes):
    def predict(self, features):
        chances = np.where(features[:, None], self.word_probs, 1 - self.word_probs)
        return np.argmax(self.prior + np.log(chances).sum(axis=2), axis=1)


@mistake("NaiveBayes", "Does the handout smooth the prior?")
class PriorSmoothed(NaiveBayes):
    def fit(self, features, labels):
        super().fit(features, labels)
        self.prior = (np.bincount(labels) + self.alpha) / (len(labels) + 2 * self.alpha)
        return self


@mistake("NaiveBayes", "p(word | class) is a share of which emails?")
class ShareOfAllEmails(NaiveBayes):
    def fit(self, features, labels):
        super().fit(features, labels)
        sizes = np.bincount(labels)[:, None]
        self.word_probs = self.word_probs * (sizes + 2 * self.alpha) / (len(labels) + 2 * self.alpha)
        return self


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


@mistake("gradient_descent", "How many steps does your loop take?")
def one_step_more(loss, start, rate, steps):
    return _descend(loss, start, rate, steps + 1)


@mistake("gradient_descent", "loss returns two things. Which is the gradient?")
def value_for_the_gradient(loss, start, rate, steps):
    return _descend(lambda weights: loss(weights)[::-1], start, rate, steps)


def _curves(error):
    models = {"naive bayes": NaiveBayes(), "logistic": LogisticRegression()}
    return curves.assign(
        **{name: [error(model, size) for size in inbox.SIZES] for name, model in models.items()}
    )


def _error(model, training, test):
    return np.mean(model.fit(*training).predict(test[0]) != test[1])


@mistake("curves", "Is that the share that is wrong, or the share that is right?")
def accuracies():
    return 1 - curves


@mistake("curves", "On which emails do you measure the errors, and do they reach the table?")
def training_errors():
    return _curves(lambda model, size: np.mean([_error(model, d, d) for d in inbox.training_sets(size)]))


@mistake("curves", "How many training sets are there of each size? Do all of them count?")
def first_training_set_only():
    return _curves(lambda model, size: _error(model, inbox.training_sets(size)[0], inbox.test_set()))


@mistake("curves", "How many training sets are there of each size? Do all of them count?")
def last_training_set_only():
    return _curves(lambda model, size: _error(model, inbox.training_sets(size)[-1], inbox.test_set()))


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


@mistake("crossing", "At that size, which model has the lower error?")
def smallest_size():
    return inbox.SIZES[0]


@mistake("crossing", "Is that the smallest size at which logistic regression is ahead?")
def largest_size():
    return inbox.SIZES[-1]


@mistake("examples_needed", "Which model was ahead on few emails?")
def other_way_round():
    return "a"


@mistake("examples_needed", "Look at your curves. Do the two models near their best at the same pace?")
def both_alike():
    return "b"


@mistake(
    "examples_needed",
    "Naive Bayes estimates each feature by itself. Does each then need examples of its own?",
)
def both_a_power_higher():
    return "d"


@mistake("true_statements", "Does the same form of posterior mean the same way of fitting it?")
def same_weights_too():
    return {"a", "b", "d"}


@mistake("true_statements", "Which model was ahead on the most emails, and why?")
def never_worse_too():
    return {"a", "c", "d"}


@mistake(
    "true_statements", "If the assumption of Naive Bayes holds, what is the best that either model can learn?"
)
def same_limit_missed():
    return {"a"}


@mistake("true_statements", "Take the log of the odds under Naive Bayes. How does it depend on the features?")
def logistic_form_missed():
    return {"d"}
