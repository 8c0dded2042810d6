"""A log as arrays, with its skills numbered in the order in which learners meet them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from teachenv.logs.log import Log
from teachenv.simulation.history import INTRODUCTION
from teachenv.students.spaced import TIME_SCALES
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.units import SECONDS_IN_DAY


@dataclass(frozen=True, eq=False)
class Answers:
    """N rows in order of learner and time, and E pairs of a row and one of its skills."""

    learner: Ints  # (N,)
    item: Ints  # (N,) -1 for practice without an answer
    day: Floats  # (N,) from `start_time`
    correct: Flags  # (N,)
    score: Floats  # (N,) `correct`, or the share of right answers where a row holds several
    row: Ints  # (E,) in order of learner, skill and time
    skill: Ints  # (E,)
    learners: int
    item_names: list[str]
    skill_names: list[str]
    first_days: Floats  # (K,) when the median learner meets each skill
    start_time: float
    introductions: int
    items_are_skills: bool
    #: (E, 3) the days since the last practice, and the right and wrong answers so far, where the
    #: log's rows state them.
    pasts: Floats | None

    @cached_property
    def starts_history(self) -> Flags:
        """(E,) whether this is the learner's first practice of the skill."""
        cell = self.learner[self.row] * len(self.skill_names) + self.skill
        starts: Flags = np.diff(cell, prepend=-1) != 0
        return starts

    @cached_property
    def firsts(self) -> Ints:
        """(C,) the first pair of each history."""
        return np.flatnonzero(self.starts_history)

    @cached_property
    def cell(self) -> Ints:
        """(E,) the history, of one learner and one skill, that each pair belongs to."""
        return np.asarray(self.starts_history.cumsum() - 1)

    @cached_property
    def elapsed(self) -> Floats:
        """(E,) the days since the last practice in that history; inf at its start."""
        return np.where(self.starts_history, np.inf, np.diff(self.day[self.row], prepend=0))

    @cached_property
    def fading(self) -> Floats:
        """(E, S) what is left of each of the spaced student's traces."""
        return np.exp(-self.elapsed[:, None] / TIME_SCALES)

    @cached_property
    def in_order_of_rows(self) -> Ints:
        """(E,) the pairs. Those of row n are at `row_starts[n]` to `row_starts[n + 1]`."""
        return np.argsort(self.row, kind="stable")

    @cached_property
    def row_starts(self) -> Ints:
        return np.append(0, np.bincount(self.row, minlength=len(self.day)).cumsum())

    def by_row(self, by_pair: Floats | Flags) -> Floats:
        """(N,) sums."""
        return np.bincount(self.row, by_pair, len(self.day)).astype(np.float64)

    @property
    def is_return(self) -> Flags:
        """(E,) whether the learner has practised the skill before, in the log or outside it."""
        return ~self.starts_history if self.pasts is None else self.pasts[:, 1:].sum(axis=1) > 0

    def item_skills(self) -> list[list[int]]:
        """An item logged with different skills gets those of its first row."""
        _, first_rows = np.unique(self.item, return_index=True)
        pairs = np.isin(self.row, first_rows) & (self.item[self.row] >= 0)
        skills: list[list[int]] = [[] for _ in self.item_names]
        for item, skill in zip(self.item[self.row[pairs]], self.skill[pairs].tolist(), strict=True):
            skills[item].append(skill)
        return skills


def number(log: Log, table: pd.DataFrame | None = None) -> Answers:
    """`table` stands in for the log's `practice`."""
    table = log.practice() if table is None else table
    learner, learners = pd.factorize(table["learner"])
    is_lesson = (table["item"] == INTRODUCTION).to_numpy() & (not log.items_are_skills)
    item, items = pd.factorize(table["item"].mask(is_lesson | table["is_study"]), sort=True)
    start_time = float(table["time"].min() // SECONDS_IN_DAY * SECONDS_IN_DAY)
    day = (table["time"].to_numpy() - start_time) / SECONDS_IN_DAY
    row = np.repeat(np.arange(len(table)), table["skills"].map(len))
    skill, skills = pd.factorize(
        np.array(list(chain.from_iterable(table["skills"])), object), sort=True
    )
    meetings = pd.DataFrame({"skill": skill, "learner": learner[row], "day": day[row]})
    first_days = meetings.groupby(["skill", "learner"])["day"].min().groupby("skill").median()
    order = np.argsort(first_days.to_numpy(), kind="stable")
    skill = np.argsort(order)[skill]
    by_history = np.lexsort((row, skill, learner[row]))
    correct = table["correct"].to_numpy() & ~is_lesson
    pasts = None
    score = np.asarray(correct, np.float64)
    if log.pasts is not None:
        score = np.where(table["score"].between(0, 1), table["score"], score)
        stated = table[["elapsed", "past_right", "past_wrong"]].to_numpy()[row[by_history]]
        pasts = stated / [SECONDS_IN_DAY, 1, 1]
    return Answers(
        learner=learner,
        item=item,
        day=day,
        correct=correct,
        score=score,
        row=row[by_history],
        skill=skill[by_history],
        learners=len(learners),
        item_names=list(items),
        skill_names=list(skills[order]),
        first_days=first_days.to_numpy()[order],
        start_time=start_time,
        introductions=int(is_lesson.sum()),
        items_are_skills=log.items_are_skills,
        pasts=pasts,
    )
