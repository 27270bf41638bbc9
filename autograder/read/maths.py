"""LaTeX as MathML. MathJax, which students see, forgives more than the converter; this bridges the two."""

import html
import re
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from math_core import LatexError, LatexToMathML

from autograder.read.macros import BrokenLatex, Macros, Tokens

MAX_LATEX = 10_000
MAX_NESTING = 50
MAX_TAG = 200  # a longer one is not repeated where it is cited
MATHJAX_COMMANDS = r"""
\def\mbox{\text} \def\hbox{\text} \def\textnormal{\text} \def\textsf{\text} \def\textup{\text}
\def\fbox#1{\boxed{\text{#1}}} \newcommand\bbox[2][]{\boxed{#2}} \def\colorbox#1{\text} \def\href#1{}
\def\substack#1{\begin{subarray}{c}#1\end{subarray}} \def\cr{\\} \def\newline{\\} \def\hdashline{\hline}
\def\emph{\textit} \def\pmb{\boldsymbol} \def\bold{\mathbf} \def\Bbb{\mathbb} \def\mathds{\mathbb} \def\mit{}
\def\nonumber{} \def\notag{} \def\require#1{} \def\vspace#1{} \def\hfill{} \def\hfil{} \def\allowbreak{}
\def\tiny{} \def\scriptsize{} \def\footnotesize{} \def\small{} \def\normalsize{}
\def\large{} \def\Large{} \def\LARGE{} \def\huge{} \def\Huge{} \newcommand\smash[1][]{}
\def\cancelto#1#2{\cancel{#2}^{\nearrow#1}} \def\LaTeX{\text{LaTeX}} \def\TeX{\text{TeX}} \def\ensuremath{}
\def\matrix#1{\begin{matrix}#1\end{matrix}} \def\pmatrix#1{\begin{pmatrix}#1\end{pmatrix}}
\def\displaylines#1{\begin{gathered}#1\end{gathered}} \def\enclose#1{\boxed}
\def\array{\matrix} \def\cases#1{\begin{cases}#1\end{cases}} \def\eqalign#1{\begin{aligned}#1\end{aligned}}
"""
# JupyterLab numbers no equations, so each of these stands for its unnumbered kind.
ENVIRONMENTS = {
    **dict.fromkeys(("align", "alignat", "alignedat", "flalign", "eqnarray", "split"), "aligned"),
    **dict.fromkeys(("equation", "gather", "multline", "displaymath"), "gathered"),
    "smallmatrix": "matrix",
}
TEXT_COMMANDS = {r"\text", r"\textrm", r"\textbf", r"\textit", r"\texttt"}
TEXT_BREAK = re.compile(r"[${]|\\[a-zA-Z(\\]")
TEXT_ESCAPES = {"_": r"\_", "&": r"\&", "#": r"\#", "^": "ˆ"}
SIZED = re.compile(r"\\(?:[bB]igg?[lrm]?|left|right|middle)")
ANGLES = {"<": r"\langle ", ">": r"\rangle "}
ROW_SPACING = re.compile(r"\\\\\[ *-?[\d.]+ *[a-z]{2} *\]")
DEFINITION = re.compile(r"\\(?:[gex]?def|let|(?:new|renew|provide)command)(?![a-zA-Z])")
TAGS = re.compile(r"m[a-z]+|[bi]|code")
ATTRIBUTES = re.compile(
    r"display(style)?|scriptlevel|stretchy|accent(under)?|[lr]space|linethickness|mathvariant|notation"
    r"|movablelimits|symmetric|largeop|form|width|height|depth|m(in|ax)size|style"
)

_BUILT_IN = Macros({})
_BUILT_IN.expand(MATHJAX_COMMANDS)
_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, ignore_unknown_commands=True, fancy_error=False)


