"""Agreement with the paper's authors' program, and with independent long-run means."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from reference import algorithm_3, feasible_items
from support import COURSE_KEYS, recorded_curricula, shared

import teachenv
from teachenv.simulation.layout import Layout
from teachenv.teachers.specs import ready_teacher

TIE = 1e-12


def spec_of(teacher, parameter):
    if parameter is None or np.isnan(parameter):
        return teacher
    return (
        f"{teacher}:mu={int(parameter)}" if teacher == "mu-back" else f"{teacher}:theta={parameter}"
    )


def recorded_episodes():
    for curriculum in recorded_curricula():
        keys = (*COURSE_KEYS, "reviews_per_week", "retention_weeks")
        for episode in curriculum["episodes"]:
            scenario = teachenv.Scenario.from_das3h(
                **{key: curriculum[key] for key in keys}, ability=episode["ability"]
            )
            env = gym.make("MultiSkillReview-v0", scenario=scenario, actions="item")
            env.reset(seed=0)
            yield env, curriculum["item_skills"], episode


def test_every_recorded_episode_replays():
    replayed = 0
    for env, _, episode in recorded_episodes():
        infos = [env.step(item)[-1] for item in episode["items"]]
        assert [info["p_correct"] for info in infos] == pytest.approx(
            episode["p_correct"], abs=1e-8
        )
        assert [info["correct"] for info in infos] == episode["correct"]
        acp = env.unwrapped.episodes.simulation.acp[0]
        assert acp == pytest.approx(episode["acp_by_week"], abs=1e-8)
        for metric in ("acp_l", "acp_r"):
            assert infos[-1][metric] == pytest.approx(episode[metric], abs=1e-8)
        replayed += 1
    assert replayed == 48


def test_teachers_make_the_recorded_choices():
    checked = ties = 0
    for env, item_skills, episode in recorded_episodes():
        if episode["teacher"] == "random":
            continue
        simulation = env.unwrapped.episodes.simulation
        spec = spec_of(episode["teacher"], episode["parameter"])
        teacher, actions = ready_teacher(spec, simulation.scenario)
        view = simulation.view(Layout(simulation.scenario, actions, "full"))
        for step, item in enumerate(episode["items"]):
            choice = teacher.act(view)
            if teacher.actions == "skill":
                recorded = [episode["chosen_skills"][step]]
                agrees = choice.tolist() == recorded
            else:
                recorded = item_skills[item]
                chosen = simulation.history.bank.select_skills(choice, view.day)[0]
                agrees = set(chosen[chosen >= 0]) == set(recorded)
            if not agrees:
                assert wins_on_a_tie(teacher, view, item_skills, recorded), (episode, step)
            checked = checked + 1
            ties = ties + (not agrees)
            env.step(item)
    assert checked > 900
    assert ties < checked / 100


def wins_on_a_tie(teacher, view, item_skills, recorded):
    priority = teacher.priority(view)[0] + TIE * np.isin(np.arange(view.skills), recorded)
    chosen = algorithm_3(item_skills, view.introduction_days, view.day, priority)
    assert feasible_items(item_skills, view.introduction_days, view.day, recorded)
    return set(chosen[: 1 if teacher.actions == "skill" else None]) == set(recorded)


@pytest.mark.parametrize("scenario", ["standard", "atypical"])
def test_means_agree_with_the_long_run_reference(scenario):
    """A quick version of benchmarks/reference_means.py, judged by its own intervals."""
    means = pd.read_csv(shared("reference/skill-means.csv")).query("scenario == @scenario")
    means.index = [spec_of(*row) for row in zip(means["teacher"], means["parameter"], strict=True)]
    ours = teachenv.evaluate(list(means.index), scenario, runs=1500, students=2).summary("random")
    for metric in ("acp_l", "acp_r"):
        gaps = means[metric] - means.loc["random", metric]
        assert ((ours[metric] - means[metric]).abs() < 2 * ours[f"{metric}_ci"]).all()
        assert ((ours[f"{metric}_diff"] - gaps).abs() <= 2 * ours[f"{metric}_diff_ci"]).all()
