"""Whether an answer was right, whether it was in time, and whether it had a fair chance.

The participant's page times each answer, since only it knows for how long the question was in
view. The server's own clock decides for an answer that comes without a time.
"""

import re
from sqlite3 import Row
from typing import NamedTuple

from teachenv.support.marking import is_unfinished
from teachenv.web.deck import WebCard

#: For a question and its answer to cross the network.
GRACE_SECONDS = 2.0
#: Someone who is typing when the countdown ends may go on for so long.
OVERTIME_SECONDS = 5.0
#: After so many questions in a row with no sign of life, a page waits for its participant.
UNATTENDED_TRIALS = 2

# Why a wrong answer may say nothing about the participant's memory, as the export gives it.
CUT_OFF = "cut off"
LATE = "late"
NO_PICTURE = "no picture"
OTHER_WINDOW = "other window"

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Reply(NamedTuple):
    """What a page sends in answer to a question."""

    typed: str
    #: How long the question was in view.
    seconds: float | None = None
    #: How often the page stopped its countdown, or began it again.
    restarts: int = 0
    #: Whether the participant gave up waiting for the card's picture.
    skipped: bool = False


class Verdict(NamedTuple):
    """A marked answer, with the names that the store's columns have."""

    typed: str
    correct: bool
    timed_out: bool
    response_seconds: float
    restarts: int
    #: Why the answer had no fair chance, or None if it had one.
    unfair: str | None


def judge(reply: Reply, card: WebCard, trial: Row, now: float, answer_seconds: float) -> Verdict:
    """Mark a reply to a stored trial, for which `answer_seconds` were allowed."""
    typed = _CONTROL_CHARACTER.sub(" ", reply.typed).strip()
    on_server = now - trial["clock_started"]
    latest = answer_seconds + GRACE_SECONDS
    restarts = max(trial["restarts"], reply.restarts)
    if reply.seconds is None:
        seconds = on_server
    else:
        seconds = reply.seconds
        latest += OVERTIME_SECONDS
        if on_server > latest:  # The page's word is taken, and the delay goes on record.
            restarts = max(restarts, 1)

    timed_out = seconds >= answer_seconds
    unfair = None
    if reply.skipped and card.picture:
        unfair = NO_PICTURE
    elif seconds > latest:
        unfair = LATE
    elif timed_out and is_unfinished(typed, card.back) and not card.accepts(typed):
        unfair = CUT_OFF
    correct = unfair is None and card.accepts(typed)
    return Verdict(typed, correct, timed_out, seconds, restarts, unfair)


def replaces(verdict: Verdict, stored: Row) -> bool:
    """Say whether a second answer to a trial counts in place of the stored one.

    The first answer counts, unless a countdown sent it and it was wrong. It may then have come
    from an idle window, while the participant was answering in another.
    """
    if stored["correct"] or not stored["timed_out"]:
        return False
    if (verdict.typed, verdict.response_seconds) == (stored["typed"], stored["response_seconds"]):
        return False  # The same answer was sent again.
    is_from_a_person = bool(verdict.typed) or not verdict.timed_out
    return is_from_a_person and verdict.unfair != LATE
