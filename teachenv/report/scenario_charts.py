"""These figures show the students and the curriculum behind a comparison."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from teachenv.evaluation import first_run
from teachenv.report.charts import Chart, add_legend, label, shades
from teachenv.scenarios.scenario import Scenario

_MOST_CURVES = 10
_MOST_ITEMS = 1000
_MOST_NAMES = 20
_LONGEST_NAME = 20


def scenario_charts(scenario: Scenario, seed: int) -> Iterator[Chart]:
    """Give the forgetting curves and, for a course, the q-matrix of the first run."""
    yield _forgetting_curves(scenario, seed)
    if not scenario.protocol.items_are_skills:
        yield _q_matrix(scenario, seed)


def mark_skills(axis: Axis, scenario: Scenario) -> None:
    """Label an axis of skills: by name where they are few, and otherwise by number."""
    axis.set_label_text(scenario.protocol.unit)
    if scenario.skills > _MOST_NAMES:
        axis.set_major_locator(MaxNLocator(integer=True))
        return
    names = [label(name, _LONGEST_NAME) for name in scenario.skill_names]
    is_crowded = isinstance(axis, XAxis) and max(map(len, names)) > 3
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(range(scenario.skills), names, **(slant if is_crowded else {}))


def _forgetting_curves(scenario: Scenario, seed: int) -> Chart:
    skills = min(scenario.skills, _MOST_CURVES)
    unit = scenario.protocol.unit
    days = np.geomspace(0.01, max(scenario.calendar.reading_days[-1], 10), 300)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, 2, sharey=True)
        for axes, correct in zip(panels, (False, True), strict=True):
            curves = first_run.forgetting(scenario, seed, skills, days, correct).T
            names = scenario.skill_names[:skills]
            for name, curve, colour in zip(names, curves, shades(skills), strict=True):
                axes.plot(days, curve, color=colour, label=f" {label(name)}")
            title = f"after one {'right' if correct else 'wrong'} answer"
            axes.set(title=title, xlabel="days since the answer", xscale="log", ylim=(-0.02, 1.02))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda day, _: f"{day:g}"))
        panels[0].set_ylabel("chance of recall")
        add_legend(figure, panels[0], unit)

    which = f"each {unit}" if skills == scenario.skills else f"the first {skills} {unit}s"
    caption = f"The median student of the first run, on {which}, with no further review."
    caption += " Equal curves hide each other."
    return Chart("forgetting-curves", "Forgetting curves", caption, draw, (7, 3.2))


def _q_matrix(scenario: Scenario, seed: int) -> Chart:
    items = min(scenario.items, _MOST_ITEMS)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        holds = first_run.q_matrix(scenario, seed, items)
        axes.imshow(
            holds,
            cmap="Greys",
            vmin=0,
            vmax=1.2,
            aspect="auto",
            origin="lower",
            interpolation="none",
        )
        axes.set_xlabel("item")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        mark_skills(axes.yaxis, scenario)

    which = "each item" if items == scenario.items else f"the first {items:,} items"
    caption = f"The skills of {which}, in the first run."
    return Chart("q-matrix", "The q-matrix", caption, draw, (7.5, 3))
