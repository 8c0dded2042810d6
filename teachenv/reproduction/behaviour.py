"""This topic shows what teachers review, when, and how often the answer is right."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from teachenv.envs.policy import Policy
from teachenv.envs.vector import MultiSkillReviewVectorEnv
from teachenv.report.charts import Chart
from teachenv.report.styles import line_style
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.learned import EXACT, PER_COST
from teachenv.support.arrays import Flags, Floats

#: The weeks of the standard course that have a sitting, and the reviews in each.
WEEKS = np.arange(1, 10)
REVIEWS = 3
#: The skills that can be reviewed. The course's last skill comes too late for that.
SKILLS = WEEKS - 1
TEACHERS = {
    "standard": ["greedy-multi", PER_COST, "ppo", "dqn"],
    "atypical": ["greedy-multi", PER_COST, EXACT, "ppo-atypical", "ppo-item-atypical"],
}


class Watched(NamedTuple):
    """What one teacher did with a batch of students."""

    #: Whether each skill was on the item, as an array of (steps, students, skills).
    reviewed: Flags
    #: The chance of a right answer, as an array of (steps, students).
    chance: Floats


def parts(bench: Bench) -> Iterator[Part]:
    """Yield each scenario's chart of its teachers' habits."""
    for scenario, teachers in TEACHERS.items():
        watched = {teacher: _watch(teacher, scenario, bench.size(2000)) for teacher in teachers}
        yield _chart(scenario, watched)


def _watch(teacher: str, scenario: str, students: int) -> Watched:
    """Take students through the course with a teacher, and note what each review held."""
    envs = MultiSkillReviewVectorEnv(students, scenario=scenario, actions="item")
    policy = Policy(teacher, envs)
    envs.reset(seed=0)
    item_skills = envs.episodes.simulation.cohort.item_skills
    reviewed = []
    chances = []
    for _ in range(len(WEEKS) * REVIEWS):
        info = envs.step(policy())[-1]
        skills = item_skills[np.arange(students), info["item"]]
        reviewed.append((skills[..., None] == SKILLS).any(axis=1))
        chances.append(info["p_correct"])
    return Watched(np.array(reviewed), np.array(chances))


def _chart(scenario: str, watched: dict[str, Watched]) -> Chart:
    """Chart each teacher's reviews by week and skill, above three panels that compare them."""

    def draw(figure: Figure) -> None:
        upper, lower = figure.subfigures(2, squeeze=False)[:, 0]
        top = upper.subplots(1, len(watched))
        sizes, chances, totals = lower.subplots(1, 3)
        for axes, (teacher, (reviewed, chance)) in zip(top, watched.items(), strict=True):
            style = line_style(teacher)
            by_week = reviewed.mean(axis=1).reshape(len(WEEKS), REVIEWS, -1).sum(axis=1)
            image = axes.pcolormesh(WEEKS, SKILLS, by_week.T, cmap="Blues", vmin=0, vmax=REVIEWS)
            axes.set(title=teacher, xlabel="week", ylabel="skill", xticks=WEEKS)
            sizes.plot(WEEKS, by_week.sum(axis=1) / REVIEWS, **style)
            chances.plot(WEEKS, chance.reshape(len(WEEKS), -1).mean(axis=1), label=teacher, **style)
            totals.plot(by_week.sum(axis=0), **style)
        upper.colorbar(image, ax=top, label="reviews of the skill in the week")
        sizes.set(xlabel="week", ylabel="skills on the item", xticks=WEEKS)
        chances.set(xlabel="week", ylabel="chance of success", ylim=(0, 1.02), xticks=WEEKS)
        totals.set(xlabel="skill", ylabel="reviews in the whole course", ylim=0)
        lower.legend(*chances.get_legend_handles_labels(), loc="outside lower center", ncols=5)

    title = f"Reviews by week and skill in {scenario}"
    return Chart(f"behaviour-{scenario}", title, "Means over the students.", draw, (9.5, 5))
