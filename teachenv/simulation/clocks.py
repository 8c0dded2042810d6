"""In timed sessions each student has a clock, which runs for as long as their trials take."""

import numpy as np
from scipy.special import ndtri

from teachenv.scenarios.sessions import Sessions
from teachenv.simulation.history import Event, History
from teachenv.students.memory import Memory
from teachenv.students.students import with_guessing
from teachenv.support.arrays import Counts, Flags, Floats, Ints, frozen
from teachenv.support.randomness import Purpose, normals, uniforms
from teachenv.support.units import SECONDS_IN_DAY


class Clocks:
    """This gives B students their trials, and keeps their times in a history up to date.

    A student goes on to the next session without waiting for the others, so that nothing depends on
    who else is in the batch. After the last session they get no more trials.

    Args:
        answers_are_drawn: if not, an answer is right whenever that is the likelier outcome.
    """

    def __init__(self, sessions: Sessions, history: History, answers_are_drawn: bool) -> None:
        self._sessions = sessions
        self._history = history
        self._answers_are_drawn = answers_are_drawn
        self._log_slowness = normals(history.keys, Purpose.SLOWNESS, 1, 0, sessions.slowness_spread)
        #: (B,) how many sessions each student has finished, and the seconds spent in the next.
        self._finished = np.zeros(len(history.run), np.int64)
        self._seconds = np.zeros(len(history.run))
        self._write_times()

    def give_trial(
        self, memory: Memory, items: Ints, skills: Counts, difficulty: Floats, told: Flags | None
    ) -> tuple[Event, Floats]:
        """Show each student their card, and return what happened and each answer's chance.

        The practice is dated at the trial's start. Real people's outcomes are `told`.
        """
        sessions = self._sessions
        history = self._history
        draws = uniforms(history.keys, Purpose.TRIAL, 2, history.step)
        is_study = (items >= 0) & history.is_unknown[np.arange(len(items)), items]
        is_question = (items >= 0) & ~is_study

        recall = memory.p_correct(skills, difficulty)
        chance = np.where(is_question, with_guessing(recall, sessions.guess), 0.0)
        correct = chance > (draws[:, 0] if self._answers_are_drawn else 0.5)
        if told is not None:
            correct = told & is_question

        noise = self._log_slowness[:, 0] + sessions.seconds_spread * ndtri(draws[:, 1])
        seconds = sessions.median(recall, correct, ~is_question) * np.exp(noise)
        memory.practise(skills, correct, is_study=is_study, seconds=seconds)
        trial = Event(history.now, skills, correct, items, seconds=seconds, is_study=is_study)
        return trial, chance

    def spend(self, trial: Event) -> Ints:
        """Move each clock past a trial, and return the session that it ended for each, or -1.

        A step without a card takes as long as a study.
        """
        assert trial.items is not None
        assert trial.seconds is not None
        sessions = self._sessions
        asked_nothing = trial.is_study | (trial.items < 0)
        seconds = sessions.trial_seconds(trial.seconds, trial.correct, asked_nothing)
        self._seconds += np.where(self._history.is_present, seconds, 0.0)
        is_over = self._seconds >= sessions.session_seconds
        ended = np.where(is_over, self._finished, -1)
        self._finished += is_over
        self._seconds[is_over] = 0
        self._write_times()
        return ended

    def _write_times(self) -> None:
        sessions = self._sessions
        history = self._history
        is_active = self._finished < sessions.sessions
        start = sessions.start_days.take(self._finished, mode="clip")
        clocks = np.where(is_active, start + self._seconds / SECONDS_IN_DAY, sessions.end_days[-1])
        seconds_left = np.where(is_active, sessions.session_seconds - self._seconds, 0.0)
        later_sessions = np.maximum(sessions.sessions - 1 - self._finished, 0)
        trials_left = np.ceil(seconds_left / sessions.typical_trial_seconds)
        history.clocks = frozen(clocks)
        history.seconds_left = frozen(seconds_left)
        history.time_left = frozen(trials_left)
        history.reviews_left = frozen(
            trials_left.astype(np.int64) + later_sessions * sessions.typical_trials
        )
