"""The tables of advice that a Tutor returns: the next items, what is due, and a plan."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from teachenv.scenarios.calendar import MAX_REVIEWS
from teachenv.scenarios.term import late_skill_warnings
from teachenv.support.arrays import Floats, Ints
from teachenv.support.errors import InputError, whole_number
from teachenv.support.tables import small_table
from teachenv.tutoring import advice, due, fallback
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.planning import default_plan
from teachenv.tutoring.reasons import contradicted, reason
from teachenv.tutoring.sitting import Sitting

MAX_COUNT = 1000
BUDGET_SPENT = "A learner whose answers have used up the scenario's review_budget gets no items."
CONTRADICTED = (
    "Where a learner's latest answers contradict the model, no chance is shown. If that is common, "
    "fit a model to the course's own log."
)
NOTHING_DUE = "Nothing is due."
EXTRA_PRACTICE = "Nothing is due, so this is only extra practice."
EXAM_OVER = "The Tutor's exam is over, so this advice is for later recall. `next` takes a new exam."


def notes_on_course(course: Course, exam: float | None) -> list[str]:
    """Return what the owner of a course should know about all its advice."""
    notes = [f"Warning: {text}" for text in late_skill_warnings(course.given.calendar, exam)]
    return [*notes, fallback.NOTE] if course.falls_back else notes


@dataclass(frozen=True)
class Tables:
    """This works out the advice for a sitting, and lays it out with a Tutor's times and words."""

    clock: Clock
    #: What is shown beside an item's name.
    texts: dict[str, str]
    #: Whether the answers' times are real, and not only their order.
    has_times: bool
    #: The notes that go with every table.
    notes: list[str]
    #: The day of the Tutor's own exam, if it has one.
    exam: float | None

    def next_items(self, sitting: Sitting, count: int | None) -> pd.DataFrame:
        """Return the table of `Tutor.next`."""
        items = sitting.next_items(_checked_count(sitting, "count", count, least=1))
        chances = sitting.chances(items)
        reasons = [
            reason(sitting, item, chance, self.has_times)
            for item, chance in zip(items.tolist(), chances.tolist(), strict=True)
        ]
        is_contradicted = np.array([each.is_contradicted for each in reasons], np.bool_)
        is_extra = sitting.course.has_default_teacher and due.are_all_resting(sitting, items)
        gains = advice.skill_gains(sitting, items, chances)
        table = self._table(
            sitting,
            {"rank": np.arange(1, len(items) + 1)},
            items,
            recall=np.where(is_contradicted, np.nan, chances),
            expected_gain=advice.as_mean_recall(sitting, gains),
            reason=[f"{each.text} {EXTRA_PRACTICE}" if is_extra else each.text for each in reasons],
            gain_points=np.where(is_contradicted, np.nan, 100 * gains),
        )
        notes = table.attrs["notes"]
        if is_contradicted.any():
            notes.append(CONTRADICTED)
        if is_extra:
            notes.append(EXTRA_PRACTICE)
        if sitting.exam is None and self.exam is not None:
            notes.append(EXAM_OVER)
        return table

    def due_items(self, sitting: Sitting, retention: float) -> pd.DataFrame:
        """Return the table of `Tutor.due`."""
        items, skills, days, recall = due.due_items(sitting, retention)
        is_contradicted = contradicted(sitting, skills, recall)
        shown = np.where(is_contradicted, np.nan, recall)
        table = self._table(sitting, {}, items, due=self.clock.times(days), recall=shown)
        if is_contradicted.any():
            table.attrs["notes"].append(CONTRADICTED)
        if table.empty:
            table.attrs["notes"].append(NOTHING_DUE)
        return table

    def plan(self, sitting: Sitting, at: Any, per_day: int | None) -> pd.DataFrame:
        """Return the table of `Tutor.plan`, for the time `at` as the user gave it."""
        plan_days = np.maximum(self.clock.each_day(at, sitting.tests.item()), sitting.day)
        occasions = self._occasions(sitting, at, plan_days, per_day)
        # On a large deck the search, which trusts the model, would plan nothing but new cards.
        if sitting.course.has_default_teacher and not sitting.course.scenario.is_deck:
            reviews = default_plan(sitting, occasions)
        else:
            reviews = sitting.schedule(occasions)
        scores = {
            "forecast": advice.forecast(sitting, reviews),
            "no_review": advice.forecast(sitting, []),
        }
        days, items = np.array(reviews).reshape(-1, 2).T
        when = {
            "day": plan_days.searchsorted(days).astype(np.int64),
            "time": self.clock.times(days),
            "rank": np.arange(1, len(days) + 1) - days.searchsorted(days),
        }
        columns = {name: np.full(len(days), score) for name, score in scores.items()}
        table = self._table(sitting, when, items.astype(np.int64), **columns)
        table.attrs |= scores
        return table

    def _occasions(
        self, sitting: Sitting, at: Any, plan_days: Floats, per_day: int | None
    ) -> Floats:
        """Return the day of each review that a plan may have. Today's answers have used some."""
        per_day = _checked_count(sitting, "per_day", per_day, least=0)
        limits = np.full(len(plan_days), per_day)
        limits[0] = max(per_day - sitting.answers_since(self.clock.midnight(at)), 0)
        if limits.sum() > MAX_REVIEWS:
            raise InputError(f"That plan has over {MAX_REVIEWS:,} reviews. Plan a shorter time.")
        return plan_days.repeat(limits)

    def _table(
        self, sitting: Sitting, first: dict[str, Any], items: Ints, **last: Any
    ) -> pd.DataFrame:
        """Return a row for each item: the learner, `first`, the item and its skills, and `last`."""
        course = sitting.course
        skill_names = course.scenario.skill_names
        names = [course.scenario.item_names[item] for item in items.tolist()]
        skills = (tuple(skill_names[k] for k in course.skills_of(item)) for item in items.tolist())
        columns = {
            "learner": [sitting.learner.name] * len(names),
            **first,
            "item": names,
            "skills": np.fromiter(skills, object),
            **last,
        }
        if self.texts:
            columns["text"] = [self.texts.get(name, "") for name in names]
        if "gain_points" in columns:  # Programs that count columns still find the older ones.
            columns["gain_points"] = columns.pop("gain_points")
        table = small_table(columns, len(names))
        table.attrs["notes"] = list(self.notes)
        if sitting.reviews_left == 0:
            table.attrs["notes"].append(BUDGET_SPENT)
        return table


def _checked_count(sitting: Sitting, name: str, count: int | None, least: int) -> int:
    """Return a number of reviews that a user gave, or else that of a usual sitting."""
    if count is None:
        count = min(sitting.course.usual_count, MAX_COUNT)
    return whole_number(name, count, least, MAX_COUNT)