class Maths:
    """One notebook's formulas, in their order: commands and labels carry over to later ones."""

    def __init__(self) -> None:
        self._macros = Macros(_BUILT_IN.known)
        self._tags: dict[str, str] = {}

    def convert(self, latex: str, display: bool) -> Element:
        if len(latex) > MAX_LATEX:
            raise BrokenLatex
        tokens = self._macros.expand(ROW_SPACING.sub(r"\\\\", latex))
        if _nesting(tokens) > MAX_NESTING:
            raise BrokenLatex
        try:
            formula = ElementTree.fromstring(_mathml(self._strict(tokens), display))
        except (LatexError, ElementTree.ParseError):
            raise BrokenLatex from None
        level = [formula]
        for _ in range(3 * MAX_NESTING):  # a switch such as \color nests with no brace
            if not (level := [child for parent in level for child in parent]):
                break
        else:
            raise BrokenLatex
        for element in formula.iter():
            element.tag = element.tag if TAGS.fullmatch(element.tag) else "mrow"
            if element.tag in ("msup", "msubsup") and element[-1].text in ("′", "″", "‴"):
                _lower_prime(element)
            elif element.text == "\u20d7":  # Chromium draws the combining arrow beside its letter
                element.text, element.attrib = "→", {"stretchy": "false", "style": "font-size:70%"}
            element.attrib = {name: value for name, value in element.items() if ATTRIBUTES.fullmatch(name)}
        return formula

    def _strict(self, source: list[str]) -> str:
        tokens, done, labels = Tokens(source), list[str](), []
        tag, depth, outside = "", 0, set()
        while tokens.stack:
            token = tokens.stack.pop()
            if token in (r"\begin", r"\end"):
                name = "".join(tokens.argument()).rstrip("*")
                if token == r"\begin" and name in ("alignat", "alignedat"):
                    tokens.argument()
                if token == r"\begin" and "".join(tokens.stack[-1:-4:-1]) in ("[t]", "[b]", "[c]"):
                    tokens.optional()
                while token == r"\end" and done and done[-1].strip() in ("", "\\\\"):
                    done.pop()  # MathJax starts no empty row here
                depth += 1 if token == r"\begin" else -1
                done.append(f"{token}{{{ENVIRONMENTS.get(name, name)}}}")
            elif token in TEXT_COMMANDS:
                done.append(self._text(token, tokens.argument()))
            elif token == r"\tag":
                tokens.accept("*")
                tag = self._text(r"\text", ["(", *tokens.argument(), ")"])
                done.append(rf"\qquad{tag}")
            elif token == r"\label":
                labels.append("".join(tokens.argument()))
            elif token in (r"\ref", r"\eqref"):
                label = tokens.argument()
                done.append(self._tags.get("".join(label)) or self._text(r"\text", ["(", *label, ")"]))
            elif token in (r"\color", r"\textcolor"):
                model, colour = tokens.optional(), "".join(tokens.argument())
                done.append(f"{token}{{{colour}}}" if _is_colour(colour) and not model else "")
            elif token == r"\operatorname":
                command = r"\operatornamewithlimits" if tokens.accept("*") else token
                name = self._strict(tokens.argument())
                is_word = re.fullmatch(r"(?:[\w -]|\\[,;! ])+", name)
                done.append(f"{command}{{{name}}}" if is_word else rf"\mathop{{\mathrm{{{name}}}}}")
            elif SIZED.fullmatch(token):
                bracket = _joined(tokens.argument())
                done.append(f"{token} {ANGLES.get(bracket, bracket)}")
            elif token == r"\not":
                while tokens.accept(r"\!") or tokens.accept(r"\,"):
                    pass
                done.append(r"\not ")
            elif token == "√":
                done.append(r"\surd ")
            elif token not in (r"\limits", r"\nolimits") or done[-1:] != ["}"]:
                depth += (token == "{") - (token == "}")
                outside |= {token} if depth == 0 else set()
                done.append(_joined([token]))
        self._tags.update(dict.fromkeys(labels if 0 < len(tag) < MAX_TAG else (), tag))
        rows = "aligned" if "&" in outside else "gathered" if "\\\\" in outside else None
        return rf"\begin{{{rows}}}{''.join(done)}\end{{{rows}}}" if rows else "".join(done)

    def _text(self, command: str, source: list[str]) -> str:
        """Text may hold maths between dollar signs, and characters that mean something only in maths."""
        tokens, parts = Tokens(source), []
        while tokens.stack:
            token = tokens.stack.pop()
            if token in ("$", r"\("):
                parts.append(self._strict(tokens.until("$" if token == "$" else r"\)")))
            elif token in TEXT_COMMANDS:
                parts.append(self._text(token, tokens.argument()))
            elif token == "{":
                parts.append(self._text(command, tokens.until("}")))
            elif _is_command(token) or token == "\\\\":
                parts.append(f"{token} " * _is_command(token))
            else:
                words = [token]
                while tokens.stack and not TEXT_BREAK.match(tokens.stack[-1]):
                    words.append(tokens.stack.pop())
                parts.append(f"{command}{{{_joined([TEXT_ESCAPES.get(word, word) for word in words])}}}")
        return f"{{{''.join(parts)}}}"


def _lower_prime(element: Element) -> None:
    """The sign is raised already. As a superscript, Chromium shows a speck."""
    primed = Element("msub" if element.tag == "msubsup" else "mrow")
    primed.extend(element[:-1])
    element.tag, element[:] = "mrow", [primed, element[-1]]


def _is_command(token: str) -> bool:
    return token[0] == "\\" and token[-1].isalpha()


def _joined(tokens: list[str]) -> str:
    return "".join(f"{token} " if _is_command(token) else token for token in tokens)


def _is_colour(name: str) -> bool:
    try:
        return name.isalpha() and bool(_mathml(rf"\color{{{name}}}x", False))
    except LatexError:
        return False


@lru_cache(maxsize=2000)  # a class writes the same few formulas again and again
def _mathml(latex: str, display: bool) -> str:
    if DEFINITION.search(latex):  # one that slipped past Macros, and would expand without a bound
        raise BrokenLatex
    source = _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    return re.sub(r"&(?!lt;|gt;|amp;|quot;)\w+;", lambda entity: html.unescape(entity[0]), source)


def _nesting(tokens: list[str]) -> int:
    """The converter recurses in native code, where running out of stack would end the process."""
    depth = deepest = chain = 0
    for token in filter(None, map(str.strip, tokens)):
        depth += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end") and depth > 0)
        chain = chain + 1 if token[0] in "\\^_" else 0
        deepest = max(deepest, depth + chain)
    return deepest
