"""Figures end as in Jupyter: with their cell, or with `plt.show()`. Else later plots would land on them."""

import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any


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


def _show(*args: Any, **kwargs: Any) -> None:
    close_figures()
