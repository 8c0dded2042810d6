"""Grades, response times and the time of day reach student models and teachers."""

import dataclasses
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fsrs
import numpy as np
import pandas as pd
import pytest

from teachenv import InputError, Scenario, StudentModel, Tutor, fit, predict, read_log, simulate_log

DAY = 86_400
START = datetime(2027, 1, 4, tzinfo=UTC)
DECK = Scenario(cards=2, student="fsrs", start_date="2027-01-04")


def stability(tutor, at):
    """That of the first card, from its chance 1,000 whole days after `at`."""
    decay = -fsrs.Scheduler().parameters[20]
    chance = (tutor.predict("ann", 0, at + timedelta(1000)).item() - 1e-4) / (1 - 2e-4)
    return 1000 * (0.9 ** (1 / decay) - 1) / (chance ** (1 / decay) - 1)


@pytest.mark.parametrize("seed", range(5))
def test_fsrs_takes_all_four_grades_as_its_package_does(seed):
    rng = np.random.default_rng(seed)
    scheduler = fsrs.Scheduler(enable_fuzzing=False)
    card = fsrs.Card()
    tutor = Tutor(DECK)
    at = START + timedelta(hours=12)
    rows = []
    for attempt, grade in enumerate(rng.integers(1, 5, 12).tolist()):
        at += timedelta(days=int(rng.choice([0, 1, 3, 20])), seconds=1)
        rows.append(("ann", 0, at, grade > 1, grade, tutor.predict("ann", 0, at).item()))
        card, _ = scheduler.review_card(card, fsrs.Rating(grade), at)
        tutor.observe("ann", 0, grade > 1, at, attempt, grade=grade)
        assert stability(tutor, at) == pytest.approx(card.stability, rel=1e-6)
    log = pd.DataFrame(rows, columns=["learner", "item", "time", "correct", "rating", "chance"])
    found = predict(read_log(log, columns={"grade": "rating"}), DECK)
    assert found["p_correct"].tolist() == pytest.approx(log["chance"].tolist(), abs=1e-9)


@pytest.mark.parametrize(("rollover_hour", "days"), [(None, 1), (8.75, 0), (8.5, 1)])
def test_fsrs_counts_days_from_the_rollover_hour(rollover_hour, days):
    first = START + timedelta(hours=9)
    second = first + timedelta(hours=23.5)
    tutor = Tutor(DECK.replace(rollover_hour=rollover_hour))
    scheduler = fsrs.Scheduler(enable_fuzzing=False)
    card = fsrs.Card()
    for at, counted in ((first, first), (second, first + timedelta(days))):
        tutor.observe("ann", 0, True, at)
        card, _ = scheduler.review_card(card, fsrs.Rating.Good, counted)
    assert stability(tutor, second) == pytest.approx(card.stability)
    assert (card.stability > 7) == bool(days)


def test_a_fit_of_fsrs_begins_the_day_while_the_learner_sleeps():
    rng = np.random.default_rng(0)
    hours = 24 * rng.integers(30, size=400) + rng.uniform(-2, 18, 400)  # Asleep from 18 to 22.
    times = START.timestamp() + 3600 * hours
    log = pd.DataFrame({"item": rng.integers(40, size=400), "time": times})
    found = fit(log.assign(correct=rng.random(400) < 0.8), "fsrs")
    assert found.scenario.settings["rollover_hour"] == 20


class Timed(StudentModel):
    """Recall is 1 over the last answer's seconds, 0.5 if it had none, and 0.25 after a study."""

    name = "test-timed"

    def recall(self, state, elapsed, parameters):
        return state[:, 0]

    def practise(self, state, elapsed, correct, parameters, answer):
        by_time = np.nan_to_num(1 / answer.seconds, nan=0.5)
        return np.where(answer.is_study, 0.25, by_time)[:, None]


def test_a_model_and_a_teacher_get_the_whole_answer_also_after_a_save(tmp_path):
    seen = []

    def teacher(view):
        showings = view.showings()
        seen.append((showings.grades.tolist(), showings.seconds.tolist()))
        return view.random()

    deck = Scenario(cards=3, student=Timed)
    tutor = Tutor(deck, teacher)
    tutor.observe("ann", 0, True, 10, grade=4, seconds=10)
    tutor.observe("ann", 1, False, 20, seconds=np.nan)
    tutor.observe("ann", 2, None, 30)
    tutor.save(tmp_path / "tutor")
    tutor = Tutor.load(tmp_path / "tutor", teacher)
    assert tutor.predict("ann", [0, 1, 2], DAY) == pytest.approx([0.1, 0.5, 0.25], abs=1e-3)
    tutor.next("ann", DAY, 1)
    np.testing.assert_equal(seen, [([[4, np.nan, np.nan]], [[10, np.nan, np.nan]])])
    log = pd.DataFrame({"item": 0, "time": [1, 2], "correct": 1, "seconds": 5})
    log = read_log(log, columns={"seconds": "seconds"}, time_unit="days")
    assert predict(log, deck)["p_correct"][1] == pytest.approx(0.2, abs=1e-3)
    simulated = predict(log, deck, "simulated")
    assert simulated["p_correct"][1] == pytest.approx(0.5)
    assert "seconds" not in simulated


def test_a_simulated_lesson_is_a_study():
    course = Scenario(student=Timed, item_skills=[[0]], sittings=[[1, 1]], answers="drawn")
    log = simulate_log(course, students=2000)
    assert log["correct"][log["item"] == "0"].mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("correct", "details", "message"),
    [
        (True, {"grade": 5}, "must be 1 .Again."),
        (True, {"grade": "good"}, "must be 1 .Again."),
        (True, {"grade": 1}, "does not fit"),
        (False, {"grade": 3}, "does not fit"),
        (True, {"seconds": -1}, "not negative"),
        (True, {"seconds": "4"}, "not negative"),
    ],
)
def test_a_bad_grade_or_response_time_is_refused(correct, details, message):
    tutor = Tutor(DECK)
    with pytest.raises(InputError, match=message):
        tutor.observe("ann", 0, correct, START, **details)
    assert tutor.learners == []


def test_a_retired_card_is_practice_but_is_never_advised(tmp_path):
    log = read_log(Path(__file__).parent / "samples" / "anki" / "present.apkg")
    cards = log.answers["item"].unique().tolist()
    (learner,) = log.answers["learner"].unique()
    at = log.answers["time"].max() + 30 * DAY
    tutor = Tutor(Scenario(cards=3, card_names=cards, start_date="2026-01-01"))
    tutor.observe_log(dataclasses.replace(log, retired=frozenset(cards[:1])))
    tutor.save(tmp_path / "tutor")
    tutor = Tutor.load(tmp_path / "tutor")
    assert tutor.predict(learner, cards[0], at - 30 * DAY) > 0.01
    assert set(tutor.next(learner, at)["item"]) == set(cards[1:])
    assert set(tutor.plan(learner, at, at + 3 * DAY)["item"]) == set(cards[1:])
    tutor.observe_log(log)
    assert set(tutor.next(learner, at)["item"]) == set(cards)
