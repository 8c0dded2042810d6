"""The study's file and its deck, as researchers write them, and `teachenv serve` itself."""

import io
import socket
import sys
from collections import Counter

import grimp
import numpy as np
import pytest
from PIL import Image
from web_support import direct, opened, take_part, write_study

from teachenv import InputError
from teachenv.cli import main
from teachenv.web.deck import draw
from teachenv.web.design import StudyDesign

TYPES = {"common": [10, 5], "rare": [3, 1.5]}
TEACHER = "def first(view):\n    return -view.attempts\n"


def test_a_file_as_people_type_it(tmp_path):
    (tmp_path / "deck.csv").write_text(
        "\ufeffMy birds;;\n\n Card Type ;ANSWER;Front\n"
        "Rare;Sofa | Couch;sofa\n;;\ncommon;Café;cafe\n"
    )
    (file := tmp_path / "study.toml").write_text(
        '\ufeffDeck = "deck.csv"\r\nTeachers = "Round Robin"\r\nCARDS = 2\r\nsteps = 5\r\n'
        'Answer-Seconds = "7"\r\ncompletion = 4711\r\n[Card_Types]\r\nCOMMON = [10, 5]\r\n'
        "rare = [3, 1.5]\r\n[delayed-test]\r\nHours = 24\r\n"
    )
    design = StudyDesign(file)
    settings = design.settings
    sofa, cafe = design.deck.cards
    assert (settings.showings, settings.answer_seconds, settings.completion) == (5, 7, "4711")
    assert (list(design.teachers), settings.delayed_test.hours) == (["Round Robin"], 24)
    assert [sofa.accepts(typed) for typed in (" COUCH", "sofa", "Sofa Couch", "")] == [1, 1, 0, 0]
    assert [cafe.accepts(typed) for typed in ("cafe\u0301", "cafe")] == [True, False]
    model = design.scenario([cafe, sofa]).settings
    assert (model["right_weight"], model["wrong_weight"]) == ([10, 3], [5, 1.5])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format_version": 2}, "format_version 2"),
        ({"showing": 3}, "Did you mean 'showings'"),
        ({"showings": 501}, "less than or equal to 500"),
        ({"cards": 13}, "deck has only"),
        ({"arms": []}, "Bad arms"),
        ({"arms": ["greedy", "greedy"]}, "name the arms"),
        ({"arms": ["gredy"]}, "Did you mean 'greedy'"),
        ({"arms": {"a": "greedy", "title": "Words"}}, r"title is below the line \[arms\]"),
        ({"deck": "absent.csv"}, "no file"),
        ({"encoding": "klingon"}, "the key encoding"),
        ({"card_types": {"common": [1, 1]}}, "lacks the deck's type 'rare'"),
        ({"card_types": TYPES | {"rarer": [1, 1]}}, "Did you mean 'rare'"),
        ({"card_types": [[6, 2]]}, "Name the types"),
        ({"card_types": {"common": [1, 1, 1], "rare": [1, 1]}}, "every type a share"),
        ({"card_types": TYPES, "set": {"student": "fsrs"}}, "only one of them"),
        ({"set": {"start_time": 5}}, "decides start_time itself"),
        ({"set": {"student": "model.py:Mine"}}, "Unknown student"),
        ({"completion": "example.org/done"}, "starts with https://"),
        ({"instructions": ["Read."]}, "instructions as text"),
        ({"instructions": {"lerning": "Read."}}, "Did you mean 'learning'"),
        ({"instructions": {"completion": "A"}}, "above the first"),
        ({"delayed_test": 24}, "hours = 24"),
        ({"delayed_test": {"days": 1}}, "Unknown key 'days'"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=f"study.toml.*{message}"):
        StudyDesign(write_study(tmp_path, **keys))


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("picture,answer\nabsent.png,owl\n", "no picture 'absent.png'"),
        ("picture,answer\n../outside.png,owl\n", "outside the deck's folder"),
        ("picture,answer\nstudy.toml,owl\n", "Cannot use the picture"),
        ("owl.jpg,owl\n", "would be shown as text"),
        ("front,back,type\na,b,rare\nc,d,\n", "'c' has no type"),
        ("a,|\n", "needs an answer"),
        ("a b,c\na  b,d\n", "2 cards for 'a b'"),
    ],
)
def test_a_bad_deck_names_the_cause_and_leaves_nothing(tmp_path, deck, message):
    Image.new("RGB", (4, 4)).save(tmp_path / "outside.png")
    (folder := tmp_path / "study").mkdir()
    (folder / "deck.csv").write_text(deck)
    with pytest.raises(InputError, match=message), opened(write_study(folder, cards=1)):
        pass
    assert not list(folder.glob("out/*"))


