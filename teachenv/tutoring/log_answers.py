"""A log's rows as the answers of each learner."""

import pandas as pd

from teachenv.fitting import matching
from teachenv.logs import duolingo
from teachenv.logs.log import Log
from teachenv.support.errors import InputError
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import INSTANT, LESSON, STUDY, Answer, Learner


def by_learner(
    log: Log, rows: pd.DataFrame, course: Course, clock: Clock
) -> tuple[dict[str, list[Answer]], list[str]]:
    """Those of the log's `rows` that are on the course, in order of time, and notes."""
    rows, notes = matching.matched(log, rows, course.scenario)
    if states_pasts(log, course) and len(rows):
        rows = pd.concat([duolingo.with_pasts(own) for _, own in rows.groupby("learner")])
    outcome = rows["correct"].astype(int).mask(rows["is_study"], STUDY)
    table = pd.DataFrame(
        {
            "learner": rows["learner"].to_numpy(),
            "day": list(map(clock.day, rows["time"].tolist())),
            "item": rows["item"].clip(lower=-1).to_numpy(),
            "outcome": outcome.mask(rows["item"] == matching.LESSON, LESSON).to_numpy(),
            "skills": rows["skills"].map(tuple).to_numpy(),
        }
    )
    # `read_log` has dropped the copies, so these are true repeats.
    table.insert(4, "attempt", table.groupby(list(table.columns), sort=False).cumcount())
    answers: dict[str, list[Answer]] = {}
    for learner, *fields in zip(*(table[column].tolist() for column in table), strict=True):
        answers.setdefault(learner, []).append(Answer(*fields))
    return answers, notes


def states_pasts(log: Log, course: Course) -> bool:
    """DAS3H is fitted to a Duolingo log's rows alone."""
    return log.pasts is not None and course.given.student != "das3h"


def with_answers(name: str, learner: Learner, answers: list[Answer], course: Course) -> Learner:
    """A new object. Answers as old as the settled ones are taken only as all of those."""
    merged = Learner()
    old = sum(answer.day <= learner.settled_day + INSTANT / 2 for answer in answers)
    if not old:
        merged.settled = learner.settled
        merged.settled_count = learner.settled_count
        merged.settled_day = learner.settled_day
    elif old < learner.settled_count:
        raise InputError(
            f"The log has only {old:,} of the {learner.settled_count:,} older answers of {name!r}, "
            "which the tutor has summed up. Give their whole history, or only newer answers."
        )
    seen = {each._replace(day=round(each.day, 9)) for each in answers} if learner.recent else set()
    kept = [each for each in learner.recent if each._replace(day=round(each.day, 9)) not in seen]
    merged.recent = sorted(kept + answers, key=lambda answer: answer.day)
    merged.settle(course)
    return merged
