"""With a `price`, `paced` shows the card of an HLR deck that would pay most for the review.

If every coming review has a price, the cards do not compete, so each type of card works out by a
dynamic programme when it would buy one. Its state is its right answers, its wrong answers and the
steps since its last showing. Its *bid* is what a review now adds to all the recall still to come,
less what it will pay for later reviews. The unit is one card's recall for one step.
"""

import numpy as np

from teachenv import InputError, Scenario, View
from teachenv.scenarios.card_types import Dealt
from teachenv.students.hlr import Hlr
from teachenv.support.arrays import Floats
from teachenv.teachers.optimum import WEIGHTS, is_as_in_the_slides

#: A card's right answers, and its wrong ones, are counted up to this many.
_MOST_ANSWERS = 7
#: The table of bids grows with types of card x steps x steps.
_MOST_WORK = 200_000


def check_deck(scenario: Scenario) -> None:
    """Refuse a scenario that the programme does not describe, or whose table is too large."""
    parameters = scenario.population.parameters
    dealt = parameters.get("right_weight")
    is_plain = is_as_in_the_slides(scenario) and scenario.rules.answers == "drawn"
    is_plain &= scenario.objective == "mean_recall"
    if not (is_plain and isinstance(dealt, Dealt) and np.ptp(parameters["bias"].usual_range) == 0):
        raise InputError(
            "A price needs the slides' HLR flashcards, with card_types, one bias, drawn answers "
            "and the objective mean_recall. Leave out price."
        )
    if len(dealt.types) * scenario.steps**2 > _MOST_WORK:
        raise InputError(f"A price allows up to {_MOST_WORK:,} card types x steps x steps.")


class Bids:
    """This holds each card's bid in every state, at `prices` that are uncertain by `blur`."""

    def __init__(self, view: View, prices: Floats, blur: float) -> None:
        students, _ = view.model.snapshot()
        assert isinstance(students.model, Hlr)
        weights = np.column_stack([students.each(name).ravel() for name in WEIGHTS])
        types, type_of = np.unique(weights, axis=0, return_inverse=True)
        self._type_of = type_of.reshape(view.students, view.skills)
        self._table = _bids(_recall(students.model, types, len(prices)), prices, blur)

    def now(self, view: View) -> Floats:
        """Return what each of the (students, cards) would pay for the present review."""
        right = np.minimum(view.wins, _MOST_ANSWERS)
        wrong = np.minimum(view.attempts - view.wins, _MOST_ANSWERS)
        idle = view.step - np.maximum(view.last_practised, 0).astype(np.int64)
        return np.asarray(self._table[view.step][self._type_of, right, wrong, idle])


def _recall(model: Hlr, types: Floats, steps: int) -> Floats:
    """Return recall as (types, right, wrong, idle), where `idle` steps came since the showing."""
    shape = (len(types), _MOST_ANSWERS + 1, _MOST_ANSWERS + 1, steps + 1)
    kind, right, wrong, idle = np.indices(shape).reshape(len(shape), -1)
    parameters = dict(zip(WEIGHTS, types[kind].T, strict=True))
    elapsed = (idle + 1).astype(np.float64)
    recall = model.recall(np.column_stack([right, wrong]), elapsed, parameters)
    return np.where(right + wrong > 0, recall, 0.0).reshape(shape)


def _bids(recall: Floats, prices: Floats, blur: float) -> list[Floats]:
    """Go back from the last step, and return each step's bids, with the axes of `recall`."""
    one_more = np.minimum(np.arange(_MOST_ANSWERS + 1) + 1, _MOST_ANSWERS)
    bids = []
    worth = np.zeros_like(recall)
    for price in prices[::-1]:
        later = recall[..., : worth.shape[-1]] + worth
        if_waiting = later[..., 1:]
        if_right = later[:, one_more, :, :1]
        if_wrong = later[:, :, one_more, :1]
        chance = recall[..., : if_waiting.shape[-1]]
        bid = if_wrong + chance * (if_right - if_wrong) - if_waiting
        bids.append(bid)
        # This is a smooth max(bid - price, 0), since no card can count on a particular step.
        worth = if_waiting + blur * np.logaddexp((bid - price) / blur, 0)
    return bids[::-1]
