"""Whatever bytes come, the judge gets a value or a clean refusal, in bounded memory."""

import json
import tempfile
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec.structs import replace

from autograder.build.assignment import Assignment
from autograder.classroom.answers_html import answers_html
from autograder.classroom.upload_grader import IMPORTED
from autograder.errors import Failure, Refusal
from autograder.homework import MB, Question
from autograder.judge import frequency
from autograder.judge.code_slips import last_definition
from autograder.read.markup import from_markdown
from autograder.read.maths import Maths
from autograder.read.submission import choose
from autograder.read.upload import stage
from autograder.values import compare, wire
from autograder.values.forms import conform
from autograder.values.messages import Code
from autograder.worker.statements import read_cell
from fixtures import inputs
from tests.support import ROOT, upload, zipped
from tools.synthetic import RIGHT

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
HOMEWORK = Assignment(ROOT, "naive-bayes").homework
CROSSING = Question("9", "A variable", variables=("crossing",))
NOTEBOOK = upload()["hw.ipynb"]

numeric_arrays = arrays.arrays(
    st.sampled_from(sorted(wire.DTYPES)), arrays.array_shapes(min_dims=0, min_side=0)
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
values = st.recursive(
    scalars | numeric_arrays,
    lambda v: st.lists(v) | st.lists(v).map(tuple) | st.dictionaries(st.text(), v),
    max_leaves=8,
)
WORDS = [
    "array",
    "bits",
    "tuple",
    "dict",
    "rng",
    "opaque",
    "<f8",
    "|O",
    "cells",
    "cell_type",
    "code",
    "source",
    "outputs",
    "data",
]
trees = st.recursive(
    scalars | st.sampled_from([*WORDS, 2**62, -1]),
    lambda tree: st.lists(tree, max_size=3) | st.dictionaries(st.sampled_from(WORDS), tree, max_size=3),
    max_leaves=12,
)


@st.composite
def damaged(draw, originals):
    data = bytearray(draw(originals))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(data)


def framed(tree):
    data = json.dumps(tree).encode()
    return len(data).to_bytes(4, "big") + data + bytes(64)


@contextmanager
def memory_below(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@seeded
@given(values)
def test_plain_data_survives_the_wire(value):
    assert wire.dumps(wire.loads(wire.dumps(value))) == wire.dumps(value)


def test_large_binary_arrays_travel_packed():
    bits = inputs.bits(0, 1001, 523).T
    data = wire.dumps(bits)
    assert len(data) < bits.size / 7
    assert wire.loads(data).dtype == np.uint8 and (wire.loads(data) == bits).all()
    with pytest.raises(wire.TooLarge):
        wire.loads(data, bits.size - 1)


@seeded
@given(st.binary() | damaged(values.map(wire.dumps)) | trees.map(framed))
def test_any_reply_is_judged_or_refused(data):
    with memory_below(8 * MB), suppress(wire.Malformed, EOFError):
        value = wire.loads(data, MB)
        for form in (
            ["real", ()],
            ["whole", (2,)],
            ["text", (1,)],
            (["real", (1, 1)], ["whole", ()]),
            {"a": ["real", ()]},
        ):
            with suppress(Failure):
                result = conform(value, form)
                assert compare.agree(result, result, compare.Tolerance())


@pytest.mark.parametrize(
    "tree",
    [
        {"array": ["<f8", [10**6, 10**6]]},
        {"array": ["<f8", [10**12, 0]]},
        {"array": ["|O", [1]]},
        [{"rng": 1}] * 1000,
        "x" * 2 * MB,
    ],
    ids=["huge", "empty but endless", "objects", "many generators", "long"],
)
def test_costly_replies_are_refused_before_they_cost(tree):
    data = framed(tree)
    with memory_below(4 * MB), pytest.raises(wire.Malformed):
        wire.loads(data, MB)


cell_trees = st.fixed_dictionaries(
    {"cell_type": st.sampled_from(["code", "markdown"]), "source": st.text() | trees},
    optional={"id": st.just("1c-figure-1") | trees, "outputs": trees, "attachments": trees},
)
notebooks = (trees | st.fixed_dictionaries({"cells": st.lists(cell_trees, max_size=3)})).map(
    lambda t: json.dumps(t).encode()
)
files = st.one_of(
    st.tuples(st.just("hw.ipynb"), st.binary() | damaged(st.just(NOTEBOOK)) | notebooks),
    st.tuples(st.just("hw.py"), st.binary() | st.text().map(str.encode)),
    st.tuples(st.just("hw.zip"), damaged(st.just(zipped({"a/hw.ipynb": NOTEBOOK[:60], "b.py": "x"})))),
    st.tuples(st.just("hw.zip"), st.dictionaries(st.text("./\\ab:", min_size=1), st.just(b"")).map(zipped)),
)


@settings(seeded, max_examples=600)
@given(files)
def test_any_upload_is_read_or_refused(file):
    with tempfile.TemporaryDirectory() as scratch, memory_below(8 * MB):
        source, folder = Path(scratch, file[0]), Path(scratch, "staged")
        source.write_bytes(file[1])
        folder.mkdir()
        with suppress(Refusal):
            submission = choose(folder, stage({source.name: source}, folder, HOMEWORK.limits), HOMEWORK)
            json.dumps(answers_html(submission, HOMEWORK), ensure_ascii=False).encode()
        assert set(Path(scratch).iterdir()) == {source, folder}


@pytest.mark.parametrize(
    "start, unit", [("import ", "a"), ("", "# "), ("", "@\n"), ("", "crossing "), ("", "def a():1\n")]
)
def test_long_runs_of_one_thing_are_read(start, unit, tmp_path):
    """A pattern that tried each start again would take hours on these."""
    code = {"id": "1a-stub-1", "cell_type": "code", "source": start + unit * (600_000 // len(unit)) + "!"}
    (tmp_path / "hw.ipynb").write_text(json.dumps({"cells": [code]}))
    submission = choose(tmp_path, ["hw.ipynb"], replace(HOMEWORK, questions=(*HOMEWORK.questions, CROSSING)))
    assert not submission.attempted and "Blank" in answers_html(submission, HOMEWORK)["1a"]
    assert not IMPORTED.findall(code["source"]) and not last_definition(Code(submission.cells), "predict")


@seeded
@given(
    damaged(st.just("\n".join(RIGHT.values()).encode()))
    | st.text("def x():\n\t%!?'\"\\[]@=#").map(str.encode)
)
@pytest.mark.filterwarnings("ignore")
def test_any_cell_is_compiled_or_has_its_error_named(data):
    for statement in read_cell(1, "cell 1", data.decode(errors="replace")):
        assert bool(statement.code) != bool(statement.error) and statement.place.startswith("cell 1, line")


@seeded
@given(
    st.lists(
        st.sampled_from(
            [*"$ {}^_&<>[]()\n*`|x!", "$$", r"\frac", r"\text", r"\begin{align}", "<script>", "\\\\"]
        )
    ).map("".join)
)
def test_any_markdown_becomes_inert_html(text):
    assert "<script" not in ElementTree.tostring(from_markdown(text, Maths()), "unicode", "html")


@pytest.mark.parametrize(
    "latex", ["{" * 4000, r"\sqrt" * 1900, r"\left(" * 1500, "x^" * 4000, r"\sqrt[" * 1500, r"\frac a" * 1400]
)
def test_deep_maths_is_shown_as_typed(latex):
    assert from_markdown(f"${latex}$", Maths()).findtext(".//code") == f"${latex}$"


@pytest.mark.parametrize("trials, chance", [(20, 0.5), (200, 0.1), (60_000, 0.002), (10_000, 0.84)])
def test_the_exact_chance_of_failing_a_right_answer_is_below_the_bound(trials, chance):
    from scipy.stats import binom

    counts = np.arange(trials + 1)
    fails = [frequency.surprise(np.array(count / trials), np.array(chance), trials) > 1 for count in counts]
    assert binom.pmf(counts[fails], trials, chance).sum() < frequency.ALPHA
    assert any(fails) == (trials > 20)
