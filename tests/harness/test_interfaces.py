"""One engine behind every interface."""

import ast
import json
import os
import re
import signal
import subprocess
import zipfile
from importlib.metadata import packages_distributions
from sys import stdlib_module_names

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from autograder.grade.results import read_results
from tests.support import BIN, FULL_MARKS, lost, run, run_in_kernel, unzip, upload, wait_until, zipped
from tools.synthetic import RIGHT, filled_in, with_body

MIXED = {
    **RIGHT,
    "standardize": with_body("standardize", "raise NotImplementedError"),
    "affine_mean": with_body("affine_mean", "return A @ mean + c"),
    "estimate_log_probs": RIGHT["estimate_log_probs"].replace("np.log", "np.log10"),
    "log_likelihoods": RIGHT["log_likelihoods"].replace(" + log_p0.sum(axis=(1, 2))", ""),
}


@pytest.fixture
def blank(student_folder):
    return (student_folder / "naive-bayes.ipynb").read_bytes()


def student_pytest(folder, *arguments):
    return run(BIN / "pytest", "-v", *arguments, cwd=folder)


def otter_run(bundle, submission, out):
    done = run(BIN / "otter", "run", "-a", bundle, "-o", out, submission)
    assert done.returncode == 0, done.stderr
    return read_results(out / "results.json"), done.stdout


def test_the_same_public_verdicts_everywhere(bundle, student_folder, blank, tmp_path):
    content = filled_in(blank, MIXED)
    listing = (
        "print([(v.check.number, v.passed, v.hint and v.hint.text) for v in grader.check_all().verdicts])"
    )
    in_notebook = ast.literal_eval(
        run_in_kernel(student_folder, content, listing)[-1].partition("hand in.")[2]
    )
    assert {number[:2] for number, passed, _ in in_notebook if not passed} == {"1b", "2a", "3c", "3d"}

    terminal = student_pytest(student_folder).stdout
    assert re.findall(r"::test_.* (PASSED|FAILED)", terminal) == [
        "PASSED" if row[1] else "FAILED" for row in in_notebook
    ]
    assert "40 hidden checks" in terminal and "Which base has the logarithm" in terminal

    by_otter, printed = otter_run(bundle.path, student_folder / "naive-bayes.ipynb", tmp_path)
    files = {"naive-bayes.ipynb": content}
    for results in (by_otter, bundle.with_grade(files), bundle.on_gradescope(files)):
        visible = [row for row in results.tests if row.visibility == "visible"]
        assert [(row.number, row.status == "passed", row.extra_data.hint) for row in visible] == in_notebook
        assert results.question_scores() == by_otter.question_scores()
    assert f"Total Score: {by_otter.score:.3f}" in printed


def test_otter_imports_nothing_submitted_and_hands_no_secret_over(bundle, tmp_path):
    peek = "import glob\nassert not glob.glob('**/*hidden*', recursive=True)\nreturn num_pixels * num_classes"
    planted = f"open({str(tmp_path / 'ran')!r}, 'w')"
    files = {
        **upload(num_parameters=with_body("num_parameters", peek)),
        "otter.py": planted,
        ".OTTER_LOG": b"junk",
    }
    (tmp_path / "hw.zip").write_bytes(zipped(files))
    assert otter_run(bundle.path, tmp_path / "hw.zip", tmp_path)[0].score == FULL_MARKS
    assert not (tmp_path / "ran").exists()


def test_the_second_homework_under_otter(dist, tmp_path):
    folder = dist / "generative-models"
    assert otter_run(folder / "autograder.zip", folder / "solution.ipynb", tmp_path)[0].score == 100


@pytest.mark.parametrize("name", ["naive-bayes", "generative-models"])
def test_the_untouched_handout_runs_without_a_traceback(dist, tmp_path, name):
    folder = unzip(dist / name / "student.zip", tmp_path)
    *_, checked, exported = run_in_kernel(
        folder, (folder / f"{name}.ipynb").read_bytes(), saved_as=f"{name}.ipynb"
    )
    assert re.search(r"\b0 of \d+ public checks pass. \d+ hidden", checked)
    assert "1a is unanswered" in exported


def test_check_sees_the_latest_edit(student_folder, blank):
    cells = (
        RIGHT["affine_mean"],
        'grader.check("2a")',
        "del affine_mean",
        'grader.check("2A")',
        'grader.check("9z")',
    )
    _, right, _, missing, unknown = run_in_kernel(student_folder, blank, *cells)[-5:]
    assert "2 of 2 public checks pass" in right and "affine_mean is not defined" in missing
    assert "There is no question '9z'" in unknown


