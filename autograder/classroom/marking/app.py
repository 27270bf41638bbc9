"""The web application: who may ask, and what every request shares."""

from flask import Flask, abort, g, request, send_from_directory
from werkzeug import Response

from autograder.classroom.gradebook.book import Conflict
from autograder.classroom.gradebook.tables import MAX_MB
from autograder.classroom.marking import answer_views, class_views
from autograder.classroom.marking.session import Session
from autograder.classroom.templating import FOLDER
from autograder.errors import UsageError
from autograder.homework import MB

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
TEXT = {"Content-Type": "text/plain; charset=utf-8"}


def make_app(session: Session, secret: str) -> Flask:
    """The secret is in the path. A cookie would go to every port of this machine, other users' too."""
    root = f"/{secret}"
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=(MAX_MB + 1) * MB)
    for views in (answer_views.views, class_views.views):
        app.register_blueprint(views, url_prefix=root + (views.url_prefix or ""))

    @app.get(f"{root}/static/<path:name>")
    def static_file(name: str) -> Response:
        return send_from_directory(FOLDER, name)

    @app.before_request
    def begin() -> None:
        if request.method == "POST" and request.origin not in (None, request.host_url.rstrip("/")):
            abort(403)
        if request.blueprint:
            session.lock.acquire()
            g.session, g.book, g.root = session, session.book, root
            session.book.refresh()

    @app.teardown_request
    def end(error: BaseException | None) -> None:
        if g.pop("session", None):
            session.lock.release()
            if request.method == "POST" and request.endpoint != "answers.open_answer":
                session.note_change()

    @app.after_request
    def protect(response: Response) -> Response:
        # The files to hand back carry their own policy.
        policy = "frame-ancestors 'none'" if request.endpoint == "class.output" else POLICY
        response.headers.update(
            {
                "Content-Security-Policy": policy,
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    @app.errorhandler(UsageError)
    @app.errorhandler(OSError)
    def refused(error: Exception) -> tuple[str, int, dict[str, str]]:
        return str(error), 400, TEXT

    @app.errorhandler(Conflict)
    def conflicted(error: Conflict) -> tuple[str, int, dict[str, str]]:
        return "Another marker has just changed this.", 409, TEXT

    @app.errorhandler(404)
    def unknown(error: Exception) -> tuple[str, int, dict[str, str]]:
        return "There is no such page. Open the address that `autograder mark` printed last.", 404, TEXT

    return app
