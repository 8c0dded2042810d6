"""What is believed about learners before their first answer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from teachenv.scenarios.population import Population
from teachenv.students.students import Students
from teachenv.support.arrays import Floats, Ints
from teachenv.support.randomness import first_evaluation_run, student_keys

#: In standard deviations: how far a variant departs from the average learner.
NUDGE = 1e-5


class Hidden(NamedTuple):
    """One unknown number. It has mean 0 and standard deviation 1, and moves the learner so."""

    #: What one standard deviation adds to the logit, whatever the learner's history.
    offset: float
    #: What it adds to parameters whose effect the model's equations must work out.
    steps: dict[str, Floats]
    #: The range within which those steps keep the parameters to values that could be drawn.
    limits: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Prior:
    """The average learner, and the hidden numbers by which a real one departs from them.

    With no hidden numbers it is full knowledge: the average learner is the learner.
    """

    average: Students
    #: That of the one-skill item on which recall is read.
    test_difficulty: float
    #: The numbers that a learner has once, such as an ability.
    of_learner: tuple[Hidden, ...] = ()
    #: The numbers that a learner has for each skill, such as a level.
    of_skill: tuple[Hidden, ...] = ()
    #: The parameter that takes the offsets of `of_skill`. Those of `of_learner` go to the ability.
    level_name: str | None = None
    #: The variance of each item's unknown difficulty. The last is that of an item added later.
    item_variance: Floats | None = None
    #: After each answer, a level is taken to lose this share and to gain noise in its place.
    level_drift: float = 0.0

    @property
    def hidden(self) -> tuple[Hidden, ...]:
        return self.of_learner + self.of_skill

    @cached_property
    def offsets(self) -> Floats:
        """The offset of each hidden number."""
        return np.array([hidden.offset for hidden in self.hidden], np.float64)

    @cached_property
    def varied(self) -> Ints:
        """The places in `hidden` of the numbers that have steps, and so need a variant."""
        return np.array([n for n, hidden in enumerate(self.hidden) if hidden.steps], np.int64)

    @cached_property
    def apart(self) -> Students:
        """The average learners, with every parameter written out for each learner and skill."""
        return self.average.apart()

    def variants(self) -> Iterator[Students]:
        """Yield the average learner, and then a slightly different one for each of `varied`."""
        yield self.average
        for place in self.varied:
            parameters = dict(self.average.parameters)
            for name, step in self.hidden[place].steps.items():
                parameters[name] = parameters[name] + NUDGE * step
            yield self.average._replace(parameters=parameters)

    @cached_property
    def cell_parameters(self) -> dict[str, Floats]:
        """Each parameter as (cells, variants, ...), where a cell is one skill of one learner."""
        variants = [variant.by_cell() for variant in self.variants()]
        return {name: np.stack([each[name] for each in variants], axis=1) for name in variants[0]}

    def item_logits(self, learners: Ints, items: Ints) -> tuple[Floats, Floats]:
        """Return ability minus difficulty for the average learner, and the difficulty's variance.

        An item below 0 is not in the course, and is taken to be typical of those that are.
        """
        items = np.maximum(items, -1)
        difficulties = self._difficulties
        runs = self.average.run[learners] if len(difficulties) > 1 else 0
        logits = self.average.ability[learners] - difficulties[runs, items]
        if self.item_variance is None:
            return logits, np.zeros(len(items))
        return logits, self.item_variance[items]

    @cached_property
    def _difficulties(self) -> Floats:
        known = self.average.item_difficulty
        return np.column_stack([known, known.mean(axis=1)])


def learning_prior(
    population: Population, truth: Students, knows_fixed_values: bool = False
) -> Prior:
    """Return the prior in which all that a tutor does not know of `truth` is hidden.

    A tutor `knows_fixed_values` if the scenario is its own model, as a fit is.
    """
    average = population.average(truth, knows_fixed_values)
    variances = population.unknown_variances(knows_fixed_values)
    item_variance = _item_variance(population, average, knows_fixed_values)
    offsets = population.offsets
    products = {name: each.times for name, each in population.parameters.items() if each.times}
    plain = offsets.plain - products.keys() - set(products.values())
    levels = [name for name in offsets.levels if name in plain]
    of_learner = []
    of_skill = []
    if population.model.combines == "logits":
        variances.pop("difficulty")
        ability_variance = variances.pop("ability")
        has_steps = ability_variance > 0 and "ability" not in plain
        steps = _steps(population, average, "ability", ability_variance)[0] if has_steps else {}
        of_learner.append(Hidden(math.sqrt(ability_variance), steps))
        # The answers cannot tell one level from another, so their sum is a single number.
        of_skill.append(Hidden(math.sqrt(sum(variances.pop(name) for name in levels)), {}))
    for name, variance in variances.items():
        if variance > 0:
            hidden = of_learner if population.scopes[name] == "student" else of_skill
            assumed = population.assumed(name)
            low, high = ((end - assumed.mean) / math.sqrt(variance) for end in assumed.usual_range)
            for steps in _steps(population, average, name, variance):
                hidden.append(Hidden(0.0, steps, (low, high)))
    return Prior(
        average,
        population.test_difficulty,
        tuple(of_learner),
        tuple(of_skill),
        levels[0] if levels else None,
        item_variance,
        population.level_drift,
    )


def v0_prior(population: Population, truth: Students, knows_fixed_values: bool = False) -> Prior:
    """Return the simpler prior behind `view.model` and the environments' observations.

    It is frozen into the `-v0` ids and the teachers trained on them, and so can never be improved.
    Only the ability is hidden, and the levels if students have their own. Where chances multiply,
    and in the paper's DAS3H, nothing is: the prior stays as it starts.
    """
    model = population.model
    average = population.average(truth, knows_fixed_values)
    frozen = Prior(average, population.test_difficulty)
    if model.combines != "logits":
        return frozen
    levels = population.offsets.levels
    if not levels or population.scopes[levels[0]] != "student and skill":
        levels = ()
    if model._learns_only_with_level and not levels:
        return frozen
    variances = population.unknown_variances(knows_fixed_values)
    return Prior(
        average,
        population.test_difficulty,
        of_learner=(Hidden(math.sqrt(variances["ability"]), {}),),
        of_skill=(Hidden(math.sqrt(sum(variances[name] for name in levels)), {}),),
        level_name=levels[0] if levels else None,
        item_variance=np.full(average.item_difficulty.shape[1] + 1, variances["difficulty"]),
    )


def course_prior(
    population: Population,
    skills: int,
    items: int,
    seed: int = 0,
    rollover_hour: float | None = None,
) -> Prior:
    """Return the prior about one real learner, for whom a scenario is the model of their course.

    Parameters that it both draws and calls `known` get the values of the first run of `seed`.
    """
    runs = first_evaluation_run(seed)
    keys = student_keys(runs, range(1))
    drawn = population.draw(runs, keys, np.zeros(1, np.int64), skills, items)
    return learning_prior(
        population, drawn._replace(rollover_hour=rollover_hour), knows_fixed_values=True
    )


def _item_variance(
    population: Population, average: Students, knows_fixed_values: bool
) -> Floats | None:
    if population.model.combines != "logits":
        return None
    variance = np.empty(average.item_difficulty.shape[1] + 1)
    variance[:-1] = population.unknown_variances(knows_fixed_values)["difficulty"]
    is_known = population.is_known("difficulty", knows_fixed_values)
    variance[-1] = population.assumed("difficulty", knows_fixed_values=is_known).variance
    return variance


def _steps(
    population: Population, average: Students, name: str, variance: float
) -> list[dict[str, Floats]]:
    """Return the steps of a parameter's hidden number, or of each if it is a row of numbers."""
    shape = population.model.parameter_shape(name)
    multiplier = population.parameters[name].times
    steps = []
    for unit in np.eye(math.prod(shape)):
        step = math.sqrt(variance) * unit.reshape(shape)
        own = {name: step * average.parameters[multiplier] if multiplier else step}
        # A parameter that is drawn as a multiple of this one moves with it.
        for other, parameter in population.parameters.items():
            if parameter.times == name and not population.is_known(other, knows_fixed_values=False):
                own[other] = step * parameter.mean
        steps.append(own)
    return steps
