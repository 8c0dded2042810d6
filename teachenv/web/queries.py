"""What the procedure reads from the store and writes to it, in the caller's transaction."""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection, Row
from typing import NamedTuple

from teachenv.web.judging import OTHER_WINDOW, Verdict
from teachenv.web.phases import LEARNING


class Visitor(NamedTuple):
    """Whoever sent a request. They may or may not be a participant."""

    #: The id in their link.
    id: str | None
    #: A digest of their browser's cookie.
    browser: str | None


class Attendance(NamedTuple):
    """How many participants hold a place in the study."""

    finished: int
    under_way: int


def find_participant(database: Connection, visitor: Visitor) -> Row | None:
    """Return the participant with the link's id or, without one, this browser's latest."""
    if visitor.id:
        return next(database.execute("select * from participants where id = ?", [visitor.id]), None)
    query = "select * from participants where browser = ? order by number desc limit 1"
    return next(database.execute(query, [visitor.browser]), None)


def add_participant(
    database: Connection, visitor: Visitor, arm: str, cards: Sequence[str], seed: int, now: float
) -> None:
    """Store a newcomer, under a number that nobody in this store has had before."""
    database.execute("update design set numbers_used = numbers_used + 1")
    database.execute(
        """insert into participants (number, arm, id, browser, cards, seed, began)
        select numbers_used, ?, ?, ?, ?, ?, ? from design""",
        [arm, visitor.id, visitor.browser, json.dumps(cards), seed, now],
    )


def arm_sizes(database: Connection) -> Counter[str]:
    """Count all who were ever assigned to each arm."""
    rows = database.execute("select arm, count(*) from participants group by arm")
    return Counter(dict(rows.fetchall()))


def count_begun(database: Connection) -> int:
    """Count the participants who have begun and are not deleted."""
    return int(database.execute("select count(began) from participants").fetchone()[0])


def attendance(database: Connection, finishing_trial: int, active_since: float) -> Attendance:
    """Count those who have answered `finishing_trial`, and the others who were recently active."""
    query = """
        with people as (
            select
                exists (
                    select 1 from trials
                    where participant = number and trial = :trial and answered is not null
                ) as has_finished,
                coalesce((
                    select coalesce(answered, clock_started) from trials
                    where participant = number order by trial desc limit 1
                ), began) as last_seen
            from participants where began is not null
        )
        select total(has_finished), total(not has_finished and last_seen >= :since) from people"""
    counts = database.execute(query, {"trial": finishing_trial, "since": active_since}).fetchone()
    return Attendance(*map(int, counts))


def find_trial(database: Connection, participant: Row, trial: int) -> Row | None:
    """Return one of a participant's trials, if it has begun."""
    query = "select * from trials where participant = ? and trial = ?"
    return next(database.execute(query, [participant["number"], trial]), None)


def last_trial(database: Connection, participant: Row) -> Row | None:
    """Return the latest trial that a participant has begun, if there is one."""
    query = "select * from trials where participant = ? order by trial desc limit 1"
    return next(database.execute(query, [participant["number"]]), None)


def outcomes(database: Connection, participant: Row, phase: str) -> list[tuple[str, bool | None]]:
    """Return each card asked in a phase, and whether it was right: None if that was unfair."""
    query = """select card, correct, unfair from trials
        where participant = ? and phase = ? order by trial"""
    rows = database.execute(query, [participant["number"], phase])
    return [(card, None if unfair else bool(correct)) for card, correct, unfair in rows]


def quiz_scores(database: Connection, participant: Row) -> list[list[str | int]]:
    """Return the name of each quiz that a participant has taken, and their right answers in it."""
    query = """select phase, sum(correct) from trials
        where participant = ? and phase != ? group by phase order by min(trial)"""
    return [list(row) for row in database.execute(query, [participant["number"], LEARNING])]


def add_trial(
    database: Connection, participant: Row, trial: int, phase: str, card: str, now: float
) -> None:
    """Open a trial, unless another request has done so or the participant has been deleted."""
    database.execute(
        """insert or ignore into trials (participant, trial, arm, phase, card, shown, clock_started)
        select number, ?, arm, ?, ?, ?, ? from participants
        where number = ? and began is not null""",
        [trial, phase, card, now, now, participant["number"]],
    )


def restart_clock(database: Connection, participant: Row, now: float, after: float) -> None:
    """Give a question its time again if it has been open for over `after` seconds."""
    database.execute(
        """update trials set clock_started = ?, restarts = restarts + 1
        where participant = ? and answered is null and clock_started < ?""",
        [now, participant["number"], now - after],
    )


def save_answer(database: Connection, trial: Row, verdict: Verdict, now: float) -> None:
    """Store the marked answer to a trial."""
    database.execute(
        """update trials set
            answered = :now, typed = :typed, correct = :correct, timed_out = :timed_out,
            response_seconds = :response_seconds, restarts = :restarts, unfair = :unfair
        where participant = :participant and trial = :trial""",
        dict(trial) | verdict._asdict() | {"now": now},
    )


def excuse_later_blanks(database: Connection, trial: Row) -> None:
    """Mark as unfair what an idle window let pass while its participant was still at `trial`."""
    database.execute(
        """update trials set unfair = ?
        where participant = ? and trial > ? and timed_out and typed = ''""",
        [OTHER_WINDOW, trial["participant"], trial["trial"]],
    )


def picture(database: Connection, digest: str) -> bytes | None:
    """Return the stored picture with this digest, if there is one."""
    row = database.execute("select content from pictures where digest = ?", [digest]).fetchone()
    return bytes(row["content"]) if row else None
