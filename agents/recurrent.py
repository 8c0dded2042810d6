"""The benchmark's recurrent agent is sb3-contrib's RecurrentPPO, shown only the latest event."""

from typing import Any

import gymnasium
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from teachenv import as_teacher

from .tensors import one_thread

_ENVIRONMENTS = 32


def trained(id: str, steps: int, seed: int) -> Any:
    """Train for that many `steps` on the task with this `id`, and return the model as a teacher.

    RecurrentPPO takes no masks, so it suits only tasks in which every skill is always feasible.
    """
    envs = DummyVecEnv([lambda: gymnasium.make(id, observations="events")] * _ENVIRONMENTS)
    episode_steps = envs.get_attr("scenario", 0)[0].steps
    model = RecurrentPPO(
        "MlpLstmPolicy",
        VecNormalize(envs, norm_obs=False, gamma=1),
        learning_rate=3e-3,
        n_steps=episode_steps,
        batch_size=episode_steps * _ENVIRONMENTS // 2,
        n_epochs=4,
        gamma=1,
        ent_coef=0.003,
        policy_kwargs={"lstm_hidden_size": 64},
        seed=seed,
        device="cpu",
    )
    with one_thread():
        model.learn(steps)
    return as_teacher(model, knowledge="history", observations="events")
