"""This topic sets the slides' guarantees for greedy beside what greedy really achieves."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from teachenv.bound import SolvedDeck, guaranteed_shares
from teachenv.report.charts import GREY, RIGHT, WRONG, Chart, add_legend, shades
from teachenv.report.styles import line_style
from teachenv.report.tables import Table
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario

#: Each deck's number of hard cards, and its steps. The last is the slides' illustration.
DECKS = [(2, 5), (3, 10), (3, 15)]
#: Theorem 3 is charted for these numbers of cards (n) and weights (z), at this shortfall (epsilon).
CARDS = [2, 4, 8, 16]
WEIGHTS = [1, 2, 3, 4, 8]
SHORTFALL = 0.1


def parts(bench: Bench) -> Iterator[Part]:
    """Yield the table of bounds, the illustration of the last deck, and Theorem 3's chart."""
    rows = []
    for cards, steps in DECKS[:1] if bench.is_quick else DECKS:
        deck = SolvedDeck(Scenario(cards=cards, steps=steps, card_types=[[3, 1.5]]))
        bound = deck.bound()
        rows.append(
            {
                "cards": cards,
                "T": steps,
                "greedy / optimum": f"{deck.true_shares()[-1]:.4f}",
                "Theorem 1": f"{bound.theorem:.6f}",
                "Corollary 2": f"{bound.corollary:.6f}",
                "least gamma": f"{bound.gamma.min():.3f}",
                "most omega": f"{bound.omega.max():.3f}",
            }
        )
    yield Table("greedy-bounds", "Greedy's share of the optimum on hard cards", rows, 2)
    yield _illustration(deck)
    yield _theorem_3(bench)


def steps_needed(bench: Bench, cards: int, weight: float, value: float) -> int:
    """Return the steps with which greedy's mean_recall reaches `value`, on cards of one `weight`.

    It doubles the steps until they are enough, and then bisects.
    """

    def is_enough(steps: int) -> bool:
        deck = Scenario(cards=cards, steps=steps, card_types=[[weight, weight]])
        # With a = b the answers change nothing, so one learner gives the exact value.
        (results,) = bench.run(bench.plan(["greedy"], deck, 1))
        return bool(results.runs["mean_recall"].item() >= value)

    most = 1
    while not is_enough(most):
        most *= 2
    return bisect_left(range(most), True, lo=most // 2 + 1, key=is_enough)


def _illustration(deck: SolvedDeck) -> Chart:
    """Chart the terms of the bound at each step, and the guarantee that they give."""
    bound = deck.bound()
    true_shares = deck.true_shares()

    def draw(figure: Figure) -> None:
        terms, shares = figure.subplots(1, 2, sharex=True)
        terms.plot(bound.gamma, "o-", color=RIGHT, label="gamma, the submodularity ratio")
        terms.plot(bound.omega, "s-", color=WRONG, label="omega, the curvature")
        shares.plot(true_shares, label="greedy", **line_style("greedy"))
        shares.plot(guaranteed_shares(bound.gamma, bound.omega), "k.-", label="Theorem 1")
        shares.axhline(bound.corollary, linestyle=":", color=GREY, label="Corollary 2, at t = T")
        shares.set(ylabel="share of the optimum", ylim=(0, 1.02))
        terms.set_ylim(0, 1.3 * max(bound.omega.max(), 1))
        for axes in (terms, shares):
            axes.set(xlabel="steps taken, t", xticks=range(0, len(true_shares), 3))
        terms.legend(loc="upper left")
        shares.legend(loc="center right", bbox_to_anchor=(1, 0.72))

    caption = "The ratios and curvatures, and the share of the optimum that they guarantee."
    return Chart("greedy-bound", "Greedy's guarantee", caption, draw, (7.5, 3.2))


def _theorem_3(bench: Bench) -> Chart:
    """Chart how the steps that greedy needs grow with the number of cards."""
    cards = CARDS[:2] if bench.is_quick else CARDS
    weights = WEIGHTS[-1:] if bench.is_quick else WEIGHTS
    quiet = replace(bench, progress=False)  # It makes hundreds of tiny comparisons.
    needed = [[steps_needed(quiet, n, z, 1 - SHORTFALL) for n in cards] for z in weights]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for z, steps, colour in zip(weights, needed, shades(len(weights)), strict=True):
            axes.loglog(cards, steps, "o-", color=colour, label=f"z = {z}")
        least = (np.array(cards) - 1) / (2 * SHORTFALL)
        axes.loglog(cards, least, ":", color=GREY, label="no forgetting")
        axes.set(xlabel="cards, n", ylabel="steps needed, T")
        axes.set_xticks(cards, map(str, cards))
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        add_legend(figure, axes)

    caption = f"The steps that greedy needs for a mean_recall of {1 - SHORTFALL}, with a = b = z."
    return Chart("greedy-steps-needed", "Theorem 3", caption, draw, (5, 3.4))
