"""The slides' study with a person: a quiz, cards chosen by a teacher, and the quiz again."""

import csv
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teachenv.logs.decks import read_notes
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.marking import is_right
from teachenv.support.storage import owned
from teachenv.support.tables import as_text
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.tutor import Tutor

#: The slides' parameters for vocabulary.
CARD_TYPES = [[6, 2]]
LOG_COLUMNS = ["learner", "item", "time", "correct", "phase"]


class Card(NamedTuple):
    front: str
    back: str

    def accepts(self, typed: str) -> bool:
        return is_right(typed, self.back)


class DeckFile(list[Card]):
    #: On how its file was read.
    remarks: list[str]
    #: What the log calls each card. Two cards may have one front, but never one name.
    names: dict[Card, str]


def read_deck(path: Path, has_header: bool, encoding: str | None = None) -> DeckFile:
    notes, remarks = read_notes(path, has_header, encoding, with_pictures=False)
    names = {Card(note.front, note.back): note.name for note in notes}
    deck = DeckFile(names.keys())
    deck.names = names
    deck.remarks = remarks
    return deck


class AnswerLog:
    """A CSV file that gains a row with each answer, so that an interruption loses none.

    It is held only while a row is written, so several studies can share it.
    """

    def __init__(self, path: Path, learner: str) -> None:
        self._learner = learner
        with owned(path) as self._path:
            content = self._path.read_bytes() if self._path.exists() else b""
            if content and content.splitlines()[0] != ",".join(LOG_COLUMNS).encode():
                raise InputError(f"{path} is not a log as study writes it. Choose another --log.")
            if not content.endswith(b"\n"):
                self._append([] if content else LOG_COLUMNS)

    def add(self, item: str, correct: bool, phase: str) -> None:
        time = datetime.now(UTC).isoformat(timespec="microseconds")
        self._append([as_text(self._learner), as_text(item), time, str(int(correct)), phase])

    def _append(self, row: list[str]) -> None:
        with owned(self._path), self._path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerow(row)


class Study:
    """Each `answer` puts a card to the person, and returns whether they were right."""

    def __init__(
        self, cards: list[Card], teacher: Any, settings: dict[str, Any], seed: int
    ) -> None:
        self._rng = np.random.default_rng(seed)
        if not settings.keys() & {"student", "card_types", "right_weight", "wrong_weight"}:
            settings = settings | {"card_types": CARD_TYPES}
        self.scenario = Scenario(**settings)
        drawn = self._rng.choice(len(cards), self.scenario.skills, replace=False)
        self.cards = [cards[index] for index in drawn]
        teacher = self.scenario.protocol.baseline if teacher is None else teacher
        self._tutor = Tutor(self.scenario, teacher, seed=seed)

    def quiz(self, answer: Callable[[Card], bool]) -> float:
        """The share of the cards answered correctly, in a random order."""
        order = self._rng.permutation(len(self.cards))
        return float(np.mean([answer(self.cards[index]) for index in order]))

    def teach(self, answer: Callable[[Card], bool]) -> None:
        """The teacher's clock moves a step with each card, as in the slides."""
        scenario = self.scenario
        for at in scenario.start_time + SECONDS_IN_DAY * scenario.calendar.review_days:
            for name in self._tutor.next(0, at, 1)["item"]:
                card = self.cards[scenario.item_names.index(name)]
                self._tutor.observe(0, name, answer(card), at)
