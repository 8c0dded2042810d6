import json
import shutil
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from support import ACTIONS, KNOWLEDGE, SMALL, play
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from teachenv import InputError, Policy, Scenario, evaluate, train
from teachenv.training import TrainingSettings
from teachenv_agents.dqn import DqnTrainer
from teachenv_agents.hyperparameters import hyperparameters_for
from teachenv_agents.networks import MASKED
from teachenv_agents.ppo import PpoTrainer
from teachenv_agents.trainer import Trainer

ID = "MultiSkillReview-v0"
QUICK = {"steps": 600, "validation_runs": 10, "hyper": {"round_steps": 120, "width": 8}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train(tmp_path_factory.mktemp("teacher"), SMALL, **QUICK)


@pytest.fixture
def copied(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def curve(folder):
    return pd.read_csv(folder / "curves.csv").drop(columns="cpu_seconds")


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize("actions", ACTIONS)
def test_stock_algorithms_train_unmodified_and_can_be_evaluated(actions, knowledge):
    env = gym.make(ID, actions=actions, knowledge=knowledge)
    small = {"n_steps": 32, "batch_size": 32, "n_epochs": 1}
    models = [PPO("MlpPolicy", env, **small)]
    if actions != "priority":
        models += [
            MaskablePPO("MlpPolicy", env, **small),
            DQN("MlpPolicy", env, buffer_size=99, learning_starts=8),
        ]
    for model in models:
        before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).clone()
        model.learn(32)
        assert not torch.equal(
            before, torch.nn.utils.parameters_to_vector(model.policy.parameters())
        )
    summary = evaluate(models, runs=2, students=2).summary()
    assert set(zip(summary["actions"], summary["knowledge"], strict=True)) == {(actions, knowledge)}
    assert actions == "priority" or summary.loc["MaskablePPO", "infeasible"] == 0


def test_a_stock_model_chooses_as_a_teacher_what_it_chooses_in_the_environment():
    envs = VecNormalize(make_vec_env(ID, 2, seed=0, env_kwargs={"scenario": SMALL}))
    model = MaskablePPO("MlpPolicy", envs, n_steps=32, seed=0).learn(64)
    env = gym.make(ID, scenario=SMALL)
    policy = Policy(model, env)

    def choose(observation, info):
        normalized = envs.normalize_obs(observation)
        action = model.predict(normalized, deterministic=True, action_masks=info["action_mask"])[0]
        assert policy() == action
        return action

    assert len(play(env, choose)[1]) == 6
    with pytest.raises(InputError, match="fit no environment of this scenario"):
        evaluate([model], "standard")


def test_ppo_learns_to_beat_the_best_heuristic(tmp_path):
    scenario = Scenario.load("atypical", skills=4)
    settings = {"steps": 20_000, "validation_runs": 50, "hyper": {"round_steps": 2000}}
    out = train(tmp_path, scenario, actions="item", **settings)
    row = evaluate(["greedy-multi", out], scenario, runs=300, students=1).summary().iloc[1]
    assert row["acp_r_diff"] - row["acp_r_diff_ci"] > 0.02


@pytest.mark.parametrize(
    "settings",
    [
        {"actions": "skill", "knowledge": "history"},
        {"actions": "priority"},
        {"actions": "priority", "network": "mlp", "knowledge": "history"},
        {"algo": "dqn", "actions": "item", "knowledge": "history"},
        {"algo": "dqn", "network": "mlp"},
    ],
)
def test_each_variant_trains_and_reviews_only_what_is_feasible(tmp_path, settings):
    results = evaluate(train(tmp_path, SMALL, **QUICK, **settings), SMALL, runs=5, students=2)
    row = results.summary().iloc[0]
    assert row["knowledge"] == settings.get("knowledge", "full")
    assert row["actions"] == settings.get("actions", "subset")
    assert (results.schedule["item"] >= 0).all()
    if row["actions"] != "priority":
        assert row["infeasible"] == 0
        return
    # Any priorities are feasible. What can go wrong is that the network's are not those followed.
    env = gym.make(ID, scenario=SMALL, actions="priority")
    policy = Policy(tmp_path, env)
    observation, _ = env.reset(seed=0)
    favourites = set()
    for _ in range(SMALL.steps):
        priority = policy(observation)
        favourite = np.where(env.action_masks(), priority, -np.inf).argmax()
        observation, *_, info = env.step(priority)
        assert favourite in env.episodes.simulation.cohort.item_skills[0, info["item"]]
        favourites.add(favourite)
    assert len(favourites) > 1


@pytest.mark.parametrize("changes", [{"skills": 1}, {"reviews_per_week": 0}])
def test_training_works_with_no_reviews(tmp_path, changes):
    assert (curve(train(tmp_path, SMALL.replace(**changes), **QUICK))["lead"] == 0).all()


@pytest.mark.parametrize(("algo", "trainer_class"), [("ppo", PpoTrainer), ("dqn", DqnTrainer)])
def test_training_takes_only_feasible_actions_on_fresh_curricula(algo, trainer_class):
    settings = TrainingSettings(algo=algo, steps=600, hyper=QUICK["hyper"])
    trainer = trainer_class(settings, hyperparameters_for(settings), [SMALL], "cpu")
    episodes = trainer.envs[0].episodes
    abilities = []
    step = episodes.step

    def watched_step(actions):
        assert episodes.mask()[np.arange(len(actions)), actions].all()
        abilities.extend(episodes.simulation.cohort.truth.ability)
        return step(actions)

    episodes.step = watched_step
    for _ in range(trainer.rounds):
        trainer.train_round()
    assert len(set(abilities)) == 600 / SMALL.steps
    if algo == "dqn":
        observation = torch.from_numpy(trainer.envs[0].reset())
        targets = trainer.models[0].q_net_target(observation)
        assert np.array_equal(targets > MASKED / 2, episodes.mask())


def test_the_folder_holds_the_best_checkpoint_and_its_curves(folder):
    names = {path.name for path in folder.iterdir()}
    assert names == {
        "teacher.json",
        "weights.safetensors",
        "scenario.toml",
        "curves.csv",
        "tensorboard",
    }
    outcome = json.loads((folder / "teacher.json").read_text())["outcome"]
    rows = curve(folder)
    assert outcome["best_steps"] == rows["steps"][rows["lead"].idxmax()]
    events = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("validation/lead")
    assert [event.value for event in events] == pytest.approx(rows["lead"].tolist())
    from teachenv_agents.teacher import TrainedTeacher
    from teachenv_agents.validation import Validation

    assert Validation([SMALL], 10, 0).measure(TrainedTeacher(folder))["lead"] == rows["lead"].max()


@pytest.mark.parametrize("skills", [2, 9])
def test_the_shared_network_runs_on_other_courses_in_any_batch(folder, skills):
    scenario = Scenario(skills=skills, reviews_per_week=1)
    first, second = (
        evaluate(folder, scenario, runs=6, students=3, **how).runs
        for how in ({}, {"batch_size": 1, "jobs": 1 + (skills == 9)})
    )
    assert first.equals(second)
    assert first["infeasible"].sum() == 0


@pytest.mark.parametrize("observations", ["flat", "outlook"])
@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_an_interrupted_mixture_resumes_to_the_same_weights(
    tmp_path, monkeypatch, algo, observations
):
    hyper = QUICK["hyper"] | ({"buffer_rounds": 2, "batch_size": 16} if algo == "dqn" else {})
    settings = QUICK | {"algo": algo, "steps": 2000, "mix": [{"skills": 3}], "hyper": hyper}
    settings |= {"knowledge": "history", "observations": observations}
    scenario = SMALL.replace(student="spaced", answers="drawn")
    whole = train(tmp_path / "whole", scenario, **settings)
    train_round = Trainer.train_round
    stops = [1, 2, 9]

    def interrupted_round(trainer):
        statistics = train_round(trainer)
        if stops and trainer.rounds_done == stops[0]:
            stops.pop(0)
            raise KeyboardInterrupt
        return statistics

    monkeypatch.setattr(Trainer, "train_round", interrupted_round)
    while stops:
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "cut", scenario, **settings, resume=True)
    resumed = train(tmp_path / "cut", resume=True)
    assert weights(resumed) == weights(whole)
    assert curve(resumed).equals(curve(whole))


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_killed_process_resumes_to_the_same_weights(tmp_path, algo):
    SMALL.save(tmp_path / "scenario.toml")
    cut = tmp_path / "cut"
    flags = f"--algo {algo} --steps 2400 --validation-runs 10 --hyper round_steps=120 width=8"
    command = [sys.executable, "-m", "teachenv", "train", *flags.split(), "--quiet"]
    with subprocess.Popen([*command, "--scenario", tmp_path, "--out", cut]) as process:
        while not (cut / "curves.csv").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert (cut / "checkpoint.safetensors").exists()
    whole = train(tmp_path / "whole", SMALL, **QUICK | {"steps": 2400}, algo=algo)
    assert weights(train(cut, resume=True)) == weights(whole)
    assert curve(cut).equals(curve(whole))


