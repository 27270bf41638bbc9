"""Every route has Gradescope's packages, and a bundle that builds also installs there."""

import os
import zipfile

import pytest

from autograder.build.pins import pin
from autograder.build.zips import write_folder
from autograder.errors import UsageError
from autograder.grade.bundle import FILES
from tests.support import BIN, FULL_MARKS, autograder, feedback, lost, run, run_in_kernel, upload
from tools.synthetic import RIGHT, filled_in, with_body

ALLOWED = "these packages alone: numpy, matplotlib, tqdm."
FOREIGN = {
    "affine_mean": "import pandas as pd\n" + with_body("affine_mean", "return pd.Series(A @ (mean + c))"),
    "affine_covariance": with_body("affine_covariance", "import scipy.linalg\nreturn A @ covariance @ A.T"),
    "num_parameters": "from scipy.special import comb\n"
    + with_body("num_parameters", "return comb(num_pixels, 1) * num_classes"),
}


def test_another_package_fails_on_every_route(bundle, student_folder):
    content = filled_in((student_folder / "naive-bayes.ipynb").read_bytes(), {**RIGHT, **FOREIGN})
    results = bundle.on_both_routes({"hw.ipynb": content})
    assert lost(results) == {"2a", "2b", "3a"} and all(ALLOWED in feedback(results, q) for q in lost(results))
    *_, card, _, still_there = run_in_kernel(student_folder, content, "pd.__name__, comb(4, 2)")
    assert "24 of 29 public checks pass" in card and "You import pandas, scipy" in card
    assert card.count(ALLOWED) > 3 and "pandas" in still_there
    terminal = run(BIN / "pytest", cwd=student_folder).stdout
    assert "5 failed, 24 passed" in terminal and ALLOWED in terminal


def test_asking_whether_a_package_is_there_works(bundle):
    probe = "import importlib.util, PIL\nONE = importlib.util.find_spec('pandas') is None\n"
    probe += "try:\n    import tkinter\n    ONE = 0\nexcept ImportError: pass"
    files = upload(probe, num_parameters=with_body("num_parameters", "return num_pixels * num_classes * ONE"))
    assert bundle.on_both_routes(files).score == FULL_MARKS


def test_the_handout_states_the_limits(student_folder):
    handout = (student_folder / "naive-bayes.ipynb").read_text()
    assert "600 MB of memory" in handout and "10 seconds, or 240 on a large data set; in 3g, 20." in handout


def test_a_package_that_this_machine_lacks_is_named_before_grading(bundle, tmp_path):
    needy = bundle.changed(tmp_path, packages=["numpy", "absent-package>=1"], modules=["absent"])
    write_folder(tmp_path, upload("from absent import num_parameters", num_parameters=""))
    command = "grade", needy.path, "hw.ipynb"
    refused = autograder(*command, cwd=tmp_path)
    assert refused.returncode == 2 and "pip install 'absent-package>=1'" in refused.stderr
    assert not (tmp_path / "grades").exists()
    with_it = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site-packages")}}
    for version, code, score in [("1", "", 112), ("2", RIGHT["num_parameters"], 116)]:
        install(tmp_path, "absent-package", version, **{"absent.py": code})
        assert f"hw: {score} / 100" in autograder(*command, **with_it).stdout


def install(folder, name, version, tag="py3-none-any", *metadata, **files):
    record = f"site-packages/{name.replace('-', '_')}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata]
    texts = {f"{record}/METADATA": "\n".join(lines), f"{record}/WHEEL": f"Tag: {tag}\n"}
    texts |= {f"site-packages/{file}": code for file, code in files.items()}
    write_folder(folder, {file: text.encode() for file, text in texts.items()})


def test_only_versions_made_for_gradescopes_python_are_pinned(tmp_path, monkeypatch):
    compiled, supports = "cp311-cp311-linux_x86_64", "Classifier: Programming Language :: Python :: "
    install(tmp_path, "old", "3.7", compiled, f"{supports}3.11", "Requires-Dist: pure")
    install(tmp_path, "new", "2.1+cpu", compiled, f"{supports}3.13", "Requires-Dist: only-on-linux")
    install(tmp_path, "stable", "5.9", "cp36-abi3-linux_x86_64")
    install(tmp_path, "pure", "1.0", "py3-none-any", "Requires-Python: >=3.11")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert pin(["old>=3", "new", "stable"], "3.13")[::2] == (
        ["new==2.1", "old>=3", "stable==5.9"],
        ["old 3.7"],
    )
    assert pin(["old"], "3.11").lines == ["old==3.7", "pure==1.0"]
    assert pin(["pure"], "3.10").lines == ["pure"]
    with pytest.raises(UsageError, match=r"old 3\.7 was not made for Python 3\.13"):
        pin(["old<4"], "3.13")


def test_setup_names_a_base_image_whose_python_is_too_old(bundle, tmp_path):
    old = "#!/bin/sh\ncase $1 in -V) echo Python 3.8.10;; *) exit 1;; esac\n"
    with zipfile.ZipFile(bundle.path) as archive:
        write_folder(
            tmp_path, {"setup.sh": archive.read("setup.sh"), "python3": old.encode(), f"{FILES}/a": b""}
        )
    (tmp_path / "python3").chmod(0o755)
    done = run("bash", tmp_path / "setup.sh", env={"PATH": f"{tmp_path}:{os.defpath}"})
    assert done.returncode == 1 and "has Python 3.8.10. Choose Ubuntu 22.04 or later" in done.stderr


@pytest.mark.parametrize("wanted, used", [("3.10", "3.15"), ("3.13", "3.13")])
def test_gradescope_gets_a_python_that_the_autograder_runs_on(tmp_path, wanted, used):
    assert autograder("new", tmp_path, "--homework", "hw").returncode == 0
    with open(tmp_path / "assignment/hw.yaml", "a") as settings:
        settings.write(f"python: {wanted}\n")
    printed = autograder("build", cwd=tmp_path).stdout
    assert (f"does not run on Python {wanted}" in printed) == (wanted != used)
    assert (
        f"python {used}.*" in zipfile.ZipFile(tmp_path / "dist/hw/autograder.zip").read("setup.sh").decode()
    )
