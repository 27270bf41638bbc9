"""A failed check's input and results, for a student to take apart in the notebook."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from autograder.judge.verdict import Verdict
from autograder.values.arrays import as_array, show


class Case(NamedTuple):
    arguments: dict[str, Any]  # by name
    result: Any  # None if the function raised
    expected: Any  # None if the check compares the result with no single value

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={show(value)}" for name, value in self.arguments.items())
        return f"arguments: {arguments}\nresult:    {show(self.result)}\nexpected:  {show(self.expected)}"


def case_of(verdict: Verdict) -> Case:
    number, evidence = verdict.check.number, verdict.evidence
    if verdict.passed:
        print(f"Check {number} passes now.")
    elif not (evidence and evidence.case):
        print(f"Check {number} has no call to show: {verdict.message}")
    else:
        arguments, result, expected = deepcopy(evidence.case)  # later checks use the same arrays
        if expected is None:
            print(f"Check {number} compares this result with no single right value, so `expected` is None.")
        is_array = isinstance(result, np.ndarray) and as_array(expected) is not None
        return Case(arguments, result, as_array(expected) if is_array else expected)
    return Case({}, None, None)
