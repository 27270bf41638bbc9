"""Call one of the student's functions, or reach another of their objects, and say what came of it.

The worker and a live notebook both answer through here, which is why their verdicts agree.
"""

import linecache
import os
import re
import traceback
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from autograder.values import wire
from autograder.values.arrays import clip
from autograder.values.messages import Call, CallBack, Ending, Methods, Outcome, Response, StandIn
from autograder.values.objects import kinds_of
from autograder.worker.edited import compiled, contained, defined
from autograder.worker.figures import close_figures, open_figures
from autograder.worker.methods import empty_class
from autograder.worker.objects import OPERATIONS, KeptObjects
from autograder.worker.packages import Environment
from autograder.worker.purity import Purity
from autograder.worker.standing_in import FORWARDING, replaced
from autograder.worker.statements import place
from autograder.worker.variables import read_variable, resolved

Namespace = dict[str, Any]

SHOWN_FRAMES = 3
HARNESS = os.path.dirname(os.path.dirname(__file__)) + os.sep
# What code raises when something that it looks for was never set up.
NOT_SET_UP = (NameError, AttributeError, KeyError, ImportError, OSError)
UNMAPPED = re.compile("failed to map segment|cannot map zero-fill pages")
EXPLAINED = {
    SystemExit: "called exit(), which stops the program.",
    RecursionError: "recursed without end, up to Python's recursion limit (RecursionError).",
    BlockingIOError: "started more processes than the limit allows (BlockingIOError).",
}
NO_INPUT = "waited for input() (EOFError); nobody can type while grading."


