"""The tables that `teachenv serve --plan` prints."""

from teachenv.report.study_gains import GAIN_NOTE
from teachenv.report.tables import Code, Table, interval
from teachenv.web.analysis import LEVEL
from teachenv.web.planning import POWER, Plan

#: The participants in each arm of the slides' two studies.
_SLIDES_SIZES = [20, 80]


def plan_tables(plan: Plan, deck_size: int) -> list[Table]:
    """Return the expected gains and, if there are several arms, the participants needed."""
    tables = [_expected_gains(plan, deck_size)]
    if len(plan.arms) > 1:
        tables.append(_participants_needed(plan))
    return tables


def _expected_gains(plan: Plan, deck_size: int) -> Table:
    rows = [
        {"arm": Code(arm), "gain": interval(row, "gain", ".3f"), "sd": f"{row['sd']:.3f}"}
        for arm, row in plan.arms.iterrows()
    ]
    notes = [
        f"These are simulated {plan.student} students, at the second quiz. {GAIN_NOTE}",
        "± is the simulation's own error, and sd is the spread between students.",
    ]
    if plan.cards < deck_size:
        notes.append(f"Only the {plan.cards} cards that the scenario knows were drawn.")
    return Table("expected-gains", "Expected gains", rows, notes=notes)


def _participants_needed(plan: Plan) -> Table:
    gains = plan.arms["gain"]
    shown_sizes = [plan.size] if plan.size else _SLIDES_SIZES
    rows = []
    for (arm, other), power in zip(plan.power.index, plan.power.to_dict("records"), strict=True):
        enough = [size for size, chance in power.items() if chance >= POWER]
        row = {
            "arm": Code(arm),
            "other": Code(other),
            "difference": f"{gains[arm] - gains[other]:+.3f}",
            "needed in each arm": f"{enough[0]:,}"
            if enough
            else f"over {plan.power.columns[-1]:,}",
        }
        for size in shown_sizes:
            row[f"power at {size}"] = f"{power[size]:.0%}"
        rows.append(row)
    note = (
        f"Power is the chance that the study's corrected test finds the difference at the "
        f"{LEVEL:.0%} level. The number needed gives {POWER:.0%}, and counts those who finish."
    )
    warning = "People differ more than simulated students do. Take these numbers as the least."
    return Table(
        "power", "Participants needed", rows, text_columns=2, notes=[note], warnings=[warning]
    )
