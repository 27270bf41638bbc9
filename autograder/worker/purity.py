"""Whether code can do nothing but compute. Every doubt counts against it."""

from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from autograder.values.messages import Call
from autograder.worker.plan import REACH_OUTSIDE
from autograder.worker.statements import names_used

LIBRARIES = {"collections", "itertools", "math", "numpy", "operator", "random", "scipy", "statistics"}
UNCHANGING = (type(None), int, float, complex, str, bytes, range)
ARGUMENTS = (*UNCHANGING, np.ndarray, np.random.Generator)
EFFECTS = {*REACH_OUTSIDE, "input", "display", "breakpoint", "exit", "quit", "plot", "show"}


class Purity:
    """What it has found stands until other code has run."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._known: dict[str, bool] = {}

    def of_call(self, call: Call) -> bool:
        """Any other argument might be, or hold, another function of the submission's."""
        is_plain = all(isinstance(argument, ARGUMENTS) for argument in call.arguments.values())
        return is_plain and not (call.operation or call.source) and self._of_name(call.name)

    def _of_name(self, name: str) -> bool:
        """The value of this global can neither be changed nor change anything."""
        if name not in self._known:
            self._known[name] = False  # while it is looked at, so recursion is a doubt
            self._known[name] = self._of_value(self._namespace.get(name))
        return self._known[name]

    def of_code(self, code: CodeType, is_class: bool = False) -> bool:
        """A class may set attributes, which are taken to be its instances'."""
        for kind, word in names_used(code):
            if word in EFFECTS or kind == "sets" or (kind == "patches" and not is_class):
                return False
            if kind == "modules" and not _is_library(word):
                return False
            if kind == "reads" and not self._of_name(word):
                return False
        return all(self.of_code(part, is_class) for part in code.co_consts if isinstance(part, CodeType))

    def _of_value(self, value: Any) -> bool:
        if type(value) is tuple:
            return all(map(self._of_value, value))
        if isinstance(value, FunctionType) and value.__globals__ is self._namespace:
            has_state = value.__closure__ or value.__kwdefaults__ or vars(value)
            return not has_state and self._of_value(value.__defaults__) and self.of_code(value.__code__)
        if isinstance(value, ModuleType):
            return _is_library(value.__name__)
        if callable(value):
            return _is_library(getattr(value, "__module__", type(value).__module__))
        return type(value) in UNCHANGING or isinstance(value, np.number)


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in LIBRARIES
