"""The shortcuts taken for speed give what the plain way gives."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, ndtri
from support import irregular_log

from teachenv import Scenario
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.numbered_log import number
from teachenv.fitting.solver import solve
from teachenv.fitting.solver_round import Round
from teachenv.scenarios.student_kinds import model_class
from teachenv.simulation import set_totals
from teachenv.simulation.cohort import Cohort
from teachenv.students import das3h_kernels
from teachenv.students.das3h import Das3h, inside_windows
from teachenv.students.fast_paths import memory_class, terms_along, terms_by_equation
from teachenv.students.memory import Memory
from teachenv.support.randomness import Purpose, normals, seed_keys, uniforms


@pytest.mark.parametrize(
    "settings",
    [
        {"win_weights": "uniform(-1, 1)"},
        {"windows": [0.5, 3, 12.3], "level": "normal(0, 1)"},
        {"windows": [2]},
        {"student": "spaced"},
        {"student": "retrieval", "wrong_gain": [0.7, 0.1], "wrong_loss": [0.2, 2], "study_gain": 2},
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_a_compiled_memory_equals_its_numpy_equation(settings, seed):
    rng = np.random.default_rng(seed)
    students = 6
    skills = 50
    scenario = Scenario(skills=skills, **settings)
    truth = Cohort(scenario, seed_keys([seed, seed + 1]), range(students // 2)).truth
    memories = [kind(truth, 30, 60) for kind in (memory_class(truth.model), Memory)]
    assert type(memories[0]) is not Memory
    every_skill = np.tile(np.arange(skills, dtype=np.int32), (students, 1))

    def agree(read):
        np.testing.assert_allclose(*map(read, memories), rtol=0, atol=1e-12)

    def forecast(memory):
        out = np.zeros((students, skills, 3))
        present = np.zeros((students, skills))
        memory.forecast(coming, 0.25, difficulty, every_skill, out, present)
        return np.dstack([out, present])

    for day in np.cumsum(rng.choice([0, 1 / 24, 0.1, 0.5, 1, 3, 7], 30)).tolist():
        item = rng.permuted(every_skill[:, :4], axis=1)[:, :3].copy()
        item[np.arange(3) >= rng.integers(0, 4, (students, 1))] = -1
        difficulty = rng.normal(size=students)
        draws = rng.random(students)
        asked = np.where(item[:, 0] < 0, np.inf, difficulty)
        coming = day + np.array([0, 1, 7, 12.3, 40, 50])[rng.integers(3) :]
        for memory in memories:
            memory.advance(day)
        agree(lambda memory: memory.strength)
        agree(lambda memory: memory.p_correct(item, asked))  # noqa: B023
        agree(lambda memory: memory.recall_now(difficulty))  # noqa: B023
        agree(lambda memory: memory.recall(coming, difficulty))  # noqa: B023
        agree(forecast)
        agree(lambda memory: memory.answer(item, asked, draws, item))  # noqa: B023
        for memory in memories:
            memory.practise(item[:, :1].copy(), draws < 0.5)
            if "level" in truth.parameters:
                memory.shift(draws - 0.5, np.sin(every_skill + day) / 9, "level")
    if "win_weights" not in settings:
        return
    counts = memories[0].window_counts(0, np.array([day]))[:, 0]
    model = truth.model
    by_window = np.log1p(counts[..., 0]) * truth.each("win_weights")[0]
    by_window += np.log1p(counts[..., 1]) * truth.each("attempt_weights")[0]
    assert type(model) is Das3h
    assert by_window.sum(axis=1) + truth.each("easiness")[0] == pytest.approx(
        memories[1].strength[0]
    )


def test_the_counts_for_fitting_are_those_of_the_equations_windows():
    rng = np.random.default_rng(0)
    windows = Das3h().windows
    days = np.cumsum(rng.choice([0, 1 / 24, 1, 7], 40))
    correct = rng.random(40) < 0.5
    counts = das3h_kernels.counts_before(np.arange(40) == 0, days, correct, windows)
    for e in range(40):
        held = inside_windows(days[e] - days[:e], windows)
        assert counts[e].T.tolist() == [held[correct[:e]].sum(0).tolist(), held.sum(0).tolist()]


@pytest.mark.parametrize("kind", ["das3h", "spaced", "hlr"])
def test_a_fast_replay_of_a_log_equals_the_numpy_equation(kind):
    design = Design(model_class(kind), number(irregular_log(0)))
    rng = np.random.default_rng(0)
    start = Estimate.start(design)
    varies = design.each("varies")[design.owner]
    departures = np.where(varies, rng.normal(0, 0.1, len(varies)), 0)
    values = design.values(design.coefficients(start.means, departures).values)
    fast = terms_along(values.model, design.log, values.parameters)
    plain = terms_by_equation(values.model, design.log, values.parameters)
    np.testing.assert_allclose(fast, plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ["spaced", "act-r"])
def test_the_fits_gradient_and_slopes_agree_with_differences(kind):
    design = Design(model_class(kind), number(irregular_log(1, answers=20)))
    estimate = solve(Estimate.start(design), np.ones(120), roughness=1e9)
    problem = Round(estimate, 1.0 * design.scored, np.ones(len(design.owner)))
    point = problem.start + 0.01 * np.r_[estimate.means, design.each("varies")[design.owner]]
    moves = np.r_[np.ones(len(estimate.means)), design.each("varies")[design.owner]] > 0
    differences = approx_fprime(point, lambda x: problem.linear_objective(x)[0], 1e-8)
    assert problem.linear_objective(point)[1][moves] == pytest.approx(
        differences[moves], rel=1e-3, abs=1e-3
    )
    coefficients = design.coefficients(estimate.means, estimate.departures).values
    step = 1e-6 * coefficients * np.random.default_rng(0).random(len(coefficients)) * -1
    logit, slopes, _ = design.linearised(coefficients)
    moved = design.values(coefficients + step).logits(design.log)
    assert (slopes @ step)[design.scored] == pytest.approx(
        (moved - logit)[design.scored], rel=1e-2, abs=1e-9
    )


def test_the_sigmoid_equals_scipys():
    rng = np.random.default_rng(0)
    edges = [0, 1e-300, 699, 701, 1e9, np.inf]
    logits = np.concatenate([rng.normal(0, 3, 50_000), rng.uniform(-690, 690, 50_000), edges])
    logits = np.stack([logits, -logits])
    ours = np.empty_like(logits)
    das3h_kernels.recall_now(np.zeros(2), np.zeros(2), logits, ours)
    np.testing.assert_allclose(ours, expit(logits), rtol=1e-15, atol=1e-300)
    assert ours[0, -len(edges)] == 0.5
    assert ours[:, -1].tolist() == [1, 0]


def test_normal_draws_are_the_quantiles_of_the_uniform_ones():
    keys = seed_keys(list(range(20)))
    expected = 1 + 2 * ndtri(uniforms(keys, Purpose.ABILITY, 50_000))
    ours = normals(keys, Purpose.ABILITY, 50_000, 1.0, 2.0)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("by_table", [True, False])
@pytest.mark.parametrize("actions", ["skill", "subset"])
def test_masks_equal_a_search_of_the_items(actions, by_table, monkeypatch):
    monkeypatch.setattr(set_totals, "_MOST_IN_TABLE", 2**21 * by_table)
    scenario = Scenario(
        skills=5, items_per_skill=30, introduction_days=[7, 0, 21, 0, 14], reviews_per_week=1
    )
    envs = gym.make_vec("MultiSkillReview-v0", 3, scenario=scenario, actions=actions)
    observation, _ = envs.reset(seed=0)
    cohort = envs.episodes.simulation.cohort
    layout = envs.episodes.layout
    introductions = scenario.calendar.introduction_days
    for day in scenario.calendar.review_days:
        for row, items in enumerate(cohort.item_skills.tolist()):
            for action, wanted in enumerate(envs.subsets or [[k] for k in range(5)]):
                fitting = [
                    difficulty
                    for item, difficulty in zip(
                        items, cohort.truth.item_difficulty[row], strict=True
                    )
                    if set(wanted) <= set(item)
                    and all(introductions[k] < day for k in item if k >= 0)
                ]
                assert observation[row, layout.mask_part][action] == bool(fitting)
                mean = 4 * observation[row, layout.difficulty_part][action]
                assert mean == pytest.approx(np.mean(fitting or 0), abs=1e-6)
        observation = envs.step(np.zeros(3, int))[0]
