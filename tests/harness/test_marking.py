"""The marking pages, in a real browser."""

import http.client
import zipfile
from itertools import pairwise
from urllib.parse import urlsplit

from autograder.classroom.marking.similarity import similar_together
from tests.classes import answered, column, grade, marking, on_canvas, open_page, press, with_written_points
from tests.support import wait_until


def go_to(page, text):
    for _ in range(6):
        if text in page.inner_text("#answer"):
            return
        press(page, "ArrowRight")
    raise AssertionError(f"No answer has {text}.")


def adjust(page, address, name, subject, value, reason=""):
    page.goto(f"{address}students/")
    page.fill("[type=search]", name)
    page.click("#student-table tr:visible a")
    form = page.locator(f"form[data-subject='{subject}']")
    form.locator("[name=value]").fill(value)
    form.locator("[name=reason]").fill(reason)
    with page.expect_navigation():
        form.locator("button").click()
    return page.inner_text(".done, .alert")


def test_from_a_canvas_zip_to_the_gradebook_file(graded_class, marked_bundle, solution, browser):
    with marking(graded_class) as (address, _):
        page, events = open_page(browser, address)
        page.click("text=1a. Scaling")
        press(page)
        assert "2 students gave this answer" in page.inner_text("#who") and "Blank" in page.inner_text(
            "#answer"
        )
        assert "Expectation is linear" in page.inner_text("#model") and "bell" not in page.content()
        press(page, "q")
        assert page.locator("#wording math").first.is_visible() and "1a." not in page.inner_text("#wording")
        press(page, "0", "Enter")
        go_to(page, "The mean is")
        press(page, "2", "c", "Say more, please.", "Enter")
        go_to(page, "The variance is")
        press(page, "1", "2", "3", "u", "c", "ArrowDown", "Enter")
        assert (page.input_value("#points"), page.input_value("#comment")) == ("1", "Say more, please.")
        press(page, "Enter")
        assert "the same in 2 uploads" in page.inner_text("#copies")
        press(page, "p", "2.5", "Enter", "r")
        page.locator("#editor-rows input").nth(3).fill("1.5")
        press(page, "Enter")
        assert page.inner_text("#counts") == "6 / 6 marked"
        assert "needs a reason" in adjust(page, address, "eng", "2a code", "6")
        assert "Saved" in adjust(page, address, "eng", "2a code", "6", "Only a slip")
        adjust(page, address, "cruz", "days late", "3")
        adjust(page, address, "cruz", "extension", "1")
        planted = {"101": "117.5", "102": "108", "103": "93.2", "104": "118.5", "105": "116.5", "106": "116"}
        wait_until(lambda: on_canvas(graded_class) == planted)

        late = {"fox_LATE_106_5100_hw-1.ipynb": answered(solution, "Now I have it.")}
        grade(marked_bundle, graded_class, *late, files=late)
        assert "106" not in on_canvas(graded_class)
        page.goto(f"{address}mark/1a/")
        press(page)
        assert page.is_visible("#outdated") and page.input_value("#points") == "0"
        press(page, "f")
        assert not events
    steeper = {"late_penalty": {"percent_per_day": 20}}
    new = with_written_points(marked_bundle, graded_class / "new", {"1a": 3}, policy=steeper)
    assert "Graded 6." in grade(new, graded_class, "submissions.zip")
    assert on_canvas(graded_class) == {**planted, "103": "69.9", "106": "95.2"}
    handed_back = zipfile.ZipFile(graded_class / "grades/canvas-feedback.zip")
    assert b"Say more, please." in handed_back.read("ames_101_5001_feedback.html")
    assert b"Now I have it." in handed_back.read("fox_LATE_106_5100_feedback.html")


def test_a_spreadsheet_is_imported_and_a_changed_answer_keeps_its_mark(
    graded_class, marked_bundle, solution, browser
):
    (graded_class / "marks.csv").write_text("student,item,value\n101,1a,2\n")
    with marking(graded_class) as (address, _):
        page, events = open_page(browser, address)
        page.set_input_files("[name=marks]", graded_class / "marks.csv")
        page.click("button:text-is('Import')")
        assert "Imported 1" in page.inner_text(".done")
        again = {"ames_101_5100_hw.ipynb": answered(solution, "Reworded.")}
        grade(marked_bundle, graded_class, *again, files=again)
        assert not on_canvas(graded_class)
        page.goto(f"{address}mark/1a/?student=1")
        press(page, "k")
        page.goto(address)
        with page.expect_download() as download:
            page.click("a:text-is('canvas.csv')")
        assert "ames,101,,,,118" in download.value.path().read_text() and not events


