"""The study's addresses, and what is refused before it reaches the study."""

import hashlib
import re
import secrets
from typing import Annotated

from flask import Flask, Response, abort, g, jsonify, make_response, render_template, request
from limits import RateLimitItem, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException

from teachenv.web.deck import MAX_TYPED
from teachenv.web.definition import DEFAULT_ID_PARAMETER, Instructions
from teachenv.web.judging import OVERTIME_SECONDS, UNATTENDED_TRIALS, Reply
from teachenv.web.procedure import Procedure
from teachenv.web.queries import Visitor
from teachenv.web.researcher import DrawReport, ResearcherPages
from teachenv.web.screens import Screen

MAX_BODY_BYTES = 4096
#: The requests allowed to one participant.
OWN_RATE = RateLimitItemPerMinute(600)
#: The requests allowed to all at one network address who are not participants.
STRANGERS_RATE = RateLimitItemPerMinute(3000)
#: The new participants allowed from one network address, in ten minutes.
CONSENT_RATE = RateLimitItemPerMinute(500, 10)

_COOKIE = "teachenv-study"
_COOKIE_SECONDS = 365 * 86_400
_VALID_ID = re.compile(r"[^\W_][\w.@+-]{0,99}")
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STUDY_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
#: A report's page states the rest of its policy itself.
_REPORT_POLICY = "frame-ancestors 'none'"


class Message(BaseModel, strict=True):
    """The body of a page's request. All but `trial` belong to an answer, as in `Reply`."""

    trial: Annotated[int, Field(ge=0, le=10**6)] = 0
    typed: Annotated[str, Field(max_length=MAX_TYPED)] = ""
    seconds: Annotated[float, Field(ge=0, le=10**6)] | None = None
    restarts: Annotated[int, Field(ge=0, le=10**6)] = 0
    skipped: bool = False


def create_app(procedure: Procedure, draw_report: DrawReport) -> Flask:
    """Return the web application of one study, for its participants and its researcher."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.add_template_filter(_paragraphs, "paragraphs")
    pages = ParticipantPages(procedure)
    app.before_request(pages.admit)
    app.after_request(_add_headers)
    app.register_error_handler(HTTPException, _refusal)
    app.get("/")(pages.page)
    app.post("/api/<any(resume, consent, begin, answer):action>")(pages.act)
    app.get("/picture/<int:trial>")(pages.picture)
    app.register_blueprint(ResearcherPages(procedure, draw_report).blueprint())
    return app


class ParticipantPages:
    """Answers the requests of participants' browsers."""

    def __init__(self, procedure: Procedure) -> None:
        self._procedure = procedure
        self._settings = procedure.design.settings
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def admit(self) -> None:
        """Note who sent the request, as `g.visitor` and `g.number`, and hold them to their rate."""
        cookie = request.cookies.get(_COOKIE)
        browser = hashlib.sha256(cookie.encode()).hexdigest() if cookie else None
        arguments = {name.lower(): value.strip() for name, value in request.args.items()}
        parameter = self._settings.id_parameter or DEFAULT_ID_PARAMETER
        g.visitor = Visitor(arguments.get(parameter.lower()) or None, browser)
        g.number = self._procedure.number_of(g.visitor)
        self._limit(OWN_RATE if g.number else STRANGERS_RATE, g.number)

    def page(self) -> Response:
        """Return the one page that holds every screen, and give the browser its cookie."""
        html = render_template(
            "study.html",
            study=self._settings,
            instructions=self._settings.instructions or Instructions(),
            longest=MAX_TYPED,
            overtime_seconds=OVERTIME_SECONDS,
            unattended_trials=UNATTENDED_TRIALS,
        )
        response = make_response(html)
        response.set_cookie(
            _COOKIE,
            request.cookies.get(_COOKIE) or secrets.token_urlsafe(24),
            _COOKIE_SECONDS,
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
        return response

    def act(self, action: str) -> Screen:
        """Carry out one of the procedure's actions, and return the screen that follows."""
        message = _read_message()
        self._require_identity()
        if action == "consent":
            if not g.number:
                self._limit(CONSENT_RATE, action)
            return self._procedure.consent(g.visitor)
        if action == "begin":
            return self._procedure.begin(g.visitor, message.trial)
        if action == "answer":
            reply = Reply(**message.model_dump(exclude={"trial"}))
            return self._procedure.answer(g.visitor, message.trial, reply)
        return self._procedure.resume(g.visitor)

    def picture(self, trial: int) -> Response:
        """Return the picture of the participant's present card."""
        content = self._procedure.picture(g.visitor, trial)
        if content is None:
            abort(404)
        return Response(content, mimetype="image/webp")

    def _require_identity(self) -> None:
        """Refuse a visitor who could not be told from others."""
        visitor = g.visitor
        # A placeholder that the site did not fill in would make everyone one participant.
        if visitor.id and not _VALID_ID.fullmatch(visitor.id):
            abort(400, "The id in this link is not valid. Please use the link that you were given.")
        if g.number or visitor.id:
            return
        if self._settings.required_id_parameter:
            abort(403, "This link lacks your id. Please use the link that you were given.")
        if not visitor.browser:
            abort(403, "This study needs a cookie to keep your place. Please allow cookies.")

    def _limit(self, rate: RateLimitItem, who: object) -> None:
        if not self._limiter.hit(rate, str(who), str(request.remote_addr)):
            abort(429, "There have been too many requests. Please wait a minute.")


def _read_message() -> Message:
    """Read the request's body. It must be JSON, which another site's page cannot send here."""
    if not request.is_json:
        abort(415, "Send JSON.")
    try:
        return Message.model_validate_json(request.get_data())
    except ValidationError:
        abort(400, f"Send a trial's number, and an answer of at most {MAX_TYPED} characters.")


def _add_headers(response: Response) -> Response:
    """Keep browsers from storing a response, and a page from loading anything of another site."""
    response.headers.update(_HEADERS)
    is_report = request.blueprint == "researcher" and response.status_code == 200
    response.headers["Content-Security-Policy"] = _REPORT_POLICY if is_report else _STUDY_POLICY
    if response.status_code == 429:
        response.headers["Retry-After"] = "60"
    return response


def _refusal(error: HTTPException) -> tuple[Response, int]:
    """Return an error as JSON for the page's script, and as plain text for anyone else."""
    status = error.code or 500
    if request.path.startswith("/api/"):
        return jsonify(error=error.description), status
    return Response(f"{error.description}\n", mimetype="text/plain"), status


def _paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text.strip())
