"""A log's rows as the records of a tutor's learners."""

import numpy as np
import pandas as pd

from teachenv.fitting.matching import matched
from teachenv.logs import duolingo
from teachenv.logs.log import Log
from teachenv.students.practices import LESSON, UNKNOWN_ITEM
from teachenv.support.errors import InputError
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.standing import INTRODUCED, STUDIED, RecordRow


def by_learner(
    log: Log, rows: pd.DataFrame, course: Course, clock: Clock
) -> tuple[dict[str, list[RecordRow]], list[str]]:
    """Return each learner's practices among some `rows` of a log, and notes on those not used."""
    if rows.empty:
        return {}, []
    clock.check(log)
    rows, notes = matched(log, rows, course.scenario)
    if _states_pasts(log, course) and len(rows):
        rows = pd.concat([duolingo.with_pasts(own) for _, own in rows.groupby("learner")])
    is_lesson = (rows["item"] == LESSON).to_numpy()
    table = pd.DataFrame(
        {
            "learner": rows["learner"].to_numpy(),
            "day": clock.days(rows["time"].to_numpy()),
            "item": rows["item"].clip(lower=UNKNOWN_ITEM).to_numpy(),
            "outcome": np.select(
                [is_lesson, rows["is_study"]], [INTRODUCED, STUDIED], rows["correct"]
            ),
            "skills": rows["skills"].map(tuple).to_numpy(),
        }
    )
    # `read_log` has dropped the copies, so rows that are alike are true repeats.
    table["attempt"] = table.groupby(list(table.columns), sort=False).cumcount()
    table["grade"] = rows["grade"].to_numpy()
    table["seconds"] = rows["seconds"].to_numpy()
    columns = [table[name].tolist() for name in ("learner", *RecordRow._fields)]
    practices: dict[str, list[RecordRow]] = {}
    for learner, *fields in zip(*columns, strict=True):
        practices.setdefault(learner, []).append(RecordRow(*fields))
    return practices, notes


def with_log(learner: Learner, practices: list[RecordRow], log: Log, course: Course) -> Learner:
    """Return a new learner, who has both what `learner` had and the practices from a log."""
    if _states_pasts(log, course):  # Its rows tell of all that came before them.
        learner = Learner(learner.name)
    merged = Learner(learner.name)
    logged = {_key(practice) for practice in practices} if learner.record else set()
    others = [practice for practice in learner.record if _key(practice) not in logged]
    merged.record = sorted(others + practices, key=lambda practice: practice.day)

    summed_up = sum(practice.day <= learner.first_open_day for practice in practices)
    if not summed_up:
        merged.summary = learner.summary
    elif learner.summary and summed_up < learner.summary.practices:
        raise InputError(
            f"The log has only {summed_up:,} of the {learner.summary.practices:,} older answers of "
            f"{learner.name!r}, which the tutor has summed up. Give their whole history, or only "
            "newer answers."
        )

    merged.rollover_hour = learner.rollover_hour if log.rollover_hour is None else log.rollover_hour
    # A card that a later export has in use again is no longer retired.
    in_use = {practice.item for practice in practices} if log.format == "anki" else set()
    retired = {course.item(name) for name in log.retired if course.has_item(name)}
    merged.retired = (learner.retired - in_use) | retired
    return merged


def _states_pasts(log: Log, course: Course) -> bool:
    """Return whether each row's past is taken from the row, as it is when the model is fitted."""
    return log.pasts is not None and course.given.population.quirks.reads_stated_pasts


def _key(practice: RecordRow) -> tuple[object, ...]:
    return round(practice.day, 9), practice.identity
