"""The workbench's few requests, and who may make them."""

import hmac
import secrets
from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, request

from rulegen.errors import OptionError, RulegenError
from rulegen.parallel import threads
from rulegen.workbench.view import View

if TYPE_CHECKING:
    from rulegen.drafting.draft import Draft

_CHANGES = frozenset(
    (
        "set_value",
        "set_operator",
        "tick",
        "add_test",
        "drop_test",
        "set_label",
        "set_reason",
        "set_comments",
        "add_rule",
        "drop_rule",
        "move",
    )
)
_COMMANDS = frozenset(("undo", "redo", "save", "reopen", "type"))
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def application(draft: Draft, token: str, port: int, table_names: Sequence[str], thread_count: int | None) -> Flask:
    app, view = Flask(__name__, static_folder=None), View(draft, *table_names)
    editing, advising = Lock(), Lock()
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
    # A page acts on what it shows. The stamp tells whether another has changed that since.
    stamp, suggested = 0, dict[str, Any]()

    @app.before_request
    def guard() -> Response | None:
        host, given = request.headers.get("Host"), request.headers.get("X-Token") or request.args.get("token", "")
        is_ours = host in hosts and request.headers.get("Origin", f"http://{host}") == f"http://{host}"
        return None if is_ours and hmac.compare_digest(given.encode(), token.encode()) else Response(status=403)

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(RulegenError)
    def refuse(error: RulegenError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 422

    @app.get("/")
    def page() -> str:
        return view.page()

    @app.post("/act")
    def act() -> dict[str, Any]:
        nonlocal stamp
        asked, error = request.get_json(), None
        name, arguments, selected = asked.get("do"), asked.get("with", {}), asked.get("selected")
        with editing, threads(thread_count):
            try:
                if name and asked.get("stamp") != stamp:
                    raise OptionError("The list was changed in another window. This is how it stands now.")
                if name in _CHANGES:
                    draft.change(name, **arguments)
                elif name in _COMMANDS:
                    getattr(draft, name)(**arguments)
                elif name == "apply" and arguments["value"] in suggested:
                    draft.apply(suggested[arguments["value"]])
                if name:
                    stamp += 1
                    suggested.clear()
                selected = draft.model.rules[-1].id if name == "add_rule" else selected
            except RulegenError as refusal:
                error = str(refusal)
            return {
                "stamp": stamp,
                "error": error,
                "selected": selected,
                "text": draft.text,
                "parts": view.parts(selected),
            }

    @app.post("/suggest")
    def suggest() -> dict[str, Any]:
        selected = request.get_json().get("selected")
        with editing, threads(thread_count):
            asked_at, model, adviser = stamp, draft.model, draft.adviser(selected)
        with advising, threads(thread_count):
            edits = {secrets.token_hex(4): edit for edit in adviser()}
        with editing:
            suggested.update(edits if stamp == asked_at else {})
        return {"stamp": asked_at, "html": view.suggestions(model, selected, edits)}

    @app.post("/export")
    def export() -> Response:
        options = request.get_json()
        if options["to"] == "rules":
            return Response(draft.text, mimetype="application/octet-stream")
        with editing:
            exported = draft.model.export(options["to"], dialect=options.get("dialect"))
        return Response(exported, mimetype="application/octet-stream")

    return app
