"""What holds for every registered environment, kind of student and teacher."""

import pickle
from importlib.metadata import entry_points

import gymnasium as gym
import numpy as np
import pytest
from support import KNOWLEDGE, SMALL, SMALL_DECK, play_randomly

from teachenv import InputError, Policy, Scenario, evaluate
from teachenv.scenarios import student_kinds
from teachenv_agents.shipped import FOLDER

SCENARIOS = {"MultiSkillReview-v0": SMALL, "FlashcardReview-v0": SMALL_DECK}
KINDS = [kind for kind in student_kinds.names() if not kind.startswith("test-")]
#: Those that were trained on a task share all their code with the other shipped teachers.
RELEASED = ("timing", "diagnosis", "pacing", "large-course", "unknown-student")
OF_TASKS = {f"ppo-{task}" for task in RELEASED} | {path.name for path in FOLDER.glob("*-v2")}
TEACHERS = [p.name for p in entry_points(group="teachenv.teachers") if p.name not in OF_TASKS]
OPTIONS = {"extra_skill_cost": 0.5, "wrong_answer_cost": 0.3, "spillover": 0.5, "miss_rate": 0.2}

pytestmark = [
    pytest.mark.parametrize("id", SCENARIOS),
    pytest.mark.parametrize("kind", KINDS),
    pytest.mark.parametrize("options", [{}, OPTIONS], ids=["plain", "options"]),
]


@pytest.fixture
def scenario(id, kind, options):
    return SCENARIOS[id].replace(student=kind, answers="drawn", **options)


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
def test_environment(id, scenario, knowledge, tmp_path):
    scenario.save(tmp_path / "scenario.toml")
    assert Scenario.load(tmp_path) == scenario
    env = gym.make(id, scenario=scenario, knowledge=knowledge, render_mode="ansi")
    observations, rewards, infos = play_randomly(env)
    assert all(map(env.observation_space.contains, observations))
    assert scenario.objective in env.render()

    absent = gym.make(id, scenario=scenario.replace(miss_rate=1))
    unreviewed = play_randomly(absent)[2][-1][scenario.objective]
    assert sum(rewards) == pytest.approx(infos[-1][scenario.objective] - unreviewed, abs=1e-12)

    envs = gym.make_vec(id, 3, scenario=scenario, knowledge=knowledge)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    env.reset(seed=2)
    for _ in range(scenario.steps):
        env = pickle.loads(pickle.dumps(env))
        actions = envs.action_space.sample()
        rows, row_rewards, *_ = envs.step(actions)
        observation, reward, *_ = env.step(actions[2])
        assert np.array_equal(rows[2], observation)
        assert row_rewards[2] == reward


def may_refuse(teacher, scenario, options):
    if teacher == "planner":
        return options
    if teacher == "optimal":
        return not scenario.is_deck or scenario.student != "hlr" or options
    if teacher.startswith(("ppo", "dqn")) and teacher not in ("ppo-history", "ppo-robust"):
        return scenario.student != ("hlr" if "flashcards" in teacher else "das3h")
    return False


def test_teachers(id, scenario, options):
    able = [teacher for teacher in TEACHERS if not may_refuse(teacher, scenario, options)]
    for teacher in set(TEACHERS) - set(able):
        with pytest.raises(InputError, match=teacher):
            evaluate(teacher, scenario)
    env = gym.make(id, scenario=scenario, actions="item")
    untuned = {"mu-back": "mu=1", "threshold": "theta=0.5", "threshold-multi": "theta=0.5"}
    untuned |= dict.fromkeys(("pimsleur", "leitner", "sm2"), "unit=2") | {"planner": "budget=6"}
    untuned["fsrs"] = "retention=0.9"
    specs = [f"{teacher}:{untuned[teacher]}" if teacher in untuned else teacher for teacher in able]
    policies = {spec: Policy(spec, env) for spec in specs if spec != "no-review"}
    _, info = env.reset(seed=0)
    for _ in range(scenario.steps):
        for teacher, policy in policies.items():
            assert info["action_mask"][policy()] or not info["action_mask"].any(), teacher
        info = env.step(policies["random"]())[-1]

    together, apart = (
        evaluate(specs, scenario, runs=2, students=2, batch_size=n).runs for n in (4, 1)
    )
    assert together.equals(apart)
    assert together["infeasible"].sum() == 0
    assert together[scenario.objective].between(0, 1).all()
