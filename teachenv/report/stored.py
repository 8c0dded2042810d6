"""This module finds every result in or below a folder, and makes a report's sections of them."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from teachenv.evaluation.results import Results, results_warnings
from teachenv.evaluation.robustness import Robustness
from teachenv.evaluation.tabulation import TRAINING_COLUMNS
from teachenv.experiments.experiment import Experiment, is_experiment
from teachenv.fitting import fit as fitting
from teachenv.report import comparison_charts as compared
from teachenv.report import summaries
from teachenv.report.benchmark import benchmark_sections
from teachenv.report.demonstration import demonstration_sections
from teachenv.report.fit_charts import calibration, learning_curve
from teachenv.report.heat_map import heat_map
from teachenv.report.page import Section, section_title
from teachenv.report.salvage import Part, Salvage, whole_scenario
from teachenv.report.scenario_charts import scenario_charts
from teachenv.report.schedule_chart import one_schedule
from teachenv.report.sweep_charts import grid_sweeps, tuning_sweeps
from teachenv.report.tables import Table
from teachenv.report.web_study import study_sections
from teachenv.scenarios.files import format_settings
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.folders import damaged, read_whole
from teachenv.support.plugins import load_plugin
from teachenv.support.storage import read_record
from teachenv.web.schema import STORE_FILE

MAX_FOLDERS = 500
#: A larger experiment gets an overview only.
_MOST_CELLS_IN_FULL = 12
_MOST_SWEEPS = 40
_LONGEST_LINE = 200
#: Loading a teacher checks its version.
_ANY_VERSION = 1000
#: From a folder and its name in the report, a reader makes the folder's sections.
Reader = Callable[[Path, str], list[Section]]


def stored_sections(root: Path) -> tuple[list[Section], list[str]]:
    """Return the sections, and all their warnings. These name each part that was left out."""
    found = list(islice(_find(root), MAX_FOLDERS + 1))
    if len(found) > MAX_FOLDERS:
        raise InputError(f"{root} holds over {MAX_FOLDERS} results. Give one of its folders.")
    if not found:
        advice = (
            "Give a folder from evaluate, benchmark, experiment, robustness, train, fit or serve."
        )
        raise InputError(f"{root} holds no results. {advice}")
    sections = []
    teachers = {}
    unread = Salvage()
    for folder, reader in found:
        name = "" if folder == root else folder.relative_to(root).as_posix()
        if reader:
            with unread.attempt(folder):
                sections += reader(folder, name)
        else:
            teachers[name or root.resolve().name] = folder
    if teachers:
        sections.append(_trainings(teachers))
    if not sections:
        raise InputError(unread.warnings[0])
    if unread.warnings:
        sections.insert(0, Section("Left out", "", [], warnings=unread.warnings))
    return sections, list(dict.fromkeys(text for each in sections for text in each.all_warnings))


def _find(root: Path) -> Iterator[tuple[Path, Reader | None]]:
    """Give each folder of results, with the function that reads it.

    A trained teacher has none, as they all share one section.
    """
    readers: dict[str, Reader | None] = {
        "results.json": _results,
        "experiment.json": _experiment,
        "robustness.json": _robustness,
        "fit.json": _fit,
        "demonstration.json": demonstration_sections,
        STORE_FILE: study_sections,
        "benchmark.json": benchmark_sections,
        "teacher.json": None,
    }
    for parent, children, files in os.walk(root):
        kinds = [readers[name] for name in readers if name in files]
        if is_experiment(Path(parent)):
            kinds.append(_experiment)
        children[:] = sorted(child for child in children if not child.startswith("."))
        if kinds:
            yield Path(parent), kinds[0]
            if kinds[0] in (_experiment, _robustness):  # Their own folders are their parts.
                children.clear()


def _results(folder: Path, name: str) -> list[Section]:
    """Show a comparison or, if it cannot be made again, the scores in its summary.csv."""
    kept = Salvage()
    results = None
    with kept.attempt(folder):
        results = kept.results(folder)
    if results is None or results.runs.empty:
        with kept.attempt(folder / "summary.csv"):
            rows = len(results.record["teachers"]) if results else None
            kept.add(summaries.stored_scores(read_whole(folder / "summary.csv", rows)))
    if results is None:
        return [
            Section(section_title("Comparison", name), name, kept.parts, warnings=kept.warnings)
        ]
    section = _comparison(results, name, kept)
    file = folder / "refits.csv"
    if file.exists():
        with kept.attempt(file):
            refits = read_whole(file)
            if refits.empty or len(refits) % len(results.record["teachers"]):
                raise damaged(file)
            kept.add(summaries.refits_table(refits, results.record["baseline"]))
    return [section]


def _experiment(folder: Path, name: str) -> list[Section]:
    """Show an experiment's overview and, if it has few cells, each of them in full."""
    kept = Salvage()
    notes = []
    experiment = Experiment.load(folder, kept.member)
    sweeps = list(islice(grid_sweeps(experiment), _MOST_SWEEPS + 1))
    if len(sweeps) > _MOST_SWEEPS:
        notes.append(f"Only the first {_MOST_SWEEPS} sweeps are drawn. summary.csv has them all.")
    cells = experiment.results if len(experiment.results) <= _MOST_CELLS_IN_FULL else {}
    if len(cells) < len(experiment.results):
        notes.append("For the figures of one cell, run teachenv report on its folder in current/.")
    if experiment.results:
        kept.add(summaries.experiment_table(experiment), *sweeps[:_MOST_SWEEPS])
    title = section_title("Experiment", name)
    sections = [Section(title, name, kept.parts, notes, warnings=kept.warnings)]
    for cell, results in cells.items():
        sections.append(_comparison(results, f"{name}: {cell}" if name else cell, Salvage()))
    return sections


