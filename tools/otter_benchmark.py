"""A synthetic otter assignment with a table, a figure and twenty questions with hidden cases."""

from pathlib import Path

import numpy as np

from autograder.build.zips import write_folder
from tools.otter_assignments import SET_UP, doctests, generate, notebook, true

ROWS, SHOPS = 5000, 10
START = """
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
%matplotlib inline
sales = pd.read_csv("sales.csv")
"""


def write(folder: Path, class_size: int) -> None:
    """autograder.zip, a solved hw.ipynb, and in class/ as many notebooks, each with one mistake."""
    prices = np.arange(ROWS) * 7 % 101
    rows = (f"shop {row % SHOPS},{price}" for row, price in enumerate(prices))
    tests, answers = {}, {}
    for shop in range(SHOPS):
        own, table, function = prices[shop::SHOPS], f"q{shop}_1", f"q{shop}_2"
        answers[table] = f"own = sales[sales.shop == 'shop {shop}']"
        tests[table] = doctests(
            table, true(f"own.shape == ({len(own)}, 2)"), true(f"int(own.price.sum()) == {own.sum()}", True)
        )
        answers[function] = f"def margin(price):\n    return price - {shop}"
        tests[function] = doctests(
            function,
            true(f"margin(10) == {10 - shop}"),
            true(f"np.allclose(margin(np.ones(3)), {1 - shop})", True),
        )
    sales = {"sales.csv": "\n".join(["shop,price", *rows]).encode()}
    generate(folder / "autograder.zip", tests, sales, ["pandas", "matplotlib"])

    def solved(mistake: int | None) -> bytes:
        cells = [SET_UP, START, "plt.hist(sales.price);"]
        for count, (name, answer) in enumerate(answers.items()):
            cells += [answer.replace("==", "!=").replace("-", "+") if count == mistake else answer]
            cells += [f"grader.check({name!r})"]
        return notebook(cells)

    uploads = {f"class/student-{number}.ipynb": solved(number % len(answers)) for number in range(class_size)}
    write_folder(folder, {"hw.ipynb": solved(None), **uploads})
