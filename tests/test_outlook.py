"""The outlook, its price and quotas, and the observations and reward that are made of them."""

from functools import partial
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import SMALL, SMALL_DECK, Levels, play, play_randomly

from teachenv import Policy, Scenario, Teacher
from teachenv.beliefs import outlook
from teachenv.beliefs.projection import Projector
from teachenv.beliefs.quotas import Locks, share_along_chains, share_out
from teachenv.envs.episodes import Episodes, prospects_in
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.scenarios.tasks import BY_ID
from teachenv.simulation.cohort import Cohort

RUNS = np.arange(3, dtype=np.uint64)
NEW = {"observations": "outlook", "reward": "believed", "knowledge": "history"}


def task(name, **changes):
    return Scenario.load(BY_ID[f"teachenv/{name}-v0"].scenario, **changes)


SESSIONS = Scenario.load("session", cards=5, session_seconds=40, sessions=2, choices=4)
COMPILED = {
    "two exams": task("Timing", review_budget=8),
    "hidden levels": task("Diagnosis"),
    "chains": task("Pacing"),
    "costs": SMALL.replace(student="retrieval", answers="drawn", wrong_answer_cost=0.5),
    "likelier answers": SMALL.replace(student="retrieval"),
    "log recall": SMALL_DECK.replace(student="retrieval", objective="log_recall"),
    "sessions": SESSIONS,
}
PLAIN = {
    "das3h": SMALL,
    "hlr": SMALL_DECK,
    "fsrs in sessions": Scenario(cards=3, session_seconds=20, student="fsrs"),
    "a user's": SMALL.replace(student=Levels, miss_rate=0.3),
    "mixed": task("UnknownStudent"),
    "no reviews": SMALL.replace(sittings=[]),
}


def episode(scenario, knowledge="history", reward="believed", told=None, runs=RUNS):
    """The observations, rewards and chances of some episodes that go round the feasible skills."""
    episodes = Episodes(scenario, "skill", knowledge, reward, "outlook")
    observations = [episodes.start(runs)]
    simulation = episodes.simulation
    if told:
        simulation.step = partial(simulation.step, ask=lambda items: told(simulation, items))
    rewards = []
    chances = []
    while not episodes.ended:
        mask = episodes.mask()
        turn = (np.arange(mask.shape[1]) + 2 * len(rewards)) % mask.shape[1]
        observation, reward, _, chance = episodes.step((mask * (1 + turn)).argmax(axis=1))
        observations.append(observation)
        rewards.append(reward)
        chances.append(chance)
    return np.array(observations), np.array(rewards), np.array(chances), episodes


@pytest.mark.parametrize("knowledge", ["full", "history"])
@pytest.mark.parametrize("name", COMPILED)
def test_the_compiled_projection_equals_the_equations(name, knowledge, monkeypatch):
    fast, fast_rewards, _, episodes = episode(COMPILED[name], knowledge)
    assert type(episodes.observer.prospects.outlook.projector) is not Projector
    monkeypatch.setattr(outlook, "projector_for", Projector)
    plain, plain_rewards, _, _ = episode(COMPILED[name], knowledge)
    np.testing.assert_allclose(fast_rewards, plain_rewards, atol=1e-5)
    for feature, place in episodes.layout.places.items():
        is_near = np.abs(fast - plain)[..., place] < 1e-3
        # Rounding may give a review to either of two skills that deserve it equally.
        follows_ties = any(word in feature for word in ("quota", "overdue", "prize"))
        assert is_near.mean() >= (0.9 if follows_ties else 0.99), feature


@pytest.mark.parametrize("student", ["spaced", "act-r"])
def test_the_outlook_is_the_recall_after_evenly_spaced_reviews(student):
    days = np.arange(1.0, 13)
    scenario = Scenario(
        skills=3,
        items_per_skill=1,
        max_extra_skills=0,
        introduction_days=0,
        sittings=[[day, 1] for day in days],
        exam_day=20,
        student=student,
    )
    episodes = Episodes(scenario, "skill", "history", "believed", "outlook")
    episodes.start(RUNS)
    prospects = episodes.observer.prospects
    gains = prospects.appraisal().future.gains
    for schedule in [7], [4, 10], [3, 7, 11], [2, 4, 6, 8, 10, 12]:
        later = prospects.belief
        for day, item in product(schedule, range(3)):
            later = later.after(np.full(len(RUNS), item), day)
        expected = later.recall(20) - prospects.belief.recall(20)
        assert expected.min() > 1e-3
        np.testing.assert_allclose(gains[len(schedule)], expected, rtol=1e-3)


