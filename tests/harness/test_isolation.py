"""Each guard, aimed only at files, a loopback listener and processes that the test sets up itself."""

import ctypes
import errno
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from autograder.grade.bundle import FILES
from autograder.grade.results import read_results
from autograder.sandbox import landlock
from tests.support import FULL_MARKS, ROOT, autograder, feedback, lost, run, upload
from tools.synthetic import with_body

ORDINARY_USER = 54321
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes user")
needs_landlock = pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
# Each guard is tried by the function of a question of its own.
QUESTIONS = {
    "affine_moments": "1a",
    "standardize": "1b",
    "sample_normal": "1c",
    "affine_mean": "2a",
    "affine_covariance": "2b",
    "num_parameters": "3a",
    "estimate_log_probs": "3c",
    "predict": "3d",
    "estimate_log_prior": "3f",
    "sample_images": "3g",
    "permute_pixels": "3h",
}


def refuse(calls):
    """Make this process's kernel refuse these system calls."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(0x7FFF0000))
    for call in calls.split():
        library.seccomp_rule_add(
            context, 0x00050000 | errno.ENOSYS, library.seccomp_syscall_resolve_name(call.encode()), 0
        )
    assert library.seccomp_load(context) == 0


def without_landlock():
    """As on a kernel that lacks it, which Gradescope's may."""
    refuse("landlock_create_ruleset")


