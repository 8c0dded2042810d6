"""Whether a Tutor's advice and plans are fit to show a student."""

import itertools
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from reference import introduced_student
from support import SMALL, SMALL_DECK, play_randomly, random_course, shared

from teachenv import InputError, Scenario, Tutor, evaluate, fit, read_log, recommend, simulate_log
from teachenv.reproduction import plans

DAY = 86_400
DAS3H = random_course(np.random.default_rng(1))
COURSE = Scenario.from_das3h(**DAS3H, answers="drawn")
DECK = Scenario(cards=16, student="spaced")


@pytest.fixture(scope="module")
def forget_se():
    columns = {"item": "qid", "skills": "sequence_id", "time": "log_id"}
    log = read_log(shared("logs/forget_se.csv"), columns=columns)
    return log, fit(log)


def test_three_failures_lower_mastery_and_bring_the_skill_back(forget_se):
    log, fitted = forget_se
    first = log.answers.drop_duplicates("skills")
    last = log.answers.groupby("learner")["time"].max()
    found = {}
    for correct in (False, True):
        tutor = Tutor(fitted.scenario)
        tutor.observe_log(log)
        rows = []
        for (learner, time), row in zip(last[::3].items(), itertools.cycle(first.itertuples())):
            for minute in (1, 2, 3):
                tutor.observe(learner, row.item, correct, time + 60 * minute)
            recall = tutor.mastery(time + 180, learner).set_index("skill")["recall"][row.skills[0]]
            rows.append(
                (recall, row.skills in set(tutor.next(learner, time + 2 * DAY, 3)["skills"]))
            )
        found[correct] = np.array(rows).T
    assert (found[False][0] < found[True][0]).all()
    assert found[False][1].mean() > 0.8 > 0.2 > found[True][1].mean()


def test_with_no_memory_it_says_so_and_the_hardest_skill_is_not_given_up(forget_se):
    log, fitted = forget_se
    rates = log.answers.groupby(log.answers["skills"].str[0])["correct"].mean()
    some = log.answers["learner"].unique()[:40]
    advice = recommend(log, fitted.scenario, learners=some)
    assert any("no better than having no memory" in note for note in advice.attrs["notes"])
    assert advice["skills"].str[0].value_counts().index[0] == rates.idxmin()
    tutor = Tutor(fitted)
    tutor.observe_log(log)
    mastery = tutor.mastery(log.answers["time"].max()).groupby("skill")["recall"].mean()
    assert mastery.to_numpy() == pytest.approx(rates[mastery.index].to_numpy(), abs=0.05)


@pytest.mark.parametrize("model", ["hlr", "spaced"])
def test_with_a_distant_exam_fading_cards_come_before_those_just_answered(model):
    log = read_log(shared("logs/fsrs_review_logs.csv"))
    last = log.answers.groupby("item")["time"].max()
    tutor = Tutor(fit(log, model), exam=last.max() + 200 * DAY)
    tutor.observe_log(log)
    ends_right = log.answers.groupby("item")["correct"].last()
    advice = tutor.next("learner", last.max(), among=ends_right.index[ends_right])
    assert (last.max() - last[advice["item"]]).min() > 14 * DAY
    assert advice["recall"].mean() < tutor.mastery(last.max())["recall"].mean() - 0.2


def test_a_model_with_no_spacing_effect_still_lets_cards_rest():
    tutor = Tutor(Scenario(cards=2, right_weight=2, wrong_weight=1), exam=100 * DAY)
    for card, day in ((0, 1), (1, 2), (1, 5), (1, 9)):
        tutor.observe("ann", card, True, day * DAY)
    assert tutor.next("ann", 9 * DAY + 60, 1)["item"].item() == "0"


@pytest.mark.parametrize(
    "teacher", [None, "greedy", "greedy-per-cost", "random", "ppo-history", "planner:budget=50"]
)
def test_lists_keep_to_the_candidates_and_never_repeat(teacher):
    tutor = Tutor(COURSE, teacher)
    among = ["0", "2", "5", "7", "11"]
    tutor.observe_log(simulate_log(COURSE, students=1))
    advice = tutor.next(0, 30 * DAY, 9, among, exclude=["5"])
    assert advice["item"].is_unique
    assert set(advice["item"]) <= set(among) - {"5"}
    assert len(advice) == 4 or teacher == "planner:budget=50"
    assert tutor.next(0, 30 * DAY, 3, "2", repeats=True)["item"].tolist() == ["2"] * 3
    assert list(tutor.next(0, 30 * DAY, among=[])) == list(advice)


