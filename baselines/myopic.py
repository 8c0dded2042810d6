"""The myopic teacher of Nioche, Murena, de la Torre-Ortiz and Oulasvirta (2021).

In its model, a card that was shown n times, last d seconds ago, is recalled with the chance

    p = exp(-a * (1 - b) ** (n - 1) * d)

Here a is the card's first rate of forgetting, and b the share that each showing takes off it. Each
card has a posterior over a grid of the two, flat at first, whose means are used.
"""

import math
from functools import lru_cache

import numpy as np

from teachenv import View
from teachenv.support.arrays import Flags, Floats, ordered_sum
from teachenv.support.errors import checked_retention

from .following import Encounters, Follower, OwnModel

#: The grid has a row for each value of a, and a column for each value of b.
_FIRST_RATES = np.geomspace(2e-7, 0.025, 100)
_SLOWINGS = np.linspace(0.0001, 0.9999, 100)
#: An answer: the card's showings before it, the seconds since the last, and whether it was right.
Test = tuple[int, float, bool]


class Myopic(Follower):
    """This reviews the card least likely to be recalled, if that chance is down to `retention`.

    Otherwise it shows a new card or, with none left, that least likely one.

    It has no `grid`, so that its name means the published rule. That was made for trials seconds
    apart. With a day between them it brings few new cards, unless `retention` is far lower.
    """

    def __init__(self, retention: float = 0.9) -> None:
        self.retention = checked_retention(retention)

    def new_model(self, view: View) -> "Rates":
        return Rates(view, self.retention)


class Rates(OwnModel):
    """This holds each card's answers, and the rates of forgetting that follow from them.

    A posterior takes 80 kB, which is too much to keep for each card of each student. It is worked
    out again from the card's answers whenever there is a new one.
    """

    def __init__(self, view: View, retention: float) -> None:
        super().__init__(view)
        self._retention = retention
        self._tests: dict[int, tuple[Test, ...]] = {}
        self._showings = np.zeros(self.shape, np.int64)
        self._last_shown = np.zeros(self.shape)
        #: The posterior's means of a and of b, and a * (1 - b) ** (n - 1) at those means.
        self._first_rate = np.zeros(self.shape)
        self._slowing = np.zeros(self.shape)
        self._present_rate = np.zeros(self.shape)

    def take(self, encounters: Encounters) -> None:
        showings = self._showings.ravel()
        last_shown = self._last_shown.ravel()
        cells = encounters.cell.tolist()
        for cell, time, correct, is_study in zip(
            cells,
            encounters.time.tolist(),
            encounters.correct.tolist(),
            encounters.is_study.tolist(),
            strict=True,
        ):
            elapsed = time - last_shown.item(cell)
            # The model has no chance of a lapse in no time, so such an answer tells it nothing.
            if showings[cell] and elapsed > 0 and not is_study:
                test = showings.item(cell), elapsed, correct
                self._tests[cell] = (*self._tests.get(cell, ()), test)
            showings[cell] += 1
            last_shown[cell] = time
        for cell in set(cells):
            first_rate, slowing = _posterior_means(self._tests.get(cell, ()))
            self._first_rate.flat[cell] = first_rate
            self._slowing.flat[cell] = slowing
            self._present_rate.flat[cell] = first_rate * (1 - slowing) ** (showings.item(cell) - 1)

    def priority(self, now: Floats) -> Floats:
        """Return -ln p, which keeps the cards in order even where p itself would round to 0."""
        rates, _ = self.rates_and_slowings()
        forgotten = rates * (now[:, None] - self._last_shown)
        return np.where(self._showings > 0, forgotten, -math.log(self._retention))

    def rates_and_slowings(self) -> tuple[Floats, Floats]:
        """Return each card's present rate of forgetting, and its b.

        One that was shown less than twice takes the means of a and b over the student's others.
        """
        is_repeated = self._showings >= 2
        usual_rate = _mean_of(self._first_rate, is_repeated, otherwise=_FIRST_RATES.mean())
        usual_slowing = _mean_of(self._slowing, is_repeated, otherwise=_SLOWINGS.mean())
        rates = np.where(is_repeated, self._present_rate, usual_rate)
        return rates, np.where(is_repeated, self._slowing, usual_slowing)


def _mean_of(values: Floats, is_counted: Flags, otherwise: float) -> Floats:
    """Return the mean of each row's counted values, as a column."""
    count = is_counted.sum(axis=1, keepdims=True)
    total = ordered_sum(np.where(is_counted, values, 0))[:, None]
    return np.where(count > 0, total / np.maximum(count, 1), otherwise)


@lru_cache(maxsize=4096)  # On a shared clock, many cards have had the same answers.
def _posterior_means(tests: tuple[Test, ...]) -> tuple[float, float]:
    """Return the means of a and of b, given a card's answers."""
    survived = np.zeros(len(_SLOWINGS))
    log_posterior = np.zeros((len(_FIRST_RATES), len(_SLOWINGS)))
    for showings, elapsed, correct in tests:
        if correct:  # ln p is a product, so all the right answers need one pass over the grid.
            survived += _slowed(showings, elapsed)
        else:
            log_posterior += _log_chance_of_lapse(showings, elapsed)
    log_posterior -= np.outer(_FIRST_RATES, survived)
    weights = np.exp(log_posterior - log_posterior.max())
    first_rate = np.average(_FIRST_RATES, weights=weights.sum(axis=1))
    slowing = np.average(_SLOWINGS, weights=weights.sum(axis=0))
    return float(first_rate), float(slowing)


@lru_cache(maxsize=256)
def _log_chance_of_lapse(showings: int, elapsed: float) -> Floats:
    """Return ln(1 - p) at each point of the grid."""
    with np.errstate(divide="ignore"):
        return np.log(-np.expm1(-np.outer(_FIRST_RATES, _slowed(showings, elapsed))))


def _slowed(showings: int, elapsed: float) -> Floats:
    """Return (1 - b) ** (n - 1) * d for each value of b."""
    return np.asarray((1 - _SLOWINGS) ** (showings - 1) * elapsed)
