"""The judge's view of an object that stays in the worker.

Whatever is asked of a handle is answered by the submission. So a handle is never compared there with a value
of the check's. If it holds data, as a tensor does, its copy is compared here. Else it equals no data.
"""

import operator
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from types import GeneratorType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np

from autograder.values.objects import ABILITIES, ARITHMETIC, ORDERINGS, Mirrored, full_name, short_name
from autograder.values.wire import Remote, is_copied

# Libraries look for special names, to hand an object their other arguments or to take a pointer from it.
SPECIAL_NAMES = ("__name__", "__qualname__", "__doc__", "__dict__", "__module__")
PROBES = ("_typ", "_mgr", "_ipython", "_repr_", "_pytest")
PLAIN_KINDS = {full_name(kind) for kind in (tuple, list, dict, set, str, int, float, np.ndarray)}


class Identity(NamedTuple):
    number: int
    kinds: Sequence[str]  # its class and that one's bases, in the worker's word
    answer: str  # the student's global through which it was reached
    label: str  # what messages call it
    operate: Callable[..., Any]  # (operation, *args, **kwargs), with a handle among the arguments
    hash: int | None = None


class Handle(Remote):
    __slots__ = ("_identity",)
    __array_ufunc__ = None  # numpy then leaves `array * handle` to the handle
    __hash__ = object.__hash__
    _identity: Identity

    def __init__(self, identity: Identity) -> None:
        object.__setattr__(self, "_identity", identity)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(PROBES) or (name.startswith("__") and name not in SPECIAL_NAMES):
            raise AttributeError(name)
        return self._identity.operate("getattr", self, name)

    def __eq__(self, other: object) -> Any:
        if self._holds_data():
            return _data_of(self) == _data_of(other)
        if isinstance(other, Handle):
            return self is other or self._holds_only_for("eq", other)
        # A library's constant, such as torch.float32.
        is_alike = not is_copied(other) and full_name(type(other)) in self._identity.kinds[:1]
        return is_alike and repr(self) == repr(other)

    def __ne__(self, other: object) -> Any:
        return _data_of(self) != _data_of(other) if self._holds_data() else not self.__eq__(other)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """So that `torch.allclose(result, expected)` works, on a copy."""
        args, kwargs = _data_of(args), {name: _data_of(value) for name, value in (kwargs or {}).items()}
        return function(*args, **kwargs)

    def __contains__(self, item: object) -> bool:
        if hasattr(type(self), "__iter__"):
            return any(own is item or own == item for own in self._items())
        return self._holds_only_for("contains", item)

    def __bool__(self) -> bool:
        return self._holds("truth")

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, Handle) and self._holds("isinstance", value)

    def __subclasscheck__(self, kind: object) -> bool:
        return isinstance(kind, Handle) and self._holds("issubclass", kind)

    def _holds_data(self) -> bool:
        return is_container(self) or hasattr(type(self), "__array__")

    def _holds(self, operation: str, *args: Any) -> bool:
        return self._identity.operate(operation, self, *args) is True

    def _holds_only_for(self, operation: str, value: Any) -> bool:
        """It must not hold for just anything. A right answer may raise for an object of another kind."""
        if not self._holds(operation, value):
            return False
        try:
            return not self._holds(operation, object())
        except Mirrored:
            return True

    def _items(self) -> Iterator[Any]:
        iterator = self._identity.operate("iter", self)
        while item := _next_of(iterator):
            yield item[0]

    def _next(self) -> Any:
        if item := _next_of(self):
            return item[0]
        raise StopIteration

    def _array(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(copy_of(self), dtype)


def _data_of(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_data_of, value))
    if not isinstance(value, Handle):
        return value
    is_tensor = "torch:Tensor" in value._identity.kinds and "torch" in sys.modules
    return sys.modules["torch"].as_tensor(copy_of(value)) if is_tensor else copy_of(value)


def _next_of(iterator: Any) -> tuple[Any, ...]:
    if not isinstance(iterator, Handle):
        raise TypeError("iter() gave no iterator")
    return tuple(iterator._identity.operate("next", iterator))


def _forwarding(operation: str, reflected: bool = False) -> Callable[..., Any]:
    def forward(self: Handle, /, *args: Any, **kwargs: Any) -> Any:
        operands = (*args, self) if reflected else (self, *args)
        # A difference is how a check measures the distance to what it expects.
        compares = operation in ORDERINGS or (operation == "sub" and type(args[0]) is not int)
        if compares and not isinstance(args[0], Handle):
            return getattr(operator, operation)(*_data_of(operands)) if self._holds_data() else NotImplemented
        return self._identity.operate(operation, *operands, **kwargs)

    return forward


for _name in (
    *ARITHMETIC,
    *ORDERINGS,
    "neg",
    "abs",
    "invert",
    "setattr",
    "setitem",
    "delitem",
    "str",
    "repr",
):
    setattr(Handle, f"__{_name}__", _forwarding(_name))
for _name in ARITHMETIC:
    setattr(Handle, f"__r{_name}__", _forwarding(_name, reflected=True))


def new_handle(base: Any, identity: Identity, abilities: Sequence[str]) -> Handle:
    own = tuple(ability for ability in ABILITIES if ability in abilities)
    return _handle_type(base, short_name(identity.kinds), own)(identity)


@lru_cache(1000)
def _handle_type(base: Any, name: str, abilities: tuple[str, ...]) -> type[Handle]:
    own = {"iter": base._items, "next": Handle._next, "array": Handle._array}
    methods = {f"__{ability}__": own.get(ability) or _forwarding(ability) for ability in abilities}
    return type(name, (base,), {"__slots__": (), **methods})


def identity_of(handle: Handle) -> Identity:
    return handle._identity


def is_container(handle: Handle) -> bool:
    """Whether its class derives from a plain one, as that of a named tuple does."""
    return not PLAIN_KINDS.isdisjoint(handle._identity.kinds)


def copy_of(handle: Handle) -> Any:
    """As plain data: a tensor as an array, a named tuple as a tuple, and most objects as Opaque."""
    return handle._identity.operate("copy", handle)


def is_instance(value: Any, kind: Any) -> bool:
    """`isinstance`, as checks get it. A handle must not pose as its class, which C code would believe."""
    if isinstance(kind, tuple | UnionType):
        return any(is_instance(value, one) for one in (kind if isinstance(kind, tuple) else get_args(kind)))
    if isinstance(value, Handle) and isinstance(real := get_origin(kind) or kind, type):
        stands_for = GeneratorType if real is Generator else real
        return full_name(stands_for) in value._identity.kinds or isinstance(value, kind)
    return isinstance(value, kind)