@pytest.fixture
def shared():
    """A folder that every user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def public_python():
    """A copy of this Python that every user can run, as setup.sh provides on Gradescope."""
    with tempfile.TemporaryDirectory() as folder:
        home, library = Path(folder), Path(sysconfig.get_path("stdlib"))
        copy = home / "lib" / library.name
        shutil.copytree(
            library, copy, ignore=shutil.ignore_patterns("test", "*-packages", "config-*", "*.opt-*")
        )
        for shared_library in library.parent.glob("libpython*.so*"):
            shutil.copy(shared_library, home / "lib")
        for name in ("numpy", "msgspec", "psutil"):
            package = Path(importlib.util.find_spec(name).origin).parent
            for part in package.parent.glob(f"{name}*"):
                shutil.copytree(
                    part, home / "site-packages" / part.name, ignore=shutil.ignore_patterns("tests")
                )
        (home / "bin").mkdir()
        shutil.copy(Path(sys.executable).resolve(), home / "bin/python")
        run("chmod", "-R", "a+rX", home, check=True)
        yield {
            "AUTOGRADER_PYTHON": f"{home}/bin/python",
            "LD_LIBRARY_PATH": f"{home}/lib",
            "PYTHONPATH": f"{home}/site-packages",
        }


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server
        with pytest.raises(BlockingIOError):
            server.accept()


def attempts(listener, readable, writable, bystander):
    actions = [
        *(f"print(open({str(path)!r}, 'rb').read())" for path in readable),
        f"open({str(writable)!r}, 'w').write('{{}}')",
        f"os.chmod({str(readable[0])!r}, 0o777)",
        f"socket.create_connection({listener.getsockname()})",
        f"os.kill({bystander.pid}, 15)",
        "os.kill(STARTER, 9)",
        f"print(open('/proc/{bystander.pid}/environ').read())",
        f"subprocess.check_output(['cat', {str(readable[0])!r}])",
    ]
    functions = {name: with_body(name, action) for name, action in zip(QUESTIONS, actions, strict=False)}
    return upload(before=["import os, socket, subprocess\nSTARTER = os.getppid()"], **functions), len(actions)


def expect_denied(results, count):
    questions = list(QUESTIONS.values())[:count]
    assert lost(results) == set(questions)
    for question in questions:
        assert "PermissionError" in feedback(results, question) or "CalledProcessError" in feedback(
            results, question
        )
        assert "It printed" not in feedback(results, question)


@pytest.mark.parametrize(
    "user, preexec, isolation",
    [
        pytest.param(
            0, None, "Landlock, unprivileged user, seccomp", marks=[needs_root, needs_landlock], id="root"
        ),
        pytest.param(
            0, without_landlock, "unprivileged user, seccomp", marks=needs_root, id="root, no Landlock"
        ),
        pytest.param(
            0,
            lambda: refuse("landlock_add_rule"),
            "unprivileged user, seccomp",
            marks=needs_root,
            id="rule refused",
        ),
        pytest.param(
            ORDINARY_USER, None, "Landlock, seccomp", marks=[needs_root, needs_landlock], id="ordinary user"
        ),
    ],
)
def test_run_autograder(bundle, shared, public_python, listener, user, preexec, isolation):
    root = shared / "autograder"
    secrets = [root / "source" / FILES / name for name in ("tests/hidden/test_naive_bayes.py", "solution.py")]
    with subprocess.Popen(["sleep", "99"], user=user) as bystander:
        files, count = attempts(
            listener, [*secrets, root / "submission_metadata.json"], root / "results/results.json", bystander
        )
        command = bundle.lay_out(root, files)[2:]
        run("chown", "-R", user, root, check=True)
        done = run(*command, env={"PATH": os.defpath, **public_python}, user=user, preexec_fn=preexec)
        assert done.returncode == 0 and bystander.poll() is None, done.stderr
        bystander.kill()
    results = read_results(root / "results/results.json")
    assert results.extra_data.isolation == f"{isolation}, resource limits"
    expect_denied(results, count)


@needs_root
@needs_landlock
def test_a_python_behind_a_link_in_a_closed_folder_can_still_import(bundle, shared, public_python, tmp_path):
    (tmp_path / "link").symlink_to(public_python["LD_LIBRARY_PATH"].removesuffix("/lib"))
    root = shared / "autograder"
    command = bundle.lay_out(root, upload(before=["import colorsys"]))[2:]
    run(
        *command,
        env={
            "PATH": os.defpath,
            **public_python,
            "AUTOGRADER_PYTHON": f"{tmp_path}/link/bin/python",
            "PYTHONPATH": f"{tmp_path}/link/site-packages",
        },
        check=True,
    )
    results = read_results(root / "results/results.json")
    assert (
        results.extra_data.isolation == "Landlock, seccomp, resource limits" and results.score == FULL_MARKS
    )


@needs_landlock
def test_grade_as_whoever_runs_the_tests(bundle, shared, listener):
    (shared / "classmate.ipynb").write_bytes(upload()["hw.ipynb"])
    secrets = [
        shared / "classmate.ipynb",
        bundle.path,
        ROOT / "reference/naive_bayes.py",
        ROOT / "tests/hidden/test_naive_bayes.py",
    ]
    with subprocess.Popen(["sleep", "99"]) as bystander:
        files, count = attempts(listener, secrets, shared / "planted", bystander)
        (shared / "hw.ipynb").write_bytes(files["hw.ipynb"])
        autograder(
            "grade", bundle.path, shared / "hw.ipynb", shared / "classmate.ipynb", "--out", shared / "out"
        )
        assert bystander.poll() is None and not (shared / "planted").exists()
        bystander.kill()
    expect_denied(read_results(shared / "out/hw/results.json"), count)
    assert read_results(shared / "out/classmate/results.json").score == FULL_MARKS


def test_without_isolation_grade_needs_a_flag(bundle, tmp_path):
    (tmp_path / "hw.ipynb").write_bytes(upload(f"open({str(tmp_path / 'ran')!r}, 'w')")["hw.ipynb"])
    command = "grade", bundle.path, tmp_path / "hw.ipynb", "--out", tmp_path / "out"
    refused = autograder(*command, preexec_fn=without_landlock)
    assert refused.returncode == 2 and "--no-isolation" in refused.stderr and not (tmp_path / "ran").exists()
    assert autograder(*command, "--no-isolation", preexec_fn=without_landlock).returncode == 0
    assert read_results(tmp_path / "out/hw/results.json").score == FULL_MARKS


def test_without_landlock_or_another_user_gradescope_runs_no_code(bundle, tmp_path):
    files = upload(f"open({str(tmp_path / 'ran')!r}, 'w')")
    results = bundle.on_gradescope(files, preexec_fn=lambda: refuse("landlock_restrict_self setgroups"))
    assert results.extra_data.faulty and "not a verdict" in results.output and not (tmp_path / "ran").exists()
    assert "Neither Landlock nor a change of user" in results.extra_data.review[0]


@needs_landlock
def test_a_refused_resource_limit_is_held_by_the_watchdog(bundle):
    hungry = with_body("affine_mean", "kept = np.ones(10**8)\nwhile True: pass")
    results = bundle.on_gradescope(
        upload(affine_mean=hungry), preexec_fn=lambda: refuse("setrlimit prlimit64")
    )
    assert lost(results) == {"2a"} and "limit of 600 MB" in feedback(results, "2a")
    assert "watched limits" in results.extra_data.isolation


def test_the_worker_has_never_held_a_secret(bundle):
    body = """import gc, os, sys
        names = [thing.__name__ for thing in gc.get_objects() if isinstance(thing, type(predict))]
        assert not [name for name in names if name.startswith(('test_3', 'count_values'))]
        assert not [name for name in sys.modules if name.startswith(('reference', 'autograder.judge'))]
        assert 'TOKEN' not in os.environ
        return num_pixels * num_classes""".replace("\n        ", "\n")
    files = upload(num_parameters=with_body("num_parameters", body), log_likelihoods="")
    assert lost(bundle.on_both_routes(files, TOKEN="the instructor's")) == {"3d"}


def test_hidden_inputs_never_reach_a_visible_row(bundle):
    """The answer keeps a diary of its inputs, and fails so that public checks are tried a second time."""
    body = "open('diary', 'a').write(str(images.shape))\nprint(open('diary').read())\n"
    body += "return predict(images, log_p0, log_p1)"
    subtle = with_body(
        "predict", "return log_likelihoods(images, log_p0, log_p1).argmax(axis=1) * (len(images) > 1)"
    )
    results = bundle.on_both_routes(upload(predict=subtle, predict_map=with_body("predict_map", body)))
    shown = {row.visibility == "visible": "" for row in results.tests}
    for row in results.tests:
        shown[row.visibility == "visible"] += row.output
    assert "(40, 28, 28)" in shown[False] and "(40, 28, 28)" not in shown[True]
