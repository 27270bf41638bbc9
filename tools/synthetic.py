"""Synthetic submissions to naive-bayes, written as a student might, and apart from the reference."""

import json
import random
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_RIGHT = """
def affine_moments(mean, variance, a, b):
    return a * mean + b, a * a * variance

def standardize(mean, variance):
    return 1 / variance ** 0.5, -mean / variance ** 0.5

def sample_normal(mean, variance, n, rng):
    return mean + variance ** 0.5 * rng.standard_normal(n)

def affine_mean(A, mean, c):
    return A @ mean + A @ c

def affine_covariance(A, covariance, c):
    return A @ covariance @ A.T

def num_parameters(num_pixels, num_classes):
    return num_pixels * num_classes

def estimate_log_probs(images, labels, smoothing=0.7):
    n = np.bincount(labels).reshape(10, 1, 1)
    lit = np.array([images[labels == y].sum(axis=0) for y in range(10)], dtype=float)
    return np.log((n - lit + smoothing) / (n + smoothing)), np.log((lit + smoothing) / (n + smoothing))

def log_likelihoods(images, log_p0, log_p1):
    x = images.reshape(len(images), 784).astype(float)
    return x @ (log_p1 - log_p0).reshape(10, 784).T + log_p0.sum(axis=(1, 2))

def predict(images, log_p0, log_p1):
    return log_likelihoods(images, log_p0, log_p1).argmax(axis=1)

def error_rate(predicted, labels):
    return np.mean(predicted != labels)

def estimate_log_prior(labels):
    return np.log(np.bincount(labels) / len(labels))

def predict_map(images, log_p0, log_p1, log_prior):
    return np.argmax(log_likelihoods(images, log_p0, log_p1) + log_prior, axis=1)

def sample_images(log_p1, digit, n, rng):
    return (rng.random((n, 28, 28)) < np.exp(log_p1[digit])).astype(int)

def permute_pixels(images, permutation):
    return images.reshape(-1, 784)[:, permutation].reshape(images.shape)
"""
_LOOPS = """
def estimate_log_probs(images, labels, smoothing=0.7):
    lit, n = np.zeros((10, 28, 28)), np.zeros((10, 1, 1))
    for k in range(len(images)):
        n[labels[k]] += 1
        for i in range(28):
            for j in range(28):
                if images[k, i, j] == 1:
                    lit[labels[k], i, j] += 1
    return np.log((n - lit + smoothing) / (n + smoothing)), np.log((lit + smoothing) / (n + smoothing))

def log_likelihoods(images, log_p0, log_p1):
    scores = np.zeros((len(images), 10))
    for k in range(len(images)):
        for y in range(10):
            total = 0.0
            for i in range(28):
                for j in range(28):
                    total += log_p1[y, i, j] if images[k, i, j] else log_p0[y, i, j]
            scores[k, y] = total
    return scores
"""


def _by_name(source: str) -> dict[str, str]:
    return {block[4 : block.index("(")]: block for block in source.strip().split("\n\n")}


IMPORTS = "import numpy as np\nimport matplotlib.pyplot as plt"
RIGHT, LOOPS = _by_name(_RIGHT), _by_name(_LOOPS)


def with_body(function: str, body: str) -> str:
    header = RIGHT[function].partition("\n")[0]
    return "\n    ".join([header, *body.split("\n")])


def cells(**changed: str) -> list[str]:
    """The right answers, a cell each, with some cells replaced."""
    return [IMPORTS, *{**RIGHT, **changed}.values()]


def notebook(code: list[str]) -> bytes:
    """With none of the handout's cells, ids or metadata."""
    empty: dict[str, Any] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    listed = [{**empty, "source": source.splitlines(keepends=True)} for source in code]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def filled_in(handout: bytes, functions: dict[str, str], answers: dict[str, str] | None = None) -> bytes:
    """A copy of one of the build's notebooks, with these functions and written answers in their cells."""
    document = json.loads(handout)
    for cell in document["cells"]:
        question, _, role = cell["id"].partition("-")
        if role.startswith("stub"):
            names = re.findall(r"(?m)^def (\w+)", "".join(cell["source"]))
            cell["source"] = "\n\n\n".join(functions[name] for name in names if name in functions)
        elif role.startswith("answer") and question in (answers or {}):
            cell["source"] = f"**Answer to {question}**\n\n{(answers or {})[question]}"
    return json.dumps(document, indent=1, ensure_ascii=False).encode()


