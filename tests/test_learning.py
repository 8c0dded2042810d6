"""The parts of our PPO and DQN, each against a reference, and training on the outlook."""

import json

import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.buffers import RolloutBuffer
from support import SMALL

from teachenv import InputError, Scenario, evaluate, train
from teachenv.scenarios import recipes
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name
from teachenv.training import TrainingSettings
from teachenv_agents.dqn import DqnTrainer
from teachenv_agents.hyperparameters import hyperparameters_for
from teachenv_agents.luck import Stakes
from teachenv_agents.networks import Geometry
from teachenv_agents.ppo import PpoTrainer
from teachenv_agents.rollouts import play
from teachenv_agents.soap import Soap
from teachenv_agents.training import Training

SESSION = Scenario.load("session", cards=4, session_seconds=40)
DIAGNOSIS = Scenario.load(BY_ID["teachenv/Diagnosis-v0"].scenario)


def trainer_on(scenario, round_steps=200, **settings):
    settings = TrainingSettings(actions="skill", hyper={"round_steps": round_steps}, **settings)
    kind = PpoTrainer if settings.algo == "ppo" else DqnTrainer
    return kind(settings, hyperparameters_for(settings), [scenario], "cpu")


def test_advantages_equal_sb3s_on_episodes_of_differing_lengths():
    trainer = trainer_on(SESSION)
    env = trainer.envs[0]
    rollout = play(trainer.models[0].policy, env)
    ends = np.flatnonzero(rollout.is_last)
    lengths = np.diff(ends, prepend=-1)
    history = env.episodes.simulation.history
    assert lengths.tolist() == [len(history.reviews_of(row)) for row in range(env.num_envs)]
    assert len(set(lengths)) > 1
    steps = torch.arange(len(rollout.actions))
    assert rollout.seen_at(steps)[:, env.episodes.layout.mask_part][steps, rollout.actions].all()

    buffer = RolloutBuffer(len(steps), Discrete(1), Discrete(1), "cpu", gae_lambda=0.8, gamma=0.9)
    buffer.rewards[:, 0] = rollout.rewards
    buffer.values[:, 0] = rollout.values
    buffer.episode_starts[ends[:-1] + 1] = 1
    buffer.compute_returns_and_advantage(torch.zeros(1), np.ones(1, bool))
    ours = rollout.discounted_sums(rollout.td_errors(0.9), 0.9 * 0.8)
    np.testing.assert_allclose(ours, buffer.advantages[:, 0], atol=1e-5)


def test_dqn_ends_each_episode_when_its_own_session_does():
    trainer = trainer_on(SESSION, algo="dqn")
    trainer.train_round()
    buffer = trainer.models[0].replay_buffer
    history = trainer.envs[0].episodes.simulation.history
    lengths = [len(history.reviews_of(row)) for row in range(buffer.n_envs)]
    assert (buffer.dones.argmax(axis=0) + 1).tolist() == lengths


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.parametrize("observations", ["flat", "outlook"])
def test_a_timed_session_can_be_trained_on(tmp_path, algo, observations):
    hyper = {"round_steps": 100, "width": 4}
    settings = {"algo": algo, "knowledge": "history", "observations": observations}
    train(tmp_path, SESSION, steps=200, validation_runs=2, hyper=hyper, **settings)
    row = evaluate(tmp_path, SESSION, runs=2, students=2).summary().iloc[0]
    assert row["infeasible"] == 0
    assert row["final_recall"] > 0


@pytest.mark.parametrize(("scenario", "kinds"), [(DIAGNOSIS, 1), (SESSION, 2)])
def test_luck_averages_zero_and_taking_it_out_removes_noise_from_later_rounds(scenario, kinds):
    trainer = trainer_on(scenario, 3000, knowledge="history", observations="outlook")
    for _ in range(2):
        rollout = play(trainer.models[0].policy, trainer.envs[0])
        errors = rollout.td_errors(1)
        explained = trainer.trained["stakes"](errors, rollout.asked, rollout.luck)
    spread, mean = torch.std_mean(rollout.luck, dim=0)
    assert (spread > 0).sum() == kinds
    assert (mean.abs() <= 4 * spread / 3000**0.5).all()
    assert (errors - explained).var() < 0.75 * errors.var()


def test_the_stakes_recover_what_luck_is_worth_and_leave_the_rest():
    layout = trainer_on(SESSION).envs[0].episodes.layout
    stakes = Stakes([SESSION], layout)
    torch.manual_seed(0)
    asked = torch.randn(20_000, len(layout.course_features) + len(layout.skill_features))
    luck = torch.randn(len(asked), 2)
    due_to_luck = luck[:, 0] * (1 + asked[:, 3] ** 2) - 2 * luck[:, 1] * asked[:, 0]
    errors = due_to_luck + asked[:, 1]
    assert not stakes(errors, asked, luck).any()
    assert (stakes(errors, asked, luck) - due_to_luck).std() < 0.1


