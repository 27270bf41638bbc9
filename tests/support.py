"""Drive the product as its users do: through its commands and its zips."""

import atexit
import io
import json
import os
import py_compile
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

import nbformat

from autograder.build.notebooks import execute
from autograder.build.zips import write_folder
from autograder.grade.bundle import FILES, unpack_bundle
from autograder.grade.examiner import open_examiner
from autograder.grade.results import read_results
from autograder.sandbox.isolation import admit_on_gradescope
from autograder.sandbox.launcher import open_launcher
from tools import synthetic

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
FULL_MARKS = 116


def run(*command, **options):
    options.setdefault("timeout", 600)
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def autograder(*arguments, **options):
    return run(sys.executable, "-m", "autograder", *arguments, **options)


def with_otter(bundle, folder, notebook):
    """The results.json of `otter run`."""
    write_folder(folder, {"hw.ipynb": notebook})
    done = run(BIN / "otter", "run", "-a", bundle, "hw.ipynb", cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "results.json").read_text())


def unzip(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    for harness in filter(Path.exists, (folder / "autograder", folder / FILES / "autograder")):
        for source in harness.rglob("*.py"):  # as setup.sh does, but from what was compiled once
            (cached := Path(cache_from_source(source))).parent.mkdir(exist_ok=True)
            cached.write_bytes(_bytecode(source.read_bytes()))
    return folder


@cache
def _bytecode(source):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "module.py")).write_bytes(source)
        checked = py_compile.PycInvalidationMode.CHECKED_HASH
        return Path(py_compile.compile(path, f"{path}c", invalidation_mode=checked)).read_bytes()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def upload(*extra_cells, before=(), **changed):
    """The right answers, with some functions changed and some cells added."""
    return {"hw.ipynb": synthetic.notebook([*before, *synthetic.cells(**changed), *extra_cells])}


def lost(results):
    """The questions in which points were lost."""
    return {row.extra_data.question for row in results.final_rows() if row.status == "failed"}


def feedback(results, question):
    return "\n".join(row.output for row in results.tests if row.extra_data.question == question)


class Bundle:
    def __init__(self, path):
        self.path = path

    def changed(self, folder, files=None, **settings):
        """A copy with other settings or files, which is quicker than building again."""
        with zipfile.ZipFile(self.path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        homework = json.loads(members[f"{FILES}/homework.json"])
        for key, value in settings.items():
            homework[key] = {**homework[key], **value} if isinstance(value, dict) else value
        members[f"{FILES}/homework.json"] = json.dumps(homework)
        for name, change in (files or {}).items():
            members[f"{FILES}/{name}"] = change(members[f"{FILES}/{name}"])
        (folder / "autograder.zip").write_bytes(zipped(members, zipfile.ZIP_STORED))
        return Bundle(folder / "autograder.zip")

    def lay_out(self, root, files, metadata=None):
        """As Gradescope does. Returns the command that grades."""
        unzip(self.path, root / "source")
        (root / "submission").mkdir()
        write_folder(root / "submission", files)
        (root / "run_autograder").write_bytes((root / "source/run_autograder").read_bytes())
        (root / "submission_metadata.json").write_text(json.dumps(metadata or {}))
        return ["env", f"AUTOGRADER_PYTHON={sys.executable}", "bash", str(root / "run_autograder")]

    def on_gradescope(self, files, metadata=None, **options):
        with tempfile.TemporaryDirectory() as root:
            done = run(*self.lay_out(Path(root), files, metadata), **options)
            assert done.returncode == 0, done.stderr
            return read_results(Path(root, "results/results.json"))

    def with_grade(self, files, **options):
        with tempfile.TemporaryDirectory() as root:
            Path(root, "upload").mkdir()
            write_folder(Path(root, "upload"), files)
            done = autograder("grade", self.path, Path(root, "upload"), "--out", Path(root, "out"), **options)
            assert "Traceback" not in done.stderr and done.returncode < 2, done.stderr
            return read_results(Path(root, "out/upload/results.json"))

    def grade(self, files):
        """As one more upload of a class: by the engine of both routes, whose fork server is warm."""
        with tempfile.TemporaryDirectory() as upload:
            write_folder(Path(upload), files)
            return _examiner(self.path).grade({"upload": Path(upload)})

    def on_both_routes(self, files, **environment):
        """Through run_autograder and `autograder grade`, which must agree and leave no file behind."""
        with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor() as pool:
            env = {**os.environ, **environment, "TMPDIR": temporary}
            runs = [pool.submit(way, files, env=env) for way in (self.on_gradescope, self.with_grade)]
            first, second = (done.result() for done in runs)
            assert not os.listdir(temporary)
        assert [row.status for row in first.tests] == [row.status for row in second.tests]
        assert first.output == second.output
        return first


@cache
def _launcher():
    atexit.register((launcher := open_launcher()).close)
    return launcher


@cache
def _examiner(bundle):
    return open_examiner(unpack_bundle(bundle, _launcher().new_folder()), _launcher(), admit_on_gradescope)


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def run_in_kernel(folder, content, *more_cells, saved_as="naive-bayes.ipynb"):
    """Save a notebook, run it with more cells in a real kernel, and return each cell's outputs as text."""
    (folder / saved_as).write_bytes(content)
    document = nbformat.reads(content.decode(), 4)
    document.cells += map(nbformat.v4.new_code_cell, more_cells)
    execute(document.cells, folder)
    return [
        "".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in cell.outputs)
        for cell in document.cells
        if cell.cell_type == "code"
    ]
