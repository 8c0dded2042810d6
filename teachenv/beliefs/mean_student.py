"""The student at a belief's mean, as a Memory on a shared clock: what `view.model` reads.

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
from teachenv.students.memory import Memory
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
    def of(cls, belief: Belief, day: float, space: tuple[int, int], learns: bool) -> "MeanStudent":
        """Return the mean student of a belief on `day`. `space` has a Memory's two upper bounds."""
        prior = belief.prior
        learns = learns and bool(prior.hidden)
        if belief.is_new:
            students = prior.average
            memory = memory_class(students.model)(students, *space)
        else:
            students = _with_offsets(prior, belief.posterior)
            remembering = students
            state = belief.memories.state[:, 0]
            if len(prior.varied):
                remembering, state = _extrapolated(belief)
            memory = memory_class(remembering.model, resumes=True)(remembering, *space)
            memory.resume(state, belief.memories.last_practised, day)
        student = cls(students, memory, prior, belief.posterior.copy() if learns else None)
        if not belief.is_new:
            student.surprise.reshape(-1)[:] = belief.surprise
        return student

    def learn(self, skills: Counts, items: Ints, correct: Flags) -> None:
        """Update the posterior from one answer of each student, and move the memory to its mean.

        Call this before the answer is practised, which changes the memory.
        """
        prior = self._prior
        posterior = self._posterior
        assert prior is not None
        assert posterior is not None
        ability, levels = _offsets(prior, posterior)
        everyone = np.arange(len(items))
        row, place = np.nonzero(skills >= 0)
        cells = row * self.students.skills + skills[row, place]
        questions = Questions(everyone, *prior.item_logits(everyone, items), row.copy(), cells)
        average_terms = self.memory.strength.take(cells) - levels.take(cells)
        evidence = linearise(prior, questions, average_terms[:, None])
        posterior.learn(evidence, np.where(items >= 0, correct, np.nan))
        new_ability, new_levels = _offsets(prior, posterior)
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


def _offsets(prior: Prior, posterior: Posterior) -> tuple[Floats, Floats]:
    """Return what the posterior's means add to each ability, and to each of the (B, K) levels."""
    of_learner, of_skill = posterior.means()
    count = len(prior.of_learner)
    ability = (of_learner * prior.offsets[:count]).sum(axis=1)
    return ability, (of_skill * prior.offsets[count:]).sum(axis=2)


def _with_offsets(prior: Prior, posterior: Posterior) -> Students:
    """Return the average learner's parameters, with what was learnt of ability and levels."""
    if not prior.offsets.any():
        return prior.average
    ability, levels = _offsets(prior, posterior)
    students = prior.average.apart()
    students.parameters["ability"] += ability[:, None]
    if prior.level_name is not None:
        students.parameters[prior.level_name] += levels
    return students


def _extrapolated(belief: Belief) -> tuple[Students, Floats]:
    """Return the parameters and the state of the Extrapolated model at the posterior's mean."""
    prior = belief.prior
    shape = belief.learners, belief.skills
    of_learner, of_skill = belief.posterior.means()
    means = np.concatenate([of_learner[:, None].repeat(belief.skills, axis=1), of_skill], axis=2)
    weights = means[..., prior.varied].reshape(-1, len(prior.varied))

    def nudged(variants: Floats) -> Floats:
        """Mix (cells, variants, ...) into the one variant that lies towards the mean."""
        average = variants[:, :1]
        differs = variants[:, 1:] != average  # A state may hold inf, which has no difference.
        steps = np.subtract(variants[:, 1:], average, np.zeros(differs.shape), where=differs)
        return np.asarray(average[:, 0] + np.einsum("cv,cv...->c...", weights, steps))

    ability, levels = _offsets(prior, belief.posterior)
    parameters = {"ability": (prior.average.ability + ability)[:, None], "level": levels}
    for name, variants in prior.cell_parameters.items():
        parameters[AVERAGE + name] = variants[:, 0].reshape(*shape, *variants.shape[2:])
        parameters[NUDGED + name] = nudged(variants).reshape(*shape, *variants.shape[2:])
    students = prior.average._replace(
        model=Extrapolated(prior.average.model), parameters=parameters
    )
    state = belief.memories.state
    return students, interleaved(state[:, 0], nudged(state))