def test_an_answer_that_is_not_drawn_has_no_luck():
    trainer = trainer_on(SMALL.replace(answers=Scenario().settings["answers"]))
    assert not play(trainer.models[0].policy, trainer.envs[0]).luck.any()


def test_the_networks_inputs_are_standardised_before_training():
    trainer = trainer_on(DIAGNOSIS, 3000, knowledge="history", observations="outlook")
    env = trainer.envs[0]
    assert env.episode == 0
    inputs = trainer.network.inputs(torch.from_numpy(env.sample()), Geometry(env.episodes.layout))
    spread, mean = torch.std_mean(trainer.network.standardiser(inputs), dim=0)
    assert mean.abs().max() < 0.2
    assert spread[inputs.std(dim=0) > 0.03].tolist() == pytest.approx(
        [1] * int((inputs.std(dim=0) > 0.03).sum()), abs=0.2
    )


@pytest.mark.parametrize("mix_only", [True, False])
def test_a_network_that_trains_on_smaller_courses_ignores_the_size_of_a_sitting(mix_only):
    trainer = trainer_on(SESSION, observations="outlook", mix_only=mix_only)
    layout = trainer.envs[0].episodes.layout
    seen = torch.from_numpy(trainer.envs[0].reset())
    scores, _ = trainer.network(seen, Geometry(layout))
    for name in ("reviews_today", "reviews_left_today", "progress"):
        changed = seen.clone()
        changed[:, layout.places[name]] += 2
        is_same = torch.equal(trainer.network(changed, Geometry(layout))[0], scores)
        assert is_same == (mix_only and name != "progress")


def fitted(make_optimizer, shape, inputs, targets):
    """Return the weights and the loss after 150 steps of least squares."""
    weights = torch.zeros(shape, requires_grad=True)
    optimizer = make_optimizer([weights])
    for step in range(150):
        optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 150)
        optimizer.zero_grad()
        loss = (inputs @ weights - targets).square().mean()
        loss.backward()
        optimizer.step()
    return weights.detach(), loss.item()


def test_soap_is_adam_on_a_vector_and_far_faster_on_correlated_inputs():
    def adam(weights):
        return torch.optim.Adam(weights, betas=(0.9, 0.99))

    draw = torch.Generator().manual_seed(0)
    inputs = torch.randn(200, 1, generator=draw) + 0.05 * torch.randn(200, 8, generator=draw)
    targets = inputs @ torch.randn(8, 8, generator=draw)
    ours, theirs = (fitted(make, (8,), inputs, targets[:, 0])[0] for make in (Soap, adam))
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
    ours, theirs = (fitted(make, (8, 8), inputs, targets)[1] for make in (Soap, adam))
    assert ours < theirs / 10


def test_every_task_has_a_recipe():
    assert list(recipes.RECIPES) == list(map(short_name, TASKS))


def test_a_training_goes_on_after_its_tasks_recipe_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(Training, "run", lambda *_, **__: None)
    train(tmp_path, task="Timing", hyper={"width": 8})
    planned = (tmp_path / "teacher.json").read_text()
    assert json.loads(planned)["settings"]["observations"] == "outlook"
    changed = recipes.RECIPES["Timing"]._replace(observations="flat", steps={"ppo": 5})
    monkeypatch.setitem(recipes.RECIPES, "Timing", changed)
    train(tmp_path, task="Timing", hyper={"width": 8}, resume=True)
    assert (tmp_path / "teacher.json").read_text() == planned
    with pytest.raises(InputError, match="was started with hyper"):
        train(tmp_path, task="Timing", hyper={"width": 9}, resume=True)


def test_a_users_network_names_its_observations(tmp_path):
    class ByQuota(torch.nn.Module):
        observations = "outlook-dict"

        def __init__(self, observation_space, action_space):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(()))

        def forward(self, observation):
            scores = self.weight * observation["quota"]
            return scores, scores.sum(dim=1)

    settings = {"actions": "skill", "network": ByQuota, "steps": 100, "validation_runs": 2}
    train(tmp_path / "good", DIAGNOSIS, hyper={"round_steps": 100}, **settings)
    assert evaluate(tmp_path / "good", DIAGNOSIS, runs=2, students=1).runs["infeasible"].sum() == 0
    with pytest.raises(InputError, match="takes outlook-dict"):
        train(tmp_path / "bad", DIAGNOSIS, observations="flat", **settings)
