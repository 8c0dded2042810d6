"""A web study as a section of a report, as the researcher's page, and as a plan."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from teachenv.evaluation.statistics import half_width
from teachenv.report.charts import RIGHT, Chart, label
from teachenv.report.page import Section, report_files
from teachenv.report.tables import Code, Table, interval
from teachenv.support.terminal import counted
from teachenv.web import analysis
from teachenv.web.analysis import DROPPED_OUT, FINISHED, LEVEL, UNDER_WAY
from teachenv.web.exports import export_files
from teachenv.web.phases import DELAYED_TEST, IDLE_MINUTES, SECOND_QUIZ
from teachenv.web.planning import POWER, Plan
from teachenv.web.records import Records, read_records

_GAIN = "A gain is the share of cards answered correctly, minus that share in the first quiz."
_TESTS = (
    "Each pair of arms has Welch's two-sided t test and its 95% interval. Holm's correction covers "
    "the tests in this table, and not the intervals."
)
_ONE_LOOK = "The tests hold if the number of participants was fixed before anyone looked at them."
_NO_TEST = (
    "A pair has no test while one of its arms has fewer than two gains, or while the gains vary "
    "within neither arm."
)
_UNFAIR = (
    "An answer is unfair if the participant had no fair chance, and trials.csv says why. A gain "
    "leaves out a card that was unfair in either of its quizzes."
)
_STATUSES = (FINISHED, DROPPED_OUT, UNDER_WAY)


def study_sections(folder: Path, name: str) -> list[Section]:
    records = read_records(folder)
    now = time.time()
    design = records.design
    people = analysis.participants(records, now)
    parts: list[Table | Chart] = [_attendance(records, people)]
    for test in (SECOND_QUIZ, DELAYED_TEST):
        parts += _outcomes(records, test)
    if len(people):
        parts.append(_participants(people))
    warnings = []
    if dropped := int((people["status"] == "dropped out").sum()):
        warnings.append(
            f"Of {len(people):,} who began, {dropped:,} dropped out. Gains count only those who "
            "finished, so an arm that loses its weakest participants looks better than it is."
        )
    note = (
        f"{design['title']}: {design['cards']} cards from a deck of {len(design['deck']):,}, and "
        f"{design['showings']} showings. It began under teachenv {records.teachenv}."
    )
    settings = {key: value for key, value in design.items() if key != "deck"}
    details = {"The design": json.dumps(settings, indent=2, ensure_ascii=False)}
    files = export_files(records, now)
    title = f"Web study: {name}" if name else "Web study"
    return [Section(title, name, parts, [note], details, warnings, files)]


def researcher_files(folder: Path, messages: Sequence[str]) -> dict[str, bytes]:
    sections = study_sections(folder, "")
    return report_files("The researcher's page", sections, "researcher.html", messages=messages)


def plan_tables(plan: Plan, deck: int) -> list[Table]:
    rows = [
        {"arm": Code(arm), "gain": interval(row, "gain", ".3f"), "sd": f"{row['sd']:.3f}"}
        for arm, row in plan.arms.iterrows()
    ]
    notes = [
        f"These are simulated {plan.student} students, at the second quiz. {_GAIN}",
        "± is the simulation's own error, and sd is the spread between students.",
    ]
    if plan.cards < deck:
        notes.append(f"Only the {plan.cards} cards that the scenario knows were drawn.")
    tables = [Table("expected-gains", "Expected gains", rows, notes=notes)]
    pairs = []
    for pair, chances in zip(plan.power.index, plan.power.to_dict("records"), strict=True):
        one, other = plan.arms["gain"][list(pair)]
        enough = [f"{size:,}" for size, chance in chances.items() if chance >= POWER]
        row = {"arm": Code(pair[0]), "other": Code(pair[1]), "difference": f"{one - other:+.3f}"}
        row["needed in each arm"] = enough[0] if enough else f"over {plan.power.columns[-1]:,}"
        pairs.append(row | {f"power at {n}": f"{chances[n]:.0%}" for n in _shown_sizes(plan)})
    note = (
        f"Power is the chance that the study's corrected test finds the difference at the "
        f"{LEVEL:.0%} level. The number needed gives {POWER:.0%}, and counts those who finish."
    )
    warning = "People differ more than simulated students do. Take these numbers as the least."
    needed = Table("power", "Participants needed", pairs, 2, [note], warnings=[warning])
    return tables + [needed] * bool(pairs)


def _shown_sizes(plan: Plan) -> list[int]:
    """By default, those of the slides' two studies."""
    return [plan.size] if plan.size else [20, 80]


