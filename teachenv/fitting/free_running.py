"""Simulated students who take a log's schedule, and give answers of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.fitting.values import Values
from teachenv.scenarios.card_types import Dealt
from teachenv.scenarios.distributions import Fixed
from teachenv.scenarios.population import Population
from teachenv.support.arrays import Bits, Flags, Floats, Ints
from teachenv.support.randomness import Purpose, first_evaluation_run, subkeys, uniforms


def simulate(
    log: NumberedLog, population: Population, skills: Ints, items: Ints, seed: int
) -> tuple[Floats, Flags]:
    """Return each row's chance and outcome, for learners who are drawn from a population.

    Luck is keyed by the names of the learner, the skill and the item, so no learner's draws depend
    on who else is in the log. What a scenario draws for each run, each learner draws anew.

    Args:
        skills: for each of the log's skills, its number in the population's course, or -1.
        items: the same for each row's item.
    """
    learners = subkeys(_hashed(log.learner_names) ^ first_evaluation_run(seed), 0)[log.learner]
    values = _drawn_values(log, population, skills, items, learners)
    place = pd.Series(log.learner).groupby(log.learner).cumcount().to_numpy(np.uint64)
    thresholds = uniforms(np.add(learners, place, dtype=np.uint64), Purpose.ANSWER, 1)[:, 0]

    # An answer depends only on earlier ones, so each pass settles at least the next of every
    # learner, and the last pass is what drawing them one by one would give.
    unknown = np.full(len(thresholds), np.nan)
    correct = np.zeros(len(thresholds), np.bool_)
    while True:
        chance = expit(values.logits(replace(log, correct=correct, grade=unknown, seconds=unknown)))
        drawn = (thresholds < chance) & ~log.is_study
        if np.array_equal(drawn, correct):
            return chance, correct
        correct = drawn


def _drawn_values(
    log: NumberedLog, population: Population, skills: Ints, items: Ints, learners: Bits
) -> Values:
    """Draw every parameter, given the key of each row's learner."""
    own_skills = log.skill[log.firsts]
    of_student = learners[log.row[log.firsts]]
    of_skill = of_student ^ _hashed(log.skill_names)[own_skills]
    of_item = learners ^ _hashed([*log.item_names, ""])[log.item]
    keys = {
        "student": of_student,
        "skill": of_skill,
        "student and skill": of_skill,
        "item": of_item,
    }
    drawn = {}
    for number, (name, parameter) in enumerate(population.parameters.items()):
        scope = population.scopes[name]
        shape = population.model.parameter_shape(name)
        if isinstance(parameter, Fixed):
            drawn[name] = _fixed(parameter, items if scope == "item" else skills[own_skills], shape)
        else:
            # The weights of one card are dealt together, and so share a key.
            own_keys = subkeys(keys[scope], 0 if isinstance(parameter, Dealt) else number)
            drawn[name] = parameter.draw_one(own_keys, shape)
    for name, parameter in population.parameters.items():
        if parameter.times:
            drawn[name] *= drawn[parameter.times]
    adds_logits = population.model.combines == "logits"
    difficulty = drawn.pop("difficulty") if adds_logits else np.zeros(len(items))
    return Values(population.model, drawn, difficulty)


def _fixed(parameter: Fixed, places: Ints, shape: tuple[int, ...]) -> Floats:
    """Return a fixed parameter at some places of its list, where -1 gets the list's mean."""
    values = parameter.values
    if values.ndim > len(shape):
        values = np.concatenate([values, values.mean(axis=0, keepdims=True)])[places]
    return np.full((len(places), *shape), values)


def _hashed(names: Sequence[str]) -> Bits:
    return np.asarray(pd.util.hash_array(np.array(names, object), categorize=False))
