"""The worker's side of one check's objects: those that the judge has handles to, and what it can ask."""

import itertools
import operator
import pickle
from collections.abc import Callable
from typing import Any

from autograder.values import wire
from autograder.values.messages import CallBack, Response
from autograder.values.objects import ABILITIES, ARITHMETIC, ORDERINGS, kinds_of, mirror
from autograder.worker.methods import run_method
from autograder.worker.variables import resolved

OPERATIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(operator, f"__{name}__")
        for name in (
            *ARITHMETIC,
            *ORDERINGS,
            "neg",
            "abs",
            "invert",
            "index",
            "getitem",
            "setitem",
            "delitem",
        )
    },
    **{function.__name__: function for function in (getattr, setattr, iter, len, str, repr, float, int)},
    "call": lambda function, /, *args, **kwargs: function(*args, **kwargs),
    "method": run_method,
    "next": lambda iterator: tuple(itertools.islice(iterator, 1)),
    "copy": lambda value: value,
    "truth": bool,
    "eq": lambda value, other: bool(value == other),
    "contains": lambda value, item: item in value,
    "isinstance": lambda kind, value: isinstance(value, kind),
    "issubclass": lambda kind, other: issubclass(other, kind),
}


class KeptObjects:
    def __init__(self, namespace: dict[str, Any], ask: Callable[[CallBack], Response]) -> None:
        self._namespace, self._ask = namespace, ask
        self._kept: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # by id, so that one object has one handle
        self._counter = itertools.count()
        self._callables: dict[int, Callable[..., Any]] = {}

    def forget(self) -> None:
        self._kept, self._numbers = {}, {}

    def takes(self, value: Any) -> bool:
        return not (wire.is_copied(value) or isinstance(value, wire.Opaque))

    def describe(self, value: Any) -> Any:
        for number in (number for number, known in self._callables.items() if known is value):
            return "callable", number
        if isinstance(value, type) and issubclass(value, Exception):
            return "exception", kinds_of(value)
        if id(value) not in self._numbers:
            self._numbers[id(value)] = next(self._counter)
            self._kept[self._numbers[id(value)]] = value
        # Not with hasattr, which would also find what the class of a class can do.
        own = [name for name in ABILITIES if any(vars(k).get(f"__{name}__") for k in type(value).__mro__)]
        return "handle", self._numbers[id(value)], kinds_of(type(value)), own

    def resolve(self, description: Any) -> Any:
        kind, what = description
        match kind:
            case "handle":
                return self._kept[what]
            case "pickle":
                return pickle.loads(what)
            case "named":
                return resolved(self._namespace.get(what)) or (
                    lambda *a, **k: eval(what, self._namespace)(*a, **k)
                )
            case "iterator":
                return iter(self._calling_back(what), object())
            case "callable":
                return self._callables.setdefault(what, self._calling_back(what))
        return what

    def _calling_back(self, number: int) -> Callable[..., Any]:
        def given_function(*args: Any, **kwargs: Any) -> Any:
            response = self._ask(CallBack(number, args, kwargs))
            if response.raised:
                raise mirror(response.raised)(response.result[0])
            return response.result[0]

        return given_function
