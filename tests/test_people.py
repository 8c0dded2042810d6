"""The spaced student against human experiments, and the audit."""

import math

import numpy as np
import pandas as pd
import pytest
from support import shared

from teachenv import InputError, Scenario, StudentModel, evaluate, fit, predict, read_log
from teachenv.audit import audit
from teachenv.cli import main
from teachenv.reproduction import experiments_on_people as people


def error(ours, theirs):
    return np.sqrt(np.mean((ours - theirs) ** 2))


def test_the_spaced_student_follows_the_manuals_equation():
    settings = Scenario.load("spaced").settings
    traces = [0.0] * 10
    days = [0, 0.001, 1, 1, 30, 200]
    expected = []
    for last, day in zip([0, *days], days, strict=False):
        traces = [x * math.exp((last - day) * 1440 / 5**i) for i, x in enumerate(traces)]
        memory = sum(w * x for w, x in zip(settings["trace_weights"], traces, strict=True))
        expected.append(1 / (1 + math.exp(-(0.2 - 0.5 - 4 + 0.3 + 0.7 * memory))))
        traces = [
            x + math.exp(-settings["saturation"] * x - settings["spacing"] * sum(traces[:i]))
            for i, x in enumerate(traces)
        ]
    scenario = Scenario.load(
        "spaced", ability=0.2, difficulty=0.5, easiness=-4, level=0.3, learnability=0.7
    )
    rows = pd.DataFrame({"item": range(6), "skills": "a", "time": days, "correct": 1})
    assert predict(read_log(rows, time_unit="days"), scenario)[
        "p_correct"
    ].tolist() == pytest.approx(expected)


def test_its_defaults_are_near_cepeda_2008():
    cells = people.cepeda_cells(shared("people")).query("panel == 'd'").dropna()
    assert len(cells) == 26
    assert error(people.cepeda_recall(cells, Scenario.load("spaced"), 500), cells["recall"]) < 0.06


@pytest.mark.parametrize("panel", "abc")
def test_it_can_be_refitted_to_cepeda_2009(panel):
    cells = people.cepeda_cells(shared("people")).query(f"panel == '{panel}'")
    found = fit(people.cepeda_log(cells, 150), "spaced").scenario
    assert error(people.cepeda_recall(cells, found, 500), cells["recall"]) < 0.05


def test_fitted_to_half_of_pavliks_learners_it_shows_their_crossover():
    trials = pd.read_csv(shared("people/statistics_cloze.csv"))
    found = fit(trials[trials["learner"] % 2 == 0], "spaced").scenario
    tests, practice = people.cloze_cells(trials, found)
    assert (len(tests), len(practice)) == (27, 34)
    assert error(tests["simulated"], tests["observed"]) < 0.045
    assert error(practice["simulated"], practice["observed"]) < 0.025
    assert (
        people.medium_minus_narrow(practice, "simulated")
        < 0
        < people.medium_minus_narrow(tests, "simulated")
    )


@pytest.mark.parametrize("teacher", ["greedy-multi", "least-practised-multi"])
@pytest.mark.parametrize(("preset", "weekly_wins"), [("spaced", True), ("standard", False)])
def test_weekly_reviews_beat_cramming_only_with_a_spacing_effect(preset, weekly_wins, teacher):
    weekly, crammed = (
        evaluate(teacher, Scenario.load(preset, **changes), runs=100, students=1)
        .runs["acp_r"]
        .mean()
        for changes in ({}, {"sittings": [[63, 27]]})
    )
    assert (weekly > crammed) == weekly_wins


class Constant(StudentModel):
    name = "test-constant"

    def recall(self, state, elapsed, parameters):
        return np.full(len(state), 0.5)

    def practise(self, state, elapsed, correct, parameters):
        return state


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"student": "spaced"}, [True] * 5),
        ({"student": "spaced", "spacing": 0, "saturation": 0}, [True, True, False, False, False]),
        ({"student": "das3h"}, [True, True, False, False, False]),
        (
            {"attempt_weights": [0, 0, 0, -1, 0], "win_weights": 0},
            [False, False, False, False, False],
        ),
        ({"student": Constant}, [False] * 5),
    ],
)
def test_the_audit_finds_the_effects_that_a_model_has(settings, shown):
    assert [effect.is_shown for effect in audit(Scenario(**settings))] == shown


def test_the_audit_command_gives_a_table_and_a_plot(tmp_path, capsys):
    assert main(["audit", "--scenario", "flashcards", "--out", str(tmp_path)]) == 0
    assert "It shows 2 of these 5 effects" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "audit.csv")["shown"].tolist() == ["yes"] * 2 + ["NO"] * 3
    assert (tmp_path / "audit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "changes", [{"trace_weights": [1]}, {"saturation": 2}, {"spacing": "wide"}]
)
def test_bad_settings_are_named(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        Scenario.load("spaced", **changes)
