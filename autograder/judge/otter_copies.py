"""The copies that a test holds of the student's globals and attributes, kept in step with the originals."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from autograder.judge.otter_link import Global
from autograder.values.exact import is_mutable
from autograder.values.handles import Handle, identity_of
from autograder.values.link import fingerprint
from autograder.values.messages import MAX_WATCHED, Call, Outcome
from autograder.values.objects import write_back


class _Copy(Struct):
    owner: Handle | None  # None for a global
    name: str
    value: Any
    state: bytes | None
    is_current: bool = True  # none of the student's code has run since it was read


class Copies:
    def __init__(self, request: Callable[[Call], Any], may_change: bool) -> None:
        """To notice a change is slow for a large table, so it is done only if the test `may_change` one."""
        self._request, self._may_change = request, may_change
        self._known: dict[tuple[int | None, str], _Copy] = {}
        self._crossed: dict[Any, Any] = {}  # the latest arguments and results

    def read_global(self, name: str) -> Any:
        known = self._known.get((None, name))
        if not (known and known.is_current):
            self.send_changes()
            self.note(None, name, self._request(Call(name, (), {}, operation="global")))
        return self._known[None, name].value

    def note(self, owner: Handle | None, name: str, value: Any) -> None:
        key = None if owner is None else identity_of(owner).number, name
        self._known[key] = _Copy(owner, name, value, self._state(value))

    def send_changes(self) -> None:
        """As after `stack.items.append(1)`."""
        for known in [known for known in self._known.values() if known.state]:
            if (state := self._state(known.value)) != known.state:
                known.state = state
                self._request(Call(known.name, (known.owner, known.value), {}, operation="change"))

    def follow(self, call: Call, arguments: dict[Any, Any], outcome: Outcome) -> None:
        """Make the copies hold what the student's code has changed their originals to."""
        for key, changed in outcome.changed.items():
            if is_mutable(copy := arguments.get(key, self._crossed.get(key))):
                write_back(copy, changed)
        crossing = {**arguments, None: outcome.value}
        self._crossed.update({(call.serial, key): part for key, part in crossing.items() if is_mutable(part)})
        for key in list(self._crossed)[: -2 * MAX_WATCHED]:
            del self._crossed[key]

    def students_code_runs(self) -> None:
        for known in self._known.values():
            known.is_current = False

    def by_name(self, value: Any) -> Any:
        """A global that the test hands back goes by name, so that the student's code gets its own object."""
        names = (known.name for known in self._known.values() if known.value is value and known.owner is None)
        return next(map(Global, names), value) if is_mutable(value) else value

    def _state(self, value: Any) -> bytes | None:
        return fingerprint(value) if self._may_change and is_mutable(value) else None
