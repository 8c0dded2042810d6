"""Observations of a batch of students, as a belief sees them. layout.py names their parts."""

import math

import numpy as np

from teachenv.scenarios.calendar import WEEK
from teachenv.simulation.forecasts import Forecaster
from teachenv.simulation.layout import (
    BOUND,
    COURSE_FEATURES,
    EVENT_FEATURES,
    SKILL_FEATURES,
    Layout,
    as_features,
)
from teachenv.simulation.masks import ActionMask
from teachenv.simulation.tally import ATTEMPTS, ATTEMPTS_ON_LAST_DAY, WINS
from teachenv.support.arrays import Counts, Features, Flags, Floats, log1p_table
from teachenv.support.compiled import inlined, leaf
from teachenv.support.units import SECONDS_IN_DAY

LOGIT_SCALE = 4.0
_LONGEST_IDLE_SECONDS = 365 * SECONDS_IN_DAY
_ONE = np.uint64(1)
_COMMON = len(SKILL_FEATURES)


class Observer:
    """Follows one course, and gives its observations as a forecaster's mean student has them."""

    def __init__(self, layout: Layout, forecaster: Forecaster, mask: ActionMask) -> None:
        history = forecaster.history
        student = forecaster.student
        students = student.students
        bank = history.bank
        self._layout = layout
        self._forecaster = forecaster
        self._history = history
        self._mask = mask
        self._memory = forecaster.memory()
        #: (B, A) the feasible actions as of the latest observation.
        self.mask: Flags = np.empty(0, bool)
        self._shape = (len(students.run), layout.size)
        self._calendar = layout.calendar_features
        self._log1p = log1p_table(history.most_attempts + 1).copy()
        self._introduction_days = history.introduction_days.copy()
        # Where chances multiply, strength is ln(recall). Adding ln 2 then does what adding the
        # ability does elsewhere: an item's sum is positive when success is the likelier outcome.
        is_logistic = students.model.combines == "logits"
        self._ability = student.ability if is_logistic else student.ability + math.log(2)
        #: (B, K, n) the features of a skill that follow the common ones.
        self._extra = student.surprise
        if layout.parameters is not None:
            each = [
                students.each(name).reshape(*self._extra.shape[:2], -1)
                for name in layout.parameters
            ]
            self._extra = np.concatenate([self._extra[..., :0], *each], axis=2)
        if layout.items:
            item_skills = bank.item_skills.reshape(len(bank.item_skills), -1)
            self._items = as_features((item_skills + 1) / layout.skills)[bank.row]

    def observe(self) -> Features:
        """Return a flat observation for each student, in a new array."""
        layout = self._layout
        history = self._history
        mask, difficulty = self._mask.now()
        if mask is not self.mask:
            self.mask = mask
            self._feasible = history.feasible_skills
        if layout.observations == "events":
            return self._latest_event()
        recall, forecast = self._forecaster.forecast()
        counts, last_practised = history.tally()
        rows = np.empty(self._shape, np.float32)
        _assemble(
            rows,
            self._calendar,
            history.step if history.clocks is None else -1,
            self._ability,
            history.day,
            self._introduction_days,
            self._feasible,
            self._log1p,
            counts,
            last_practised,
            self._memory.strength,
            recall,
            forecast,
            self._extra,
            len(layout.skill_features),
            difficulty,
            mask,
        )
        if history.time_left is not None and not history.done:
            time_left = np.log(history.time_left.clip(1, np.exp(BOUND)))
            rows[:, COURSE_FEATURES.index("reviews_left_today")] = time_left
        if history.reviews_left is not None and not history.done:
            left = np.log1p(history.reviews_left / layout.skills)
            rows[:, COURSE_FEATURES.index("reviews_left_per_skill")] = left
        if history.clocks is not None:
            self._show_own_times(rows, history.clocks[:, None] - last_practised)
        if history.prerequisites:
            rows[:, layout.places["dependents"]] = np.log1p(history.prerequisites.dependents)
        if layout.items:
            rows[:, layout.item_part] = self._items
        return rows

    def _show_own_times(self, rows: Features, days_idle: Floats) -> None:
        """Rewrite the features that take a shared clock, for students in timed sessions."""
        layout = self._layout
        left = self._history.reviews_left
        time_left = self._history.time_left
        assert left is not None
        assert time_left is not None
        rows[:, : len(COURSE_FEATURES) - 1] = self._calendar[layout.steps - left]
        # A sitting of the calendar is a single trial here, so the session takes its place.
        rows[:, layout.places["reviews_left_today"]] = np.log1p(time_left)[:, None]
        log_idle = np.log1p(SECONDS_IN_DAY * days_idle) / np.log1p(_LONGEST_IDLE_SECONDS)
        rows[:, layout.places["idle"]] = np.minimum(log_idle, 1)
        rows[:, layout.places["attempts_today"]] = 0

    def _latest_event(self) -> Features:
        """Return the observation of events, which tells only of each student's last answer."""
        history = self._history
        rows = np.zeros(self._shape, np.float32)
        item, right, wrong, time_since, time = rows[:, : len(EVENT_FEATURES)].T
        time[:] = np.minimum(history.now / max(history.objective_days[-1], 1e-9), BOUND)
        event = history.latest_answer()
        if event is not None and event.items is not None:
            item[:] = (event.items + 1) / history.bank.item_skills.shape[1]
            was_asked = (event.items >= 0) & np.logical_not(event.is_study)
            right[:], wrong[:] = was_asked & np.stack([event.correct, ~event.correct])
            wait = history.now - event.day
            time_since[:] = wait / (wait + 4 * WEEK)
            students, places = np.nonzero(event.skills >= 0)
            rows[students, len(EVENT_FEATURES) + event.skills[students, places]] = 1
        return rows


