"""The rule `quota`, its search, and the planner beside them."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from support import SMALL, SMALL_DECK

from teachenv import InputError, Scenario, evaluate
from teachenv.envs.episodes import Episodes
from teachenv.plans.exchanges import exchanged
from teachenv.plans.turns import _edges
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv.scenarios.tuned import PACED, QUOTA
from teachenv_baselines.quota_signs import Signs

TINY = Scenario(
    item_skills=[[0], [1], [2]],
    student="spaced",
    introduction_days=0,
    test_days=[20, 30],
    sittings=[[day, 1] for day in (2, 9, 17, 24, 29)],
    easiness=[-9, -7, -4],
    level=0,
    ability=0,
    learnability=[1.3, 0.6, 0.8],
    difficulty=0,
)


def means(teachers, scenario, runs):
    results = evaluate(teachers, scenario, runs=runs, students=1, seed=1)
    assert results.summary()["infeasible"].sum() == 0
    return results.summary()[results.scenario.objective][teachers].tolist()


@pytest.mark.parametrize("keys", [{}, {"student": "act-r"}, {"objective": "log_recall"}])
def test_no_single_exchange_improves_on_the_search_and_its_score_is_the_simulators(keys):
    scenario = TINY.replace(review_budget=4, **keys)
    plans = np.array(list(product(range(-1, 3), repeat=5)))
    plans = plans[(plans >= 0).sum(axis=1) == 4]
    envs = gym.make_vec("MultiSkillReview-v0", len(plans), scenario=scenario, actions="skill")
    envs.reset(seed=0)
    scores = [envs.step(column % 4)[-1] for column in plans.T][-1][scenario.objective]
    score_of = dict(zip(map(tuple, plans), scores, strict=True))

    starts = plans[::37]
    episodes = Episodes(scenario, "skill", "full", "dense", "outlook")
    episodes.start(np.zeros(len(starts), np.uint64))
    prospects = episodes.observer.prospects
    prospects.appraisal()
    days = scenario.calendar.review_days
    found, worths = exchanged(prospects.outlook, 2.0, starts, days, np.zeros((len(starts), 3)))
    for plan, worth in zip(found, worths, strict=True):
        score = score_of[tuple(plan)]
        assert worth / 3 == pytest.approx(score, abs=1e-4)
        is_same_skills = (np.sort(plans) == np.sort(plan)).all(axis=1)
        differences = (plans != plan).sum(axis=1)
        is_neighbour = (differences == 1) | (is_same_skills & (differences == 2))
        assert scores[is_neighbour].max() <= score + 1e-4


@pytest.mark.parametrize(
    ("task", "runs", "lead"),
    [
        ("Timing", 100, 0.04),
        ("Diagnosis", 400, 0.01),
        ("Pacing", 200, 0.03),
        ("LargeCourse", 6, 0.03),
    ],
)
def test_quota_is_well_ahead_of_paced(task, runs, lead):
    own = BY_ID[task_id(task)]
    teachers = [PACED[task][own.knowledge], own.heuristics[own.knowledge]]
    paced, quota = means(teachers, own.scenario, runs)
    assert quota > paced + lead


def test_on_term_quota_is_well_ahead_of_taking_turns():
    term = BY_ID[task_id("Term")].scenario
    in_turn, quota = means(["round-robin", "quota:model=prior"], term, 6)
    assert quota > in_turn + 0.04


def test_sessions_weights_are_not_used_where_they_do_badly():
    session = BY_ID[task_id("Session")].scenario
    from_history, knowing = means(["quota:model=prior", "quota"], session, 60)
    assert knowing > from_history


@pytest.mark.parametrize(("task", "runs"), [("Timing", 24), ("Pacing", 120)])
def test_search_helps_and_the_planner_is_no_worse(task, runs):
    teachers = ["quota", "quota:search=true", "planner:budget=60"]
    plain, searching, planner = means(teachers, BY_ID[task_id(task)].scenario, runs)
    assert plain < searching <= planner + 5e-4


@pytest.mark.parametrize(("task", "runs"), [("Timing", 60), ("LargeCourse", 3)])
def test_a_plan_filled_backwards_is_close_to_the_search(task, runs):
    plain, searching = means(["quota", "quota:search=true"], BY_ID[task_id(task)].scenario, runs)
    assert searching - 0.004 < plain <= searching


def test_a_skills_edge_is_what_trying_every_sharing_finds():
    without, with_review = np.random.default_rng(0).random((2, 1, 3, 4), np.float32)
    without[..., 0] = 0
    sharings = np.array(list(product(range(4), repeat=3)))
    own = without[0, range(3), sharings]
    total = own.sum(axis=1, keepdims=True)
    if_taken = total - own + with_review[0, range(3), sharings]
    spent = sharings.sum(axis=1)
    for left in (1, 4, 12):
        expected = if_taken[spent < left].max(axis=0) - total[spent <= left].max()
        (edge,) = _edges(without, with_review, np.array([left]))
        assert edge == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "scenario",
    [
        SMALL.replace(student="spaced", review_budget=3),
        SMALL.replace(test_days=[10], wrong_answer_cost=1, answers="drawn"),
        SMALL_DECK,
        TINY.replace(review_budget=3, test_days=[5, 20, 30]),
        TINY.replace(review_budget=0),
        TINY.replace(introduction_days=[0, 2, 20]),
    ],
    ids=repr,
)
@pytest.mark.parametrize("spec", ["quota", "quota:search=true", "quota:model=prior,search=true"])
def test_it_keeps_the_rules_and_the_batch_changes_nothing(scenario, spec):
    together, apart = (
        evaluate(spec, scenario, runs=2, students=1, batch_size=size).runs for size in (2, 1)
    )
    assert together.equals(apart)
    assert together["infeasible"].sum() == 0


def test_every_tuned_weight_is_that_of_a_sign():
    for settings in QUOTA.values():
        assert set(" x ".join(settings.weights).split(" x ")) <= set(vars(Signs))


@pytest.mark.parametrize(
    ("spec", "scenario", "message"),
    [
        ("quota:search=true", "session", "cannot search in timed sessions"),
        ("quota:search=true", Scenario(cards=50, steps=500), "searches up to 20,000"),
        ("quota:search=2", SMALL, "true or false"),
    ],
)
def test_what_it_cannot_do_is_refused(spec, scenario, message):
    with pytest.raises(InputError, match=message):
        evaluate(spec, scenario, runs=1, students=1)


def test_a_budget_is_spread_out_where_recall_counts_all_along():
    deck = SMALL_DECK.replace(steps=12, review_budget=4)
    schedule = evaluate("quota", deck, runs=1, students=1).schedule
    assert schedule.query("item >= 0")["step"].tolist() == [0, 3, 6, 9]
