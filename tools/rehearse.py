"""`make rehearse`: Gradescope's steps in a minimal Debian root, under its default limits. Needs root.

The zip's own setup.sh and run_autograder run in a chroot, in a control group with 768 MB and half a CPU.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from autograder.build.zips import PREFIX, write_folder
from autograder.grade.results import read_results
from autograder.homework import MB
from tools import synthetic

DIST = Path(__file__).resolve().parents[1] / "dist"
CGROUPS = Path("/sys/fs/cgroup")
MEMORY_BYTES, CPU_PERIOD, RUN_SECONDS = 768 * MB, 100_000, 600
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# How this machine reaches its package sources, which the new root needs too.
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf", "/etc/ssl/certs/ca-certificates.crt")
OTTER_PACKAGES = ("otter-grader[grading,plugins]==7.0.0", "numpy", "matplotlib")


def submissions() -> Iterator[tuple[str, bytes, float]]:
    """Each with the score that it must get."""
    copying = synthetic.RIGHT["estimate_log_probs"].replace(
        "    n = ", "    images = images.astype(float)\n    n = "
    )
    looping = {name: synthetic.with_body(name, "while True: pass") for name in synthetic.RIGHT}
    hungry = synthetic.with_body("affine_mean", "kept = []\nwhile True: kept.append(np.ones(10**7))")
    plotting = synthetic.with_body("affine_mean", "plt.plot(mean)\nplt.show()\nreturn A @ (mean + c)")
    yield "the solution", (DIST / "naive-bayes/solution.ipynb").read_bytes(), 116
    with zipfile.ZipFile(DIST / "naive-bayes/student.zip") as handout:
        yield "the blank notebook", handout.read("naive-bayes.ipynb"), 0
    yield "an answer that plots", synthetic.notebook(synthetic.cells(affine_mean=plotting)), 116
    yield "a float64 copy of MNIST", synthetic.notebook(synthetic.cells(estimate_log_probs=copying)), 116
    twice = copying.replace("    n = ", "    dark = 1 - images\n    n = ")
    yield "two such copies", synthetic.notebook(synthetic.cells(estimate_log_probs=twice)), 116
    magics = ["%%writefile one.py\nONE = 1", "%run one\n%cd .", "import pandas\nONE = 3"]
    using = synthetic.RIGHT["num_parameters"] + " * ONE"
    yield (
        "magics, and another package",
        synthetic.notebook([*magics, *synthetic.cells(num_parameters=using)]),
        116,
    )
    yield "an answer that eats memory", synthetic.notebook(synthetic.cells(affine_mean=hungry)), 108
    yield "per-pixel loops", synthetic.notebook(synthetic.cells(**synthetic.LOOPS)), 116
    yield "everything loops", synthetic.notebook([*synthetic.cells(**looping), *["while True: pass"] * 6]), 0


@contextmanager
def debian_root() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        # Gradescope's base image has these too.
        base = "--include=python3-pip,ca-certificates"
        subprocess.run(
            ["debootstrap", "--variant=minbase", base, "bookworm", root],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        for path in filter(os.path.exists, NETWORK_FILES):
            subprocess.run(["cp", "--recursive", "--dereference", "--parents", path, root], check=True)
        yield root


def in_root(root: Path, script: str, groups: tuple[Path, ...] = (), timeout: float | None = None) -> float:
    """Returns the seconds taken. The mount lives in a namespace of its own, and ends with the command."""

    def join_groups() -> None:
        for group in groups:
            (group / "cgroup.procs").write_text("0")

    network = {
        name: value for name, value in os.environ.items() if name.lower().endswith(("_proxy", "_index_url"))
    }
    command = [
        "unshare",
        "--mount",
        "chroot",
        str(root),
        "bash",
        "-ec",
        f"mount -t proc proc /proc; {script}",
    ]
    started = time.monotonic()
    subprocess.run(
        command,
        env={"PATH": PATH, "HOME": "/root", **network},
        preexec_fn=join_groups,
        timeout=timeout,
        check=True,
    )
    return time.monotonic() - started


@contextmanager
def gradescope_limits() -> Iterator[tuple[tuple[Path, ...], Path]]:
    """New control groups, and the file that holds their peak memory."""
    name = f"autograder-rehearsal-{os.getpid()}"
    if (CGROUPS / "cgroup.controllers").exists():
        memory = cpu = CGROUPS / name
        settings = {
            memory / "memory.max": f"{MEMORY_BYTES}",
            cpu / "cpu.max": f"{CPU_PERIOD // 2} {CPU_PERIOD}",
        }
        peak = memory / "memory.peak"
    else:
        own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
        memory, cpu = (_own_group(controller, own) / name for controller in ("memory", "cpu"))
        settings = {
            memory / "memory.limit_in_bytes": f"{MEMORY_BYTES}",
            cpu / "cpu.cfs_quota_us": f"{CPU_PERIOD // 2}",
        }
        peak = memory / "memory.max_usage_in_bytes"
    with ExitStack() as stack:
        for group in {memory, cpu}:
            group.mkdir()
            stack.callback(group.rmdir)
        for file, value in settings.items():
            file.write_text(value)
        yield (memory, cpu), peak


def _own_group(controller: str, own: dict[str, str]) -> Path:
    """A group made below this process's own keeps the limits that are already in force."""
    path = next(path for names, path in own.items() if controller in names.split(","))
    below = CGROUPS / controller / path.lstrip("/")
    return below if below.exists() else CGROUPS / controller


