"""`fit` fits a student model to a log, judges it on held-out answers, and makes it a scenario."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teachenv.fitting import kinds, validation
from teachenv.fitting.chances import drift_settings
from teachenv.fitting.course import course_settings
from teachenv.fitting.design import Design
from teachenv.fitting.estimate import Estimate
from teachenv.fitting.fitted_student import student_settings
from teachenv.fitting.free_running import simulate
from teachenv.fitting.harm import harms
from teachenv.fitting.held_out import held_out
from teachenv.fitting.kinds import KINDS, baselines, compare_kinds, design_of, takes_option
from teachenv.fitting.numbered_log import NumberedLog, number
from teachenv.fitting.response_times import time_settings
from teachenv.fitting.solver import solve
from teachenv.fitting.verdict import NOT_CONVERGED, shows_memory, verdict
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios import files, student_kinds
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.students.das3h import parse_windows
from teachenv.students.model import StudentModel
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Floats, Ints
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.folders import Contents, FolderFormat, OpenFolder, damaged
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike, read_record, versions
from teachenv.support.terminal import progress_bar

FORMAT = FolderFormat(
    files.FIT_FILE,
    files.FIT_VERSION,
    required={
        "model": str,
        "constrained": bool,
        "refits": int,
        "held_out": str,
        "held_out_answers": int,
        "log_loss": float,
        "baselines": dict[str, dict[str, float | None]],
        "warnings": list[str],
    },
)
_CALIBRATION_FILE = "calibration.csv"
_CURVE_FILE = "learning_curve.csv"
MAX_PAIRS = 20_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    """This is what `fit` found.

    Args:
        scenario: the fitted course and students.
        record: counts, held-out scores and warnings, which are the contents of fit.json.
        calibration: predicted against observed rates of held-out answers.
        refits: for each bootstrap sample, the scenario keys that differ.
        learning_curve: the log's rates by number of practices, beside simulated learners'.
    """

    scenario: Scenario
    record: dict[str, Any]
    calibration: pd.DataFrame
    refits: list[dict[str, Any]]
    learning_curve: pd.DataFrame = field(default_factory=pd.DataFrame)

    def save(self, folder: PathLike) -> None:
        """Write a folder that is accepted as a scenario.

        Args:
            folder: a new or empty one.
        """
        fit_contents(self).save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> "Fit":
        """Read a stored fit.

        Args:
            folder: one that `save` or `teachenv fit` wrote.
        """
        stored = FORMAT.open(folder)
        refits = [
            files.read_settings(stored.path / _refit_file(index))
            for index in range(stored.record["refits"])
        ]
        scenario = Scenario.load(stored.path)
        return cls(scenario, stored.record, read_calibration(stored), refits, read_curve(stored))


def fit_contents(fit: Fit) -> Contents:
    """Return what a fit's folder holds."""
    stored: dict[str, pd.DataFrame | str] = {
        files.FILE_NAME: files.format_settings(fit.scenario.settings),
        _CALIBRATION_FILE: fit.calibration,
    }
    if len(fit.learning_curve):
        stored[_CURVE_FILE] = fit.learning_curve
    for index, refit in enumerate(fit.refits):
        stored[_refit_file(index)] = files.format_settings(refit)
    return Contents(FORMAT, fit.record, stored)


def read_calibration(stored: OpenFolder) -> pd.DataFrame:
    """Read a stored fit's calibration, which must count every held-out answer."""
    table = stored.table(_CALIBRATION_FILE, None, ["predicted", "observed", "answers"])
    if table.empty or table["answers"].sum() != stored.record["held_out_answers"]:
        raise damaged(stored.path / _CALIBRATION_FILE)
    return table


def read_curve(stored: OpenFolder) -> pd.DataFrame:
    """Read a stored fit's learning curve. That of an older fit, which had none, is empty."""
    if "curve_error" not in stored.record:
        return pd.DataFrame()
    return stored.table(_CURVE_FILE, None, ["observed", "simulated", "answers"])


def _refit_file(index: int) -> str:
    return f"refits/{index}.toml"


