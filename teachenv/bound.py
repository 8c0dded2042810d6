"""Greedy's guarantee on a small deck: Theorem 1 and Corollary 2 of the slides.

docs/results/flashcards.md has the definitions, which are reconstructions.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from teachenv.scenarios.card_types import Dealt
from teachenv.scenarios.distributions import Distribution
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.students.hlr import Hlr
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError
from teachenv.support.randomness import Purpose, first_evaluation_run
from teachenv.teachers.optimum import WEIGHTS, Solution, is_as_in_the_slides, too_large

#: Greedy's histories double with each step.
MAX_STEPS = 16
#: Halved for each card, as the optimal policy must also allow for its first answer to be right.
_MAX_STATES = 48_000_000
#: Both policies take the lowest of the cards that are this close to the best.
_TIE = 1e-9
#: In steps. With less, a card's gains would be lost among the ties.
_LEAST_HALF_LIFE = 0.1


@dataclass(frozen=True, eq=False)
class GreedyBound:
    """This is greedy's guarantee on one deck, with the numbers that it rests on."""

    #: Greedy is sure to reach these shares of the optimum.
    theorem: float
    corollary: float
    #: The submodularity ratio and the curvature after t = 0 .. T - 1 steps.
    gamma: Floats
    omega: Floats


def greedy_bound(deck: ScenarioLike) -> GreedyBound:
    """Return the share of the best `mean_recall` that greedy is sure to reach, and its grounds.

    Args:
        deck: HLR flashcards with fixed weights, few enough to solve exactly.
    """
    return SolvedDeck(Scenario.load(deck)).bound()


def guaranteed_shares(gamma: Floats, omega: Floats) -> Floats:
    """Return the share of the optimum that is sure after 0 to T steps. The last is Theorem 1."""
    shares = [0.0]
    for ratio, curvature in zip(gamma, omega, strict=True):
        shares.append(shares[-1] + ratio / len(gamma) * (1 - curvature * shares[-1]))
    return np.array(shares)


class _Card(NamedTuple):
    """This is one card, with its right and wrong answers so far."""

    number: int
    right: int = 0
    wrong: int = 0
    #: The step that last showed it, counted from 1.
    last: int = 0

    def after(self, correct: bool, step: int) -> "_Card":
        if correct:
            return self._replace(right=self.right + 1, last=step)
        return self._replace(wrong=self.wrong + 1, last=step)


_State = tuple[_Card, ...]


class _History(NamedTuple):
    """This is where one sequence of cards and answers leads, and how likely it is."""

    state: _State
    chance: float
    #: f(H), the `mean_recall` if teaching stopped here.
    value: float


