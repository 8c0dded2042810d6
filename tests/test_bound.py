"""Greedy's guarantee, against the prototype's figures and the definitions taken literally."""

import itertools
from decimal import Decimal, localcontext
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
from support import ROOT

from teachenv import InputError, Scenario, bound, evaluate, greedy_bound
from teachenv.bound import SolvedDeck
from teachenv.reproduction import guarantee
from teachenv.reproduction.bench import Bench
from teachenv.support.workers import Processes

HARD = [[3, 1.5]]


@pytest.mark.parametrize(
    ("cards", "steps", "share", "theorem", "corollary"),
    [(2, 5, 1.0, 0.661140, 0.599154), (3, 10, 0.9779, 0.593423, 0.452923)],
)
def test_the_reference_values(cards, steps, share, theorem, corollary):
    deck = Scenario(cards=cards, steps=steps, card_types=HARD)
    found = greedy_bound(deck)
    assert (found.theorem, found.corollary) == pytest.approx((theorem, corollary), abs=1e-6)
    assert len(found.gamma) == len(found.omega) == steps
    assert SolvedDeck(deck).true_shares()[-1] == pytest.approx(share, abs=5e-5)
    page = (ROOT / "docs" / "results" / "flashcards.md").read_text()
    assert f"| {cards} | {steps} | {share:.4f} | {theorem:.6f} | {corollary:.6f} |" in page


def by_the_definitions(weights, steps):
    """gamma and omega, over whole histories of (card, answer) and with no shortcut."""
    cards = range(len(weights))
    tie = Decimal("1e-9")

    @cache
    def halved(elapsed, exponent):
        return 2 ** (-elapsed / 2 ** Decimal(exponent))

    def recall(card, time, history):
        shown = [(step, right) for step, (each, right) in enumerate(history, 1) if each == card]
        exponent = sum(weights[card][0 if right else 1] for _, right in shown)
        return halved(time - shown[-1][0], exponent) if shown else Decimal(0)

    @cache
    def f(history):
        total = sum(recall(c, t + 1, history[:t]) for c in cards for t in range(1, steps + 1))
        return total / len(cards) / steps

    def answers(card, history):
        chance = recall(card, len(history) + 1, history)
        return [(p, ((card, right),)) for p, right in ((chance, True), (1 - chance, False)) if p]

    def gain(card, history):
        return sum(p * f(history + new) for p, new in answers(card, history)) - f(history)

    def best(values):
        return next(card for card in cards if values[card] >= max(values) - tie)

    @cache
    def options(history):
        return [sum(p * optimum(history + new) for p, new in answers(c, history)) for c in cards]

    def optimum(history):
        return f(history) if len(history) == steps else max(options(history))

    def run_after(history, own=()):
        if len(history) == steps:
            return f(history)
        outcomes = answers(best(options(own)), history)
        return sum(p * run_after(history + new, own + new) for p, new in outcomes)

    def continuations(history):
        yield history
        if len(history) < steps - 1:
            for _, new in itertools.chain(*(answers(card, history) for card in cards)):
                yield from continuations(history + new)

    gamma = []
    omega = []
    histories = [()]
    for _ in range(steps):
        pairs = [(h, longer) for h in histories for longer in continuations(h)]
        gamma.append(min(gain(c, h) / gain(c, longer) for h, longer in pairs for c in cards))
        omega.append(max(1 - (run_after(h) - optimum(())) / f(h) if h else 0 for h in histories))
        greedy = {h: best([gain(card, h) for card in cards]) for h in histories}
        histories = [h + new for h in histories for _, new in answers(greedy[h], h)]
    return np.array(gamma, float), np.array(omega, float)


