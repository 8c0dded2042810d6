"""One learner at one moment, as a simulation that goes on from there."""

import dataclasses
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

import numpy as np

from teachenv.scenarios.calendar import WEEK
from teachenv.simulation.history import Event, Past
from teachenv.simulation.simulation import Simulation
from teachenv.simulation.view import View
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.teachers.loop import choose, layout_for
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import INSTANT, RIGHT, STUDY, Answer, Learner


class Present:
    """`count` is how many of the learner's recent answers are used: by default, all by `day`."""

    def __init__(
        self, course: Course, name: str, learner: Learner, day: float, count: int | None = None
    ) -> None:
        self.course = course
        self._name = name
        self._learner = learner
        self.recent = learner.recent[: learner.count_by(day) if count is None else count]
        self.day = max(day, self.recent[-1].day) if self.recent else day
        self.summary = learner.summary(course, len(self.recent)).on(course, self.day)
        self.estimator = course.estimators[0]
        self.known = self.summary.knowledge[0]

    def chances(self, items: Ints) -> Floats:
        return self.estimator.chances(self.known, items, self.course.item_skills[items], self.day)

    def answers_since(self, day: float) -> int:
        latest = takewhile(lambda each: each.day >= day, reversed(self.recent))
        return sum(each.outcome < STUDY for each in latest)

    def tests(self, exam: float | None) -> Floats:
        if exam is not None and exam <= self.day:
            raise InputError("The exam is not after the time of the advice. Give a later date.")
        if exam is not None:
            return np.array([exam])
        tests = self.course.test_days
        return tests if tests[-1] > self.day else self.day + WEEK * np.arange(1, 7)

    def sitting(self, exam: float | None, count: int, allowed: Flags | None, repeats: bool) -> Ints:
        """The teacher's next items, within the scenario's own calendar."""
        simulation = self._in_calendar(exam, count, allowed)
        items = self._chosen(simulation, exam, count, allowed, repeats)
        return np.array([item for _, item in items], np.int64)

    def schedule(
        self, exam: float, days: Floats, allowed: Flags | None, repeats: bool
    ) -> list[tuple[float, int]]:
        """The day and item of each review, if there is one on each of `days`."""
        if not len(days):
            return []
        earlier = self.course.scenario.calendar.review_days
        earlier = earlier[earlier < self.day]
        simulation = self._simulation(np.concatenate([earlier, days]), len(earlier), exam, allowed)
        return list(self._chosen(simulation, exam, len(days), allowed, repeats))

    def _chosen(
        self,
        simulation: Simulation,
        exam: float | None,
        count: int,
        allowed: Flags | None,
        repeats: bool,
    ) -> Iterator[tuple[float, int]]:
        """Today's answers are taken to be the likelier ones, and later ones to be right."""
        course = self.course
        history = simulation.history
        day = None
        view = self._view(simulation)
        first = history.step
        self._prepare_teacher(view, exam)
        allowed = np.ones(course.scenario.items, np.bool_) if allowed is None else allowed
        for _ in range(count):
            if history.day != day:
                day = history.day
                left = allowed.copy()
            if history.step > first and not repeats:
                history.bank.restrict(left)
            choice = choose(course.teacher, view, course.actions)
            items = simulation.step(choice, _right if day > self.day else None)[0].items
            if items is not None and (item := items.item()) >= 0:
                left[item] = False
                yield day, item

    def _prepare_teacher(self, view: View, exam: float | None) -> None:
        """One that has a state is first shown each of the recent answers' moments."""
        teacher = self.course.teacher
        replayed = self.recent if self.course.teacher.has_state else []
        moments = [(each.day, n) for n, each in enumerate(replayed) if each.outcome < STUDY]
        for place, (day, count) in enumerate(moments):
            then = Present(self.course, self._name, self._learner, day, count)
            earlier = then._view(then._in_calendar(exam, 1, None))
            if not place:
                teacher.reset(earlier)
            teacher.act(earlier)
        if not moments:
            teacher.reset(view)

    def _view(self, simulation: Simulation) -> View:
        teacher = self.course.teacher
        layout = layout_for(teacher, simulation.scenario, self.course.actions)
        return View(simulation, layout, teacher.belief)

    def _in_calendar(self, exam: float | None, count: int, allowed: Flags | None) -> Simulation:
        reviews = self.course.scenario.calendar.review_days
        day = self.day
        first = int(reviews.searchsorted(day))
        end = int(reviews.searchsorted(day, "right"))
        done = self.answers_since(day) if end > first else 0
        done *= int(done < end - first)
        later = reviews[end : None if exam is None else reviews.searchsorted(exam)]
        today = np.full(max(end - first, done + count), day)
        days = np.concatenate([reviews[:first], today, later])
        return self._simulation(days, first + done, exam, allowed)

    def _simulation(
        self, review_days: Floats, step: int, exam: float | None, allowed: Flags | None
    ) -> Simulation:
        course = self.course
        summary = self.summary
        tests = self.tests(exam)
        calendar = dataclasses.replace(
            course.scenario.calendar,
            introduction_days=self.introductions(allowed),
            review_days=review_days,
            readings={course.rules.objective: tests},
        )
        believed = course.estimators[-1].continued(summary.knowledge[-1], self.day)
        truth = (
            self.estimator.continued(self.known, self.day)
            if course.teacher.knowledge != "full"
            else believed
        )
        if course.falls_back:
            levels = self.missing_levels(max(tests.item(len(tests) // 2), self.day))
            truth.parameters["level"] = truth.parameters["level"] + levels
        # Numbered learners get the luck of the simulator's students with those numbers.
        is_number = self._name.isdecimal() and len(self._name) < 10
        number = int(self._name) if is_number else zlib.crc32(self._name.encode(errors="replace"))
        cohort = course.cohort.continued(
            course.scenario.continued(calendar, course.rules),
            number,
            truth._replace(uncertainty=None),
            course.teacher.belief,
            believed,
        )
        past = Past(step, summary.counts, summary.last_practised, partial(_events, self.recent))
        simulation = Simulation(cohort, course.actions, past=past)
        if allowed is not None:
            simulation.history.bank.restrict(allowed)
        return simulation

    def missing_levels(self, day: float) -> Floats:
        """(K,) what makes the fallback's memory forecast as the fit does. Otherwise zeros."""
        if not self.course.falls_back or len(self.course.estimators) == 1:
            return np.zeros(self.course.scenario.skills)
        fitted, default = (
            estimator.logits(known, day)[0]
            for estimator, known in zip(self.course.estimators, self.summary.knowledge, strict=True)
        )
        return fitted - default

    def introductions(self, allowed: Flags | None) -> Floats:
        """The calendar's days, unless this learner's answers say otherwise."""
        own = self.summary.introduced
        q_matrix = self.course.item_skills
        days = np.where(own < np.inf, own, self.course.scenario.calendar.introduction_days)
        if days.max() < self.day:
            return days
        ready = np.append(days, -np.inf)[q_matrix].max(axis=1)
        if allowed is not None and allowed.any():
            q_matrix = q_matrix[allowed]
            ready = ready[allowed]
        if ready.min() >= self.day:  # If nothing is open yet, the first items are.
            skills = q_matrix[ready == ready.min()]
            skills = skills[skills >= 0]
            days[skills] = np.minimum(days[skills], self.day - INSTANT)
        return days


def _events(answers: list[Answer]) -> list[Event]:
    return [
        Event(day, np.array([skills], np.int32), np.array([outcome == RIGHT]), np.array([item]))
        for day, item, outcome, _, skills in answers
        if outcome < STUDY and item >= 0
    ]


def _right(items: Ints) -> Flags:
    return items >= 0
