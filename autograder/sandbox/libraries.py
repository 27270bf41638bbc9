"""The slow imports that a fork server does once for all its workers.

They depend on the submission's text alone, so that no submission finds what only another has imported.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from autograder.homework import Homework
from autograder.sandbox.launcher import Libraries

# The fork server is not confined, so a submission may choose only among these.
DRAWING = """altair folium folium.plugins matplotlib matplotlib.pyplot matplotlib.patches mpl_toolkits.mplot3d
    pandas.plotting._matplotlib plotly plotly.express plotly.figure_factory plotly.graph_objects plotly.io
    seaborn""".split()  # noqa: SIM905
COMPUTING = """IPython IPython.display PIL.Image babypandas bs4 datascience ipywidgets networkx pandas
    requests scipy.integrate scipy.linalg scipy.optimize scipy.signal scipy.sparse scipy.special scipy.stats
    sklearn sklearn.cluster sklearn.compose sklearn.datasets sklearn.decomposition sklearn.ensemble
    sklearn.feature_extraction.text sklearn.impute sklearn.linear_model sklearn.metrics
    sklearn.model_selection sklearn.naive_bayes sklearn.neighbors sklearn.pipeline sklearn.preprocessing
    sklearn.svm sklearn.tree sqlalchemy statsmodels.api statsmodels.formula.api sympy
    torch""".split()  # noqa: SIM905
IMPORT = re.compile(r"^(?:lazy +)?(?:from +([\w.]+) +)?import +\(?([\w., ]*)", re.MULTILINE)
MAGIC = re.compile(r"^[%!]", re.MULTILINE)
PANDAS_PLOT = re.compile(r"(?<!plt)\.(plot|hist)\b")
MAX_MODULE_BYTES = 1 << 20


def libraries_of(
    cells: Iterable[str], files: Mapping[str, Path], homework: Homework, draws: bool = False
) -> Libraries:
    """`draws` if a worker has found that it cannot skip the figures."""
    text = "\n".join(cells)
    imported = _imported(text)
    for name in sorted(imported):
        if (file := files.get(f"{name}.py")) and file.stat().st_size < MAX_MODULE_BYTES:
            imported |= _imported(file.read_text("utf-8", "replace"))
    if MAGIC.search(text):
        imported.add("IPython")
    if PANDAS_PLOT.search(text) and imported & {"pandas", "babypandas"} and "plotly" not in text:
        imported.add("pandas.plotting._matplotlib")
    wanted = imported.intersection([*COMPUTING, *(DRAWING if draws or _draws(text, homework) else ())])
    own = {name.partition("/")[0].removesuffix(".py") for name in files}
    names = tuple(sorted(name for name in wanted if name.partition(".")[0] not in own))
    return Libraries(names, homework.packages, homework.importable) if names else Libraries()


def _imported(text: str) -> set[str]:
    names = set[str]()
    for package, listed in IMPORT.findall(text):
        words = [words[0] for part in listed.split(",") if (words := part.split())]
        names.update([package, *(f"{package}.{word}" for word in words)] if package else words)
    return names


def _draws(text: str, homework: Homework) -> bool:
    """Where the answers are functions that draw nothing, the worker skips the figures and their imports."""
    bodies = re.findall(r"(?m)^def +(\w+)(.*(?:\n(?:[ \t)].*)?$)*)", text)
    draws = any(name in homework.functions and "plt." in body for name, body in bodies)
    return bool(homework.otter or homework.variables or draws)
