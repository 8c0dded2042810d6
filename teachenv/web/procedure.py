"""What a participant goes through. Every screen follows from the store and the clock alone."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection, Row
from typing import Any, NamedTuple

import numpy as np

from teachenv.web.deck import draw
from teachenv.web.definition import MAX_PARTICIPANTS, is_address
from teachenv.web.design import StudyDesign
from teachenv.web.store import Store
from teachenv.web.tutoring import ArmTeachers

FIRST_QUIZ, LEARNING, SECOND_QUIZ, DELAYED_TEST = PHASES = (
    "first quiz",
    "learning",
    "second quiz",
    "delayed test",
)
#: For a question and its answer to cross the network.
GRACE_SECONDS = 2.0
#: What a participant's browser is told.
Screen = dict[str, Any]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Visitor(NamedTuple):
    #: From the link.
    id: str | None
    #: Stands for the browser's cookie.
    browser: str | None


class Procedure:
    """A participant's trials are numbered from 1. A request that is repeated, or that names any
    trial but the present one, changes nothing and gives the present screen.
    """

    def __init__(
        self,
        design: StudyDesign,
        store: Store,
        clock: Callable[[], float] = time.time,
        seed: int | None = None,
    ) -> None:
        self.design = design
        self.store = store
        self._clock = clock
        self._settings = settings = design.settings
        self._tutors = ArmTeachers(design)
        self._rng = np.random.default_rng(seed)
        self._cards = {card.name: card for card in design.deck.cards}
        quiz = settings.cards
        delayed = settings.cards * bool(settings.delayed_test)
        sizes = zip(PHASES, (quiz, settings.showings, quiz, delayed), strict=True)
        self._phases = [phase for phase, size in sizes for _ in range(size)]

    def number_of(self, visitor: Visitor) -> int | None:
        with self.store.transaction() as database:
            person = _find(database, visitor)
        return int(person["number"]) if person else None

    def consent(self, visitor: Visitor) -> Screen:
        """Assigns a newcomer to one of the emptiest arms, which makes randomly permuted blocks."""
        with self.store.transaction() as database:
            if not _find(database, visitor) and not self._is_full(database):
                sizes = dict.fromkeys(self._settings.arms, 0)
                sizes.update(database.execute("select arm, count(*) from participants group by 1"))
                emptiest = [arm for arm in sizes if sizes[arm] == min(sizes.values())]
                cards = draw(self.design.deck.cards, self.design.counts, self._rng)
                names = json.dumps([card.name for card in cards])
                seed = self._rng.integers(2**32)
                database.execute(
                    "insert into participants values (null, ?, ?, ?, ?, ?, ?)",
                    [self._any(emptiest), *visitor, names, int(seed), self._clock()],
                )
            return self._screen(database, visitor)

    def resume(self, visitor: Visitor) -> Screen:
        """A question whose time ran out while nobody was there gets its time again, on record."""
        with self.store.transaction() as database:
            if person := _find(database, visitor):
                now = self._clock()
                database.execute(
                    """update trials set clock_started = ?, restarts = restarts + 1
                    where participant = ? and answered is null and clock_started < ?""",
                    [now, person["number"], now - self._settings.answer_seconds - GRACE_SECONDS],
                )
            return self._screen(database, visitor)

    def begin(self, visitor: Visitor, trial: int) -> Screen:
        """Chooses the card of a trial that is due, and starts its clock."""
        with self.store.transaction() as database:
            screen = self._screen(database, visitor)
            person = _find(database, visitor)
            if not person or screen["screen"] != "ready" or screen["trial"] + 1 != trial:
                return screen
            phase = self._phases[trial - 1]
            names = json.loads(person["cards"])
            so_far = database.execute(
                "select card, correct from trials where participant = ? and phase = ? "
                "order by trial",
                [person["number"], phase],
            )
            answers = [(card, bool(correct)) for card, correct in so_far]
            if phase != LEARNING:
                card = self._any(sorted(set(names) - dict(answers).keys()))
        if phase == LEARNING:  # Outside the transaction, so that a slow teacher delays no answer.
            cards = [self._cards[name] for name in names]
            card = self._tutors.choose(person["arm"], cards, person["seed"], answers)
        with self.store.transaction() as database:
            now = self._clock()
            database.execute(
                """insert or ignore into trials
                (participant, trial, arm, phase, card, shown, clock_started)
                select number, ?, arm, ?, ?, ?, ? from participants
                where number = ? and began is not null""",
                [trial, phase, card, now, now, person["number"]],
            )
            return self._screen(database, visitor)

    def answer(self, visitor: Visitor, trial: int, typed: str) -> Screen:
        """Marks the first answer to arrive. One that arrives too late is wrong."""
        now = self._clock()
        typed = _CONTROL.sub(" ", typed).strip()
        with self.store.transaction() as database:
            person = _find(database, visitor)
            last = _last_trial(database, person) if person else None
            if not last or last["trial"] != trial:
                return self._screen(database, visitor)
            if last["answered"] is None:
                spare = last["clock_started"] + self._settings.answer_seconds - now
                is_late = spare < -GRACE_SECONDS
                correct = not is_late and self._cards[last["card"]].accepts(typed)
                database.execute(
                    """update trials set answered = ?, typed = ?, correct = ?, timed_out = ?
                    where participant = ? and trial = ?""",
                    [now, typed, correct, spare <= 0, last["participant"], trial],
                )
            return self._screen(database, visitor, owes_feedback=True)

    def picture(self, visitor: Visitor, trial: int) -> bytes | None:
        """Only that of the visitor's present trial."""
        with self.store.transaction() as database:
            person = _find(database, visitor)
            if not person or not (last := _last_trial(database, person)) or last["trial"] != trial:
                return None
            digest = self._cards[last["card"]].picture
            row = database.execute("select content from pictures where digest = ?", [digest])
            return next((bytes(content) for (content,) in row), None)

    def _screen(
        self, database: Connection, visitor: Visitor, owes_feedback: bool = False
    ) -> Screen:
        if not (person := _find(database, visitor)):
            return {"screen": "full" if self._is_full(database) else "consent"}
        last = _last_trial(database, person)
        settings = self._settings
        now = self._clock()
        trial = last["trial"] if last else 0
        is_open = last is not None and last["answered"] is None
        done = Counter(self._phases[: trial - is_open])
        progress = [[phase, done[phase], size] for phase, size in Counter(self._phases).items()]
        screen: Screen = {"trial": trial, "progress": progress}
        # Whoever knows an id can open its link, and must not learn how its owner did.
        is_own = visitor.browser is not None and visitor.browser == person["browser"]
        if last:
            card = self._cards[last["card"]]
            asked = {"phase": last["phase"], "front": card.front, "picture": bool(card.picture)}
            if is_open:
                left = max(0, last["clock_started"] + settings.answer_seconds - now)
                return screen | asked | {"screen": "question", "seconds": left}
            left = max(0, last["answered"] + settings.feedback_seconds - now)
            if last["phase"] == LEARNING and (left or owes_feedback):
                screen |= asked | {"screen": "feedback", "answer": card.answers[0], "seconds": left}
                screen |= {key: bool(last[key]) for key in ("correct", "timed_out")}
                return screen | ({"typed": last["typed"]} if is_own else {})
            if result := self._result(last, now):
                return screen | result | {"scores": _scores(database, person) if is_own else []}
        return screen | {"screen": "ready", "phase": self._phases[trial]}

    def _result(self, last: Row, now: float) -> Screen | None:
        """None unless nothing is left to do for the present."""
        completion = self._settings.completion
        delayed = self._settings.delayed_test
        wait = 0.0
        if last["trial"] == len(self._phases):
            completion = (delayed and delayed.completion) or completion
        elif delayed and (last["phase"], self._phases[last["trial"]]) == PHASES[2:]:
            if (wait := last["answered"] + 3600 * delayed.hours - now) <= 0:
                return None
        else:
            return None
        kind = "address" if is_address(completion) else "code"
        return {"screen": "result", kind: completion, "seconds": wait}

    def _is_full(self, database: Connection) -> bool:
        (count,) = database.execute("select count(began) from participants").fetchone()
        return bool(count >= (self._settings.participants or MAX_PARTICIPANTS))

    def _any(self, names: list[str]) -> str:
        return names[self._rng.integers(len(names))]


def _find(database: Connection, visitor: Visitor) -> Row | None:
    """By the link's id or, without one, as the last to begin in this browser."""
    column, value = ("id", visitor.id) if visitor.id else ("browser", visitor.browser)
    query = f"select * from participants where {column} = ? order by number desc limit 1"
    return next(database.execute(query, [value]), None)


def _scores(database: Connection, person: Row) -> list[list[Any]]:
    query = """select phase, sum(correct) from trials where participant = ? and phase != ?
        group by phase order by min(trial)"""
    return list(map(list, database.execute(query, [person["number"], LEARNING])))


def _last_trial(database: Connection, person: Row) -> Row | None:
    query = "select * from trials where participant = ? order by trial desc limit 1"
    return next(database.execute(query, [person["number"]]), None)
