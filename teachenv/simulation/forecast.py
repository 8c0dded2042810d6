"""The objective as a memory predicts it, kept up to date at the cost of the skills practised."""

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.history import Event
from teachenv.students.memory import Memory
from teachenv.support.arrays import Floats

RETENTION, WIN_GAIN, FAILURE_GAIN = 0, 1, 2


class Forecast:
    def __init__(self, memory: Memory, scenario: Scenario, difficulty: Floats) -> None:
        self._memory = memory
        self._calendar = scenario.calendar
        self._objective_days = self._coming_days = scenario.calendar.readings[scenario.objective]
        self._difficulty = difficulty
        students, skills = len(difficulty), scenario.skills
        self._values = np.empty((students, skills, 3))
        self._every_skill = np.empty((students, skills), np.int32)
        self._every_skill[:] = np.arange(skills)
        self._day = -np.inf
        self._seen = 0

    def at(self, day: float, history: list[Event]) -> Floats:
        """(B, K, 3) each skill's share of the objective still to be read, and its two gains."""
        if day == self._day:
            if self._seen == len(history):
                return self._values
            changed = [event.practised for event in history[self._seen :]]
        else:
            changed = [self._every_skill]
            self._coming_days = self._calendar.days_after_review(self._objective_days, day)
        weight = 1 / len(self._objective_days)
        for skills in changed:
            self._memory.forecast(self._coming_days, weight, self._difficulty, skills, self._values)
        self._day, self._seen = day, len(history)
        return self._values
