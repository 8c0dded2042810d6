"""The tables and charts of people's gains, and of the tests between their arms.

They serve both a web study and the arms of a Tutor.
"""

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
_ONE_LOOK_NOTE = "The tests hold if the number of {person}s was fixed before anyone looked at them."
_NO_TEST_NOTE = (
    "A pair has no test while one of its arms has fewer than two {word}s, or while the {word}s "
    "vary within neither arm."
)
#: A row of `analysis.compare`.
_Comparison = dict[Any, Any]


class Measure(NamedTuple):
    """The words for what is compared, which is in the column `gain` of a table."""

    #: Such as "at the second quiz".
    when: str
    #: This says what it is.
    note: str = GAIN_NOTE
    #: It serves as a noun and as a verb.
    word: str = "gain"
    person: str = "participant"
    #: Whether it is a share of cards, whose scale ends at 1.
    is_share: bool = True


class _Group(NamedTuple):
    """The participants of one arm, on one type of card or, if `card_type` is empty, on all."""

    card_type: str
    arm: str
    gains: Floats
    #: The mean `gain` and any `before` and `after`, and the half-width `gain_ci`.
    means: dict[str, float]


def gain_parts(records: Records, quiz: str) -> Iterator[Table | Chart]:
    """Yield what a report shows of the gains at one quiz, once someone has completed it."""
    arms = list(records.design["arms"])
    overall = analysis.gains(records, quiz)
    if overall.empty:
        return
    measure = Measure(f"at the {quiz}")
    yield from gain_tables(overall, arms, measure)
    by_type = analysis.gains(records, quiz, by_type=True)
    if by_type["type"].nunique() > 1:
        yield gain_chart(pd.concat([overall, by_type]), arms, measure)
        yield from gain_tables(by_type, arms, Measure(f"at the {quiz}, by card type"))
    else:
        yield gain_chart(overall, arms, measure)


def _groups(gains: pd.DataFrame, arms: list[str]) -> Iterator[_Group]:
    """Yield each type of card and arm that has gains."""
    for card_type, of_type in gains.groupby("type"):
        for arm in arms:
            own = of_type[of_type["arm"] == arm]
            if own.empty:
                continue
            values = own["gain"].to_numpy(float)
            means = {name: own[name].mean() for name in ("before", "after", "gain") if name in own}
            means["gain_ci"] = float(half_width(values))
            yield _Group(str(card_type), arm, values, means)


def gain_tables(gains: pd.DataFrame, arms: list[str], measure: Measure) -> Iterator[Table]:
    """Yield a table of each arm's gains, and one of the tests between the arms."""
    is_by_type = bool(gains["type"].iloc[0])
    yield _gains_table(gains, arms, measure, is_by_type)
    if len(arms) > 1:
        yield _tests_table(gains, arms, measure, is_by_type)


def _gains_table(gains: pd.DataFrame, arms: list[str], measure: Measure, is_by_type: bool) -> Table:
    rows = []
    for group in _groups(gains, arms):
        row: dict[str, Any] = {"type": group.card_type} if is_by_type else {}
        row["arm"] = Code(group.arm)
        row[measure.word] = interval(group.means, "gain", ".3f")
        row[f"{measure.person}s"] = len(group.gains)
        if "before" in group.means:
            row["before"] = f"{group.means['before']:.3f}"
            row["after"] = f"{group.means['after']:.3f}"
        rows.append(row)
    notes = [measure.note, f"± gives the 95% interval over {measure.person}s."]
    text_columns = 2 if is_by_type else 1
    name = f"{measure.word}s {measure.when}"
    return Table(name, name.capitalize(), rows, text_columns, notes)


def _tests_table(gains: pd.DataFrame, arms: list[str], measure: Measure, is_by_type: bool) -> Table:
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
        findings = _findings(comparisons, measure.word)
        notes = [_METHOD_NOTE, _ONE_LOOK_NOTE.format(person=measure.person)]
    if any(math.isnan(comparison["p"]) for comparison in comparisons):
        notes.append(_NO_TEST_NOTE.format(word=measure.word))
    text_columns = 3 if is_by_type else 2
    name = f"tests {measure.when}"
    return Table(name, name.capitalize(), rows, text_columns, notes, findings)


def _findings(comparisons: list[_Comparison], verb: str) -> list[str]:
    """Say which arms differ, and claim nothing about a pair that has no test."""
    tested = [each for each in comparisons if not math.isnan(each["p"])]
    if not tested:
        return ["No pair of arms can be tested yet."]
    differences = [_difference(each, verb) for each in tested if each["p_holm"] < LEVEL]
    if len(tested) == len(comparisons):
        return differences or [f"No two arms are shown to differ at the {LEVEL:.0%} level."]
    coverage = f"Only {len(tested)} of the {len(comparisons)} pairs of arms can be tested yet."
    no_difference = f"No pair that was tested is shown to differ at the {LEVEL:.0%} level."
    return [coverage, *(differences or [no_difference])]


def _difference(comparison: _Comparison, verb: str) -> str:
    lead = comparison["difference"]
    if lead > 0:
        return f"{comparison['arm']} {verb}s {lead:.3f} more than {comparison['other']}."
    return f"{comparison['other']} {verb}s {-lead:.3f} more than {comparison['arm']}."


def _written_p(p: float) -> str:
    if math.isnan(p):
        return "no test"
    return f"{p:.4f}" if p >= 1e-4 else "< 0.0001"


def gain_chart(gains: pd.DataFrame, arms: list[str], measure: Measure) -> Chart:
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
            if measure.is_share:
                axes.set_title(f"{label(card_type or 'all')} cards")
                axes.set_xlim(min(0, gains["gain"].min()) - 0.03, 1.03)
            axes.set_yticks(range(len(arms)), [label(arm, 24) for arm in arms])
            axes.set_ylim(len(arms) - 0.5, -0.5)
        panels[-1].set_xlabel(measure.word)

    caption = f"Each dot is a {measure.person}. The bars are 95% intervals for the arms' means."
    panel_inches = 0.5 + 0.3 * len(arms)
    size = (6, 0.5 + len(card_types) * panel_inches)
    title = f"Each {measure.word} {measure.when}"
    return Chart(f"{measure.word}s {measure.when}", title, caption, draw, size)