def _attendance(records: Records, people: pd.DataFrame) -> Table:
    rows = []
    everyone = records.participants
    for arm, spec in records.design["arms"].items():
        own = people[people["arm"] == arm]
        row: dict[str, Any] = {"arm": Code(arm), "started": len(own)}
        row |= {status: int((own["status"] == status).sum()) for status in _STATUSES}
        if "delayed_gain" in own:
            row["took the delayed test"] = int(own["delayed_gain"].count())
        if people["unfair"].any():
            row["unfair answers"] = int(own["unfair"].sum())
        if len(everyone) > len(people):
            row["deleted"] = int((everyone["arm"] == arm).sum()) - len(own)
        rows.append(row | ({"spec": Code(spec)} if spec != arm else {}))
    note = (
        "To finish is to complete the second quiz. Anyone else who has been idle for "
        f"{IDLE_MINUTES} minutes has dropped out, unless they return."
    )
    notes = [note, _UNFAIR] if people["unfair"].any() else [note]
    findings = [_progress(records.places, people)]
    return Table("attendance", "Attendance", rows, notes=notes, findings=findings)


def _progress(places: int | None, people: pd.DataFrame) -> str:
    """Say how far the study has come towards its number of participants."""
    finished = int((people["status"] == FINISHED).sum())
    under_way = int((people["status"] == UNDER_WAY).sum())
    if places is None:
        return f"{counted(finished, 'participant')} finished, and {under_way:,} under way."
    free = max(0, places - finished - under_way)
    return (
        f"{finished:,} of {counted(places, 'participant')} finished ({finished / places:.0%}), "
        f"{under_way:,} under way, and {counted(free, 'place')} free."
    )


def _outcomes(records: Records, test: str) -> Iterator[Table | Chart]:
    arms = list(records.design["arms"])
    overall, by_type = (analysis.gains(records, test, each) for each in (False, True))
    if overall.empty:
        return
    yield from _tables(overall, arms, f"at the {test}")
    has_types = by_type["type"].nunique() > 1
    yield _chart(pd.concat([overall, by_type]) if has_types else overall, arms, test)
    if has_types:
        yield from _tables(by_type, arms, f"at the {test}, by card type")


