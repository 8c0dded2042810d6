"""Speed on one core, as a multiple of CartPole-v1's steps per second in the same run."""

import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np
from common import keep_to_one_core, print_markdown

import teachenv
from teachenv.evaluation.comparison import HEURISTICS

ID = "MultiSkillReview-v0"
WIDTH = 1024
EPISODES = 20


def rate(work: Callable[[], int]) -> float:
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


def stepping(env: gym.Env, actions: list[int]) -> Callable[[], int]:
    """Steps with resets, on actions chosen beforehand."""

    def work() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work


def single() -> Callable[[], int]:
    env = gym.make(ID)
    actions = []
    for episode in range(200):
        _, info = env.reset(seed=None if episode else 0)
        for _ in range(27):
            actions.append(int(env.action_space.sample(mask=info["action_mask"])))
            info = env.step(actions[-1])[-1]
    return stepping(env, actions)


def vector() -> Callable[[], int]:
    envs = gym.make_vec(ID, WIDTH)
    rng = np.random.default_rng(0)
    actions = []
    _, info = envs.reset(seed=0)
    for _ in range(EPISODES * 28 - 1):
        actions.append((info["action_mask"] * rng.random(info["action_mask"].shape)).argmax(axis=1))
        info = envs.step(actions[-1])[-1]

    def work() -> int:
        envs.reset(seed=0)
        for action in actions:
            envs.step(action)
        return EPISODES * 27 * WIDTH  # The steps that only reset are timed but not counted.

    return work


def protocol() -> int:
    """The heuristics of `teachenv evaluate`, with tuning. no-review counts for nothing."""
    results = teachenv.evaluate(HEURISTICS)
    record = results.record
    students = (len(HEURISTICS) - 1) * record["runs"] * record["students"]
    return 27 * (students + len(results.tuning) * record["tuning_runs"] * record["tuning_students"])


def reviews_of(preset: str) -> Callable[[], int]:
    """Random's reviews of a preset's students, which in a timed session are their trials."""

    def work() -> int:
        results = teachenv.evaluate(["random"], preset, runs=8, students=512)
        steps = results.runs.get("trials", results.scenario.steps)
        return int(8 * 512 * np.mean(steps))

    return work


def main() -> None:
    keep_to_one_core()
    teachenv.evaluate(HEURISTICS, runs=2, students=2, tuning_runs=2)  # Compiles.
    cart_pole = stepping(
        gym.make("CartPole-v1"), np.random.default_rng(0).integers(2, size=30_000).tolist()
    )
    rows = []
    for name, work, repeats in (
        ("full protocol, reviews", protocol, 9),
        ("the preset spaced, reviews", reviews_of("spaced"), 9),
        ("the preset session, trials", reviews_of("session"), 9),
        (f"vector environment, {WIDTH:,} wide", vector(), 61),
        ("single environment", single(), 61),
    ):
        pairs = [(rate(work), rate(cart_pole)) for _ in range(repeats)]
        ours, theirs = np.median(pairs, axis=0)
        low, ratio, high = np.quantile([own / other for own, other in pairs], [0.25, 0.5, 0.75])
        rows.append(
            {
                "": name,
                "per second": f"{ours:,.0f}",
                "CartPole": f"{theirs:,.0f}",
                "ratio": f"{ratio:.3g}x",
                "quartiles": f"{low:.3g} to {high:.3g}",
            }
        )
    print_markdown("Medians", rows)


if __name__ == "__main__":
    main()
