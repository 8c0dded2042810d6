"""This module shows a class's mastery as tables and a heat map, with the weakest first."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from teachenv.report.charts import Chart, label
from teachenv.report.tables import Table

_MOST_SKILL_ROWS = 30
_MOST_LABELS = 60
_WEAKEST = 2


def class_tables(mastery: pd.DataFrame) -> list[Table]:
    """Return a table of the learners, and one of the skills."""
    grid = _grid(mastery)
    return [_learners_table(mastery, grid), _skills_table(grid)]


def _learners_table(mastery: pd.DataFrame, grid: pd.DataFrame) -> Table:
    weakest = mastery.sort_values("recall", kind="stable").groupby("learner").head(_WEAKEST)
    named: dict[str, list[str]] = {}
    for learner, skill, recall, low, high in weakest.to_numpy():
        cell = f"{label(skill)}: {recall:.0%} ({low:.0%} to {high:.0%})"
        named.setdefault(learner, []).append(cell)
    rows = []
    for learner, mean in grid.mean(axis=1).items():
        places = zip(("weakest skill", "next weakest"), named[str(learner)], strict=False)
        rows.append({"learner": learner, "mean recall": f"{mean:.0%}", **dict(places)})
    note = "Recall is the chance on a typical item of the skill. In brackets is a 95% interval."
    return Table("learners", "Learners", rows, 4, [note])


def _skills_table(grid: pd.DataFrame) -> Table:
    rows = [
        {
            "skill": skill,
            "mean recall": f"{recall.mean():.0%}",
            "learners under 50%": (recall < 0.5).sum(),
        }
        for skill, recall in grid.iloc[:, :_MOST_SKILL_ROWS].items()
    ]
    is_cut = grid.shape[1] > _MOST_SKILL_ROWS
    return Table("skills", f"The {_MOST_SKILL_ROWS} weakest skills" if is_cut else "Skills", rows)


def class_map(mastery: pd.DataFrame) -> Chart:
    """Draw every learner's recall of every skill."""
    grid = _grid(mastery)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        image = axes.imshow(grid, cmap="RdYlBu", vmin=0, vmax=1, aspect="auto")
        figure.colorbar(image, label="recall", format=PercentFormatter(1), shrink=0.6)
        for axis, names in ((axes.yaxis, grid.index), (axes.xaxis, grid.columns)):
            places = np.arange(0, len(names), math.ceil(len(names) / _MOST_LABELS))
            axis.set_ticks(places, [label(name, 28) for name in names[places]], fontsize=7)
            some = "" if len(places) == len(names) else " (only some are named)"
            axis.set_label_text(f"{names.name}s, weakest first{some}")
        has_long_names = grid.columns.str.len().max() > 3
        axes.tick_params("x", labelrotation=90 if has_long_names else 0)
        axes.set_title(f"Mastery at {mastery.attrs['at']}")

    learners, skills = np.minimum(grid.shape, _MOST_LABELS)
    return Chart("mastery", "Mastery", "", draw, (4.5 + 0.12 * skills, 2.8 + 0.12 * learners))


def _grid(mastery: pd.DataFrame) -> pd.DataFrame:
    """Return recall with a row for each learner and a column for each skill, weakest first."""
    cells = mastery.drop_duplicates(["learner", "skill"])
    grid = cells.pivot(index="learner", columns="skill", values="recall")
    learners = grid.mean(axis=1).sort_values(kind="stable").index
    skills = grid.mean(axis=0).sort_values(kind="stable").index
    return grid.loc[learners, skills]