class Caller:
    objects_class: Callable[..., KeptObjects] = KeptObjects

    def __init__(
        self,
        namespace: Namespace,
        functions: Collection[str],
        variables: Mapping[str, str],
        environment: Environment,
        call_back: Callable[[CallBack], Response],
    ) -> None:
        """`functions` has classes too. `variables` gives each one's question."""
        self.namespace, self.environment = namespace, environment
        self.functions, self.variables = functions, variables
        self.methods: Methods = {}
        self.remarks: dict[str, str] = {}  # by name: why its last definition did not take
        self.kept: Namespace = {}  # variables, as they stood at their check cells
        self.objects = self.objects_class(namespace, call_back)
        self._editable: dict[str, bool] = {}
        self._folder = os.getcwd() + os.sep
        self._figures: list[int] | None = None  # that were open before the first check

    def begin_check(self) -> None:
        self._figures = open_figures() if self._figures is None else self._figures
        close_figures(keep=self._figures)
        self.objects.forget()

    def call(self, call: Call, stand_ins: Mapping[str, StandIn]) -> Outcome:
        try:
            own = resolved(self.kept.get(call.name, self.namespace.get(call.name)))
        except (Exception, SystemExit) as error:
            return self.failure(call.name, error)
        if own is None and call.name in stand_ins and call.name in self.methods:
            own = empty_class(call.name)
        if call.operation in ("", "read"):
            is_variable = call.name not in self.functions
            if not (own is not None or call.name in self.namespace if is_variable else callable(own)):
                return self.absent(call.name)
        if call.source and not self._may_edit(call):
            return Outcome("missing", problem="does more than compute.")
        if call.operation == "read" and not call.source:
            outcome = read_variable(own)
            outcome.problem = outcome.problem and (self._why_undefined(call.name) or outcome.problem)
            return outcome
        before = {key: self._state(value) for key, value in call.arguments.items() if call.report_changes}
        function: Any = own if call.operation in ("", "read") else OPERATIONS[call.operation]
        try:
            guard = contained(self.namespace) if call.source else nullcontext()
            with replaced(self.namespace, own, stand_ins, self.methods), guard:
                if call.source and function is own:
                    function = defined(call.source, call.name, self.namespace)
                value = function if call.operation == "read" else function(*call.args, **call.kwargs)
                outcome = Outcome("returned", value)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            outcome = self.failure(call.name, error)
        now = call.arguments
        outcome.changed = {key: now[key] for key in before if self._state(now[key]) != before[key]}
        outcome.same_as = next((key for key in before if now[key] is outcome.value), None)
        return outcome

    def _may_edit(self, call: Call) -> bool:
        """The judge first sends the answer as it is, and no edit reaches further than that."""
        if call.name not in self._editable:
            code, is_class = compiled(call.source), call.source.startswith("class")
            self._editable[call.name] = Purity(self.namespace).of_code(code, is_class)
        return self._editable[call.name]

    def absent(self, name: str) -> Outcome:
        return Outcome("missing", problem=self._why_undefined(name) or self._missing(name))

    def _state(self, value: Any) -> bytes:
        """Changes when the value is changed. A generator of random numbers is meant to be."""
        return b"" if isinstance(value, np.random.Generator) else wire.dumps(value, self.objects)

    def failure(self, name: str, error: BaseException) -> Outcome:
        if is_out_of_memory(error):
            return Outcome("memory", problem="ran out of memory.")
        if isinstance(error, NotImplementedError):
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            stub = frame.f_code.co_name
            subject = "is" if stub == name else f"calls {stub}, which is"
            if isinstance(kind := self.namespace.get(name), type) and stub in vars(kind):
                subject = "is"
            problem = f"{subject} not written yet: it raises NotImplementedError."
            return Outcome("stub", problem=self._why_undefined(name) or problem, raised=kinds_of(type(error)))
        problem = self.describe(error)
        if isinstance(error, NameError) and error.name in self.remarks:
            problem += f"\n{error.name} is missing because of an error in {self.remarks[error.name]}"
        ending: Ending = "undefined" if isinstance(error, NOT_SET_UP) else "raised"
        text = traceback.format_exception_only(error)[0].partition(": ")[2].removesuffix("\n")
        return Outcome(ending, clip(text, 2000), problem, type(error).__name__, raised=kinds_of(type(error)))

    def describe(self, error: BaseException) -> str:
        """What was raised, and at which lines of the student's own code."""
        summary = next((text for kind, text in EXPLAINED.items() if isinstance(error, kind)), "")
        if type(error) is EOFError and error.args == ("EOF when reading a line",):  # not a cut-off file
            summary = NO_INPUT
        summary = summary or "raised " + clip(traceback.format_exception_only(error)[-1].strip())
        if isinstance(error, ModuleNotFoundError):
            summary += "." * (not summary.endswith("?"))
            summary += f" {self.environment.advice} Hand in any file of your own too."
        places: dict[str, None] = {}
        for frame, line in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            is_helper = file.startswith(self._folder) and not (
                "-packages" in file or file.startswith(HARNESS)
            )
            if (frame.f_globals is self.namespace and file != FORWARDING) or is_helper:
                places[f"  {place(file, line)}: {clip(linecache.getline(file, line).strip())}"] = None
        return "\n".join([summary, *list(places)[-SHOWN_FRAMES:]])

    def _why_undefined(self, name: str) -> str:
        return f"was not defined, because of an error in {self.remarks[name]}" if name in self.remarks else ""

    def _missing(self, name: str) -> str:
        import difflib

        if name in self.namespace:
            return f"is not a function any more: the name now holds a {type(self.namespace[name]).__name__}."
        others = (
            key
            for key, value in self.namespace.items()
            if callable(value) != (name in self.variables) and key not in {*self.functions, *self.variables}
        )
        own = {str(key).lower(): key for key in others}
        if near := difflib.get_close_matches(name.lower(), own, n=1, cutoff=0.7):
            return f"is not defined, but {own[near[0]]} is. Did you mean to call it {name}?"
        return "is not defined. Is its cell still there, and does it run?"


def is_out_of_memory(error: BaseException | None) -> bool:
    """A library that cannot be loaded within the limit says so in the dynamic loader's words."""
    while error and not isinstance(error, MemoryError):
        if isinstance(error, ImportError | OSError) and UNMAPPED.search(str(error)):
            break
        error = error.__cause__
    return error is not None
