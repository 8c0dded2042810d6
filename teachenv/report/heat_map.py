"""The robustness matrix as a picture."""

import io
import math
from pathlib import Path

from matplotlib.figure import Figure

from teachenv.evaluation.robustness import Robustness
from teachenv.support.storage import write_atomically
from teachenv.support.terminal import printable


def save_heat_map(robustness: Robustness, path: Path) -> None:
    worst, kinds = robustness.worst_cases(), list(robustness.results)
    matrix = robustness.matrix()
    gaps, intervals = (
        matrix.pivot(index="teacher", columns="student", values=name)
        .reindex(index=worst.index, columns=kinds)
        .assign(**{"worst case ": worst[name]})
        .to_numpy()
        for name in ("gap", "gap_ci")
    )
    figure = Figure((3.5 + 1.15 * gaps.shape[1], 1.4 + 0.26 * len(gaps)), layout="constrained")
    axes = figure.subplots()
    reach = max(matrix["gap"].abs().max(), 1e-6)
    axes.imshow(gaps, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    for row, pairs in enumerate(zip(gaps, intervals, strict=True)):
        for column, (gap, interval) in enumerate(zip(*pairs, strict=True)):
            text = "" if math.isnan(gap) else f"{gap:+.3f}"
            text += "" if math.isnan(interval) else f" ±{interval:.3f}"
            ink = "white" if abs(gap) > 0.6 * reach else "black"
            axes.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)
    headings = [kind + ("\n(held out)" if kind in robustness.held_out else "") for kind in kinds]
    names = [
        printable(name) + (" (full knowledge)" if knowledge == "full" else "")
        for name, knowledge in worst["knowledge"].items()
    ]
    axes.set_xticks(range(gaps.shape[1]), [*headings, "worst case"], parse_math=False)
    axes.set_yticks(range(len(names)), names, fontsize=9, parse_math=False)
    axes.xaxis.tick_top()
    axes.axvline(len(kinds) - 0.5, color="black", linewidth=1)
    objective = robustness.results[kinds[0]].scenario.objective.upper()
    figure.suptitle(f"{objective} minus that of each column's best history-only teacher")
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    write_atomically(path, content.getvalue())
