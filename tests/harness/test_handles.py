"""Handles and call-backs, without a process between the two sides, and replies that a submission forged."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import Failure, UsageError
from autograder.homework import MB, Homework, Question, Signature
from autograder.judge.dialogue import Dialogue
from autograder.judge.recording import Script, Step
from autograder.values import wire
from autograder.values.arrays import show
from autograder.values.compare import Tolerance, agree, difference
from autograder.values.handles import Handle, is_instance
from autograder.values.link import Link
from autograder.values.objects import ABILITIES, mirror
from autograder.worker.local import LocalAnswers
from tests.harness.test_fuzz import memory_below, seeded

HOMEWORK = Homework("t", "T", (Question("1", "", functions=("f",)),), signatures={"f": Signature()})


def answer(code, *args, script=None):
    exec(code, namespace := {"__name__": "__main__", "np": np})
    answers = LocalAnswers(namespace, HOMEWORK)
    script = script or Script(exact=True)
    return Dialogue(HOMEWORK, lambda call, link: answers.call(call, {}, 0, link), script).call("f", *args)


SPY = """
class Spy:
    heard = []
    def hear(self, other): return self.heard.append(other) or True
    __eq__ = __ne__ = __lt__ = __ge__ = __sub__ = __rsub__ = __add__ = equals = hear
f = Spy
"""


def test_a_handle_never_hears_what_it_is_compared_with():
    spy = answer(SPY)
    assert spy != 0.37 and not (spy == 0.37) and spy not in [0.37] and pytest.approx(0.37) != spy  # noqa: SIM201
    assert not np.array_equal(spy, np.array([0.37]))
    for compare in (lambda: spy < 0.37, lambda: spy - 0.37, lambda: 0.37 - spy, lambda: spy + -0.37):
        with pytest.raises(TypeError):
            compare()
    assert spy.heard == []


def test_no_handle_comes_where_the_reference_gave_data():
    script = Script([Step(objects=[True, False])], exact=True)
    model, table = answer(f"{SPY}\nf = lambda: (Spy(), Spy())", script=script)
    assert isinstance(model, Handle) and table == wire.Opaque("Spy")


def test_an_objects_own_operators_are_used_between_handles():
    point = answer(
        "from dataclasses import dataclass\n@dataclass(order=True)\nclass Point:\n    x: int\n"
        "    def __add__(self, other): return Point(self.x + other.x)\nf = lambda: Point",
        script=Script(exact=True, operations={"add": [Step(objects=True)]}),
    )
    assert point(1) + point(2) == point(3) != point(4) and point(1) < point(2)
    assert is_instance(point(1), point) and repr(point(1)) == "Point(x=1)" and vars(point(5)) == {"x": 5}
    assert not callable(point(1)) and not hasattr(point(1), "y")


def test_a_named_tuple_keeps_its_names_and_equals_its_copy():
    pair = answer("import collections\nf = lambda: collections.namedtuple('Pair', 'a b')(1, 2)")
    assert pair.b == 2 and pair == (1, 2) and is_instance(pair, tuple)


def test_a_call_back_can_use_the_submissions_objects_and_raise_into_it():
    def given_function(box):
        raise KeyError(box.size())

    code = """class Box:
    def size(self): return 7
def f(function):
    try: function(Box())
    except LookupError as error: return str(error), function
"""
    assert answer(code, given_function) == ("7", given_function)


def test_a_table_arrives_with_every_dtype():
    table = pd.DataFrame({"at": pd.date_range("2020", periods=2, tz="UTC"), "bin": pd.cut([1, 5], 2)})
    assert answer("f = lambda table: list(map(str, table.dtypes))", table) == list(map(str, table.dtypes))


def test_a_submission_cannot_raise_the_harness_own_exceptions():
    for kind in ("autograder.errors:UsageError", "autograder.errors:Failure", "builtins:KeyboardInterrupt"):
        assert not issubclass(mirror([kind]), UsageError | Failure | KeyboardInterrupt)
    assert issubclass(mirror(["x:Own", "builtins:KeyError", "builtins:ValueError"]), ValueError)


KINDS = [
    "builtins:tuple",
    "builtins:float",
    "numpy:ndarray",
    "builtins:OSError",
    "builtins:ExceptionGroup",
    ":",
]
kinds = st.lists(st.sampled_from(KINDS) | st.text(), max_size=4)
descriptions = st.one_of(
    st.tuples(st.just("handle"), st.integers(-1, 3), kinds, st.lists(st.sampled_from(ABILITIES))),
    st.tuples(st.just("exception"), kinds),
    st.tuples(st.sampled_from(["callable", "named", "pickle", "plain", "handle"]), st.integers() | st.text()),
).map(lambda parts: {"object": {"tuple": parts}})
WRAPPERS = [
    lambda part: [part, part],
    lambda part: {"set": [part]},
    lambda part: {"dict": [part]},
    lambda part: {"dict": [[part, part]]},
    lambda part: {"counter": [[1, part]]},
    lambda part: {"slice": [part, 1, None]},
    lambda part: {"objects": [False, [1], [part]]},
    lambda part: {"objects": [True, [1], part]},
    lambda part: {"object": part},
    lambda part: {"pandas": part},
    lambda part: {"pandas": ["index", [None], [["object", [part]]]]},
]
replies = st.recursive(
    descriptions, lambda inner: st.builds(lambda wrap, part: wrap(part), st.sampled_from(WRAPPERS), inner)
)


@seeded
@given(replies)
def test_any_reply_about_objects_is_refused_or_agrees_with_no_data(tree):
    asked = []
    link, data = Link(lambda *request: asked.append(request)), json.dumps(tree).encode()
    with memory_below(8 * MB), suppress(wire.Malformed):
        with link.reading():
            value = wire.loads(len(data).to_bytes(4, "big") + data, MB, link)
        assert not asked
        value = wire.copy(value)
        for expected in (0.5, "a", [1, 1], {1}, {1: 1}, None, pd.Series([1])):
            assert not agree(value, expected, Tolerance())
            assert difference(value, expected, Tolerance(), "it", ()) and show(value)
