"""From a download to the scores for code, the report and the feedback pages."""

import base64
import json
import os
import re
import signal
import subprocess
import sys

import pytest

from autograder.grade.results import read_results
from tests.classes import SOLVED, WRONG, open_page, rows, without_written_points
from tests.support import FULL_MARKS, autograder, upload, wait_until, zipped
from tools.synthetic import RIGHT, filled_in, notebook, with_body, write_canvas_zip

POINTS = {"1a": 6, "1b": 6, "1c": 8, "2a": 8, "2b": 10, "3a": 4, "3c": 24, "3e": 12, "3g": 6, "3h": 4}
DYING = b"student.num_parameters(5, 3) == 77 and __import__('os')._exit(1)"
SIZE = 60


def graded(bundle, folder, files):
    (folder / "class.zip").write_bytes(zipped(files))
    done = autograder("grade", bundle.path, folder / "class.zip", "--out", folder / "out")
    assert done.returncode == 0, done.stderr
    return rows(folder / "out/grades.csv")


@pytest.fixture(scope="module")
def planted_class(bundle, solution, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    planted = write_canvas_zip(folder / "submissions.zip", solution, SIZE)
    done = autograder(
        "grade", without_written_points(bundle, folder).path, "submissions.zip", "--out", "out", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    return planted, folder / "out"


def test_every_score_is_as_planted(planted_class):
    planted, out = planted_class
    expected = {
        s.user: 0 if s.flaws is None else FULL_MARKS - sum(POINTS[f.question] for f in s.flaws)
        for s in planted
    }
    assert len(set(expected.values())) > 10
    assert {row["id"]: float(row["final"]) for row in rows(out / "grades.csv")} == expected
    possible, *gradebook = rows(out / "canvas.csv")
    assert (possible["Student"].strip(), possible["Gaussians and Naive Bayes"]) == ("Points Possible", "100")
    assert list(gradebook[0]) == [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "Gaussians and Naive Bayes",
    ]
    assert {row["ID"]: float(row["Gaussians and Naive Bayes"]) for row in gradebook} == expected


def test_the_report_in_a_browser(planted_class, browser):
    planted, out = planted_class
    page, events = open_page(browser, out / "report.html")
    assert sum(map(int, page.locator(".histogram b").all_inner_texts())) == SIZE
    assert page.locator(".histogram span").all_inner_texts() == [str(start) for start in range(0, 120, 10)]
    count = sum(flaw.mistake == "accuracy" for student in planted for flaw in student.flaws or ())
    assert page.locator("#mistake-table tr", has_text="3e accuracy").locator("td").nth(1).inner_text() == str(
        count
    )
    assert page.locator("#review-table tr", has_text="Not graded").count() == sum(
        s.flaws is None for s in planted
    )
    assert page.locator("#check-table tr").count() == len(
        read_results(next(out.glob("*/results.json"))).final_rows()
    )
    page.fill("[data-table=student-table]", "STUDENT17 ")
    assert page.locator("#student-table tbody tr:visible a").all_inner_texts() == ["student17"]
    page.click("#answers-1a summary")
    assert page.locator("#answers-1a article").count() == 50 and "The other 10" in page.inner_text(
        "#answers-1a"
    )
    assert page.locator("#answers-1a math").first.bounding_box()["width"] > 10
    page.click("#answers-1c summary")
    page.locator("#answers-1c img").first.scroll_into_view_if_needed()
    assert (
        page.locator("#answers-1c img").first.evaluate(
            "image => image.decode().then(() => image.naturalWidth)"
        )
        > 100
    )
    assert not events
    page.locator("#answers-1c article a").first.click()
    assert "Training by counting" in page.inner_text("body")


def test_students_text_stays_text(bundle, solution, tmp_path, browser):
    payload = "<script>alert(1)</script><img src=missing.png onerror=alert(2)>"
    answer = f"{payload}\n\n`{payload}` [a](javascript:alert(3)) ![b](missing.png)"
    answer += f" $\\text{{{payload}}}$ $\\href{{javascript:alert(4)}}{{c}}$"
    raising = with_body("affine_mean", f"raise ValueError({payload!r})")
    document = json.loads(filled_in(solution, {**RIGHT, "affine_mean": raising}, {"1a": answer}))
    svg = "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(5)'><script>alert(6)</script></svg>"
    bundles = [{"image/svg+xml": svg}, {"text/html": payload}, {"image/png": '" onerror="alert(7)'}]
    bundles.append({"image/png": base64.b64encode(b"not a picture" * 20_000).decode()})
    figure = next(cell for cell in document["cells"] if cell["id"] == "1c-figure-1")
    figure["outputs"] = [{"output_type": "display_data", "data": data} for data in bundles]
    files = {
        "<img src=x onerror=alert(8)>_101_5001_<b>.ipynb": json.dumps(document),
        "=1+1;=2_102_5002_@cmd.pdf": b"%PDF",
    }
    table = graded(bundle, tmp_path, files)
    assert table[1]["name"] == "'=1+1;'=2"
    for path in (tmp_path / "out/report.html", *tmp_path.glob("out/*101/feedback.html")):
        page, events = open_page(browser, path)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        page.wait_for_timeout(300)
        assert payload in page.text_content("body") and not events
        assert page.locator("main * script, [onerror], [onload], [href^=javascript]").count() == 0


def test_a_canvas_download(bundle, tmp_path):
    helper = upload("from helpers import affine_mean", affine_mean="")["hw.ipynb"]
    table = graded(
        bundle,
        tmp_path,
        {
            "müllerjosé_10001_900001_hw.ipynb": WRONG,
            "müllerjosé_10001_900009_hw-1.ipynb": SOLVED,
            "van_der_berg_2_LATE_10002_900002_2027_01_04_hw.ipynb": SOLVED,
            "LATE_anon_aB3xZ_900010_hw-0b9f1c2e-1111-2222-3333-444455556666.ipynb": WRONG,
            "LATE_anon_aB3xZ_900003_hw.ipynb": SOLVED,
            "lee_3_10004_900004_hw.ipynb": helper,
            "lee_3_10004_900005_helpers-1.py": RIGHT["affine_mean"],
            "kim_10005_900006_20270104_120000_hw.zip": zipped({"hw/hw.ipynb": SOLVED}),
            "roe_10006_text.html": "<p>See my e-mail</p>",
            "stray.ipynb": SOLVED,
        },
    )
    assert {row["id"]: (row["name"], row["code"], row["late"]) for row in table} == {
        "10001": ("müllerjosé", "116", ""),
        "10002": ("van_der_berg_2", "116", "late"),
        "aB3xZ": ("anon", "108", "late"),
        "10004": ("lee_3", "116", ""),
        "10005": ("kim", "116", ""),
        "10006": ("roe", "0", ""),
        "": ("stray", "116", ""),
    }


METADATA = """---
submission_11:
  :submitters:
  - :name: Student One
    :sid: 00123
    :email: one@example.edu
  - :name: "Student: Two"
    :sid: '0456'
    :email: two@example.edu
  :created_at: 2027-01-03 10:00:00.000000000 Z
  :history:
  - :submitters:
    - :name: Former Partner
    :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
      output: "\\e[31m"
...
submission_12:
  :submitters:
  - :name: Student Three
    :sid:
    :email: three@example.edu
  :created_at: 2027-01-03 09:00:00.000000000 -08:00
  :history: []
submission_13:
  :submitters:
  - {":name": Student Three, ":email": three@example.edu}
  :created_at: 2027-01-03 11:00:00.000000000 Z
submission_14:
  :submitters:
  - :name: Student Four
    :sid: 1e5
"""


def test_a_gradescope_export(bundle, tmp_path):
    files = {
        "submission_metadata.yml": METADATA,
        "submission_11/hw.ipynb": SOLVED,
        "submission_12/a/hw.ipynb": WRONG,
    }
    files |= {"submission_13/hw.ipynb": SOLVED, "submission_15/hw.ipynb": SOLVED}
    table = graded(
        bundle, tmp_path, {f"export/assignment_1_export/{name}": data for name, data in files.items()}
    )
    assert [
        (row["name"], row["id"], row["code"], bool(re.sub("The same file.*", "", row["review"])))
        for row in table
    ] == [
        ("Student One", "00123", "116", False),
        ("Student: Two", "0456", "116", False),
        ("Student Three", "", "108", False),
        ("Student Four", "1e5", "0", True),
        ("submission_15", "", "116", True),
    ]
    assert not (tmp_path / "out/canvas.csv").exists()


def test_of_several_attempts_the_latest_that_can_be_graded_counts(bundle, tmp_path):
    attempts = {
        "a": {"draft.ipynb": WRONG, "final.ipynb": SOLVED, "Untitled.ipynb": notebook(["error_rate = 0.15"])},
        "b": {"draft.ipynb": WRONG, "final.ipynb": SOLVED[:900]},
        "c": {"hw.ipynb": WRONG, "hw-1.ipynb": SOLVED[:900]},
        "d": {"draft.zip": zipped({"hw.ipynb": SOLVED}), "final.zip": zipped({"hw.ipynb": WRONG})},
        "e": {"hw.ipynb": upload("from helpers import affine_mean", affine_mean="")["hw.ipynb"]},
    }
    files = {
        f"{student}_10{user}_5{user}0{order}_{name}": content
        for user, (student, own) in enumerate(attempts.items())
        for order, (name, content) in enumerate(own.items())
    }
    table = graded(bundle, tmp_path, files)
    assert [row["code"] for row in table] == ["116", "108", "108", "108", "108"]
    reasons = [
        "final.ipynb is the latest",
        "final.ipynb is not a whole",
        "hw.ipynb is the",
        "several",
        "Imports helpers",
    ]
    assert [reason in row["review"] for reason, row in zip(reasons, table, strict=True)] == [True] * 5


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_running_again_finishes_the_job(bundle, solution, tmp_path, stop):
    write_canvas_zip(tmp_path / "class.zip", solution, 16)
    (temporary := tmp_path / "temporary").mkdir()
    arguments = [
        "grade",
        str(bundle.path),
        str(tmp_path / "class.zip"),
        "--out",
        str(tmp_path / "out"),
        "--jobs",
        "2",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "autograder", *arguments],
        env={**os.environ, "TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        stderr=subprocess.PIPE,
    ) as first:
        wait_until(lambda: len(list(tmp_path.glob("out/*/.graded"))) >= 3)
        first.send_signal(stop)
        assert b"Traceback" not in first.stderr.read()
    wait_until(lambda: not os.listdir(temporary))
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*/.graded")}
    assert f"Graded {16 - len(done)}, and kept {len(done)}" in autograder(*arguments).stdout
    assert (
        done == {path: path.stat().st_mtime_ns for path in done}
        and len(rows(tmp_path / "out/grades.csv")) == 16
    )


def test_a_submission_that_kills_its_grading_process_stops_no_other(bundle, tmp_path):
    def die_on_a_marker(source):
        return source.replace(b"student.expect(student.num_parameters(5, 3))", DYING)

    fragile = without_written_points(bundle, tmp_path).changed(
        tmp_path, files={"tests/public/test_naive_bayes.py": die_on_a_marker}
    )
    files = {f"s{n}_10{n}_500{n}_hw.ipynb": SOLVED for n in range(6)}
    files["s2_102_5002_hw.ipynb"] = upload(num_parameters=with_body("num_parameters", "return 77"))[
        "hw.ipynb"
    ]
    (tmp_path / "class.zip").write_bytes(zipped(files))
    done = autograder("grade", fragile.path, "class.zip", cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    grades = {row["ID"]: row["Gaussians and Naive Bayes"] for row in rows(tmp_path / "grades/canvas.csv")[1:]}
    assert grades == dict.fromkeys(["100", "101", "103", "104", "105"], "116")


def test_a_changed_submission_or_bundle_is_graded_anew(bundle, tmp_path):
    def grade(with_bundle):
        return autograder("grade", with_bundle.path, "a.ipynb", "b.ipynb", cwd=tmp_path).stdout

    (tmp_path / "a.ipynb").write_bytes(SOLVED)
    (tmp_path / "b.ipynb").write_bytes(WRONG)
    assert "b: 108 / 100" in grade(bundle)
    (tmp_path / "b.ipynb").write_bytes(SOLVED)
    assert "b: 116 / 100\nGraded 1, and kept 1" in grade(bundle)
    assert "Graded 2." in grade(bundle.changed(tmp_path, title="Another title"))
