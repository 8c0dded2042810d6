"""One learner at one moment, and how their teacher is asked what they should review."""

import dataclasses
import math
import zlib
from collections.abc import Iterator
from functools import cache, cached_property, partial

import numpy as np

from teachenv.scenarios.calendar import WEEK
from teachenv.simulation.forecasts import Forecaster, Predictions
from teachenv.simulation.history import Event, History
from teachenv.simulation.items import ready_days
from teachenv.simulation.tally import WINS
from teachenv.simulation.view import View
from teachenv.support.arrays import Bits, Flags, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, student_keys, uniforms
from teachenv.support.units import INSTANT
from teachenv.teachers.loop import choose
from teachenv.teachers.resting import DAYS_TO_CATCH_UP, SHORT_REST
from teachenv.tutoring import fallback
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.reach import manageable_item
from teachenv.tutoring.standing import RecordRow, Standing
from teachenv.tutoring.store.schema import INTRODUCED, RIGHT, STUDIED

#: A review that is advised: its day and its item.
Review = tuple[float, int]
#: A teacher that has a state is shown so many of the latest practices again.
_MOST_REPLAYED = 200
#: A learner's pace is that of so many of the latest days.
_DAYS_OF_HABIT = 14
#: The default teacher looks at only so many of the test days, which keeps a large deck quick.
_MOST_TESTS = 3


