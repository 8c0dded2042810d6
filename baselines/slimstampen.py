"""SlimStampen estimates how fast each card is forgotten, from the answers and their speed.

This is the rule of van der Velde, Sense, Borst and van Rijn (2021). Times are in seconds. A card
with the rate of forgetting a, and with encounters at the times t_j, has at time t the strength

    S(t) = sum over t_j < t of (t - t_j) ** -(0.25 * s_j + a)

where s_j is S(t_j) as it stood then. Its activation is ln S, and an answer is expected to take
0.3 + 1 / S seconds. From the third encounter on, a moves to fit the latest response times.
"""

import math
from typing import NamedTuple

import numpy as np

from teachenv import InputError, Scenario, View
from teachenv.support.arrays import Floats, Ints
from teachenv.support.compiled import kernel
from teachenv.support.errors import is_number

from .following import Encounters, Follower, OwnModel

_DECAY_PER_STRENGTH = 0.25
_READING_SECONDS = 0.3
_LOOKAHEAD_SECONDS = 15.0
#: A wrong answer counts as this slow, and no answer as slower: 1.5 times the response time at the
#: published threshold. It stays so under another `threshold`, which thus only decides what is due.
_SLOWEST_SECONDS = 1.5 * (_READING_SECONDS + math.exp(0.8))
#: The median response time of right answers in the authors' experiment.
_TYPICAL_SECONDS = 1.9
#: The search for a rate: how far it goes, how finely, and the encounters that it fits.
_LARGEST_MOVE = 0.05
_BISECTIONS = 6
_LATEST_FITTED = 5
#: A response time is predicted from the strength this long before its encounter.
_JUST_BEFORE_SECONDS = 0.1


class SlimStampen(Follower):
    """This reviews the card that will be weakest in 15 seconds, if it is then below `threshold`.

    Otherwise it shows a new card or, with none left, the weakest. Once more than two cards have
    been met, it avoids the one just shown.

    It has no `grid`, so that its name means the published rule. That was made for trials seconds
    apart. With a day between them nearly every card is due, unless `threshold` is -4 or lower.

    A right answer without a response time counts as the slowest, as published. But while a student
    has had no response time measured at all, it counts as one of typical speed. Right and wrong
    answers would otherwise be alike to it.

    Args:
        rate: the rate of forgetting with which a card starts, or a NumPy array of each card's.
        threshold: the activation below which a card is due.
    """

    def __init__(self, rate: float | Floats = 0.3, threshold: float = -0.8) -> None:
        rates = rate.tolist() if isinstance(rate, np.ndarray) and rate.ndim == 1 else [rate]
        for each in rates:
            if not is_number(each) or not 0 <= each <= 10:
                raise InputError(f"rate must be a number from 0 to 10, such as 0.3, not {each!r}.")
        if not is_number(threshold) or not -100 <= threshold <= 100:
            raise InputError(
                f"threshold must be a number from -100 to 100, such as -0.8, not {threshold!r}."
            )
        self.rate = rate
        self.threshold = threshold

    def check(self, scenario: Scenario) -> None:
        """Refuse an array of rates that is not as long as the deck."""
        if np.shape(self.rate) not in ((), (scenario.skills,)):
            raise InputError(
                f"rate has {np.size(self.rate)} values, and there are {scenario.skills} "
                f"{scenario.protocol.unit}s. Give one for each, or one number for all."
            )

    def new_model(self, view: View) -> "Activations":
        return Activations(view, self.rate, self.threshold)


class Traces(NamedTuple):
    """Each encounter leaves a trace. Those of a whole batch are in one list, as they came."""

    cell: Ints
    time: Floats
    #: The response time as it is scored.
    response: Floats
    #: The card's strength at that time.
    strength: Floats
    #: The place of the same cell's trace before this one, or -1.
    previous: Ints