@pytest.mark.parametrize("teacher", [None, "leitner", "greedy", "greedy-multi"])
def test_so_do_those_of_a_deck(teacher):
    advice = Tutor(DECK, teacher).next("ann", DAY, 20, exclude=range(6))
    assert sorted(map(int, advice["item"])) == list(range(6, 16))


def test_a_reason_tells_the_learners_own_history_in_the_rows_numbers():
    tutor = Tutor(DECK)
    for day, correct in enumerate([False, False, True, False]):
        tutor.observe("ann", 3, correct, day * DAY)
    (row,) = tutor.next("ann", 12 * DAY, among=3).itertuples()
    assert row.reason.startswith("You missed 2 of the last 3, and last tried 9 days ago.")
    assert re.findall(r"\d+%", row.reason) == [f"{row.recall:.0%}"]
    assert row.recall == tutor.predict("ann", [3], 12 * DAY)[0]


def test_cards_show_their_text():
    log = read_log(Path(__file__).parent / "samples" / "anki" / "present.apkg")
    deck = Scenario(cards=3, card_names=log.answers["item"].unique(), start_date="2026-01-01")
    assert set(recommend(log, deck)["text"]) == {"Hund", "Katze", "#Maus"}
    table = pd.DataFrame({"item": [0], "time": 5, "correct": 1, "Front": "der Hund"})
    assert recommend(table, DECK, among=[0])["text"].item() == "der Hund"


def test_log_recall_goes_to_the_skill_that_mean_recall_gives_up():
    weights = {"win_weights": 0, "attempt_weights": 0.3, "ability": 0, "introduction_days": 0}
    course = Scenario(item_skills=[[0], [1]], difficulty=1, easiness=[1, -1], **weights)
    chosen = [
        Tutor(course, objective=objective).next("ann", 5 * DAY, 1)["item"].item()
        for objective in ("mean_recall", "log_recall", None)
    ]
    assert chosen == ["0", "1", "1"]


def test_log_recall_is_the_scaled_logarithm_of_recall():
    scenario = COURSE.replace(ability=0.3, objective="log_recall")
    student = introduced_student(DAS3H, 0.3, [0, 7, 14, 21])
    recalls = [student.chance(day, [k], 1) for day in range(28, 64, 7) for k in range(4)]
    (run,) = evaluate("no-review", scenario, runs=1, students=2).runs.itertuples()
    assert run.log_recall == pytest.approx(
        np.mean(1 + np.log(0.01 + 0.99 * np.array(recalls)) / np.log(100))
    )
    assert run.acp_r == pytest.approx(np.mean(recalls))


@pytest.mark.parametrize(
    "scenario", [SMALL, SMALL.replace(student="spaced"), SMALL.replace(student="fsrs"), SMALL_DECK]
)
def test_its_rewards_add_up_to_the_lead_over_no_review(scenario):
    scenario = scenario.replace(objective="log_recall")
    name = scenario.protocol.environment
    action = {"actions": "skill"}
    _, rewards, infos = play_randomly(gym.make(name, scenario=scenario, **action))
    idle = gym.make(name, scenario=scenario, **action).unwrapped
    idle.reset(seed=0)
    simulation = idle.episodes.simulation
    while not simulation.history.done:
        simulation.step(np.array([-1]))
    lead = infos[-1]["log_recall"] - simulation.metrics()["log_recall"][0]
    assert sum(rewards) == pytest.approx(lead, abs=1e-6)
    assert lead > 0.01


