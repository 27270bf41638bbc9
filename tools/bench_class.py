"""Time the marking page and the report on large synthetic classes: python -m tools.bench_class

Twelve uploads are graded. The other students get links to those results, and an answer to 1a of their own.
"""

import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace
from playwright.sync_api import Browser, sync_playwright

from autograder.classroom.downloads.uploads import Person
from autograder.classroom.gradebook.folder import ANSWERS, RESULTS, SUMMARY
from autograder.classroom.gradebook.opening import open_graded
from autograder.classroom.gradebook.records import Student
from autograder.classroom.outputs.publishing import publish
from tools.synthetic import write_canvas_zip

DIST = Path(__file__).resolve().parents[1] / "dist/naive-bayes"
AUTOGRADER = [sys.executable, "-m", "autograder"]
ANSWERS_MARKED = 50
# From the key to the first frame after the page has changed.
TIMED_KEY = """key => new Promise((done) => {
    const start = performance.now();
    const watcher = new MutationObserver(() => {
        if (document.body.ariaBusy !== "false") return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    watcher.observe(document.body, {attributes: true});
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


def enlarge(folder: Path, size: int) -> None:
    book = open_graded(folder)
    students = list(book.students.values())
    graded = students[:12]
    for number in range(len(students) + 1, size + 1):
        model, name = graded[number % len(graded)], f"copy{number}"
        summary = book.summary(model)
        assert summary and model.upload
        (folder / name).mkdir()
        for file in (RESULTS, ANSWERS):
            os.link(folder / model.upload.folder / file, folder / name / file)
        own = replace(summary.answers["1a"], digest=name, text=f"{summary.answers['1a'].text} {number}")
        summary = replace(summary, file_digest=name, answers={**summary.answers, "1a": own})
        (folder / name / SUMMARY).write_bytes(msgspec.json.encode(summary))
        upload = replace(model.upload, folder=name, canvas_name=f"{name}_{number}_{number}")
        students.append(Student(number, Person("canvas", name, str(number)), upload=upload))
    book.save_students(students)
    for label in ("writing every output", "writing them again"):
        start = time.perf_counter()
        publish(book)
        print(f"{size} students, {label}: {time.perf_counter() - start:.1f} s")


def time_marking(browser: Browser, folder: Path) -> None:
    with subprocess.Popen([*AUTOGRADER, "mark", folder], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        page, start = browser.new_page(), time.perf_counter()
        page.goto(re.findall(r"http\S+", server.stdout.readline())[0] + "mark/1a/")
        page.wait_for_selector("body[aria-busy=false]")
        print(f"  from the command to the first answer: {time.perf_counter() - start:.1f} s")
        times = [[page.evaluate(TIMED_KEY, key) for key in ("1", "Enter")] for _ in range(ANSWERS_MARKED)]
        for label, own in zip(("saving a mark", "the next answer"), zip(*times, strict=True), strict=True):
            print(f"  {label}: median {statistics.median(own):.0f} ms, slowest {max(own):.0f} ms")
        server.send_signal(signal.SIGTERM)
        server.stdout.read()


def time_report(browser: Browser, path: Path) -> None:
    seconds = []
    for _ in range(5):
        page, start = browser.new_page(), time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        seconds.append(time.perf_counter() - start)
        page.close()
    print(f"  report.html, {path.stat().st_size / 1e6:.1f} MB: opens in {statistics.median(seconds):.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        download, folder = Path(scratch, "submissions.zip"), Path(scratch, "grades")
        write_canvas_zip(download, (DIST / "solution.ipynb").read_bytes(), 12)
        command: list[str | Path] = [*AUTOGRADER, "grade", DIST / "autograder.zip", download, "--out", folder]
        subprocess.run(command, check=True, capture_output=True)
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        enlarge(folder, 2000)
        time_marking(browser, folder)
        enlarge(folder, 5000)
        time_report(browser, folder / "report.html")


if __name__ == "__main__":
    main()
