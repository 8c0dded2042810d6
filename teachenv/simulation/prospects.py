"""The prospects of a course: its students' outlook, price and quotas, kept up as it goes on."""

from typing import NamedTuple

import numpy as np

from teachenv.beliefs.appraisal import Appraisal, Appraiser, Costs, Moment
from teachenv.beliefs.belief import Belief
from teachenv.beliefs.horizon import Horizon
from teachenv.beliefs.outlook import Outlook
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import Event, History
from teachenv.simulation.tally import WINS
from teachenv.students.practices import LESSON, Practices
from teachenv.support.arrays import Floats, Ints


class Terms(NamedTuple):
    """The rules of a scenario that bear on what its reviews are worth, and hold no secret."""

    answers_are_drawn: bool
    costs: Costs
    #: The chance that a student misses a sitting.
    miss_rate: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Terms":
        rules = scenario.rules
        wrong = 1 + rules.wrong_answer_cost
        return cls(rules.answers == "drawn", Costs(1.0, wrong, wrong), rules.miss_rate)


class Prospects:
    """Gives the events of a course to a belief, and appraises the skills when it is asked to.

    Args:
        belief: what is known after the first `observed` of the events. It is changed in place.
        events: the list to follow.
    """

    def __init__(
        self, belief: Belief, history: History, terms: Terms, events: list[Event], observed: int = 0
    ) -> None:
        self.belief = belief
        self.history = history
        self.terms = terms
        self.horizon = Horizon(
            occasions=history.review_days,
            tests=history.objective_days,
            is_log_recall=history.is_log_recall,
            reads_first=history.reads_first,
            answers_are_drawn=terms.answers_are_drawn,
        )
        self.outlook = Outlook(belief, self.horizon, counts_misses=terms.costs.vary)
        self._appraiser = Appraiser(self.outlook, terms.costs, history.prerequisites)
        self._events = events
        self._observed = observed
        self._appraised_at: tuple[int, int] | None = None
        #: The latest believed objective, with the events and the tests that had passed by then.
        self._objective: tuple[int, Ints, Floats] | None = None

    def appraisal(self) -> Appraisal:
        """Return what the skills' reviews are worth now."""
        if self._appraised_at != (len(self._events), self.history.step):
            self._observe(len(self._events))
            self._appraisal = self._appraiser.appraise(self.moment())
            self._appraised_at = len(self._events), self.history.step
        return self._appraisal

    def moment(self) -> Moment:
        """Return where the students are now."""
        history = self.history
        today = np.array([history.day])
        occasion = np.array([history.step])
        occasions_left = self.horizon.occasions_before[-1] - history.step
        budget = np.full(self.belief.learners, max(occasions_left, 0) * (1 - self.terms.miss_rate))
        if history.reviews_left is not None:
            budget = np.minimum(budget, history.reviews_left)
        return Moment(
            today=today,
            occasion=occasion,
            stretch_start=np.minimum(history.review_days.searchsorted(today), occasion),
            budget=budget,
            has_won=history.tally().counts[..., WINS] > 0,
        )

    def score_answers(self) -> tuple[Floats, Floats]:
        """Take in the step that has just been made, and return two numbers for each student.

        They are what the answer added to the believed objective, and the chance that the belief
        had given to its being right. Call it before `appraisal`, which takes the step in too.
        """
        number = len(self._events) - 1
        while self._events[number].items is None:  # Lessons may have followed it.
            number -= 1
        answers = self._events[number]
        assert answers.items is not None
        self._observe(number)
        day = np.array([answers.day])
        before = self._believed_objective(day)
        chance = self.belief.chance(answers.items, answers.day)
        self._observe(number + 1)
        return self._believed_objective(day) - before, chance

    def _believed_objective(self, day: Floats) -> Floats:
        passed = self.horizon.tests_before(day)
        kept = self._objective
        if kept is None or kept[0] != self._observed or not np.array_equal(kept[1], passed):
            kept = self._observed, passed, self.outlook.objective(day)
            self._objective = kept
        return kept[2]

    def _observe(self, end: int) -> None:
        """Give the belief the events before number `end` that it has not had."""
        if self._observed < end:
            belief = self.belief
            unseen = self._events[self._observed : end]
            practices = as_practices(unseen, belief.prior.average.rollover_hour)
            belief.observe(practices)
            cells = practices.learner[practices.row] * belief.skills + practices.skill
            self.outlook.note(cells)
            self._observed = end


def as_practices(events: list[Event], rollover_hour: float | None) -> Practices:
    """Return some events as a belief takes them: a row for each student at each event."""
    students = len(events[0].correct)
    rows = []
    skills = []
    for number, event in enumerate(events):
        who, place = np.nonzero(event.skills >= 0)
        rows.append(number * students + who)
        skills.append(event.skills[who, place])
    lessons = np.full(students, LESSON)
    untimed = np.full(students, np.nan)
    is_study = np.concatenate([np.full(students, event.is_study) for event in events])
    items = np.concatenate([lessons if each.items is None else each.items for each in events])
    return Practices.of(
        learner=np.tile(np.arange(students), len(events)),
        item=items,
        day=np.concatenate([np.full(students, event.day) for event in events]),
        correct=np.concatenate([event.correct for event in events]),
        is_study=is_study | (items < 0),  # A review that was spent on nothing has no answer.
        seconds=np.concatenate(
            [untimed if each.seconds is None else each.seconds for each in events]
        ),
        row=np.concatenate(rows),
        skill=np.concatenate(skills).astype(np.int64),
        rollover_hour=rollover_hour,
    )
