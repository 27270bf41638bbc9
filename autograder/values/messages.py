"""All that the judge and a worker say to each other."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from autograder.values import wire

# The ways to run a notebook. "jupyter" is Run All with errors allowed. "quick" is the same, less the code
# that draws where no answer depends on it. "rescue" runs what the answers need, forgiving what it can.
Reading = Literal["quick", "jupyter", "rescue"]
# How a call ended. "undefined" is an exception about something absent, such as a name or a file.
Ending = Literal[
    "returned", "missing", "stub", "undefined", "raised", "crashed", "time", "memory", "limit", "cut off"
]
# Answers for an earlier function: (args, kwargs) -> a tuple of the one result, or () if it has none.
StandIn = Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]


class Message(Struct, array_like=True, tag=True):
    pass


class Ready(Message):
    """The first message, sent before any submitted code has run: the only one that can be believed."""

    isolation: list[str]


class Load(Message):
    cells: dict[str, str]  # code, by the name that messages give the cell
    given: list[str]  # the handout's own code cells
    functions: list[str]
    packages: list[str]
    modules: list[str]  # that those packages provide
    reading: Reading
    only_needed: bool  # there is no time left for other statements
    left_out: dict[int, str]  # notes on the statements that an earlier worker did not survive
    unreached: list[int]  # the statements at and below an error in their cell, in an earlier worker
    result_bytes: int
    output_characters: int


class Starting(Message):
    statement: int
    place: str
    is_needed: bool


class Loaded(Message):
    notes: list[str]
    unreached: list[int]
    further: list[Reading]  # those that could give another verdict
    is_settled: bool  # the answers are plain functions of their arguments, and Jupyter defines them all
    is_valid: bool  # Python could read every cell
    forks: bool  # whether `Dismiss` brings back the state after loading


class Call(Message):
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    stand_ins: list[str] = []


class StandInResult(Message):
    result: tuple[Any, ...]


class Outcome(Message):
    kind: Ending
    value: Any = None
    problem: str = ""
    exception: str = ""  # the name of its class
    printed: str = ""
    littered: bool = False  # it left a thread or process running


class OverLimit(Message):
    limit: Literal["memory", "result"]


class Dismiss(Message):
    pass


Request = Load | Call | StandInResult | Dismiss
Reply = Ready | Starting | Loaded | Call | Outcome | OverLimit


def encode(message: Message, limit: int = wire.UNLIMITED) -> Iterator[memoryview]:
    return wire.encode([type(message).__name__, *msgspec.structs.astuple(message)], limit)


def receive(stream: wire.Stream, kinds: Any, limit: int = wire.UNLIMITED) -> Any:
    try:
        return msgspec.convert(wire.receive(stream, limit), kinds)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise wire.Malformed from error
