"""The bids by which `paced` chooses a flashcard when it is given a price."""

import numpy as np
import pytest

from teachenv import InputError, Scenario, evaluate
from teachenv.scenarios.tuned import PACED, PACED_BY_BIDS
from teachenv.students.hlr import Hlr
from teachenv_baselines.paced_bids import _bids, _recall

DECK = Scenario.load("flashcards")


def scores(teacher, scenario, runs, **options):
    results = evaluate(teacher, scenario, runs=runs, students=1, seed=1, **options)
    assert results.summary()["infeasible"].sum() == 0
    return results.runs["mean_recall"].to_numpy()


def test_the_bids_are_those_of_a_plain_recursion():
    prices = [1.0, 0.2, 0.5, 0.1, 0.0]

    def recall(right, wrong, elapsed):
        return 2 ** (-elapsed / 2 ** (3 * right + 1.5 * wrong)) if right + wrong else 0

    def worth(step, *card):
        if step == len(prices):
            return recall(*card)
        shown, waiting = options(step, *card)
        return recall(*card) + max(shown - prices[step], waiting)

    def options(step, right, wrong, elapsed):
        chance = recall(right, wrong, elapsed)
        shown = chance * worth(step + 1, right + 1, wrong, 1)
        shown += (1 - chance) * worth(step + 1, right, wrong + 1, 1)
        return shown, worth(step + 1, right, wrong, elapsed + 1)

    table = _bids(_recall(Hlr(), np.array([[3, 1.5, 0]]), len(prices)), np.array(prices), 1e-9)
    for step, right, wrong, elapsed in [(0, 0, 0, 1), (2, 0, 1, 2), (2, 1, 1, 1), (4, 0, 2, 3)]:
        shown, waiting = options(step, right, wrong, elapsed)
        assert table[step][0, right, wrong, elapsed - 1] == pytest.approx(shown - waiting)


def test_the_bids_are_ahead_of_the_weighted_sum():
    lead = scores(PACED_BY_BIDS, DECK, 1000) - scores(PACED["Flashcards"]["full"], DECK, 1000)
    assert lead.mean() > 0.0008


@pytest.mark.parametrize("keys", [{}, {"cards": 2}, {"steps": 1}, {"rule": "additive"}], ids=repr)
def test_it_keeps_the_rules_and_the_batch_changes_nothing(keys):
    scenario = DECK.replace(**keys)
    together, apart = (scores(PACED_BY_BIDS, scenario, 6, batch_size=size) for size in (6, 2))
    np.testing.assert_array_equal(together, apart)


@pytest.mark.parametrize(
    ("spec", "scenario"),
    [
        ("paced:price=-1", DECK),
        ("paced:price=1,blur=0", DECK),
        ("paced:price=1,model=prior", DECK),
        (PACED_BY_BIDS, "standard"),
        (PACED_BY_BIDS, Scenario(cards=4, student="spaced")),
        (PACED_BY_BIDS, Scenario(cards=4, right_weight="uniform(1, 3)")),
        (PACED_BY_BIDS, Scenario(cards=4, bias="normal(0, 1)")),
        (PACED_BY_BIDS, Scenario(cards=4, objective="final_recall")),
        (PACED_BY_BIDS, Scenario(cards=4, steps=1000)),
    ],
)
def test_a_price_is_refused_where_it_does_not_apply(spec, scenario):
    with pytest.raises(InputError, match="price"):
        evaluate(spec, scenario, runs=1, students=1)
