"""A study run on simulated students: the gains to expect, and how many people would show them."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from teachenv.evaluation.statistics import half_width
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import History
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.support.randomness import Stream, run_keys, seed_keys
from teachenv.teachers.loop import teach
from teachenv.teachers.protocol import Teacher
from teachenv.teachers.specs import ready_teacher
from teachenv.web.analysis import LEVEL, Moments, corrected, welch
from teachenv.web.deck import WebCard, draw
from teachenv.web.design import StudyDesign

#: How often a participant's cards are drawn from the deck.
DRAWS = 20
#: The students who learn each draw of cards, in each arm.
STUDENTS = 500
#: The imagined studies of each size from which power is estimated.
STUDIES = 2000
#: The numbers of participants in each arm for which power is estimated.
SIZES = (5, 10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000)
#: The chance of finding a real difference that a study should have.
POWER = 0.8


class Plan(NamedTuple):
    """What a study can expect, going by simulated students."""

    #: A row for each arm: `gain`, `gain_ci` (over draws of cards) and `sd` (over students).
    arms: pd.DataFrame
    #: The chance of finding two arms different: a row for each pair, and a column for each size.
    power: pd.DataFrame
    #: The participants in each arm that the study's file allows, if it limits them.
    size: int | None
    #: The name of the students' model.
    student: str
    #: How many of the deck's cards the students' model knows.
    cards: int


def plan(
    design: StudyDesign,
    fitted: Scenario | None = None,
    changes: Mapping[str, Any] | None = None,
    seed: int = 0,
    advance: Callable[[int], None] = lambda draws: None,
) -> Plan:
    """Simulate a study, and return its expected gains and its power.

    Args:
        fitted: the scenario whose students take part. By default they follow the teachers' model.
        changes: scenario keys that change the students, and not the teachers' model of them.
        advance: is told of each draw of cards that is done.
    """
    rng = np.random.default_rng(seed)
    arms = list(design.teachers)
    known_cards = _known_cards(design, fitted)
    gains = np.empty((len(arms), DRAWS, STUDENTS))
    for run in range(DRAWS):
        cards = draw(known_cards, design.counts, rng)
        truth = _true_scenario(design, cards, fitted, changes)
        keys = run_keys(seed_keys([seed]), Stream.EVALUATION, range(run, run + 1))
        real = Cohort(truth, keys, range(STUDENTS))
        luck = rng.integers(2**32)  # The same for every arm.
        for row, teacher in enumerate(design.teachers.values()):
            believed = Cohort(design.scenario(cards, teacher), keys, range(STUDENTS))
            students = _Participants(real, np.random.default_rng(luck))
            gains[row, run] = students.gains_under(teacher, believed)
        advance(1)

    pooled = gains.reshape(len(arms), -1)
    summary = {
        "gain": pooled.mean(axis=1),
        "gain_ci": half_width(gains.mean(axis=2).T),
        "sd": pooled.std(axis=1, ddof=1),
    }
    places = design.settings.participants
    size = max(2, places // len(arms)) if places else None
    return Plan(
        arms=pd.DataFrame(summary, arms),
        power=_power_table(pooled, arms, size, rng),
        size=size,
        student=truth.student,
        cards=len(known_cards),
    )


def power(gains: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return how often the study's own tests tell each pair of arms apart, at `size` in each.

    `gains` is an array of (arms, students), from which the imagined participants are drawn.
    """
    moments = [_sampled_moments(of_arm, size, rng) for of_arm in gains]
    p = np.column_stack([welch(one, other)[0] for one, other in combinations(moments, 2)])
    # A p above the level can only stay above it. Setting those to 1 leaves few distinct studies.
    families, repeats = np.unique(np.where(p < LEVEL, p, 1), axis=0, return_counts=True)
    is_found = np.array([corrected(family) for family in families]) < LEVEL
    return np.asarray(repeats @ is_found / STUDIES)


