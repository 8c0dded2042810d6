"""This module shows a comparison of teachers of driving as a table and a figure."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from teachenv.demonstration.comparison import OBJECTIVE, RoadResults
from teachenv.demonstration.teachers import FIXED, WEIGHTS_ENDING
from teachenv.evaluation.seeds import scores_by_seed
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report.charts import Chart, add_legend, plot_band
from teachenv.report.findings import lead, seed_caveat, seeds_lead
from teachenv.report.page import Section, section_title
from teachenv.report.salvage import Salvage
from teachenv.report.styles import line_style
from teachenv.report.tables import Code, Table, plus_minus
from teachenv.support.arrays import Floats
from teachenv.support.terminal import counted

_MEANING = (
    "Progress is the share of the student's first gap to the expert's true reward that it has "
    "closed, on roads that it is never taught on. mean_progress averages that over the steps. "
    "Higher is better."
)
_NOTE = (
    "± is the half-width of a 95% interval over runs. Differences are in mean_progress, on the "
    "same students and roads."
)
_ONE_SEED = (
    "A trained teacher's interval is for that one network: one seed cannot give an interval that "
    "covers the training too."
)


def demonstration_sections(folder: Path, name: str) -> list[Section]:
    """Return the section of a report for a stored comparison."""
    kept = Salvage()
    with kept.attempt(folder):
        kept.add(road_table(RoadResults.load(folder, without="curves")))
    with kept.attempt(folder):
        kept.add(progress_chart(RoadResults.load(folder, without="runs")))
    title = section_title("Teaching by demonstration", name)
    return [Section(title, name, kept.parts, warnings=kept.warnings)]


def road_table(results: RoadResults, groups: dict[str, list[str]] | None = None) -> Table:
    """Set each teacher against the weakest and the strongest of the fixed ones that were run.

    `groups` has the labels of the training seeds of each teacher that has several.
    """
    record = results.record
    groups = groups or {}
    scores = scores_by_seed(results.runs, OBJECTIVE, groups)
    finals = scores_by_seed(results.runs, "final_progress", groups)
    ranking = sorted(scores, key=lambda name: -scores[name].mean())
    fixed = [name for name in ranking if name in FIXED] or ranking[:1]
    rows = []
    for name in ranking:
        first_seed = groups.get(name, [name])[0]
        row = {
            "teacher": Code(name),
            "knows": record["teachers"][first_seed],
            OBJECTIVE: plus_minus(*lead_over_seeds(scores[name]), ".4f"),
            "final_progress": plus_minus(*lead_over_seeds(finals[name]), ".4f"),
        }
        for other in (fixed[-1], fixed[0]):
            gap = plus_minus(*lead_over_seeds(scores[name], scores[other]))
            row[f"minus {other}"] = "0" if name == other else gap
        rows.append(row)

    single_seeds = [name for name in ranking if _is_trained(name) and name not in groups]
    notes = [_NOTE]
    if single_seeds:
        notes.append(_ONE_SEED)
    for name, labels in groups.items():
        notes.append(f"The intervals of {name} also cover its {len(labels)} training seeds.")

    opening = [_MEANING, *_findings(results, scores, ranking, fixed[0], single_seeds)]
    sample = f"{counted(record['runs'], 'run')}, seed {record['seed']}"
    title = f"A student that learns from {record['student']}: {sample}"
    return Table(f"roads-{record['student']}", title, rows, 2, notes, opening)


def progress_chart(*compared: RoadResults) -> Chart:
    """Draw each teacher's progress by lesson, with a panel for each comparison."""

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(compared), sharey=True, squeeze=False)[0]
        for axes, results in zip(panels, compared, strict=True):
            for teacher, rows in results.curves.groupby("teacher", sort=False):
                name = str(teacher)
                plot_band(axes, rows["step"], rows, "progress", name, **line_style(name))
            axes.set(title=f"learning from {results.record['student']}", xlabel="roads taught")
        panels[0].set_ylabel("progress on unseen roads")
        add_legend(figure, panels[0])

    caption = (
        "The share of the first gap that is closed. Bands are 95% intervals over runs, not over "
        "training seeds."
    )
    return Chart("road-progress", "Progress", caption, draw, (2.5 + 2.5 * len(compared), 3.6))


def _is_trained(label: str) -> bool:
    return label in ("ppo", "trained") or label.endswith(WEIGHTS_ENDING)


def _findings(
    results: RoadResults,
    scores: dict[str, Floats],
    ranking: list[str],
    strongest: str,
    single_seeds: list[str],
) -> Iterator[str]:
    """Word the best teacher's lead over the next best, and over the strongest fixed teacher."""
    best = ranking[0]
    for other in dict.fromkeys([*ranking[1:2], strongest]):
        if other == best:
            continue
        if len(scores[best]) > 1 or len(scores[other]) > 1:
            text = seeds_lead(scores[best], scores[other], other)
        else:
            text = lead(results.summary(other).loc[best], OBJECTIVE, other)
        yield f"{best} {text}{seed_caveat([best, other], single_seeds)}"