@pytest.mark.parametrize("student", ["spaced", "act-r"])
def test_now_or_not_is_the_recall_with_and_without_a_review_today(student):
    sittings = [[day, 1] for day in range(1, 14)]
    scenario = task(
        "Diagnosis", skills=2, sittings=sittings, exam_day=20, student=student, known=[]
    )
    episodes = Episodes(scenario, "skill", "history", "believed", "outlook")
    episodes.start(RUNS)
    prospects = episodes.observer.prospects
    today = np.ones(1)
    with_review, without = prospects.outlook.now_or_not(today, np.zeros(1, int))
    for later in [], [8], [5, 11], [4, 8, 12]:
        for schedule, scores in ([1, *later], with_review), (later, without):
            belief = prospects.belief
            for day, item in product(schedule, range(2)):
                belief = belief.after(np.full(len(RUNS), item), day)
            np.testing.assert_allclose(scores[len(later)], belief.recall(20), atol=2e-4)
    chance = prospects.outlook.chance_next_sitting(today)
    np.testing.assert_allclose(chance, prospects.belief.recall(2), atol=2e-4)


def test_the_edge_of_the_last_review_is_its_gain_in_prices():
    scenario = task("LargeCourse", skills=4, sittings=[[5, 1]], exam_day=9, easiness=-6)
    episodes = Episodes(scenario, "skill", "full", "dense", "outlook-dict")
    seen = episodes.layout.shown(episodes.start(RUNS))
    belief = episodes.observer.prospects.belief
    later = belief
    for item in range(4):
        later = later.after(np.full(len(RUNS), item), 5)
    gains = later.recall(9) - belief.recall(9)
    assert gains.min() > 1e-3
    for name in ("edge_if_cheap", "edge", "edge_if_dear"):  # No review can come later.
        np.testing.assert_allclose(seen[name] * (seen["price"] + 0.005), gains, atol=3e-4)
    at_quota = np.where(seen["has_quota"], later.recall(9), belief.recall(9))
    np.testing.assert_allclose(seen["outlook_at_quota"], at_quota, atol=2e-4)


@pytest.mark.parametrize("is_concave", [True, False])
def test_quotas_against_trying_every_way_to_share(is_concave):
    rng = np.random.default_rng(0)
    steps = rng.random((3, 200, 4))
    steps = -np.sort(-steps, axis=0) if is_concave else steps
    gains = np.pad(steps.cumsum(axis=0), ((1, 0), (0, 0), (0, 0))).astype(np.float32)
    costs = np.arange(4, dtype=np.float32)[:, None, None] * np.ones_like(gains)
    budget = rng.integers(0, 12, 200).astype(float)
    price, quota, surplus = share_out(gains, costs, budget)

    ways = np.array(list(product(range(4), repeat=4)))
    worth = gains[ways, :, np.arange(4)].sum(axis=1)
    best = np.where(ways.sum(axis=1)[:, None] <= budget, worth, 0).max(axis=0)
    found = np.take_along_axis(gains, quota[None], 0)[0].sum(axis=1)
    assert (quota.sum(axis=1) == budget).all()
    assert (best - found).mean() < (1e-3 if is_concave else 0.03)
    np.testing.assert_allclose(surplus, (gains - price[:, None] * costs)[1:].max(axis=0), atol=1e-5)


def test_a_chain_is_opened_only_if_its_prize_pays_for_the_tries():
    # Skill 0 gains nothing and opens skill 1, which two reviews complete. Skill 2 stands alone.
    by_reviews = [[0, 0, 0], [0, 0.3, 0.2], [0, 1, 0.4], [0, 1, 0.6], [0, 1, 0.8], [0, 1, 1]]
    gains = np.repeat(np.float32(by_reviews)[:, None], 3, axis=1)
    costs = np.arange(6, dtype=np.float32)[:, None, None] * np.ones_like(gains)
    has_won = np.array([[False] * 3, [False] * 3, [True, False, False]])
    tries = np.array([[2.0, 1, 1], [4, 1, 1], [4, 1, 1]])
    locks = Locks.of(Prerequisites([(0, 1)], 3), has_won, tries)
    shares, chains = share_along_chains(gains, costs, np.full(3, 5.0), locks)
    assert shares.quota[:, 1].tolist() == [2, 0, 2]
    assert chains.waiting[:, 0].tolist() == [2, 0, 0]
    np.testing.assert_allclose(chains.prize[0, 0], 1 - 2 * shares.price[0], atol=1e-6)


