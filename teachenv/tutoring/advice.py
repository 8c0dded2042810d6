"""What advice should achieve: the gain of each item, and the forecast of a plan."""

from collections.abc import Iterator

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.support.arrays import Floats, Ints
from teachenv.tutoring.sitting import Review, Sitting

#: Of more test days than this, an even sample is used.
_MOST_TESTS = 200
#: A forecast draws about so many answers in all, in up to so many passes through the plan.
_DRAWN_ANSWERS = 600
_MOST_PASSES = 16


def skill_gains(sitting: Sitting, items: Ints, chances: Floats) -> Floats:
    """Return what each item alone should add to its own skills' recall at the coming tests."""
    course = sitting.course
    if not len(items):
        return np.empty(0)
    coming = sitting.tests[sitting.tests > sitting.day]
    tests = coming[:: len(coming) // _MOST_TESTS + 1]
    rows, places = np.nonzero(course.item_skills[items] >= 0)
    skills = course.item_skills[items[rows], places]

    # Each skill has three futures: no review, a wrong answer now, and a right one.
    days = np.array([np.inf, sitting.day, sitting.day]).repeat(len(skills))
    correct = np.array([False, False, True]).repeat(len(skills))
    logits = sitting.standing.belief.logits_after(
        np.concatenate([skills] * 3), days[:, None], correct, tests
    )
    idle, failed, won = logits.chance().sum(axis=0).reshape(3, -1) / len(tests)
    return np.asarray(np.bincount(rows, failed + chances[rows] * (won - failed) - idle), np.float64)


def as_mean_recall(sitting: Sitting, gains: Floats) -> Floats:
    """Return what `skill_gains` add to the mean over all the course's skills and test days."""
    share_to_come = float((sitting.tests > sitting.day).mean())
    return gains * share_to_come / sitting.course.scenario.skills


def forecast(sitting: Sitting, reviews: list[Review]) -> float:
    """Return mean recall at the exam after these reviews, averaged over their answers."""
    exam = sitting.tests.item()
    passes = min(max(_DRAWN_ANSWERS // len(reviews), 1), _MOST_PASSES) if reviews else 1
    rng = np.random.default_rng(0)
    # Each review is right in about as many passes as its chance says.
    ranks = rng.permuted(np.tile(np.arange(passes), (len(reviews), 1)), axis=1)
    thresholds = (ranks + rng.random(ranks.shape)) / passes

    # The passes go side by side, each with a row of memory for every skill.
    belief = _with_lessons(sitting, reviews, exam)
    cells = np.tile(np.arange(belief.skills), passes)
    memories = belief.memories_of(cells)
    days, items = np.array(reviews).reshape(-1, 2).T
    for turn in _turns(sitting, reviews):
        asked = items[turn].astype(np.int64).repeat(passes)
        learners = np.zeros(len(asked), np.int64)
        question, skills = belief.cells_of(learners, asked)
        rows = question % passes * belief.skills + skills
        when = days[turn][question // passes]
        before = memories.take(rows)
        chances = belief.chance_given(learners, asked, (question, skills), before, when)
        correct = chances > thresholds[turn].ravel()
        after = belief.practised(skills, before, when, correct[question])
        memories = memories.with_rows(rows, belief.shortened(after))
    return float(belief.recall_given(cells, memories, np.full(len(cells), exam)).mean())


def _turns(sitting: Sitting, reviews: list[Review]) -> Iterator[slice]:
    """Split a plan into runs of reviews that share no skill, and so can be worked out at once."""
    first = 0
    taken: set[int] = set()
    for number, (_, item) in enumerate(reviews):
        skills = sitting.course.skills_of(item)
        if not taken.isdisjoint(skills):
            yield slice(first, number)
            first = number
            taken.clear()
        taken.update(skills)
    if reviews:
        yield slice(first, None)


def _with_lessons(sitting: Sitting, reviews: list[Review], exam: float) -> Belief:
    """Return the belief after the lessons up to the exam. A skill reviewed sooner gets none."""
    standing = sitting.standing.copy()
    lesson_days = sitting.course.scenario.calendar.introduction_days
    for day, item in reviews:
        for skill in sitting.course.skills_of(item):
            if day < lesson_days[skill]:
                standing.introduced[skill] = day
    return standing.on(exam).belief
