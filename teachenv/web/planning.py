"""A study run on simulated students: the gains to expect, and how many people would show them."""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, count, repeat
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

#: Draws of cards, students for each, and imagined studies of each size.
DRAWS = 20
STUDENTS = 500
STUDIES = 2000
#: Participants in each arm.
SIZES = (5, 10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000)
POWER = 0.8


class Plan(NamedTuple):
    #: By arm: `gain`, `gain_ci` (over draws of cards) and `sd` (over students).
    arms: pd.DataFrame
    #: By pair of arms, the chance of finding them different, with a column for each size.
    power: pd.DataFrame
    #: The participants in each arm that the study's file allows, if it limits them.
    size: int | None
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
    """The students follow the teachers' own model or a `fitted` one, with `changes`."""
    rng = np.random.default_rng(seed)
    arms = list(design.teachers)
    pool = _pool(design, fitted)
    gains = np.empty((len(arms), DRAWS, STUDENTS))
    for run in range(DRAWS):
        cards = draw(pool, design.counts, rng)
        truth = design.scenario(cards)
        if fitted:
            model = truth.population_of(fitted).written()
            truth = truth.replace(student=fitted.student, days_per_step=design.real_pace, **model)
        truth = truth.replace(**changes) if changes else truth
        if (truth.skills, truth.steps) != (len(cards), design.settings.showings):
            raise InputError("Change the cards and the showings in the study's file.")
        keys = run_keys(seed_keys([seed]), Stream.EVALUATION, range(run, run + 1))
        real = Cohort(truth, keys, range(STUDENTS))
        luck = rng.integers(2**32)  # The same for every arm.
        for row, teacher in enumerate(design.teachers.values()):
            believed = Cohort(design.scenario(cards, teacher), keys, range(STUDENTS))
            gains[row, run] = _gains(teacher, believed, real, np.random.default_rng(luck))
        advance(1)
    pooled = gains.reshape(len(arms), -1)
    summary = {
        "gain": pooled.mean(axis=1),
        "gain_ci": half_width(gains.mean(axis=2).T),
        "sd": pooled.std(axis=1, ddof=1),
    }
    size = max(2, n // len(arms)) if (n := design.settings.participants) else None
    sizes = sorted({*SIZES, size or SIZES[0]}) if len(arms) > 1 else []
    chances = pd.DataFrame({n: power(pooled, n, rng) for n in sizes}, list(combinations(arms, 2)))
    return Plan(pd.DataFrame(summary, arms), chances, size, truth.student, len(pool))


def power(gains: Floats, size: int, rng: np.random.Generator) -> Floats:
    """For each pair of rows, how often the study's own tests tell samples of this size apart."""
    moments = []
    for row in gains:
        values, counts = np.unique(row, return_counts=True)
        drawn = rng.multinomial(size, counts / len(row), STUDIES)
        mean = drawn @ values / size
        variance = (drawn * (values - mean[:, None]) ** 2).sum(axis=1) / (size - 1)
        moments.append(Moments(mean, variance, size))
    p = np.column_stack([welch(*pair)[0] for pair in combinations(moments, 2)])
    families, repeats = np.unique(np.where(p < LEVEL, p, 1), axis=0, return_counts=True)
    found = np.array([corrected(family) for family in families]) < LEVEL
    return np.asarray(repeats @ found / STUDIES)


def _gains(teacher: Teacher, believed: Cohort, real: Cohort, rng: np.random.Generator) -> Floats:
    """As with people, the teacher keeps to its own model and hears only the answers."""
    scenario = real.scenario
    steps = count(1)
    history = History(scenario, real.item_skills, real.run, real.keys)
    memory = history.new_memory(real.truth)
    pace = scenario.calendar.review_days[0]

    def answer(items: Ints, step: int, is_studied: bool = False) -> Flags:
        memory.advance(pace * step)
        skills, difficulty = history.bank.describe(items, real.truth.item_difficulty)
        correct = rng.random(real.size) < memory.p_correct(skills, difficulty)
        if is_studied:
            memory.practise(skills, correct)
        return correct

    def quiz(moments: Iterator[int]) -> Floats:
        order = rng.permuted(np.tile(np.arange(scenario.skills), (real.size, 1)), axis=1)
        answers = [answer(items, next(moments)) for items in order.T.copy()]
        return np.asarray(np.mean(answers, axis=0))

    before = quiz(repeat(0))
    ready, actions = ready_teacher(teacher, believed.scenario)
    simulation = Simulation(believed, actions)
    for _ in teach(ready, simulation, lambda items: answer(items, next(steps), True)):
        pass
    return (quiz(steps) - before).round(12)


def _pool(design: StudyDesign, fitted: Scenario | None) -> list[WebCard]:
    """A pilot may not have shown every card."""
    known = set(fitted.skill_names) if fitted else None
    pool = [card for card in design.deck.cards if known is None or card.name in known]
    for kind, needed in design.counts.items():
        if (held := sum(card.type == kind for card in pool)) < needed:
            raise InputError(
                f"The scenario knows {held} of the deck's {f'{kind} cards'.strip()}, and each "
                f"participant gets {needed}. Give a fit to a log of this deck."
            )
    return pool
