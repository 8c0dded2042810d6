"""What a participant can do: consent, begin a trial, answer it, and come back after a break."""

import json
import time
from collections.abc import Callable
from sqlite3 import Connection, Row

import numpy as np

from teachenv.web import queries
from teachenv.web.deck import draw
from teachenv.web.design import StudyDesign
from teachenv.web.judging import GRACE_SECONDS, UNATTENDED_TRIALS, Reply, judge, replaces
from teachenv.web.phases import LEARNING, Phases
from teachenv.web.queries import Visitor
from teachenv.web.screens import Screen, Screens
from teachenv.web.store import Store
from teachenv.web.tutoring import ArmTeachers


class Procedure:
    """Takes participants through a study. Each action returns the screen that follows it.

    Every action is safe to repeat. One that comes out of turn changes nothing, and returns the
    present screen.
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
        self._settings = design.settings
        self._phases = Phases(design.settings)
        self._screens = Screens(design)
        self._teachers = ArmTeachers(design)
        self._rng = np.random.default_rng(seed)
        self._cards = {card.name: card for card in design.deck.cards}

    def number_of(self, visitor: Visitor) -> int | None:
        """Return the visitor's number as a participant, or None if they are not one."""
        with self.store.transaction() as database:
            participant = queries.find_participant(database, visitor)
        return int(participant["number"]) if participant else None

    def consent(self, visitor: Visitor) -> Screen:
        """Make a newcomer a participant, if the study has a place for them."""
        with self.store.transaction() as database:
            if self._screen(database, visitor)["screen"] == "consent":
                self._enrol(database, visitor)
            return self._screen(database, visitor)

    def resume(self, visitor: Visitor) -> Screen:
        """Return the present screen. A question that ran out of time unseen gets its time again."""
        with self.store.transaction() as database:
            participant = queries.find_participant(database, visitor)
            if participant:
                allowed = self._settings.answer_seconds + GRACE_SECONDS
                queries.restart_clock(database, participant, self._clock(), after=allowed)
            return self._screen(database, visitor)

    def begin(self, visitor: Visitor, trial: int) -> Screen:
        """Choose the card of the trial that is due, and ask it."""
        with self.store.transaction() as database:
            screen = self._screen(database, visitor)
            participant = queries.find_participant(database, visitor)
            if not participant or screen["screen"] != "ready" or trial != screen["trial"] + 1:
                return screen
            phase = self._phases.of(trial)
            outcomes = queries.outcomes(database, participant, phase)

        # No transaction is open here, so that a slow teacher delays nobody's answer.
        names = json.loads(participant["cards"])
        if phase == LEARNING:
            cards = [self._cards[name] for name in names]
            card = self._teachers.choose(participant["arm"], cards, participant["seed"], outcomes)
        else:
            asked = {name for name, _ in outcomes}
            card = self._any_of(sorted(set(names) - asked))

        with self.store.transaction() as database:
            queries.add_trial(database, participant, trial, phase, card, self._clock())
            return self._screen(database, visitor)

    def answer(self, visitor: Visitor, trial: int, reply: Reply) -> Screen:
        """Mark and store the reply to a trial."""
        now = self._clock()  # Before any wait for the store, which is no fault of the participant.
        with self.store.transaction() as database:
            participant = queries.find_participant(database, visitor)
            if not participant or not self._take_reply(database, participant, trial, reply, now):
                return self._screen(database, visitor)
            answered = queries.find_trial(database, participant, trial)
            return self._screens.present(database, visitor, self._clock(), answered)

    def picture(self, visitor: Visitor, trial: int) -> bytes | None:
        """Return the picture of a trial, but only of the visitor's latest."""
        with self.store.transaction() as database:
            participant = queries.find_participant(database, visitor)
            last = queries.last_trial(database, participant) if participant else None
            if not last or last["trial"] != trial:
                return None
            return queries.picture(database, self._cards[last["card"]].picture)

    def _enrol(self, database: Connection, visitor: Visitor) -> None:
        """Give a newcomer cards and one of the emptiest arms, which makes permuted blocks."""
        sizes = queries.arm_sizes(database)
        fewest = min(sizes[arm] for arm in self._settings.arms)
        emptiest = [arm for arm in self._settings.arms if sizes[arm] == fewest]
        cards = draw(self.design.deck.cards, self.design.counts, self._rng)
        seed = int(self._rng.integers(2**32))
        arm = self._any_of(emptiest)
        names = [card.name for card in cards]
        queries.add_participant(database, visitor, arm, names, seed, self._clock())

    def _take_reply(
        self, database: Connection, participant: Row, trial: int, reply: Reply, now: float
    ) -> bool:
        """Store a reply if it counts, and say whether its sender is owed the trial's feedback."""
        asked = queries.find_trial(database, participant, trial)
        last = queries.last_trial(database, participant)
        if not asked or not last:
            return False
        card = self._cards[asked["card"]]
        verdict = judge(reply, card, asked, now, self._settings.answer_seconds)
        if asked["answered"] is None:
            queries.save_answer(database, asked, verdict, now)
            return True

        # An idle window gets only so far ahead of the one that the participant is using.
        is_recent = last["phase"] == asked["phase"] and last["trial"] - trial <= UNATTENDED_TRIALS
        if is_recent and reply.seconds is not None and replaces(verdict, asked):
            queries.save_answer(database, asked, verdict, now)
            queries.excuse_later_blanks(database, asked)
            return True
        return bool(trial == last["trial"])

    def _screen(self, database: Connection, visitor: Visitor) -> Screen:
        return self._screens.present(database, visitor, self._clock())

    def _any_of(self, names: list[str]) -> str:
        return names[self._rng.integers(len(names))]
