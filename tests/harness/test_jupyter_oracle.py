"""No check fails unless it also fails after Run All in a real kernel. NOTEBOOKS sets how many are tried."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

from autograder.build.notebooks import execute
from autograder.build.zips import write_folder
from autograder.grade.bundle import unpack_bundle
from autograder.grade.results import read_results
from tests.messes import FORMULAS, SOURCES_OF_ONE, cells_for, messy_notebook
from tests.support import autograder, unzip
from tools.synthetic import IMPORTS, RIGHT, cells, notebook

FIRST_SEED, NOTEBOOKS = int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("NOTEBOOKS", 6))
# Each check once, on the kernel's own globals: no second try, and no stand-in.
VERDICTS = """
def verdicts(namespace):
    import json, pathlib
    from autograder.judge.exam import Exam
    from autograder.judge.dialogue import Dialogue
    from autograder.judge.running import run_check
    from autograder.judge.student import Student
    from autograder.worker.local import LocalAnswers
    exam = Exam.load(pathlib.Path({bundle!r}))
    answers, kinds = LocalAnswers(namespace, exam.homework), {{}}
    for check in exam.checks:
        ask = lambda call, link: answers.call(call, {{}}, 0, link)
        problem = run_check(check, Student(Dialogue(exam.homework, ask, exam.script(check)), answers.code))
        kinds[check.number] = problem.kind if problem else "passed"
    pathlib.Path({out!r}).write_text(json.dumps(kinds))
verdicts(globals())
"""


@pytest.fixture
def both_ways(dist, bundle, tmp_path):
    """For each upload: how each check went in the kernel, and the rows that `grade` gave."""
    unpacked = str(unpack_bundle(bundle.path, tmp_path / "bundle"))

    def in_kernel(name, files):
        folder = unzip(dist / "naive-bayes/student.zip", tmp_path / "kernels" / name)
        write_folder(folder, files)
        code = [cell.source for cell in nbformat.reads(files["hw.ipynb"].decode(), 4).cells]
        tolerant = [
            nbformat.v4.new_code_cell(source, metadata={"tags": ["raises-exception"]}) for source in code
        ]
        last = nbformat.v4.new_code_cell(VERDICTS.format(bundle=unpacked, out=str(folder / "verdicts")))
        execute([*tolerant, last], folder)
        # A note may blame a cell only if that cell fails in Jupyter too.
        failing = {
            n for n, cell in enumerate(tolerant, 1) if re.search("'ename'|UsageError", str(cell.outputs))
        }
        notes = read_results(tmp_path / "out" / name / "results.json").output
        blamed = set(
            map(int, re.findall(r"(?m)^cell (\d+), line .*\n  (?:This raised|Python cannot)", notes))
        )
        assert blamed <= failing, (name, notes)
        return json.loads((folder / "verdicts").read_text())

    def run(uploads):
        for name, files in uploads.items():
            write_folder(tmp_path / "uploads" / name, files)
        done = autograder(
            "grade", bundle.path, *(tmp_path / "uploads").iterdir(), "--out", tmp_path / "out", timeout=9000
        )
        assert done.returncode == 0, done.stderr
        with ThreadPoolExecutor(2) as pool:
            oracles = pool.map(in_kernel, uploads, uploads.values())
        rows = (read_results(tmp_path / "out" / name / "results.json").final_rows() for name in uploads)
        return dict(zip(uploads, zip(oracles, rows, strict=True), strict=True))

    return run


def lost_only_here(oracle, rows):
    return [
        (row.number, row.output) for row in rows if row.status == "failed" and oracle[row.number] == "passed"
    ]


def test_generated_notebooks(both_ways, solution):
    seeds = range(FIRST_SEED, FIRST_SEED + NOTEBOOKS)
    graded = both_ways({f"seed-{seed}": {"hw.ipynb": messy_notebook(seed, solution)} for seed in seeds})
    assert {name: lost for name, pair in graded.items() if (lost := lost_only_here(*pair))} == {}
    kinds = [kind for oracle, _ in graded.values() for kind in oracle.values()]
    assert 0.6 < kinds.count("passed") / len(kinds) < 1


def test_each_kind_of_mess_gets_jupyters_verdict(both_ways):
    """Here nothing needs a rescue but one kind, so a wrong answer must lose its points as well."""
    kinds, uploads = list(SOURCES_OF_ONE), {}
    for start in range(0, len(kinds), len(FORMULAS)):
        batch = dict(zip(FORMULAS, kinds[start:], strict=False))
        messes = [
            cell for name, kind in batch.items() for cell in cells_for(name, kind, f"_{kinds.index(kind)}")
        ]
        others = [source for name, source in RIGHT.items() if name not in batch]
        uploads[f"from-{start}"] = {"hw.ipynb": notebook([IMPORTS, *others, *messes])}
    verdicts = {}
    for name, (oracle, rows) in both_ways(uploads).items():
        first_rows = [row for row in rows if row.number in ("2a.1", "2b.1", "3a.1", "3f.1")]
        for kind, row in zip(kinds[int(name[5:]) :], first_rows, strict=False):
            verdicts[kind] = oracle[row.number], row.status
    expected = dict.fromkeys(kinds, ("passed", "passed")) | dict.fromkeys(kinds[-4:], ("wrong", "failed"))
    assert verdicts == expected | {"only below an error": ("undefined", "passed")}


def test_helpers_that_come_with_the_notebook(both_ways):
    def running(line, **files):
        return {"hw.ipynb": notebook([line, *cells(affine_mean="")]), **files}

    code = RIGHT["affine_mean"]
    uploads = {
        "script": running("%run helpers", **{"helpers.py": code.encode()}),
        "path": running(
            "import sys\nsys.path.append('lib')\nfrom helpers import *", **{"lib/helpers.py": code.encode()}
        ),
        "lazy": running("lazy from helpers import affine_mean", **{"helpers.py": code.encode()}),
        "folder": running("%cd lib\nfrom helpers import affine_mean", **{"lib/helpers.py": code.encode()}),
    }
    for oracle, rows in both_ways(uploads).values():
        assert set(oracle.values()) == {row.status for row in rows} == {"passed"}
