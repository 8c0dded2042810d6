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
from teachenv.support.file_names import require_format
from teachenv.support.marking import is_right
from teachenv.support.storage import owned
from teachenv.support.tables import as_text
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.tutor import Tutor

#: The slides' weights for a right and a wrong answer in learning vocabulary.
CARD_TYPES = [[6, 2]]
LOG_COLUMNS = ["learner", "item", "time", "correct", "phase"]
#: A scenario key among these replaces `CARD_TYPES`.
_MODEL_KEYS = {"student", "card_types", "right_weight", "wrong_weight"}
#: The Tutor's name for the one person who studies.
_LEARNER = 0


class Card(NamedTuple):
    """A flashcard of text. Its back may list several accepted answers."""

    front: str
    back: str

    def accepts(self, typed: str) -> bool:
        return is_right(typed, self.back)


class DeckFile(list[Card]):
    """The cards that were read from a deck's file, in its order."""

    #: What the user should know about how the file was read.
    remarks: list[str]
    #: What the log calls each card. Two cards may have one front, but never one name.
    names: dict[Card, str]


def read_deck(path: Path, has_header: bool, encoding: str | None = None) -> DeckFile:
    """Read a table of cards or one of Anki's files, leaving pictures aside."""
    notes, remarks = read_notes(path, has_header, encoding, with_pictures=False)
    names = {Card(note.front, note.back): note.name for note in notes}
    deck = DeckFile(names.keys())
    deck.names = names
    deck.remarks = remarks
    return deck


class AnswerLog:
    """A CSV file that gains a row with each answer, so that an interruption loses none.

    The file is locked only while a row is written, so several studies can share it.
    """

    def __init__(self, path: Path, learner: str) -> None:
        self._learner = learner
        with owned(path) as own_path:
            self._path = own_path
            content = self._path.read_bytes() if self._path.exists() else b""
            if content and content.splitlines()[0] != ",".join(LOG_COLUMNS).encode():
                raise InputError(f"{path} is not a log as study writes it. Choose another --log.")
            if not content:
                require_format(path, ["csv"])
                self._append(LOG_COLUMNS)
            elif not content.endswith(b"\n"):
                self._append([])  # This ends a last row that was cut off.

    def add(self, item: str, correct: bool, phase: str) -> None:
        """Write one answer to the card named `item`, with the present time."""
        time = datetime.now(UTC).isoformat(timespec="microseconds")
        self._append([as_text(self._learner), as_text(item), time, str(int(correct)), phase])

    def _append(self, row: list[str]) -> None:
        with owned(self._path), self._path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerow(row)


class Study:
    """One person's draw of cards from a deck, and the teacher who chooses among them.

    Its methods take a function `ask`, which puts a card to the person and says if they were right.
    """

    def __init__(
        self, cards: list[Card], teacher: Any, settings: dict[str, Any], seed: int
    ) -> None:
        self._rng = np.random.default_rng(seed)
        if not settings.keys() & _MODEL_KEYS:
            settings = settings | {"card_types": CARD_TYPES}
        self.scenario = Scenario(**settings)
        drawn = self._rng.choice(len(cards), self.scenario.skills, replace=False)
        self.cards = [cards[index] for index in drawn]
        teacher = self.scenario.protocol.baseline if teacher is None else teacher
        self._tutor = Tutor(self.scenario, teacher, seed=seed)

    def quiz(self, ask: Callable[[Card], bool]) -> float:
        """Ask every card once, in a random order, and return the share answered correctly."""
        order = self._rng.permutation(len(self.cards))
        return float(np.mean([ask(self.cards[index]) for index in order]))

    def teach(self, ask: Callable[[Card], bool]) -> None:
        """Ask the cards that the teacher chooses. Its clock moves a step with each card."""
        scenario = self.scenario
        for at in scenario.start_time + SECONDS_IN_DAY * scenario.calendar.review_days:
            for name in self._tutor.next(_LEARNER, at, count=1)["item"]:
                card = self.cards[scenario.item_names.index(name)]
                self._tutor.observe(_LEARNER, name, ask(card), at)
