"""All that the judge and a worker say to each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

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
# If that changed any arguments, they follow the result, as in Outcome.changed.
StandIn = Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]
# Earlier answers to replace while loading: a variable by the tuple's one value, a function by a stand-in.
Replaced = dict[str, tuple[Any, ...]]
Methods = dict[str, list[str]]  # that the solution has, by class


RUNNING = ("call", "next", "setattr", "setitem", "delitem")  # operations that may change any object
MAX_WATCHED = 16  # of the latest arguments and results
MOVED = "moved"  # with its number, the key in Outcome.changed of a library's object that a test passed
MAX_PAUSES = 10  # at the checks of one question
NUMPY_OPTIONS = (
    "precision",
    "threshold",
    "edgeitems",
    "linewidth",
    "suppress",
    "floatmode",
    "sign",
    "legacy",
)
PANDAS_OPTIONS = tuple(
    f"display.{name}"
    for name in ("max_rows", "min_rows", "max_columns", "max_colwidth", "precision", "width")
)


class Seeding(NamedTuple):
    """What otter does at the start of each cell."""

    seed: int | None
    variable: str | None  # is set to the seed, and the generators are left alone


class Code(NamedTuple):
    """A submission's text."""

    cells: dict[str, str]  # by the name that messages give the cell
    files: Mapping[str, Path] = {}
    unreached: Sequence[int] = ()  # statements, as in Loaded


class Message(Struct, array_like=True, tag=True):
    pass


class Ready(Message):
    """The first message, sent before any submitted code has run: the only one that can be believed."""

    isolation: list[str]


class Load(Message):
    cells: dict[str, str]  # code, by the name that messages give the cell
    given: list[str]  # the handout's own code cells
    functions: list[str]  # and classes
    variables: dict[str, str]  # each with the id of its question
    replaced: Replaced
    packages: list[str]
    modules: list[str] | None  # that those packages provide; None for any
    reading: Reading
    only_needed: bool  # there is no time left for other statements
    left_out: dict[int, str]  # notes on the statements that an earlier worker did not survive
    unreached: list[int]  # the statements at and below an error in their cell, in an earlier worker
    result_bytes: int
    output_characters: int
    methods: Methods = {}
    otter: Seeding | None = None
    drawing: list[str] = []  # packages for figures that another worker could find imported


class WillDraw(Message):
    """Nothing has run yet. The load would import one of `Load.drawing`, so it is left to another worker."""


class Starting(Message):
    statement: int
    place: str
    is_needed: bool


class Loaded(Message):
    notes: list[str]
    unreached: list[int]
    further: list[Reading]  # those that could give another verdict
    is_settled: bool  # a rescue would find nothing to mend
    is_valid: bool  # Python could read every cell
    forks: bool  # whether `Dismiss` brings back the state after loading
    uses: dict[str, list[str]] = {}  # by answer: the others that it may rest on
    is_lean: bool = False  # a rescue would free no memory, and find no file to forgive


class Paused(Message):
    """An otter notebook answers calls until it is sent `Dismiss`, and then runs on."""

    question: str | None  # of the `grader.check`; None at the notebook's end
    options: dict[str, bool | int | str | None]  # for printing


class Call(Message):
    name: str  # of one of the student's globals, or of that through which a handle was reached
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    stand_ins: list[str] = []
    operation: str = ""  # instead of calling `name`: "read" it, or one of worker/objects.py on `args`
    plain: bool = True  # the result is to hold no handle
    report_changes: bool = False
    serial: int = 0  # with one, later outcomes tell when its arguments or its result have changed
    is_first: bool = False  # of its check: earlier handles are void
    source: str = ""  # an edited definition of `name`, to try in its place

    @property
    def arguments(self) -> dict[int | str, Any]:
        return {**dict(enumerate(self.args)), **self.kwargs}  # type: ignore[dict-item]


class CallBack(Message):
    """The submission calls a function that the check passed to it."""

    number: int
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Response(Message):
    """To a worker's Call or CallBack."""

    result: tuple[Any, ...]  # as a StandIn gives it
    raised: list[str] = []  # the classes of an exception, whose text is the result


class Outcome(Message):
    kind: Ending
    value: Any = None
    problem: str = ""
    exception: str = ""  # the name of its class
    printed: str = ""
    littered: bool = False  # it left a thread or process running
    raised: list[str] = []  # the exception's classes; its text is the value
    changed: dict[Any, Any] = {}  # on request, the arguments that the call changed, by position or name
    same_as: int | str | None = None  # on the same request, the argument that the result is
    is_pure: bool = False  # the call can have changed nothing, so its process is as fresh as before


class OverLimit(Message):
    limit: Literal["memory", "result"]


class Dismiss(Message):
    pass


# By name, since msgspec would take a union apart again for each message.
REQUESTS = {kind.__name__: kind for kind in (Load, Call, Response, Dismiss)}
REPLIES = {
    kind.__name__: kind
    for kind in (Ready, WillDraw, Starting, Loaded, Paused, Call, CallBack, Outcome, OverLimit)
}


def encode(
    message: Message, limit: int = wire.UNLIMITED, objects: wire.Objects | None = None
) -> Iterator[memoryview]:
    return wire.encode([type(message).__name__, *msgspec.structs.astuple(message)], limit, objects)


def receive(
    stream: wire.Stream,
    kinds: Mapping[str, type],
    limit: int = wire.UNLIMITED,
    objects: wire.Objects | None = None,
) -> Any:
    try:
        match wire.receive(stream, limit, objects):
            case [str(name), *_] as fields if name in kinds:
                return msgspec.convert(fields, kinds[name])
        raise wire.Malformed
    except (msgspec.ValidationError, UnicodeError) as error:
        raise wire.Malformed from error
