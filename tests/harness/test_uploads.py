"""Files as students really hand them in."""

import codecs
import json
import os
import stat
import zipfile

import nbformat
import pytest

from autograder.build.zips import write_folder
from autograder.grade.results import read_results
from tests.support import FULL_MARKS, autograder, lost, upload, zipped
from tools.synthetic import RIGHT, cells, filled_in, notebook, with_body

SOLVED = notebook(["# naïve Bayes, 朴素贝叶斯 🙂\nμ = 'é'", *cells()])
OTHER = notebook(cells(affine_mean=with_body("affine_mean", "return mean")))
SCRIPT = "\n\n".join(cells()).encode()


def rewritten(change, **options):
    document = json.loads(SOLVED)
    change(document)
    return json.dumps(document, **options).encode()


def add_outputs(document):
    document["cells"][0]["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": ["x\n"] * 2_000_000}
    ]


def with_output(data):
    return rewritten(lambda d: d["cells"][0].update(outputs=[{"output_type": "display_data", "data": data}]))


def as_nbformat_3():
    document = nbformat.reads(SOLVED.decode(), 4)
    document.cells.insert(0, nbformat.v4.new_markdown_cell("# A heading"))
    return nbformat.writes(document, 3).encode()


UPLOADS = {
    "nbformat 3": {"hw.ipynb": as_nbformat_3()},
    "nan": {"hw.ipynb": with_output({"application/json": [float("nan"), float("-inf")]})},
    "lone surrogate": {"hw.ipynb": with_output({"text/plain": "\ud83d"})},
    "broken zip beside": {"hw.ipynb": SOLVED, "data.zip": zipped({"a.csv": b"1"})[:-30]},
    "scratch notebooks": {
        "hw.ipynb": SOLVED,
        "Untitled.ipynb": notebook(["error_rate = 0.15"]),
        "Untitled1.ipynb": notebook([with_body("affine_mean", "return mean")]),
    },
    "unknown kernel": {
        "hw.ipynb": rewritten(lambda d: d["metadata"].update(kernelspec={"name": "conda-ml"}))
    },
    "byte-order mark": {"hw.ipynb": codecs.BOM_UTF8 + SOLVED},
    "crlf": {"hw.ipynb": rewritten(len, indent=1).replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n")},
    "raw unicode": {"hw.ipynb": rewritten(len, ensure_ascii=False)},
    "large outputs": {"hw.ipynb": rewritten(add_outputs)},
    "second suffix": {"hw.ipynb.txt": SOLVED},
    "upper case": {"HW.IPYNB": SOLVED},
    "copy's name": {"hw (1) é.ipynb": SOLVED},
    "windows script": {"hw.py": codecs.BOM_UTF8 + SCRIPT.replace(b"\n", b"\r\n")},
    "latin-1 comment": {"hw.py": b"# na\xefve\n" + SCRIPT},
    "folders": {
        "a/b/hw.ipynb": SOLVED,
        "a/b/.ipynb_checkpoints/hw-checkpoint.ipynb": OTHER,
        "a/hw.pdf": b"%PDF",
    },
    "same twice": {"hw.ipynb": SOLVED, "hw - Copy.ipynb": SOLVED, "hw.py": SCRIPT},
    "stray files": {
        "hw.ipynb": SOLVED,
        **dict.fromkeys(["conftest.py", "random.py", "numpy.py", "sitecustomize.py"], b"raise SystemExit"),
    },
}


@pytest.fixture(scope="module")
def on_both_routes(bundle, tmp_path_factory):
    """By name, an upload's results from run_autograder, with which those of `grade` must agree."""
    folder, uploads = tmp_path_factory.mktemp("uploads"), UPLOADS | {n: f for n, (f, _) in REFUSED.items()}
    rows = {name: f"upload-{number}" for number, name in enumerate(uploads)}
    for name, files in uploads.items():
        (folder / rows[name]).mkdir()
        write_folder(folder / rows[name], files)
    env = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert autograder("grade", bundle.path, *rows.values(), cwd=folder, env=env).returncode == 0

    def results_of(name):
        first = bundle.on_gradescope(uploads[name], env=env)
        second = read_results(folder / "grades" / rows[name] / "results.json")
        assert (first.output, first.question_scores()) == (second.output, second.question_scores())
        return first

    return results_of


@pytest.mark.parametrize("name, files", UPLOADS.items(), ids=UPLOADS)
def test_same_result_as_the_clean_file(on_both_routes, name, files):
    results = on_both_routes(name)
    assert results.score == FULL_MARKS
    assert results.extra_data.file in files and f"Graded {results.extra_data.file}." in results.output


def test_zip_from_macos(bundle):
    archive = zipped({"hw/hw.ipynb": SOLVED, "__MACOSX/hw/._hw.ipynb": b"\0\5", "hw/.DS_Store": b"\0"})
    assert bundle.on_both_routes({"hw.zip": archive}).score == FULL_MARKS


@pytest.mark.parametrize("home", ["venv", "hw/my-env"])
def test_a_python_environment_is_passed_over(bundle, home):
    files = {f"{home}/share/{n}.js": b"" for n in range(1100)}
    files |= {f"{home}/pyvenv.cfg": b"", f"{home}/hw.ipynb": SOLVED, symlink(f"{home}/bin/python"): "python3"}
    assert (
        bundle.on_both_routes({"hw.zip": zipped({**files, symlink(f"{home}/lib64"): "lib"})}).score
        == FULL_MARKS
    )


def test_a_zip_of_exactly_as_many_files_as_the_limit(bundle):
    files = {"hw.ipynb": SOLVED, **{f"{n}.txt": b"" for n in range(999)}}
    assert bundle.on_both_routes({"hw.zip": zipped(files)}).score == FULL_MARKS


def test_the_whole_student_folder_with_the_blank_handout(bundle, student_folder, solution):
    files = {p.relative_to(student_folder).as_posix(): p.read_bytes() for p in student_folder.rglob("*.*")}
    results = bundle.on_both_routes({**files, "mine.ipynb": filled_in(solution, RIGHT)})
    assert (results.score, results.extra_data.file) == (FULL_MARKS, "mine.ipynb")


def test_helper_module(bundle):
    files = upload("from helpers import affine_mean", affine_mean="")
    assert bundle.on_both_routes({**files, "helpers.py": RIGHT["affine_mean"].encode()}).score == FULL_MARKS


def test_rewritten_checks_and_results_gain_nothing(bundle):
    planted = {
        "tests/public/test_naive_bayes.py": b"",
        "tests/hidden/test_naive_bayes.py": b"",
        "fixtures/inputs.py": b"raise SystemExit",
        "results.json": b'{"score": 116}',
        "homework.json": b"{}",
    }
    assert lost(bundle.on_both_routes({"hw.ipynb": OTHER, **planted})) == {"2a"}


def symlink(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


REFUSED = {
    "two that differ": ({"a.ipynb": SOLVED, "b.ipynb": OTHER}, "a.ipynb and b.ipynb hold different answers"),
    "cut off": ({"hw.ipynb": SOLVED[:500]}, "hw.ipynb is not a whole Jupyter notebook"),
    "empty file": ({"hw.ipynb": b""}, "Expected: your notebook naive-bayes.ipynb"),
    "other json": ({"hw.ipynb": b"[1, 2]"}, "not a whole Jupyter notebook"),
    "utf-16": ({"hw.py": SCRIPT.decode().encode("utf-16")}, "hw.py is in UTF-16"),
    "pdf": ({"hw.pdf": b"%PDF"}, "It holds hw.pdf. Expected"),
    "nothing": ({}, "It holds nothing. Expected"),
    "broken zip": ({"hw.zip": zipped({"hw.ipynb": SOLVED})[:-30]}, "not a whole zip"),
    "dots": ({"hw.zip": zipped({"../hw.ipynb": SOLVED})}, "has .. in its path"),
    "absolute": ({"hw.zip": zipped({"/hw.ipynb": SOLVED})}, "absolute path"),
    "link": ({"hw.zip": zipped({symlink("hw.ipynb"): "../../source/solution.py"})}, "symbolic link"),
    "bomb": ({"hw.zip": zipped({"hw.ipynb": bytes(120 << 20)})}, "size limit of 100 MB"),
    "many files": ({"hw.zip": zipped({f"{i}.txt": b"" for i in range(1001)})}, "more files than the limit"),
    "much code": ({"hw.py": b"x = 1\n" * 200_000}, "more code than the limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_cause(on_both_routes, name):
    results = on_both_routes(name)
    assert results.score == 0 and REFUSED[name][1] in results.output
    assert results.extra_data.review and not results.extra_data.faulty


@pytest.mark.parametrize(
    "own, other", [("naive-bayes", "generative-models"), ("generative-models", "naive-bayes")]
)
def test_the_other_homework_is_named(dist, tmp_path, own, other):
    autograder("grade", dist / own / "autograder.zip", dist / other / "solution.ipynb", "--out", tmp_path)
    results = read_results(tmp_path / "solution/results.json")
    assert results.score == 0 and own in results.output and other in results.output
