"""The tables and charts of a web study's gains, and of the tests between its arms."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from teachenv.evaluation.statistics import half_width
from teachenv.report.charts import RIGHT, Chart, label
from teachenv.report.tables import Code, Table, interval
from teachenv.support.arrays import Floats
from teachenv.web import analysis
from teachenv.web.analysis import LEVEL
from teachenv.web.records import Records

GAIN_NOTE = "A gain is the share of cards answered correctly, minus that share in the first quiz."
_METHOD_NOTE = (
    "Each pair of arms has Welch's two-sided t test and its 95% interval. Holm's correction covers "
    "the tests in this table, and not the intervals."
)
_ONE_LOOK_NOTE = (
    "The tests hold if the number of participants was fixed before anyone looked at them."
)
_NO_TEST_NOTE = (
    "A pair has no test while one of its arms has fewer than two gains, or while the gains vary "
    "within neither arm."
)
#: A row of `analysis.compare`.
_Comparison = dict[Any, Any]


class _Group(NamedTuple):
    """The participants of one arm, on one type of card or, if `card_type` is empty, on all."""

    card_type: str
    arm: str
    gains: Floats
    #: The mean `before`, `after` and `gain`, and the half-width `gain_ci`.
    means: dict[str, float]


def gain_parts(records: Records, quiz: str) -> Iterator[Table | Chart]:
    """Yield what a report shows of the gains at one quiz, once someone has completed it."""
    arms = list(records.design["arms"])
    overall = analysis.gains(records, quiz)
    if overall.empty:
        return
    yield from _tables(overall, arms, f"at the {quiz}")
    by_type = analysis.gains(records, quiz, by_type=True)
    if by_type["type"].nunique() > 1:
        yield _chart(pd.concat([overall, by_type]), arms, quiz)
        yield from _tables(by_type, arms, f"at the {quiz}, by card type")
    else:
        yield _chart(overall, arms, quiz)


def _groups(gains: pd.DataFrame, arms: list[str]) -> Iterator[_Group]:
    """Yield each type of card and arm that has gains."""
    for card_type, of_type in gains.groupby("type"):
        for arm in arms:
            own = of_type[of_type["arm"] == arm]
            if own.empty:
                continue
            values = own["gain"].to_numpy(float)
            means = {column: own[column].mean() for column in ("before", "after", "gain")}
            means["gain_ci"] = float(half_width(values))
            yield _Group(str(card_type), arm, values, means)


def _tables(gains: pd.DataFrame, arms: list[str], when: str) -> Iterator[Table]:
    is_by_type = bool(gains["type"].iloc[0])
    yield _gains_table(gains, arms, when, is_by_type)
    if len(arms) > 1:
        yield _tests_table(gains, arms, when, is_by_type)


def _gains_table(gains: pd.DataFrame, arms: list[str], when: str, is_by_type: bool) -> Table:
    rows = []
    for group in _groups(gains, arms):
        row: dict[str, Any] = {"type": group.card_type} if is_by_type else {}
        row["arm"] = Code(group.arm)
        row["gain"] = interval(group.means, "gain", ".3f")
        row["participants"] = len(group.gains)
        row["before"] = f"{group.means['before']:.3f}"
        row["after"] = f"{group.means['after']:.3f}"
        rows.append(row)
    notes = [GAIN_NOTE, "± gives the 95% interval over participants."]
    text_columns = 2 if is_by_type else 1
    return Table(f"gains {when}", f"Gains {when}", rows, text_columns, notes)


def _tests_table(gains: pd.DataFrame, arms: list[str], when: str, is_by_type: bool) -> Table:
    comparisons = analysis.compare(gains, arms).to_dict("records")
    rows = []
    for comparison in comparisons:
        row = {"type": comparison["type"]} if is_by_type else {}
        row["arm"] = Code(comparison["arm"])
        row["other"] = Code(comparison["other"])
        row["difference"] = interval(comparison, "difference", "+.3f")
        row["corrected p"] = _written_p(comparison["p_holm"])
        row["p"] = _written_p(comparison["p"])
        rows.append(row)

    if is_by_type:  # Conclusions from both tables would raise the chance of a false one.
        findings = []
        notes = [_METHOD_NOTE, "These tests are secondary to those over all cards."]
    else:
        findings = _findings(comparisons)
        notes = [_METHOD_NOTE, _ONE_LOOK_NOTE]
    if any(math.isnan(comparison["p"]) for comparison in comparisons):
        notes.append(_NO_TEST_NOTE)
    text_columns = 3 if is_by_type else 2
    return Table(f"tests {when}", f"Tests {when}", rows, text_columns, notes, findings)


def _findings(comparisons: list[_Comparison]) -> list[str]:
    """Say which arms differ, and claim nothing about a pair that has no test."""
    tested = [each for each in comparisons if not math.isnan(each["p"])]
    if not tested:
        return ["No pair of arms can be tested yet."]
    differences = [_difference(each) for each in tested if each["p_holm"] < LEVEL]
    if len(tested) == len(comparisons):
        return differences or [f"No two arms are shown to differ at the {LEVEL:.0%} level."]
    coverage = f"Only {len(tested)} of the {len(comparisons)} pairs of arms can be tested yet."
    no_difference = f"No pair that was tested is shown to differ at the {LEVEL:.0%} level."
    return [coverage, *(differences or [no_difference])]


def _difference(comparison: _Comparison) -> str:
    lead = comparison["difference"]
    if lead > 0:
        return f"{comparison['arm']} gains {lead:.3f} more than {comparison['other']}."
    return f"{comparison['other']} gains {-lead:.3f} more than {comparison['arm']}."


def _written_p(p: float) -> str:
    if math.isnan(p):
        return "no test"
    return f"{p:.4f}" if p >= 1e-4 else "< 0.0001"


def _chart(gains: pd.DataFrame, arms: list[str], quiz: str) -> Chart:
    """Return a chart with a panel for each type of card, and a row of dots for each arm."""
    card_types = sorted(set(gains["type"]))

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(card_types), sharex=True, squeeze=False)[:, 0]
        for group in _groups(gains, arms):
            axes = panels[card_types.index(group.card_type)]
            row = arms.index(group.arm)
            jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(group.gains))
            axes.plot(group.gains, row + jitter, ".", color=RIGHT, alpha=0.3, mew=0, ms=6)
            means = group.means
            axes.errorbar(means["gain"], row, xerr=means["gain_ci"], fmt="ko", capsize=3, ms=5)
        for card_type, axes in zip(card_types, panels, strict=True):
            axes.set_title(f"{label(card_type or 'all')} cards")
            axes.set_yticks(range(len(arms)), [label(arm, 24) for arm in arms])
            axes.set_ylim(len(arms) - 0.5, -0.5)
        panels[-1].set_xlim(min(0, gains["gain"].min()) - 0.03, 1.03)
        panels[-1].set_xlabel("gain")

    caption = "Each dot is a participant. The bars are 95% intervals for the arms' means."
    panel_inches = 0.5 + 0.3 * len(arms)
    size = (6, 0.5 + len(card_types) * panel_inches)
    return Chart(f"gains at the {quiz}", f"Each gain at the {quiz}", caption, draw, size)
