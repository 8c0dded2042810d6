"""A fit as scenario keys. The calendar that a log suggests is a starting point, to be edited."""

import math
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from teachenv.fitting.estimate import Estimate
from teachenv.fitting.numbered_log import NumberedLog
from teachenv.fitting.unknowns import HIDDEN, gathered
from teachenv.logs.log import Log
from teachenv.scenarios.calendar import WEEK
from teachenv.students.equations import reads_answers
from teachenv.support.arrays import Floats

_LEAST_WEEKS = 4
_LEAST_REVIEWS = 3
_MOST_DECK_STEPS = 200
#: Keeps apart skills that nearly always come together.
_DAMPING = 0.3


def course_settings(log: Log, answers: NumberedLog) -> dict[str, Any]:
    clock: dict[str, Any] = {"start_time": answers.start_time}
    if log.has_dates:
        clock = {"start_date": date(1970, 1, 1) + timedelta(seconds=answers.start_time)}
    return (
        clock
        | (_deck(answers) if log.items_are_skills else _course(answers))
        | {"answers": "drawn"}
    )


def student_settings(estimate: Estimate) -> dict[str, Any]:
    """Return the scenario keys of a fitted student."""
    design = estimate.design
    settings = parameter_settings(estimate, shares_difficulty=True)
    if reads_answers(design.kind) and design.answers.rollover_hour is not None:
        settings["rollover_hour"] = design.answers.rollover_hour
    return settings


def parameter_settings(estimate: Estimate, shares_difficulty: bool = False) -> dict[str, Any]:
    """Return the keys of a fit's population. Its course is `known`, and only learners are hidden.

    If `shares_difficulty`, what a skill's items have in common is moved into the skill.
    """
    design = estimate.design
    answers = estimate.design.answers
    items = answers.skill_names if answers.items_are_skills else answers.item_names
    sizes = {"skill": len(answers.skill_names), "item": len(items)}
    numbers = design.split(design.numbers(estimate.means, estimate.departures)[0])
    fixed = [
        np.full(sizes[unknown.scope], each) if unknown.scope in sizes else each[0]
        for unknown, each in zip(design.unknowns, numbers, strict=True)
    ]
    found = gathered(design.unknowns, fixed)
    of_skills = [u.name for u in design.unknowns if u.is_offset and u.scope == "skill"]
    if shares_difficulty and of_skills:
        shares = _shares_of_difficulty(answers, found["difficulty"])
        found[of_skills[-1]] = found[of_skills[-1]] - shares[0]
        found["difficulty"] = shares[1]
    settings = {name: _rounded(each) for name, each in found.items()}
    for u, mean, spread in zip(design.unknowns, estimate.means, estimate.spreads, strict=True):
        if u.scope in HIDDEN:  # Never a fixed number, which a tutor would not know.
            is_log = u.is_factor and mean > 0
            family, centre = ("lognormal", math.log(mean)) if is_log else ("normal", mean)
            spread *= u.varies and is_log == u.is_factor
            settings[u.name] = f"{family}({centre:.5g}, {spread:.4g})"
    if design.kind.combines == "logits":
        settings["test_difficulty"] = _rounded(np.mean(settings["difficulty"]))
    known = list(dict.fromkeys(u.name for u in design.unknowns if u.scope in sizes))
    return design.options | settings | ({"known": known} if known else {})


def _shares_of_difficulty(answers: NumberedLog, difficulty: Floats) -> tuple[Floats, Floats]:
    """(K,) what a skill's items have in common, and (J,) the rest.

    No prediction changes, and a skill's recall becomes the chance on a typical item of its own.
    """
    if answers.items_are_skills:
        return np.zeros(len(difficulty)), difficulty
    rows = answers.item_skills()
    starts = np.cumsum([0, *map(len, rows)])
    shape = len(rows), len(answers.skill_names)
    q_matrix = csr_array((np.ones(starts[-1]), np.concatenate(rows), starts), shape)
    common = lsqr(q_matrix, difficulty - difficulty.mean(), damp=_DAMPING)[0]
    return common, difficulty - q_matrix @ common


def _rounded(values: Any) -> Any:
    """Short enough to read in a file, and far finer than any fit."""
    return (np.round(values, 5) + 0.0).tolist()


def _course(answers: NumberedLog) -> dict[str, Any]:
    """Skills come in the week when the median learner met them, with a sitting every week."""
    introductions = answers.first_days // WEEK * WEEK
    usual_end = pd.Series(answers.day).groupby(answers.learner).max().median()
    first = introductions[0]
    last = max(usual_end, introductions[-1], first + _LEAST_WEEKS * WEEK)
    sittings = np.arange(first + WEEK, last + 1e-6, WEEK)
    reviews = max(_LEAST_REVIEWS, math.ceil(len(introductions) / len(sittings)))
    return {
        "skills": len(answers.skill_names),
        "skill_names": answers.skill_names,
        "item_names": answers.item_names,
        "item_skills": answers.item_skills(),
        "introduction_days": introductions,
        "introductions_are_attempts": answers.introductions > 0,
        "sittings": [[day, reviews] for day in sittings.tolist()],
    }


def _deck(answers: NumberedLog) -> dict[str, Any]:
    """Cards come at the log's average pace."""
    by_learner = pd.Series(answers.day).groupby(answers.learner)
    pace = (by_learner.max() - by_learner.min()).sum() / len(answers.day)
    return {
        "cards": len(answers.skill_names),
        "card_names": answers.skill_names,
        "steps": int(min(by_learner.size().median(), _MOST_DECK_STEPS)),
        "days_per_step": float(f"{np.clip(pace, 1e-5, 100):.3g}"),
    }
