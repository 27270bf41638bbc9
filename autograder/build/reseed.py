"""Run the checks of random output again and again, on different draws."""

import itertools
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from autograder.build.assignment import Assignment
from autograder.build.audit import audit, judge_entry
from autograder.build.record import record
from autograder.catalogue import Entry, Function
from autograder.judge.exam import Exam
from autograder.judge.hints import known_mistakes
from autograder.processes import process_pool

FAULTS = ("right answers failed", "mistakes passed", "wrong hints")


def reseed_audit(assignment: Assignment, runs: int) -> Counter[str]:
    """How many right answers and mistakes were run, and how many of them met each of FAULTS."""
    with process_pool() as pool:
        counts = pool.map(partial(_one_run, assignment.course, assignment.name), range(runs))
        return sum(tqdm(counts, "seeds", runs, leave=False, disable=None), Counter[str]())


@cache
def _prepared(course: Path, name: str) -> tuple[Assignment, Exam]:
    assignment = Assignment(course, name)
    exam = record(assignment)
    audit(assignment, exam)
    return assignment, exam


def _one_run(course: Path, name: str, run: int) -> Counter[str]:
    assignment, exam = _prepared(course, name)
    counts = Counter[str]()
    solution = assignment.namespace()
    for function in {exam.subject(c) for c in exam.checks if exam.script(c).statistical} & {
        *exam.homework.functions
    }:
        checks = exam.checks_of(function)
        entries = [entry for entry in assignment.entries if entry.function == function and not entry.slow]
        for entry in (Entry("right", function, solution[function]), *entries):
            reseeded = entry._replace(answer=_reseeded(entry.answer, run))
            transcript = judge_entry(assignment, exam, reseeded, checks).transcript(function)
            failed = any(transcript.values())
            if entry.kind == "mistake":
                hints = {hint.text for hint in known_mistakes(exam.recording, function, transcript)}
                counts.update(
                    {"mistakes": 1, "mistakes passed": int(not failed), "no hint": int(len(hints) != 1)}
                )
                counts["wrong hints"] += len(hints) == 1 and hints != {entry.hint}
            else:
                counts.update({"right answers": 1, "right answers failed": int(failed)})
    return counts


def _reseeded(answer: Function, run: int) -> Function:
    calls = itertools.count()

    def on_other_draws(*args: Any) -> Any:
        seed = [run, next(calls)]
        np.random.seed(seed)
        return answer(
            *(np.random.default_rng(seed) if isinstance(a, np.random.Generator) else a for a in args)
        )

    return on_other_draws
