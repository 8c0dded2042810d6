"""The scorecard sets each kind's predicted effects beside people's, and judges their direction.

Its functions take two arguments. `people` has their totals by trial and arm. `refits` has a row of
mean totals for each trial, kind, arm that it was `fitted_to`, refit and arm that it took.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from teachenv.evaluation.statistics import half_width
from teachenv.report.charts import GREY, RIGHT, WRONG, Chart
from teachenv.report.tables import Table, plus_minus

#: The totals in each arm of a trial, the control first.
Arms = Mapping[str, pd.DataFrame]

_COLOURS = {"right": RIGHT, "cannot tell": GREY, "wrong": WRONG}
_PEOPLE_COLOUR = "#f8f3aa"
_SHARES = "practice_accuracy", "share_recalled"
#: What is judged of each trial. Active teaching counts as two, named for their second arms.
_MEASURES = {
    "cold start": ("practice_accuracy", "share_recalled", "items_recalled"),
    "speak smart": ("practice_accuracy", "items_recalled"),
    "myopic": ("items_recalled", "share_recalled"),
    "conservative": ("items_recalled",),
}
_EFFECTS = [(trial, measure) for trial in _MEASURES for measure in _MEASURES[trial]]


class Interval(NamedTuple):
    """This is an estimate with the half-width of its 95% interval."""

    mean: float
    half_width: float

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval is on that side of 0, and otherwise 0."""
        return int(math.copysign(1, self.mean)) if abs(self.mean) > self.half_width else 0

    def overlaps(self, other: "Interval") -> bool:
        return abs(self.mean - other.mean) <= self.half_width + other.half_width


def verdict(predicted: Interval, observed: Interval) -> str:
    """Say whether a prediction names the arm that did better among people.

    Where neither clearly did, a prediction can only be wrong, by naming one with a lead that
    people's interval rules out.
    """
    if not predicted.sign or (not observed.sign and predicted.overlaps(observed)):
        return "cannot tell"
    return "right" if predicted.sign == observed.sign else "wrong"


def observed_effect(arms: Arms, measure: str) -> Interval:
    """Return the mean of each person's second arm minus their first."""
    control, other = arms.values()
    return _of_mean(other[measure] - control[measure])


def predicted_effects(
    refits: pd.DataFrame, trial: str, arms: Arms, measure: str
) -> dict[tuple[str, str], Interval]:
    """Return the same difference by kind and fitted arm, with an interval from the refits."""
    control, other = arms
    rows = refits[refits["trial"] == trial].set_index(["arm", "kind", "fitted_to", "refit"])
    differences = rows[measure][other] - rows[measure][control]
    effects = {}
    for (kind, arm), values in differences.groupby(["kind", "fitted_to"], sort=False):
        # The refits' spread is itself the standard error, and their mean has a little more.
        of_mean = _of_mean(values)
        width = of_mean.half_width * math.sqrt(len(values) + 1)
        effects[str(kind), str(arm)] = Interval(of_mean.mean, width)
    return effects


def table(people: Mapping[str, Arms], refits: pd.DataFrame) -> Table:
    """Tabulate every prediction with its verdict, and tally the verdicts."""
    rows: list[dict[str, str]] = []
    verdicts = []
    for trial, measure in _EFFECTS:
        observed = observed_effect(people[trial], measure)
        labels = {"effect": _name(trial, measure), "people": _cell(observed, measure)}
        by_arm = {arm: labels | {"fitted to": arm} for arm in people[trial]}
        effects = predicted_effects(refits, trial, people[trial], measure)
        for (kind, arm), predicted in effects.items():
            judged = verdict(predicted, observed)
            by_arm[arm][kind] = f"{_cell(predicted, measure)} {judged}"
            verdicts.append((kind, measure, judged))
        rows += by_arm.values()
    every = pd.DataFrame(verdicts, columns=["kind", "measure", "verdict"])
    rows.append(_tally("all", every))
    rows.append(_tally("items recalled", every[every["measure"] == "items_recalled"]))
    return Table("trials", "The effects in three trials, and their predictions", rows, 3)


