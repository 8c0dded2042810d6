"""A Tutor's default plan: the search of teachenv/plans/, with the rules that a student expects."""

import numpy as np

from teachenv.plans.problem import Problem
from teachenv.plans.rehearsal import Rehearsal
from teachenv.plans.sweeps import Sweeps
from teachenv.simulation.tally import MISSES, WINS
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Floats
from teachenv.teachers.resting import MISSES_WHEN_SET_ASIDE, SHORT_REST
from teachenv.tutoring.sitting import Review, Sitting

_MOST_SWEEPS = 6
#: A long plan gets fewer sweeps. Work is counted in skills whose gain is worked out.
_MOST_WORK = 1_000_000
#: Working out any gains at all takes as long as doing so for this many more skills.
_OVERHEAD = 1000


def default_plan(sitting: Sitting, days: Floats) -> list[Review]:
    """Return a learner's plan. `days` has the day of each occasion for a review."""
    problem = _problem(sitting, days)
    misses = sitting.standing.tally.counts[0, :, MISSES]
    is_missed = (misses > 0) & (misses < MISSES_WHEN_SET_ASIDE)

    def urgency(now: Rehearsal, day: float) -> Floats:
        """Return 1 for a skill that was last missed, and -1 for one that must rest."""
        is_resting = day - now.memories.last_practised < SHORT_REST
        return np.where(is_resting, -1.0, is_missed)

    is_used = problem.spread_occasions()
    sweeps = Sweeps(Rehearsal.start(problem), is_used, sitting.repeats, urgency)
    count = _affordable_sweeps(problem.days[is_used[0]], problem.belief.skills)
    (items,) = sweeps.improved(sweeps.round_of_skills(), count)
    is_review = items >= 0
    return list(zip(problem.days[is_review].tolist(), items[is_review].tolist(), strict=True))


def _problem(sitting: Sitting, days: Floats) -> Problem:
    """Return what the plan is asked to do. It takes every answer to be right."""
    course = sitting.course
    scenario = course.scenario
    standing = sitting.teachers_standing
    offered = np.ones(scenario.items, np.bool_) if sitting.offered is None else sitting.offered
    reviews_left = len(days) if sitting.reviews_left is None else sitting.reviews_left
    return Problem(
        belief=standing.belief_for("view.model"),
        item_skills=course.item_skills[None],
        offered=offered[None],
        today=sitting.day,
        days=days,
        reviews_left=np.array([reviews_left]),
        introduction_days=sitting.introduction_days,
        introductions_are_attempts=scenario.calendar.introductions_are_attempts,
        prerequisites=scenario.prerequisites,
        has_won=standing.tally.counts[..., WINS] > 0,
        tests=sitting.tests,
        is_log_recall=scenario.objective == LOG_RECALL,
        reads_first=False,
        answers="right",
    )


def _affordable_sweeps(review_days: Floats, skills: int) -> int:
    """Return how many sweeps are worth waiting for, in a plan with reviews on these days."""
    _, reviews = np.unique(review_days, return_counts=True)
    turns = int((1 + reviews // skills).sum())
    return min(_MOST_SWEEPS, _MOST_WORK // max(turns * (skills + _OVERHEAD), 1) + 1)