def test_a_plan_beats_weakest_first_and_leitner_and_comes_true():
    scenario = plans.course(12, 15, 2, 0.6)
    plan = plans.FollowedPlan(scenario, 2, "log_recall")
    results = evaluate(
        {"plan": plan, **plans.RIVALS}, scenario, runs=400, students=1, tuning_runs=50
    )
    for rival in ("weakest first", "Leitner"):
        lead = results.summary(rival).loc["plan"]
        assert lead["acp_r_diff"] > lead["acp_r_diff_ci"]
    assert plan.forecast == pytest.approx(lead["acp_r"], abs=0.02)


def test_the_forecast_holds_where_right_answers_teach_more():
    scenario = plans.course(6, 9, 2, 1).replace(
        student="hlr", right_weight=1, wrong_weight=0.2, bias=1
    )
    plan = plans.FollowedPlan(scenario, 2, "log_recall")
    outcome = evaluate(plan, scenario, runs=1, students=500).runs["acp_r"].item()
    assert plan.forecast == pytest.approx(outcome, abs=0.03)


@pytest.mark.parametrize("teacher", [None, "leitner"])
def test_todays_reviews_count_against_todays_limit(teacher):
    tutor = Tutor(DECK.replace(start_date="2027-01-04"), teacher, exam="2027-01-09")
    for card, time in enumerate(["2027-01-05T23:30", "2027-01-06T08:00", "2027-01-06T08:05"]):
        tutor.observe("ann", card, True, time)
    plan = tutor.plan("ann", "2027-01-06T09:00", per_day=4)
    assert plan.groupby("day")["item"].nunique().tolist() == [2, 4, 4]
    assert plan["time"].iloc[-1] == pd.Timestamp("2027-01-08T09:00", tz="UTC")
    in_paris = tutor.plan("ann", "2027-01-06T10:00+01:00", per_day=4)
    assert (in_paris["day"] == 0).sum() == 1
    idle = tutor.mastery("2027-01-09")["recall"].mean()
    assert plan.attrs["forecast"] > plan.attrs["no_review"] == pytest.approx(idle)
    nothing = tutor.plan("ann", "2027-01-06T09:00", "2027-01-06T12:00", 2)
    assert nothing.empty
    assert nothing.attrs["forecast"] == nothing.attrs["no_review"]
    with pytest.raises(InputError, match="exam is not after"):
        tutor.plan("ann", "2027-01-10")


CHAIN = Scenario(
    student="spaced",
    item_skills=[[0], [1], [2], [1, 2]],
    introduction_days=0,
    prerequisites=[[0, 1], [1, 2]],
    sittings=[[day, 2] for day in range(1, 9)],
)


@pytest.mark.parametrize("teacher", [None, "random", "greedy-per-cost", "planner:budget=50"])
def test_advice_and_plans_keep_to_the_prerequisites(teacher):
    tutor = Tutor(CHAIN.replace(easiness=-30), teacher)
    tutor.observe("ann", 0, False, DAY)
    assert tutor.next("ann", 2 * DAY, 4)["item"].tolist() == ["0"]
    assert tutor.next("ann", 2 * DAY, among=[1, 2]).empty
    plan = tutor.plan("ann", 2 * DAY, 9 * DAY, 1)["item"].tolist()
    assert plan[0] == "0"
    assert {"2", "3"}.isdisjoint(plan[: plan.index("1") if "1" in plan else None])
    tutor.observe("ann", 0, True, 2 * DAY)
    assert tutor.next("ann", 3 * DAY, among=[1, 2, 3])["item"].tolist() == ["1"]


@pytest.mark.parametrize("teacher", [None, "random", "leitner"])
def test_advice_and_plans_keep_to_the_budget(teacher):
    tutor = Tutor(CHAIN.replace(prerequisites=None, review_budget=5), teacher)
    for day in range(3):
        tutor.observe("ann", 0, True, day * DAY)
    tutor.observe("ann", 1, None, 3 * DAY)
    assert len(tutor.next("ann", 4 * DAY, 4)) == len(tutor.plan("ann", 4 * DAY, 9 * DAY)) == 2
    for day in (4, 5):
        tutor.observe("ann", 1, False, day * DAY)
    advice = tutor.next("ann", 6 * DAY)
    assert advice.empty
    assert "review_budget" in advice.attrs["notes"][-1]
    assert tutor.plan("ann", 6 * DAY, 9 * DAY).empty
