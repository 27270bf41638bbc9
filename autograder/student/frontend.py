"""Show things to the student, in a notebook or in a terminal, and ask the notebook's editor to save."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograder.judge.wording import printable
from autograder.read.outputs import OURS

# JupyterLab and Notebook 7 give a kernel no command to save, but they obey their own shortcut, which saves
# the tab that last had the focus. Out of sight, an output may belong to no tab, so each notebook is saved.
# The script is saved with the notebook, so the deadline keeps it from running when that is next opened.
SAVE_SCRIPT = """
if (Date.now() < %d) (async () => {
  window.Jupyter?.notebook?.save_notebook();
  const mac = /Mac/.test(navigator.platform);
  const press = {key: "s", keyCode: 83, ctrlKey: !mac, metaKey: mac, bubbles: true, cancelable: true};
  const own = typeof element === "object" && element.closest?.(".jp-Notebook");
  for (const notebook of own ? [own] : document.querySelectorAll(".jp-Notebook")) {
    notebook.dispatchEvent(new FocusEvent("focus"));
    notebook.dispatchEvent(new KeyboardEvent("keydown", press));
    await new Promise(resume => setTimeout(resume, 200));
  }
  document.activeElement?.dispatchEvent(new FocusEvent("focus"));
})();
"""
SCRIPT_SECONDS = 120


def shell() -> Any:
    """IPython's, if this is running in it."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def is_attended() -> bool:
    """Editors let a cell ask for input. Programs that run a whole notebook do not."""
    return bool(getattr(shell(), "parent_header", {}).get("content", {}).get("allow_stdin"))


def show(text: str, html: str) -> None:
    if shell() is None:
        print(printable(text))
    else:
        # The classes keep MathJax from typesetting dollar signs in a student's own text.
        html = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
        _display({"text/plain": printable(text), "text/html": printable(html)})


@contextmanager
def showing(bundle: dict[str, str]) -> Iterator[None]:
    """An output that goes away when the work is done."""
    handle = _display(bundle, display_id=True) if is_attended() else None
    try:
        yield
    finally:
        if handle:
            handle.update({"text/html": "", "text/plain": ""}, raw=True, metadata={OURS: True})


@contextmanager
def saving(mark: str) -> Iterator[None]:
    """Any save from now on puts `mark` in the notebook's file."""
    script = SAVE_SCRIPT % (1000 * (time.time() + SCRIPT_SECONDS))
    with (
        showing({"text/plain": "Saving. If this line stays, save the notebook now (Ctrl+S, or Cmd+S)."}),
        showing({"application/javascript": f"// {mark}{script}", "text/plain": ""}),
    ):
        yield


def _display(bundle: dict[str, str], **options: bool) -> Any:
    return sys.modules["IPython"].display.display(bundle, raw=True, metadata={OURS: True}, **options)
