"""The default teacher's pace, and advice that a learner can believe and manage."""

import json

import numpy as np
import pandas as pd
import pytest

from teachenv import Scenario, Tutor, recommend
from teachenv.report.advice import format_advice

DAY = 86_400
DECK = Scenario(cards=4000)


def term(tutor, is_right, days, per_day=20):
    """Let a learner follow the advice once a day, and return their answers."""
    rows = []
    for day in range(days):
        for place, card in enumerate(tutor.next("ann", day * DAY, per_day)["item"]):
            rows.append((day, card, is_right(card)))
            tutor.observe("ann", card, rows[-1][-1], day * DAY + 10 * place + 1)
    answers = pd.DataFrame(rows, columns=["day", "card", "correct"])
    return answers.assign(wait=answers.groupby("card")["day"].shift(-1) - answers["day"])


@pytest.mark.parametrize("exam", [None, 60 * DAY])
def test_missed_cards_come_back_though_new_ones_remain(exam):
    luck = np.random.default_rng(0)
    answers = term(Tutor(DECK, exam=exam), lambda card: luck.random() < 0.5, days=12)
    missed = answers[~answers["correct"] & (answers["day"] < 9)]
    assert (missed["wait"] <= 3).mean() > 0.95
    assert 100 < answers["card"].nunique() < 160


def test_a_card_is_checked_even_if_the_model_says_that_it_is_known_for_good():
    answers = term(Tutor(DECK, exam=60 * DAY), lambda card: True, days=17, per_day=3)
    assert answers.loc[answers["day"] < 2, "wait"].between(14, 15).all()


def test_a_plan_for_a_large_deck_has_reviews_too():
    plan = Tutor(DECK, exam=60 * DAY).plan("ann", 0, per_day=2)
    assert plan["item"].duplicated().mean() > 0.2


def test_new_cards_come_even_if_the_model_expects_nothing_of_them():
    forgetful = Scenario(cards=300, right_weight=2, wrong_weight=0, bias=-3)
    answers = term(Tutor(forgetful, exam=60 * DAY), lambda card: True, days=5, per_day=2)
    assert answers["card"].is_unique


def test_a_card_that_was_hard_to_learn_is_checked_sooner():
    outcomes = iter([False] * 3 + [True] * 9)
    answers = term(Tutor(DECK, exam=60 * DAY), lambda card: card != "0" or next(outcomes), 12, 2)
    (wait,) = answers.loc[(answers["card"] == "0") & answers["correct"], "wait"].dropna()
    assert 5 <= wait <= 6


def test_a_card_that_is_always_missed_is_set_aside_and_then_said_to_need_teaching():
    tutor = Tutor(DECK, exam=60 * DAY)
    answers = term(tutor, lambda card: card != "0", days=27, per_day=2)
    *waits, set_aside = answers.loc[answers["card"] == "0", "wait"].dropna()
    assert len(waits) == 6
    assert max(waits) <= 2
    assert 14 <= set_aside <= 15
    assert "needs teaching again" in tutor.next("ann", 28 * DAY, among="0")["reason"].item()


def test_a_card_that_was_only_studied_is_asked_the_next_day():
    tutor = Tutor(DECK, exam=60 * DAY)
    tutor.observe("ann", 77, None, DAY)
    assert tutor.next("ann", DAY + 60, 1)["item"].item() != "77"
    assert tutor.next("ann", 2 * DAY, 1)["item"].item() == "77"


@pytest.mark.parametrize(("habit", "has_room"), [(5, False), (40, True)])
def test_new_cards_wait_until_the_learners_own_pace_can_clear_the_missed_ones(habit, has_room):
    tutor = Tutor(DECK, exam=60 * DAY)
    for card in range(habit):
        tutor.observe("ann", card, True, card)
    for card in range(100, 130):
        tutor.observe("ann", card, False, DAY + card)
    (card,) = tutor.next("ann", DAY + 3600, 1)["item"]
    assert (int(card) == habit) == has_room


def test_a_card_just_answered_rightly_comes_last_and_a_note_says_that_nothing_is_due():
    tutor = Tutor(Scenario(cards=3, student="spaced"))
    tutor.observe("ann", 0, True, 0)
    tutor.observe("ann", 1, True, DAY)
    advice = tutor.next("ann", DAY + 60)
    assert advice["item"].iloc[-1] == "1"
    assert advice.attrs["notes"] == []
    for card in (0, 2):
        tutor.observe("ann", card, True, DAY + 100)
    for table in (tutor.next("ann", DAY + 160), tutor.due("ann", DAY + 160)):
        assert table.attrs["notes"][-1].startswith("Nothing is due")
    assert tutor.next("ann", DAY + 160)["reason"].str.endswith("only extra practice.").all()


def test_no_chance_is_shown_where_the_answers_contradict_the_model():
    log = pd.DataFrame({"item": 0, "correct": 0, "time": DAY * np.arange(3)})
    tutor = Tutor(DECK)
    tutor.observe_log(log)
    assert tutor.predict("learner", 0, 2 * DAY + 900) > 0.99
    advice = recommend(log, DECK, at=2 * DAY + 900, among=[0, 1]).sort_values("item")
    advice = advice.reset_index(drop=True)
    assert advice["reason"][0].startswith("You missed the last 3")
    assert "%" not in advice["reason"][0]
    for table in (advice, tutor.due("learner", 2 * DAY + 900)):
        assert np.isnan(table["recall"][0])
        assert "contradict the model" in table.attrs["notes"][-1]
    first, second = json.loads(format_advice(advice, "json"))["recommendations"]
    assert first["recall"] is None
    assert second["recall"] is not None
    assert "nan" not in format_advice(advice, "table").lower()


def test_gains_are_points_of_the_cards_own_recall_however_large_the_deck():
    log = pd.DataFrame({"item": [0], "correct": 0, "time": 0})
    deck = Scenario(cards=4000, student="spaced")
    advice = recommend(log, deck, at=DAY, exam=30 * DAY, count=1)
    recall = []
    for times in ([0], [0, DAY]):
        tutor = Tutor(deck.replace(ability=0, level=0))
        for time in times:
            tutor.observe("ann", 0, False, time)
        recall.append(tutor.mastery(30 * DAY)["recall"][0])
    (points,) = advice["gain_points"]
    assert points == pytest.approx(100 * (recall[1] - recall[0]), rel=0.2)
    assert points == pytest.approx(100 * 4000 * advice["expected_gain"].item())
    assert f"{points:+.1f}" in format_advice(advice, "table")


def course(difficulty):
    return Scenario(
        item_skills=[[0]] * len(difficulty),
        skill_names=["ratios"],
        student="spaced",
        easiness=0,
        learnability=0.1,
        introduction_days=0,
        difficulty=difficulty,
        known=["easiness", "learnability", "difficulty"],
    )


@pytest.mark.parametrize("seed", range(4))
def test_an_item_that_the_learner_can_manage_is_preferred(seed):
    (row,) = Tutor(course([4, 4, 0, 4, 4]), seed=seed).next("ann", DAY, 1).itertuples()
    assert row.item == "2"
    assert "teaching" not in row.reason


def test_a_skill_comes_back_with_other_items():
    answers = term(Tutor(course([0] * 10 + [5] * 10)), lambda item: True, days=12, per_day=1)
    assert answers["card"].nunique() > 4


def test_with_no_such_item_the_easiest_comes_and_the_skill_is_said_to_need_teaching():
    (row,) = Tutor(course([5, 5, 3, 5, 5])).next("ann", DAY, 1).itertuples()
    assert row.item == "2"
    assert row.reason.endswith("This skill needs teaching again.")
