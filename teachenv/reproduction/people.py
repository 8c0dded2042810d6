"""docs/results/people.md: every kind of student against human experiments, and the audit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from teachenv.audit import audit
from teachenv.evaluation.robustness import KINDS as PRESETS
from teachenv.fitting.fit import fit
from teachenv.fitting.kinds import KINDS
from teachenv.report.audit_parts import audit_chart
from teachenv.report.charts import Chart
from teachenv.report.tables import Code, Table
from teachenv.reproduction import experiments_on_people as data
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario
from teachenv.support.workers import Processes

#: For each cell of Cepeda's: in the log that is fitted, and in a simulation.
FITTED_LEARNERS = 500
SIMULATED_LEARNERS = 5000
FILES = data.SPACING, data.FORGETTING, data.CLOZE
_PANELS = {"a": "2009 a", "b": "2009 b", "c": "2009 c", "d": "2008"}


def parts(bench: Bench) -> Iterator[Part]:
    assert bench.people
    audits = {kind: audit(Scenario(student=kind)) for kind in dict.fromkeys([*KINDS, *PRESETS])}
    rows = [
        {"student": Code(kind)} | {each.name: "yes" if each.is_shown else "no" for each in effects}
        for kind, effects in audits.items()
    ]
    yield Table("audits", "The effects that each kind shows, with its defaults", rows, 6)
    yield replace(audit_chart(audits["spaced"], "spaced"), name="audit-spaced")
    workers = bench.workers if bench.workers.is_local else Processes()
    cells = data.cepeda_cells(bench.people)
    sizes = max(bench.size(FITTED_LEARNERS), 20), bench.size(SIMULATED_LEARNERS)
    rows, recalls = zip(
        *workers.run(partial(_cepeda, kind, cells, *sizes) for kind in KINDS), strict=True
    )
    yield Table("cepeda", "Root mean square error on the experiments of Cepeda et al.", rows)
    yield _spacing_curves(dict(zip(KINDS, recalls, strict=True)), cells)
    cloze = list(workers.run(partial(_cloze, kind, bench.people) for kind in KINDS))
    yield Table(
        "cloze", "Pavlik's experiment, simulated from a fit", [cloze[0][0], *(c[1] for c in cloze)]
    )


def _error(ours: pd.Series, theirs: pd.Series) -> str:
    return f"{np.sqrt(((ours - theirs) ** 2).mean()):.3f}"


def _cepeda(
    kind: str, cells: pd.DataFrame, fitted: int, simulated: int
) -> tuple[dict[str, object], pd.Series]:
    """A row of errors, and the recall in the cells of 2008 when fitted to them."""
    main = cells[cells["panel"] == "d"].dropna()
    own = data.cepeda_recall(main, Scenario(student=kind), simulated)
    row: dict[str, object] = {"student": Code(kind), "defaults, 2008": _error(own, main["recall"])}
    for panel, name in _PANELS.items():
        part = main if panel == "d" else cells[cells["panel"] == panel]
        own = data.cepeda_recall(part, fit(data.cepeda_log(part, fitted), kind).scenario, simulated)
        row[f"fitted, {name}"] = _error(own, part["recall"])
    return row, own


def _spacing_curves(recalls: dict[str, pd.Series], cells: pd.DataFrame) -> Chart:
    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(recalls), sharey=True)
        for axes, (kind, recall) in zip(panels, recalls.items(), strict=True):
            for delay, part in cells.loc[recall.index].groupby("delay"):
                (line,) = axes.plot(part["gap"], recall[part.index], label=f"{delay:g} days")
                axes.plot(part["gap"], part["recall"], "o", markersize=3, color=line.get_color())
            axes.set_xscale("symlog", linthresh=1)
            axes.set(title=kind, xlim=(-0.2, 160), ylim=(0, 1), xlabel="gap in days")
            axes.xaxis.set_major_formatter("{x:g}")
        panels[0].set_ylabel("recall at the test")
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside right center", title="test after"
        )

    caption = "Dots are people (Cepeda et al. 2008), and lines each kind fitted to them."
    return Chart("cepeda-2008", "The spacing effect", caption, draw, (11, 3))


def _cloze(kind: str, folder: Path) -> tuple[dict[str, object], dict[str, object]]:
    """The people's row, and the kind's."""
    trials = pd.read_csv(folder / data.CLOZE)
    cells = data.cloze_cells(trials, fit(trials[trials["learner"] % 2 == 0], kind).scenario)
    people: dict[str, object] = {"student": "people"}
    own: dict[str, object] = {"student": Code(kind)}
    for phase, each in zip(("test", "practice"), cells, strict=True):
        people[f"error, {phase}"] = ""
        own[f"error, {phase}"] = _error(each["simulated"], each["observed"])
    for phase, each in zip(("test", "practice"), cells, strict=True):
        for row, column in ((people, "observed"), (own, "simulated")):
            row[f"medium minus narrow, {phase}"] = f"{data.medium_minus_narrow(each, column):+.3f}"
    return people, own
