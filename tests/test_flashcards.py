import tracemalloc
from collections import Counter

import gymnasium as gym
import pandas as pd
import pytest
from support import play, shared

from teachenv import InputError, Policy, Scenario, evaluate
from teachenv.scenarios.protocols import DECK
from teachenv_baselines.optimal import solve

ID = "FlashcardReview-v0"
EASY = (10, 5, 0)
HARD = (3, 1.5, 0)


def cards_shown(teacher, scenario, seed=0):
    env = gym.make(ID, scenario=scenario)
    policy = Policy(teacher, env)
    return [info["item"] for info in play(env, lambda *_: policy(), seed)[2]]


def test_means_agree_with_the_reference():
    means = pd.read_csv(shared("reference/flashcard-means.csv")).query(
        "cards == 20 and steps == 40"
    )
    ours = evaluate(list(means["teacher"]), Scenario(cards=20, steps=40), runs=1500, students=2)
    for metric in ("mean_recall", "final_recall"):
        assert ours.summary()[metric].tolist() == pytest.approx(means[metric].tolist(), abs=0.005)


@pytest.mark.parametrize(
    ("cards", "steps", "value"),
    [((HARD,) * 3, 10, 0.751757), ((EASY, HARD, HARD), 12, 0.858351), ((HARD,) * 3, 15, 0.833631)],
)
def test_the_exact_optimum(cards, steps, value):
    days = tuple(range(2, steps + 2))
    assert solve(cards, "exponent", steps, days, True).value == pytest.approx(value, abs=1e-6)


def test_optimal_earns_its_value_on_a_shuffled_deck_and_nobody_beats_it():
    scenario = Scenario(cards=3, steps=12, card_types=[[10, 5, 1], [3, 1.5, 2]])
    results = evaluate(
        ["optimal", *DECK.heuristics], scenario, runs=2000, students=2, tuning_runs=20
    )
    summary = results.summary("optimal")
    for teacher, exact in (("optimal", 0.858351), ("greedy", 0.850360), ("least-recall", 0.846063)):
        row = summary.loc[teacher]
        assert abs(row["mean_recall"] - exact) < 2 * row["mean_recall_ci"]
    assert (summary["mean_recall_diff"] <= summary["mean_recall_diff_ci"]).all()


@pytest.mark.parametrize("changes", [{"objective": "final_recall"}, {"rule": "additive"}])
def test_optimal_equals_exhaustive_search_when_answers_are_certain(changes):
    fixed = {"right_weight": [2, 1], "wrong_weight": [1, 0.7], "answers": "deterministic"}
    scenario = Scenario(cards=2, steps=6, **fixed, **changes)
    envs = gym.make_vec(ID, 64, scenario=scenario)
    envs.reset(seed=0)
    infos = [envs.step([row >> bit & 1 for row in range(64)])[-1] for bit in range(6)]
    found = evaluate("optimal", scenario, runs=1, students=1).runs[scenario.objective].item()
    assert found == pytest.approx(infos[-1][scenario.objective].max())


@pytest.mark.parametrize("settings", [{"cards": 20}, {"cards": 3, "steps": 20}, {"cards": 10_000}])
def test_optimal_refuses_a_large_deck(settings):
    with pytest.raises(InputError, match="too many for optimal"):
        evaluate("optimal", Scenario(**settings))


def test_card_types_are_dealt_in_their_shares_and_shuffled():
    envs = gym.make_vec(ID, 200, scenario=Scenario(cards=6, card_types=[[9, 5, 1], [3, 1, 2]]))
    envs.reset(seed=0)
    weights = envs.episodes.simulation.cohort.truth.each("right_weight")
    assert all(Counter(deck) == {9: 2, 3: 4} for deck in weights)
    assert (weights == 9).mean(axis=0) == pytest.approx(1 / 3, abs=0.12)


def test_round_robin_repeats_an_order_drawn_once():
    first, second = (
        cards_shown("round-robin", Scenario(cards=6, steps=18), seed) for seed in (0, 1)
    )
    assert sorted(first[:6]) == list(range(6))
    assert first == first[:6] * 3 != second


def pimsleur(answers):
    return 5 ** (len(answers) - 1)


def leitner(answers):
    box = 0
    for correct in answers:
        box = box + 1 if correct else 0
    return 2**box


def sm2(answers):
    repetitions = 0
    ease = 2.5
    interval = 1
    for quality in (4 if correct else 2 for correct in answers[1:]):
        repetitions = repetitions + 1 if quality >= 3 else 0
        interval = 1 if repetitions < 2 else 6 if repetitions == 2 else interval * ease
        ease = max(1.3, ease + 0.1 - (5 - quality) * (0.08 + (5 - quality) * 0.02))
    return interval


@pytest.mark.parametrize("interval", [pimsleur, leitner, sm2])
@pytest.mark.parametrize("seed", range(3))
def test_interval_schemes_take_the_most_overdue_card_or_else_a_new_one(interval, seed):
    env = gym.make(ID, scenario=Scenario(cards=5, steps=80, card_types=[[1.5, 0.5]]))
    policy = Policy(f"{interval.__name__}:unit=3", env)
    answers = {}
    last = {}
    for step, info in enumerate(play(env, lambda *_: policy(), seed)[2]):
        lateness = {card: (step - last[card]) / (3 * interval(answers[card])) for card in last}
        most = max(lateness.values(), default=0)
        card = info["item"]
        if most < 1 and len(last) < 5:
            assert card not in last
        else:
            assert lateness[card] == pytest.approx(most)
        answers.setdefault(card, []).append(info["correct"])
        last[card] = step


def test_memory_grows_linearly_with_the_deck():
    def peak(cards):
        tracemalloc.start()
        cards_shown("greedy", Scenario(cards=cards, steps=5))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(10_000) < 11 * peak(1_000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"skills": 3}, "key for a deck"),
        ({"ability": 0}, "hlr students: 'ability'"),
        ({"card_types": [[1, 2, 3, 4]]}, r"\[a, b, share\]"),
        ({"card_types": [[1, 2]], "right_weight": 1}, "only one form"),
        ({"rule": "linear"}, "exponent, additive"),
        ({"objective": "acp_r"}, "mean_recall, final_recall"),
        ({"student": "fsrs", "weights": [1, 2]}, "21 weights"),
        ({"student": "sm2"}, "Unknown student"),
    ],
)
def test_bad_settings_name_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        Scenario(cards=5, **settings)


def test_each_environment_takes_its_own_scenarios():
    with pytest.raises(InputError, match="is for MultiSkillReview-v0"):
        gym.make(ID, scenario="standard")
    with pytest.raises(InputError, match=f"is for {ID}"):
        gym.make_vec("MultiSkillReview-v0", 2, scenario="flashcards")
