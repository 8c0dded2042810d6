"""Decks as people and Anki write them."""

import csv
import io
import json
import random
import sqlite3
from contextlib import closing

import pytest
from support import shared

from teachenv import InputError, read_log
from teachenv.cli import main
from teachenv.logs.decks import read_notes
from teachenv.web import deck as web_deck

FRONT_SIDE = "{{FrontSide}}<hr id=answer>"
FORWARD = ("{{Front}}", FRONT_SIDE + "{{Back}}")
REVERSE = ("{{Back}}", FRONT_SIDE + "{{Front}}")
CLOZE = ("{{cloze:Front}}", "{{cloze:Front}}<br>{{Back}}")


@pytest.fixture
def read(tmp_path):
    def read_text(text, has_header=False):
        (tmp_path / "deck.csv").write_bytes(text.encode())
        return cards_of(tmp_path / "deck.csv", has_header)

    return read_text


def cards_of(path, has_header=False):
    notes, remarks = read_notes(path, has_header, None, with_pictures=False)
    return [(note.front, note.back) for note in notes], " ".join(remarks)


def collection(folder, *notes, is_legacy=False, suspended=()):
    """Write an Anki collection. Each note is its fields, and a template for each of its cards."""
    path = folder / "collection.anki2"
    names = ["Front", "Back", "Extra"]
    models = {}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "create table notes (id, mid, flds); create table cards (id, nid, ord, queue);"
            "create table revlog (id, cid, ease); create table col (models);"
            "create table fields (ntid, ord, name); create table templates (ntid, ord, config);"
        )

        def insert(table, *values):
            database.execute(f"insert into {table} values ({','.join('?' * len(values))})", values)

        for note, (fields, templates) in enumerate(notes):
            insert("notes", note, note, "\x1f".join(fields))
            for place, name in enumerate(names):
                insert("fields", note, place, name)
            for place, (question, answer) in enumerate(templates):
                card = 10 * note + place
                insert("cards", card, note, place, -1 if card in suspended else 0)
                insert("revlog", 1_711_735_200_000 + card, card, 3)
                insert("templates", note, place, packed(1, question) + packed(2, answer) + b"@\1")
            models[note] = {
                "flds": [{"name": name} for name in names],
                "tmpls": [{"qfmt": question, "afmt": answer} for question, answer in templates],
            }
        if is_legacy:
            insert("col", json.dumps(models))
            database.execute("drop table templates")
    return path


def packed(field, text):
    """Return one text field of a protocol buffer."""
    high, low = divmod(len(text.encode()), 128)
    length = [low + 128, high] if high else [low]
    return bytes([8 * field + 2, *length]) + text.encode()


@pytest.mark.parametrize("is_legacy", [False, True])
def test_an_anki_deck_is_the_cards_that_anki_shows(tmp_path, is_legacy):
    styled = "<style>" + "b { color: red } " * 20 + "</style>Say: {{Back}}{{tts de_DE:Back}}"
    optional = "{{#Extra}}{{Front}}{{/Extra}}{{^Extra}}{{Back}}{{/Extra}}"
    path = collection(
        tmp_path,
        (["horse", "Pferd"], [FORWARD, REVERSE]),
        (["{{c1::Rome::city}} is on the {{c2::<b>Tiber</b>}}.", "note"], [CLOZE, CLOZE]),
        (["{{c1::big {{c2::red}} bus}} stop"], [CLOZE, CLOZE]),
        (["cow", "Kuh", "Die Kuh muht."], [(styled, "{{Extra}}<br>{{Front}}")]),
        (["hen", "Huhn", "Henne"], [("{{Front}} {{type:Extra}}", "{{Back}}")]),
        (["fox", "Fuchs"], [(optional, "{{Front}} {{Back}}")]),
        (["日本[にほん]", "Japan"], [("{{kanji:Front}}", "{{Back}}")]),
        (["<img src=a.jpg>", "Ente"], [("What is this? {{Front}}", "{{Back}}")]),
        (["Name it <img src=b.jpg>", "Gans"], [FORWARD]),
        (["Name it <img src=c.jpg>", "Wolf"], [FORWARD]),
        (["pig", "Schwein"], [FORWARD]),
        is_legacy=is_legacy,
        suspended=[100],
    )
    cards, remarks = cards_of(path)
    assert cards == [
        ("horse", "Pferd"),
        ("Pferd", "horse"),
        ("[city] is on the Tiber.", "Rome"),
        ("Rome is on the [...].", "Tiber"),
        ("[...] stop", "big red bus"),
        ("big [...] bus stop", "red"),
        ("Say: Kuh", "cow"),
        ("hen", "Henne"),
        ("Fuchs", "fox"),
        ("日本", "Japan"),
    ]
    assert "1 suspended card" in remarks
    assert "3 cards that cannot be asked" in remarks
    assert read_log(path).texts["30"] == "Say: Kuh"


def test_cards_with_one_front_accept_either_back(tmp_path, monkeypatch):
    notes = [(["lock", back], [FORWARD]) for back in ("Schloss", "Locke")]
    path = collection(tmp_path, *notes)
    cards = web_deck.read_pool(path, False, None).cards
    assert [card[:3] for card in cards] == [
        ("lock", "lock", "Schloss|Locke"),
        ("lock (2)", "lock", "Locke|Schloss"),
    ]

    prompts = []
    monkeypatch.setattr("builtins.input", lambda prompt: prompts.append(prompt) or "Locke")
    assert main(["study", str(path), "--steps", "2", "--log", str(tmp_path / "log.csv")]) == 0
    answers = read_log(tmp_path / "log.csv").answers
    assert set(prompts) == {"lock: "}
    assert set(answers["item"]) == {"lock", "lock (2)"}
    assert answers["correct"].all()