class SolvedDeck:
    """This holds a deck's optimal policy, and every history that greedy can produce on it."""

    def __init__(self, deck: Scenario) -> None:
        _check(deck)
        weights = _weights(deck)
        model = deck.population.model
        assert isinstance(model, Hlr)
        self._model = model
        self._weights = weights
        self._steps = deck.steps
        self._new = tuple(map(_Card, range(deck.skills)))
        # These methods are cached for this deck alone, so that the caches are freed with it.
        for name in ("_decay_rate", "_answers", "_gain", "_most_gain", "_optimal", "_gain_after"):
            setattr(self, name, cache(getattr(self, name)))
        fastest_decay = max(self._decay_rate(card.after(False, 1)) for card in self._new)
        if fastest_decay > np.log(2) / _LEAST_HALF_LIFE:
            raise InputError(
                f"greedy_bound needs a half-life of at least {_LEAST_HALF_LIFE} steps after a "
                "card's first showing. Raise bias or wrong_weight."
            )
        cards = tuple(map(tuple, weights.tolist()))
        days = tuple(range(2, deck.steps + 2))
        self._optimum = Solution(
            cards, model.rule, deck.steps, days, is_drawn=True, tie=_TIE, any_answers=True
        )
        self._histories = [[_History(self._new, 1.0, 0.0)]]  # By their length.
        for step in range(1, deck.steps + 1):
            self._histories.append(list(self._greedy_step(step)))

    def bound(self) -> GreedyBound:
        """Return what Theorem 1 and Corollary 2 guarantee."""
        gamma = np.array([self._gamma(t) for t in range(self._steps)])
        omega = np.array([self._omega(t) if t else 0.0 for t in range(self._steps)])
        # (1 - exp(-omega gamma)) / omega, also where omega is 0.
        corollary = gamma.min() * exprel(-omega.max() * gamma.min())
        return GreedyBound(
            float(guaranteed_shares(gamma, omega)[-1]), float(corollary), gamma, omega
        )

    def true_shares(self) -> Floats:
        """Return the share of the optimum that greedy really has after 0 to T steps."""
        means = [sum(each.chance * each.value for each in level) for level in self._histories]
        return np.array([mean / self._optimum.value for mean in means])

    def _gamma(self, t: int) -> float:
        """Return the submodularity ratio after t steps: the least share of a later gain had now.

        Cards are independent, so only a card's own past and future matter to its ratio.
        """
        cards = {card for history in self._histories[t] for card in history.state}
        return min(self._gain(card, t + 1) / self._most_gain(card, t + 1) for card in cards)

    def _omega(self, t: int) -> float:
        """Return the curvature after t steps: the most of a history's value that can be wasted.

        For a history H it is 1 - (F - F*) / f(H), where F* is the optimum, and F is f(H) plus
        what the optimal policy gains when it is run after H.
        """
        return max(
            (self._optimum.value - self._gain_after(state, self._new, t + 1)) / value
            for state, _, value in self._histories[t]
        )

    def _greedy_step(self, step: int) -> Iterator[_History]:
        """Yield the histories to which greedy's card at this step leads."""
        for state, chance, value in self._histories[step - 1]:
            gains = [self._gain(card, step) for card in state]
            card = next(each for each in state if gains[each.number] >= max(gains) - _TIE)
            for correct, p, gain in self._answers(card, step):
                yield _History(_after(state, card, correct, step), chance * p, value + gain)

    def _gain_after(self, state: _State, own: _State, step: int) -> float:
        """Return what the optimal policy adds from `state`, seeing only the answers in `own`."""
        if step > self._steps:
            return 0.0
        own_step, number = self._optimal(own)
        total = 0.0
        for correct, p, gain in self._answers(state[number], step):
            true = _after(state, state[number], correct, step)
            seen = _after(own, own[number], correct, own_step)
            total += p * (gain + self._gain_after(true, seen, step + 1))
        return total

    def _optimal(self, state: _State) -> tuple[int, int]:
        """Return the next step, and the optimal policy's card for it."""
        done = max(card.last for card in state)
        digits = np.array([[(card.right, card.wrong, card.last) for card in state]])
        return done + 1, self._optimum.best_card(done, digits).item()

    def _most_gain(self, card: _Card, step: int) -> float:
        """Return the card's largest gain at this step, or after any continuation."""
        if step > self._steps:
            return 0.0
        futures = [card.after(correct, step) for correct, _, _ in self._answers(card, step)]
        if len(self._new) > 1:  # It can also wait while another card is shown.
            futures.append(card)
        return max(self._gain(card, step), *(self._most_gain(each, step + 1) for each in futures))

    def _gain(self, card: _Card, step: int) -> float:
        return sum(p * gain for _, p, gain in self._answers(card, step))

    def _answers(self, card: _Card, step: int) -> list[tuple[bool, float, float]]:
        """Return each possible answer, its chance, and what it adds to `mean_recall`.

        Recall is exp(-decay). That of a well-known card rounds to 1, which would make its gains
        0 and their ratios noise, so differences are taken between decays.
        """
        waits = np.arange(self._steps + 2 - step)
        rate = self._decay_rate(card) if card.last else np.inf
        decay = rate * (step - card.last + waits)
        chances = {False: -np.expm1(-decay[0])}
        if card.last:  # A card's first answer is always wrong.
            chances[True] = np.exp(-decay[0])
        answers = []
        for correct, chance in chances.items():
            renewed = self._decay_rate(card.after(correct, step)) * waits[1:]
            gain = np.exp(-renewed) @ -np.expm1(renewed - decay[1:]) / len(self._new) / self._steps
            answers.append((correct, float(chance), float(gain)))
        return answers

    def _decay_rate(self, card: _Card) -> float:
        weights = dict(zip(WEIGHTS, self._weights[card.number, :, None], strict=True))
        return float(self._model.decay_rate(np.array([[card.right, card.wrong]]), weights)[0])


def _after(state: _State, card: _Card, correct: bool, step: int) -> _State:
    return (*state[: card.number], card.after(correct, step), *state[card.number + 1 :])


def _check(deck: Scenario) -> None:
    """Refuse a deck that the theorem is not about, or that is too large to solve."""
    rules = (deck.rules.answers, deck.objective)
    if not is_as_in_the_slides(deck) or rules != ("drawn", "mean_recall"):
        raise InputError(
            "greedy_bound is for the slides' HLR flashcards: drawn answers, mean_recall, a step a "
            "day, a ceiling of 1, and no costs, absences or spillover. Try "
            "Scenario(cards=3, steps=10)."
        )
    most_states = _MAX_STATES >> deck.skills
    if not 1 <= deck.steps <= MAX_STEPS or too_large(deck.skills, deck.steps, most_states):
        raise InputError(
            f"greedy_bound cannot solve {deck.skills:,} cards and {deck.steps:,} steps. Use from 1 "
            f"step up to 2 cards and {MAX_STEPS} steps, 3 and 15, 4 and 10, or 5 and 8."
        )


def _weights(deck: Scenario) -> Floats:
    """Return a row of weights for each card. Where types are shuffled, the hardest come first."""
    parameters = [deck.population.parameters[name] for name in WEIGHTS]
    if any(isinstance(each, Distribution) for each in parameters):
        raise InputError(f"greedy_bound needs numbers for {', '.join(WEIGHTS)}, not distributions.")
    key = first_evaluation_run(0)
    weights = np.vstack([each.draw(key, Purpose.CARD_ORDER, (deck.skills,)) for each in parameters])
    if weights[:2].min() < 0:
        raise InputError("For greedy_bound, right_weight and wrong_weight must not be negative.")
    if isinstance(parameters[0], Dealt):
        weights = weights[:, np.lexsort(weights[:2])]
    return weights.T
