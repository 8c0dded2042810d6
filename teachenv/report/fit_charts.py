"""These figures show how well a fit predicts its log."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from teachenv.report.charts import GREY, RIGHT, Chart

if TYPE_CHECKING:
    from teachenv import Fit


def calibration(fit: "Fit") -> Chart:
    """Draw the share of right answers against their predicted chance."""
    points = fit.calibration
    record = fit.record
    caption = f"{record['held_out_answers']:,} held-out answers, in ten equal groups"

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="perfect")
        axes.plot(points["predicted"], points["observed"], "o-", color=RIGHT, label=record["model"])
        axes.set(xlabel="predicted chance of a right answer", ylabel="share of right answers")
        axes.set_title(caption)
        axes.legend()

    return Chart("calibration", "Calibration", f"{caption}.", draw, (4, 4))


def learning_curve(fit: "Fit") -> Chart:
    """Draw the log's share of right answers by practice, beside that of the fitted students."""
    curve = fit.learning_curve
    caption = "The fitted students take the log's schedule, with answers of their own"

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot(curve.index, curve["observed"], "o", color="black", label="the log")
        axes.plot(
            curve.index, curve["simulated"], color=RIGHT, label=f"{fit.record['model']}, simulated"
        )
        axes.set_xticks(curve.index, [f"{n}+" if n >= 8 else str(n) for n in curve["practices"]])
        axes.set(
            xlabel="earlier practices of the skill", ylabel="share of right answers", ylim=(0, 1)
        )
        axes.legend()

    return Chart("learning_curve", "Learning curves", f"{caption}.", draw, (6, 4))


def fit_charts(fit: "Fit") -> list[Chart]:
    """Return the fit's figures. An older fit has no learning curve."""
    if fit.learning_curve.empty:
        return [calibration(fit)]
    return [calibration(fit), learning_curve(fit)]
