"""The researcher's secret pages: the study's report, its downloads, and deleting a participant."""

import re
import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from mimetypes import guess_type

from flask import Blueprint, abort, redirect, request
from werkzeug import Response

from teachenv.support.storage import atomic_file
from teachenv.web.exports import export_file
from teachenv.web.procedure import Procedure
from teachenv.web.queries import Visitor
from teachenv.web.records import read_records
from teachenv.web.store import Store

SECRET_FILE = "secret.txt"
STILL_IN_FILES = (
    "Another program is reading study.sqlite, so its files still hold deleted data. Close that "
    "program. The server then wipes them, or does so when it is next started."
)
#: Draws the report under some messages, and returns its page and other files by name.
DrawReport = Callable[[Sequence[str]], Mapping[str, bytes]]


def researcher_secret(store: Store) -> str:
    """Return the secret in the researcher's link. It has its own file, so data can be shared."""
    file = store.folder / SECRET_FILE
    if not file.exists() or not re.fullmatch(rb"[\w-]{16,}", file.read_bytes().strip()):
        with atomic_file(file) as new:
            new.write(f"{secrets.token_urlsafe(24)}\n".encode())
        file.chmod(0o600)
    return file.read_text().strip()


class ResearcherPages:
    """Answers the requests below /researcher/SECRET/."""

    def __init__(self, procedure: Procedure, draw_report: DrawReport) -> None:
        self._procedure = procedure
        self._store = procedure.store
        self._draw_report = draw_report
        self._secret = researcher_secret(procedure.store).encode()
        #: The figures and tables of the page as it was last shown.
        self._drawn: Mapping[str, bytes] = {}
        self._drawing = threading.Lock()  # Matplotlib's style is shared by all threads.

    def blueprint(self) -> Blueprint:
        """Return the routes, for the app to register."""
        routes = Blueprint("researcher", __name__, url_prefix="/researcher/<secret>")
        routes.before_request(self._require_secret)
        routes.get("/")(self.page)
        routes.post("/")(self.delete)
        routes.get("/data/<name>")(self.export)
        routes.get("/<path:name>")(self.report_file)
        return routes

    def page(self) -> Response:
        """Draw the report on the latest answers."""
        messages = _on_deletion(request.args)
        if self._store.holds_deleted_data:
            messages.append(STILL_IN_FILES)
        with self._drawing:
            self._drawn = self._draw_report(messages)
            return _file("index.html", self._drawn["index.html"])

    def report_file(self, name: str) -> Response:
        """Return a figure or table as the page last showed it."""
        if name == "index.html":
            return self.page()
        with self._drawing:
            if not self._drawn:
                self._drawn = self._draw_report([])
            return _file(name, self._drawn.get(name))

    def export(self, name: str) -> Response:
        """Return a CSV file of the latest answers."""
        return _file(name, export_file(name, read_records(self._store.folder), time.time()))

    def delete(self) -> Response:
        """Delete a participant, and lead to an address that can be reloaded without harm."""
        # The form says which of the two it gives, as one participant's id may be another's number.
        by = "number" if request.form["by"] == "number" else "id"
        given = request.form["participant"].strip()
        if by == "number":
            number = _number(given)
        else:
            number = self._procedure.number_of(Visitor(given, None))
        if number is None or not self._store.delete(number):
            return redirect(f"./?unknown={by}", 303)
        with self._drawing:
            self._drawn = {}
        return redirect(f"./?deleted={number}", 303)

    def _require_secret(self) -> None:
        """Refuse a wrong secret, and take the right one out of the arguments of the route."""
        given = (request.view_args or {}).pop("secret")
        if not secrets.compare_digest(given.encode(), self._secret):
            abort(404)


def _on_deletion(arguments: Mapping[str, str]) -> list[str]:
    """Return what the page says about the deletion that led to it, if one did."""
    number = _number(arguments.get("deleted", ""))
    if number is not None:
        return [
            f"The data of participant {number} are deleted. Reports, exports and copies that were "
            "made earlier still hold them."
        ]
    if arguments.get("unknown") in ("id", "number"):
        return [f"No participant has that {arguments['unknown']}. Nothing was deleted."]
    return []


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def _file(name: str, content: bytes | None) -> Response:
    if content is None:
        abort(404)
    return Response(content, mimetype=guess_type(name)[0] or "text/plain")