def size_mb(folder: Path) -> int:
    return int(subprocess.check_output(["du", "-sm", folder]).split()[0])


def set_up(root: Path, name: str) -> None:
    shutil.rmtree(root / "autograder", ignore_errors=True)
    with zipfile.ZipFile(DIST / name / "autograder.zip") as archive:
        archive.extractall(root / "autograder/source")
    seconds = in_root(root, "cd /autograder; install source/run_autograder .; bash source/setup.sh")
    print(
        f"{name}: setup.sh took {seconds:.0f} s, and installed {size_mb(root / PREFIX.lstrip('/'))} MB",
        flush=True,
    )


def grade(root: Path, title: str, notebook: bytes, expected: float) -> bool:
    write_folder(root / "autograder", {"submission/hw.ipynb": notebook, "submission_metadata.json": b"{}"})
    with gradescope_limits() as (groups, peak):
        seconds = in_root(root, "cd /autograder; ./run_autograder >/dev/null", groups, RUN_SECONDS)
        used = int(peak.read_text()) / MB
    results = read_results(root / "autograder/results/results.json")
    print(
        f"  {title:28}{results.score:5g} points{seconds:7.1f} s{used:6.0f} MB",
        results.extra_data.isolation,
        flush=True,
    )
    if results.score != expected:
        print(results.output, *(row.output for row in results.tests if row.output), sep="\n")
    return results.score == expected and results.extra_data.finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="leave out the two submissions that take minutes"
    )
    chosen = slice(-2 if parser.parse_args().quick else None)
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        raise SystemExit("The rehearsal needs root, and debootstrap: apt-get install debootstrap")
    with debian_root() as root:
        set_up(root, "naive-bayes")
        passed = [grade(root, *submission) for submission in list(submissions())[chosen]]
        set_up(root, "generative-models")
        passed.append(
            grade(root, "the solution", (DIST / "generative-models/solution.ipynb").read_bytes(), 100)
        )
        set_up(root, "model-comparison")
        passed.append(
            grade(root, "the solution", (DIST / "model-comparison/solution.ipynb").read_bytes(), 100)
        )
        wanted = " ".join(map(repr, OTTER_PACKAGES))
        seconds = in_root(
            root, f"PIP_ROOT_USER_ACTION=ignore pip install -q --no-cache-dir --target /opt/otter {wanted}"
        )
        print(f"otter's Python packages alone took {seconds:.0f} s, and {size_mb(root / 'opt/otter')} MB")
    raise SystemExit(0 if all(passed) else "A submission did not get its score.")


if __name__ == "__main__":
    main()
