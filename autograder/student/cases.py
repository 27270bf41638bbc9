"""A failed check's input and results, for a student to take apart in the notebook."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.verdict import Verdict
from autograder.values.arrays import as_array, show
from autograder.values.handles import Handle
from autograder.values.link import Named
from autograder.worker.calling import Namespace


class Case(NamedTuple):
    arguments: dict[str, Any]  # by name; for a class, those of each method that the check called
    result: Any  # None if the function raised, or gave an object such as a plot
    expected: Any  # None if the check compares the result with no single value

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={show(value)}" for name, value in self.arguments.items())
        return f"arguments: {arguments}\nresult:    {show(self.result)}\nexpected:  {show(self.expected)}"


def case_of(verdict: Verdict, namespace: Namespace) -> Case:
    number, evidence = verdict.check.number, verdict.evidence
    if verdict.passed:
        print(f"Check {number} passes now.")
    elif not (evidence and evidence.case):
        print(f"Check {number} has no call to show: {verdict.message}")
    else:
        arguments, result, expected = _for_notebook(evidence.case, namespace)
        if verdict.kind != "wrong":
            print(verdict.message.partition("\n")[0])
        if expected is None:
            print(f"Check {number} has no single right value for this step, so `expected` is None.")
        is_array = isinstance(result, np.ndarray) and as_array(expected) is not None
        return Case(arguments, result, as_array(expected) if is_array else expected)
    return Case({}, None, None)


def _for_notebook(value: Any, namespace: Namespace) -> Any:
    """A copy, since later checks use the same arrays. A handle has ended with its check."""
    if isinstance(value, Handle | Named):
        return None if isinstance(value, Handle) else namespace.get(value.__name__)
    if type(value) is dict:
        return {key: _for_notebook(part, namespace) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_for_notebook(part, namespace) for part in value)
    return deepcopy(value)
