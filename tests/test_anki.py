"""The samples were exported by the `anki` package, 26.09: three notes, with three reviews, a set
due date, a reset and a cram review."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

from teachenv import InputError, read_log
from teachenv.logs import limits
from teachenv.study import read_deck

SAMPLES = Path(__file__).parent / "samples" / "anki"
CARDS = {"Hund": "dog", "Katze": 'cat & "kitten" puss', "#Maus": "mouse"}


@pytest.fixture
def collection(tmp_path):
    with zipfile.ZipFile(SAMPLES / "legacy.colpkg") as archive:
        (tmp_path / "collection.anki2").write_bytes(archive.read("collection.anki21"))
    return tmp_path / "collection.anki2"


def packed(path, name, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return path


@pytest.mark.parametrize("form", ["present.apkg", "legacy.colpkg", "oldest", "collection"])
def test_each_form_is_a_log_and_a_deck(form, collection, tmp_path):
    oldest = packed(tmp_path / "old.apkg", "collection.anki2", collection.read_bytes())
    path = {"oldest": oldest, "collection": collection}.get(form, SAMPLES / form)
    log = read_log(path)
    assert log.answers["correct"].tolist() == [False, True, True, True]
    assert (log.format, log.has_dates, log.dropped) == ("anki", True, {"manual reschedule": 2})
    assert "Kept 1 cram review" in log.describe()
    assert "Kept 1 review from before a reset" in log.describe()
    assert dict(read_deck(path, False)) == CARDS


def test_an_open_collection_is_read_with_its_latest_reviews(collection):
    with closing(sqlite3.connect(collection, isolation_level=None)) as database:
        database.executescript(
            "pragma locking_mode = exclusive; pragma journal_mode = wal; delete from revlog;"
        )
        with pytest.raises(InputError, match="Include scheduling information"):
            read_log(collection)


def test_a_collection_is_refused_once_it_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_COLLECTION_BYTES", 10**6)
    path = packed(tmp_path / "a.apkg", "collection.anki21b", zstandard.compress(bytes(10**7)))
    with pytest.raises(InputError, match="limit of 1,000,000 bytes"):
        read_log(path)


@pytest.mark.parametrize(
    ("name", "message"), [("collection.anki2", "not a database"), ("log.csv", "Unpack it")]
)
def test_other_archives_name_the_cause(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_log(packed(tmp_path / "a.apkg", name, "a,b\n" * 100))


@pytest.mark.parametrize(
    "text",
    [
        "#separator:tab\n#html:true\n#guid column:1\n#deck column:2\n#tags column:5\n"
        'x\tD\tHund\tdog\t\ny\tD\t<b>Katze</b>\t"cat &amp; ""kitten""<br>puss"\ta\n'
        'z\tD\t"#Maus"\tmouse[sound:m.mp3]\t\nw\tD\t{{c1::Berlin}}\t\t\n',
        '\ufeff#separator:Semicolon\r\n#html:false\r\nHund;dog\r\nKatze;"cat & ""kitten"" puss"\r\n'
        '"#Maus";mouse\r\n',
    ],
)
def test_a_plain_text_export_is_a_deck(tmp_path, text):
    (tmp_path / "notes.txt").write_bytes(text.encode())
    assert dict(read_deck(tmp_path / "notes.txt", False)) == CARDS


def changed(collection, script):
    with closing(sqlite3.connect(collection)) as database:
        database.executescript(script)
    return read_log(collection)


def test_deleted_and_suspended_cards_are_retired_and_keep_their_answers(collection):
    before = read_log(collection)
    first, second = before.answers["item"].unique()[:2]
    log = changed(
        collection,
        f"delete from cards where id = {first}; update cards set queue = -1 where id = {second};"
        "update cards set queue = -2 where queue != -1",  # A buried card comes back tomorrow.
    )
    assert (before.retired, log.retired) == (set(), {first, second})
    assert log.answers.equals(before.answers)


@pytest.mark.parametrize(
    ("settings", "hour"),
    [
        ('{"schedVer": 2, "rollover": 4, "localOffset": -330, "creationOffset": 0}', 22.5),
        ('{"schedVer": 2, "rollover": 23, "creationOffset": 300}', 4),
        ('{"schedVer": 2, "localOffset": -60}', 3),
        ('{"rollover": 1, "localOffset": 0}', 9),
    ],
)
def test_the_day_begins_at_ankis_rollover(collection, settings, hour):
    log = changed(collection, f"update col set conf = '{settings}', crt = 86400 * 19000 + 9 * 3600")
    assert log.rollover_hour == hour


def test_the_present_format_has_a_rollover_and_bare_reviews_have_none(collection):
    assert read_log(SAMPLES / "present.apkg").rollover_hour == 4
    log = changed(collection, "drop table col; drop table cards")
    assert (log.rollover_hour, log.retired) == (None, set())