AT_ONCE = """keys => keys.forEach(key =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""


def test_two_markers_get_different_answers_and_overwrite_nothing(graded_class, browser):
    with marking(graded_class) as (address, _):
        first, _ = open_page(browser, f"{address}mark/1a/")
        press(first)
        second, _ = open_page(browser, f"{address}mark/1a/")
        press(second)
        assert "Blank" in first.inner_text("#answer") and "Blank" not in second.inner_text("#answer")
        go_to(second, "Blank")
        press(first, "0")
        second.evaluate(AT_ONCE, ["f", "Enter"])
        press(second)
        assert "Another marker" in second.inner_text("#failure") and second.input_value("#points") == "0"
        second.goto(f"{address}mark/1a/?student=2")
        press(second, "p", "1", "Enter")
        press(first, "u")
        assert "Not saved" in first.inner_text("#failure")
    written = column(graded_class, "written")
    assert (written["bell"], written["fox"]) == ("1", "0")


def test_fast_keys_undo_and_a_killed_server(graded_class, browser):
    with marking(graded_class) as (address, server):
        page, _ = open_page(browser, f"{address}mark/1a/")
        press(page, "0", "Enter", "1", "Enter", "1", "2", "Enter", "f", "u", "u", "u")
        assert page.inner_text("#saved") == "Saved" and page.input_value("#points") == ""
        counts, shown = page.inner_text("#counts"), page.inner_text("#answer")
        page.reload()
        press(page)
        assert page.inner_text("#answer") == shown
        press(page, "p", "4", "Enter", "Enter")
        assert "from 0 to 3" in page.inner_text("#failure") and page.inner_text("#answer") == shown
        server.kill()
        server.wait()
        press(page, "f", "Enter")
        assert page.inner_text("#saved") == "Not saved" and page.inner_text("#answer") == shown
    with marking(graded_class) as (address, _):
        page, _ = open_page(browser, f"{address}mark/1a/")
        press(page)
        assert page.inner_text("#counts") == counts
    assert set(column(graded_class, "written").values()) == {"0", "2", ""}


def test_students_text_stays_text_and_unread_uploads_are_not_grouped(
    marked_bundle, solution, tmp_path, browser
):
    markup = "<img src=x onerror=alert(1)>"
    files = {f"{markup}_11_501_hw.ipynb": answered(solution, f"{markup} <script>alert(2)</script>")}
    files |= {"ames_12_502_hw.pdf": b"%PDF one", "bell_13_503_hw.pdf": b"%PDF two"}
    grade(marked_bundle, tmp_path, "class.zip", files={"class.zip": files})
    with marking(tmp_path) as (address, _):
        page, events = open_page(browser, f"{address}mark/1a/?student=1")
        press(page, "n", "c", markup, "Enter")
        assert page.inner_text("#who") == markup and page.inner_text("#position").endswith("of 3")
        page.goto(f"{address}mark/1a/?student=1")
        press(page, "r")
        page.locator("#editor-rows input").first.fill(rf"{markup} lacks $\frac1n$, or \$5")
        press(page, "Enter")
        press(page, "1")
        assert page.is_visible("#items mfrac") and markup in page.inner_text("#items")
        for path in ("students/", "students/1", "files/report.html"):
            page.goto(address + path)
            assert markup in page.inner_text("main")
        page.goto(f"{address}students/2")
        with page.expect_download() as download:
            page.click("a:text-is('hw.pdf')")
        assert download.value.path().read_bytes() == b"%PDF one" and not events
    page, events = open_page(browser, next(tmp_path.glob("grades/*_11/feedback.html")))
    assert page.is_visible(".mark mfrac") and "or $5" in page.inner_text(".mark") and not events


def test_only_who_has_the_address_gets_in(graded_class):
    with marking(graded_class) as (address, _):
        url = urlsplit(address)

        def status(path, method="GET", **headers):
            connection = http.client.HTTPConnection(url.hostname, url.port)
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            assert response.status == 200 or url.path not in f"{response.read()}{response.getheaders()}"
            return response.status

        assert url.hostname == "127.0.0.1" and status(url.path) == 200
        assert [status(path) for path in ("/", "/students/", "/guess/", "/files/grades.csv")] == [404] * 4
        assert status(url.path, Host="example.edu") == 400
        assert status(f"{url.path}students/1", "POST", Origin="http://example.edu") == 403
        assert (
            status(f"{url.path}files/gradebook.sqlite")
            == status(f"{url.path}files/../submissions.zip")
            == 404
        )


def test_similar_answers_are_neighbours():
    topics = ["the mean shifts by b", "variance scales with a squared", "no idea, sorry"]
    texts = [f"{topics[n % 3]} {n}" for n in range(30)]
    order = similar_together(texts)
    assert sorted(order) == list(range(30))
    assert sum(a % 3 != b % 3 for a, b in pairwise(order)) == 2
