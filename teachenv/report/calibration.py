"""A fit's calibration plot."""

from pathlib import Path

from matplotlib.figure import Figure

from teachenv.fitting.fit import Fit


def save_calibration(fit: Fit, path: Path) -> None:
    figure = Figure((5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="perfect")
    points, record = fit.calibration, fit.record
    axes.plot(points["predicted"], points["observed"], marker="o", label=record["model"])
    axes.set(
        xlabel="predicted chance of a right answer",
        ylabel="share of right answers",
        title=f"{record['held_out_answers']:,} held-out answers, in ten equal groups",
    )
    axes.legend()
    figure.savefig(path, dpi=110)
