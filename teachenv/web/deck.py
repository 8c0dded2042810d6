"""A study's cards, and the draw of each participant's own."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from teachenv.logs.anki import is_anki
from teachenv.logs.anki_cards import is_text_export
from teachenv.logs.cells import tidy_names
from teachenv.logs.decks import Note, read_notes
from teachenv.support.errors import InputError
from teachenv.support.marking import SEPARATOR, accepted_answers, is_right
from teachenv.web.pictures import picture_file, web_copy

MAX_CARDS = 5_000
MAX_TYPES = 10
#: The most characters in an answer.
MAX_TYPED = 200
_PICTURE_NAME = re.compile(r"(?i)\w\.(?:jpe?g|png|webp|gif)$")


class WebCard(NamedTuple):
    """A card of a web study, which may have a type and a picture."""

    #: What logs and teachers call it. No participant sees it, as a file's name may be the answer.
    name: str
    front: str
    back: str
    type: str
    #: The SHA-256 digest of its picture's file. It is empty if the card has none.
    picture: str

    @property
    def answers(self) -> list[str]:
        """The accepted answers, of which feedback shows the first."""
        return accepted_answers(self.back)

    def accepts(self, typed: str) -> bool:
        return is_right(typed, self.back)

    def as_record(self) -> dict[str, object]:
        """Return the card as a study's store keeps it."""
        record = self._asdict() | {"answers": self.answers}
        del record["back"]
        return record

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Return the card that `as_record` gave this for."""
        back = SEPARATOR.join(record["answers"])
        return cls(record["name"], record["front"], back, record["type"], record["picture"])


class CardPool(NamedTuple):
    """All cards of a study's deck, from which each participant's own are drawn."""

    cards: list[WebCard]
    #: The file of each `WebCard.picture`.
    files: dict[str, Path]
    #: What the researcher should know about how the deck's file was read.
    remarks: list[str]
    is_from_anki: bool

    def pictures(self) -> Iterator[tuple[str, bytes]]:
        """Yield each picture's digest, and the copy of it that participants get."""
        for digest, file in self.files.items():
            yield digest, web_copy(file)


def read_pool(path: Path, has_header: bool, encoding: str | None) -> CardPool:
    """Read a deck's file, and refuse one that a study cannot use."""
    notes, remarks = read_notes(path, has_header, encoding, with_pictures=True)
    if len(notes) > MAX_CARDS:
        raise InputError(f"{path} has {len(notes):,} cards, and a study's limit is {MAX_CARDS:,}.")
    names = tidy_names(note.name for note in notes)
    cards = []
    files = {}
    for name, note in zip(names, notes, strict=True):
        digest = ""
        if note.picture:
            file = picture_file(path, note.picture)
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            files[digest] = file
        _check_answers(path, note)
        cards.append(WebCard(name, note.front, note.back, type_key(note.type), digest))
    _check_cards(path, cards)
    return CardPool(cards, files, remarks, _is_from_anki(path))


def type_key(name: str) -> str:
    """Return the name of a type of card in the one spelling by which it is looked up."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def draw(
    cards: Sequence[WebCard], counts: Mapping[str, int], rng: np.random.Generator
) -> list[WebCard]:
    """Draw as many cards of each type as `counts` says, and return them in a random order."""
    drawn = []
    for card_type, count in counts.items():
        of_type = [card for card in cards if card.type == card_type]
        drawn += [of_type[at] for at in rng.choice(len(of_type), count, replace=False)]
    return [drawn[at] for at in rng.permutation(len(drawn))]


def _is_from_anki(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return is_anki(path) or is_text_export(file.readline(1000))


def _check_answers(path: Path, note: Note) -> None:
    answers = accepted_answers(note.back)
    if not answers or min(map(len, answers)) > MAX_TYPED:
        raise InputError(
            f"In {path}, {note.front or note.picture!r} needs an answer of 1 to {MAX_TYPED} "
            "characters. Put | between several."
        )


def _check_cards(path: Path, cards: list[WebCard]) -> None:
    """Refuse repeated names, too many or missing types, and pictures in the column of fronts."""
    name, count = Counter(card.name for card in cards).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path} has {count} cards for {name!r}. Keep one.")
    types = {card.type for card in cards}
    if len(types) > MAX_TYPES:
        raise InputError(
            f"{path} has {len(types)} types of card, and the limit is {MAX_TYPES}. Merge some, "
            "or rename that column."
        )
    for card in cards:
        if not card.type and len(types) > 1:
            raise InputError(f"In {path}, {card.name!r} has no type. Give every card one, or none.")
        if not card.picture and _PICTURE_NAME.search(card.front):
            raise InputError(
                f"In {path}, {card.front!r} would be shown as text. For pictures, give the deck "
                "a header row with the columns picture and answer."
            )
