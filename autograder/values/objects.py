"""How both processes speak of what is not plain data: by the names of its classes, and what it can do.

A description is ("handle", number, kinds, abilities) for an object that the worker keeps, ("exception",
kinds) for a class of exceptions, and ("callable", number) for a function that the judge keeps. Only the
judge sends ("named", name), for one of the student's globals, ("iterator", number) and ("pickle", bytes).
"""

import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, cast

MAX_KINDS = 24
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor")
ORDERINGS = ("lt", "le", "gt", "ge")
# Python and numpy ask a type for these without trying them, so a handle has only those of its object.
ABILITIES = ("call", "iter", "next", "len", "getitem", "array", "float", "int", "index")


class Mirrored(Exception):
    """An exception that was raised in the other process. It keeps its classes and its text."""

    def __init__(self, text: str) -> None:
        Exception.__init__(self, text)
        self._text = text

    def __str__(self) -> str:
        return str(self._text)


def full_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def short_name(kinds: Sequence[str]) -> str:
    name = kinds[0].rpartition(":")[2].rpartition(".")[2][:60] if kinds else ""
    return name if name.isidentifier() else "object"


def kinds_of(kind: type) -> list[str]:
    """The class and its bases."""
    return [full_name(base) for base in kind.__mro__[:-1][:MAX_KINDS]]


def mirror(kinds: Sequence[str]) -> type[Mirrored]:
    """A class that `except` and `pytest.raises` take for each of these that this process has loaded."""
    # The student's own classes go by their names alone, whichever file defines them.
    return _mirror(tuple((short_name([kind]), _loaded_exception(kind)) for kind in kinds[:MAX_KINDS]))


def _loaded_exception(kind: str) -> type | None:
    """Never one of the harness's own, which steer it."""
    module, _, name = kind.partition(":")
    known = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    is_own = module.startswith(("autograder", "reference", "__main__"))
    return known if isinstance(known, type) and issubclass(known, Exception) and not is_own else None


@lru_cache(1000)
def _mirror(lineage: tuple[tuple[str, type | None], ...]) -> Any:
    if not lineage or lineage[0][0] in ("Exception", "BaseException"):
        return Mirrored
    (name, known), parent = lineage[0], _mirror(lineage[1:])
    with suppress(Exception):  # there is no such class here, or the two cannot be combined
        made: Any = type(name, (parent, cast(type, known)), {"__module__": "builtins"})
        return type(made(""))
    return type(name, (parent,), {"__module__": "builtins"})


def is_sparse(value: Any) -> bool:
    return str(type(value).__module__).startswith("scipy.sparse._") and hasattr(value, "tocoo")


def write_back(target: Any, changed: Any) -> bool:
    """Make `target` hold what its copy was changed to. Returns whether it could."""
    if type(changed) is not type(target) or not getattr(getattr(target, "flags", None), "writeable", True):
        return False
    if is_sparse(target):
        target.__dict__ = vars(changed)
    elif isinstance(target, list | bytearray):
        target[:] = changed
    elif isinstance(target, dict | set):
        target.clear()
        target.update(changed)
    elif isinstance(target, deque):
        target.clear()
        target.extend(changed)
    elif isinstance(target, tuple):
        return len(target) == len(changed) and any(list(map(write_back, target, changed)))
    elif hasattr(target, "iloc"):
        target.__init__(changed)  # pandas has no other way to change a table's rows and columns in place
    elif getattr(target, "ndim", 0) and (target.shape, target.dtype) == (changed.shape, changed.dtype):
        target[...] = changed
    else:
        return False
    return True
