"""Figures end as in Jupyter: with their cell, or with `plt.show()`. Else later plots would land on them."""

import sys
from collections.abc import Collection
from contextlib import suppress
from types import FunctionType
from typing import Any

DISPLAYING = (("IPython.core.display_functions", "display"), ("plotly.io._renderers", "show"))


def open_figures() -> list[int]:
    pyplot: Any = sys.modules.get("matplotlib.pyplot")
    return pyplot.get_fignums() if hasattr(pyplot, "get_fignums") else []


def close_figures(keep: Collection[int] = ()) -> None:
    with suppress(Exception):  # the student may have assigned to `plt.close`
        for number in set(open_figures()).difference(keep):
            sys.modules["matplotlib.pyplot"].close(number)


def close_on_show() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["show"] = _show


def display_nothing() -> None:
    """Outside Jupyter these would print, or open a browser. In place, since libraries hold them too."""
    for module, name in DISPLAYING:
        function = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if isinstance(function, FunctionType) and not function.__closure__:
            function.__code__ = _nothing.__code__


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _show(*args: Any, **kwargs: Any) -> None:
    close_figures()
