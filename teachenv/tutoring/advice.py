"""What is said about the chosen items: their gains, a reason for each, and a plan's forecast."""

from collections.abc import Iterator

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.simulation.tally import MISSES
from teachenv.support.arrays import Floats, Ints
from teachenv.tutoring.sitting import Review, Sitting

#: Of more test days than this, an even sample is used.
_MOST_TESTS = 200
#: A forecast draws about so many answers in all, in up to so many passes through the plan.
_DRAWN_ANSWERS = 600
_MOST_PASSES = 16


def expected_gains(sitting: Sitting, items: Ints, chances: Floats) -> Floats:
    """Return what each item alone should add to mean recall at the test."""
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
    gains = np.bincount(rows, failed + chances[rows] * (won - failed) - idle)
    return gains * len(coming) / (len(sitting.tests) * course.scenario.skills)


def reason(sitting: Sitting, item: int, chance: float, has_times: bool) -> str:
    """Tell the learner of their own answers on the item's skill that has gone worst of late."""
    scenario = sitting.course.scenario
    standing = sitting.standing
    misses = standing.tally.counts[0, :, MISSES]
    skill = max(
        sitting.course.skills_of(item), key=lambda k: (misses[k], -standing.last_answered[k])
    )
    past = _past_of(sitting, skill, has_times)
    now = f"Your chance on this {scenario.protocol.item} now is about {chance:.0%}."
    if scenario.protocol.items_are_skills:
        return f"{past.capitalize()}. {now}"
    name = scenario.skill_names[skill]
    label = f"Skill {name}" if name.isdecimal() else name
    return f"{label}: {past}. {now}"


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


def _past_of(sitting: Sitting, skill: int, has_times: bool) -> str:
    standing = sitting.standing
    outcomes = f"{standing.outcomes.item(skill):b}"[1:]
    asked = len(outcomes)
    missed = outcomes.count("0")
    if not asked:
        return "you have not been asked about it yet"
    if asked == 1:
        past = f"you {'missed it' if missed else 'got it right'} the one time you were asked"
    else:
        which = f"the last {asked}" if missed in (0, asked) else f"{missed} of the last {asked}"
        past = f"you missed {which}" if missed else f"you got {which} right"
    if not has_times:
        return past
    answered = standing.last_answered.item(skill)
    practised = standing.tally.last_practised.item(skill)
    ago = _ago(sitting.day - answered)
    past += f", {ago}" if asked == 1 else f", and last tried {ago}"
    if practised > answered:
        past += f"; you studied it {_ago(sitting.day - practised)}"
    return past


def _ago(days: float) -> str:
    for unit, count in (("days", days), ("hours", 24 * days), ("minutes", 1440 * days)):
        if count >= 1.5:
            return f"{count:.0f} {unit} ago"
    return "just now"
