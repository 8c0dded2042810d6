"""This module turns a log into arrays, with skills numbered in the order learners meet them."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from teachenv.logs.log import Log
from teachenv.scenarios.calendar import USUAL_ROLLOVER_HOUR
from teachenv.simulation.history import INTRODUCTION
from teachenv.students.practices import Practices, in_order_of_histories
from teachenv.support.arrays import Floats, Ints
from teachenv.support.units import SECONDS_IN_DAY


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberedLog(Practices):
    """This holds a log's practices by learner and time, and the names behind their numbers.

    Days count from `start_time`. The item of a row without an answer is -1.
    """

    learner_names: list[str]
    item_names: list[str]
    skill_names: list[str]
    #: The day on which the median learner meets each skill.
    first_days: Floats
    #: In seconds, the start of the day on which the log begins.
    start_time: float
    #: How many of the rows are lessons.
    introductions: int
    items_are_skills: bool
    #: Each row's position in the log's source, if that is known.
    source_row: Ints | None = None

    @property
    def learners(self) -> int:
        return len(self.learner_names)

    def item_skills(self) -> list[list[int]]:
        """Return each item's skills. One that was logged with several sets keeps its first."""
        _, first_rows = np.unique(self.item, return_index=True)
        pairs = np.isin(self.row, first_rows) & (self.item[self.row] >= 0)
        skills: list[list[int]] = [[] for _ in self.item_names]
        for item, skill in zip(self.item[self.row[pairs]], self.skill[pairs].tolist(), strict=True):
            skills[item].append(skill)
        return skills

    def with_daily_gaps(self) -> "NumberedLog":
        """Return the same log, but that every return to a skill comes after exactly one day."""
        pasts = None
        if self.pasts is not None:
            pasts = self.pasts.copy()
            pasts[:, 0] = 1
        daily = replace(self, pasts=pasts)
        # No times of rows could give every skill such gaps, so they replace the cached property.
        object.__setattr__(daily, "elapsed", np.where(self.starts_history, np.inf, 1.0))
        return daily


def number(log: Log, table: pd.DataFrame | None = None) -> NumberedLog:
    """Give numbers to the learners, items and skills of a log, or of a `table` of its practice."""
    source_row = None
    if table is None:
        table = log.practice()
        source_row = _source_rows(log)
    learner, learner_names = pd.factorize(table["learner"])
    is_lesson = (table["item"] == INTRODUCTION).to_numpy() & (not log.items_are_skills)
    is_study = table["is_study"].to_numpy() | is_lesson
    item, item_names = pd.factorize(table["item"].mask(is_study), sort=True)
    start_time = float(table["time"].min() // SECONDS_IN_DAY * SECONDS_IN_DAY)
    day = (table["time"].to_numpy() - start_time) / SECONDS_IN_DAY
    correct = table["correct"].to_numpy() & ~is_lesson

    row = np.repeat(np.arange(len(table)), table["skills"].map(len))
    names = np.array(list(chain.from_iterable(table["skills"])), object)
    skill, skill_names, first_days = _number_skills(names, learner[row], day[row])
    order = in_order_of_histories(learner, row, skill)

    score = correct.astype(np.float64)
    pasts = None
    if log.pasts is not None:
        score = np.where(table["score"].between(0, 1), table["score"], score)
        stated = table[["elapsed", "past_right", "past_wrong"]].to_numpy()
        pasts = stated[row[order]] / [SECONDS_IN_DAY, 1, 1]
    rollover_hour = log.rollover_hour
    if rollover_hour is None and log.has_dates:
        rollover_hour = _quietest_hour(day)
    return NumberedLog(
        learner=learner,
        item=item,
        day=day,
        correct=correct,
        is_study=is_study,
        grade=table["grade"].to_numpy(np.float64),
        seconds=table["seconds"].to_numpy(np.float64),
        score=score,
        row=row[order],
        skill=skill[order],
        pasts=pasts,
        rollover_hour=rollover_hour,
        learner_names=list(learner_names),
        item_names=list(item_names),
        skill_names=skill_names,
        first_days=first_days,
        start_time=start_time,
        introductions=int(is_lesson.sum()),
        items_are_skills=log.items_are_skills,
        source_row=source_row,
    )


def _source_rows(log: Log) -> Ints | None:
    """Return the position in the source of each row of `log.practice()`, if that is known."""
    if log.source_rows is None or log.studied is None:
        return log.source_rows
    studied = log.studied.assign(source_row=log.studied.index.get_level_values(0))
    table = pd.concat([studied, log.answers.assign(source_row=log.source_rows)])
    return table.sort_values(["learner", "time"], kind="stable")["source_row"].to_numpy()


def _number_skills(names: np.ndarray, learner: Ints, day: Floats) -> tuple[Ints, list[str], Floats]:
    """Return each practice's skill, the skills' names, and the days when they are first met."""
    skill, skill_names = pd.factorize(names, sort=True)
    practices = pd.DataFrame({"skill": skill, "learner": learner, "day": day})
    meetings = practices.groupby(["skill", "learner"])["day"].min()
    first_days = meetings.groupby("skill").median().to_numpy()
    order = np.argsort(first_days, kind="stable")
    new_number = np.argsort(order)
    return new_number[skill], list(skill_names[order]), first_days[order]


def _quietest_hour(day: Floats) -> float:
    """Return the hour with the fewest practices within two hours of it, when learners sleep.

    Of equally quiet hours it takes the usual rollover, or else the first after that.
    """
    by_hour = np.bincount((24 * day).astype(np.int64) % 24, minlength=24)
    hours = (int(USUAL_ROLLOVER_HOUR) + np.arange(24)) % 24
    hours_around = (hours[:, None] + np.arange(-2, 2)) % 24
    nearby = by_hour[hours_around].sum(axis=1)
    return float(hours[nearby.argmin()])
