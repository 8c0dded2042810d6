"""What a teacher may see. A view keeps no way back to the students."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.forecasts import Forecaster, Predictions
from teachenv.simulation.history import Event, History
from teachenv.simulation.layout import Layout
from teachenv.simulation.masks import ActionMask
from teachenv.simulation.observations import Observer
from teachenv.simulation.outlook_observations import OutlookObserver
from teachenv.simulation.prospects import Prospects, Terms, as_practices
from teachenv.simulation.tally import ATTEMPTS, MISSES, STREAK, WINS
from teachenv.support.arrays import Array, Counts, Flags, Floats, Ints, frozen, read_only
from teachenv.support.compiled import leaf
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, uniforms


class Showings(NamedTuple):
    """The items that students were shown, in order. Each field is (students, showings)."""

    #: The item, or -1 for a review that was spent on nothing.
    items: Ints
    days: Floats
    correct: Flags
    #: Whether the item was only studied, with no answer. `correct` is then False.
    is_study: Flags
    #: The grade from 1 (Again) to 4 (Easy) and the response time, or NaN where there is none.
    grades: Floats
    seconds: Floats


class View:
    """A read-only window on a batch of B students, which follows them through the course.

    Arrays have one row for each student. Copy one to keep it beyond the present step.

    Args:
        scenario, history, layout: the rules, what to follow, and what the teacher is shown of it.
        model_belief, belief: the beliefs behind `model` and `belief`, as they are before `events`.
            The view changes neither.
        events: what those beliefs are to be told of. By default, the history's events.
    """

    def __init__(
        self,
        scenario: Scenario,
        history: History,
        layout: Layout,
        model_belief: Belief,
        belief: Belief,
        events: list[Event] | None = None,
    ) -> None:
        history.seal()
        self._history = history
        self._actions = layout.actions
        self._layout = layout
        self._model_belief = model_belief
        self._belief = belief
        self._events = history.events if events is None else events
        #: How many of the events `belief` has had. It is None until that is first asked for.
        self._observed: int | None = None
        self._knows_only_history = layout.knowledge != "full"
        self._breaks_ties_at_random = scenario.protocol.breaks_ties_at_random
        self._terms = Terms.of(scenario)
        self.students = len(history.run)
        self.skills = scenario.skills
        #: The day of each skill's introduction, of each review, and those that count as the test.
        self.introduction_days = history.introduction_days
        self.review_days = history.review_days
        self.objective_days = history.objective_days
        self.introductions_are_attempts = scenario.calendar.introductions_are_attempts
        self.answers_are_drawn = scenario.rules.answers == "drawn"
        #: The time that each skill after an item's first adds to a review, which takes 1.
        self.extra_skill_cost = scenario.rules.extra_skill_cost
        #: (n, 2) a skill, and one that opens only after a right answer on the first.
        self.prerequisites = scenario.prerequisites.pairs
        self.wrong_answer_cost = scenario.rules.wrong_answer_cost
        #: The keys of the timed sessions, such as `session_seconds`, or None if there are none.
        self.sessions = scenario.sessions

    @property
    def step(self) -> int:
        """The number of reviews already spent."""
        return self._history.step

    @property
    def day(self) -> Any:
        """The present day. In timed sessions each student has their own, in a column of (B, 1)."""
        clocks = self._history.clocks
        return self._history.day if clocks is None else clocks[:, None]

    @property
    def seconds_left(self) -> Floats | None:
        """What is left of each student's timed session, or None if no clock is running."""
        return self._history.seconds_left

    @property
    def reviews_left(self) -> Ints:
        """Each student's reviews that are left of the budget or, with none, of the calendar.

        In timed sessions it is the number of typical trials that would fit in.
        """
        left = self._history.reviews_left
        return np.full(self.students, len(self.review_days) - self.step) if left is None else left

    @cached_property
    def item_skills(self) -> Counts:
        """Each item's skills, as (B, items, M) padded with -1."""
        bank = self._history.bank
        if len(bank.item_skills) == 1:
            return np.broadcast_to(bank.item_skills, (self.students, *bank.item_skills.shape[1:]))
        return frozen(bank.item_skills[bank.row])

    @property
    def subsets(self) -> tuple[tuple[int, ...], ...]:
        """The skills of each action, for a teacher whose actions are subsets."""
        if not self._actions.subsets:
            raise InputError('view.subsets needs actions = "subset" in the teacher\'s class.')
        return self._actions.subsets

    @property
    def feasible(self) -> Flags:
        """Whether each skill can be reviewed now."""
        return self._history.feasible_skills

    @property
    def action_mask(self) -> Flags:
        """Whether each of the teacher's actions is feasible now."""
        return read_only(self._mask.now()[0])

    @property
    def attempts(self) -> Counts:
        """The attempts at each skill, including the one at its introduction."""
        return read_only(self._history.tally().counts[..., ATTEMPTS])

    @property
    def wins(self) -> Counts:
        """The right answers on each skill."""
        return read_only(self._history.tally().counts[..., WINS])

    @property
    def streak(self) -> Counts:
        """Each skill's wins since the last attempt without one."""
        return read_only(self._history.tally().counts[..., STREAK])

    @property
    def misses(self) -> Counts:
        """Each skill's wrong answers since the last right one."""
        return read_only(self._history.tally().counts[..., MISSES])

    @property
    def last_practised(self) -> Floats:
        """The day of the latest attempt at each skill, and -inf before the first."""
        return read_only(self._history.tally().last_practised)

    @property
    def past_items(self) -> Ints:
        """The item of each review so far, as (B, step). It is -1 for one spent on nothing."""
        return self._by_step([event.items for event in self._history.answers()], np.int64)

    @property
    def past_correct(self) -> Flags:
        """The outcome of each review so far, as (B, step)."""
        return self._by_step([event.correct for event in self._history.answers()], np.bool_)

    def showings(self, start: int = 0) -> Showings:
        """Return each answer and study so far, with its day. A skill's lesson is not among them.

        It leaves out the first `start` of them, so that a teacher can read only what is new.
        """
        events = self._history.showings()[start:]
        return Showings(
            items=self._by_step([event.items for event in events], np.int64),
            days=self._for_each_student([event.day for event in events], np.float64),
            correct=self._by_step([event.correct for event in events], np.bool_),
            is_study=self._for_each_student([event.is_study for event in events], np.bool_),
            grades=self._or_nan([event.grades for event in events]),
            seconds=self._or_nan([event.seconds for event in events]),
        )

    @cached_property
    def model(self) -> Predictions:
        """Forecasts for one guess at each student, with no allowance for what is unknown.

        With full knowledge the guess is the truth. Otherwise it is the posterior's mean, under the
        simpler inference that `v0_prior` describes.
        """
        difficulties = self._model_belief.prior.average.item_difficulty
        usual = difficulties.mean(axis=1).take(self._history.run, mode="clip")
        return Predictions(self._forecaster(usual, keeps_surprise=False))

    @property
    def belief(self) -> Belief:
        """All that the answers so far say of each student, as `predict` and a Tutor work it out."""
        if self._observed != len(self._events):
            belief = self._belief.copy()  # One that was given out earlier stays as it was.
            unseen = self._events[self._observed :]
            if unseen:
                belief.observe(as_practices(unseen, belief.prior.average.rollover_hour))
            self._belief = belief
            self._observed = len(self._events)
        return self._belief

    @property
    def observation(self) -> Any:
        """What a vector environment would show, in the form of the teacher's `observations`."""
        return self._layout.shown(self._observer.observe())

    def random(self, columns: int | None = None) -> Floats:
        """Return uniform numbers that are fixed by the seed, the student and the step.

        Each student gets one for each skill, or so many `columns`.
        """
        return uniforms(self._history.keys, Purpose.TEACHER, columns or self.skills, self.step)

    def best_skill(self, priority: Floats) -> Ints:
        """Return each student's feasible skill of highest `priority`, or -1 if there is none.

        Of equals it takes the lowest in a course, as the paper does, and any card of a deck.
        """
        feasible = self._history.feasible_skills
        priority = np.full(feasible.shape, priority, np.float64)
        if np.isnan(priority.max()):
            raise InputError("best_skill was given a NaN priority. Use -inf for the lowest.")
        if self._breaks_ties_at_random:
            draws = uniforms(self._history.keys, Purpose.TIES, self.skills, self.step)
            best_feasible = priority.max(axis=1, keepdims=True, where=feasible, initial=-np.inf)
            priority = draws * (priority == best_feasible)
        best = np.empty(self.students, np.int64)
        _first_highest(priority, feasible, best)
        return best

    @cached_property
    def _mask(self) -> ActionMask:
        return self._actions.mask(self._history, self._model_belief.prior.average.item_difficulty)

    @cached_property
    def _prospects(self) -> Prospects:
        belief = self.belief.copy()
        return Prospects(belief, self._history, self._terms, self._events, len(self._events))

    @cached_property
    def _observer(self) -> Observer | OutlookObserver:
        if self._layout.shows_outlook:
            return OutlookObserver(self._layout, self._prospects, self._mask)
        forecaster = self._forecaster(None, keeps_surprise=self._knows_only_history)
        return Observer(self._layout, forecaster, self._mask)

    def _forecaster(self, difficulty: Floats | None, keeps_surprise: bool) -> Forecaster:
        learns = self._knows_only_history
        return Forecaster.of(
            self._model_belief, self._history, self._events, learns, difficulty, keeps_surprise
        )

    def _by_step(self, columns: list[Any], dtype: type) -> Array:
        return np.array(columns, dtype).reshape(-1, self.students).T

    def _for_each_student(self, values: list[Any], dtype: type) -> Array:
        return self._by_step([np.full(self.students, value) for value in values], dtype)

    def _or_nan(self, columns: list[Floats | None]) -> Floats:
        missing = np.full(self.students, np.nan)
        return self._by_step([missing if each is None else each for each in columns], np.float64)


def prospects_of(view: View) -> Prospects:
    """Return the outlook, price and quotas of a view's students, which follow them from now on."""
    return view._prospects


@leaf
def _first_highest(priority: Floats, feasible: Flags, best: Ints) -> None:
    """Fill `best` in two passes without branches, which the processor can do many at a time."""
    for b in range(len(best)):
        highest = -np.inf
        place = 0
        for k in range(priority.shape[1]):
            highest = max(highest, priority[b, k] if feasible[b, k] else -np.inf)
        for k in range(priority.shape[1] - 1, -1, -1):
            place = k if feasible[b, k] & (not priority[b, k] < highest) else place
        best[b] = place if feasible[b, place] else -1
