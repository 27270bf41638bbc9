"""Expand LaTeX commands that a notebook defines. The converter would do it with no bound on the size."""

import re
from typing import NamedTuple

TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*|#\d|.", re.DOTALL)
MAX_TOKENS = 20_000  # that the commands of one formula may expand to
MAX_TOTAL_TOKENS = 500_000  # and those of one notebook
DEFINING = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\def", r"\let", r"\DeclareMathOperator"}


class BrokenLatex(Exception):
    """The formula is shown as it was typed."""


class Macro(NamedTuple):
    arguments: int
    body: list[str]
    default: list[str] | None = None  # of the first argument, if that is optional


class Tokens:
    def __init__(self, tokens: list[str]) -> None:
        self.stack = tokens[::-1]

    def accept(self, token: str) -> bool:
        """Takes `token` if it comes next, spaces aside."""
        position = len(self.stack) - 1
        while position >= 0 and self.stack[position].isspace():
            position -= 1
        if is_next := position >= 0 and self.stack[position] == token:
            del self.stack[position:]
        return is_next

    def argument(self) -> list[str]:
        if self.accept("{"):
            return self.until("}")
        while self.stack:
            if not (token := self.stack.pop()).isspace():
                return [token]
        raise BrokenLatex

    def optional(self) -> list[str] | None:
        return self.until("]") if self.accept("[") else None

    def until(self, closer: str) -> list[str]:
        taken: list[str] = []
        depth = 0
        while self.stack:
            if (token := self.stack.pop()) == closer and depth == 0:
                return taken
            depth += (token == "{") - (token == "}")
            taken.append(token)
        raise BrokenLatex


def tokenize(latex: str) -> list[str]:
    return [token for token in TOKEN.findall(latex.replace("\n", " \n")) if token[0] != "%"]


class Macros:
    def __init__(self, known: dict[str, Macro]) -> None:
        self.known = dict(known)
        self._spent = 0

    def expand(self, latex: str) -> list[str]:
        """Definitions in the formula are kept for later ones."""
        tokens, limit = Tokens(tokenize(latex)), min(self._spent + MAX_TOKENS, MAX_TOTAL_TOKENS)
        done: list[str] = []
        while tokens.stack:
            token = tokens.stack.pop()
            if token in DEFINING:
                _define(token, tokens, self.known)
            elif macro := self.known.get(token):
                given = [] if macro.default is None else [tokens.optional() or macro.default]
                given += [tokens.argument() for _ in range(macro.arguments - len(given))]
                arguments = {f"#{number}": value for number, value in enumerate(given, start=1)}
                for part in reversed(macro.body):
                    tokens.stack += reversed(added := arguments.get(part, [part]))
                    self._spent += 1 + len(added)
                    if self._spent > limit:
                        raise BrokenLatex
            else:
                done.append(token)
        return done


def _define(command: str, tokens: Tokens, macros: dict[str, Macro]) -> None:
    star = ["*"] * tokens.accept("*")
    name = "".join(tokens.argument()).strip()
    if command == r"\DeclareMathOperator":
        macros[name] = Macro(0, [r"\operatorname", *star, "{", *tokens.argument(), "}"])
    elif command == r"\let":
        tokens.accept("=")
        meaning = tokens.argument()
        # The space marks a built-in command as itself, whatever its name is given to later.
        macros[name] = macros.get("".join(meaning)) or Macro(0, [f"{token} " for token in meaning])
    elif command == r"\def":
        count = sum(token[0] == "#" for token in tokens.until("{"))
        macros[name] = Macro(count, tokens.until("}"))
    else:
        declared, default = "".join(tokens.optional() or "0").strip(), tokens.optional()
        if not re.fullmatch("[0-9]", declared):
            raise BrokenLatex
        macros[name] = Macro(int(declared), tokens.argument(), default)
