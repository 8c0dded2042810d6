"""docs/results/what-teachers-learn.md: what teachers review, when, and how often it is right."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from teachenv.envs.policy import Policy
from teachenv.envs.vector import MultiSkillReviewVectorEnv
from teachenv.report.charts import Chart
from teachenv.report.styles import line_style
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.learned import BASELINES, EXACT, PER_COST
from teachenv.simulation.view import View
from teachenv.support.arrays import Flags, Floats
from teachenv.teachers.protocol import Teacher

WEEKS = np.arange(1, 10)
REVIEWS = 3
TEACHERS = {
    "standard": ["greedy-multi", PER_COST, "ppo", "dqn"],
    "atypical": ["greedy-multi", PER_COST, EXACT, "ppo-atypical", "ppo-item-atypical"],
}


class AssumeAWin(Teacher):
    knowledge = "full"

    def act(self, view: View) -> Floats:
        return view.model.gain(correct=True)


class Watched(NamedTuple):
    reviewed: Flags  # (steps, B, K), without the last skill, which comes too late for a review
    chance: Floats  # (steps, B) of success


def parts(bench: Bench) -> Iterator[Part]:
    leads = []
    for scenario, teachers in TEACHERS.items():
        watched = {teacher: _watch(teacher, scenario, bench.size(2000)) for teacher in teachers}
        yield _chart(scenario, watched)
        rows = [{"teacher": Code(teacher)} | _habits(*seen) for teacher, seen in watched.items()]
        yield Table(f"behaviour-{scenario}", f"Habits in {scenario}", rows)
        (results,) = bench.run(bench.plan([*BASELINES, AssumeAWin], scenario, 2000, 2))
        leads.append(
            {"scenario": Code(scenario)}
            | {
                f"minus {name}": interval(results.summary(name).iloc[-1], "acp_r_diff")
                for name in BASELINES
            }
        )
    yield Table("assume-a-win", "ACP_R when skills are ranked by their gain after a win", leads)


def _watch(teacher: str, scenario: str, students: int) -> Watched:
    envs = MultiSkillReviewVectorEnv(students, scenario=scenario, actions="item")
    policy = Policy(teacher, envs)
    envs.reset(seed=0)
    infos = [envs.step(policy())[-1] for _ in range(len(WEEKS) * REVIEWS)]
    item_skills = envs.episodes.simulation.cohort.item_skills
    skills = np.array([item_skills[np.arange(students), info["item"]] for info in infos])
    reviewed = (skills[..., None] == np.arange(len(WEEKS))).any(axis=2)
    return Watched(reviewed, np.array([info["p_correct"] for info in infos]))


def _habits(reviewed: Flags, chance: Floats) -> dict[str, Any]:
    totals = reviewed.sum(axis=0).mean(axis=0)
    return {
        "skills on an item": f"{reviewed.sum(axis=2).mean():.2f}",
        "mean chance of success": f"{chance.mean():.2f}",
        "answers wrong": f"{(chance <= 0.5).mean():.0%}",
        "reviews of skill 0": f"{totals[0]:.1f}",
        "reviews of skill 8": f"{totals[8]:.1f}",
    }


def _chart(scenario: str, watched: dict[str, Watched]) -> Chart:
    def draw(figure: Figure) -> None:
        upper, lower = figure.subfigures(2, squeeze=False)[:, 0]
        top = upper.subplots(1, len(watched))
        sizes, chances, totals = lower.subplots(1, 3)
        for axes, (teacher, (reviewed, chance)) in zip(top, watched.items(), strict=True):
            style = line_style(teacher)
            by_week = reviewed.mean(axis=1).reshape(len(WEEKS), REVIEWS, -1).sum(axis=1)
            image = axes.pcolormesh(WEEKS, WEEKS - 1, by_week.T, cmap="Blues", vmin=0, vmax=REVIEWS)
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
