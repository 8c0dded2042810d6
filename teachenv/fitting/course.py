"""This module writes a log's course as scenario keys. Its calendar is a guess, to be edited."""

import math
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.logs.log import Log
from teachenv.scenarios.calendar import WEEK

_LEAST_WEEKS = 4
_LEAST_REVIEWS = 3
_MOST_DECK_STEPS = 200


def course_settings(log: Log, numbered: NumberedLog) -> dict[str, Any]:
    """Return the scenario keys of a log's clock, curriculum and calendar."""
    clock: dict[str, Any] = {"start_time": numbered.start_time}
    if log.has_dates:
        clock = {"start_date": date(1970, 1, 1) + timedelta(seconds=numbered.start_time)}
    course = _deck(numbered) if log.items_are_skills else _weekly_course(numbered)
    return clock | course | {"answers": "drawn"}


def _weekly_course(log: NumberedLog) -> dict[str, Any]:
    """Return a course whose skills come in the week when the median learner met them."""
    introduction_days = log.first_days // WEEK * WEEK
    usual_last_day = pd.Series(log.day).groupby(log.learner).max().median()
    first_day = introduction_days[0]
    last_day = max(usual_last_day, introduction_days[-1], first_day + _LEAST_WEEKS * WEEK)
    sitting_days = np.arange(first_day + WEEK, last_day + 1e-6, WEEK)
    reviews = max(_LEAST_REVIEWS, math.ceil(len(introduction_days) / len(sitting_days)))
    return {
        "skills": len(log.skill_names),
        "skill_names": log.skill_names,
        "item_names": log.item_names,
        "item_skills": log.item_skills(),
        "introduction_days": introduction_days,
        "introductions_are_attempts": log.introductions > 0,
        "sittings": [[day, reviews] for day in sitting_days.tolist()],
    }


def _deck(log: NumberedLog) -> dict[str, Any]:
    """Return a deck whose cards come at the log's average pace."""
    days_by_learner = pd.Series(log.day).groupby(log.learner)
    days_per_step = (days_by_learner.max() - days_by_learner.min()).sum() / len(log.day)
    return {
        "cards": len(log.skill_names),
        "card_names": log.skill_names,
        "steps": int(min(days_by_learner.size().median(), _MOST_DECK_STEPS)),
        "days_per_step": float(f"{np.clip(days_per_step, 1e-5, 100):.3g}"),
    }
