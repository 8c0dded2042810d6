"""The student at a belief's mean, as a Memory: what `view.model` reads.

A Memory may be compiled, so this is also the fast path on which a batch in the simulator is
followed. tests/test_beliefs.py holds it equal to a Belief that takes the same answers.
"""

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.evidence import Questions, linearise
from teachenv.beliefs.extrapolated import AVERAGE, NUDGED, Extrapolated, interleaved
from teachenv.beliefs.posterior import Posterior
from teachenv.beliefs.prior import Prior
from teachenv.students.fast_paths import memory_class
from teachenv.students.memory import Day, Memory
from teachenv.students.students import Students
from teachenv.support.arrays import Counts, Flags, Floats, Ints


class MeanStudent:
    """Has the parameters and the memory of B students, and may go on learning about them.

    Args:
        students, memory: the parameters at the start, and the memory that is kept up.
        prior, posterior: given if answers are to teach it. The prior must have only offsets.
    """

    def __init__(
        self,
        students: Students,
        memory: Memory,
        prior: Prior | None = None,
        posterior: Posterior | None = None,
    ) -> None:
        self.students = students
        self.memory = memory
        self.learns = posterior is not None
        #: (B,) kept at the posterior's mean.
        self.ability = students.ability.copy()
        #: (B, K, 1) as in a Belief, but kept up only for a teacher who observes it.
        self.surprise = np.zeros((len(students.run), students.skills, 1))
        self._prior = prior
        self._posterior = posterior

    @classmethod
    def of(cls, belief: Belief, day: Day, space: tuple[int, int], learns: bool) -> "MeanStudent":
        """Return the mean student of a belief on `day`. `space` has a Memory's two upper bounds."""
        prior = belief.prior
        learns = learns and bool(prior.hidden)
        if belief.is_new:
            students = prior.average
            memory = memory_class(students.model, flexible=np.ndim(day) > 0)(students, *space)
        else:
            students = _mean_parameters(prior, belief.posterior)
            remembering = students
            variants = belief.memories.state
            state = variants[:, 0]
            if len(prior.varied) and (variants != variants[:, :1]).any():
                remembering, state = _extrapolated(belief)
            memory = memory_class(remembering.model, flexible=True)(remembering, *space)
            memory.resume(state, belief.memories.last_practised, day)
        student = cls(students, memory, prior, belief.posterior.copy() if learns else None)
        if not belief.is_new:
            student.surprise.reshape(-1)[:] = belief.surprise
        return student

    def learn(self, skills: Counts, items: Ints, correct: Flags) -> None:
        """Update the posterior from one answer of each student, and move the memory to its mean.

        Call this before the answer is practised, which changes the memory. Item -1 is no answer.
        """
        prior = self._prior
        posterior = self._posterior
        assert prior is not None
        assert posterior is not None
        ability, levels = posterior.mean_offsets()
        everyone = np.arange(len(items))
        row, place = np.nonzero(skills >= 0)
        cells = row * self.students.skills + skills[row, place]
        questions = Questions(everyone, *prior.item_logits(everyone, items), row.copy(), cells)
        average_terms = self.memory.strength.take(cells) - levels.take(cells)
        evidence = linearise(prior, questions, average_terms[:, None])
        posterior.learn(evidence, np.where(items >= 0, correct, np.nan))
        new_ability, new_levels = posterior.mean_offsets()
        self.memory.shift(new_ability - ability, new_levels - levels, prior.level_name)
        self.ability[:] = prior.average.ability + new_ability

    def uncertainty(self) -> Floats:
        """Return the standard deviation of each skill's logit, which is 0 unless it learns."""
        shape = len(self.students.run), self.students.skills
        if self._prior is None or self._posterior is None:
            return np.zeros(shape)
        cells = np.arange(shape[0] * shape[1])
        zeros = np.zeros(len(cells))
        questions = Questions(cells // shape[1], zeros, zeros, cells, cells)
        logits = self._posterior.predict(linearise(self._prior, questions, zeros[:, None]))
        return np.sqrt(logits.variance).reshape(shape)


def _hidden_means(posterior: Posterior) -> Floats:
    """Return the means of all the hidden numbers, as (learners, skills, hidden numbers)."""
    of_learner, of_skill = posterior.means()
    for_each_skill = of_learner[:, None].repeat(of_skill.shape[1], axis=1)
    return np.concatenate([for_each_skill, of_skill], axis=2)


def _mean_parameters(prior: Prior, posterior: Posterior) -> Students:
    """Return the parameters at the posterior's mean, kept to values that could be drawn."""
    if not prior.hidden:
        return prior.average
    parameters = dict(prior.apart.parameters)
    means = _hidden_means(posterior)
    for place, hidden in enumerate(prior.hidden):
        if hidden.offset:
            name = "ability" if place < len(prior.of_learner) else str(prior.level_name)
            parameters[name] = parameters[name] + hidden.offset * means[..., place]
            continue
        mean = means[..., place].clip(*hidden.limits)
        for name, step in hidden.steps.items():
            if np.ndim(step) >= 2 and name in prior.average.model.skill_parameters:
                step = step[prior.average.run]  # It is a multiple of a parameter of each run.
            by_cell = mean if parameters[name].ndim == 2 else mean[..., None]
            parameters[name] = parameters[name] + by_cell * step
    return prior.apart._replace(parameters=parameters)


def _extrapolated(belief: Belief) -> tuple[Students, Floats]:
    """Return the parameters and the state of the Extrapolated model at the posterior's mean."""
    prior = belief.prior
    shape = belief.learners, belief.skills
    weights = _hidden_means(belief.posterior)[..., prior.varied].reshape(-1, len(prior.varied))

    def nudged(variants: Floats) -> Floats:
        """Mix (cells, variants, ...) into the one variant that lies towards the mean."""
        average = variants[:, :1]
        differs = variants[:, 1:] != average  # A state may hold inf, which has no difference.
        steps = np.subtract(variants[:, 1:], average, np.zeros(differs.shape), where=differs)
        return np.asarray(average[:, 0] + np.einsum("cv,cv...->c...", weights, steps))

    ability, levels = belief.posterior.mean_offsets()
    parameters = {"ability": (prior.average.ability + ability)[:, None], "level": levels}
    for name, variants in prior.cell_parameters.items():
        parameters[AVERAGE + name] = variants[:, 0].reshape(*shape, *variants.shape[2:])
        parameters[NUDGED + name] = nudged(variants).reshape(*shape, *variants.shape[2:])
    students = prior.average._replace(
        model=Extrapolated(prior.average.model), parameters=parameters
    )
    state = belief.memories.state
    return students, interleaved(state[:, 0], nudged(state))
