"""Route the calls of an earlier, wrong function to its stand-in, under whatever name they are made."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

from autograder.values.messages import Methods, StandIn
from autograder.values.objects import write_back
from autograder.worker.methods import replace_methods
from autograder.worker.variables import resolved

FORWARDING = "<forwarding>"  # the file name of its frames


@contextmanager
def replaced(
    namespace: dict[str, Any], caller: Any, stand_ins: Mapping[str, StandIn], methods: Methods
) -> Iterator[None]:
    """In the notebook, and in the caller's module."""
    scopes = [namespace]
    if getattr(caller, "__globals__", namespace) is not namespace:
        scopes.append(caller.__globals__)
    with ExitStack() as undo:
        for scope, name in itertools.product(scopes, stand_ins):
            if name in methods:
                replace_methods(scope, name, stand_ins[name], methods[name], undo)
                continue
            own = inner = scope.get(name)
            if not isinstance(own, FunctionType):
                undo.callback(
                    partial(scope.pop, name, None) if own is None else partial(scope.update, {name: own})
                )
                scope[name] = standing_in(name, stand_ins[name], own)
                with suppress(Exception):  # as `np.vectorize` and `lru_cache` leave it
                    inner = inspect.unwrap(getattr(own, "pyfunc", own))
                    own.cache_clear()
                    undo.callback(own.cache_clear)
            if isinstance(inner, FunctionType):
                undo.enter_context(_rewritten(inner, name, stand_ins[name]))
        yield


@contextmanager
def _rewritten(function: FunctionType, name: str, stand_in: StandIn) -> Iterator[None]:
    """In place, since other names may hold it too: an alias, a default argument, a partial."""
    code, keyword_defaults = function.__code__, function.__kwdefaults__
    original = FunctionType(code, function.__globals__, name, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = keyword_defaults
    function.__code__ = _forwarding(len(code.co_freevars))
    function.__kwdefaults__ = {"_target": standing_in(name, stand_in, original)}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = code, keyword_defaults


@cache
def _forwarding(cells: int) -> CodeType:
    """A function takes only code with as many free variables as it has."""
    names = "".join(f"cell{n}, " for n in range(cells))
    source = f"lambda {names}: lambda *args, _target, **kwargs: (_target(*args, **kwargs), {names})[0]"
    return eval(compile(source, FORWARDING, "eval"))(*[None] * cells).__code__


def standing_in(name: str, stand_in: StandIn, own: Any) -> Callable[..., Any]:
    def answered(*args: Any, **kwargs: Any) -> Any:
        if result := stand_in(args, kwargs):
            for key, changed in result[1].items() if result[1:] else ():
                write_back(args[key] if isinstance(key, int) else kwargs[key], changed)
            return result[0]
        if own is None:
            raise NameError(f"name {name!r} is not defined", name=name)
        return resolved(own)(*args, **kwargs)

    answered.__module__, answered.__qualname__ = "__main__", name  # by which a pool of processes finds it
    return answered
