"""There is always a results.json, and nothing of a submission outlives its grading."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from autograder.grade.results import read_results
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
    short = bundle.changed(tmp_path, limits={"run_seconds": 8})
    results = short.on_gradescope(upload(permute_pixels=with_body("permute_pixels", "while True: pass")))
    assert results.score == 28 and "whole run" in feedback(results, "3h")


def test_processes_started_by_an_answer_are_gone_afterwards(bundle, tmp_path):
    body = "import os, time\nif os.fork() == 0:\n    os.fork()\n    time.sleep(999)\nreturn A @ (mean + c)"
    files = upload(affine_mean=with_body("affine_mean", body))
    results = bundle.on_gradescope(files, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert results.score == FULL_MARKS
    assert not processes_in(tmp_path) and not os.listdir(tmp_path)


def test_a_busy_machine_changes_no_score(bundle, tmp_path):
    """The answer needs 0.6 s of the 1 s allowed, and gets a sixth of one core."""
    body = "import time\nend = time.process_time() + 0.6 * (num_pixels == 5)\n"
    body += "while time.process_time() < end: pass"
    files = upload(num_parameters=with_body("num_parameters", f"{body}\nreturn num_pixels * num_classes"))
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True, **one_core)
        for _ in range(5)
    ]
    try:
        assert (
            bundle.changed(tmp_path, limits={"call_seconds": 1}).on_gradescope(files, **one_core).score
            == FULL_MARKS
        )
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def test_a_bug_in_a_check_is_the_autograders_fault(bundle, tmp_path):
    def break_a_check(source):
        return source.replace(b"student.num_parameters(784, 10)", b"student.num_parameters(secret_name, 10)")

    buggy = bundle.changed(tmp_path, files={"tests/hidden/test_naive_bayes.py": break_a_check})
    results = buggy.grade(upload())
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
