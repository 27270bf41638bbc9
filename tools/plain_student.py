"""The `student` fixture for the benchmark's other graders: the same checks, inside the student's process."""

import importlib
import pickle
from pathlib import Path
from typing import Any

import numpy as np

STORED = pickle.loads(Path(__file__).with_name("expected.pickle").read_bytes())


class PlainStudent:
    parameters = STORED["parameters"]

    def __init__(self, functions: dict[str, Any], check: str) -> None:
        self.functions, self.recorded = functions, iter(STORED[check])

    def __getattr__(self, name: str) -> Any:
        return self.functions[name]

    def expect(self, value: Any, *accepted: Any, absolute: float = 1e-4, **_: Any) -> None:
        recorded = next(self.recorded)
        assert any(np.allclose(value, option, 1e-4, absolute) for option in accepted or recorded)

    def expect_frequency(self, events: np.ndarray, chance: Any, what: Any, note: str = "") -> None:
        assert np.all(abs(events.mean(axis=0) - chance) <= 8 * np.sqrt(chance * (1 - chance) / len(events)))


def run_check(check: str, functions: dict[str, Any]) -> None:
    suite, _, name = check.partition("/")
    getattr(importlib.import_module(f"{suite}_checks"), name)(PlainStudent(functions, check))
