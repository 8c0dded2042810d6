"""With prerequisites, `quota` auctions each review: every coming occasion has a price of its own.

At given prices the skills do not compete, so each works out by a dynamic programme when it would
buy reviews. Its state is its place on the `Ladder`, and whether it has had a right answer. The
first right answer earns a *prize*: what the skills that it opens are worth from then on. Prices are
moved until each occasion is expected to be bought once. A skill's *bid* is the most that it would
pay for the present occasion, and the highest bid wins.
"""

from typing import NamedTuple

import numpy as np

from teachenv import View
from teachenv.beliefs.projection import Timetables
from teachenv.scenarios.tuned import QUOTA_HAGGLING, Haggling
from teachenv.simulation.view import prospects_of
from teachenv.students.spaced import Spaced
from teachenv.support.arrays import Features, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

from .quota_ladder import RESTS, RUNGS, Ladder, ladder_for

#: A course takes time in proportion to skills x reviews x reviews.
_MOST_WORK = 100_000
#: With more reviews than this for each skill, too many would climb off the ladder.
_MOST_REVIEWS_PER_SKILL = 4
#: About so many cells are worked on together, which keeps their tables in the processor's cache.
_SIDE_BY_SIDE = 96
#: The first axis of a table of states: before a skill's first right answer, and after it.
_TRYING, _WON = range(2)
_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_ONE = np.float32(1)


class _Bidders(NamedTuple):
    """Where some learners' skills stand. The last axis of each array has the cells."""

    #: What each rung adds to recall at the exam, and the chance at each strength at a review.
    gains: Features
    chances: Features
    is_open: Flags
    has_won: Flags
    rest: Ints
    rung: Floats


def can_auction(view: View) -> bool:
    """Return whether the course has chains, and nothing else that the programme leaves out."""
    closed = view.prerequisites[:, 1]
    # A skill that waits for two others would tie their programmes together.
    if not len(closed) or len(set(closed)) < len(closed) or view.sessions:
        return False
    prospects = prospects_of(view)
    prior = prospects.belief.prior
    model = prior.average.model
    horizon = prospects.horizon
    terms = prospects.terms
    reviews = horizon.occasions_before[-1]
    return bool(
        type(model) is Spaced
        and (model.weights > 0).all()
        and not (prior.hidden or prior.average.studies_first)
        and len(horizon.tests) == 1
        and not horizon.is_log_recall
        and terms.answers_are_drawn
        and not (terms.costs.vary or terms.miss_rate)
        and view.item_skills.shape[2] == 1
        # The ladder, and the prize for a closed skill, start from an empty memory.
        and not view.introductions_are_attempts
        and (view.introduction_days <= view.day).all()
        and (view.reviews_left >= len(view.review_days) - view.step).all()
        and 0 < reviews <= _MOST_REVIEWS_PER_SKILL * view.skills
        and view.skills * reviews**2 <= _MOST_WORK
    )


