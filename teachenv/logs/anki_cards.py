"""The cards of an Anki collection, and of Anki's export of notes as plain text."""

import csv
import io
import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from teachenv.logs import anki, headers, limits
from teachenv.logs.anki_templates import Sides, Template, cloze_numbers, render
from teachenv.support.errors import InputError

_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
_SETTING = r"#(separator|html|tags|columns|notetype|deck|if matches|\w+ column):([^\r\n]*)[\r\n]*"

#: Anki's built-in templates, for notes that come without their own.
_FIELDS = ["Front", "Back", "Add Reverse"]
_FORWARD = Template("{{Front}}", "{{Back}}")
_REVERSE = Template("{{Back}}", "{{Front}}")
_CLOZE = Template("{{cloze:Front}}", "")


class NoteType(NamedTuple):
    """The names of a kind of note's fields, and the template of each of its cards."""

    fields: list[str]
    templates: list[Template]


def collection_cards(
    database: sqlite3.Connection, ids: Collection[str] | None = None
) -> dict[str, Sides]:
    """Return the cards of a collection by their ids: all of them, or only those in `ids`."""
    limits.check(rows=database.execute("select count(*) from cards").fetchone()[0])
    note_types = _note_types(database)
    rows = database.execute(
        "select cards.id, ord, mid, flds from cards join notes on notes.id = cards.nid "
        "order by notes.id, ord"
    )
    cards = {}
    for card, position, type_id, joined_fields in rows:
        if ids is not None and str(card) not in ids:
            continue
        values = joined_fields.split("\x1f")
        built_in = [_CLOZE] if cloze_numbers(values[0]) else [_FORWARD, _REVERSE]
        note_type = note_types.get(type_id, NoteType(_FIELDS, built_in))
        # All the cards of a cloze note share its one template.
        template = note_type.templates[min(position, len(note_type.templates) - 1)]
        fields = dict(zip(note_type.fields, values, strict=False))
        cards[str(card)] = render(template, fields, position + 1)
    return cards


def card_fronts(database: sqlite3.Connection, ids: Collection[str]) -> dict[str, str]:
    """Return what each of these cards asks, as far as the database says."""
    with suppress(sqlite3.Error, ValueError, LookupError):  # It may hold the reviews alone.
        return {card: sides.front for card, sides in collection_cards(database, ids).items()}
    return {}


def is_text_export(text: str) -> bool:
    """Say whether a text opens with settings such as `#separator:tab`, as Anki writes them."""
    return re.match(_SETTING, text) is not None


def exported_cards(path: Path, text: str) -> list[Sides]:
    """Return the cards that Anki's built-in note types make of a plain-text export."""
    settings = {}
    while line := re.match(_SETTING, text):
        settings[line[1]] = line[2]
        text = text[line.end() :]
    # A spreadsheet pads the settings' lines to the width of the table.
    words = {name: value.strip("\t ,;").lower() for name, value in settings.items()}
    separator = _SEPARATORS.get(words.get("separator", "tab")) or settings["separator"][0]
    if text.strip() and separator not in text:
        raise InputError(f"{path} has no {separator!r} between its fields. Correct its #separator.")
    other_columns = {
        name: int(place) - 1 for name, place in words.items() if name.endswith(" column")
    }
    type_column = other_columns.get("notetype column", -1)
    is_html = words.get("html") == "true"
    cards: list[Sides] = []
    for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
        if not headers.width(row):
            continue
        values = [cell for place, cell in enumerate(row) if place not in other_columns.values()]
        type_name = row[type_column] if 0 <= type_column < len(row) else words.get("notetype", "")
        fields = dict(zip(_FIELDS, values, strict=False))
        cards += _built_in_cards(fields, type_name.lower(), is_html)
    return cards


def _built_in_cards(fields: dict[str, str], type_name: str, is_html: bool) -> Iterator[Sides]:
    clozes = cloze_numbers(fields.get("Front", ""))
    for number in clozes:
        yield render(_CLOZE, fields, number, is_html)
    if clozes:
        return
    yield render(_FORWARD, fields, 1, is_html)
    is_wanted = "optional" not in type_name or fields.get("Add Reverse", "").strip()
    if "reversed" in type_name and is_wanted:
        yield render(_REVERSE, fields, 2, is_html)


def _note_types(database: sqlite3.Connection) -> dict[int, NoteType]:
    """Return each note type by its id. Older collections keep them as JSON, not in tables."""
    note_types: dict[int, NoteType] = {}
    if anki.has_table(database, "templates"):
        for type_id, name in database.execute("select ntid, name from fields order by ord"):
            note_types.setdefault(type_id, NoteType([], [])).fields.append(name)
        for type_id, config in database.execute("select ntid, config from templates order by ord"):
            note_types[type_id].templates.append(_template(config))
    elif anki.has_table(database, "col"):
        (models,) = database.execute("select models from col").fetchone()
        for type_id, model in json.loads(models or "{}").items():
            fields = [field["name"] for field in model["flds"]]
            templates = [Template(each["qfmt"], each["afmt"]) for each in model["tmpls"]]
            note_types[int(type_id)] = NoteType(fields, templates)
    return note_types


def _template(config: bytes) -> Template:
    """Read a protocol buffer whose first two fields are the texts of question and answer."""
    stream = io.BytesIO(config)
    texts = {b"\x0a": "", b"\x12": ""}
    while (field := stream.read(1)) in texts:
        texts[field] = stream.read(_varint(stream)).decode()
    return Template(*texts.values())


def _varint(stream: io.BytesIO) -> int:
    """Read a number that is stored seven bits to a byte, with the lowest bits first."""
    number = 0
    for shift in range(0, 35, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
