"""Answer what an otter test asks of the notebook's globals, which are live and not kept aside."""

import pickle
import random
from collections import UserList
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.values import exact, wire
from autograder.values.messages import MAX_WATCHED, RUNNING, Call, Outcome
from autograder.values.objects import write_back
from autograder.values.otter_cases import CaseRunner
from autograder.worker.calling import Caller
from autograder.worker.objects import KeptObjects

MAX_WATCHED_SIZE = 100_000
ERROR_ATTRIBUTES = ("errno", "strerror", "filename", "value", "code", "name")  # that are not in its __dict__


class ExactObjects(KeptObjects, wire.Lossless):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._received: dict[int, tuple[bytes, Any]] = {}

    def takes(self, value: Any) -> bool:
        return not exact.is_unchanged(value)

    def describe(self, value: Any) -> Any:
        if parts := exact.take_apart(value):
            return "parts", parts
        description = super().describe(value)
        with suppress(Exception):
            return (*description, hash(value)) if description[0] == "handle" else description
        return description

    def resolve(self, description: Any) -> Any:
        match description:
            case "parts", parts:
                return exact.put_together(*parts)
            case "global", name:
                return self._namespace[name]
            case "object", (number, pickled):
                # A generator or a file that the test passes twice goes on from where it was.
                if self._received.get(number, (None,))[0] != pickled:
                    self._received[number] = pickled, pickle.loads(pickled)
                return self._received[number][1]
        return super().resolve(description)


class OtterCaller(Caller):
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
                return Outcome("returned", self.namespace[call.name])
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


def _size(value: Any) -> int:
    return value.size if hasattr(value, "size") else len(value)