def _summary(gains: pd.DataFrame, arms: list[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for kind, of_type in gains.groupby("type"):
        for arm in arms:
            if len(own := of_type[of_type["arm"] == arm]):
                values = own["gain"].to_numpy(float)
                means = {column: own[column].mean() for column in ("before", "after", "gain")}
                yield str(kind), arm, means | {"gain_ci": float(half_width(values)), "all": values}


def _tables(gains: pd.DataFrame, arms: list[str], when: str) -> Iterator[Table]:
    is_typed = bool(gains["type"].iloc[0])
    rows = [
        ({"type": kind} if is_typed else {})
        | {"arm": Code(arm), "gain": interval(row, "gain", ".3f"), "participants": len(row["all"])}
        | {column: f"{row[column]:.3f}" for column in ("before", "after")}
        for kind, arm, row in _summary(gains, arms)
    ]
    notes = [_GAIN, "± gives the 95% interval over participants."]
    yield Table(f"gains {when}", f"Gains {when}", rows, 1 + is_typed, notes)
    tests = analysis.compare(gains, arms).to_dict("records")
    rows = [
        ({"type": test["type"]} if is_typed else {})
        | {"arm": Code(test["arm"]), "other": Code(test["other"])}
        | {"difference": interval(test, "difference", "+.3f")}
        | {"corrected p": _p(test["p_holm"]), "p": _p(test["p"])}
        for test in tests
    ]
    findings = _findings(tests, pairs=math.comb(len(arms), 2))
    notes = [_TESTS, _ONE_LOOK]
    if is_typed:  # Conclusions from both tables would raise the chance of a false one.
        findings = []
        notes = [_TESTS, "These tests are secondary to those over all cards."]
    if any(math.isnan(test["p"]) for test in tests):
        notes.append(_NO_TEST)
    if rows:
        yield Table(f"tests {when}", f"Tests {when}", rows, 2 + is_typed, notes, findings)


def _findings(tests: list[dict[Any, Any]], pairs: int) -> list[str]:
    """Say which arms differ, and claim nothing about a pair that has no test."""
    tested = [test for test in tests if not math.isnan(test["p"])]
    if not tested:
        return ["No pair of arms can be tested yet."]
    differences = [_finding(test) for test in tested if test["p_holm"] < LEVEL]
    if len(tested) == pairs:
        return differences or [f"No two arms are shown to differ at the {LEVEL:.0%} level."]
    coverage = f"Only {len(tested)} of the {pairs} pairs of arms can be tested yet."
    no_difference = f"No pair that was tested is shown to differ at the {LEVEL:.0%} level."
    return [coverage, *(differences or [no_difference])]


def _finding(test: dict[Any, Any]) -> str:
    ahead, behind = (test["arm"], test["other"])[:: 1 if test["difference"] > 0 else -1]
    return f"{ahead} gains {abs(test['difference']):.3f} more than {behind}."


def _p(value: float) -> str:
    return "no test" if math.isnan(value) else f"{value:.4f}" if value >= 1e-4 else "< 0.0001"


def _chart(gains: pd.DataFrame, arms: list[str], test: str) -> Chart:
    kinds = sorted(set(gains["type"]))

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(kinds), sharex=True, squeeze=False)[:, 0]
        for kind, arm, row in _summary(gains, arms):
            axes = panels[kinds.index(kind)]
            place = arms.index(arm)
            jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(row["all"]))
            axes.plot(row["all"], place + jitter, ".", color=RIGHT, alpha=0.3, mew=0, ms=6)
            axes.errorbar(row["gain"], place, xerr=row["gain_ci"], fmt="ko", capsize=3, ms=5)
        for kind, axes in zip(kinds, panels, strict=True):
            axes.set_title(f"{label(kind or 'all')} cards")
            axes.set_yticks(range(len(arms)), [label(arm, 24) for arm in arms])
            axes.set_ylim(len(arms) - 0.5, -0.5)
        panels[-1].set_xlim(min(0, gains["gain"].min()) - 0.03, 1.03)
        panels[-1].set_xlabel("gain")

    caption = "Each dot is a participant. The bars are 95% intervals for the arms' means."
    size = (6, 0.5 + len(kinds) * (0.5 + 0.3 * len(arms)))
    return Chart(f"gains at the {test}", f"Each gain at the {test}", caption, draw, size)


def _participants(people: pd.DataFrame) -> Table:
    rows = [
        {"number": number, "id": row["id"], "arm": Code(row["arm"]), "status": row["status"]}
        | {"last seen (UTC)": row["last_seen"][:16].replace("T", " "), "answers": row["answers"]}
        | {"timed out": row["timed_out"], "restarts": row["restarts"], "unfair": row["unfair"]}
        | {"gain": "" if math.isnan(row["gain"]) else f"{row['gain']:.3f}"}
        for number, row in people.to_dict("index").items()
    ]
    note = "A restart is a countdown that stood still or began again, as when a phone was locked."
    return Table("participants", "Participants", rows, 5, [note, _UNFAIR])
