"""This topic draws the README's picture, and one of each review environment."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gymnasium

from teachenv.envs.policy import Policy
from teachenv.report.charts import DPI, Chart
from teachenv.report.comparison_charts import over_time
from teachenv.reproduction.bench import Bench, Part
from teachenv.support.arrays import Array

#: The teachers in the README's picture.
_PICTURED = ["ppo", "greedy-per-cost", "random", "no-review"]


def parts(bench: Bench) -> Iterator[Part]:
    (results,) = bench.run(bench.plan(_PICTURED, "standard", 2000))
    yield replace(over_time(results, "acp"), name="headline", size=(5.5, 2.0))
    yield _picture("MultiSkillReview-v0", "greedy-multi")
    yield _picture("FlashcardReview-v0", "greedy")


def rendered_chart(name: str, teacher: str, frame: Array) -> Chart:
    """Make a chart, pixel for pixel, of a frame from two thirds of the way through an episode."""
    caption = f"Two thirds of the way through an episode of {teacher}."
    height, width, _ = frame.shape
    size = (width / DPI, height / DPI)
    return Chart(name, name, caption, lambda figure: figure.figimage(frame), size)


def _picture(name: str, teacher: str) -> Chart:
    env: Any = gymnasium.make(name, render_mode="rgb_array")
    policy = Policy(teacher, env)
    env.reset(seed=0)
    for _ in range(2 * env.unwrapped.scenario.steps // 3):
        env.step(policy())
    return rendered_chart(name, teacher, env.render())
