"""Users' trained models as teachers, and their own networks in `train`."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from support import SMALL

from teachenv import InputError, Policy, StudentModel, as_teacher, evaluate, train, training
from teachenv.cli import main

ID = "MultiSkillReview-v0"
QUICK = {"steps": 600, "validation_runs": 10, "hyper": {"round_steps": 120}}


class PowerLaw(StudentModel):
    """With one parameter, full and history observations have one shape."""

    name = "test-one-parameter"
    skill_parameters = {"decay": "uniform(0.3, 0.9)"}

    def recall(self, state, elapsed, parameters):
        return (1 + elapsed / 2 ** state[:, 0]) ** -parameters["decay"]

    def practise(self, state, elapsed, correct, parameters):
        return state + 1


def knowledge_of(teacher, scenario):
    return evaluate(teacher, scenario, runs=1, students=1).summary()["knowledge"].item()


@pytest.mark.parametrize("knowledge", ["history", "full"])
def test_a_model_remembers_what_it_knew_and_is_asked_where_it_cannot(tmp_path, knowledge):
    scenario = SMALL.replace(student=PowerLaw)
    model = PPO("MlpPolicy", gym.make(ID, scenario=scenario, knowledge=knowledge))
    model.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    assert knowledge_of(model, scenario) == knowledge_of(loaded, scenario) == knowledge
    loaded.observation_space = Box(-10, 10, model.observation_space.shape)
    with pytest.raises(InputError, match=r"as_teacher\(model, knowledge="):
        evaluate(loaded, scenario)
    assert knowledge_of(as_teacher(loaded, knowledge=knowledge), scenario) == knowledge


def test_a_model_with_a_bare_space_is_taken_where_only_one_environment_fits():
    model = PPO("MlpPolicy", gym.make(ID, scenario=SMALL, knowledge="history"))
    model.observation_space = Box(-10, 10, model.observation_space.shape)
    model.env = None
    assert knowledge_of(model, SMALL) == "history"


def plain(env):
    return env


WRAPPINGS = {
    "named": ("dict", plain, plain),
    "named, stacked": ("dict", plain, lambda envs: VecNormalize(VecFrameStack(envs, 2))),
    "stacked": ("flat", plain, lambda envs: VecFrameStack(envs, 3)),
    "normalised, stacked": ("events", plain, lambda envs: VecFrameStack(VecNormalize(envs), 3)),
    "stacked by Gymnasium": ("events", lambda env: FrameStackObservation(env, 3), plain),
    "with zeros": ("flat", lambda env: FrameStackObservation(env, 2, padding_type="zero"), plain),
    "flattened": ("events", lambda env: FlattenObservation(FrameStackObservation(env, 3)), plain),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_model_is_shown_as_a_teacher_what_its_environment_showed_it(wrapping):
    form, wrap, wrap_all = WRAPPINGS[wrapping]
    env = gym.make(ID, scenario=SMALL.replace(answers="drawn"), observations=form)
    envs = wrap_all(DummyVecEnv([lambda: wrap(env)]))
    shown = []

    class Watched(PPO):
        def predict(self, observation, *arguments, **named):
            shown.append(observation)
            return super().predict(observation, *arguments, **named)

    model = Watched("MultiInputPolicy" if form == "dict" else "MlpPolicy", envs, n_steps=64, seed=0)
    model.learn(1)
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
    policy = Policy(model, env)
    observation = envs.reset()
    for _ in range(2 * SMALL.steps):
        action = policy()
        np.testing.assert_equal(shown[-1], dict(observation) if form == "dict" else observation)
        observation = envs.step([action])[0]
    assert knowledge_of(model, SMALL) == ("history" if form == "events" else "full")


def test_a_model_loaded_without_its_normalisation_is_warned_of(tmp_path):
    envs = VecNormalize(DummyVecEnv([lambda: gym.make(ID, scenario=SMALL)]))
    PPO("MlpPolicy", envs, n_steps=64, n_epochs=1).learn(1).save(tmp_path / "model")
    with pytest.warns(UserWarning, match="trained behind VecNormalize"):
        assert evaluate(PPO.load(tmp_path / "model"), SMALL, runs=1, students=1).record["warnings"]
    whole = evaluate(PPO.load(tmp_path / "model", env=envs), SMALL, runs=1, students=1)
    assert "warnings" not in whole.record


def test_a_recurrent_model_carries_its_state():
    env = gym.make(ID, scenario=SMALL, actions="priority", observations="events")
    model = RecurrentPPO("MlpLstmPolicy", env, seed=0)
    state = None
    policy = Policy(model, env)
    observation, _ = env.reset(seed=0)
    for _ in range(SMALL.steps):
        action, state = model.predict(observation, state, deterministic=True)
        assert np.array_equal(np.argsort(policy(observation)), np.argsort(action))
        observation = env.step(action)[0]


class Tilted(torch.nn.Module):
    """Chooses among four skills with chances 0.1, 0.2, 0.3 and 0.4."""

    def forward(self, observation):
        return torch.arange(1.0, 5).log().expand(len(observation), -1)


class TiltedPredictor:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        chances = Tilted()(observation).softmax(dim=1)
        return (chances.argmax(1) if deterministic else chances.multinomial(1)[:, 0]).numpy(), None


def tilted_ppo(env):
    model = MaskablePPO("MlpPolicy", env)
    model.policy.action_net.weight.data[:] = 0
    model.policy.action_net.bias.data[:] = torch.arange(1.0, 5).log()
    return model


@pytest.mark.parametrize("make", [lambda env: Tilted(), lambda env: TiltedPredictor(), tilted_ppo])
def test_the_likeliest_action_or_a_sample(make):
    settings = {"scenario": {"cards": 4, "steps": 1}, "knowledge": "history"}
    model = make(gym.make("FlashcardReview-v0", **settings))
    envs = gym.make_vec("FlashcardReview-v0", 3000, **settings)
    envs.reset(seed=0)
    likeliest, drawn = (
        Policy(as_teacher(model, knowledge="history", sample=sample), envs)()
        for sample in (False, True)
    )
    assert set(likeliest) == {3}
    assert np.bincount(drawn) / 3000 == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.03)


@pytest.mark.parametrize(
    ("algorithm", "policy", "actions"),
    [
        (PPO, "MlpPolicy", "priority"),
        (MaskablePPO, "MlpPolicy", "subset"),
        (RecurrentPPO, "MlpLstmPolicy", "skill"),
        (DQN, "MlpPolicy", "skill"),
    ],
)
def test_samples_depend_on_neither_the_batch_nor_the_global_seed(algorithm, policy, actions):
    model = algorithm(policy, gym.make(ID, scenario=SMALL, actions=actions), seed=0)
    model.exploration_rate = 0.5
    before = torch.get_rng_state()
    teachers = {"drawn": as_teacher(model, sample=True), "likeliest": model}
    first, second = (evaluate(teachers, SMALL, runs=3, students=2, batch_size=n) for n in (1, 6))
    assert first.runs.equals(second.runs)
    assert first.summary()["acp_r"].nunique() == 2
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (lambda: torch.nn.Linear(3, 3), "say what it knows"),
        (lambda: as_teacher(Tilted()), "Nothing tells what this Tilted was shown"),
        (TiltedPredictor, "Nothing tells what this TiltedPredictor was shown"),
        (lambda: as_teacher(Tilted(), knowledge="full"), r"scores of shape \(1, 7\)"),
        (lambda: as_teacher(Tilted(), knowledge="some"), "full, history"),
        (lambda: as_teacher(3), "not a torch module"),
    ],
)
def test_what_cannot_be_known_is_asked_for(teacher, message):
    with pytest.raises(InputError, match=message):
        evaluate(teacher(), SMALL, runs=1, students=1)


NETWORK = """
import torch