@pytest.mark.parametrize(
    ("weights", "steps"),
    [
        ([(1, 0.5)], 5),
        ([(0.5, 0), (3, 1.5)], 5),
        ([(2, 1), (0, 0.5), (4, 1)], 4),
        ([(60, 55), (70, 60)], 5),  # In doubles, their recall rounds to 1.
    ],
)
def test_the_ratios_and_curvatures_are_those_of_the_definitions(weights, steps):
    right, wrong = zip(*weights, strict=True)
    deck = {"cards": len(weights), "steps": steps, "right_weight": right, "wrong_weight": wrong}
    found = greedy_bound(deck)
    with localcontext(prec=130):
        gamma, omega = by_the_definitions(weights, steps)
    assert found.gamma == pytest.approx(gamma, rel=1e-9)
    assert found.omega == pytest.approx(omega, rel=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_the_corollary_is_below_the_theorem_and_that_below_the_truth(seed):
    rng = np.random.default_rng(seed)
    cards = rng.integers(1, 5)
    scale = rng.choice([0.5, 3, 12])
    deck = SolvedDeck(
        Scenario(
            cards=cards,
            steps=rng.integers(1, 11 - cards),
            right_weight=rng.uniform(0, scale, cards),
            wrong_weight=rng.uniform(0, scale, cards),
            bias=rng.uniform(-2, 2),
            rule=rng.choice(["exponent", "additive"]),
        )
    )
    found = deck.bound()
    truth = deck.true_shares()
    assert 0 < found.corollary <= found.theorem + 1e-12
    assert found.theorem <= truth[-1] + 1e-8 <= 1 + 2e-8
    assert (bound.guaranteed_shares(found.gamma, found.omega) <= truth + 1e-8).all()


def test_the_true_share_is_that_of_the_simulated_teachers():
    deck = Scenario(cards=3, steps=9, card_types=[[10, 5, 1], [3, 1.5, 2]])
    scores = evaluate(["optimal", "greedy"], deck, runs=2000, students=2).summary()["mean_recall"]
    share = SolvedDeck(deck).true_shares()[-1]
    assert share == pytest.approx(scores["greedy"] / scores["optimal"], abs=5e-4)
    assert share < 0.998


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("flashcards", "cannot solve 20 cards and 60 steps"),
        ({"cards": 100_000, "steps": 16}, "cannot solve"),
        *(
            ({"cards": n, "steps": t}, "cannot solve")
            for n, t in [(2, 17), (3, 16), (4, 11), (5, 9)]
        ),
        ({"cards": 2, "steps": 0}, "from 1 step"),
        ("standard", "HLR flashcards"),
        ({"cards": 2, "steps": 4, "student": "fsrs"}, "HLR flashcards"),
        ({"cards": 2, "steps": 4, "objective": "final_recall"}, "mean_recall"),
        ({"cards": 2, "steps": 4, "answers": "deterministic"}, "drawn answers"),
        ({"cards": 2, "steps": 4, "miss_rate": 0.1}, "absences"),
        ({"cards": 2, "steps": 4, "bias": "normal(0, 1)"}, "not distributions"),
        ({"cards": 2, "steps": 4, "card_types": [[3, -1]]}, "not be negative"),
        ({"cards": 2, "steps": 4, "bias": -40}, "half-life"),
    ],
)
def test_other_decks_are_refused_before_anything_is_solved(deck, message, monkeypatch):
    monkeypatch.delattr(bound, "Solution")
    with pytest.raises(InputError, match=message):
        greedy_bound(deck)


@pytest.mark.parametrize(("cards", "steps"), [(2, 16), (3, 15), (4, 10), (5, 8)])
def test_the_sizes_that_the_refusal_offers_are_accepted(cards, steps, monkeypatch):
    monkeypatch.setattr(bound, "Solution", Mock(side_effect=RuntimeError("solving began")))
    with pytest.raises(RuntimeError, match="solving began"):
        greedy_bound({"cards": cards, "steps": steps})


def test_a_learner_who_never_forgets_needs_only_the_first_showings():
    """The value is then 1 - (n - 1) / 2T, which for 4 cards first passes 0.88 at T = 13."""
    assert guarantee.steps_needed(Bench(Processes()), 4, 100, 0.88) == 13
