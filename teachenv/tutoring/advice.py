"""What is said about the chosen items: their chances and gains, a reason, and a forecast."""

import numpy as np

from teachenv.simulation.history import MISSES
from teachenv.support.arrays import Floats, Ints
from teachenv.tutoring.learner import RIGHT, WRONG, Answer
from teachenv.tutoring.present import Present

#: Of more test days than this, an even sample is used.
_MOST_TESTS = 200
#: A forecast draws about so many answers in all, in up to so many passes through the plan.
_DRAWN_ANSWERS = 600
_MOST_PASSES = 16


def expected_gains(present: Present, items: Ints, chances: Floats, exam: float | None) -> Floats:
    """(n,) what each item alone should add to mean recall at the test."""
    course = present.course
    tests = present.tests(exam)
    coming = tests[tests > present.day]
    rows, places = np.nonzero(course.item_skills[items] >= 0)
    if not len(rows):
        return np.empty(0)
    skills = course.item_skills[items[rows], places]
    sample = coming[:: len(coming) // _MOST_TESTS + 1]
    lost, won = present.estimator.gains(present.known, skills, present.day, sample)
    gains = np.bincount(rows, lost + chances[rows] * (won - lost))
    return gains * len(coming) / (len(tests) * course.scenario.skills)


def reason(present: Present, item: int, chance: float, has_times: bool) -> str:
    """From the learner's own answers on the item's skill that has gone worst of late."""
    course = present.course
    summary = present.summary
    skill = max(
        course.skills_of(item), key=lambda k: (summary.counts[k, MISSES], -summary.last_answered[k])
    )
    latest = f"{summary.outcomes.item(skill):b}"[1:]
    asked = len(latest)
    missed = latest.count("0")
    if not asked:
        past = "you have not been asked about it yet"
    elif asked == 1:
        past = f"you {'missed it' if missed else 'got it right'} the one time you were asked"
    else:
        which = f"the last {asked}" if missed in (0, asked) else f"{missed} of the last {asked}"
        past = f"you missed {which}" if missed else f"you got {which} right"
    if asked and has_times:
        ago = _ago(present.day - summary.last_answered.item(skill))
        past += f", {ago}" if asked == 1 else f", and last tried {ago}"
        if summary.last_practised[skill] > summary.last_answered[skill]:
            past += f"; you studied it {_ago(present.day - summary.last_practised.item(skill))}"
    now = f"Your chance on this {course.scenario.protocol.item} now is about {chance:.0%}."
    if course.scenario.protocol.items_are_skills:
        return f"{past.capitalize()}. {now}"
    name = course.scenario.skill_names[skill]
    return f"{'Skill ' * name.isdecimal()}{name}: {past}. {now}"


def forecast(present: Present, reviews: list[tuple[float, int]], exam: float) -> float:
    """Mean recall at the exam after these reviews, averaged over their answers."""
    course = present.course
    estimator = present.estimator
    passes = min(max(_DRAWN_ANSWERS // len(reviews), 1), _MOST_PASSES) if reviews else 1
    rng = np.random.default_rng(0)
    scores = []
    # Each review is right in about as many passes as its chance says.
    draws = rng.permuted(np.tile(np.arange(passes), (len(reviews), 1)), axis=1)
    for thresholds in ((draws + rng.random(draws.shape)) / passes).T:
        summary = present.summary.copy(course)
        for (day, item), threshold in zip(reviews, thresholds, strict=True):
            summary = summary.on(course, day)
            items = np.array([item])
            chance = estimator.chances(summary.knowledge[0], items, course.item_skills[items], day)
            outcome = RIGHT if chance[0] > threshold else WRONG
            summary.take(
                course, Answer(day, item, outcome, 0, course.skills_of(item)), learns=False
            )
        scores.append(estimator.mastery(summary.on(course, exam).knowledge[0], exam)[0].mean())
    return float(np.mean(scores))


def _ago(days: float) -> str:
    for unit, count in (("days", days), ("hours", 24 * days), ("minutes", 1440 * days)):
        if count >= 1.5:
            return f"{count:.0f} {unit} ago"
    return "just now"