def test_a_picture_is_upright_small_and_without_its_caption(tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "a barn owl"  # The description, and a quarter turn.
    exif[0x0112] = 6
    Image.new("RGB", (1600, 400), "red").save(tmp_path / "owl.jpg", exif=exif, comment="barn owl")
    (tmp_path / "deck.csv").write_text("Image,Answer\nowl.jpg,owl\n")
    ((_, content),) = StudyDesign(write_study(tmp_path, cards=1)).deck.pictures()
    picture = Image.open(io.BytesIO(content))
    assert picture.size == (200, 800)
    assert picture.getpixel((9, 9))[:3] == pytest.approx((255, 0, 0), abs=5)
    assert b"barn owl" not in content


@pytest.mark.parametrize(
    ("types", "counts"),
    [({}, (4, 2)), ({"common": [10, 5, 1], "rare": [3, 1.5, 2]}, (2, 4))],
)
def test_each_type_gets_its_share_and_each_card_its_turn(tmp_path, types, counts):
    design = StudyDesign(write_study(tmp_path, cards=6, card_types=types))
    rng = np.random.default_rng(0)
    draws = [draw(design.deck.cards, design.counts, rng) for _ in range(30)]
    for cards in draws:
        held = Counter(kind for _, kind in {(card.name, card.type) for card in cards})
        assert (held["common"], held["rare"]) == counts
    assert len({card.name for cards in draws for card in cards}) == 12


def test_code_runs_only_if_allowed_and_is_part_of_the_design(tmp_path):
    (code := tmp_path / "mine.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{TEACHER}"
    )
    file = write_study(tmp_path, arms=["mine.py:first"])
    with pytest.raises(InputError, match="--allow-code"):
        StudyDesign(file)
    assert not (tmp_path / "ran").exists()
    record = StudyDesign(file, allow_code=True).record
    code.write_text(TEACHER.replace("-", "+"))
    assert StudyDesign(file, allow_code=True).record["teacher_files"] != record["teacher_files"]


def test_the_design_is_fixed_once_someone_has_begun(tmp_path):
    with opened(write_study(tmp_path, showings=9)):
        pass
    with opened(write_study(tmp_path)) as study:  # Nobody had begun.
        question = take_part(direct(study, "p"), until=5)
    changes = {
        "showings": 9,
        "consent": "Other.",
        "instructions": "New.",
        "arms": ["random", "sm2"],
    }
    for key, value in changes.items():
        with (
            pytest.raises(InputError, match=f"has changed since: {key}\\."),
            opened(write_study(tmp_path, **{key: value})),
        ):
            pass
    words = (deck := tmp_path / "deck.csv").read_text()
    deck.write_text(words.replace("Wort3", "Wort3|W3"))
    with pytest.raises(InputError, match="the deck's cards"), opened(write_study(tmp_path)):
        pass
    deck.write_text(words.replace(",", ";"))
    with opened(write_study(tmp_path, participants=50, completion="NEW")) as study:
        assert direct(study, "p")("resume")["front"] == question["front"]
        assert take_part(direct(study, "p"))["code"] == "NEW"


def test_a_study_of_an_anki_deck_keeps_the_cards_that_it_began_with(tmp_path):
    notes = tmp_path / "deck.csv"
    notes.write_text("#separator:tab\nword1\tWort1\nword2\tWort2\nword3\tWort3\n")
    with opened(write_study(tmp_path)) as study:
        take_part(direct(study, "early"), until=2)
    notes.write_text("#separator:tab\nword1\tother\nword4\tWort4\nword5\tWort5\nword6\tWort6\n")
    with opened(write_study(tmp_path)) as study:
        assert "the 3 that it began with" in study.store.warnings[0]
        for name in ("early", "late"):
            assert take_part(direct(study, name))["scores"][1] == ["second quiz", 3]


def test_serve_refuses_what_it_cannot_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, message in (
            (["--port", str(taken.getsockname()[1])], "another --port"),
            (["--out", "."], "already holds files"),
            (["--set", "bias=1"], "need --plan"),
        ):
            assert main(["serve", *options]) == 2
            assert message in capsys.readouterr().err


def test_only_serving_needs_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "waitress", None)
    assert main(["serve"]) == 2
    assert 'pip install ".[web]"' in capsys.readouterr().err
    graph = grimp.build_graph("teachenv", include_external_packages=True, cache_dir=None)
    extra = ("flask", "limits", "waitress", "werkzeug")
    needing = set().union(*map(graph.find_modules_that_directly_import, extra))
    assert needing == {"teachenv.web.app", "teachenv.web.researcher", "teachenv.web.server"}
    others = set().union(*map(graph.find_modules_that_directly_import, needing)) - needing
    assert others == {"teachenv.cli.serve"}