class _Participants:
    """A cohort of simulated students who go through a study, as people would."""

    def __init__(self, cohort: Cohort, rng: np.random.Generator) -> None:
        self._cohort = cohort
        self._rng = rng
        self._history = History(cohort.scenario, cohort.item_skills, cohort.run, cohort.keys)
        self._memory = self._history.new_memory(cohort.truth)
        self._days_per_step = cohort.scenario.calendar.review_days[0]
        self._step = 0

    def gains_under(self, teacher: Teacher, believed: Cohort) -> Floats:
        """Return each one's gain. The teacher takes them for `believed`, and hears only answers."""
        before = self._quiz(takes_time=False)
        ready, actions = ready_teacher(teacher, believed.scenario)
        for _ in teach(ready, Simulation(believed, actions), self._study):
            pass
        after = self._quiz(takes_time=True)
        return (after - before).round(12)

    def _quiz(self, takes_time: bool) -> Floats:
        """Ask each student every card, in an order of their own, and return their shares right."""
        in_order = np.tile(np.arange(self._cohort.scenario.skills), (self._cohort.size, 1))
        shuffled = self._rng.permuted(in_order, axis=1)
        answers = []
        for cards in shuffled.T.copy():
            if takes_time:
                self._step += 1
            answers.append(self._answer(cards, is_studied=False))
        return np.asarray(np.mean(answers, axis=0))

    def _study(self, cards: Ints) -> Flags:
        self._step += 1
        return self._answer(cards, is_studied=True)

    def _answer(self, cards: Ints, is_studied: bool) -> Flags:
        """Draw whether each student is right on their card. Only a studied card is learnt from."""
        self._memory.advance(self._days_per_step * self._step)
        skills, difficulty = self._history.bank.describe(cards, self._cohort.truth.item_difficulty)
        correct = self._rng.random(self._cohort.size) < self._memory.p_correct(skills, difficulty)
        if is_studied:
            self._memory.practise(skills, correct)
        return correct


def _known_cards(design: StudyDesign, fitted: Scenario | None) -> list[WebCard]:
    """Return the deck's cards that the students' model knows. A pilot may not have shown all."""
    cards = design.deck.cards
    if fitted:
        names = set(fitted.skill_names)
        cards = [card for card in cards if card.name in names]
    for card_type, needed in design.counts.items():
        known = sum(card.type == card_type for card in cards)
        if known < needed:
            which = f"{card_type} cards".strip()
            raise InputError(
                f"The scenario knows {known} of the deck's {which}, and each participant gets "
                f"{needed}. Give a fit to a log of this deck."
            )
    return cards


def _true_scenario(
    design: StudyDesign,
    cards: list[WebCard],
    fitted: Scenario | None,
    changes: Mapping[str, Any] | None,
) -> Scenario:
    """Return the scenario that the simulated students really follow with these cards."""
    truth = design.scenario(cards)
    if fitted:
        model = truth.population_of(fitted).written()
        truth = truth.replace(student=fitted.student, days_per_step=design.real_pace, **model)
    if changes:
        truth = truth.replace(**changes)
    if truth.skills != len(cards) or truth.steps != design.settings.showings:
        raise InputError("Change the cards and the showings in the study's file.")
    return truth


def _power_table(
    gains: Floats, arms: list[str], own_size: int | None, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the power for each pair of arms, at the usual sizes and at the study's own."""
    pairs = list(combinations(arms, 2))
    if not pairs:
        return pd.DataFrame()
    sizes = {*SIZES, own_size} if own_size else set(SIZES)
    return pd.DataFrame({size: power(gains, size, rng) for size in sorted(sizes)}, pairs)


def _sampled_moments(gains: Floats, size: int, rng: np.random.Generator) -> Moments:
    """Return the mean and variance of `size` gains drawn from these, for each imagined study."""
    # Gains take few values, so a sample is drawn as a count of each.
    values, counts = np.unique(gains, return_counts=True)
    drawn = rng.multinomial(size, counts / len(gains), STUDIES)
    mean = drawn @ values / size
    variance = (drawn * (values - mean[:, None]) ** 2).sum(axis=1) / (size - 1)
    return Moments(mean, variance, size)
