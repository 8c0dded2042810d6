"""The best policy for a small HLR deck, by dynamic programming over every history.

A state gives each card's right answers, wrong answers and last showing, as digits of one number.
"""

import math
from collections.abc import Iterator

import numpy as np

from teachenv.scenarios.scenario import Scenario
from teachenv.students.hlr import Hlr
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Floats, Ints

WEIGHTS = ("right_weight", "wrong_weight", "bias")
#: The WEIGHTS of each card.
Cards = tuple[tuple[float, ...], ...]


class Solution:
    """`value` is the exact expected objective of the best teacher.

    Of the cards within `tie` of the best, it takes the lowest. With `any_answers`, it also has a
    card for histories that a new learner cannot produce, such as a right first answer.
    """

    def __init__(
        self,
        cards: Cards,
        rule: str,
        steps: int,
        objective_days: tuple[float, ...],
        is_drawn: bool,
        tie: float = 0.0,
        any_answers: bool = False,
    ) -> None:
        self._cards = cards
        self._model = Hlr(rule)
        self._base = steps + 1
        self._places = places(len(cards), steps).reshape(-1, 3)
        self._is_drawn = is_drawn
        self._states = [np.zeros(1, np.int64)]  # Before each step, sorted.
        for day in range(1, steps):
            reached = [
                np.append(right[(chance > 0) | any_answers], wrong[(chance < 1) | any_answers])
                for _, chance, right, wrong in self._moves(self._states[-1], day)
            ]
            ordered = np.sort(np.concatenate(reached))  # Several times faster than np.unique.
            self._states.append(ordered[np.diff(ordered, prepend=-1) > 0])
        self._best: list[Ints] = []
        values = np.zeros(1)
        for day in range(steps, 0, -1):
            # The readings between this step and the next belong to it.
            tests = [t for t in objective_days if day < t and (t <= day + 1 or day == steps)]
            options = self._options(day, np.array(tests), values if day < steps else None)
            values = options.max(axis=0)
            is_best = options >= values - tie * len(cards) * len(objective_days)
            self._best.insert(0, is_best.argmax(axis=0).astype(np.int8))
        self.value = float(values[0]) / len(cards) / len(objective_days)

    def best_card(self, step: int, states: Ints) -> Ints:
        known = self._states[step]
        return self._best[step].take(known.searchsorted(states), mode="clip")

    def _options(self, day: int, tests: Floats, later: Floats | None) -> Floats:
        """(cards, states) the expected recall still to be read, after showing each card."""
        states = self._states[day - 1]
        idle = [self._total(states, card, tests) for card in range(len(self._cards))]

        def worth(after: Ints, card: int) -> Floats:
            total: Floats = sum(idle) - idle[card] + self._total(after, card, tests)
            if later is not None:  # An outcome that cannot occur finds any state, with weight 0.
                total += later.take(self._states[day].searchsorted(after), mode="clip")
            return total

        return np.array(
            [
                chance * worth(right, card) + (1 - chance) * worth(wrong, card)
                for card, chance, right, wrong in self._moves(states, day)
            ]
        )

    def _moves(self, states: Ints, day: int) -> Iterator[tuple[int, Floats, Ints, Ints]]:
        """For each card: the chance of a right answer, and the states after right and wrong."""
        for card, (right, wrong, last) in enumerate(self._places):
            chance = self._total(states, card, np.array([day]))
            if not self._is_drawn:
                chance = (chance > 0.5).astype(np.float64)
            shown = states + (day - states // last % self._base) * last
            yield card, chance, shown + right, shown + wrong

    def _total(self, states: Ints, card: int, days: Floats) -> Floats:
        """A card's recall, summed over some days."""
        digits = states[:, None] // self._places[card] % self._base
        parameters = dict(zip(WEIGHTS, np.array(self._cards[card])[:, None], strict=True))
        total = self._model.total_recall(digits[:, :2], -1.0 * digits[:, 2], days, parameters)
        return np.where(digits[:, 2] > 0, total, 0.0)


def places(cards: int, steps: int) -> Ints:
    """What each digit of a state is worth."""
    return (steps + 1) ** np.arange(3 * cards)


def is_as_in_the_slides(scenario: Scenario) -> bool:
    is_plain = not scenario.rules.has_open_assumptions and scenario.objective != LOG_RECALL
    is_plain &= all(scenario.settings.get(key) == 1 for key in ("days_per_step", "ceiling"))
    return scenario.student == "hlr" and is_plain


def too_large(cards: int, steps: int, most_states: int) -> bool:
    """By an upper bound: the cards shown, the split of answers among them, their last showings."""
    if 3 * cards * math.log2(steps + 2) > 62:
        return True
    states = 0
    for done in range(steps):
        for shown in range(1, min(cards, done) + 1):
            splits = math.comb(done + shown - 1, 2 * shown - 1)
            states += math.comb(cards, shown) * splits * shown * math.perm(done - 1, shown - 1)
        if states > most_states:
            return True
    return False