class Flaw(NamedTuple):
    function: str
    source: str
    question: str  # in which it loses every point
    mistake: str | None = None


def _edited(function: str, old: str, new: str, question: str, mistake: str | None = None) -> Flaw:
    assert old in RIGHT[function]
    return Flaw(function, RIGHT[function].replace(old, new), question, mistake)


FLAWS = [
    _edited("sample_normal", "rng.standard_normal(n)", "np.ones(n)", "1c"),
    _edited("affine_mean", " + A @ c", "", "2a", "c_left_out"),
    _edited("affine_covariance", "A @ covariance @ A.T", "A.T @ covariance @ A", "2b"),
    _edited("num_parameters", "return ", "return 2 * ", "3a", "two_for_each_pixel"),
    _edited("estimate_log_probs", "(n + smoothing)", "n", "3c", "smoothing_on_the_numerator_only"),
    _edited("estimate_log_probs", "np.log", "np.log10", "3c", "tables_in_log10"),
    _edited("error_rate", "!=", "==", "3e", "accuracy"),
    _edited("permute_pixels", "[:, permutation]", "[:, permutation.argsort()]", "3h", "inverse_permutation"),
    _edited("standardize", "return 1 /", "return (1 /", "1b"),
    Flaw("affine_moments", with_body("affine_moments", "import os\nos._exit(3)"), "1a"),
    Flaw("sample_images", with_body("sample_images", "raise NotImplementedError"), "3g"),
]


_OPENINGS = [
    "By linearity, $\\mathbb{E}[Y] = a\\mu + b$.",
    "The mean is $a\\mu + b$, since expectation is linear.",
    "$$E[aX + b] = \\int (ax + b)\\,p(x)\\,dx = a\\mu + b$$",
    "The mean is $a\\mu$.",
]
_ENDINGS = [
    "Then $$\\operatorname{Var}[Y] = \\mathbb{E}[a^2 (X - \\mu)^2] = a^2\\sigma^2.$$",
    "A shift leaves the spread as it was, so the variance is $a^2\\sigma^2$.",
    "The variance is $a\\sigma^2 + b$.",
]


class Planted(NamedTuple):
    user: str
    file: str  # as Canvas names it
    content: bytes
    flaws: list[Flaw] | None  # None if nothing can be graded


def planted_class(solution: bytes | None, size: int, seed: int = 0) -> Iterator[Planted]:
    """No two alike: about half are right, most others have a flaw or two, and some are not notebooks.

    They are copies of the handout, or without `solution` plain notebooks that hold the code alone.
    """
    chance = random.Random(seed)
    for index in range(size):
        user, late = str(100_000 + index), "_LATE" * (chance.random() < 0.1)
        stem = f"student{index}{late}_{user}_{9_000_000 + index}_naive-bayes"
        drawn = chance.sample(FLAWS, chance.choice([0, 0, 0, 1, 1, 2]))
        flaws = list({flaw.question: flaw for flaw in drawn}.values())
        functions = {**RIGHT, **{flaw.function: flaw.source for flaw in flaws}}
        functions["affine_moments"] += f"\n\nSTUDENT = {index}"
        answer = f"Synthetic answer {index}. {_OPENINGS[index % 4]} {_ENDINGS[index % 3]}"
        content = filled_in(solution, functions, {"1a": answer}) if solution else notebook(cells(**functions))
        match chance.randrange(40):
            case 0:
                yield Planted(user, f"{stem}.ipynb", content[: len(content) // 2], None)
            case 1:
                yield Planted(user, f"{stem}.pdf", b"%PDF-1.4", None)
            case _:
                yield Planted(user, f"{stem}.ipynb", content, flaws)


def write_canvas_zip(path: Path, solution: bytes | None, size: int, seed: int = 0) -> list[Planted]:
    """Returns what was planted, without the contents."""
    planted = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for student in planted_class(solution, size, seed):
            archive.writestr(student.file, student.content)
            planted.append(student._replace(content=b""))
    return planted
