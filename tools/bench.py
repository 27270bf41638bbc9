"""`make bench`: this autograder beside otter-grader and gradescope-utils, on the same notebook and checks."""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
from sklearn.naive_bayes import BernoulliNB

from autograder.build.notebooks import execute
from autograder.build.zips import write_folder
from autograder.grade.bundle import unpack_bundle
from fixtures import mnist
from reference.naive_bayes import estimate_log_probs, predict
from tools import otter_benchmark, synthetic
from tools.measure import Command, alternate, hide_from_commands, median_ratio
from tools.rivals import for_otter, write_rivals

ROOT = Path(__file__).resolve().parents[1]
DIST, BIN = ROOT / "dist/naive-bayes", Path(sys.executable).parent
NOTEBOOK = synthetic.notebook(synthetic.cells())
CLASS_SIZE = 100
SAMPLE_SIZE = 8
TIMED_IN_KERNEL = """
import json, statistics, timeit
seconds = {q.id: statistics.median(timeit.repeat(lambda: grader.check(q.id), number=1, repeat=5))
           for q in grader._exam.homework.questions}
seconds["export"] = timeit.timeit(grader.export, number=1)
open("seconds.json", "w").write(json.dumps(seconds))
"""


def compare(title: str, jobs: dict[str, Callable[[], float]], rounds: int) -> None:
    times = alternate(list(jobs.values()), rounds)
    print(title)
    for name, column in zip(jobs, times, strict=True):
        ratio = f"{median_ratio(column, times[0]):5.1f}x ours" * (column is not times[0])
        print(f"  {name:20}{statistics.median(column):7.3f} s  {ratio}", flush=True)


def gradescope_root(root: Path, bundle: Path, notebook: bytes) -> Path:
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(root / "source")
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_folder(
        root, {"submission/hw.ipynb": notebook, "submission_metadata.json": b"{}", "results/.keep": b""}
    )
    return root


def ours_on(root: Path, bundle: Path, notebook: bytes) -> Command:
    words = ["env", f"AUTOGRADER_PYTHON={sys.executable}", "bash", "source/run_autograder"]
    return Command(words, gradescope_root(root, bundle, notebook))


def solution() -> bytes:
    return (DIST / "solution.ipynb").read_bytes()


def entangled() -> bytes:
    using_data = synthetic.RIGHT["num_parameters"] + " * len(train_images) // 60_000"
    return synthetic.filled_in(solution(), {**synthetic.RIGHT, "num_parameters": using_data})


def grading(folder: Path, size: int, handout: bytes | None) -> Command:
    folder.mkdir()
    synthetic.write_canvas_zip(folder / "class.zip", handout, size, seed=size)
    words: list[str | Path] = [BIN / "autograder", "grade", DIST / "autograder.zip", "class.zip"]
    return Command(words, folder, partial(shutil.rmtree, folder / "grades", ignore_errors=True))