def test_a_finished_training_is_never_changed(copied):
    before = weights(copied)
    with pytest.raises(InputError, match="nothing is overwritten"):
        train(copied, SMALL, **QUICK)
    for changes, message in (
        ({"steps": 900}, "steps 600"),
        ({"scenario": "atypical"}, "another scenario"),
    ):
        with pytest.raises(InputError, match=message):
            train(copied, resume=True, **changes)
    assert weights(train(copied, resume=True)) == before


def test_several_seeds_are_reported_with_their_spread(folder, tmp_path):
    out = train(tmp_path, SMALL, seed=[0, 1, 2], **QUICK)
    assert weights(out / "seed-0") == weights(folder) != weights(out / "seed-1")
    results = evaluate(["greedy-multi", out], SMALL, runs=20, students=2)
    leads = results.summary()["acp_r_diff"].iloc[1:]
    assert list(leads.index) == [f"{out}/seed-{seed}" for seed in range(3)]
    row = results.training_seeds().loc[str(out)]
    assert (row["seeds"], row["diff"], row["seed_sd"]) == pytest.approx(
        (3, leads.mean(), leads.std())
    )


@pytest.mark.parametrize("name", ["weights.safetensors", "teacher.json"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_teacher_is_refused_by_name(copied, name, kept):
    content = (copied / name).read_bytes()
    (copied / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=f"copy/{name}"):
        evaluate(copied, SMALL)


def test_nan_weights_and_newer_formats_are_refused(copied):
    tensors = load_file(copied / "weights.safetensors")
    save_file(tensors | {"out.bias": torch.full((3,), torch.nan)}, copied / "weights.safetensors")
    with pytest.raises(InputError, match="NaN"):
        evaluate(copied, SMALL)
    (copied / "teacher.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="upgrade teachenv"):
        evaluate(copied, SMALL)


def test_a_pickle_in_place_of_weights_is_not_run(copied, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save(Trap(), copied / "weights.safetensors")
    with pytest.raises(InputError, match="damaged"):
        evaluate(copied, SMALL)
    assert not (tmp_path / "ran").exists()


def test_a_teacher_built_for_other_spaces_is_refused_by_name(folder, tmp_path):
    with pytest.raises(InputError, match=f"{folder} was built for other skill features"):
        evaluate(folder, SMALL.replace(windows=[1, 7]))
    with pytest.raises(InputError, match=f"{tmp_path} was built for other skills"):
        evaluate(train(tmp_path, SMALL, network="mlp", **QUICK), "standard")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algo": "dqn", "actions": "priority"}, "discrete actions"),
        ({"algo": "sac"}, "ppo, dqn"),
        ({"device": "abacus"}, "Try cpu"),
        ({"hyper": {"entrpy": 0}}, "Did you mean 'entropy'"),
        ({"mix": [{"skills": 5}], "network": "mlp"}, "shared network"),
        ({"scenario": Scenario(skills=200)}, "too many to list"),
        ({"seed": [1, 1]}, "each once"),
        ({"steps": 0}, "steps must be"),
    ],
)
def test_bad_requests_leave_no_folder(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()