def _robustness(folder: Path, name: str) -> list[Section]:
    kept = Salvage()
    robustness = Robustness.load(folder, kept.member)
    if robustness.results:
        kept.add(summaries.robustness_table(robustness), heat_map(robustness))
    return [Section(section_title("Robustness", name), name, kept.parts, warnings=kept.warnings)]


def _fit(folder: Path, name: str) -> list[Section]:
    """Show a fit. Each part is read by itself, as `Fit.load` would need them all."""
    kept = Salvage()
    stored = fitting.FORMAT.open(folder)
    fit = fitting.Fit(Scenario(), stored.record, pd.DataFrame(), [])
    kept.add(*summaries.fit_tables(fit))
    with kept.attempt(folder):
        kept.add(calibration(replace(fit, calibration=fitting.read_calibration(stored))))
    with kept.attempt(folder):
        curve = fitting.read_curve(stored)
        if len(curve):
            kept.add(learning_curve(replace(fit, learning_curve=curve)))
    with kept.attempt(folder):
        kept.add(*scenario_charts(whole_scenario(folder), 0))
    return [Section(section_title("Fit", name), name, kept.parts, warnings=kept.warnings)]


def _trainings(teachers: dict[str, Path]) -> Section:
    """Draw the trainings' curves, in a figure for each baseline, as a deck's is not a course's."""
    kept = Salvage()
    curves: dict[str, dict[str, pd.DataFrame]] = {}
    for name, folder in teachers.items():
        outcome = None
        baseline = "the published heuristic"
        with kept.attempt(folder):
            scenario = whole_scenario(folder)
            baseline = scenario.protocol.baseline
            kept.warnings += [
                f"From the fit that {name} was trained on: {text}" for text in scenario.fit_warnings
            ]
        with kept.attempt(folder):
            outcome = read_record(folder / "teacher.json", _ANY_VERSION).get("outcome")
            if outcome:
                load_plugin("agents", "load")(folder)  # This checks its record and weights.
            else:
                kept.warnings.append(f"The training in {folder} has not finished.")
        file = folder / "curves.csv"
        with kept.attempt(file):
            curve = read_whole(file, columns=TRAINING_COLUMNS)
            if curve.empty or (outcome and curve["steps"].max() < outcome["steps"]):
                raise damaged(file)
            curves.setdefault(baseline, {})[name] = curve
    for baseline, own in curves.items():
        training = pd.concat(own, names=["teacher"]).reset_index("teacher")
        kept.add(compared.training_curves(training, baseline))
    return Section("Trained teachers", "", kept.parts, warnings=kept.warnings)


def _comparison(results: Results, name: str, kept: Salvage) -> Section:
    """Show all that the results' tables allow, after whatever `kept` already has."""
    scenario = results.scenario
    kept.warnings += results_warnings(results)
    for table, make in _comparison_parts(results):
        if len(getattr(results, table)):
            with kept.attempt(f"{table}.csv of {name or 'the comparison'}"):
                kept.add(*make())
    kept.add(*scenario_charts(scenario, results.record["seed"]))
    lines = format_settings(scenario.defining_settings).splitlines()
    details = {
        "The scenario": "\n".join(
            line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} …" for line in lines
        ),
        "Versions": "\n".join(map(" ".join, results.record["versions"].items())),
    }
    title = section_title("Flashcards" if scenario.is_deck else "Comparison", name)
    return Section(title, name, kept.parts, (), details, kept.warnings)


def _comparison_parts(results: Results) -> Iterator[tuple[str, Callable[[], Iterable[Part]]]]:
    """Give the name of a stored table, with a function that makes the parts which need it."""
    yield "runs", lambda: _tables(results)
    if len(results.record["teachers"]) > 1:
        yield "runs", lambda: [compared.paired_differences(results)]
    yield "curves", lambda: [compared.over_time(results, name) for name in ("acp", "relative_acp")]
    yield "skills", lambda: [compared.by_skill(results)]
    yield "tuning", lambda: tuning_sweeps(results)
    baseline = results.scenario.protocol.baseline
    yield "training", lambda: [compared.training_curves(results.training, baseline)]
    if len(results.runs):
        yield "schedule", lambda: [one_schedule(results)]


def _tables(results: Results) -> list[Table]:
    """Return the tables that `evaluate` prints, with notes for a reader who did not run it."""
    first, *others = summaries.results_tables(results)
    notes = [_describe(results.scenario), *first.notes]
    if results.skills.empty and results.schedule.empty:
        notes.append(
            "These results are of the first format, which kept no scores by skill, "
            "schedules or training curves. Evaluate again for those."
        )
    return [replace(first, notes=notes), *others]


def _describe(scenario: Scenario) -> str:
    skills = f"{scenario.skills:,}"
    items = f"{scenario.items:,}"
    size = f"{skills} cards" if scenario.is_deck else f"{skills} skills, {items} items"
    return (
        f"{size} and {scenario.steps:,} reviews, for simulated {scenario.student} students with "
        f"{scenario.rules.answers} answers. A teacher with full knowledge has the student's true "
        "parameters; one with history knowledge sees what a tutor sees."
    )
