"""Decks of flashcards: tables, Anki's plain-text exports, and Anki's own files."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from teachenv.logs import anki, anki_cards, deck_tables, tables
from teachenv.logs.anki_templates import Sides
from teachenv.logs.deck_tables import DeckTable
from teachenv.logs.decoding import Decoder
from teachenv.logs.delimited import read_text
from teachenv.logs.dialects import Record
from teachenv.support.errors import InputError
from teachenv.support.terminal import counted

#: A front that more cards share than this does not say what it asks for.
_MOST_BACKS = 20


class Note(NamedTuple):
    """A card as its file gives it. A `|` in its back separates answers that are all right."""

    front: str
    back: str
    picture: str = ""
    type: str = ""
    #: Counts, from 1, the cards that have this same front.
    number: int = 1

    @property
    def name(self) -> str:
        """What logs and teachers call the card. No other card of its deck has this name."""
        name = f"{self.front} {self.picture}".strip()
        return name if self.number == 1 else f"{name} ({self.number})"


def read_notes(
    path: Path, has_header: bool, encoding: str | None, with_pictures: bool
) -> tuple[list[Note], list[str]]:
    """Return each card of a deck once, and remarks on how the file was read.

    Args:
        has_header: whether a table's first row names its columns, even by unknown names.
        with_pictures: whether a picture can stand for a front.
    """
    path = path.expanduser()
    decoder = Decoder(encoding)
    remarks: list[str] = []
    with tables.readable(path):
        content = _read_file(path, decoder, remarks)
    if isinstance(content, DeckTable):
        cells = deck_tables.card_cells(content, has_header, with_pictures, remarks)
        notes = _table_notes(path, cells)
    else:
        notes = _anki_notes(content, remarks)
    if not notes:
        raise InputError(f"{path} has no cards. Add some, each with text on both sides.")
    return notes, [*decoder.remarks.values(), *remarks]


def _read_file(path: Path, decoder: Decoder, remarks: list[str]) -> DeckTable | list[Sides]:
    """Return the rows of a table, or the cards of a file that Anki wrote."""
    if anki.is_anki(path):
        return _active_cards(path, remarks)
    if tables.is_text(path):
        text, _ = read_text(path, decoder)
        if anki_cards.is_text_export(text):
            return anki_cards.exported_cards(path, text)
        return deck_tables.split_text(path, text, remarks)
    table = tables.read_table(path, None, decoder)
    rows = [list(table.columns), *table.to_numpy().tolist()]
    return DeckTable(path, [Record(cells, "") for cells in rows])


def _active_cards(path: Path, remarks: list[str]) -> list[Sides]:
    with anki.opened(path) as database:
        anki.require_table(database, "notes", path)
        cards = anki_cards.collection_cards(database)
        active = anki.active_cards(database) or set()
    suspended = len(cards.keys() - active)
    if suspended and suspended == len(cards):
        raise InputError(f"Every card of {path} is suspended. Unsuspend some in Anki.")
    if suspended:
        remarks.append(f"Left out {counted(suspended, 'suspended card')}.")
    return [sides for card, sides in cards.items() if card in active]


def _table_notes(path: Path, rows: list[list[str]]) -> list[Note]:
    """Return each card once. In a table, two backs for one front are more likely a slip."""
    notes: dict[tuple[str, str], Note] = {}
    for front, back, picture, card_type in rows:
        asked = front or picture
        if not asked or not back:
            side = asked or back or card_type
            raise InputError(f"{path} has a card with one side: {side!r}. Complete it.")
        first = notes.setdefault((front, picture), Note(front, back, picture, card_type))
        if first.back != back:
            raise InputError(
                f"{path} has two answers for {asked!r}. Keep one, or give one card both: "
                f"{first.back + '|' + back!r}."
            )
    return list(notes.values())


def _anki_notes(cards: list[Sides], remarks: list[str]) -> list[Note]:
    """Return the cards that can be asked as text. Those with one front accept all its backs."""
    complete = [card for card in cards if card.front and card.back]
    pairs = dict.fromkeys((card.front, card.back) for card in complete)
    backs_per_front = Counter(front for front, _ in pairs)
    # Such a card is told from the others by its picture or sound alone.
    usable = [card for card in complete if not card.has_media or backs_per_front[card.front] == 1]
    if len(usable) < len(cards):
        left_out = counted(len(cards) - len(usable), "card")
        remarks.append(f"Left out {left_out} that cannot be asked and answered in text alone.")

    backs: dict[str, dict[str, None]] = {}
    for card in usable:
        backs.setdefault(card.front, {})[card.back] = None
    notes = []
    for front, answers in backs.items():
        if len(answers) > _MOST_BACKS:
            remarks.append(f"Left out {len(answers):,} cards that all ask {front[:60]!r}.")
            continue
        number = 0
        for back in answers:
            number += 1
            while number > 1 and f"{front} ({number})" in backs:
                number += 1
            others = [answer for answer in answers if answer != back]
            notes.append(Note(front, "|".join([back, *others]), number=number))
    return notes
