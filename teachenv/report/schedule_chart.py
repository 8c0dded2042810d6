"""This figure shows what several teachers gave the same student."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teachenv.evaluation.results import Results
from teachenv.report.charts import RIGHT, WRONG, Chart, add_legend, label
from teachenv.report.scenario_charts import mark_skills
from teachenv.scenarios.scenario import Scenario
from teachenv.support.arrays import Floats

_MOST_TEACHERS = 4
_MOST_STEPS = 120
_MOST_TICKS = 12


def one_schedule(results: Results) -> Chart:
    """Draw the first student's reviews under the baseline, and under the best other teachers."""
    scenario = results.scenario
    baseline = results.record["baseline"]
    ranked = results.summary()[scenario.objective].sort_values(ascending=False, kind="stable")
    teachers = [baseline, *ranked.index.drop(baseline)][:_MOST_TEACHERS]
    days = scenario.calendar.review_days[:_MOST_STEPS]
    reviews = results.schedule[results.schedule["step"] < len(days)]
    open_skills = np.flatnonzero(scenario.calendar.introduction_days <= days[-1])

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(teachers), sharex=True, squeeze=False)[:, 0]
        for axes, teacher in zip(panels, teachers, strict=True):
            _plot_reviews(axes, reviews[reviews["teacher"] == teacher], scenario)
            _shade_coming_skills(axes, days, scenario)
            axes.set_title(label(teacher), loc="left")
            axes.set(ylim=(-0.7, open_skills.max(initial=0) + 0.7), xlim=(-0.7, len(days) - 0.3))
        if scenario.sessions:
            panels[-1].set_xlabel("trials in order")
        else:
            _mark_sittings(panels[-1], days)
        add_legend(figure, panels[0])

    caption = (
        "The first student of the first run, with the baseline and the best of the others. "
        f"Each review is a column, with a mark for each {scenario.protocol.unit} on it."
    )
    if (results.schedule["step"] >= len(days)).any():
        caption += f" Only the first {len(days)} are shown."
    height = 0.5 + len(teachers) * (0.5 + 0.125 * min(scenario.skills, 20))
    return Chart("schedule", "One student's schedule", caption, draw, (6.5, height))


def _mark_sittings(axes: Axes, days: Floats) -> None:
    firsts = np.flatnonzero(np.diff(days, prepend=-1))
    firsts = firsts[:: math.ceil(len(firsts) / _MOST_TICKS)]
    axes.set_xticks(firsts, [f"{day:g}" for day in days[firsts]])
    axes.set_xlabel("reviews in order, with the day of each sitting")


def _shade_coming_skills(axes: Axes, days: Floats, scenario: Scenario) -> None:
    """Shade the reviews that come before each skill is introduced."""
    firsts = days.searchsorted(scenario.calendar.introduction_days, "right")
    if firsts.any() and not scenario.protocol.items_are_skills:
        skills = range(scenario.skills)
        axes.barh(skills, firsts, 1, -0.5, color="#eeeeee", zorder=0, label="not yet open")


def _plot_reviews(axes: Axes, reviews: pd.DataFrame, scenario: Scenario) -> None:
    """Mark each skill of each review as right or wrong, and join the marks of one review."""
    marks = reviews.assign(skill=reviews["skills"].str.split()).explode("skill")
    marks = marks.dropna(subset="skill").astype({"skill": int})
    spans = marks.groupby("step")["skill"].agg(["min", "max"])
    axes.vlines(spans.index, spans["min"], spans["max"], color="#bbbbbb", linewidth=0.8, zorder=1)
    for correct, look, colour, name in ((True, "o", RIGHT, "right"), (False, "X", WRONG, "wrong")):
        own = marks[marks["correct"] == correct]
        axes.plot(own["step"], own["skill"], look, color=colour, markersize=5, label=name)
    mark_skills(axes.yaxis, scenario)
