"""The routes. Each page has a twin under `/api` that gives JSON."""

import hmac
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import quote

from flask import Flask, Response, abort, jsonify, redirect, request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import Metric
from werkzeug.exceptions import HTTPException

from bot.store.database import explaining_failures
from bot.store.outbox import State
from bot.web.rendering import render
from bot.workspace import Workspace
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.web.queue import Queue

LARGEST_DRAFT = 1_000_000  # bytes
PREVIEWS = 100
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self';"
    " frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Health(Protocol):
    """What a running service can tell `/health` and `/metrics`."""

    def stalled(self) -> list[str]: ...

    def collect(self) -> Iterable[Metric]: ...


def create_app(workspace: Workspace, token: str, vitals: Health | None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=LARGEST_DRAFT, MAX_FORM_MEMORY_SIZE=LARGEST_DRAFT)
    if not token:  # or another site could point its own name at this machine, and read the page through a browser
        app.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", "[::1]", workspace.config.service.host]

    def admitted() -> bool:
        given = request.authorization and (request.authorization.token or request.authorization.password)
        return not token or hmac.compare_digest((given or "").encode(), token.encode())

    @app.before_request
    def guard() -> Response | None:
        if admitted() or request.path == "/health":
            return None
        return Response("Give the token as the password.", 401, {"WWW-Authenticate": 'Basic realm="triage-bot"'})

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(InputError)
    def explain(error: HTTPException | InputError) -> tuple[Response | str, int]:
        status, message = (
            (error.code or 500, error.description) if isinstance(error, HTTPException) else (503, str(error))
        )
        if status == 413:
            message = "A draft may have at most 1 MB."
        return jsonify(error=message) if _wants_json() else render("error.html", message=message), status

    @app.get("/health")
    def health() -> tuple[Response, int]:
        stalled = vitals.stalled() if vitals else []
        return jsonify({"stalled": stalled} if admitted() else {}), 503 if stalled else 200

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(
            generate_latest(vitals or abort(404, "Only `bot run` has metrics.")), content_type=CONTENT_TYPE_LATEST
        )

    _add_pages(app, workspace)
    return app


def _add_pages(app: Flask, workspace: Workspace) -> None:
    @cache
    def queue(name: str) -> Queue:
        from bot.web.queue import Queue  # a service whose page nobody opens loads no model for it

        return Queue(workspace.project(name))

    @app.before_request
    def check_project() -> None:
        if (name := (request.view_args or {}).get("name")) and name not in workspace.config.projects:
            abort(404, "No such project.")

    def route(path: str, *methods: str) -> Callable[[Any], None]:
        def register(view: Any) -> None:
            explained = explaining_failures()(view)
            for prefix in ("", "/api"):
                app.add_url_rule(f"{prefix}/projects/<name>{path}", view_func=explained, methods=methods)

        return register

    def answer(name: str, template: str, data: Callable[[], object], **values: object) -> Response | str:
        if _wants_json():
            return jsonify(data())
        feed = workspace.project(name).feed
        link = feed.kind.issue_page(feed.tracker_config.url)
        return render(template, project=name, projects=list(workspace.config.projects), link=link, **values)

    @app.get("/")
    def home() -> Any:
        return redirect(f"projects/{quote(next(iter(workspace.config.projects)))}/issues")

    @app.get("/api/projects")
    def projects() -> Response:
        return jsonify(list(workspace.config.projects))

    @route("/issues", "GET")
    def issues(name: str) -> Response | str:
        cases = queue(name).newest()
        return answer(name, "issues.html", lambda: [case.as_json() for case in cases], cases=cases)

    @route("/issues/<key>", "GET")
    def issue(name: str, key: str) -> Response | str:
        case = queue(name).case(key) or abort(404, "No such issue is stored.")
        return answer(name, "issue.html", case.as_json, case=case)

    @route("/previews", "GET")
    def previews(name: str) -> Response | str:
        store = workspace.project(name).store
        withheld, previewed = store.citations.citing_hidden(), store.outbox.entries(State.PREVIEWED)
        entries = [entry for entry in previewed if entry.text and entry.issue_id not in withheld][::-1][:PREVIEWS]
        found = [
            {"issue": issue.key, "summary": issue.summary, "comment": entry.text}
            for entry in entries
            if (issue := store.issues.get(entry.issue_id))
        ]
        return answer(name, "previews.html", lambda: found, previews=found)

    @route("/draft", "GET", "POST")
    def draft(name: str) -> Response | str:
        given = request.get_json() if _wants_json() else request.form
        text = given.get("text", "") if isinstance(given, dict) else None
        if not isinstance(text, str) or (_wants_json() and not text.strip()):
            abort(400, 'Send {"text": "..."}, with the summary on its first line.')
        case = queue(name).draft(text) if text.strip() else None
        return answer(name, "draft.html", lambda: case and case.as_json(), case=case, text=text)


def _wants_json() -> bool:
    return request.path.startswith("/api/")