class Auction:
    """Follows a view for which `can_auction` holds, and keeps its prices from step to step."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._prospects = prospects_of(view)
        horizon = self._prospects.horizon
        projector = self._prospects.outlook.projector
        model = self._prospects.belief.prior.average.model
        assert isinstance(model, Spaced)
        self._days = horizon.occasions[: horizon.occasions_before[-1]]
        self._ladder = ladder_for(model, self._days, horizon.tests[0])
        cells = len(projector.every_cell)
        recall = projector.recall(_for_each_cell(self._ladder.exam_strengths, cells))
        self._gains = recall - recall[0]
        chances = projector.chance(_for_each_cell(self._ladder.review_strengths, cells))
        self._chances = chances.astype(np.float32, copy=False)
        #: (B, occasions) in one skill's recall. They start at the price behind the quotas.
        self.prices = np.outer(self._prospects.appraisal().shares.price, np.ones(len(self._days)))
        self._rounds = QUOTA_HAGGLING.first_rounds

    def bids(self) -> Floats:
        """Return what each of the (students, skills) would pay for a review now."""
        view = self._view
        if view.step == len(self._days) - 1:  # Nothing follows, so the ladder would only round.
            return self._prospects.appraisal().present.expected_gain.astype(np.float64)
        bidders = self._bidders()
        bids = np.empty((view.students, view.skills))
        together = max(_SIDE_BY_SIDE // view.skills, 1)
        for first in range(0, view.students, together):
            rows = slice(first, first + together)
            cells = slice(rows.start * view.skills, rows.stop * view.skills)
            bids[rows] = _auction(
                self._ladder,
                _Bidders._make(each[..., cells].copy() for each in bidders),
                view.prerequisites,
                view.step,
                QUOTA_HAGGLING,
                self._rounds,
                self.prices[rows],
            ).reshape(-1, view.skills)
        self._rounds = QUOTA_HAGGLING.rounds
        return bids

    def _bidders(self) -> _Bidders:
        view = self._view
        appraisal = self._prospects.appraisal()
        today = appraisal.moment.today
        exam = self._prospects.horizon.tests[None].copy()
        projector = self._prospects.outlook.projector
        cells = projector.every_cell
        timetables = Timetables(today, np.empty((1, 1, 0)), exam, np.ones(1))
        strengths, _ = projector.project(cells, timetables, np.zeros_like(cells), False)
        past_sittings = np.unique(self._days[self._days < today])
        before_last_sitting = past_sittings[:-1].max(initial=-np.inf)
        practised = view.last_practised.ravel()
        return _Bidders(
            gains=self._gains,
            chances=self._chances,
            is_open=view.feasible.ravel(),
            has_won=appraisal.moment.has_won.ravel(),
            rest=np.add(practised < today, practised <= before_last_sitting, dtype=np.int64),
            rung=self._ladder.rung_of(strengths[0, 0]),
        )


def _for_each_cell(strengths: Floats, cells: int) -> Features:
    return strengths.astype(np.float32)[:, None].repeat(cells, axis=1)


@kernel
def _auction(
    ladder: Ladder,
    bidders: _Bidders,
    pairs: Ints,
    step: int,
    haggling: Haggling,
    rounds: int,
    prices: Floats,
) -> Floats:
    """Move some learners' `prices` for some rounds, and return each cell's bid."""
    learners, occasions = prices.shape
    cells = len(bidders.rung)
    skills = cells // learners
    links = np.empty((learners * len(pairs), 2), np.int64)
    for b in range(learners):
        links[b * len(pairs) : (b + 1) * len(pairs)] = pairs + b * skills
    buys = np.empty((occasions, 2, RESTS, RUNGS, cells), np.float32)
    for done in range(rounds):
        _plan(ladder, bidders, links, step, haggling, prices, buys)
        demand = _demand(ladder, bidders, links, step, buys, learners)
        # Whole chains drop in and out, so steps of one size would swing to and fro.
        _move_prices(demand[:, step:], haggling, 1 / (1 + 4 * done / rounds), prices[:, step:])

    later = _plan(ladder, bidders, links, step + 1, haggling, prices, buys)
    prize = np.empty(cells, np.float32)
    _find_prizes(later, links, prize)
    bids = np.empty(cells)
    for cell in range(cells):
        # The ladder stands in for this review too, so its errors cancel against the later ones'.
        below, beyond = _split(bidders.rung[cell])
        lower = _bid(ladder, bidders, step, later, prize, cell, below)
        upper = _bid(ladder, bidders, step, later, prize, cell, below + 1)
        bids[cell] = lower + beyond * (upper - lower)
    return bids


@leaf
def _bid(
    ladder: Ladder,
    bidders: _Bidders,
    step: int,
    later: Features,
    prize: Features,
    cell: int,
    rung: int,
) -> float:
    """Return what a review now would add to a cell's worth, if it stood on a whole `rung`."""
    ends = int(ladder.ends_sitting[step])
    state = int(bidders.has_won[cell])
    rest = bidders.rest[cell]
    reached = ladder.reached[step, rest, rung]
    reviewed = _at(later[state, ends, :, cell], reached)
    if state == _TRYING:
        if_right = _at(later[_WON, ends, :, cell], reached) + prize[cell]
        chance = bidders.chances[ladder.strength_now[step, rest, rung], cell]
        reviewed += chance * (if_right - reviewed)
    return float(reviewed - later[state, min(rest + ends, RESTS - 1), rung, cell])


