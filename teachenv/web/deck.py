"""A study's cards, their pictures, and the draw of each participant's own."""

import hashlib
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image, ImageOps

from teachenv.logs.anki import is_anki
from teachenv.logs.anki_cards import is_text_export
from teachenv.logs.cells import tidy_names
from teachenv.logs.decks import Note, read_notes
from teachenv.support.errors import InputError
from teachenv.support.marking import SEPARATOR, accepted_answers, is_right

MAX_CARDS = 5_000
MAX_TYPES = 10
MAX_TYPED = 200
MAX_PICTURE_BYTES = 30 * 2**20
MAX_PIXELS = 50_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_LONGEST_SIDE = 800
_PICTURE_NAME = re.compile(r"(?i)\w\.(?:jpe?g|png|webp|gif)$")


class WebCard(NamedTuple):
    #: As logs and teachers know it. No participant sees it, as a file's name may be the answer.
    name: str
    front: str
    back: str
    type: str
    #: The SHA-256 of its file, or "".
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
    cards: list[WebCard]
    #: The file of each `WebCard.picture`.
    files: dict[str, Path]
    remarks: list[str]
    is_from_anki: bool

    def pictures(self) -> Iterator[tuple[str, bytes]]:
        return ((digest, _for_the_web(file)) for digest, file in self.files.items())


def read_deck(path: Path, has_header: bool, encoding: str | None) -> CardPool:
    notes, remarks = read_notes(path, has_header, encoding, with_pictures=True)
    if len(notes) > MAX_CARDS:
        raise InputError(f"{path} has {len(notes):,} cards, and a study's limit is {MAX_CARDS:,}.")
    names = tidy_names(note.name for note in notes)
    deck = CardPool([], {}, remarks, _is_from_anki(path))
    for name, note in zip(names, notes, strict=True):
        digest = ""
        if note.picture:
            file = _picture_file(path, note.picture)
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            deck.files[digest] = file
        deck.cards.append(
            WebCard(name, note.front, _checked_back(path, note), type_key(note.type), digest)
        )
    _check(path, deck.cards)
    return deck


def type_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def draw(
    cards: Sequence[WebCard], counts: Mapping[str, int], rng: np.random.Generator
) -> list[WebCard]:
    """So many of each type, in a random order."""
    drawn = []
    for kind, count in counts.items():
        pool = [card for card in cards if card.type == kind]
        drawn += [pool[at] for at in rng.choice(len(pool), count, replace=False)]
    return [drawn[at] for at in rng.permutation(len(drawn))]


def _is_from_anki(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return is_anki(path) or is_text_export(file.readline(1000))


def _checked_back(path: Path, note: Note) -> str:
    answers = accepted_answers(note.back)
    if not answers or min(map(len, answers)) > MAX_TYPED:
        raise InputError(
            f"In {path}, {note.front or note.picture!r} needs an answer of 1 to {MAX_TYPED} "
            "characters. Put | between several."
        )
    return note.back


def _check(path: Path, cards: list[WebCard]) -> None:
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


def _picture_file(deck: Path, name: str) -> Path:
    folder = deck.parent.resolve()
    file = (folder / name.replace("\\", "/").replace("\0", "")).resolve()
    if not file.is_relative_to(folder):
        raise InputError(f"The picture {name!r} is outside the deck's folder. Move it in.")
    if not file.is_file():
        raise InputError(
            f"There is no picture {name!r} in {folder}. Give its path from there, with its "
            "ending and its capital letters."
        )
    if file.stat().st_size > MAX_PICTURE_BYTES:
        raise InputError(f"{file} is over a picture's limit of {MAX_PICTURE_BYTES >> 20} MB.")
    return file


def _for_the_web(file: Path) -> bytes:
    """Small enough to load at once, and without the captions that may give the answer away."""
    try:
        with Image.open(file, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise ValueError(f"it has over {MAX_PIXELS // 10**6} megapixels")
            picture.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"Cannot use the picture {file} ({error}). Save it as a JPEG, PNG or WebP file."
        ) from None
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    upright.info.clear()
    upright.save(content := io.BytesIO(), "WEBP", quality=85)
    return content.getvalue()
