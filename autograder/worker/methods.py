"""The stand-in for a class: the solution's methods run on the attributes of the student's instance.

Those go to the solution's worker and back with each call, as plain data, so no object of its own comes here.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from inspect import getattr_static, unwrap
from types import CodeType, FunctionType
from typing import Any

from autograder.values.messages import StandIn
from autograder.values.objects import write_back

KEPT = ("__new__", "__getattr__", "__getattribute__", "__init_subclass__", "__del__")
SKIPPED = 4  # arguments of `run_method` come before those of the call


def replace_methods(
    scope: dict[str, Any], name: str, stand_in: StandIn, methods: list[str], undo: ExitStack
) -> None:
    """In place, so that aliases, subclasses and the student's other methods get them too."""
    if name not in scope:
        scope[name] = empty_class(name)
        undo.callback(scope.pop, name, None)
    kind = scope[name]
    if not isinstance(kind, type):
        return
    used = _names_in(getattr_static(kind, method, None) for method in methods)
    for method in methods:
        own, is_inherited = getattr_static(kind, method, None), method not in vars(kind)
        is_plain = own is None or (callable(own) and not isinstance(own, staticmethod))
        if is_plain and method not in KEPT:
            with suppress(TypeError):  # a built-in class
                setattr(kind, method, _forwarding(method, stand_in, own, used))
                undo.callback(*(delattr, kind, method) if is_inherited else (setattr, kind, method, own))


@cache
def empty_class(name: str) -> type:
    """For one that the student has not defined."""
    return type(name, (), {})


def _names_in(methods: Iterable[Any]) -> set[str]:
    codes = [inner.__code__ for method in methods if isinstance(inner := unwrap(method), FunctionType)]
    for code in codes:
        codes += [part for part in code.co_consts if isinstance(part, CodeType)]
    return {name for code in codes for name in code.co_names}


def _forwarding(method: str, stand_in: StandIn, own: Any, used: set[str]) -> Callable[..., Any]:
    def answered(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        state = getattr(self, "__dict__", None)
        if state is None or not (result := stand_in((method, state, [*used & state.keys()], *args), kwargs)):
            if own is None:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {method!r}")
            return own.__get__(self)(*args, **kwargs)
        for key, changed in result[1].items() if result[1:] else ():
            if isinstance(key, str) or key >= SKIPPED:
                write_back(kwargs[key] if isinstance(key, str) else args[key - SKIPPED], changed)
        is_self, value, attributes = result[0]
        state.clear()
        state.update(attributes)
        return self if is_self else value

    vars(answered)["__wrapped__"] = own  # a class that was replaced while loading is replaced again
    return answered


def run_method(
    kind: Any, method: str, state: dict[str, Any], used: list[str], /, *args: Any, **kwargs: Any
) -> Any:
    """In the solution's worker. Gives whether it returned `self`, any other result, and the attributes."""
    if not _names_in(value for base in kind.__mro__ for value in vars(base).values()).issuperset(used):
        # The student's methods would heed it, so a later answer that sets it by mistake must not pass.
        raise LookupError("an attribute that the solution ignores")
    instance = kind.__new__(kind)
    vars(instance).update(state)
    result = getattr(instance, method)(*args, **kwargs)
    return result is instance, None if result is instance else result, vars(instance)
