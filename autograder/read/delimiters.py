"""Find the formulas in a text, by the rules of JupyterLab and its MathJax."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMON = r"\$\$?|\\(?:begin|end) ?\{[a-zA-Z]+\*?\}|[{}]"
# In Markdown, code hides its dollar signs, a blank line ends a formula, and \( is typed with two backslashes.
IN_MARKDOWN = re.compile(
    r"^ {0,3}(?P<fence>`{3,20}|~{3,20})[^`\n]*\n[\s\S]*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`{1,3})(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"
    rf"|\\\\[()\[\]]|\\[{{}}$]|\n[ \t]*\n|{_COMMON}",
    re.MULTILINE,
)
IN_TEXT = re.compile(rf"{_COMMON}|\\[^a-zA-Z]")
CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\\(": r"\\)", r"\\[": r"\\]"}
MAX_UNCLOSED = 20  # in a paragraph; each costs a search to its end


class Span(NamedTuple):
    start: int
    end: int
    opener: str  # or an escaped dollar sign, which is a span by itself


def find_formulas(text: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    tokens = [(token.start(), token[0]) for token in pattern.finditer(text)]
    inside = _inside_displays([token for _, token in tokens])
    paragraph: list[tuple[int, str]] = []
    for index, (start, token) in enumerate(tokens):
        if token.isspace() and index not in inside:
            yield from _pair(paragraph)
            paragraph = []
        else:
            paragraph.append((start, token))
    yield from _pair(paragraph)


def _inside_displays(tokens: list[str]) -> set[int]:
    """Other editors allow a blank line between $$ and $$. So does this, where the pairs are beyond doubt."""
    doubles = [index for index, token in enumerate(tokens) if token == "$$"]
    if len(doubles) % 2:
        return set()
    pairs = zip(doubles[::2], doubles[1::2], strict=True)
    return {index for first, last in pairs if "$" not in tokens[first:last] for index in range(first, last)}


def _pair(tokens: list[tuple[int, str]]) -> Iterator[Span]:
    """A delimiter inside braces closes nothing outside them."""
    group_ends, opened = {}, []
    for index, (_, token) in enumerate(tokens):
        if token == "{":
            opened.append(index)
        elif token == "}" and opened:
            group_ends[opened.pop()] = index
    index = unclosed = 0
    while index < len(tokens) and unclosed < MAX_UNCLOSED:
        start, opener = tokens[index]
        index += 1
        closer = opener.replace("begin", "end", 1) if opener.startswith(r"\begin") else CLOSERS.get(opener)
        if opener == r"\$":
            yield Span(start, start + len(opener), opener)
        elif closer:
            last = index
            while last < len(tokens) and not tokens[last][1].startswith(closer):
                last = group_ends.get(last, last) + 1
            if last == len(tokens):
                unclosed += 1
                continue
            end = tokens[last][0] + len(closer)
            yield Span(start, end, opener)
            # In $a$$b$, what is left of the middle pair opens the next formula.
            index, tokens[last] = last, (end, tokens[last][1][len(closer) :])
