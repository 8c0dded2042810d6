"""Slips in logs and in requests, which must not pass in silence."""

import json

import numpy as np
import pandas as pd
import pytest
from support import random_course

from teachenv import InputError, Scenario, fit, read_log, recommend, simulate_log
from teachenv.cli import main

COURSE = Scenario.from_das3h(
    **random_course(np.random.default_rng(1)), answers="drawn", start_date="2024-03-04"
)
LOG = simulate_log(COURSE, students=12)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named(**columns):
    return pd.DataFrame({"item": "q", "time": [1, 2], "correct": 1} | columns)


@pytest.mark.parametrize("other", ["Anna\u00a0 Berg", "Anna\u202fBerg", "\u200bAnna  Berg\ufeff"])
def test_names_that_look_the_same_are_the_same(other):
    names = ["Anna Berg", other]
    answers = read_log(named(learner=names, item=names, skill=names)).answers
    assert {*answers["learner"], *answers["item"], *answers["skills"].sum()} == {"Anna Berg"}


@pytest.mark.parametrize(
    ("cell", "skills"),
    [
        ("solve |x| = 3", ("solve |x| = 3",)),
        ("graph 2|x - 1| + 3", ("graph 2|x - 1| + 3",)),
        ("{x | x > 0}", ("{x | x > 0}",)),
        ("a|b|c", ("a", "b", "c")),
        ("a | P(B|C)", ("P(B|C)", "a")),
        ("a;f(x; y)", ("a", "f(x; y)")),
    ],
)
def test_a_bar_within_a_formula_separates_nothing(cell, skills):
    log = read_log(named(skill=["P(A|B)", cell]))
    assert log.answers["skills"].tolist() == [("P(A|B)",), skills]
    assert "--skill-separator" in log.describe()


@pytest.mark.parametrize(("name", "encoding"), [("Иван", "windows-1251"), ("山田", "shift-jis")])
def test_an_encoding_can_be_given_and_is_always_named(tmp_path, capsys, name, encoding):
    named(learner=name, item=name).to_csv("log.csv", index=False, encoding=encoding)
    pd.DataFrame({"item": [name], "skill": name}).to_csv("q.csv", index=False, encoding=encoding)
    log = read_log("log.csv", q_matrix="q.csv", encoding=encoding)
    assert log.answers.iloc[0].tolist() == [name, name, 1, True, (name,)]
    assert f"q.csv was read as {encoding}" in log.describe()
    assert "not UTF-8. If its names look wrong, give --encoding" in read_log("log.csv").describe()
    Scenario(cards=1, card_names=[name]).save("deck.toml")
    assert main(["recommend", "log.csv", "--scenario", "deck.toml", "--encoding", encoding]) == 0
    assert f"log.csv was read as {encoding}" in capsys.readouterr().err
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(InputError, match=f"as {wrong}"):
            read_log("log.csv", encoding=wrong)


def test_a_log_joined_to_itself_is_the_same_log():
    assert LOG.duplicated().any()  # Within a sitting, a learner can give one answer twice.
    once = fit(LOG).record
    twice = fit(pd.concat([LOG, LOG], ignore_index=True)).record
    assert (once["dropped"], twice["dropped"]) == ({}, {"copy of another row": len(LOG)})
    assert twice["auc"] == once["auc"]
    some = pd.concat([LOG[LOG["learner"] < 3]] * 2 + [LOG]).sample(frac=1, random_state=0)
    assert len(read_log(some).answers) == len(LOG)


def test_overlapping_exports_are_dropped_on_a_fine_clock_and_reported_on_a_coarse_one():
    timed = LOG.assign(time=LOG["time"] + pd.to_timedelta(LOG.index, "s"))
    assert len(read_log(pd.concat([timed, timed[::3]])).answers) == len(LOG)
    assert "repeat another" in fit(pd.concat([LOG, LOG[::3]])).record["warnings"][0]


def test_a_fit_worse_than_a_constant_says_so_and_advice_repeats_it(capsys):
    noise = LOG.assign(correct=np.random.default_rng(0).integers(0, 2, len(LOG)))
    noise.to_csv("log.csv", index=False)
    found = fit(noise)
    assert found.record["log_loss"] > found.record["baselines"]["constant"]["log_loss"]
    found.save("fit")
    assert "worse than a constant" in " ".join(recommend(noise, "fit").attrs["notes"])
    for scenario in ("fit", "fit/scenario.toml"):
        assert main(["recommend", "log.csv", "--scenario", scenario]) == 0
        assert "worse than a constant" in capsys.readouterr().err


def test_advice_states_its_time(tmp_path, capsys):
    LOG.to_csv("log.csv", index=False)
    COURSE.save("course.toml")
    command = ["recommend", "log.csv", "--scenario", "course.toml", "--learners", "0"]
    for flags in ([], ["--format", "csv"], ["--out", "next.json"]):
        assert main([*command, *flags]) == 0
        assert "".join(capsys.readouterr()).count("is for 2024-03-25 00:00:00 UTC") == 1
    assert json.loads((tmp_path / "next.json").read_text())["at"] == "2024-03-25 00:00:00 UTC"


@pytest.mark.parametrize("years", [[2042], [2025], [2042, 2204]])
def test_a_mistyped_year_moves_nobodys_advice(years):
    slips = LOG.tail(len(years)).assign(time=[pd.Timestamp(year, 3, 25) for year in years])
    advice = recommend(pd.concat([LOG, slips]), COURSE)
    assert advice.equals(recommend(LOG, COURSE))
    assert f"{years[-1]}-03-25" in advice.attrs["notes"][-1]


def test_a_learner_who_is_not_in_the_log_is_noted():
    log = LOG.assign(learner=LOG["learner"].astype(str).replace("0", "Anna Berg"))
    notes = recommend(log, COURSE, learners=["ana berg", "Anna\u00a0Berg", "Zed"]).attrs["notes"]
    assert [note for note in notes if "contradict" not in note] == [
        "'ana berg' is not in the log, and is advised as a new learner. Did you mean 'Anna Berg'?",
        "'Zed' is not in the log, and is advised as a new learner.",
    ]


def test_each_card_keeps_its_own_difficulty():
    rows = [(s, card, n, card == "z") for s in range(9) for n, card in enumerate("zaza")]
    log = pd.DataFrame(rows, columns=["learner", "item", "day", "correct"])
    scenario = fit(log, "das3h").scenario
    easiness = dict(zip(scenario.item_names, scenario.settings["easiness"], strict=True))
    assert easiness["z"] > easiness["a"] + 1
