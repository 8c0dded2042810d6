"""A typed answer gets the same mark from `teachenv study` and from `teachenv serve`."""

import csv

import pytest
from web_support import direct, opened, take_part, write_study

from teachenv import read_log
from teachenv.cli import main

# ruff: noqa: RUF001 (Letters and signs that look alike are the subject.)
RIGHT = [
    ("aujourd’hui", "aujourd'hui"),
    ("l'eau", "l’eau"),
    ("d'accord", "D´accord"),
    ("Hawaiʻi", "hawai‘i"),
    ("„Faust“", '"faust"'),
    ("1914–1918", "1914 - 1918"),
    ("Işık", "ışık"),
    ("ılık", "ILIK"),
    ("İstanbul", "istanbul"),
    ("izmir", "İZMİR"),
    ("İnce", "İnce".lower()),
    ("kırmızı biber", "kırmızı biber".upper()),
    ("Insel", "insel"),
    ("Ça va\u202f?", "ça va?"),
    ("Bond, James", "bond ,james"),
    ("¿Qué tal?", "¿ qué  tal ?"),
    ("x + 1", "x+1"),
    ("Straße", "STRASSE"),
    ("Café", "cafe\u0301"),
    ("Hand\u00adschuh", "\u200fHandschuh"),
    ("Sofa|Couch", "Sofa"),
    ("Bad | Badezimmer", "badezimmer"),
    ("P(A|B)", "p(a | b)"),
]
WRONG = [
    ("kır", "kir"),
    ("İl", "ıl"),
    ("we're", "were"),
    ("a part", "apart"),
    ("Café", "cafe"),
    ("3.5", "35"),
    ("Spielzeug", "Spi"),
    ("Rad", "Radio"),
    ("Sofa||Couch", ""),
    ("?", ""),
]
CASES = {f"card{n}": case for n, case in enumerate(RIGHT + WRONG)}
EXPECTED = {case: case in RIGHT for case in CASES.values()}


@pytest.fixture
def deck(tmp_path):
    with (tmp_path / "deck.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([front, back] for front, (back, _) in CASES.items())
    return tmp_path / "deck.csv"


def test_marks_in_the_terminal(deck, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: CASES[prompt.removesuffix(": ")][1])
    log = deck.with_name("log.csv")
    assert main(["study", str(deck), "--cards", "99", "--steps", "1", "--log", str(log)]) == 0
    answers = read_log(log).answers
    assert {CASES[row.item]: row.correct for row in answers.itertuples()} == EXPECTED


def test_marks_on_the_web(deck):
    with opened(write_study(deck.parent, cards=len(CASES), showings=1)) as study:
        take_part(direct(study, "p"), lambda screen: CASES[screen["front"]][1])
        with study.store.transaction() as database:
            marks = database.execute("select card, correct from trials").fetchall()
    assert {CASES[card]: correct for card, correct in marks} == EXPECTED
