"""The judge's side of one check's objects: handles to the worker's, and its own that it has passed in."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pickle import dumps as pickled
from typing import Any

from autograder.errors import Failure
from autograder.homework import MB
from autograder.values import tables, wire
from autograder.values.handles import Handle, Identity, copy_of, identity_of, new_handle
from autograder.values.messages import CallBack, Response
from autograder.values.objects import kinds_of, mirror

# Of all that a check iterates over. It may keep every item, and an iterator may never end.
MAX_ITERATED_BYTES, BYTES_PER_ITEM = 128 * MB, 1024


class NotNow(TypeError, AttributeError):
    """A handle was used while a message was being read, as a forged message could bring about."""


class Unsendable(Exception):
    """A check passed something that cannot leave the judge."""


class Named:
    """A function of the student's. Passed as an argument, it arrives as itself."""

    def __init__(self, name: str, call: Callable[..., Any]) -> None:
        self.__name__, self._call = name, call

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __repr__(self) -> str:
        return self.__name__


class Link:
    handle_class = Handle

    def __init__(self, operate: Callable[..., Any]) -> None:
        """`operate(operation, *args, **kwargs)` answers for a handle, which is among the arguments."""
        self.answer = self.label = ""  # for the handles that arrive next
        self.resolved = 0  # how many objects have arrived
        self._is_reading = False
        self._operate = operate
        self._handles: dict[int, Handle] = {}
        self._callables: list[Callable[..., Any]] = []
        self._iterated = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        self._is_reading = True
        try:
            yield
        finally:
            self._is_reading = False

    def takes(self, value: Any) -> bool:
        if isinstance(value, wire.Opaque):
            return False
        return not wire.is_copied(value) or tables.is_pandas(value)  # a pickle keeps every dtype

    def describe(self, value: Any) -> Any:
        if isinstance(value, Named):
            return "named", value.__name__
        if isinstance(value, Handle) and self._handles.get(identity_of(value).number) is value:
            return "handle", identity_of(value).number
        if callable(value) and not is_from_library(value):
            if not any(value is known for known in self._callables):
                self._callables.append(value)
            return "callable", next(i for i, known in enumerate(self._callables) if known is value)
        if isinstance(value, Iterator) and not isinstance(value, io.IOBase):  # a copy would not use it up
            return "iterator", self.describe(lambda: next(value))[1]
        if isinstance(value, Handle):  # another worker's
            return "plain", wire.Opaque(type(value).__name__)
        try:
            return "pickle", pickled(value)  # safe in this direction alone
        except Exception as error:
            raise Unsendable(
                f"a {type(value).__name__} cannot be passed to an answer. Pass plain data, a function, an "
                "object of a library, or one of a class that the YAML lists under `given`"
            ) from error

    def resolve(self, description: Any) -> Any:
        self.resolved += 1
        match description:
            case "handle", int(number), list(kinds), list(abilities), *rest if _are_texts(kinds + abilities):
                if number not in self._handles:
                    identity = Identity(
                        number, kinds, self.answer, self.label, self._operate_now, *map(int.__index__, rest)
                    )
                    self._handles[number] = new_handle(self.handle_class, identity, abilities)
                return self._handles[number]
            case "exception", list(kinds) if _are_texts(kinds):
                return mirror(kinds)
            case "callable", int(number):
                return self._callables[number]
        raise wire.Malformed

    def call_back(self, request: CallBack) -> Response:
        if not 0 <= request.number < len(self._callables):
            raise wire.Malformed
        try:
            return Response((self._callables[request.number](*request.args, **request.kwargs),))
        except Failure:
            raise
        except Exception as error:  # the answer may be meant to catch it, or have passed bad arguments
            return Response((str(error),), kinds_of(type(error)))

    def copied(self, value: Any) -> Any:
        """With a copy in place of each handle."""
        return wire.copy(value, _Copying(), _Copying()) if self._handles else value

    def _operate_now(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        if self._is_reading:
            raise NotNow
        result = self._operate(operation, *args, **kwargs)
        if operation == "next":
            self._iterated += max(sum(map(len, wire.encode(result, objects=_Finding()))), BYTES_PER_ITEM)
            if self._iterated > MAX_ITERATED_BYTES:
                raise Failure("it gives more items than a check can hold. Does it never end?")
        return result


def fingerprint(value: Any) -> bytes | None:
    """Changes when the value is changed."""
    with suppress(Exception):
        return pickled(value)
    return None


def holds_objects(value: Any) -> bool:
    """Whether any part of it is not plain data."""
    finder = _Finding()
    wire.encode(value, objects=finder)
    return finder.found


class _Copying:
    def takes(self, value: Any) -> bool:
        return isinstance(value, Handle)

    def describe(self, value: Any) -> Any:
        return copy_of(value)

    def resolve(self, description: Any) -> Any:
        return description


class _Finding(_Copying):
    found = False

    def takes(self, value: Any) -> bool:
        return not wire.is_copied(value)

    def describe(self, value: Any) -> Any:
        self.found = True


def _are_texts(items: list[Any]) -> bool:
    return all(type(item) is str for item in items)


def is_from_library(function: Any) -> bool:
    """Whether the worker can import it. The check's own functions stay here, and are called back."""
    if isinstance(function, Handle):
        return False
    if isinstance(getattr(function, "__self__", None), list | dict | set):
        return False  # such as `seen.append`, which must change the check's own list
    name = getattr(function, "__module__", None) or type(function).__module__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    if name.startswith(("functools", "_functools", "autograder")) or "<" in getattr(
        function, "__qualname__", ""
    ):
        return False
    return name.partition(".")[0] in sys.stdlib_module_names - {"unittest"} or "-packages" in file
