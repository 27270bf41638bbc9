"""Students' Markdown and LaTeX, read as Jupyter reads them. HTML in it stays text."""

import re

from markdown_it import MarkdownIt
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

# Token types that hold LaTeX, and whether it stands on a line of its own.
MATHS_TOKENS = {
    "math_inline": False,
    "math_inline_double": True,
    "math_block": True,
    "math_block_label": True,
    "amsmath": True,
}
MAX_LATEX = 10_000
MAX_NESTING = 50

markdown = (
    MarkdownIt("js-default")
    .use(dollarmath_plugin, double_inline=True, allow_labels=False)
    .use(amsmath_plugin)
)
_converter = LatexToMathML(macros={"mbox": r"\text{#1}"}, allow_unreliable_rendering=True, fancy_error=False)


def mathml(latex: str, display: bool) -> str | None:
    """None for LaTeX that is broken, which is then shown as it was typed."""
    if len(latex) > MAX_LATEX or _nesting(latex) > MAX_NESTING:
        return None
    # Equation numbers would start again at 1 in each formula.
    latex = re.sub(r"\\(begin|end)\{(?:align|eqnarray|split)\*?\}", r"\\\1{aligned}", latex)
    latex = re.sub(r"\\(begin|end)\{(equation|gather)\*?\}", r"\\\1{gathered}", latex)
    latex = re.sub(r"\\tag\*?\{([^{}]*)\}", r"\\quad\\text{(\1)}", latex)
    if "\\\\" in latex and "\\begin" not in latex:
        latex = rf"\begin{{gathered}}{latex}\end{{gathered}}"
    try:
        return _converter.convert_with_local_state(latex, displaystyle=display)
    except LatexError:
        return None


def _nesting(latex: str) -> int:
    """The converter recurses in native code, where running out of stack would end the process."""
    depth = deepest = chain = 0
    for token in re.findall(r"\\[a-zA-Z]+|\S", latex):
        depth += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end") and depth > 0)
        chain = chain + 1 if token[0] in "\\^_" else 0
        deepest = max(deepest, depth + chain)
    return deepest