class Sitting:
    """One learner at the moment `day`, at which a Tutor is asked about them.

    It need not be one of the calendar's sittings. Their teacher gets a view, as in the simulator.

    Args:
        exam: the day on which recall counts, if not the course's own test days.
        offered: the items to choose from, if not all.
        repeats: whether an item may come more than once in a day.
        rows_so_far: how many of the learner's practices have happened. By default, all by `day`.
    """

    def __init__(
        self,
        course: Course,
        learner: Learner,
        day: float,
        exam: float | None = None,
        offered: Flags | None = None,
        repeats: bool = False,
        rows_so_far: int | None = None,
    ) -> None:
        self.course = course
        self.learner = learner
        self.exam = exam
        self.offered = offered
        self.repeats = repeats
        self._rows_so_far = learner.count_by(day) if rows_so_far is None else rows_so_far
        self.day = max(day, learner.record[self._rows_so_far - 1].day) if self._rows_so_far else day
        self.standing = learner.standing(course, self._rows_so_far).on(self.day)

    def next_items(self, count: int) -> Ints:
        """Return the teacher's next items.

        A named teacher keeps to the course's calendar, as in the simulator. The default one is
        told how many reviews this learner really does.
        """
        course = self.course
        if not course.has_default_teacher:
            reviews = self._ask(*self._within_calendar(count), count)
        elif course.scenario.protocol.items_are_skills and not self.repeats:
            return self._best_cards(count)
        else:
            reviews = self._ask(self._at_own_pace(count), 0, count)
        return np.array([item for _, item in reviews], np.int64)

    def schedule(self, days: Floats) -> list[Review]:
        """Return what the teacher would review if it had an occasion on each of `days`."""
        if not len(days):
            return []
        review_days = self.course.scenario.calendar.review_days
        earlier = review_days[review_days < self.day]
        return list(self._ask(np.concatenate([earlier, days]), len(earlier), len(days)))

    def chances(self, items: Ints) -> Floats:
        """Return the learner's chance on each of some items now."""
        return self.standing.belief.chance(items[None], self.day).ravel()

    @cached_property
    def open_items(self) -> Flags:
        """Whether each item may be advised now: it is offered, introduced and unlocked."""
        course = self.course
        is_open = np.ones(course.scenario.items, np.bool_)
        if not course.scenario.protocol.items_are_skills:
            is_open = ready_days(course.item_skills, self.introduction_days) < self.day
        prerequisites = course.scenario.prerequisites
        if prerequisites:
            has_won = self.standing.tally.counts[..., WINS] > 0
            (is_unlocked,) = prerequisites.open_items(has_won, course.cohort.item_skills)
            is_open &= is_unlocked
        return is_open if self.offered is None else is_open & self.offered

    def answers_since(self, day: float) -> int:
        """Count the learner's answers from `day` on."""
        first = self.learner.count_by(day - INSTANT / 10)
        return sum(
            practice.is_answer for practice in self.learner.record[first : self._rows_so_far]
        )

    @property
    def reviews_left(self) -> int | None:
        """What the learner's answers have left of the course's budget, if it has one."""
        budget = self.course.scenario.rules.review_budget
        return None if budget is None else max(budget - self.standing.answers, 0)

    @cached_property
    def tests(self) -> Floats:
        """The days on which recall counts. After the course's own, they are the next six weeks."""
        if self.exam is None:
            tests = self.course.test_days
            return tests if tests[-1] > self.day else self.day + WEEK * np.arange(1, 7)
        if self.exam <= self.day:
            raise InputError("The exam is not after the time of the advice. Give a later date.")
        return np.array([self.exam])

    @cached_property
    def introduction_days(self) -> Floats:
        """The day on which each skill opens: the calendar's, unless the learner met it sooner."""
        met = self.standing.introduced
        days = np.where(met < np.inf, met, self.course.scenario.calendar.introduction_days)
        if days.max() < self.day:
            return days
        item_skills = self.course.item_skills
        if self.offered is not None and self.offered.any():
            item_skills = item_skills[self.offered]
        ready = ready_days(item_skills, days)
        if ready.min() >= self.day:  # If nothing is open yet, the first items are.
            skills = item_skills[ready == ready.min()]
            skills = skills[skills >= 0]
            days[skills] = np.minimum(days[skills], self.day - INSTANT)
        return days

    @cached_property
    def teachers_standing(self) -> Standing:
        """The standing from which items are chosen. It differs only if the fit found no memory."""
        if not self.course.falls_back:
            return self.standing
        middle_test = max(self.tests.item(len(self.tests) // 2), self.day)
        beliefs = dict(self.standing.beliefs)
        if "view.model" in beliefs:
            beliefs["view.model"] = fallback.matched(
                beliefs["view.model"], beliefs["shown"], middle_test
            )
        return dataclasses.replace(self.standing, beliefs=beliefs)

    def _ask(self, review_days: Floats, step: int, count: int) -> Iterator[Review]:
        """Yield the teacher's choices at `count` steps of a calendar, from `step` on.

        Today's answers are taken to be the likelier ones, and later ones to be right.
        """
        course = self.course
        history, view = self._view(review_days, step)
        self._prepare_teacher(view)
        # The default teacher's steps start from 0 each time, and its luck must still move on.
        occasion = self.standing.answers if course.has_default_teacher else 0
        luck = uniforms(history.keys, Purpose.ITEM_CHOICE, step + count, occasion)
        offered = np.ones(course.scenario.items, np.bool_) if self.offered is None else self.offered
        left_today = offered.copy()
        estimate = cache(partial(self._estimate, history, view))
        prefers_manageable = course.has_default_teacher and not course.scenario.is_deck
        for day in review_days[step : step + count].tolist():
            if history.reviews_left == 0:
                return
            if day != history.day:
                self._go_to(history, day)
                left_today = offered.copy()
            if history.step > step:
                history.open_items(left_today[None])
            choice = choose(course.teacher, view, course.actions)
            items = course.actions.items(history, choice, luck[:, history.step])
            item = items.item()
            if item >= 0 and prefers_manageable:
                is_open = history.bank.ready[0] < day
                draw = luck.item(0, history.step)
                item = manageable_item(self.standing.belief, day, item, choice[0], is_open, draw)
                items = np.array([item])
            if item >= 0:
                left_today[item] = self.repeats
                yield day, item
            if history.step < step + count - 1:
                correct = items >= 0 if day > self.day else estimate().p_correct(items) > 0.5
                _suppose_answer(history, items, correct)

    def _best_cards(self, count: int) -> Ints:
        """Return the default teacher's first cards. No card bears on another, so it ranks once."""
        _, view = self._view(self._at_own_pace(count), 0)
        (priority,) = choose(self.course.teacher, view, self.course.actions)
        cards = np.flatnonzero(self.open_items)
        best = cards[np.argsort(-priority[cards], kind="stable")[:count]]
        return best[: self.reviews_left]

    def _estimate(self, history: History, view: View) -> Predictions:
        """Return the Tutor's own predictions, which follow a history as answers are supposed."""
        if self.course.teacher.knowledge == "full":  # It takes the Tutor's estimate for the truth.
            return view.model
        belief = self.standing.belief
        return Predictions(Forecaster.of(belief, history, history.events, learns=False))

    def _view(self, review_days: Floats, step: int) -> tuple[History, View]:
        """Return the learner's history at a step of their own calendar, and a view of it."""
        course = self.course
        scenario = course.scenario
        standing = self.teachers_standing
        tests = _a_few(self.tests, self.day) if course.has_default_teacher else self.tests
        calendar = dataclasses.replace(
            scenario.calendar,
            introduction_days=self.introduction_days,
            review_days=review_days,
            readings={scenario.objective: tests},
        )
        history = History(
            scenario, course.cohort.item_skills, course.cohort.run, self._keys, calendar
        )
        earlier_showings = cache(partial(_as_events, self.learner.record, self._rows_so_far))
        history.resume(step, self.day, standing.tally, earlier_showings)
        if self.reviews_left is not None:
            history.reviews_left = np.array([self.reviews_left])
        history.open_items(None if self.offered is None else self.offered[None])
        layout = course.layout.on_calendar(review_days, tests)
        model = standing.belief_for("view.model")
        return history, View(scenario, history, layout, model, standing.belief_for("view.belief"))

    def _within_calendar(self, count: int) -> tuple[Floats, int]:
        """Put `count` reviews today into the course's calendar.

        Return the days of all its reviews, and the place among them of the one that comes next.
        """
        planned = self.course.scenario.calendar.review_days
        first = int(planned.searchsorted(self.day))
        end = int(planned.searchsorted(self.day, "right"))
        done = self.answers_since(self.day) if end > first else 0
        if done >= end - first:  # The calendar's sitting is over, so this is a new one.
            done = 0
        today = np.full(max(end - first, done + count), self.day)
        later = planned[end : None if self.exam is None else planned.searchsorted(self.exam)]
        return np.concatenate([planned[:first], today, later]), first + done

    def _at_own_pace(self, count: int) -> Floats:
        """Return the days of `count` reviews now, and of those to expect in the next few days.

        The learner is expected to go on as in the last fortnight, not counting today. Without such
        a past, they are expected to have one sitting a day.
        """
        learner = self.learner
        earlier = learner.count_by(self.day - SHORT_REST)
        recent = earlier - learner.count_by(self.day - _DAYS_OF_HABIT - SHORT_REST)
        per_day = max(count, self.course.usual_count)
        if recent:
            days = min(round(self.day - learner.record[0].day), _DAYS_OF_HABIT)
            per_day = round(recent / max(days, 1))
        days_ahead = np.arange(DAYS_TO_CATCH_UP + 1, dtype=np.float64)
        return self.day + days_ahead.repeat([count] + [per_day] * DAYS_TO_CATCH_UP)

    def _go_to(self, history: History, day: float) -> None:
        """Move a history on to `day`, with the lessons that the calendar gives on the way."""
        days = self.introduction_days
        if self.course.scenario.calendar.introductions_are_attempts:
            for lesson_day in np.unique(days[(days > history.day) & (days <= day)]).tolist():
                skills = np.flatnonzero(days == lesson_day).astype(np.int32)[None]
                history.events.append(Event(lesson_day, skills, np.zeros(1, np.bool_), None))
        history.day = day

    def _prepare_teacher(self, view: View) -> None:
        """Reset the teacher. One that has a state then acts again before each recent answer."""
        teacher = self.course.teacher
        record = self.learner.record
        recent = range(max(self._rows_so_far - _MOST_REPLAYED, 0), self._rows_so_far)
        answers = [n for n in recent if record[n].is_answer] if teacher.has_state else []
        if not answers:
            teacher.reset(view)
        for row in answers:
            then = Sitting(self.course, self.learner, record[row].day, self.exam, rows_so_far=row)
            _, earlier_view = then._view(*then._within_calendar(1))
            if row == answers[0]:
                teacher.reset(earlier_view)
            teacher.act(earlier_view)

    @property
    def _keys(self) -> Bits:
        """The learner's luck. A numbered one has that of the simulator's student of that number."""
        name = self.learner.name
        is_number = name.isdecimal() and len(name) < 10
        number = int(name) if is_number else zlib.crc32(name.encode(errors="replace"))
        return student_keys(self.course.run_key, range(number, number + 1))


def _a_few(tests: Floats, day: float) -> Floats:
    """Return an even sample of the tests after `day`, which ends with the last."""
    coming = tests[tests > day]
    return coming[:: -math.ceil(len(coming) / _MOST_TESTS)][::-1].copy()


def _suppose_answer(history: History, items: Ints, correct: Flags) -> None:
    """Write an answer that is only supposed into a history. Item -1 lets the occasion pass."""
    is_review = items >= 0
    skills = np.where(is_review[:, None], history.bank.item_skills[0, items], -1)
    history.events.append(Event(history.day, skills, correct, items))
    history.step += 1
    if history.reviews_left is not None:
        history.reviews_left = history.reviews_left - is_review


def _as_events(record: list[RecordRow], count: int) -> list[Event]:
    """Return the answers and studies of the course's items among the first `count` practices."""
    return [
        Event(
            practice.day,
            skills=np.array([practice.skills], np.int32),
            correct=np.array([practice.outcome == RIGHT]),
            items=np.array([practice.item]),
            grades=np.array([practice.grade]),
            seconds=np.array([practice.seconds]),
            is_study=practice.outcome == STUDIED,
        )
        for practice in record[:count]
        if practice.outcome != INTRODUCED and practice.item >= 0
    ]
