"""Small synthetic classes, and the marking pages on them."""

import csv
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

from msgspec import to_builtins

from autograder.grade.bundle import read_homework
from tests.support import autograder, upload, zipped
from tools.synthetic import RIGHT, filled_in, with_body

TITLE = "Gaussians and Naive Bayes"
WRONG_MEAN = {"affine_mean": with_body("affine_mean", "return mean")}  # costs 8
SOLVED, WRONG = upload()["hw.ipynb"], upload(**WRONG_MEAN)["hw.ipynb"]
LONG = "Expectation is linear, and a shift moves every value alike, so it leaves the spread as it was. " * 2


def with_written_points(bundle, folder, points, **settings):
    folder.mkdir(exist_ok=True)
    questions = to_builtins(read_homework(bundle.path).questions)
    questions = [{**question, "written_points": points.get(question["id"], 0)} for question in questions]
    return bundle.changed(folder, questions=questions, **settings)


def without_written_points(bundle, folder, **settings):
    return with_written_points(bundle, folder, {}, **settings)


def answered(solution, text, **functions):
    """A solved notebook with this written answer to 1a."""
    return filled_in(solution, {**RIGHT, **functions}, {"1a": text})


def small_class(solution):
    """Of Canvas's users 101 to 106: two blank answers, two that are the same, and one late upload."""
    return {
        "ames_101_5001_hw.ipynb": answered(solution, "The mean is $a\\mu + b$."),
        "bell_102_5002_hw.ipynb": answered(solution, "", **WRONG_MEAN),
        "cruz_LATE_103_5003_hw.ipynb": answered(solution, "The variance is $a\\sigma^2$."),
        "diaz_104_5004_hw.ipynb": answered(solution, LONG),
        "eng_105_5005_hw.ipynb": answered(solution, LONG, **WRONG_MEAN),
        "fox_106_5006_hw.ipynb": answered(solution, ""),
    }


def grade(bundle, folder, *arguments, files=None, code=0):
    """Into folder/grades, after writing `files`, of which a dict is a zip. Returns what is printed."""
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(zipped(content) if isinstance(content, dict) else content)
    done = autograder("grade", bundle.path, *arguments, cwd=folder)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(folder, name):
    return {row["name"]: row[name] for row in rows(folder / "grades/grades.csv")}


def on_canvas(folder):
    return {row["ID"]: list(row.values())[-1] for row in rows(folder / "grades/canvas.csv")[1:]}


@contextmanager
def marking(folder):
    """The address of `autograder mark`, and its process, which is then stopped as Ctrl-C stops it."""
    command = [sys.executable, "-m", "autograder", "mark", "grades"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0], server
        finally:
            server.send_signal(signal.SIGTERM)
            server.stdout.read()


def open_page(browser, address):
    """Also returns a list that gets every dialog, script error and request for something elsewhere."""
    address = address if isinstance(address, str) else address.as_uri()
    home = ("data:", re.match(r"http://[^/]+/|.*", address)[0])
    page, events = browser.new_page(), []
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith(home) or events.append(request.url))
    page.route(lambda url: url.startswith("http") and not url.startswith(home), lambda route: route.abort())
    page.goto(address)
    return page, events


def press(page, *keys):
    """Types without a pause, then waits until the page has done it all. A key of several words is text."""
    page.wait_for_selector("body[aria-busy]")
    for key in keys:
        page.keyboard.type(key) if " " in key or "." in key else page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")