def fit(
    log: Log | pd.DataFrame | PathLike,
    model: str | type[StudentModel] | None = None,
    *,
    constrained: bool = True,
    windows: Sequence[float] | None = None,
    refits: int = 0,
    seed: int = 0,
    progress: bool = False,
) -> Fit:
    """Fit a kind of student to a log, and judge it on held-out answers.

    Args:
        log: a Log, or a file or table for `read_log`.
        model: a kind's name, your own StudentModel class, or "auto" for the kind that predicts
            held-out learners best. By default "das3h". For a log of flashcards it is "hlr", or
            "retrieval" if that clearly predicts held-out answers better, or "hlr" is at chance.
        constrained: keep idle time from raising recall, and practice from lowering it.
        windows: DAS3H's, in days.
        refits: how many bootstrap samples to fit as well.
        seed: fixes those samples and the folds.
        progress: show a progress bar.
    """
    log = read_log(log)
    default_model = kinds.DEFAULT_FOR_DECKS if log.items_are_skills else kinds.DEFAULT_FOR_COURSES
    name = _kind_name(model or default_model)
    refits = whole_number("refits", refits, 0, 1000)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if log.is_order_only and name == "auto":
        name = kinds.DEFAULT_WITHOUT_TIMES
    options = _options(log, name, windows)
    numbered = _checked_and_numbered(log)
    course = course_settings(log, numbered)
    Scenario(**course, student=KINDS[0] if name == "auto" else name)  # Refuses what is too large.

    comparison: dict[str, Any] = {}
    if name == "auto":
        comparison["kinds"] = compare_kinds(log, constrained, options, seed, progress)
    elif not model and log.items_are_skills:
        upset = kinds.rival_wins(log, constrained, seed, progress)
        comparison = {"kinds": upset} if upset else {}
    if comparison:
        name = comparison["kinds"]["scores"][0]["model"]

    design = design_of(name, numbered, constrained, options)
    fold, split_name = validation.split(numbered, design.scored, seed)
    chances, estimate, refitted = _solve_all(design, fold, refits, seed, progress)
    judged = design.scored & (fold >= 0)
    scores = verdict(log, numbered, name, judged, [each[judged] for each in chances])
    if not estimate.has_converged:
        scores["warnings"].append(NOT_CONVERGED)
    if not shows_memory(scores):
        course["shows_memory"] = False
    scenario = Scenario(**course, student=design.kind, **_settings(estimate, np.ones(len(fold))))
    scores["warnings"] += harms(scenario)
    drift = drift_settings(estimate, np.ones(len(fold), np.bool_))
    scenario = scenario.replace(fit_warnings=scores["warnings"], **drift)

    curve = _free_running(design, scenario, seed)
    calibration = validation.calibration(numbered.score[judged], chances[0][judged])
    record = {
        "model": name,
        "constrained": constrained,
        "seed": seed,
        "refits": refits,
        **_accounts(log, numbered),
        "converged": estimate.has_converged,
        "held_out": split_name,
        **scores,
        "curve_error": _curve_error(curve),
        **comparison,
        "versions": versions(),
    }
    return Fit(scenario, record, calibration, refitted, curve)


def _options(log: Log, name: str, windows: Sequence[float] | None) -> dict[str, Any]:
    """Return the arguments of the model's constructor that are given, and so are not fitted."""
    options: dict[str, Any] = {}
    if log.is_order_only:  # The model would otherwise take places in the order for seconds.
        options |= quirks_of(student_kinds.model_class(name)).timeless_options
    if windows is not None:
        if name != "auto" and not takes_option(name, "windows"):
            raise InputError("Only DAS3H has windows. Leave them out, or fit das3h.")
        options["windows"] = parse_windows(list(windows))
    return options


def _solve_all(
    design: Design, fold: Ints, refits: int, seed: int, progress: bool
) -> tuple[list[Floats], Estimate, list[dict[str, Any]]]:
    """Fit the model without each fold, then on all the answers, then on each bootstrap sample.

    Returns:
        The held-out chances of the model and its baselines, as `verdict` takes them; the fit to
        all the answers; and the scenario keys of each bootstrap sample.
    """
    numbered = design.log
    fits = 3 * (fold.max() + 1) + 1 + refits
    with progress_bar("Fitting", fits, progress) as advance:
        own_chances, estimates = held_out(design, fold, advance)
        chances = [own_chances]
        for baseline in baselines(design):
            chances.append(held_out(baseline, fold, advance, estimates)[0])
        chances.append(validation.constant_predictions(numbered.score, design.scored, fold))

        estimate = solve(estimates[0], np.ones(len(fold)))
        advance(1)
        refitted = []
        for index in range(refits):
            weights = resample(numbered, seed, index)
            refitted.append(_settings(solve(estimate, weights, is_resample=True), weights))
            advance(1)
    return chances, estimate, refitted


