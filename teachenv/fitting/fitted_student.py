"""This module writes an estimate as the scenario keys of a student model."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from teachenv.fitting.estimate import Estimate
from teachenv.fitting.numbered_log import NumberedLog
from teachenv.fitting.unknowns import HIDDEN_SCOPES, Unknown, by_parameter
from teachenv.students.equations import reads_answers
from teachenv.support.arrays import Floats

#: Keeps apart skills that nearly always come together.
_DAMPING = 0.3


def student_settings(estimate: Estimate) -> dict[str, Any]:
    """Return the scenario keys of a fitted student."""
    design = estimate.design
    settings = parameter_settings(estimate, shares_difficulty=True)
    if reads_answers(design.kind) and design.log.rollover_hour is not None:
        settings["rollover_hour"] = design.log.rollover_hour
    return settings


def parameter_settings(estimate: Estimate, shares_difficulty: bool = False) -> dict[str, Any]:
    """Return the keys of a fit's population. Its course is `known`, and only learners are hidden.

    If `shares_difficulty`, what a skill's items have in common is moved into the skill.
    """
    design = estimate.design
    unknowns = design.unknowns
    values = _parameter_values(estimate)
    easinesses = [each.name for each in unknowns if each.is_offset and each.scope == "skill"]
    if shares_difficulty and easinesses:
        of_skills, of_items = _shares_of_difficulty(design.log, values["difficulty"])
        values[easinesses[-1]] = values[easinesses[-1]] - of_skills
        values["difficulty"] = of_items

    settings = {name: _rounded(value) for name, value in values.items()}
    for unknown, mean, spread in zip(unknowns, estimate.means, estimate.spreads, strict=True):
        if unknown.scope in HIDDEN_SCOPES:
            settings[unknown.name] = distribution(unknown, mean, spread)
    if design.adds_logits:
        settings["test_difficulty"] = _rounded(np.mean(settings["difficulty"]))
    known = [each.name for each in unknowns if each.scope in ("skill", "item")]
    if known:
        settings["known"] = list(dict.fromkeys(known))
    return design.options | settings


def _parameter_values(estimate: Estimate) -> dict[str, Floats]:
    """Return each parameter's value for every skill or item. Other parameters get one value."""
    design = estimate.design
    log = design.log
    items = log.skill_names if log.items_are_skills else log.item_names
    sizes = {"skill": len(log.skill_names), "item": len(items)}
    coefficients = design.coefficients(estimate.means, estimate.departures).values
    of_unknowns = [
        np.full(sizes[unknown.scope], part) if unknown.scope in sizes else part[0]
        for unknown, part in zip(design.unknowns, design.split(coefficients), strict=True)
    ]
    return by_parameter(design.unknowns, of_unknowns)


def distribution(unknown: Unknown, mean: float, spread: float) -> str:
    """Write how a parameter is drawn.

    One that does not vary gets a spread of 0, because a tutor would not know a fixed number.
    """
    if unknown.is_factor and mean > 0:
        return f"lognormal({math.log(mean):.5g}, {spread:.4g})"
    if unknown.is_factor or not unknown.varies:
        spread = 0.0
    return f"normal({mean:.5g}, {spread:.4g})"


def _shares_of_difficulty(log: NumberedLog, difficulty: Floats) -> tuple[Floats, Floats]:
    """Split the items' difficulty into what each skill's items have in common, and the rest.

    No prediction changes, and a skill's recall becomes the chance on a typical item of its own.
    """
    if log.items_are_skills:
        return np.zeros(len(difficulty)), difficulty
    item_skills = log.item_skills()
    starts = np.cumsum([0, *map(len, item_skills)])
    shape = (len(item_skills), len(log.skill_names))
    q_matrix = csr_array((np.ones(starts[-1]), np.concatenate(item_skills), starts), shape)
    common = lsqr(q_matrix, difficulty - difficulty.mean(), damp=_DAMPING)[0]
    return common, difficulty - q_matrix @ common


def _rounded(values: Any) -> Any:
    """Round values so that they are easy to read in a file, and still finer than any fit."""
    return (np.round(values, 5) + 0.0).tolist()  # Adding 0 turns -0.0 into 0.0.
