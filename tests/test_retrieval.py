"""The `retrieval` student, and the default fit of a deck, which takes it where it is better."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from support import irregular_log, shared

from teachenv import InputError, Scenario, Tutor, fit, predict, read_log, simulate_log
from teachenv.audit import audit
from teachenv.cli import main
from teachenv.fitting import kinds
from teachenv.fitting.harm import harms
from teachenv.fitting.numbered_log import number
from teachenv.students.answer import Answer
from teachenv.students.fast_paths import terms_along, terms_by_equation
from teachenv.students.retrieval import Retrieval
from teachenv.students.spaced import Spaced

KEYS = {
    "study_gain": [1.5, 0.6],
    "wrong_gain": [0.7, 0.1],
    "wrong_loss": [0.2, 2.0],
    "grade_effect": 0.4,
    "slowness_effect": -0.3,
    "typical_grade": 2.8,
    "typical_seconds": 4.0,
}
DECK = Scenario(student="retrieval", cards=3)
ONE_DAY = np.ones(1)


def answer(outcome, grade=math.nan, seconds=math.nan):
    fields = outcome == "right", outcome == "study", grade, seconds, math.nan
    return Answer(*(np.array([field]) for field in fields))


def state_after(model, *answers):
    """The traces after some answers, a day apart."""
    state = np.zeros((1, 10))
    for each in answers:
        state = model.practise(state, ONE_DAY, each.correct, {}, each)
    return state


def daily_log(outcomes, card):
    table = pd.DataFrame({"item": card, "time": range(len(outcomes)), "correct": outcomes})
    return read_log(table, time_unit="days")


def drawn_reviews(model, cards, seed=0, spread=0.5, drift=0.0):
    """One learner's log, in which the grades and times of right answers are drawn at random."""
    rng = np.random.default_rng(seed)
    parameters = {"easiness": -1.0, "level": rng.normal(0, spread, cards), "learnability": 0.3}
    state = np.zeros((cards, 10))
    day = rng.uniform(0, 300, cards)
    elapsed = np.full(cards, np.inf)
    parts = []
    for _ in range(8):
        correct = rng.random(cards) < expit(model.logit(state, elapsed, parameters))
        grade = np.where(correct, rng.integers(2, 5, cards), 1.0)
        seconds = rng.lognormal(math.log(4), 0.8, cards)
        columns = {"time": day, "correct": correct, "grade": grade, "seconds": seconds}
        parts.append(pd.DataFrame({"item": range(cards), **columns}))
        given = Answer.simulated(correct)._replace(grade=grade, seconds=seconds)
        state = model.practise(state, elapsed, correct, parameters, given)
        elapsed = rng.lognormal(1, 1.5, cards)
        day = day + elapsed
        if drift:
            noise = rng.normal(0, spread * math.sqrt(1 - (1 - drift) ** 2), cards)
            parameters["level"] = (1 - drift) * parameters["level"] + noise
    return pd.concat(parts).sort_values("time", ignore_index=True)


def test_each_outcome_moves_a_trace_as_the_equation_says():
    model = Retrieval(saturation=0.3, spacing=0.1, **KEYS)
    traces = np.zeros((1, 10))
    traces[0, [0, 9]] = 2, 1
    room = math.exp(-0.3 * 1 - 0.1 * 2)

    def slowest_after(given):
        return model.practise(traces, np.zeros(1), given.correct, {}, given)[0, 9]

    assert slowest_after(answer("right")) == pytest.approx(1 + room)
    assert slowest_after(answer("study")) == pytest.approx(1 + 0.6 * room)
    assert slowest_after(answer("wrong")) == pytest.approx(math.exp(-2 * room) + 0.1 * room)
    gain = math.exp(0.4 * (4 - 2.8)) * 2**-0.3
    assert slowest_after(answer("right", grade=4, seconds=8)) == pytest.approx(1 + gain * room)


def test_a_miss_on_a_new_card_is_a_study():
    model = Retrieval(**KEYS)
    assert np.array_equal(state_after(model, answer("wrong")), state_after(model, answer("study")))