class Mine(torch.nn.Module):
    observations = "dict"

    def __init__(self, observation_space, action_space):
        super().__init__()
        self.layer = torch.nn.Linear(observation_space["recall"].shape[0], action_space.n + 1)

    def forward(self, observation):
        outputs = self.layer(observation["recall"])
        return outputs[:, 1:], outputs[:, 0]
"""


@pytest.fixture
def mine():
    names = {"__name__": "mine"}
    exec(NETWORK, names)
    return names["Mine"]


@pytest.mark.parametrize("settings", [{}, {"knowledge": "history"}, {"algo": "dqn"}])
def test_an_own_network_trains_and_acts_as_it_would_alone(tmp_path, mine, settings):
    from safetensors.torch import load_file

    folder = train(tmp_path, SMALL, network=mine, **QUICK, **settings)
    knowledge = settings.get("knowledge", "full")
    env = gym.make(ID, scenario=SMALL, observations="dict", knowledge=knowledge)
    module = torch.nn.ModuleDict({"own": mine(env.observation_space, env.action_space)})
    module.load_state_dict(load_file(folder / "weights.safetensors"))
    teachers = [folder, as_teacher(module["own"], knowledge=knowledge)]
    summary = evaluate(teachers, SMALL, runs=5, students=2).summary()
    assert summary["acp_r"].nunique() == 1
    assert summary["infeasible"].sum() == 0


def test_a_folder_holds_no_code_so_its_network_is_given_again(tmp_path, monkeypatch, capsys, mine):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(NETWORK)
    flags = "--set skills=3 --steps 200 --hyper round_steps=60 --validation-runs 4 --quiet"
    assert main(["train", "--network", "mine.py:Mine", "--out", "run", *flags.split()]) == 0
    suggested = capsys.readouterr().out.splitlines()[-1].split()[1:]
    monkeypatch.setattr(training, "_registered", {})
    with pytest.raises(InputError, match=r"--network FILE\.py:Mine"):
        evaluate("run", "run")
    assert knowledge_of(as_teacher("run", network=mine), "run") == "full"
    assert main([*suggested, "--runs", "2", "--quiet"]) == 0


def test_a_network_that_breaks_the_contract_is_named_and_leaves_no_folder(tmp_path, mine):
    class NoValue(mine):
        def forward(self, observation):
            return super().forward(observation)[0]

    with pytest.raises(InputError, match=r"NoValue\.forward must return two tensors"):
        train(tmp_path / "out", SMALL, network=NoValue, **QUICK)
    assert not (tmp_path / "out").exists()
