"""What a participant's page shows. Every screen follows from the store and the clock alone."""

from sqlite3 import Connection, Row
from typing import Any
from urllib.parse import quote

from teachenv.web import queries
from teachenv.web.definition import ID_PLACEHOLDER, MAX_PARTICIPANTS, is_address
from teachenv.web.design import StudyDesign
from teachenv.web.phases import IDLE_MINUTES, LEARNING, Phases
from teachenv.web.queries import Visitor

#: What a page is told, as JSON. Its key "screen" is one of "consent", "full", "ready",
#: "question", "feedback" and "result".
Screen = dict[str, Any]


class Screens:
    """Works out the screen that each visitor of one study should see."""

    def __init__(self, design: StudyDesign) -> None:
        self._settings = design.settings
        self._phases = Phases(design.settings)
        self._cards = {card.name: card for card in design.deck.cards}

    def present(
        self, database: Connection, visitor: Visitor, now: float, answered: Row | None = None
    ) -> Screen:
        """Return the visitor's screen. A trial just `answered` gets its feedback in any case."""
        participant = queries.find_participant(database, visitor)
        if participant is None:
            return self._for_newcomer(database, now)
        last = queries.last_trial(database, participant)
        if last is None:
            return self._ready(participant, answers=0)

        # Whoever knows an id can open its link, and must not learn how its owner did.
        is_own = visitor.browser is not None and visitor.browser == participant["browser"]
        if answered and answered["phase"] == LEARNING:
            return self._feedback(answered, now, is_own)
        if last["answered"] is None:
            return self._question(last, now)
        if last["phase"] == LEARNING and self._feedback_left(last, now) > 0:
            return self._feedback(last, now, is_own)

        wait = self._wait_for_delayed_test(last, now)
        if wait > 0 or last["trial"] == self._phases.last_trial:
            scores = queries.quiz_scores(database, participant) if is_own else []
            return self._result(participant, last["trial"]) | {"scores": scores, "seconds": wait}
        return self._ready(participant, answers=last["trial"])

    def _for_newcomer(self, database: Connection, now: float) -> Screen:
        """Return the consent form if there is a place. Those who drop out give theirs up."""
        places = self._settings.participants or MAX_PARTICIPANTS
        begun = queries.count_begun(database)
        if begun >= MAX_PARTICIPANTS:
            return {"screen": "full"}
        if begun < places:
            return {"screen": "consent"}
        active_since = now - 60 * IDLE_MINUTES
        held = queries.attendance(database, self._phases.finishing_trial, active_since)
        if held.finished + held.under_way < places:
            return {"screen": "consent"}
        return {"screen": "full", "may_reopen": held.finished < places}

    def _ready(self, participant: Row, answers: int) -> Screen:
        """Return the screen between two trials, which has the instructions before a new phase."""
        screen = {"screen": "ready", "phase": self._phases.of(answers + 1)}
        return screen | self._place(answers) | self._earlier_completion(participant, answers)

    def _question(self, trial: Row, now: float) -> Screen:
        left = max(0, trial["clock_started"] + self._settings.answer_seconds - now)
        progress = self._phases.progress(trial["trial"] - 1)
        screen = {"screen": "question", "trial": trial["trial"], "progress": progress}
        return screen | self._asked(trial) | {"seconds": left}

    def _feedback(self, trial: Row, now: float, is_own: bool) -> Screen:
        screen = {
            "screen": "feedback",
            "answer": self._cards[trial["card"]].answers[0],
            "correct": bool(trial["correct"]),
            "timed_out": bool(trial["timed_out"]),
            "seconds": self._feedback_left(trial, now),
        }
        if is_own:
            screen["typed"] = trial["typed"]
        return screen | self._place(trial["trial"]) | self._asked(trial)

    def _result(self, participant: Row, answers: int) -> Screen:
        """Return the screen that follows the second quiz, or the delayed test."""
        completion = self._settings.completion
        delayed_test = self._settings.delayed_test
        if delayed_test and answers == self._phases.last_trial:
            completion = delayed_test.completion or completion
        screen = {"screen": "result"} | self._place(answers) | _filled_in(completion, participant)
        if completion != self._settings.completion:
            screen |= self._earlier_completion(participant, answers)
        return screen

    def _earlier_completion(self, participant: Row, answers: int) -> Screen:
        """Return the completion of the study's first part, for someone who has earned it."""
        if answers < self._phases.finishing_trial or not self._settings.completion:
            return {}
        return {"first_part": _filled_in(self._settings.completion, participant)}

    def _place(self, answers: int) -> Screen:
        return {"trial": answers, "progress": self._phases.progress(answers)}

    def _asked(self, trial: Row) -> Screen:
        card = self._cards[trial["card"]]
        return {"phase": trial["phase"], "front": card.front, "picture": bool(card.picture)}

    def _feedback_left(self, trial: Row, now: float) -> float:
        return float(max(0, trial["answered"] + self._settings.feedback_seconds - now))

    def _wait_for_delayed_test(self, last: Row, now: float) -> float:
        """Return the seconds until the delayed test opens, or 0 if nobody is waiting for it."""
        delayed_test = self._settings.delayed_test
        if not delayed_test or last["trial"] != self._phases.finishing_trial:
            return 0.0
        return float(max(0, last["answered"] + 3600 * delayed_test.hours - now))


def _filled_in(completion: str, participant: Row) -> Screen:
    """Return a completion as a screen's "address" or "code", with the participant's id in it."""
    link_id = participant["id"] or ""
    if is_address(completion):
        return {"address": completion.replace(ID_PLACEHOLDER, quote(link_id, safe=""))}
    return {"code": completion.replace(ID_PLACEHOLDER, link_id)}
