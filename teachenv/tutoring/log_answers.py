"""A log's rows as a store keeps them."""

import numpy as np
import pandas as pd

from teachenv.fitting.matching import matched
from teachenv.logs import duolingo
from teachenv.logs.log import Log
from teachenv.students.practices import LESSON
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.store.merging import Arrival
from teachenv.tutoring.store.schema import (
    INTRODUCED,
    STUDIED,
    Catalogue,
    Profile,
    StoredRow,
)

#: A row's item and skills.
_Subject = tuple[str, tuple[str, ...]]


def by_learner(
    log: Log, rows: pd.DataFrame, course: Course, clock: Clock
) -> tuple[dict[str, list[StoredRow]], list[str]]:
    """Return each learner's rows among some `rows` of a log, and notes on those not used.

    The latter are returned too, since a later model may have their skills.
    """
    if rows.empty:
        return {}, []
    clock.check(log)
    rows = rows.reset_index(drop=True)
    numbered, notes = matched(log, rows.assign(is_study=False), course.scenario)
    clock.days(numbered["time"].to_numpy())  # This refuses a time that is far off.
    subjects = _subjects(rows, numbered, course)
    rows = rows.assign(is_lesson=rows.index.isin(numbered.index[numbered["item"] == LESSON]))
    if _states_pasts(log, course):
        rows = pd.concat([duolingo.with_pasts(own) for _, own in rows.groupby("learner")])

    logged = zip(rows["item"].tolist(), rows["skills"].tolist(), strict=True)
    table = pd.DataFrame([subjects.get(pair, pair) for pair in logged], columns=["item", "skills"])
    table["learner"] = rows["learner"].to_numpy()
    table["time"] = rows["time"].to_numpy(np.float64)
    kinds = [rows["is_study"], rows["is_lesson"]]
    table["outcome"] = np.select(kinds, [STUDIED, INTRODUCED], rows["correct"])
    # `read_log` has dropped the copies, so rows that are alike are true repeats.
    table["lesson"] = table["skills"].where(table["outcome"] == INTRODUCED, "")
    alike = table.groupby(["learner", "time", "item", "outcome", "lesson"], sort=False)
    table["attempt"] = alike.cumcount()
    for name in ("grade", "seconds"):
        table[name] = rows[name].astype(object).where(rows[name].notna(), None).to_numpy()

    columns = [table[name].tolist() for name in ("learner", *StoredRow._fields)]
    found: dict[str, list[StoredRow]] = {}
    for learner, *fields in zip(*columns, strict=True):
        found.setdefault(learner, []).append(StoredRow(*fields))
    return found, notes


def arrival(rows: list[StoredRow], log: Log, course: Course) -> Arrival:
    """Return all that a log says of a learner who has these rows in it."""
    return Arrival(
        rows,
        Profile(rollover_hour=log.rollover_hour, retired=sorted(log.retired)),
        is_log=True,
        # A card that a later export has in use again is no longer retired.
        revives=log.format == "anki",
        states_pasts=_states_pasts(log, course),
    )


def describe(log: Log, catalogue: Catalogue) -> None:
    """Write what a log says of its course into a catalogue."""
    catalogue.texts |= log.texts
    catalogue.has_times = not log.is_order_only


def _subjects(
    rows: pd.DataFrame, numbered: pd.DataFrame, course: Course
) -> dict[_Subject, _Subject]:
    """Return what the store keeps for each logged item and skills that are on the course.

    Args:
        rows, numbered: the log's rows, and what `matched` made of them.
    """
    scenario = course.scenario
    distinct = rows.loc[numbered.index, ["item", "skills"]].drop_duplicates()
    found = numbered.loc[distinct.index, ["item", "skills"]]
    subjects = {}
    for (item, logged), (number, skills) in zip(distinct.values, found.values, strict=True):
        counted = {scenario.skill_names[skill] for skill in skills}
        names_more = counted < set(logged)
        if number >= 0 and tuple(skills) == course.skills_of(number) and not names_more:
            own_skills: tuple[str, ...] = ()
        else:
            own_skills = tuple(sorted(counted.union(logged)))
        subjects[item, logged] = scenario.item_names[number] if number >= 0 else item, own_skills
    return subjects


def _states_pasts(log: Log, course: Course) -> bool:
    """Return whether each row's past is taken from the row, as it is when the model is fitted."""
    return log.pasts is not None and course.given.population.quirks.reads_stated_pasts
