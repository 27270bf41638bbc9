"""There is always a results.json, and nothing of a submission outlives its grading."""

import json
import os
import subprocess
import sys
import zipfile
from contextlib import suppress

import psutil
import pytest

from autograder.build.zips import write_folder
from autograder.grade.results import read_results
from autograder.homework import MB
from tests.support import FULL_MARKS, autograder, feedback, lost, run, upload, wait_until
from tools.synthetic import with_body


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] * process.cwd().startswith(str(folder))
    return found


def test_a_killed_run_has_written_what_was_earned_and_leaves_nothing(bundle, tmp_path):
    files = upload(permute_pixels=with_body("permute_pixels", "open('started', 'w')\nwhile True: pass"))
    command, temporary = bundle.lay_out(tmp_path / "root", files), tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(temporary)}) as grading:
        wait_until(lambda: list(temporary.glob("*/*/started")))
        wait_until(lambda: json.loads((tmp_path / "root/results/results.json").read_text())["score"] == 28)
        grading.kill()
    results = read_results(tmp_path / "root/results/results.json")
    assert results.score == 28 and not results.extra_data.finished  # every public point but those of 3h
    wait_until(lambda: not os.listdir(temporary) and not processes_in(temporary))


def test_the_whole_runs_limit_keeps_what_was_earned(bundle, tmp_path):
    short = bundle.changed(tmp_path, limits={"run_seconds": 5})
    results = short.grade(upload(permute_pixels=with_body("permute_pixels", "while True: pass")))
    assert results.score == FULL_MARKS - 4 and "whole run" in feedback(results, "3h")


def test_processes_started_by_an_answer_are_gone_afterwards(bundle, tmp_path):
    body = "import os, time\nif os.fork() == 0:\n    os.fork()\n    time.sleep(999)\nreturn A @ (mean + c)"
    files = upload(affine_mean=with_body("affine_mean", body))
    results = bundle.on_gradescope(files, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert results.score == FULL_MARKS
    assert not processes_in(tmp_path) and not os.listdir(tmp_path)


BURN = """import threading, time
def burn():
    end = time.thread_time() + 0.6
    while time.thread_time() < end: pass
"""


@pytest.fixture
def busy_core(request):
    """Options for a command that then shares one core with so many others."""
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    spin = [sys.executable, "-c", "while True: pass"]
    hogs = [subprocess.Popen(spin, start_new_session=True, **one_core) for _ in range(request.param)]
    yield one_core
    for hog in hogs:
        hog.kill()
        hog.wait()


@pytest.mark.parametrize("busy_core", [2], indirect=True)
def test_a_busy_machine_changes_no_score(bundle, tmp_path, busy_core):
    """Each answer needs 0.6 s of the 1 s allowed: one itself, and one in a thread that it waits for."""
    itself = "if num_pixels == 5: burn()\nreturn num_pixels * num_classes"
    threaded = "if A.shape == (2, 3):\n    t = threading.Thread(target=burn)\n    t.start()\n    t.join()\n"
    answers = {
        "num_parameters": with_body("num_parameters", itself),
        "affine_mean": with_body("affine_mean", f"{threaded}return A @ (mean + c)"),
    }
    strict = bundle.changed(tmp_path, limits={"call_seconds": 1})
    assert strict.on_gradescope(upload(BURN, **answers), **busy_core).score == FULL_MARKS


@pytest.mark.parametrize("busy_core", [5], indirect=True)
def test_a_run_that_the_machine_starves_is_the_autograders_fault(bundle, tmp_path, busy_core):
    heavy = with_body("num_parameters", "for _ in range(9): burn()\nreturn num_pixels * num_classes")
    short = bundle.changed(tmp_path, limits={"run_seconds": 5})
    assert short.on_gradescope(upload(BURN, num_parameters=heavy), **busy_core).extra_data.faulty


def test_waiting_for_a_stand_in_is_not_charged(bundle, tmp_path):
    def slow_solution(source):
        return source.replace(
            b"    return num_pixels * num_classes", b"    __import__('time').sleep(1.5)\n    return 1"
        )

    strict = bundle.changed(tmp_path, files={"solution.py": slow_solution}, limits={"call_seconds": 1})
    asking = "return np.log(np.bincount(labels) / len(labels)) * (len(labels) < 99 or num_parameters(1, 1))"
    files = upload(num_parameters="", estimate_log_prior=with_body("estimate_log_prior", asking))
    results = strict.on_gradescope(files)
    assert lost(results) == {"3a"} and "correct num_parameters" in feedback(results, "3f")


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a small disk")
@pytest.mark.parametrize("stage, spare_mb", [("upload", 1), ("handout's files", 1), ("worker's own", 5)])
def test_a_full_disk_is_the_autograders_fault_and_is_graded_again(bundle, tmp_path, stage, spare_mb):
    cell = "np.save('table', np.ones(800_000))\nONE = np.load('table.npy')[0]"
    files = upload(cell, num_parameters=with_body("num_parameters", "return num_pixels * num_classes * ONE"))
    write_folder(tmp_path / "hw", {**files, "data.bin": bytes(3 * MB * (stage == "upload"))})
    (tmp_path / "small").mkdir()
    with zipfile.ZipFile(bundle.path) as archive:
        size = sum(member.file_size + 4096 for member in archive.infolist()) + spare_mb * MB
    mounting = f'mount -t tmpfs -o size={size} none small && TMPDIR=$PWD/small exec "$@"'
    command = [sys.executable, "-m", "autograder", "grade", bundle.path, "hw"]
    done = run("unshare", "--mount", "sh", "-c", mounting, "sh", *command, cwd=tmp_path)
    results = read_results(tmp_path / "grades/hw/results.json")
    assert done.returncode == 1 and results.extra_data.faulty and results.score < FULL_MARKS
    assert "not a verdict" in results.output and "Upload it again" not in results.output
    assert "hw: 116 / 100\nGraded 1." in run(*command, cwd=tmp_path).stdout


def test_a_bug_in_a_check_is_the_autograders_fault(bundle, tmp_path):
    def break_a_check(source):
        return source.replace(b"student.num_parameters(784, 10)", b"student.num_parameters(secret_name, 10)")

    buggy = bundle.changed(tmp_path, files={"tests/hidden/test_naive_bayes.py": break_a_check})
    results = buggy.on_both_routes(upload())
    assert lost(results) == {"3a"} and results.extra_data.faulty
    assert "not a verdict on your answer" in feedback(results, "3a") and "secret_name" not in feedback(
        results, "3a"
    )
    assert any("secret_name" in (row.extra_data.fault or "") for row in results.tests)
    (tmp_path / "hw.ipynb").write_bytes(upload()["hw.ipynb"])
    assert autograder("grade", buggy.path, tmp_path / "hw.ipynb", "--out", tmp_path / "out").returncode == 1


@pytest.mark.parametrize("file", ["autograder/judge/engine.py", "tests/hidden/test_naive_bayes.py"])
def test_a_harness_that_cannot_start_still_leaves_results(bundle, tmp_path, file):
    broken = bundle.changed(tmp_path, files={file: lambda source: b"1 / 0"})
    done = run(*broken.lay_out(tmp_path / "root", upload()))
    assert "ZeroDivisionError" in done.stderr
    assert "not a verdict on your work" in (tmp_path / "root/results/results.json").read_text()
