"""These figures show scores against one setting, of a teacher or of a scenario."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from teachenv.evaluation.results import Results
from teachenv.experiments.experiment import Experiment
from teachenv.report.charts import Chart, add_legend, label, plot_band, shades
from teachenv.report.scenario_charts import mark_skills
from teachenv.report.styles import line_style
from teachenv.report.tables import metric_name
from teachenv.support.errors import is_number

_MOST_TICKS = 11


def tuning_sweeps(results: Results) -> Iterator[Chart]:
    """Give each tuned teacher's scores against its setting, overall and by skill."""
    for teacher in results.tuning["teacher"].unique():
        yield _tuning_sweep(results, teacher)
        if len(results.tuning_skills):
            yield _tuning_sweep_by_skill(results, teacher)


def grid_sweeps(experiment: Experiment) -> Iterator[Chart]:
    """Give a chart for each key of the grid and each setting of the other axes."""
    grid = experiment.grid
    for key in grid.columns[1:]:
        others = [axis for axis in grid if axis != key]
        for values, cells in grid.groupby(others, sort=False):
            if len(cells) > 1:
                fixed = ", ".join(
                    f"{axis} {value}" for axis, value in zip(others, values, strict=True)
                )
                compared = [experiment.results[name] for name in cells.index]
                chart = scenario_sweep(key, cells[key].tolist(), compared, fixed)
                yield replace(chart, name=" ".join(map(str, [*values, chart.name])))


def scenario_sweep(key: str, values: list[Any], compared: Sequence[Results], fixed: str) -> Chart:
    """Draw each teacher's scores against the values of one key. `fixed` words the other keys."""
    summary = pd.concat({place: each.summary() for place, each in enumerate(compared)})
    scenario = compared[0].scenario
    baseline = compared[0].record["baseline"]
    names = {metric: metric_name(metric) for metric in scenario.calendar.readings}
    names[f"{scenario.objective}_diff"] = (
        f"{names[scenario.objective]} minus that of\n{label(baseline)}"
    )

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(names))
        for axes, (column, name) in zip(panels, names.items(), strict=True):
            places = _mark_values(axes, key, values)
            for teacher in summary.index.unique("teacher"):
                rows = summary[summary.index.get_level_values("teacher") == teacher]
                rows = rows.assign(x=places[rows.index.get_level_values(0)]).sort_values("x")
                plot_band(axes, rows["x"], rows, column, teacher, **line_style(teacher))
            axes.set_ylabel(name)
        add_legend(figure, panels[0])

    caption = (
        "Bands are 95% intervals over runs, not over training seeds. "
        f"The last panel has paired differences from {baseline}."
    )
    return Chart(f"against-{key}", f"Against {key}, with {fixed}", caption, draw, (8.5, 3))


def _tuning_sweep(results: Results, teacher: str) -> Chart:
    rows = results.tuning[results.tuning["teacher"] == teacher]
    objective = results.scenario.objective
    key, values = _swept(rows["settings"].tolist())
    # The first format has no relative scores, and nor has a course on which random recalls nothing.
    is_relative = f"relative_{objective}" in rows.dropna(axis="columns")
    column = f"relative_{objective}" if is_relative else objective

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        placed = rows.assign(x=_mark_values(axes, key, values)).sort_values("x")
        plot_band(axes, placed["x"], placed, column, teacher, **line_style(teacher))
        chosen = placed[placed["chosen"]]
        axes.plot(chosen["x"], chosen[column], "*", color="black", markersize=11, label="chosen")
        name = metric_name(objective)
        axes.set_ylabel(f"relative {name}" if is_relative else name)
        add_legend(figure, axes)

    caption = (
        f"On the {results.record['tuning_runs']:,} tuning runs, which the comparison does not "
        f"use. The choice goes by {metric_name(objective)} itself. The band is a 95% interval."
    )
    return Chart(f"sweep-{teacher}", f"{teacher}: the sweep of {key}", caption, draw, (5, 3))


def _tuning_sweep_by_skill(results: Results, teacher: str) -> Chart:
    scenario = results.scenario
    scores = results.tuning_skills
    own = scores[scores["teacher"] == teacher]
    tried = dict(list(own.groupby("settings", sort=False)))
    key, values = _swept(list(map(str, tried)))

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for value, rows, colour in zip(values, tried.values(), shades(len(tried)), strict=True):
            style = {"color": colour, "marker": "o"}
            plot_band(axes, rows["skill"], rows, scenario.objective, _text(value), **style)
        axes.set_ylabel(metric_name(scenario.objective))
        mark_skills(axes.xaxis, scenario)
        add_legend(figure, axes, label(key))

    title = f"{teacher}: the sweep of {key}, by {scenario.protocol.unit}"
    caption = "On the tuning runs, with 95% intervals."
    return Chart(f"sweep-{teacher}-by-skill", title, caption, draw, (5.6, 3.2))


def _swept(settings: list[str]) -> tuple[str, list[Any]]:
    """Return the name and values of the one setting that varies, or else the settings whole."""
    rows = []
    for text in settings:
        assignments = [assignment.partition("=") for assignment in text.split(",")]
        rows.append({key: value for key, _, value in assignments})
    table = pd.DataFrame(rows)
    varied = table.loc[:, table.nunique() > 1]
    if varied.shape[1] != 1:
        return "settings", list(settings)
    texts = varied.iloc[:, 0]
    numbers = pd.to_numeric(texts, errors="coerce")
    values = numbers if numbers.notna().all() else texts
    return str(texts.name), values.tolist()


def _mark_values(axes: Axes, key: str, values: list[Any]) -> Any:
    """Label the x axis, and return each value's place on it.

    Numbers lie at their own values. Anything else is evenly spaced.
    """
    axes.set_xlabel(label(key))
    if not all(is_number(value) and np.isfinite(value) for value in values):
        axes.set_xticks(range(len(values)), map(label, values), rotation=30, ha="right")
        return np.arange(len(values))
    if min(values) > 0 and max(values) > 30 * min(values):
        axes.set_xscale("log")
        axes.minorticks_off()
    shown = sorted(values)[:: math.ceil(len(values) / _MOST_TICKS)]
    axes.set_xticks(shown, map(_text, shown))
    return np.array(values, float)


def _text(value: Any) -> str:
    return f"{value:g}" if is_number(value) else str(value)
