"""Handles for otter's tests, which treat any value as if it lay in their own process."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial, partialmethod
from typing import Any, NamedTuple, NoReturn

from autograder.values import exact, wire
from autograder.values.handles import Handle, copy_of, identity_of, is_container
from autograder.values.link import Link, NotNow, Unsendable, fingerprint
from autograder.values.messages import MAX_WATCHED, MOVED

LIKE_DATA = (
    "builtins:dict_keys",
    "builtins:dict_items",
    "builtins:mappingproxy",
    "collections:UserList",
    "datetime:date",
    "collections.abc:Set",
    "collections.abc:Mapping",
)


class Global(NamedTuple):
    """Passed as an argument, it arrives as the student's own object of that name."""

    name: str


class OtterHandle(Handle):
    __slots__ = ()

    def __eq__(self, other: object) -> Any:
        try:
            if isinstance(other, type):
                return "builtins:type" in self._identity.kinds and repr(self) == repr(other)
            return self._compared("eq", other)
        except NotNow:  # two keys of a dict that is arriving
            return self is other

    def __ne__(self, other: object) -> Any:
        decided = self._own("eq", other)
        return not decided[0] if decided else super().__ne__(other)

    def __hash__(self) -> int:
        return id(self) if self._identity.hash is None else self._identity.hash

    def _compared(self, operation: str, other: Any) -> Any:
        decided = self._own(operation, other)
        return decided[0] if decided else getattr(super(), f"__{operation}__")(other)

    def _own(self, operation: str, other: Any) -> tuple[Any, ...]:
        is_data = not isinstance(other, Handle | type)
        return self._identity.operate("compare", operation, self, other) if is_data else ()

    __lt__, __le__ = partialmethod(_compared, "lt"), partialmethod(_compared, "le")
    __gt__, __ge__ = partialmethod(_compared, "gt"), partialmethod(_compared, "ge")
    __contains__ = partialmethod(_compared, "contains")

    def __sub__(self, other: Any) -> Any:
        return self._identity.operate("sub", self, other)  # otter_globals.py watches over the result

    def __rsub__(self, other: Any) -> Any:
        return self._identity.operate("sub", other, self)

    def __format__(self, style: str) -> str:
        return self._identity.operate("call", format, self, style)

    def __enter__(self) -> Any:
        return special(self, "__enter__")()

    def __exit__(self, *error: object) -> None:
        special(self, "__exit__")(None, None, None)

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("a handle cannot be pickled")

    def _items(self) -> Iterator[Any]:
        """All at once for a library's column or table, whose items may be many."""
        if hasattr(type(self), "__len__") and not self._is_students():
            return iter(self._identity.operate("call", list, self))
        return super()._items()

    def _is_students(self) -> bool:
        return "".join(self._identity.kinds[:1]).startswith("__main__:")

    def _holds_data(self) -> bool:
        """An object of the student's own class is compared in its own way."""
        is_derived = is_container(self) or any(kind in LIKE_DATA for kind in self._identity.kinds)
        return (is_derived or not self._is_students()) and as_data(self) is not self


def as_data(value: Any) -> Any:
    """A handle's copy, if it has one. All else as it is."""
    if not isinstance(value, Handle):
        return value
    is_numeric = hasattr(type(value), "__array__") or hasattr(type(value), "__float__")
    if is_numeric or is_container(value) or any(kind in LIKE_DATA for kind in identity_of(value).kinds):
        copy = copy_of(value)
        return value if isinstance(copy, wire.Opaque) else copy
    return value


def special(handle: Handle, name: str) -> Any:
    """An attribute such as `__class__`, which a handle keeps from libraries."""
    return identity_of(handle).operate("getattr", handle, name)


def _is_immutable(value: Any) -> bool:
    """As a path is, by the sign that it hashes its value."""
    return isinstance(value, Hashable) and type(value).__hash__ is not object.__hash__


class OtterLink(Link, wire.Lossless):
    handle_class = OtterHandle

    def __init__(self, operate: Callable[..., Any]) -> None:
        super().__init__(operate)
        self._sent: dict[int, Any] = {}  # objects of libraries, held so that no other gets their id
        self._states: dict[int, bytes | None] = {}  # of the latest of them
        self._moved: dict[int, Handle] = {}

    def current(self, value: Any) -> Any:
        """Once the student's code has changed an object of the test's, its copy in the worker is the one."""
        return self._moved.get(id(value), value)

    def note_moves(self, changed: dict[Any, Any]) -> None:
        for key, handle in changed.items():
            match key:
                case str(word), int(number) if (
                    word == MOVED and number in self._sent and isinstance(handle, Handle)
                ):
                    self._moved[number] = handle
                    self._states.pop(number, None)

    def changed_objects(self) -> list[Any]:
        """Those that the test itself has changed since the student's code got them."""
        self._states = dict(list(self._states.items())[-MAX_WATCHED:])
        return [
            self._sent[key] for key, state in self._states.items() if fingerprint(self._sent[key]) != state
        ]

    def takes(self, value: Any) -> bool:
        return not exact.is_unchanged(value)

    def describe(self, value: Any) -> Any:
        if isinstance(value, Global):
            return "global", value.name
        try:
            kind, what = super().describe(self.current(value))
        except Unsendable:
            if parts := exact.take_apart(value):  # it holds handles
                return "parts", parts
            if callable(value):  # a library made it from a lambda, so it is called back
                return super().describe(partial(value))
            raise
        if kind != "pickle" or exact.is_data(value) or _is_immutable(value):
            return kind, what
        self._sent[id(value)], self._states[id(value)] = value, what
        return "object", (id(value), what)

    def resolve(self, description: Any) -> Any:
        match description:
            case "parts", (str(form), parts):
                return exact.put_together(form, parts)
            case "handle", *known, str() | tuple() as alike if len(known) == 3:
                return super().resolve(("handle", *known, hash(alike)))
        return super().resolve(description)