def with_other_hidden_parameters(monkeypatch):
    """From now on, each student has all that a tutor does not know of them from another run."""
    draw = Cohort._draw

    def redraw(cohort, population):
        own = draw(cohort, population)
        if population is not cohort.scenario.population:
            return own
        keys = cohort._runs + np.uint64(99), cohort.keys + np.uint64(99)
        other = population.draw(*keys, cohort.run, own.skills, cohort.scenario.items)
        known = partial(population.is_known, knows_fixed_values=False)
        return own._replace(
            item_difficulty=(own if known("difficulty") else other).item_difficulty,
            parameters={
                name: (own if known(name) else other).parameters[name] for name in own.parameters
            },
        )

    monkeypatch.setattr(Cohort, "_draw", redraw)


@pytest.mark.parametrize(("reward", "leaks"), [("believed", False), ("dense", True)])
@pytest.mark.parametrize(
    "scenario",
    [
        task("Diagnosis"),
        task("Pacing"),
        task("UnknownStudent"),
        SMALL.replace(spillover=0.5),
        # A response time is part of an answer. Here it follows from the outcome and from luck.
        SESSIONS.replace(hesitation_seconds=0),
        task("Term", cards=6, sessions=2, hesitation_seconds=0),
    ],
    ids=["Diagnosis", "Pacing", "UnknownStudent", "spillover", "sessions", "Term"],
)
def test_other_students_who_answer_alike_give_a_history_teacher_the_same(
    scenario, reward, leaks, monkeypatch
):
    def told(simulation, items):
        return (items + simulation.history.step) % 3 > 0

    observations, rewards, chances, episodes = episode(scenario, reward=reward, told=told)
    with_other_hidden_parameters(monkeypatch)
    others = episode(scenario, reward=reward, told=told)
    assert not np.allclose(episodes.simulation.acp, others[3].simulation.acp)
    assert np.array_equal(observations, others[0])
    assert np.array_equal(rewards, others[1]) != leaks
    assert episodes.shows_chances != leaks
    assert np.array_equal(chances, others[2]) != leaks


@pytest.mark.parametrize("scenario", [task("Timing"), SMALL, SMALL_DECK, SESSIONS], ids=repr)
def test_a_belief_that_is_right_pays_the_dense_reward(scenario):
    episodes = Episodes(scenario, "skill", "full", "dense")
    episodes.start(RUNS)
    prospects = prospects_in(episodes.simulation, "full")
    while not episodes.ended:
        _, dense, answers, true_chance = episodes.step(episodes.mask().argmax(axis=1))
        believed, chance = prospects.score_answers()
        np.testing.assert_allclose(believed, dense, atol=1e-5)
        np.testing.assert_allclose(chance, true_chance * (answers.items >= 0), atol=2e-4)


@pytest.mark.parametrize("name", [*PLAIN, "sessions", "two exams"])
def test_no_number_depends_on_the_batch(name):
    scenario = (PLAIN | COMPILED)[name]
    observations, rewards, _, _ = episode(scenario)
    assert np.isfinite(observations).all()
    alone, own_rewards, _, _ = episode(scenario, runs=RUNS[1:2])
    assert np.array_equal(alone[:, 0], observations[: len(alone), 1])
    assert np.array_equal(own_rewards[:, 0], rewards[: len(own_rewards), 1])


@pytest.mark.parametrize("form", ["outlook", "outlook-dict"])
def test_gymnasiums_checks_pass(form):
    env = gym.make("teachenv/Diagnosis-v0", **NEW | {"observations": form})
    check_env(env.unwrapped, skip_render_check=True)
    assert all("p_correct" in info for info in play_randomly(env)[2])


@pytest.mark.parametrize("name", ["chains", "sessions"])
def test_a_teacher_sees_what_the_environment_shows(name):
    class Watcher(Teacher):
        actions = "skill"
        observations = "outlook"

        def act(self, view):
            if view.step % 3 == 2:  # What it sees must not depend on when it last looked.
                seen[view.step] = view.observation[0]
            return view.best_skill(view.random())

    seen = {}
    scenario = COMPILED[name]
    env = gym.make(scenario.protocol.environment, scenario=scenario, actions="skill", **NEW)
    policy = Policy(Watcher(), env)
    shown = play(env, lambda observation, _: policy(observation))[0]
    np.testing.assert_allclose(list(seen.values()), shown[list(seen)], atol=1e-6)