def against_rivals(scratch: Path, rounds: int) -> None:
    rivals = scratch / "rivals"
    write_rivals(unpack_bundle(DIST / "autograder.zip", scratch / "ours"), rivals)
    write_folder(rivals, {"hw.ipynb": NOTEBOOK, "results/.keep": b""})
    lay_out = partial(gradescope_root, scratch / "otter", rivals / "otter.zip", NOTEBOOK)
    commands = {
        "this autograder": ours_on(scratch / "cold", DIST / "autograder.zip", NOTEBOOK),
        # What otter's run_autograder runs, less the activation of its conda environment.
        "otter-grader": Command(
            [sys.executable, "-c", "from otter.run.run_autograder import main; import os; main(os.getcwd())"],
            lay_out(),
            lay_out,
        ),
        "gradescope-utils": Command(
            [sys.executable, "run_tests.py", "hw.ipynb", "results/results.json"], rivals
        ),
    }
    compare("One submission, cold", {name: command.seconds for name, command in commands.items()}, rounds)
    for name, command in commands.items():
        _, total, own = command.profile()
        score = sum(
            row.get("score", 0)
            for row in json.loads((command.folder / "results/results.json").read_text())["tests"]
        )
        print(f"  {name:20}{total:5.0f} MB at the peak, {own:.0f} MB in its first process; score {score:g}")
    plain = grading(scratch / "plain", CLASS_SIZE, None)._replace(one_core=True)
    handouts = grading(scratch / "handouts", CLASS_SIZE, solution())._replace(one_core=True)
    pinned = {name: command._replace(one_core=True).seconds for name, command in commands.items()}
    pinned["this autograder"] = lambda: plain.seconds() / CLASS_SIZE
    compare(f"A plain class of {CLASS_SIZE} on one core, per submission", pinned, rounds // 2 + 1)
    on_figures(
        scratch, lambda: handouts.seconds() / CLASS_SIZE, commands["otter-grader"], rivals / "otter.zip"
    )

    student = scratch / "student"
    shutil.unpack_archive(DIST / "student.zip", student)
    (student / "naive-bayes.ipynb").write_bytes(NOTEBOOK)
    checkers = {
        "pytest": Command([BIN / "pytest"], student).seconds,
        "otter check": Command([BIN / "otter", "check", "-t", "public", "hw.ipynb"], rivals).seconds,
    }
    compare("A student's public checks", checkers, rounds)


def on_figures(scratch: Path, whole_class: Callable[[], float], otter: Command, its_zip: Path) -> None:
    def otter_on(notebook: bytes) -> float:
        lay_out = partial(gradescope_root, otter.folder, its_zip, for_otter(notebook))
        return otter._replace(prepare=lay_out, one_core=True).seconds()

    # A notebook that exits Python would leave otter without results.
    planted = synthetic.planted_class(solution(), SAMPLE_SIZE, seed=CLASS_SIZE)
    sample = [p.content for p in planted if p.flaws is not None and b"os._exit" not in p.content]
    jobs = {"this autograder": whole_class, "otter-grader": lambda: statistics.fmean(map(otter_on, sample))}
    compare(f"A class of {CLASS_SIZE} handouts with figures, and otter on {len(sample)} of them", jobs, 1)

    write_folder(folder := scratch / "entangled", {f"{n}.ipynb": entangled() for n in range(SAMPLE_SIZE)})
    words: list[str | Path] = [BIN / "autograder", "grade", DIST / "autograder.zip", *folder.glob("*.ipynb")]
    ours = Command(words, folder, partial(shutil.rmtree, folder / "grades", ignore_errors=True), True)
    jobs = {
        "this autograder": lambda: ours.seconds() / SAMPLE_SIZE,
        "otter-grader": partial(otter_on, entangled()),
    }
    compare(f"A class of {SAMPLE_SIZE} whose answers read the notebook's data, so that all is drawn", jobs, 1)


def on_otters_zip(folder: Path, rounds: int) -> None:
    """A synthetic assignment, as `otter generate` wrote it."""
    folder.mkdir()
    otter_benchmark.write(folder, CLASS_SIZE)
    fresh = partial(shutil.rmtree, folder / "grades", ignore_errors=True)
    one = Command([BIN / "autograder", "grade", "autograder.zip", "hw.ipynb"], folder, fresh)
    otter = Command([BIN / "otter", "run", "hw.ipynb"], folder)
    compare(
        "otter's own zip: one submission, cold",
        {"this autograder": one.seconds, "otter run": otter.seconds},
        rounds,
    )
    uploads = sorted(folder.glob("class/*"))
    whole_class = one._replace(words=[*one.words[:-1], *uploads], one_core=True)
    jobs = {
        "this autograder": lambda: whole_class.seconds() / CLASS_SIZE,
        "otter run": otter._replace(one_core=True).seconds,
    }
    compare(f"otter's own zip: a class of {CLASS_SIZE} on one core, per submission", jobs, rounds // 2 + 1)


def against_scikit_learn(rounds: int) -> None:
    (training, labels), (images, _) = mnist.training_set(), mnist.test_set()
    flat, flat_test = (array.reshape(-1, 784).astype(np.float32) for array in (training, images))

    def timed(job: Callable[[], object]) -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    jobs: dict[str, Callable[[], object]] = {
        "the reference": lambda: predict(images, *estimate_log_probs(training, labels)),
        "BernoulliNB": lambda: BernoulliNB(alpha=0.7).fit(flat, labels).predict(flat_test),
    }
    compare("Fit and predict on MNIST", {name: partial(timed, job) for name, job in jobs.items()}, 2 * rounds)


def in_a_notebook(folder: Path) -> None:
    shutil.unpack_archive(DIST / "student.zip", folder)
    shutil.copy(DIST / "solution.ipynb", folder / "naive-bayes.ipynb")
    cells = nbformat.read(DIST / "solution.ipynb", 4).cells[:-1]  # type: ignore[no-untyped-call]
    execute([*cells, nbformat.v4.new_code_cell(TIMED_IN_KERNEL)], folder)  # type: ignore[no-untyped-call]
    seconds = json.loads((folder / "seconds.json").read_text())
    export, whole_mnist = seconds.pop("export"), seconds.pop("3e")
    print(
        f"In a notebook\n  check: at most {max(seconds.values()):.3f} s, and {whole_mnist:.3f} s for 3e"
        f"\n  export: {export:.2f} s"
    )


def the_rest(scratch: Path, sizes: list[int]) -> None:
    large, second = json.loads(solution()), DIST.with_name("generative-models")
    large["cells"][2]["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": ["x" * 45 + "\n"] * 1_000_000}
    ]
    jobs = {
        "the solution notebook": ours_on(scratch / "a", DIST / "autograder.zip", solution()),
        "the same, with every figure": ours_on(scratch / "d", DIST / "autograder.zip", entangled()),
        "a 50 MB notebook": ours_on(scratch / "b", DIST / "autograder.zip", json.dumps(large).encode()),
        "generative-models": ours_on(
            scratch / "c", second / "autograder.zip", (second / "solution.ipynb").read_bytes()
        ),
        "build": Command([BIN / "autograder", "build", "--course", ROOT, "--out", "dist"], scratch),
        "audit": Command([BIN / "autograder", "audit", "--course", ROOT], scratch),
        "audit --mutants": Command([BIN / "autograder", "audit", "--course", ROOT, "--mutants"], scratch),
    }
    print("The rest: seconds, and peak MB of all processes and of the first")
    for name, command in jobs.items():
        _, total, own = command.profile()
        print(f"  {name:28}{command.seconds():8.2f} s{total:6.0f} MB{own:6.0f} MB", flush=True)
    for size in sizes:
        command = grading(scratch / f"class of {size}", size, solution())
        again = command._replace(prepare=lambda: None)
        for name, job in ((f"a class of {size}", command), ("  again: resume and report", again)):
            seconds, total, own = job.profile(interval=0.25)
            print(f"  {name:28}{seconds:8.2f} s{total:6.0f} MB{own:6.0f} MB", flush=True)
        shutil.rmtree(command.folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--classes", type=int, nargs="*", default=[50, 500], metavar="SIZE")
    parser.add_argument("--rivals-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # JupyterLab, which the tests need, brings this along. It would add seconds to each start of otter.
        hide_from_commands("rfc3987_syntax", Path(tempfile.mkdtemp(dir=scratch)))
        against_rivals(Path(scratch), arguments.rounds)
        on_otters_zip(Path(scratch, "otters"), arguments.rounds)
        against_scikit_learn(arguments.rounds)
        if not arguments.rivals_only:
            in_a_notebook(Path(scratch, "notebook"))
            the_rest(Path(scratch), arguments.classes)


if __name__ == "__main__":
    main()