def _tally(name: str, verdicts: pd.DataFrame) -> dict[str, str]:
    """Return a row with each kind's count of each verdict."""
    row = {"effect": f"{name}: {' / '.join(_COLOURS)}"}
    for kind, own in verdicts.groupby("kind")["verdict"]:
        row[str(kind)] = " / ".join(str((own == each).sum()) for each in _COLOURS)
    return row


def table_of_fitted_arms(people: Mapping[str, Arms], refits: pd.DataFrame) -> Table:
    """Tabulate how near each kind comes to people's totals in the arm that it was fitted to."""
    own = refits[refits["arm"] == refits["fitted_to"]]
    rows = []
    for trial, arms in people.items():
        for arm, totals in arms.items():
            by_kind = own[(own["trial"] == trial) & (own["arm"] == arm)].groupby("kind", sort=False)
            for measure in totals.columns:
                style = _style(measure)
                row = {"total": _name(trial, measure), "arm": arm}
                row["people"] = plus_minus(*_of_mean(totals[measure]), style)
                for kind, mean in by_kind[measure].mean().items():
                    row[str(kind)] = f"{mean:{style}}"
                rows.append(row)
    return Table("fitted-arms", "Each kind in the arm that it was fitted to", rows, 2)


def chart(people: Mapping[str, Arms], refits: pd.DataFrame) -> Chart:
    """Chart each effect's predictions against the band of people's interval."""

    def draw(figure: Figure) -> None:
        panels = figure.subplots(2, len(_EFFECTS) // 2, sharey=True)
        for axes, (trial, measure) in zip(panels.flat, _EFFECTS, strict=True):
            arms = people[trial]
            control, other = arms
            effects = predicted_effects(refits, trial, arms, measure)
            _draw_effect(axes, observed_effect(arms, measure), effects, control)
            axes.set(title=_name(trial, measure), xlabel=f"{other} minus {control}")
        handles: list[Artist] = [Patch(color=_PEOPLE_COLOUR, label="people")]
        handles += [Line2D([], [], color=_COLOURS[name], label=name) for name in _COLOURS]
        for face, arm in (("black", "the control"), ("white", "the other arm")):
            handle = Line2D([], [], color="black", linestyle="", label=f"fitted to {arm}")
            handle.set(marker="o", markersize=5, markerfacecolor=face)
            handles.append(handle)
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))

    caption = "Bands are people's 95% intervals, and bars each kind's over its refits."
    return Chart("trials", "Three trials of schedulers", caption, draw, (10, 5.5))


def _draw_effect(
    axes: Axes, observed: Interval, effects: dict[tuple[str, str], Interval], control: str
) -> None:
    low = observed.mean - observed.half_width
    axes.axvspan(low, low + 2 * observed.half_width, color=_PEOPLE_COLOUR, linewidth=0)
    axes.axvline(0, color="black", linewidth=0.6)
    kinds = list(dict.fromkeys(kind for kind, _ in effects))
    for (kind, arm), predicted in effects.items():
        colour = _COLOURS[verdict(predicted, observed)]
        axes.errorbar(
            predicted.mean,
            kinds.index(kind) + (-0.15 if arm == control else 0.15),
            xerr=predicted.half_width,
            color=colour,
            marker="o",
            markersize=5,
            markerfacecolor=colour if arm == control else "white",
        )
    axes.set_yticks(range(len(kinds)), kinds)
    axes.set_ylim(len(kinds) - 0.5, -0.5)


def _of_mean(values: pd.Series) -> Interval:
    return Interval(float(values.mean()), float(half_width(values.to_numpy(float))))


def _name(trial: str, measure: str) -> str:
    return f"{trial}: {measure.replace('_', ' ')}"


def _style(measure: str) -> str:
    return ".3f" if measure in _SHARES else ".1f"


def _cell(effect: Interval, measure: str) -> str:
    return plus_minus(*effect, f"+{_style(measure)}")
