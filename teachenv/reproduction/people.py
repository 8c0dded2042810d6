"""This topic audits every kind of student, and tests it against experiments on people."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from teachenv.audit import audit
from teachenv.evaluation.robustness import KINDS as PRESETS
from teachenv.fitting.fit import fit
from teachenv.fitting.kinds import KINDS
from teachenv.report.charts import Chart
from teachenv.report.tables import Code, Table
from teachenv.reproduction import experiments_on_people as data
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario

#: The learners in each of Cepeda's cells: in the log that is fitted, and in a simulation.
FITTED_LEARNERS = 500
SIMULATED_LEARNERS = 5000
_LEAST_FITTED_LEARNERS = 20
FILES = data.SPACING, data.FORGETTING, data.CLOZE
_PANELS = {"a": "2009 a", "b": "2009 b", "c": "2009 c", data.PANEL_2008: "2008"}
_PHASES = ("test", "practice")

_Row = dict[str, object]


def parts(bench: Bench) -> Iterator[Part]:
    assert bench.people
    yield _audits()
    yield from _cepeda_parts(bench, bench.people)
    yield _cloze_table(bench, bench.people)


def _audits() -> Table:
    """Tabulate the classic effects that each kind shows."""
    kinds = dict.fromkeys([*KINDS, *PRESETS])
    audits = {kind: audit(Scenario(student=kind)) for kind in kinds}
    rows = []
    for kind, effects in audits.items():
        verdicts = {effect.name: "yes" if effect.is_shown else "no" for effect in effects}
        rows.append({"student": Code(kind)} | verdicts)
    return Table("audits", "The effects that each kind shows, with its defaults", rows, 6)


def _cepeda_parts(bench: Bench, folder: Path) -> Iterator[Part]:
    """Yield the table of each kind's errors on Cepeda's experiments, and the chart of 2008."""
    cells = data.cepeda_cells(folder)
    fitted_learners = max(bench.size(FITTED_LEARNERS), _LEAST_FITTED_LEARNERS)
    simulated_learners = bench.size(SIMULATED_LEARNERS)
    jobs = (partial(_cepeda, kind, cells, fitted_learners, simulated_learners) for kind in KINDS)
    rows, recalls = zip(*bench.local_workers.run(jobs), strict=True)
    yield Table("cepeda", "Root mean square error on the experiments of Cepeda et al.", rows)
    yield _spacing_curves(dict(zip(KINDS, recalls, strict=True)), cells)


def _cepeda(
    kind: str, cells: pd.DataFrame, fitted_learners: int, simulated_learners: int
) -> tuple[_Row, pd.Series]:
    """Return a kind's row of errors, and its recall in the cells of 2008 when fitted to them."""
    panels = {panel: cells[cells["panel"] == panel] for panel in _PANELS}
    # Only the cells with a test count, and not those on the curve of forgetting.
    cells_2008 = panels[data.PANEL_2008].dropna()
    panels[data.PANEL_2008] = cells_2008
    by_default = data.cepeda_recall(cells_2008, Scenario(student=kind), simulated_learners)
    row: _Row = {"student": Code(kind), "defaults, 2008": _error(by_default, cells_2008["recall"])}
    recalls = {}
    for panel, panel_cells in panels.items():
        scenario = fit(data.cepeda_log(panel_cells, fitted_learners), kind).scenario
        recalls[panel] = data.cepeda_recall(panel_cells, scenario, simulated_learners)
        row[f"fitted, {_PANELS[panel]}"] = _error(recalls[panel], panel_cells["recall"])
    return row, recalls[data.PANEL_2008]


def _spacing_curves(recalls: dict[str, pd.Series], cells: pd.DataFrame) -> Chart:
    """Chart recall against the gap, with a panel for each kind and a line for each delay."""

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


def _cloze_table(bench: Bench, folder: Path) -> Table:
    """Tabulate the people of Pavlik's experiment, and then each kind's simulation of them."""
    by_kind = list(bench.local_workers.run(partial(_cloze, kind, folder) for kind in KINDS))
    people: _Row = {"student": "people"}
    people |= {f"error, {phase}": "" for phase in _PHASES}
    rows = [people | _spacing_effects(by_kind[0], "observed")]
    for kind, cells_by_phase in zip(KINDS, by_kind, strict=True):
        row: _Row = {"student": Code(kind)}
        for phase, cells in cells_by_phase.items():
            row[f"error, {phase}"] = _error(cells["simulated"], cells["observed"])
        rows.append(row | _spacing_effects(cells_by_phase, "simulated"))
    return Table("cloze", "Pavlik's experiment, simulated from a fit", rows)


def _cloze(kind: str, folder: Path) -> dict[str, pd.DataFrame]:
    """Fit a kind to half of the learners, simulate all, and return the cells of each phase."""
    trials = pd.read_csv(folder / data.CLOZE)
    scenario = fit(trials[trials["learner"] % 2 == 0], kind).scenario
    return dict(zip(_PHASES, data.cloze_cells(trials, scenario), strict=True))


def _spacing_effects(cells_by_phase: dict[str, pd.DataFrame], column: str) -> _Row:
    return {
        f"medium minus narrow, {phase}": f"{data.medium_minus_narrow(cells, column):+.3f}"
        for phase, cells in cells_by_phase.items()
    }


def _error(ours: pd.Series, theirs: pd.Series) -> str:
    """Return the root mean square error, as a table's cell."""
    return f"{np.sqrt(((ours - theirs) ** 2).mean()):.3f}"
