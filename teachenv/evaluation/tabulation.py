"""This module lays out an evaluation's scores as the tables of `Results`."""

from typing import Any

import numpy as np
import pandas as pd

from teachenv.evaluation.arms import Arm
from teachenv.evaluation.scores import Estimate, Scores
from teachenv.evaluation.statistics import half_width
from teachenv.scenarios.scenario import Scenario

TRAINING_COLUMNS = ["steps", "objective", "lead", "lead_ci"]


def evaluation_tables(
    arms: list[Arm], rows: list[int], scores: Scores, scenario: Scenario
) -> dict[str, pd.DataFrame]:
    """Return the tables of the comparison itself. `rows` has each arm's row in the scores."""
    names = pd.DataFrame({"teacher": [arm.label for arm in arms]})
    return {
        "runs": _runs(arms, rows, scores),
        "curves": _curves(names, rows, scores, scenario),
        "skills": _skills(names, rows, scores, scenario),
        "schedule": _schedule(arms, rows, scores),
        "training": _training(arms),
    }


def tuning_tables(
    arms: list[Arm], scores: Scores | None, scenario: Scenario
) -> dict[str, pd.DataFrame]:
    """Return the tables of tuning, from the scores of random and then of every setting tried."""
    tried = [(arm.label, settings) for arm in arms for settings in arm.candidates]
    names = pd.DataFrame(tried, columns=["teacher", "settings"], dtype="str")
    if scores is None:
        return {"tuning": names, "tuning_skills": names}
    table = names.copy()
    rows = list(range(1, len(names) + 1))
    for name, by_run in scores.metrics.items():
        table[name] = [by_run[row].mean() for row in rows]
        table[f"{name}_ci"] = [float(half_width(by_run[row])) for row in rows]
    best_rows = table.groupby("teacher")[scenario.objective].idxmax()
    table["chosen"] = table.index.isin(best_rows)
    return {"tuning": table, "tuning_skills": _skills(names, rows, scores, scenario)}


def _runs(arms: list[Arm], rows: list[int], scores: Scores) -> pd.DataFrame:
    runs = scores.infeasible.shape[1]

    def for_each_run(values: list[str]) -> Any:
        return pd.array(values, "str").repeat(runs)

    return pd.DataFrame(
        {
            "teacher": for_each_run([arm.label for arm in arms]),
            "run": np.tile(np.arange(runs), len(arms)),
            **{name: by_run[rows].ravel() for name, by_run in scores.metrics.items()},
            "infeasible": scores.infeasible[rows].ravel(),
            "knowledge": for_each_run([arm.teacher.knowledge for arm in arms]),
            "actions": for_each_run([arm.teacher.actions for arm in arms]),
            "settings": for_each_run([arm.settings for arm in arms]),
            "group": for_each_run([arm.group for arm in arms]),
        },
        copy=False,
    )


def _curves(
    names: pd.DataFrame, rows: list[int], scores: Scores, scenario: Scenario
) -> pd.DataFrame:
    table = names.merge(pd.DataFrame({"day": scenario.calendar.reading_days}), how="cross")
    _add_estimate(table, "acp", scores.acp, rows)
    _add_estimate(table, "relative_acp", scores.relative_acp, rows)
    return table


def _skills(
    names: pd.DataFrame, rows: list[int], scores: Scores, scenario: Scenario
) -> pd.DataFrame:
    table = names.merge(pd.DataFrame({"skill": range(scenario.skills)}), how="cross")
    _add_estimate(table, scenario.objective, scores.by_skill, rows)
    return table


def _add_estimate(table: pd.DataFrame, name: str, estimate: Estimate, rows: list[int]) -> None:
    table[name] = estimate.mean[rows].ravel()
    table[f"{name}_ci"] = estimate.half_width[rows].ravel()


def _schedule(arms: list[Arm], rows: list[int], scores: Scores) -> pd.DataFrame:
    reviews = [
        (arm.label, step, day, item, " ".join(map(str, skills)), correct)
        for arm, row in zip(arms, rows, strict=True)
        for step, (day, item, skills, correct) in enumerate(scores.schedules[row])
    ]
    return pd.DataFrame(reviews, columns=["teacher", "step", "day", "item", "skills", "correct"])


def _training(arms: list[Arm]) -> pd.DataFrame:
    """Return the validation curve of each teacher that has one."""
    curves = {}
    for arm in arms:
        curve = getattr(arm.teacher, "training_curve", None)
        if curve is not None:
            curves[arm.label] = curve[TRAINING_COLUMNS]
    if not curves:
        return pd.DataFrame(columns=["teacher", *TRAINING_COLUMNS])
    table: pd.DataFrame = pd.concat(curves, names=["teacher"])
    return table.reset_index("teacher").reset_index(drop=True)