def test_a_package_that_anki_wrote():
    assert cards_of(shared("cases/anki_templates.apkg"))[0] == [
        ("dog", "Hund"),
        ("Hund", "dog"),
        ("[...] lies on the Seine.", "Paris"),
        ("Paris lies on the [...].", "Seine"),
        ("bank", "Ufer|Bank"),
        ("bank", "Bank|Ufer"),
    ]


def test_a_plain_text_export_has_its_reversed_cards_and_clozes(read):
    cards, _ = read(
        "#separator:tab\n#html:true\n#notetype column:1\n"
        "Basic (and reversed card)\thorse\tPferd\t\n"
        "Basic (optional reversed card)\tcow\tKuh\t\n"
        "Basic (optional reversed card)\tfox\tFuchs\ty\n"
        "Cloze\t2 &lt; {{c1::3}} &lt; {{c3::4}}\t\t\n"
    )
    assert cards == [
        ("horse", "Pferd"),
        ("Pferd", "horse"),
        ("cow", "Kuh"),
        ("fox", "Fuchs"),
        ("Fuchs", "fox"),
        ("2 < [...] < 4", "3"),
        ("2 < 3 < [...]", "4"),
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_first_card_may_have_two_lines(read, delimiter):
    cards, remarks = read('"to go\nto walk",gehen\ncow,Kuh\n'.replace(",", delimiter))
    assert (cards, remarks) == ([("to go\nto walk", "gehen"), ("cow", "Kuh")], "")


@pytest.mark.parametrize(
    "text",
    [
        "yes, please,bitte\ncow,Kuh\n",
        "cow,Kuh\nyes,please,bitte\n",
        "yes, please,bitte\n",
        "yes, please,bitte\ncow,Kuh,\n",
        "front,back\nyes,please,bitte\n",
        "cow;Kuh\nyes; please;bitte\nfox;Fuchs\n",
        "".join(f"a{n},b\n" for n in range(200)) + "yes, please,bitte,sehr,gern\n",
    ],
    ids=range(7),
)
def test_an_unquoted_delimiter_names_its_row(read, text):
    with pytest.raises(InputError, match=r"The row 'yes.*Put quotes"):
        read(text)


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("cow,Kuh,noun\ngo,gehen,verb\n", "not used, as in 'cow, Kuh, noun'"),
        ("cow\tKuh\tnoun\ngo\tgehen\n", "not used, as in 'cow, Kuh, noun'"),
        ("Farm words\ncow,Kuh\ngo,gehen\n", "'Farm words' is taken for a title"),
        ("cow;Kuh,Rind\ngo;gehen,laufen\n", "every row also has ','"),
    ],
)
def test_what_may_be_misread_is_remarked_on(read, text, remark):
    cards, remarks = read(text)
    assert [front for front, _ in cards] == ["cow", "go"]
    assert remark in remarks


@pytest.mark.parametrize(("text", "back"), [("go,a; b\n", "a; b"), ("go;a, b\n", "a, b")])
def test_punctuation_is_no_delimiter(read, text, back):
    assert read(text) == ([("go", back)], "")


def random_cell(rng, name):
    """Return a text that no reader has reason to trim, made unique by `name`."""
    pieces = ['"', '""', ",", ";", "\t", "|", "\n", "\r\n", "\n\n", " ", "é", "x", "#", "\\"]
    middle = "".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 5])))
    return rng.choice(["a", '"', ",", ";"]) + middle + name + rng.choice(["", '"', ",", "\nz"])


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("layout", ["deck", "deck with a header", "log"])
def test_random_tables_read_back(tmp_path, delimiter, layout):
    rng = random.Random(delimiter + layout)
    path = tmp_path / "table.csv"
    for _ in range(12 if layout == "log" else 150):
        count = rng.choice([1, 2, 3, 8])
        pairs = [(random_cell(rng, f"f{n}"), random_cell(rng, "b")) for n in range(count)]
        rows = {
            "deck": pairs,
            "deck with a header": [("front", "back"), *pairs],
            "log": [
                (random_cell(rng, "notes"), "item", "time", "correct", "text"),
                *((back, f"q{n}", n, 1, front) for n, (front, back) in enumerate(pairs)),
            ],
        }[layout]
        with path.open("w", encoding="utf-8", newline="") as file:
            quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        if layout == "log":
            assert list(read_log(path).texts.values()) == [front for front, _ in pairs]
        elif not is_standard_with_another_delimiter(path, delimiter):
            assert cards_of(path) == (pairs, ""), path.read_bytes()


def is_standard_with_another_delimiter(path, delimiter):
    """Say whether a CSV writer could have made this very file from other cells."""
    text = path.read_bytes().decode()
    for other in set(",;\t|") - {delimiter}:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=other))
        csv.writer(copy := io.StringIO(), delimiter=other).writerows(rows)
        if copy.getvalue() == text and len(rows[0]) > 1 and len(set(map(len, rows))) == 1:
            return True
    return False