def test_first_cell_on_a_stand_in_for_colab(dist, blank, tmp_path):
    colab = f"""
import shutil, sys, types
colab = types.SimpleNamespace()
colab.files = types.SimpleNamespace(
    upload=lambda: {{shutil.copy({str(dist / "naive-bayes/student.zip")!r}, "student (1).zip"): b""}},
    download=lambda name: print("downloading", name),
)
colab._message = types.SimpleNamespace(blocking_request=lambda *a, **k: {{"ipynb": {json.loads(blank)!r}}})
sys.modules["google"] = types.SimpleNamespace(colab=colab)
sys.modules.update({{"google.colab": colab, "google.colab.files": colab.files}})
get_ipython().register_magic_function(lambda line: print("pip", line), magic_name="pip")
"""
    document = json.loads(blank)
    document["cells"].insert(0, {**document["cells"][2], "id": "colab", "source": colab})
    outputs = run_in_kernel(tmp_path, json.dumps(document).encode(), saved_as="elsewhere.txt")
    assert "requirements.txt" in outputs[1] and "0 of 29 public checks" in outputs[-2]
    assert outputs[-1].count("downloading") == 2


def test_pytest_does_not_hang_and_finds_a_renamed_notebook(student_folder, blank):
    settings = json.loads((student_folder / "homework.json").read_text())
    settings["limits"].update(call_seconds=1)
    (student_folder / "homework.json").write_text(json.dumps(settings))
    looping = {**RIGHT, "affine_mean": with_body("affine_mean", "while True: pass")}
    (student_folder / "my copy.ipynb").write_bytes(filled_in(blank, looping))
    done = student_pytest(student_folder)
    assert (
        "2 failed, 27 passed" in done.stdout
        and "time limit" in done.stdout
        and "my copy.ipynb" in done.stdout
    )
    assert "4 passed, 25 deselected" in student_pytest(student_folder, "-k", "3c").stdout


def test_pytest_says_what_it_did_not_check(student_folder, blank):
    (notebook := student_folder / "naive-bayes.ipynb").write_bytes(filled_in(blank, MIXED))
    assert "public checks" not in student_pytest(student_folder, "--collect-only").stdout
    assert "25 more public checks, which did not run" in student_pytest(student_folder, "-k", "3c").stdout
    notebook.unlink()
    done = student_pytest(student_folder)
    assert done.returncode == 4 and "naive-bayes.ipynb is not in this folder" in done.stdout + done.stderr
    assert "saved_checks.py" not in done.stdout


def test_stopping_pytest_names_the_question_and_leaves_nothing(student_folder, blank, tmp_path):
    endless = with_body("affine_mean", "open('began', 'w').close()\nwhile True: pass")
    (student_folder / "naive-bayes.ipynb").write_bytes(filled_in(blank, {**RIGHT, "affine_mean": endless}))
    (temporary := tmp_path / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(
        [BIN / "pytest"],
        cwd=student_folder,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        wait_until(lambda: any(temporary.glob("*/*/began")))
        process.send_signal(signal.SIGINT)
        printed = process.communicate()[0]
    assert "Stopped in 2a" in printed and "public checks pass" not in printed
    assert not list(temporary.iterdir())


def test_where_there_is_no_fork(student_folder, blank):
    """As on Windows and macOS, each worker is a new interpreter."""
    crashing = {**RIGHT, "affine_mean": with_body("affine_mean", "import os\nos._exit(3)")}
    (student_folder / "naive-bayes.ipynb").write_bytes(filled_in(blank, crashing))
    patch = "from autograder.sandbox import launcher as l; l.open_launcher = l.Launcher\n"
    patch += "import pytest; pytest.main()"
    assert "2 failed, 27 passed" in run(BIN / "python", "-c", patch, cwd=student_folder).stdout


def test_what_students_get_imports_only_itself_and_its_requirements(student_folder):
    lines = (student_folder / "requirements.txt").read_text().splitlines()
    required = {canonicalize_name(Requirement(line).name) for line in lines}
    assert "otter-grader" not in required
    providers = packages_distributions()
    for path in student_folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = [node.module] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for module in modules:
                top, inside = module.partition(".")[0], student_folder / module.replace(".", "/")
                is_shipped = inside.is_dir() or inside.with_suffix(".py").exists()
                is_required = required.intersection(map(canonicalize_name, providers.get(top, [top])))
                assert (
                    is_shipped
                    or is_required
                    or top
                    in {*stdlib_module_names, "google", "packaging", "pandas", "scipy", "traitlets", "yaml"}
                ), (path, module)


def test_results_follow_gradescopes_specification(bundle, tmp_path):
    run(*bundle.lay_out(tmp_path, upload(**MIXED)), check=True)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert results["score"] == pytest.approx(sum(row["score"] for row in results["tests"]))
    assert results["output_format"] == results["test_output_format"] == "text"
    assert sum(row["max_score"] for row in results["tests"]) == pytest.approx(FULL_MARKS)
    assert len({row["number"] for row in results["tests"]}) == len(results["tests"]) == 69
    for row in results["tests"]:
        assert re.fullmatch(r"\d[a-h]\.\d+", row["number"]) and row["status"] in ("passed", "failed")
        assert row["visibility"] == ("after_published" if row["extra_data"]["hidden"] else "visible")
    assert lost(read_results(tmp_path / "results/results.json")) == {"1b", "2a", "3c", "3d"}
    with zipfile.ZipFile(bundle.path) as archive:
        assert {"setup.sh", "run_autograder", "otter_config.json", "run_otter.py"} <= set(archive.namelist())