class Activations(OwnModel):
    """This holds a batch's traces, and each card's present rate of forgetting."""

    def __init__(self, view: View, rate: float | Floats, threshold: float) -> None:
        super().__init__(view)
        self.rates = np.full(self.shape, rate, np.float64)
        self._threshold = threshold
        no_places = np.empty(0, np.int64)
        self._traces = Traces(no_places, np.empty(0), np.empty(0), np.empty(0), no_places)
        self._latest_trace = np.full(self.shape, -1)
        self._latest_showing = np.full(self.shape, -1)
        #: Each student's first showing that had a response time.
        self._first_timed = np.full(view.students, np.inf)

    def take(self, encounters: Encounters) -> None:
        first = len(self._traces.cell)
        new = Traces(
            encounters.cell,
            encounters.time,
            self._scored_responses(encounters),
            strength=np.zeros(len(encounters.cell)),
            previous=np.full(len(encounters.cell), -1),
        )
        self._traces = Traces._make(map(np.concatenate, zip(self._traces, new, strict=True)))
        _complete_traces(self._traces, first, self._latest_trace.ravel(), self.rates.ravel())
        np.maximum.at(self._latest_showing.ravel(), encounters.cell, encounters.showing)

    def priority(self, now: Floats) -> Floats:
        strength = _strengths(self._traces, self.rates, now + _LOOKAHEAD_SECONDS)
        is_met = self._latest_showing >= 0
        priority = np.where(is_met, -strength, -math.exp(self._threshold))
        was_just_shown = self._latest_showing == self._latest_showing.max(axis=1, keepdims=True)
        has_others = is_met.sum(axis=1, keepdims=True) > 2
        return np.where(was_just_shown & has_others, -np.inf, priority)

    def _scored_responses(self, encounters: Encounters) -> Floats:
        """Return the response times that the rates are to fit. A study counts as a right answer."""
        student = encounters.cell // self.shape[1]
        is_timed = ~np.isnan(encounters.response_seconds)
        np.minimum.at(self._first_timed, student[is_timed], encounters.showing[is_timed])
        was_ever_timed = encounters.showing >= self._first_timed[student]
        seconds = np.where(was_ever_timed, encounters.response_seconds, _TYPICAL_SECONDS)
        is_right = encounters.correct | encounters.is_study
        return np.where(is_right, np.fmin(seconds, _SLOWEST_SECONDS), _SLOWEST_SECONDS)


@kernel
def _left_of(traces: Traces, place: int, rate: float, time: float) -> float:
    """Return what one trace adds to its card's strength at `time`."""
    age: float = time - traces.time[place]
    decay: float = _DECAY_PER_STRENGTH * traces.strength[place] + rate
    return math.pow(age, -decay) if age > 0 else 0.0


@kernel
def _strengths(traces: Traces, rates: Floats, times: Floats) -> Floats:
    """Return every card's strength at its student's time, as (students, cards)."""
    strengths = np.zeros(rates.shape)
    for place, cell in enumerate(traces.cell):
        student, card = divmod(cell, rates.shape[1])
        strengths[student, card] += _left_of(traces, place, rates[student, card], times[student])
    return strengths


@kernel
def _strength(traces: Traces, place: int, rate: float, time: float) -> float:
    """Return one card's strength at `time`, from its trace at `place` and all those before."""
    strength = 0.0
    while place >= 0:
        strength += _left_of(traces, place, rate, time)
        place = traces.previous[place]
    return strength


@kernel
def _complete_traces(traces: Traces, first: int, latest_trace: Ints, rates: Floats) -> None:
    """Fill in the traces from the `first` on, and after each fit its card's rate again."""
    for place in range(first, len(traces.cell)):
        cell = traces.cell[place]
        previous = latest_trace[cell]
        traces.previous[place] = previous
        traces.strength[place] = _strength(traces, previous, rates[cell], traces.time[place])
        latest_trace[cell] = place
        is_third_or_later = previous >= 0 and traces.previous[previous] >= 0
        if is_third_or_later:
            rates[cell] = _fitted_rate(traces, place, rates[cell])


@kernel
def _fitted_rate(traces: Traces, place: int, rate: float) -> float:
    """Return a card's next rate, by bisection on the side to which its latest answer points."""
    was_slow = traces.response[place] > _READING_SECONDS + 1 / traces.strength[place]
    low = rate if was_slow else rate - _LARGEST_MOVE
    high = rate + _LARGEST_MOVE if was_slow else rate
    for _ in range(_BISECTIONS):
        if _misfit(traces, place, low) < _misfit(traces, place, high):
            high = (low + high) / 2
        else:
            low = (low + high) / 2
    return (low + high) / 2


@kernel
def _misfit(traces: Traces, place: int, rate: float) -> float:
    """Return the seconds by which `rate` misses a card's latest response times, bar its first."""
    misfit = 0.0
    for _ in range(_LATEST_FITTED):
        previous = traces.previous[place]
        if previous < 0:
            break
        strength = _strength(traces, previous, rate, traces.time[place] - _JUST_BEFORE_SECONDS)
        misfit += abs(traces.response[place] - _READING_SECONDS - 1 / strength)
        place = previous
    return misfit
