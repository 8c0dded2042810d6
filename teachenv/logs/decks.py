"""Decks of flashcards: tables, Anki's plain-text exports, and Anki's own files."""

import csv
import io
import re
import unicodedata
import warnings
from pathlib import Path
from typing import NamedTuple

from bs4 import BeautifulSoup

from teachenv.logs import anki, headers
from teachenv.logs.decoding import Decoder
from teachenv.logs.delimited import read_text
from teachenv.logs.tables import read_table, readable
from teachenv.support.errors import InputError
from teachenv.support.terminal import counted

_FRONTS = ("front", "question", "prompt", "term", "word")
_BACKS = ("back", "answer", "definition", "translation", "meaning", "answers")
_PICTURES = ("picture", "image", "photo")
_TYPES = ("type", "cardtype", "category")
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
_SETTING = r"#(separator|html|tags|columns|notetype|deck|if matches|\w+ column):([^\r\n]*)[\r\n]*"
Sides = list[list[str]]


class Note(NamedTuple):
    """A card as its file gives it."""

    front: str
    back: str
    picture: str = ""
    type: str = ""


def read_cards(
    path: Path, has_header: bool, encoding: str | None
) -> tuple[dict[str, str], list[str]]:
    """The back of each front, and remarks on how the file was read."""
    notes, remarks = read_notes(path, has_header, encoding, with_pictures=False)
    return {note.front: note.back for note in notes}, remarks


def read_notes(
    path: Path, has_header: bool, encoding: str | None, with_pictures: bool
) -> tuple[list[Note], list[str]]:
    """Each card once, and remarks on how the file was read. A picture can stand for a front."""
    path = path.expanduser()
    decoder = Decoder(encoding)
    remarks = list[str]()
    with readable(path):
        notes = _anki_notes(path, decoder)
    if notes is None:
        sides = _table_sides(path, has_header, with_pictures, decoder, remarks)
    else:
        sides = [note for note in notes if len(note) == 2 and all(note) and "{{c" not in note[0]]
        if left_out := len(notes) - len(sides):
            remarks.append(f"Left out {counted(left_out, 'note')}: cloze, or a side without text.")
    cards: dict[tuple[str, str], Note] = {}
    for note in (Note(*each) for each in sides):
        asked = note.front or note.picture
        if not asked or not note.back:
            side = asked + note.back or note.type
            raise InputError(f"{path} has a card with one side: {side!r}. Complete it.")
        if cards.setdefault((note.front, note.picture), note).back != note.back:
            raise InputError(f"{path} has two answers for {asked!r}. Keep one.")
    if not cards:
        raise InputError(f"{path} has no cards. Add some, each with text on both sides.")
    return list(cards.values()), [*decoder.remarks.values(), *remarks]


def _table_sides(
    path: Path, has_header: bool, with_pictures: bool, decoder: Decoder, remarks: list[str]
) -> Sides:
    """Columns named like a Note's fields; otherwise the first two, from the first row on."""
    table = read_table(path, None, decoder)
    rows = [[str(name) for name in table.columns], *table.to_numpy().tolist()]
    if len(rows[0]) < 2:
        raise InputError(f"{path} has one column. Give two: the front and the back of each card.")
    fields = (_FRONTS, _BACKS, _PICTURES if with_pictures else (), _TYPES)
    for position, row in enumerate(rows[: headers.SEARCHED_ROWS]):
        names = [headers.key(cell) for cell in row]
        places = [next((names.index(n) for n in field if n in names), None) for field in fields]
        front, back, picture, _ = places
        if back is None or (front is None and picture is None):
            continue
        if has_header or all(headers.width(each) < headers.width(row) for each in rows[:position]):
            if max(map(headers.width, rows[position:])) > headers.width(row):
                remarks.append("Cells beyond the header are not used. Quote text with commas.")
            cards = rows[position + 1 :]
            return [["" if at is None else each[at] for at in places] for each in cards]
        remarks.append(
            f"The row {', '.join(row[:2])!r} is taken for a card, as cards come before it. "
            "If it names the columns, give --header."
        )
        break
    return [row[:2] for row in rows[has_header:]]


def _anki_notes(path: Path, decoder: Decoder) -> Sides | None:
    """The first two fields of each note. None for a file that is not Anki's."""
    if anki.is_anki(path):
        notes = anki.read_collection(path, "notes")["flds"]
        return [[shown_text(field, True) for field in note.split("\x1f")[:2]] for note in notes]
    with path.open("rb") as file:
        if b"#" not in file.read(4):  # After a byte-order mark, if there is one.
            return None
    text = read_text(path, False, decoder)[0]
    settings = {}
    while line := re.match(_SETTING, text):
        settings[line[1]] = line[2]
        text = text[line.end() :]
    if not settings:
        return None
    # A spreadsheet pads the settings' lines to the width of the table.
    words = {name: value.strip("\t ,;").lower() for name, value in settings.items()}
    separator = _SEPARATORS.get(words.get("separator", "tab")) or settings["separator"][0]
    if text.strip() and separator not in text:
        raise InputError(f"{path} has no {separator!r} between its fields. Correct its #separator.")
    others = {int(place) - 1 for name, place in words.items() if name.endswith(" column")}
    is_html = words.get("html") == "true"
    return [
        [shown_text(cell, is_html) for place, cell in enumerate(row) if place not in others][:2]
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        if headers.width(row)
    ]


def shown_text(field: str, is_html: bool) -> str:
    """The text that Anki would show."""
    if is_html:
        with warnings.catch_warnings(action="ignore"):  # Of fields that look like file names.
            spaced = re.sub(r"(?i)(?=</?(?:br|div|p|li)\b)", " ", field)
            field = BeautifulSoup(spaced, "html.parser").get_text()
    return " ".join(unicodedata.normalize("NFC", re.sub(r"\[sound:[^]]*\]", " ", field)).split())