@inlined
def _bounded(value: np.float32) -> np.float32:
    low = np.float32(-BOUND)
    high = np.float32(BOUND)
    value = value if value > low else low
    return value if value < high else high


@leaf
def _assemble(
    observation: Features,
    calendar: Features,
    step: int,
    ability: Floats,
    day: float,
    introduction_days: Floats,
    feasible: Flags,
    log1p: Floats,
    counts: Counts,
    last_practised: Floats,
    strength: Floats,
    recall: Floats,
    forecast: Floats,
    extra: Floats,
    width: int,
    difficulty: Features,
    mask: Flags,
) -> None:
    """Fill in the flat observations. The order of `values` is that of SKILL_FEATURES."""
    students, skills = strength.shape
    size = observation.shape[1]
    course = len(COURSE_FEATURES) - 1
    actions = mask.shape[1]
    for b in range(students):
        row = observation[b]
        for i in range(course):
            row[i] = calendar[step, i]
        row[course] = _bounded(np.float32(ability[b] / LOGIT_SCALE))
        for k in range(skills):
            at = np.uint64(course + 1 + k * width)
            age = day - introduction_days[k]
            idle = day - last_practised[b, k]
            today = counts[b, k, ATTEMPTS_ON_LAST_DAY] * (idle == 0)
            values = (
                np.float32(feasible[b, k]),
                np.float32(age / (abs(age) + 4 * WEEK)) if b == 0 else observation[0, at + _ONE],
                np.float32(1.0 - 2 * WEEK / (idle + 2 * WEEK)),
                _bounded(np.float32(log1p[np.uint32(counts[b, k, ATTEMPTS])])),
                _bounded(np.float32(log1p[np.uint32(counts[b, k, WINS])])),
                _bounded(np.float32(log1p[np.uint32(today)])),
                _bounded(np.float32(strength[b, k] / LOGIT_SCALE)),
                np.float32(recall[b, k]),
                np.float32(forecast[b, k, 0]),
                np.float32(forecast[b, k, 1]),
                np.float32(forecast[b, k, 2]),
            )
            for i in range(len(values)):
                row[at + np.uint64(i)] = values[i]
            for i in range(extra.shape[2]):
                row[at + np.uint64(_COMMON + i)] = _bounded(np.float32(extra[b, k, i]))
        difficulties = row[size - 2 * actions :]
        flags = row[size - actions :]
        for a in range(actions):
            difficulties[a] = _bounded(difficulty[b, a] * np.float32(1 / LOGIT_SCALE))
        for a in range(actions):
            flags[a] = mask[b, a]
