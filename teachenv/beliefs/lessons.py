"""The lessons that a course's calendar gives, where each counts as a practice of its skill."""

import numpy as np

from teachenv.students.practices import LESSON, Practices
from teachenv.support.arrays import Floats


def with_lessons(practices: Practices, lesson_days: Floats) -> Practices:
    """Return the practices with the calendar's lessons added, as the first rows.

    A history gets none if it begins with a lesson of its own, or before the calendar's.

    Args:
        lesson_days: the day of each skill's lesson, or NaN if none is to be added.
    """
    rows = practices.row[practices.firsts]
    skills = practices.skill[practices.firsts]
    is_due = (practices.item[rows] != LESSON) & (lesson_days[skills] <= practices.day[rows])
    if not is_due.any():
        return practices
    rows = rows[is_due]
    skills = skills[is_due]
    count = len(rows)
    unknown = np.full(count, np.nan)
    return Practices.of(
        learner=np.append(practices.learner[rows], practices.learner),
        item=np.append(np.full(count, LESSON), practices.item),
        day=np.append(lesson_days[skills], practices.day),
        correct=np.append(np.zeros(count, np.bool_), practices.correct),
        is_study=np.append(np.ones(count, np.bool_), practices.is_study),
        grade=np.append(unknown, practices.grade),
        seconds=np.append(unknown, practices.seconds),
        score=np.append(np.zeros(count), practices.score),
        row=np.append(np.arange(count), count + practices.row),
        skill=np.append(skills, practices.skill),
        rollover_hour=practices.rollover_hour,
    )
