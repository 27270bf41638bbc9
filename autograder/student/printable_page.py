"""The answers as a page that a browser can print to PDF, for Windows on Arm, where there is no typst."""

from html import escape
from xml.etree import ElementTree

from autograder.homework import Homework
from autograder.read.document import Answer, sections

HEAD = """<!doctype html><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
section { break-after: page; overflow-wrap: anywhere }
img { max-width: 100%; max-height: 22cm; object-fit: contain }
pre { white-space: pre-wrap }
table { border-collapse: collapse }
td, th, .gap, menclose[notation="box"] { border: 1px solid gray; padding: .2em }
</style>"""


def make_page(homework: Homework, answers: dict[str, Answer]) -> bytes:
    parts = [HEAD, f"<title>{escape(homework.title)}</title>"]
    for _, title, status, answer in sections(homework, answers):
        body = ElementTree.tostring(answer.body, "unicode", "html").replace("<details", "<details open")
        parts.append(f"<section><h2>{escape(title)}</h2><b>{status}</b>{body}</section>")
    return "\n".join(parts).encode(errors="replace")
