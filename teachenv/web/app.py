"""The study's addresses, and what is refused before it reaches the study."""

import hashlib
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from mimetypes import guess_type
from typing import Annotated

from flask import Flask, Response, abort, g, jsonify, make_response, render_template, request
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException

from teachenv.support.storage import atomic_file
from teachenv.web.deck import MAX_TYPED
from teachenv.web.procedure import Procedure, Screen, Visitor
from teachenv.web.store import Store

SECRET_FILE = "secret.txt"
MAX_BODY_BYTES = 4096
#: For one participant, for all the others at one address, and for consents from one address.
OWN_RATE = RateLimitItemPerMinute(600)
STRANGERS_RATE = RateLimitItemPerMinute(3000)
CONSENT_RATE = RateLimitItemPerMinute(500, 10)
#: From a message for the researcher, or "", to the files of their page by name.
ResearcherFiles = Callable[[str], Mapping[str, bytes]]
_COOKIE = "teachenv-study"
_YEAR = 365 * 86_400
_ID = re.compile(r"[^\W_][\w.@+-]{0,99}")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_OWN_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"


class Message(BaseModel, strict=True):
    trial: Annotated[int, Field(ge=0, le=10**6)] = 0
    typed: Annotated[str, Field(max_length=MAX_TYPED)] = ""


def researcher_secret(store: Store) -> str:
    """It is kept apart from the data, so that those can be shared."""
    file = store.folder / SECRET_FILE
    if not file.exists() or not re.fullmatch(rb"[\w-]{16,}", file.read_bytes().strip()):
        with atomic_file(file) as new:
            new.write(f"{secrets.token_urlsafe(24)}\n".encode())
        file.chmod(0o600)
    return file.read_text().strip()


def create_app(procedure: Procedure, researcher_files: ResearcherFiles) -> Flask:
    app = Flask(__name__)
    settings = procedure.design.settings
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    limiter = FixedWindowRateLimiter(MemoryStorage())
    drawing = threading.Lock()
    secret = researcher_secret(procedure.store).encode()

    def limit(rate: RateLimitItem, who: object) -> None:
        if not limiter.hit(rate, str(who), str(request.remote_addr)):
            abort(429, "There have been too many requests. Please wait a minute.")

    @app.before_request
    def admit() -> None:
        cookie = request.cookies.get(_COOKIE)
        browser = hashlib.sha256(cookie.encode()).hexdigest() if cookie else None
        given = {name.lower(): value.strip() for name, value in request.args.items()}
        link_id = given.get((settings.id_parameter or "PROLIFIC_PID").lower())
        g.visitor = Visitor(link_id or None, browser)
        g.number = procedure.number_of(g.visitor)
        limit(OWN_RATE if g.number else STRANGERS_RATE, g.number)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        # The researcher's page is a report, which states its own policy.
        is_report = request.endpoint == "researcher" and response.status_code == 200
        policy = "frame-ancestors 'none'" if is_report else _OWN_POLICY
        response.headers["Content-Security-Policy"] = policy
        if response.status_code == 429:
            response.headers["Retry-After"] = "60"
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response | str, int]:
        if request.path.startswith("/api/"):
            return jsonify(error=error.description), error.code or 500
        return Response(f"{error.description}\n", mimetype="text/plain"), error.code or 500

    @app.get("/")
    def page() -> Response:
        paragraphs = re.split(r"\n\s*\n", settings.consent.strip())
        response = make_response(
            render_template("study.html", study=settings, consent=paragraphs, longest=MAX_TYPED)
        )
        cookie = request.cookies.get(_COOKIE) or secrets.token_urlsafe(24)
        response.set_cookie(
            _COOKIE, cookie, _YEAR, secure=request.is_secure, httponly=True, samesite="Lax"
        )
        return response

    @app.post("/api/<any(resume, consent, begin, answer):action>")
    def act(action: str) -> Screen:
        visitor = g.visitor
        message = _message()
        # A placeholder that the site did not fill in would make everyone one participant.
        if visitor.id and not _ID.fullmatch(visitor.id):
            abort(400, "The id in this link is not valid. Please use the link that you were given.")
        if not g.number and not visitor.id:
            if settings.id_parameter:
                abort(403, "This link lacks your id. Please use the link that you were given.")
            if not visitor.browser:
                abort(403, "This study needs a cookie to keep your place. Please allow cookies.")
        if action == "consent":
            if not g.number:
                limit(CONSENT_RATE, action)
            return procedure.consent(visitor)
        if action == "begin":
            return procedure.begin(visitor, message.trial)
        if action == "answer":
            return procedure.answer(visitor, message.trial, message.typed)
        return procedure.resume(visitor)

    @app.get("/picture/<int:trial>")
    def picture(trial: int) -> Response:
        return Response(procedure.picture(g.visitor, trial) or abort(404), mimetype="image/webp")

    @app.route("/researcher/<given>/", methods=["GET", "POST"])
    @app.get("/researcher/<given>/<path:name>")
    def researcher(given: str, name: str = "index.html") -> Response:
        if not secrets.compare_digest(given.encode(), secret):
            abort(404)
        message = _delete(procedure) if request.method == "POST" else ""
        with drawing:  # Matplotlib's style is shared by all threads.
            files = researcher_files(message)
        kind = guess_type(name)[0] or "text/plain"
        return Response(files.get(name) or abort(404), mimetype=kind)

    return app


def _message() -> Message:
    """Another site's page cannot send JSON here, so it cannot act for a participant."""
    if not request.is_json:
        abort(415, "Send JSON.")
    try:
        return Message.model_validate_json(request.get_data())
    except ValidationError:
        abort(400, f"Send a trial's number, and an answer of at most {MAX_TYPED} characters.")


def _delete(procedure: Procedure) -> str:
    """The form says which it gives, as one participant's id may be another's number."""
    name = request.form["participant"].strip()
    by = request.form["by"]
    if by == "number":
        number = int(name) if re.fullmatch(r"[0-9]{1,9}", name) else None
    else:
        number = procedure.number_of(Visitor(name, None))
    if number is None or not procedure.store.delete(number):
        return f"No participant has the {by} {name!r}. Nothing was deleted."
    return (
        f"The data of participant {number} are deleted. Reports, exports and copies that were "
        "made earlier still hold them."
    )
