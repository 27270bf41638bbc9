"""The names that a statement reads and sets decide what is run, so `dis` is their oracle."""

import argparse
import dis
import inspect
import json

import pytest

from autograder.worker.statements import NAME_SETS, names_used


@pytest.mark.parametrize("module", [argparse, inspect, json])
def test_the_names_that_code_uses_are_those_that_dis_finds(module):
    many = "\n".join(f"a{n}.b{n} = lambda: c{n}.d()" for n in range(300))  # past one byte of index
    pending = [compile(inspect.getsource(module) + many, "", "exec")]
    for code in pending:
        pending += [inner for inner in code.co_consts if inspect.iscode(inner)]
        steps = (step for step in dis.get_instructions(code) if step.opname in NAME_SETS)
        assert list(names_used(code)) == [(NAME_SETS[step.opname], step.argval) for step in steps]