def _settings(estimate: Estimate, weights: Floats) -> dict[str, Any]:
    """Return the keys of a fitted student, which in a deck include how long its trials take."""
    is_deck = estimate.design.log.items_are_skills
    return student_settings(estimate) | (time_settings(estimate, weights) if is_deck else {})


def stored_record(source: object) -> dict[str, Any]:
    """Return the record of the fit that wrote a scenario's folder or file, or an empty one."""
    if not isinstance(source, str | os.PathLike):
        return {}
    path = Path(source).expanduser()
    folder = path.parent if path.name == files.FILE_NAME else path
    file = folder / FORMAT.record_file
    return read_record(file, FORMAT.version) if file.is_file() else {}


def fitted_scenario(source: ScenarioLike | Fit) -> tuple[Scenario, list[str]]:
    """Return a scenario and its fit's warnings, with what older fits left out filled in."""
    if isinstance(source, Fit):
        record = source.record
        scenario = source.scenario
    else:
        record = stored_record(source)
        scenario = Scenario.load(source)
    warnings = scenario.fit_warnings
    if scenario.rules.fit_warnings is None and record:
        warnings = list(record.get("warnings", []))
    if scenario.rules.shows_memory is None and not shows_memory(record):
        scenario = scenario.replace(shows_memory=False)  # Older fits say it only in their record.
    if record and "curve_error" not in record:  # Older fits were not tried for harm.
        warnings += harms(scenario)
    return scenario, warnings


def _checked_and_numbered(log: Log) -> NumberedLog:
    """Number the log's answers, unless some have no skill or there are too many to fit."""
    sizes = log.answers["skills"].map(len)
    if not len(sizes) or sizes.min() == 0:
        raise InputError(
            "Fitting needs answers, each with a skill. Read the log with the defaults."
        )
    if sizes.sum() > MAX_PAIRS:
        raise InputError(
            f"The log has {sizes.sum():,} pairs of an answer and a skill, and fit takes up to "
            f"{MAX_PAIRS:,}. Fit a sample of the learners."
        )
    return number(log)


def _kind_name(model: Any) -> str:
    """Return the name of the kind to fit. The presets of DAS3H are settings of it, not kinds."""
    if str(model).strip().lower() == "auto":
        return "auto"
    name, preset = student_kinds.resolve(model)
    return one_of("model to fit", model, ["auto", *KINDS]) if preset else name


def _free_running(fitted: Design, scenario: Scenario, seed: int) -> pd.DataFrame:
    """Return the log's learning curve, beside that of fitted students who take its schedule."""
    numbered = fitted.log
    skills = np.arange(len(numbered.skill_names))
    chance, _ = simulate(numbered, scenario.population, skills, numbered.item, seed)
    return validation.learning_curve(numbered, fitted.scored, chance)


def resample(numbered: NumberedLog, seed: int, index: int) -> Floats:
    """Return how many times each answer occurs in one bootstrap sample.

    The sample draws whole learners or, if there is only one learner, whole items.
    """
    unit = numbered.learner if numbered.learners > 1 else numbered.item + 1
    units = np.unique(unit)
    drawn = np.random.default_rng([seed, index, 1]).choice(units, len(units))
    return np.bincount(drawn, minlength=units.max() + 1)[unit].astype(np.float64)


def _curve_error(curve: pd.DataFrame) -> float:
    """Return the root mean square distance between the simulated and the observed curve."""
    squares = (curve["simulated"] - curve["observed"]) ** 2
    return float(np.average(squares, weights=curve["answers"]) ** 0.5)


def _accounts(log: Log, numbered: NumberedLog) -> dict[str, Any]:
    """Count what the log held, and what became of its rows."""
    return {
        "log_format": log.format,
        "rows": log.rows,
        "merged": log.merged,
        "dropped": log.dropped,
        "introductions": numbered.introductions,
        "answers": int((numbered.item >= 0).sum()),
        "learners": numbered.learners,
        "items": len(numbered.item_names),
        "skills": len(numbered.skill_names),
    }