@kernel
def _plan(
    ladder: Ladder,
    bidders: _Bidders,
    links: Ints,
    step: int,
    haggling: Haggling,
    prices: Floats,
    buys: Features,
) -> Features:
    """Go back from the exam to `step`, and return what each state is worth there.

    It fills in `buys`: the chance that a cell in each state buys each occasion.
    """
    cells = len(bidders.rung)
    skills = cells // len(prices)
    worths = np.empty((2, RESTS, RUNGS, cells), np.float32)
    later = np.empty_like(worths)
    for state in range(2):
        for rest in range(RESTS):
            _copy(bidders.gains.reshape(-1), worths[state, rest].reshape(-1))
    # The rows are the price, its blur, the prize, and each state's worth after a review.
    rows = np.empty((5, cells), np.float32)
    for occasion in range(len(buys) - 1, step - 1, -1):
        worths, later = later, worths
        for cell in range(cells):
            price = prices[cell // skills, occasion]
            rows[0, cell] = price
            rows[1, cell] = _blur(haggling, price)
        _find_prizes(later, links, rows[2])
        _step_back(ladder, occasion, bidders.chances, later, rows, worths, buys[occasion])
    return worths


@leaf
def _step_back(
    ladder: Ladder,
    occasion: int,
    chances: Features,
    later: Features,
    rows: Features,
    worths: Features,
    buys: Features,
) -> None:
    """Fill in one occasion's `worths` and `buys`, from the worths on the next."""
    price = rows[0]
    blur = rows[1]
    prize = rows[2]
    reviewed = rows[3:]
    ends = int(ladder.ends_sitting[occasion])
    for rest in range(_least_rest(ladder, occasion), RESTS):
        rested = min(rest + ends, RESTS - 1)
        for rung in range(RUNGS):
            below, beyond = _split(ladder.reached[occasion, rest, rung])
            for state in range(2):
                reached = later[state, ends]
                _blend(reached[below], reached[below + 1], beyond, reviewed[state])
            chance = chances[ladder.strength_now[occasion, rest, rung]]
            _add_win(chance, reviewed[_WON], prize, reviewed[_TRYING])
            for state in range(2):
                idle = later[state, rested, rung]
                bought = buys[state, rest, rung]
                _decide(reviewed[state], idle, price, blur, bought, worths[state, rest, rung])


@kernel
def _demand(
    ladder: Ladder, bidders: _Bidders, links: Ints, step: int, buys: Features, learners: int
) -> Floats:
    """Return how many of each learner's skills are expected to buy each occasion."""
    cells = len(bidders.rung)
    skills = cells // learners
    shares = np.zeros((2, RESTS, RUNGS, cells), np.float32)
    later = np.empty_like(shares)
    for cell in range(cells):
        below, beyond = _split(bidders.rung[cell])
        rungs = shares[int(bidders.has_won[cell]), bidders.rest[cell], :, cell]
        rungs[below] = bidders.is_open[cell] * (1 - beyond)
        rungs[below + 1] = bidders.is_open[cell] * beyond
    demand = np.zeros((learners, len(buys)))
    rows = np.empty((4, cells), np.float32)
    for occasion in range(step, len(buys)):
        later.fill(0)
        rows.fill(0)
        _step_on(ladder, occasion, bidders.chances, shares, buys[occasion], rows, later)
        for needed, closed in links:
            later[_TRYING, -1, 0, closed] += rows[1, needed]
        for cell in range(cells):
            demand[cell // skills, occasion] += rows[0, cell]
        shares, later = later, shares
    return demand


@leaf
def _step_on(
    ladder: Ladder,
    occasion: int,
    chances: Features,
    shares: Features,
    buys: Features,
    rows: Features,
    later: Features,
) -> None:
    """Carry each state's share on to `later`. The first two `rows` count reviews and first wins."""
    reviews = rows[0]
    wins = rows[1]
    reviewed = rows[2:]
    ends = int(ladder.ends_sitting[occasion])
    for rest in range(_least_rest(ladder, occasion), RESTS):
        rested = min(rest + ends, RESTS - 1)
        for rung in range(RUNGS):
            for state in range(2):
                idle = later[state, rested, rung]
                _part(shares[state, rest, rung], buys[state, rest, rung], reviewed[state], idle)
            chance = chances[ladder.strength_now[occasion, rest, rung]]
            _answer(chance, reviewed[_TRYING], reviewed[_WON], reviews, wins)
            below, beyond = _split(ladder.reached[occasion, rest, rung])
            for state in range(2):
                reached = later[state, ends]
                _spread(reviewed[state], beyond, reached[below], reached[below + 1])


@leaf
def _move_prices(demand: Floats, haggling: Haggling, damping: float, prices: Floats) -> None:
    """Raise a price by the excess demand for its own occasion, and by that for all of them."""
    learners, occasions = prices.shape
    for b in range(learners):
        # Two more occasions, each bought once, steady the mean near the end.
        overall = haggling.shared_step * _excess((demand[b].sum() + 2) / (occasions + 2))
        for occasion in range(occasions):
            price = prices[b, occasion]
            move = haggling.own_step * _excess(demand[b, occasion]) + overall
            prices[b, occasion] = max(price + damping * move * _blur(haggling, price), 0)


@leaf
def _find_prizes(worths: Features, links: Ints, prize: Features) -> None:
    prize.fill(0)
    for needed, closed in links:
        prize[needed] += worths[_TRYING, -1, 0, closed]


@inlined
def _excess(demand: float) -> float:
    """Return about `demand` - 1, but never more than 2."""
    return 2 * (demand - 1) / (demand + 1)


@inlined
def _blur(haggling: Haggling, price: float) -> float:
    return haggling.blur * price + haggling.least_blur


@inlined
def _least_rest(ladder: Ladder, occasion: int) -> int:
    """Return 1 at the start of a sitting, when no skill can have a rest of 0."""
    return int(occasion == 0 or ladder.ends_sitting[occasion - 1])


@inlined
def _split(rung: float) -> tuple[int, np.float32]:
    return int(rung), np.float32(rung - int(rung))


@inlined
def _at(by_rung: Features, rung: float) -> float:
    below, beyond = _split(rung)
    return float(by_rung[below] + beyond * (by_rung[below + 1] - by_rung[below]))


# Each of the loops below has few arrays, so that the compiler does many cells at a time.


@inlined
def _copy(row: Features, into: Features) -> None:
    for n in range(len(into)):
        into[n] = row[n]


@inlined
def _blend(below: Features, above: Features, beyond: np.float32, into: Features) -> None:
    for n in range(len(into)):
        into[n] = below[n] + beyond * (above[n] - below[n])


@inlined
def _add_win(chance: Features, won: Features, prize: Features, trying: Features) -> None:
    for n in range(len(trying)):
        trying[n] += chance[n] * (won[n] + prize[n] - trying[n])


@inlined
def _decide(
    reviewed: Features,
    idle: Features,
    price: Features,
    blur: Features,
    bought: Features,
    worth: Features,
) -> None:
    """Buy a review if it pays, at a price that is uniform within `blur` of the expected one."""
    for n in range(len(worth)):
        margin = reviewed[n] - idle[n] - price[n] + blur[n]
        chance = min(max(_HALF * margin / blur[n], _ZERO), _ONE)
        worth[n] = idle[n] + chance * (margin - chance * blur[n])
        bought[n] = chance


@inlined
def _part(share: Features, bought: Features, reviewed: Features, idle: Features) -> None:
    for n in range(len(idle)):
        taken = share[n] * bought[n]
        idle[n] += share[n] - taken
        reviewed[n] = taken


@inlined
def _answer(
    chance: Features, trying: Features, won: Features, reviews: Features, wins: Features
) -> None:
    for n in range(len(wins)):
        tried = trying[n]
        right = chance[n] * tried
        reviews[n] += tried + won[n]
        wins[n] += right
        trying[n] = tried - right
        won[n] += right


@inlined
def _spread(share: Features, beyond: np.float32, below: Features, above: Features) -> None:
    for n in range(len(share)):
        upper = beyond * share[n]
        below[n] += share[n] - upper
        above[n] += upper
