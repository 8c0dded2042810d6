"""These are the trials' rules that teachenv does not offer as teachers. Times are in seconds."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from teachenv.simulation.view import View
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.compiled import kernel
from teachenv.support.plugins import load_plugin
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.protocol import Teacher

_LAST_QUEUE = 2
#: In speak smart, a miss that took longer than this had run out of time.
_TIME_OUT = 18.9
_FIRST_WAIT = 4.0
#: A card that falls due within this time is due, however the clock was rounded.
_MOMENT = 0.001
#: The model-based teachers of active teaching keep each card's recall above this.
_RETENTION = 0.9


class OnOwnCards(Teacher):
    """This keeps a teacher who ranks cards to those that each student was dealt.

    Args:
        is_dealt: an array of (students, cards).
    """

    actions = "skill"

    def __init__(self, ranking: Any, is_dealt: Flags) -> None:
        self._ranking = ranking
        self._is_dealt = is_dealt

    def reset(self, view: View) -> None:
        self._ranking.reset(view)

    def act(self, view: View) -> Ints:
        return view.best_skill(np.where(self._is_dealt, self._ranking.priority(view), -np.inf))


class _Leitner(Teacher, ABC):
    """A Leitner system moves a card up a level for a right answer, and down for a wrong one.

    Its levels are only a cache of the view's showings, so a Tutor has no state to replay.
    """

    actions = "skill"

    def reset(self, view: View) -> None:
        self._level = np.zeros((view.students, view.skills), np.int64)
        self._showings_read = 0

    def act(self, view: View) -> Ints:
        return view.best_skill(self.priority(view))

    @abstractmethod
    def priority(self, view: View) -> Floats:
        """Return each card's priority, as an array of (students, cards)."""


class QueueLeitner(_Leitner):
    """This shows the head of the lowest of three queues that is not empty, as in speak smart.

    The deck starts in the first. A right answer or a study sends a card to the back of the next,
    and a wrong answer to the back of the first. A time-out leaves it in place.
    """

    def reset(self, view: View) -> None:
        super().reset(view)
        #: When each card joined its queue, as a count that starts with the deck in its order.
        self._joined = np.tile(np.arange(view.skills), (view.students, 1))

    def priority(self, view: View) -> Floats:
        shown = view.showings(self._showings_read)
        ends = np.column_stack([shown.days, _now(view) / SECONDS_IN_DAY])
        moves_up = shown.correct | shown.is_study
        is_time_out = ~moves_up & (SECONDS_IN_DAY * np.diff(ends) > _TIME_OUT)
        moves = (shown.items >= 0) & ~is_time_out
        for showing in range(moves.shape[1]):
            (students,) = moves[:, showing].nonzero()
            cards = students, shown.items[students, showing]
            next_queue = np.minimum(self._level[cards] + 1, _LAST_QUEUE)
            self._level[cards] = np.where(moves_up[students, showing], next_queue, 0)
            self._joined[cards] = view.skills + self._showings_read
            self._showings_read += 1
        return np.asarray(-self._level - self._joined / (view.skills + self._showings_read))


class BoxLeitner(_Leitner):
    """This shows the card that has been due longest, or else a new one, as in active teaching.

    A card's box b starts at 0, and each answer moves it by 1. It is due 4 * 2 ** b seconds later.
    """

    def reset(self, view: View) -> None:
        super().reset(view)
        self._due = np.full(self._level.shape, np.nan)

    def priority(self, view: View) -> Floats:
        shown = view.showings(self._showings_read)
        moves = np.where(shown.is_study, 0, np.where(shown.correct, 1, -1))
        answered = SECONDS_IN_DAY * shown.days + shown.seconds
        for showing in range(moves.shape[1]):
            (students,) = (shown.items[:, showing] >= 0).nonzero()
            cards = students, shown.items[students, showing]
            self._level[cards] = np.maximum(self._level[cards] + moves[students, showing], 0)
            self._due[cards] = answered[students, showing] + _FIRST_WAIT * 2.0 ** self._level[cards]
            self._showings_read += 1
        overdue = _now(view)[:, None] - self._due
        return np.where(np.isnan(overdue), -_MOMENT, overdue)


class Conservative(Teacher):
    """This is `myopic`, but it turns to a later card only if it can keep up all those before.

    New cards come in the deck's order. It imagines being myopic over the cards up to the one that
    it would show. If they would not all be retained at the test, it chooses among the earlier ones.
    """

    actions = "skill"

    def reset(self, view: View) -> None:
        self._model = load_plugin("teachers", "myopic")().new_model(view)

    def act(self, view: View) -> Ints:
        self._model.catch_up(view)
        rates, slowings = self._model.rates_and_slowings()
        last_shown = SECONDS_IN_DAY * view.last_practised
        trials = SECONDS_IN_DAY * view.review_days[view.step :]
        test = SECONDS_IN_DAY * view.objective_days[0]
        students = zip(rates, slowings, last_shown, strict=True)
        return np.array([conservative_card(*student, trials, test) for student in students])


def _now(view: View) -> Floats:
    """Return each student's time."""
    return np.asarray(SECONDS_IN_DAY * np.full((view.students, 1), view.day)[:, 0])


@kernel
def conservative_card(
    rates: Floats, slowings: Floats, last_shown: Floats, trials: Floats, test: float
) -> int:
    """Return the card that the conservative teacher shows one student.

    Args:
        rates: each card's rate of forgetting. For a new one, that after its first showing.
        slowings: the share that a further showing takes off the rate.
        last_shown: when each card was shown, or -inf. The new cards are the last.
        trials, test: the times of the trials that are left, starting with this one, and the test's.
    """
    met = int(np.isfinite(last_shown).sum())
    if not met:
        return 0
    card = _weakest(rates[:met], last_shown, trials[0])
    is_due = rates[card] * (trials[0] - last_shown[card]) >= -math.log(_RETENTION)
    if not is_due and met < len(rates):
        card = met
    while card > 1 and not _keeps_up(rates[: card + 1], slowings, last_shown, trials, test):
        card = _weakest(rates[:card], last_shown, trials[0])
    return card


@kernel
def _keeps_up(
    rates: Floats, slowings: Floats, last_shown: Floats, trials: Floats, test: float
) -> bool:
    """Return whether showing the last of these cards, and then the weakest, retains them all."""
    rates = rates.copy()
    last_shown = last_shown[: len(rates)].copy()
    for trial, time in enumerate(trials):
        card = _weakest(rates, last_shown, time) if trial else len(rates) - 1
        if math.isfinite(last_shown[card]):
            rates[card] *= 1 - slowings[card]
        last_shown[card] = time
    return bool((rates * (test - last_shown)).max() < -math.log(_RETENTION))


@kernel
def _weakest(rates: Floats, last_shown: Floats, time: float) -> int:
    """Return the card, of those that have `rates`, that is least likely to be recalled."""
    weakest = 0
    most_forgotten = -math.inf
    for card in range(len(rates)):
        forgotten = rates[card] * (time - last_shown[card])
        if forgotten > most_forgotten:
            weakest = card
            most_forgotten = forgotten
    return weakest