@pytest.mark.parametrize("seconds", [math.nan, 0])
def test_an_answer_without_a_grade_or_a_time_is_a_typical_one(seconds):
    model = Retrieval(**KEYS)
    typical = state_after(model, answer("right", grade=2.8, seconds=4))
    assert state_after(model, answer("right", seconds=seconds)) == pytest.approx(typical)


def test_it_is_spaced_if_the_outcome_plays_no_part():
    log = irregular_log(0)
    indifferent = Scenario(student="retrieval", wrong_gain=1, wrong_loss=0)
    expected = predict(log, Scenario(student=Spaced))["p_correct"]
    assert predict(log, indifferent)["p_correct"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_fast_replay_of_a_log_equals_the_equation(seed):
    rng = np.random.default_rng(seed)
    log = number(irregular_log(seed))
    rows = len(log.day)
    is_study = rng.random(rows) < 0.2
    log = replace(
        log,
        is_study=is_study,
        correct=log.correct & ~is_study,
        grade=rng.choice([np.nan, 2, 3, 4], rows),
        seconds=rng.choice([np.nan, 0, 0.1, 3, 9, 500], rows),
    )
    names = "easiness", "level", "learnability"
    parameters = {name: rng.random(len(log.firsts)) for name in names}
    # Each key changes alone, so that what the fast path keeps of one model cannot serve the next.
    for change in [{}, *({key: np.multiply(value, 1.1)} for key, value in KEYS.items())]:
        model = Retrieval(**KEYS | change)
        plain = terms_by_equation(model, log, parameters)
        np.testing.assert_allclose(terms_along(model, log, parameters), plain, rtol=0, atol=1e-12)


def test_a_tutor_and_predict_agree_on_answers_with_grades_and_times():
    scenario = DECK.replace(card_names=["0", "1", "2"], **KEYS)
    table = drawn_reviews(Retrieval(), cards=3)
    table["time"] *= 86400
    tutor = Tutor(scenario)
    live = []
    for row in table.itertuples():
        card = str(row.item)
        live.append(tutor.predict("a", card, row.time).item())
        tutor.observe("a", card, row.correct, row.time, grade=int(row.grade), seconds=row.seconds)
    predicted = predict(read_log(table, time_unit="seconds"), scenario)["p_correct"]
    assert live == pytest.approx(predicted.tolist(), abs=1e-6)
    bare = read_log(table.drop(columns=["grade", "seconds"]), time_unit="seconds")
    assert (predict(bare, scenario)["p_correct"] - predicted).abs().max() > 0.01


@pytest.mark.parametrize("successes", [0, 8])
def test_ten_daily_misses_leave_a_low_chance(successes):
    log = daily_log([1] * successes + [0] * 11, DECK.skill_names[0])
    assert predict(log, DECK)["p_correct"].iloc[-1] < 0.3


def test_ten_daily_misses_weaken_the_memory_itself():
    """This holds for an average student, with nothing put down to a low level."""
    model = Retrieval()
    average = {"easiness": -3.91, "level": 0, "learnability": 1}
    state = state_after(model, *[answer("wrong")] * 10)
    assert expit(model.logit(state, ONE_DAY, average)) < 0.6


def test_the_defaults_show_every_effect_of_the_audit():
    assert [effect.name for effect in audit(DECK) if not effect.is_shown] == []


def test_harm_is_reported_only_if_a_question_lowers_recall_on_average():
    assert harms(DECK) == []
    assert "can lower later recall" in harms(DECK.replace(wrong_gain=0, wrong_loss=5))[0]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("wrong_gain", [1, 2, 3]),
        ("wrong_loss", -1),
        ("study_gain", math.nan),
        ("study_gain", "much"),
        ("grade_effect", 1e9),
        ("slowness_effect", math.nan),
        ("typical_grade", 1),
        ("typical_seconds", 0),
    ],
)
def test_a_bad_key_is_refused_by_name(key, value):
    with pytest.raises(InputError, match=key):
        DECK.replace(**{key: value})


