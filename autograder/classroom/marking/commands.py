"""What `autograder mark` can do: serve the pages, or move marks out and in as CSV."""

import os
import secrets
import signal
from pathlib import Path

lazy from waitress.server import create_server

from autograder.classroom.gradebook.marks_csv import export_marks, import_marks
from autograder.classroom.gradebook.opening import open_graded
from autograder.classroom.outputs.publishing import publish
from autograder.errors import UsageError
from autograder.judge.wording import printable
lazy from autograder.classroom.marking.app import make_app
lazy from autograder.classroom.marking.session import Session

LOOPBACK = "127.0.0.1"


def export_file(folder: Path, path: Path) -> None:
    content = export_marks(open_graded(folder))
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise UsageError(
            f"{path} exists, and may hold marks that were never imported. Name a new file."
        ) from None
    print(f"Wrote {path}")


def import_file(folder: Path, path: Path) -> None:
    book = open_graded(folder)
    with path.open("rb") as file:
        print(import_marks(book, file, str(path)))
    print(printable("\n".join(publish(book))))


def serve(folder: Path, port: int) -> None:
    """Until Ctrl-C. The secret in the address is what keeps other users and other sites out."""
    session, secret = Session(open_graded(folder)), secrets.token_urlsafe(24)
    try:
        server = create_server(make_app(session, secret), host=LOOPBACK, port=port, threads=8)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another --port."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    session.start()
    print(f"Open http://{LOOPBACK}:{getattr(server, 'effective_port', port)}/{secret}/")
    print("Whoever has that address can change grades. Each mark is saved at once; Ctrl-C stops.", flush=True)
    server.run()
    with session.lock:
        print(printable("\n".join(publish(session.book))))
