"""The prospects of a course: its students' outlook, price and quotas, kept up as it goes on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from teachenv.beliefs.appraisal import Appraisal, Appraiser, Costs, Moment
from teachenv.beliefs.belief import Belief
from teachenv.beliefs.horizon import Horizon
from teachenv.beliefs.outlook import Outlook
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.sessions import Sessions
from teachenv.simulation.history import Event, History
from teachenv.simulation.tally import WINS
from teachenv.students.practices import LESSON, Practices
from teachenv.support.arrays import Flags, Floats, Ints

#: On average a review comes midway through its share of the occasions. But it can come late if the
#: early occasions go unused, or go to opening other skills.
_MIDWAY = 0.5
_LATE = 0.85
#: A planned right answer takes as long as one that had this chance.
_USUAL_RECALL = 0.8
#: Timed sessions have at least so many stretches in all, and no stretch spans two sessions.
_FEWEST_STRETCHES = 16


class Terms(NamedTuple):
    """The rules of a scenario that bear on what its reviews are worth, and hold no secret."""

    answers_are_drawn: bool
    costs: Costs
    #: The chance that a student misses a sitting.
    miss_rate: float
    #: As for `Horizon`.
    lateness: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Terms":
        rules = scenario.rules
        wrong = 1 + rules.wrong_answer_cost
        costs = _trial_costs(scenario.sessions) if scenario.sessions else Costs(1.0, wrong, wrong)
        lateness = _LATE if rules.can_wait or rules.prerequisites else _MIDWAY
        return cls(rules.answers == "drawn", costs, rules.miss_rate, lateness)


def _trial_costs(sessions: Sessions) -> Costs:
    """Return the mean lengths of the three kinds of trial, in typical trials."""
    correct = np.array([True, False, False])
    is_study = np.array([False, False, True])
    medians = sessions.median(np.full(3, _USUAL_RECALL), correct, is_study)
    seconds = sessions.trial_seconds(sessions.mean_over_median * medians, correct, is_study)
    return Costs(*(seconds / sessions.typical_trial_seconds).tolist())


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
            lateness=terms.lateness,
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

    def overbooked(self, booking: float) -> Appraisal:
        """Return the appraisal that would be made now with `booking` times the budget."""
        if booking == 1:
            return self.appraisal()
        self._observe(len(self._events))
        moment = self.moment()
        return self._appraiser.appraise(moment._replace(budget=booking * moment.budget))

    def appraisal_with(self, lateness: float) -> Appraisal:
        """Return the appraisal that an outlook with another lateness would give now."""
        if lateness == self.horizon.lateness:
            return self.appraisal()
        self._observe(len(self._events))
        costs = self.terms.costs
        outlook = Outlook(self.belief, replace(self.horizon, lateness=lateness), costs.vary)
        return Appraiser(outlook, costs, self.history.prerequisites).appraise(self.moment())

    def moment(self) -> Moment:
        """Return where the students are now."""
        history = self.history
        has_won = history.tally().counts[..., WINS] > 0
        if history.sessions and history.clocks is not None:
            return self._timed_moment(history.sessions, history.clocks, has_won)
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
            has_won=has_won,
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
        self._observe(number)
        day = np.atleast_1d(answers.day)
        before = self._believed_objective(day)
        practices = self._unseen_practices(number + 1)
        chance = self.belief.predict_and_observe(practices)
        self.outlook.note(practices)
        return self._believed_objective(day) - before, chance

    def _timed_moment(self, sessions: Sessions, clocks: Floats, has_won: Flags) -> Moment:
        """Place each student on the calendar of one whose trials are all typical."""
        history = self.history
        assert history.reviews_left is not None
        assert history.seconds_left is not None
        assert history.time_left is not None
        occasions = len(history.review_days)
        occasion = occasions - history.reviews_left
        stretch = min(max(occasions // _FEWEST_STRETCHES, 1), sessions.typical_trials)
        in_later_sessions = history.reviews_left - history.time_left
        return Moment(
            today=clocks.copy(),
            occasion=occasion,
            stretch_start=occasion - occasion % sessions.typical_trials % stretch,
            budget=history.seconds_left / sessions.typical_trial_seconds + in_later_sessions,
            has_won=has_won,
        )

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
            practices = self._unseen_practices(end)
            self.belief.observe(practices)
            self.outlook.note(practices)

    def _unseen_practices(self, end: int) -> Practices:
        """Return the events before number `end` that are new, which from now on count as seen."""
        unseen = self._events[self._observed : end]
        self._observed = end
        return as_practices(unseen, self.belief.prior.average.rollover_hour)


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
