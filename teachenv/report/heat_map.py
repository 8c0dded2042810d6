"""This figure shows each teacher's gap on each kind of student."""

import numpy as np
from matplotlib.figure import Figure

from teachenv.evaluation.robustness import Robustness
from teachenv.report.charts import Chart, label
from teachenv.report.tables import metric_name, plus_minus
from teachenv.support.arrays import Floats


def heat_map(robustness: Robustness) -> Chart:
    """Draw the matrix of gaps, with each teacher's worst case in a last column."""
    worst = robustness.worst_cases()
    kinds = list(robustness.results)
    matrix = robustness.matrix()

    def cells(column: str) -> Floats:
        by_kind = matrix.pivot(index="teacher", columns="student", values=column)
        ordered = by_kind.reindex(index=worst.index, columns=kinds)
        return np.column_stack([ordered, worst[column]])

    gaps = cells("gap")
    half_widths = cells("gap_ci")
    objective = metric_name(robustness.results[kinds[0]].scenario.objective)
    meaning = f"{objective} minus that of each column's best history-only teacher"

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        reach = max(matrix["gap"].abs().max(), 1e-6)
        axes.imshow(gaps, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
        for (row, column), gap in np.ndenumerate(gaps):
            text = plus_minus(gap, half_widths.item(row, column), "+.3f")
            ink = "white" if abs(gap) > 0.6 * reach else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=ink)
        headings = [
            f"{label(kind)}\n(held out)" if kind in robustness.held_out else label(kind)
            for kind in kinds
        ]
        below = axes.secondary_xaxis("bottom", xlabel="each column's baseline")
        baselines = matrix.groupby("student")["best"].first()[kinds]
        parted = [label(name).replace(":", ":\n") for name in baselines]
        below.set_xticks(range(len(kinds)), parted, fontsize=6.5)
        names = [
            label(name) + (" (full knowledge)" if knowledge == "full" else "")
            for name, knowledge in worst["knowledge"].items()
        ]
        axes.set_xticks(range(gaps.shape[1]), [*headings, "worst case"])
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.xaxis.tick_top()
        axes.axvline(len(kinds) - 0.5, color="black", linewidth=1)
        figure.suptitle(meaning, size="medium")

    caption = f"{meaning}, with 95% intervals over runs, not over training seeds. "
    caption += "The best worst case comes first."
    size = (max(2.8 + 0.95 * gaps.shape[1], 5.5), 1.5 + 0.21 * len(gaps))
    return Chart("heat-map", "Teachers against kinds of student", caption, draw, size)
