"""The best policy for a small HLR deck is found by dynamic programming over every history.

Unlike a plan, it chooses each card in the light of the answers before it, and it is exact. A state
gives each card's right answers, wrong answers and last showing, as digits of one number.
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
    """This is the best teacher of one deck, and `value` is its exact expected objective.

    Args:
        cards, rule: the weights of each card, and HLR's rule for the half-life.
        steps, objective_days: one card is shown on each day from 1, and recall counts on these.
        is_drawn: whether answers are drawn, or else are the likelier ones.
        tie: of the cards within this much of the best, it takes the lowest.
        any_answers: whether it also has a card for the histories that a new learner cannot
            produce, such as a right first answer.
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
        self._steps = steps
        self._places = _places(len(cards), steps).reshape(-1, 3)
        self._is_drawn = is_drawn
        #: The states that can occur before each step, sorted.
        self._states = [np.zeros(1, np.int64)]
        for day in range(1, steps):
            self._states.append(self._reached(self._states[-1], day, any_answers))

        #: The best card in each of those states, which is found from the last step backwards.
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

    def best_card(self, step: int, digits: Ints) -> Ints:
        """Return the best card after `step` showings, in each of some states.

        `digits` has the right answers, wrong answers and last showing, as (states, cards, 3).
        """
        states = digits.reshape(len(digits), -1) @ self._places.ravel()
        return self._best[step].take(self._states[step].searchsorted(states), mode="clip")

    def _reached(self, states: Ints, day: int, any_answers: bool) -> Ints:
        """Return, in order, the states to which a showing on `day` can lead."""
        reached = []
        for _, chance, if_right, if_wrong in self._moves(states, day):
            reached.append(if_right[(chance > 0) | any_answers])
            reached.append(if_wrong[(chance < 1) | any_answers])
        ordered = np.sort(np.concatenate(reached))  # Several times faster than np.unique.
        return np.asarray(ordered[np.diff(ordered, prepend=-1) > 0])

    def _options(self, day: int, tests: Floats, later: Floats | None) -> Floats:
        """Return the recall still to be expected after showing each card, as (cards, states).

        `later` has the value of each of the next day's states, if there is a next day.
        """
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
        """Yield each card, its chance of a right answer, and the states after right and wrong."""
        for card, (right, wrong, last) in enumerate(self._places):
            chance = self._total(states, card, np.array([day]))
            if not self._is_drawn:
                chance = (chance > 0.5).astype(np.float64)
            shown = states + (day - states // last % (self._steps + 1)) * last
            yield card, chance, shown + right, shown + wrong

    def _total(self, states: Ints, card: int, days: Floats) -> Floats:
        """Return a card's recall in each state, summed over some days."""
        digits = states[:, None] // self._places[card] % (self._steps + 1)
        parameters = dict(zip(WEIGHTS, np.array(self._cards[card])[:, None], strict=True))
        total = self._model.total_recall(digits[:, :2], -1.0 * digits[:, 2], days, parameters)
        return np.where(digits[:, 2] > 0, total, 0.0)


def _places(cards: int, steps: int) -> Ints:
    """Return what each digit of a state is worth."""
    return (steps + 1) ** np.arange(3 * cards)


def is_as_in_the_slides(scenario: Scenario) -> bool:
    """Return whether a scenario is the kind of deck that a Solution is about."""
    is_plain = not scenario.rules.has_open_assumptions and scenario.objective != LOG_RECALL
    is_plain &= all(scenario.settings.get(key) == 1 for key in ("days_per_step", "ceiling"))
    return scenario.student == "hlr" and is_plain


def too_large(cards: int, steps: int, most_states: int) -> bool:
    """Return whether a deck may have more than `most_states`, or states too long for an integer.

    The upper bound counts the cards shown, the splits of answers among them, and last showings.
    """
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
