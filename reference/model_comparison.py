"""Naive Bayes against logistic regression, on the same emails."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from fixtures import inbox


class NaiveBayes:
    """Bernoulli Naive Bayes for the labels 0 and 1."""

    def __init__(self, alpha: float = 1) -> None:
        """alpha is the smoothing constant."""
        self.alpha = alpha

    def fit(self, features: np.ndarray, labels: np.ndarray) -> "NaiveBayes":
        """Learn from (N, V) features of 0 and 1 and (N,) labels, forgetting any earlier fit. Return self.

        Sets self.prior, the (2,) class frequencies, and self.word_probs, the (2, V) p(word present | y).
        """
        members = np.stack([labels == 0, labels == 1]).astype(float)
        sizes = members.sum(axis=1)
        self.prior = sizes / len(labels)
        self.word_probs = (members @ features + self.alpha) / (sizes[:, None] + 2 * self.alpha)
        return self

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return the (N,) most probable labels."""
        present, absent = np.log(self.word_probs), np.log(1 - self.word_probs)
        return np.argmax(np.log(self.prior) + features @ present.T + (1 - features) @ absent.T, axis=1)


spam_posterior = 0.25 * 0.8 * 0.4 / (0.25 * 0.8 * 0.4 + 0.75 * 0.1 * 0.7)


def gradient_descent(loss: Callable[..., Any], start: np.ndarray, rate: float, steps: int) -> np.ndarray:
    """Return the weights after this many steps from start, which must stay as it is.

    loss(weights) returns (value, gradient). Raise ValueError unless rate is above 0.
    """
    if rate <= 0:
        raise ValueError("the rate must be above 0")
    weights = start
    for _ in range(steps):
        weights = weights - rate * loss(weights)[1]
    return weights


class LogisticRegression:
    """It has the same methods as NaiveBayes, and learns with your gradient_descent."""

    def fit(self, features: np.ndarray, labels: np.ndarray) -> "LogisticRegression":
        design = self.design(features)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = design @ weights
            value = np.mean(np.logaddexp(0, scores) - labels * scores)
            return value, design.T @ (1 / (1 + np.exp(-scores)) - labels) / len(labels)

        self.weights = np.ravel(gradient_descent(loss, np.zeros(design.shape[1]), 0.7, 100))
        return self

    def predict(self, features: np.ndarray) -> np.ndarray:
        return (self.design(features) @ self.weights > 0).astype(int)

    def design(self, features: np.ndarray) -> np.ndarray:
        return np.column_stack([2 * features - 1, np.ones(len(features))])


def mean_error(model: Any, size: int) -> float:
    features, labels = inbox.test_set()
    return float(
        np.mean([model.fit(*data).predict(features) != labels for data in inbox.training_sets(size)])
    )


curves = pd.DataFrame(
    {
        "naive bayes": [mean_error(NaiveBayes(), size) for size in inbox.SIZES],
        "logistic": [mean_error(LogisticRegression(), size) for size in inbox.SIZES],
    },
    index=inbox.SIZES,
)


def plot_curves(table: pd.DataFrame) -> Any:
    """Draw each column of the table against its index, as a line with the column's name in a legend.

    Give the x axis a log scale, and both axes a label. Return the matplotlib axes.
    """
    _, axes = plt.subplots()
    for name in table.columns:
        axes.plot(table.index, table[name], "o-", label=name)
    axes.set(xscale="log", xlabel="training emails", ylabel="test error")
    axes.legend()
    return axes


crossing = int(curves.index[curves["logistic"] < curves["naive bayes"]][0])

examples_needed = "c"

true_statements = {"a", "d"}