def test_a_fit_finds_what_grades_times_and_misses_do():
    truth = Retrieval(**KEYS | {"typical_grade": 3.0})
    log = read_log(drawn_reviews(truth, cards=2500), time_unit="days")
    found = fit(log, "retrieval").scenario.settings
    assert found["grade_effect"] == pytest.approx(0.4, abs=0.1)
    assert found["slowness_effect"] == pytest.approx(-0.3, abs=0.1)
    assert found["typical_grade"] == pytest.approx(3, abs=0.05)
    assert found["typical_seconds"] == pytest.approx(4, rel=0.05)
    assert found["wrong_loss"][1] == pytest.approx(2, abs=0.8)
    assert "level_drift" not in found


def test_a_fit_finds_that_levels_drift():
    table = drawn_reviews(Retrieval(), cards=1500, spread=2.5, drift=0.1)
    assert fit(read_log(table, time_unit="days"), "retrieval").scenario.settings["level_drift"] > 0


def test_a_drifting_level_is_believed_as_a_filter_on_a_grid_has_it():
    outcomes = [0] * 8 + [1] * 8 + [0, 1]
    grid = np.linspace(-6, 6, 601)
    moves = norm.pdf(grid[:, None], 0.8 * grid, 0.6)
    density = norm.pdf(grid)
    exact = []
    for correct in outcomes:
        exact.append(np.average(expit(grid), weights=density))
        density = moves @ (density * expit(grid if correct else -grid))
    keys = {"trace_weights": [0] * 10, "easiness": 0, "difficulty": 0, "ability": "normal(0, 0)"}
    deck = DECK.replace(level="normal(0, 1)", **keys)
    log = daily_log(outcomes, DECK.skill_names[0])
    drifting = predict(log, deck.replace(level_drift=0.2))["p_correct"]
    assert drifting.tolist() == pytest.approx(exact, abs=0.015)
    assert (predict(log, deck)["p_correct"] - exact).abs().max() > 0.1
    with pytest.raises(InputError, match="level_drift"):
        deck.replace(level_drift=2)


def test_the_default_fit_of_a_deck_takes_it_where_it_is_clearly_better(tmp_path, capsys):
    table = drawn_reviews(Retrieval(**KEYS), cards=250)
    table.to_csv(tmp_path / "log.csv", index=False)
    arguments = ["fit", str(tmp_path / "log.csv"), "--time-unit", "days", "--quiet"]
    main([*arguments, "--out", str(tmp_path / "fit")])
    printed = " ".join(capsys.readouterr().out.split())
    assert "retrieval is kept. It predicts better than hlr" in printed
    assert Scenario.load(tmp_path / "fit").student == "retrieval"
    assert fit(read_log(table, time_unit="days"), "hlr").scenario.student == "hlr"


def test_the_default_fit_stays_hlr_for_hlrs_own_learners():
    log = simulate_log(Scenario(cards=8, steps=60), students=12)
    record = fit(log).record
    assert record["model"] == "hlr"
    assert "kinds" not in record


@pytest.mark.parametrize(
    ("of_hlr", "of_retrieval", "is_taken"),
    [(0, 0.01, True), (0, 0, False), (0.2, 0.202, False), (0.2, 0.3, True)],
)
def test_a_slight_lead_is_enough_only_if_hlr_is_at_chance(
    monkeypatch, of_hlr, of_retrieval, is_taken
):
    """Each kind's chances are the mean, some noise, and that share of the way to the outcome."""
    rng = np.random.default_rng(0)
    foresight = {"hlr": of_hlr, "retrieval": of_retrieval}

    def held_out(design, fold, advance):
        correct = design.log.correct
        mean = correct[design.scored & (fold == 0)].mean()
        noise = rng.normal(0, 0.03, len(correct))
        return mean + noise + foresight[design.kind.name] * (correct - mean), []

    monkeypatch.setattr(kinds, "held_out", held_out)
    log = read_log(drawn_reviews(Retrieval(), cards=250), time_unit="days")
    assert bool(kinds.rival_wins(log, True, 0, False)) == is_taken


def test_the_default_fit_of_a_real_anki_log_is_far_from_chance():
    fitted = fit(shared("logs/fsrs_review_logs.csv"))
    assert fitted.record["model"] == "retrieval"
    assert fitted.record["auc"] > 0.7
    assert fitted.record["warnings"] == []
    log = daily_log([0] * 11, fitted.scenario.skill_names[0])
    assert predict(log, fitted.scenario)["p_correct"].iloc[-1] < 0.6
