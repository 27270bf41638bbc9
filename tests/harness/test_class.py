"""From a download to a gradebook file and a report."""

import base64
import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from autograder.classroom.downloads import find_uploads
from tests.support import FULL_MARKS, autograder, upload, wait_until, zipped
from tools.synthetic import RIGHT, filled_in, with_body, write_canvas_zip

POINTS = {"1a": 6, "1b": 6, "1c": 8, "2a": 8, "2b": 10, "3a": 4, "3c": 24, "3e": 12, "3g": 6, "3h": 4}
SOLVED = upload()["hw.ipynb"]
DYING = b"student.num_parameters(5, 3) == 77 and __import__('os')._exit(1)"
WRONG = upload(affine_mean=with_body("affine_mean", "return mean"))["hw.ipynb"]


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def graded(bundle, folder, files):
    (folder / "class.zip").write_bytes(zipped(files))
    done = autograder("grade", bundle.path, folder / "class.zip", "--out", folder / "out")
    assert done.returncode == 0, done.stderr
    return rows(folder / "out/grades.csv")


def open_page(browser, path):
    page, events = browser.new_page(), []
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: request.url.startswith(("data:", path.as_uri())) or events.append(request.url),
    )
    page.route("http*://**", lambda route: route.abort())
    page.goto(path.as_uri())
    return page, events


@pytest.fixture(scope="module")
def class_of_500(bundle, solution, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    planted = write_canvas_zip(folder / "submissions.zip", solution, 500)
    done = autograder("grade", bundle.path, folder / "submissions.zip", "--out", folder / "out", timeout=3000)
    assert done.returncode == 0, done.stderr
    return planted, folder / "out"


def test_every_score_is_as_planted(class_of_500):
    planted, out = class_of_500
    expected = {
        s.user: 0 if s.flaws is None else FULL_MARKS - sum(POINTS[f.question] for f in s.flaws)
        for s in planted
    }
    assert len(set(expected.values())) > 10
    assert {row["id"]: float(row["total"]) for row in rows(out / "grades.csv")} == expected
    gradebook = rows(out / "canvas.csv")
    assert list(gradebook[0]) == [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "Gaussians and Naive Bayes",
    ]
    assert {row["ID"]: float(row["Gaussians and Naive Bayes"]) for row in gradebook} == expected


def test_the_report_of_500_in_a_browser(class_of_500, browser):
    planted, out = class_of_500
    page, events = open_page(browser, out / "report.html")
    assert sum(map(int, page.locator(".histogram b").all_inner_texts())) == 500
    count = sum(flaw.mistake == "accuracy" for student in planted for flaw in student.flaws or ())
    assert page.locator("#mistake-table tr", has_text="3e accuracy").locator("td").nth(1).inner_text() == str(
        count
    )
    assert page.locator("#review-table tr", has_text="Not graded").count() == sum(
        s.flaws is None for s in planted
    )
    assert page.locator("#check-table tr").count() == 65
    page.click("#answers-1a summary")
    assert page.locator("#answers-1a article").count() == 500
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
        assert page.locator("script, [onerror], [onload], [href^=javascript]").count() == 0


def test_a_canvas_download(bundle, tmp_path):
    helper = upload("from helpers import affine_mean", affine_mean="")["hw.ipynb"]
    table = graded(
        bundle,
        tmp_path,
        {
            "müllerjosé_10001_900001_hw.ipynb": WRONG,
            "müllerjosé_10001_900009_hw-1.ipynb": SOLVED,
            "van_der_berg_2_LATE_10002_900002_2027_01_04_hw.ipynb": SOLVED,
            "LATE_anon_10003_900010_hw-0b9f1c2e-1111-2222-3333-444455556666.ipynb": WRONG,
            "LATE_anon_10003_900003_hw.ipynb": SOLVED,
            "lee_3_10004_900004_hw.ipynb": helper,
            "lee_3_10004_900005_helpers-1.py": RIGHT["affine_mean"],
            "kim_10005_900006_20270104_120000_hw.zip": zipped({"hw/hw.ipynb": SOLVED}),
            "roe_10006_text.html": "<p>See my e-mail</p>",
            "stray.ipynb": SOLVED,
        },
    )
    assert {row["id"]: (row["name"], row["total"], row["late"]) for row in table} == {
        "10001": ("müllerjosé", "116", ""),
        "10002": ("van_der_berg_2", "116", "late"),
        "10003": ("anon", "108", "late"),
        "10004": ("lee_3", "116", ""),
        "10005": ("kim", "116", ""),
        "10006": ("roe", "0", ""),
        "": ("stray.ipynb", "116", ""),
    }
    assert len(rows(tmp_path / "out/canvas.csv")) == 6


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
    assert [(row["name"], row["id"], row["total"], bool(row["review"])) for row in table] == [
        ("Student One", "00123", "116", False),
        ("Student: Two", "0456", "116", False),
        ("Student Three", "", "108", False),
        ("Student Four", "1e5", "0", True),
        ("submission_15", "", "116", True),
    ]
    assert not (tmp_path / "out/canvas.csv").exists()


def test_files_of_one_name_get_folders_of_their_own(tmp_path):
    paths = [tmp_path / name for name in ("a/hw.ipynb", "b/hw.ipynb", "b/hw.py", "c/Mine.py", "c/mine.ipynb")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert [found.name for found in find_uploads(paths)] == ["a-hw", "hw.ipynb", "hw.py", "Mine", "mine-2"]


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

    fragile = bundle.changed(tmp_path, files={"tests/public/test_naive_bayes.py": die_on_a_marker})
    files = {f"s{n}_10{n}_500{n}_hw.ipynb": SOLVED for n in range(6)}
    files["s2_102_5002_hw.ipynb"] = upload(num_parameters=with_body("num_parameters", "return 77"))[
        "hw.ipynb"
    ]
    (tmp_path / "class.zip").write_bytes(zipped(files))
    done = autograder("grade", fragile.path, "class.zip", cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    grades = [row["Gaussians and Naive Bayes"] for row in rows(tmp_path / "grades/canvas.csv")]
    assert grades == ["116", "116", "", "116", "116", "116"]


def test_a_changed_submission_or_bundle_is_graded_anew(bundle, tmp_path):
    def grade(with_bundle):
        return autograder("grade", with_bundle.path, "a.ipynb", "b.ipynb", cwd=tmp_path).stdout

    (tmp_path / "a.ipynb").write_bytes(SOLVED)
    (tmp_path / "b.ipynb").write_bytes(WRONG)
    assert "b: 108 / 100" in grade(bundle)
    (tmp_path / "b.ipynb").write_bytes(SOLVED)
    assert "b: 116 / 100\nGraded 1, and kept 1" in grade(bundle)
    assert "Graded 2." in grade(bundle.changed(tmp_path, title="Another title"))
