"""Answer what an otter test asks of the notebook's globals, which are live and not kept aside."""

import pickle
import random
from collections import UserList
from contextlib import suppress
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from autograder.values import exact, wire
from autograder.values.link import fingerprint
from autograder.values.messages import MAX_WATCHED, MOVED, RUNNING, Call, Outcome
from autograder.values.objects import write_back
from autograder.values.otter_cases import CaseRunner
from autograder.worker.calling import Caller
from autograder.worker.objects import KeptObjects
from autograder.worker.plain_values import hashed_like, is_agreeable, own_comparisons, plain_value
from autograder.worker.variables import resolved

MAX_WATCHED_SIZE = 100_000
ERROR_ATTRIBUTES = ("errno", "strerror", "filename", "value", "code", "name")  # that are not in its __dict__


class ExactObjects(KeptObjects, wire.Lossless):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._received: dict[int, tuple[bytes, Any]] = {}  # a test's objects of libraries, by its number
        self._states: dict[int, tuple[set[str], bytes | None]] = {}  # the latest ones' attributes and state

    def moved(self) -> dict[Any, Any]:
        """Those that have changed here. From now on the test gets a handle in their place."""
        objects = {number: self._received[number][1] for number in self._states}
        moved = {
            n: objects[n] for n, (had, state) in self._states.items() if _state_of(objects[n], had) != state
        }
        self._states = dict([item for item in self._states.items() if item[0] not in moved][-MAX_WATCHED:])
        return {(MOVED, number): value for number, value in moved.items()}

    def forget(self) -> None:
        super().forget()
        self._received, self._states = {}, {}

    def takes(self, value: Any) -> bool:
        return not exact.is_unchanged(value)

    def describe(self, value: Any) -> Any:
        if parts := exact.take_apart(value):
            return "parts", parts
        description = super().describe(value)
        with suppress(Exception):
            return (*description, hashed_like(value)) if description[0] == "handle" else description
        return description

    def resolve(self, description: Any) -> Any:
        match description:
            case "parts", parts:
                return exact.put_together(*parts)
            case "global", name:
                return resolved(self._namespace[name])
            case "object", (number, pickled):
                return self._receive(number, pickled)
        return super().resolve(description)

    def _receive(self, number: int, pickled: bytes) -> Any:
        before, value = self._received.get(number, (None, None))
        if pickled != before:
            new = pickle.loads(pickled)
            if getattr(value, "__dict__", None):  # in place, since the student's code may have kept it
                value.__dict__ = vars(new)
            else:
                value = new
        self._received[number], had = (pickled, value), set(getattr(value, "__dict__", ()))
        self._states[number] = had, _state_of(value, had)
        return value


class OtterCaller(Caller):
    objects: ExactObjects
    objects_class = ExactObjects
    _last_error: Any = None  # its arguments and attributes

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._watched: dict[tuple[int, Any], tuple[Any, bytes]] = {}

    def begin_check(self) -> None:
        """As in otter, a case finds all as the one before it left it."""

    def call(self, call: Call, stand_ins: Any) -> Outcome:
        """The judge holds copies, and must hear when code that kept an original changes it."""
        outcome = self._answer(call, stand_ins)
        for key, (value, before) in list(self._watched.items()) if call.operation in RUNNING else ():
            if (state := self._state(value)) != before:
                outcome.changed[key], self._watched[key] = value, (value, state)
        outcome.changed.update(self.objects.moved() if call.operation in RUNNING else {})
        crossing = [*call.arguments.items(), (None, outcome.value)]
        for place, value in crossing if call.serial else ():
            if exact.is_mutable(value) and _size(value) <= MAX_WATCHED_SIZE:
                self._watched[call.serial, place] = value, self._state(value)
        for key in list(self._watched)[:-MAX_WATCHED]:
            del self._watched[key]
        return outcome

    def forget(self) -> None:
        self._watched.clear()
        self.objects.forget()

    def _answer(self, call: Call, stand_ins: Any) -> Outcome:
        match call.operation:
            case "global" if call.name in self.namespace:
                try:
                    return Outcome("returned", resolved(self.namespace[call.name]))
                except (Exception, SystemExit) as error:
                    return self.failure(call.name, error)
            case "global":
                return self.absent(call.name)
            case "globals":
                return Outcome("returned", [name for name in self.namespace if type(name) is str])
            case "change":
                owner, value = call.args
                write_back(
                    self.namespace.get(call.name) if owner is None else getattr(owner, call.name, None), value
                )
                return Outcome("returned")
            case "receive":
                return Outcome("returned")
            case "plain value":
                own = own_comparisons(*call.args)
                with suppress(Exception):
                    return Outcome("returned", (own, plain_value(*call.args) if own else ()))
                return Outcome("returned", (own, ()))
            case "agreeable":
                return Outcome("returned", is_agreeable(*call.args))
            case "last error":
                return Outcome("returned", self._last_error)
            case "get random":
                return Outcome("returned", (random.getstate(), np.random.get_state()))
            case "set random":
                random.setstate(call.args[0])
                np.random.set_state(call.args[1])
                return Outcome("returned")
            case "run case":
                source, function = call.args
                if function:
                    return Outcome("returned", CaseRunner({}).function(source, function, self.namespace))
                return Outcome("returned", CaseRunner(dict(self.namespace)).doctest(source))
            case "copy" if isinstance(call.args[0], UserList):
                return Outcome("returned", list(call.args[0]))
        return super().call(call, stand_ins)

    def failure(self, name: str, error: BaseException) -> Outcome:
        own = {name: getattr(error, name) for name in ERROR_ATTRIBUTES if hasattr(type(error), name)}
        self._last_error = error.args, {**own, **vars(error)}
        return super().failure(name, error)

    def _state(self, value: Any) -> bytes:
        if not exact.is_data(value):
            return b""
        with suppress(Exception):
            return pickle.dumps(value)  # far quicker, for a large table
        return super()._state(value)


def _state_of(value: Any, had: set[str]) -> bytes | None:
    """Without the caches that an object fills when it is only read."""
    attributes = getattr(value, "__dict__", {})
    new = list(attributes.keys() - had)
    is_cache = (
        name[0] == "_" or isinstance(getattr(type(value), name, None), cached_property) for name in new
    )
    caches = {name: attributes.pop(name) for name in list(compress(new, is_cache))}
    state = fingerprint(value)
    for name, cache in caches.items():
        attributes[name] = cache
    return state


def _size(value: Any) -> int:
    return value.size if hasattr(value, "size") else len(value)
