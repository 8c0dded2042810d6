"""The summaries in tutors that were saved in the first format, which kept only recent answers.

The answers behind a summary are gone, so it is kept as it was, and each belief starts from it.
"""

import numpy as np

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.prior import Hidden
from teachenv.students.equations import widened
from teachenv.students.model import StudentModel
from teachenv.students.replay import Memories
from teachenv.support.arrays import Floats
from teachenv.tutoring.course import Course
from teachenv.tutoring.standing import Standing
from teachenv.tutoring.store.schema import Summary

_ARRAYS_IN_BELIEF = 5
#: The columns of a saved `abilities` and `levels`.
_MEAN, _VARIANCE, _SLOPE = range(3)


def restore(summary: Summary, standing: Standing) -> None:
    """Write a summary into a new standing, whose course may have gained skills since."""
    arrays = [np.reshape(numbers, shape) for shape, numbers in summary.arrays]
    counts, last_practised, last_answered, introduced, outcomes, *saved = arrays
    skills = len(counts)
    standing.tally.counts[0, :skills] = counts
    standing.tally.last_practised[0, :skills] = last_practised
    standing.last_answered[:skills] = last_answered
    standing.introduced[:skills] = introduced
    standing.outcomes[:skills] = outcomes
    standing.answers = summary.practices
    for role, belief in standing.beliefs.items():
        own = saved[:_ARRAYS_IN_BELIEF] if role == "shown" else saved[-_ARRAYS_IN_BELIEF:]
        _restore_belief(belief, *own)


def holds_for(summary: Summary, course: Course) -> bool:
    """Return whether a course has the models under which a summary was made."""
    scenario = course.scenario
    skills = len(summary.skills)
    if (scenario.skill_names[:skills], scenario.start_time) != (summary.skills, summary.start_time):
        return False
    models = [
        sum(np.sum(values[:, :skills]) for values in prior.average.parameters.values())
        for role, prior in course.priors.items()
        if role != "view.belief"
    ]
    return len(models) == len(summary.models) and np.allclose(models, summary.models, rtol=1e-9)


def _restore_belief(
    belief: Belief,
    state: Floats,
    last_practised: Floats,
    abilities: Floats,
    levels: Floats,
    surprise: Floats,
) -> None:
    """Start a belief from one that had a single hidden ability, and a single level for each skill.

    Where logits add, those were the offsets, in logits. Otherwise each moved all the parameters of
    its scope together by one standard deviation, and had a variant of its own in `state`.
    """
    prior = belief.prior
    skills, variants, width = state.shape
    model = prior.average.model
    if model.combines == "logits":
        by_ability = _in_offsets(prior.of_learner)
        by_level = _in_offsets(prior.of_skill)
    else:
        by_ability = _in_unit_steps(prior.of_learner, model)
        by_level = _in_unit_steps(prior.of_skill, model)

    restored = widened(belief.memories.state, width)
    restored[:skills, :, :width] = state[:, :1]
    if variants > 1:  # The variants of a scope share out what their joint variant had.
        differs = state != state[:, :1]
        steps = np.subtract(state, state[:, :1], np.zeros(state.shape), where=differs)
        shares = np.zeros((len(prior.hidden), variants))
        shares[: len(by_ability), 1] = by_ability / max(by_ability.sum(), 1)
        shares[len(by_ability) :, 2] = by_level / max(by_level.sum(), 1)
        restored[:skills, 1:, :width] += shares[prior.varied] @ steps
    belief.memories = Memories(restored, belief.memories.last_practised)
    belief.memories.last_practised[:skills] = last_practised
    belief.surprise[:skills] = surprise
    belief.is_new = False

    posterior = belief.posterior
    ability = abilities[0]
    if ability[_VARIANCE] > 0:
        posterior.learner_mean[0] = by_ability * ability[_MEAN]
        posterior.learner_covariance[0] = _covariances(by_ability, ability[None, _VARIANCE])[0]
    learnt = np.flatnonzero((levels[:, _VARIANCE] > 0) & np.isfinite(last_practised))
    of_ability = by_ability / (by_ability @ by_ability or 1)
    posterior.skill_mean[learnt] = np.outer(levels[learnt, _MEAN], by_level)
    posterior.skill_slope[learnt] = levels[learnt, _SLOPE, None, None] * np.outer(
        by_level, of_ability
    )
    posterior.skill_covariance[learnt] = _covariances(by_level, levels[learnt, _VARIANCE])


def _in_offsets(hidden: tuple[Hidden, ...]) -> Floats:
    """Return how far each hidden number moves for one logit of offset."""
    return np.array([1 / each.offset if each.offset else 0.0 for each in hidden])


def _in_unit_steps(hidden: tuple[Hidden, ...], model: StudentModel) -> Floats:
    """Return 1 for each hidden number that the first format had, which left out rows of numbers."""
    is_row = [any(map(model.parameter_shape, each.steps)) for each in hidden]
    return np.where(is_row, 0.0, 1.0)


def _covariances(direction: Floats, variances: Floats) -> Floats:
    """Return those of hidden numbers that move along a direction. The others keep their prior."""
    along = variances[:, None, None] * np.outer(direction, direction)
    return np.asarray(along + np.diag(direction == 0))
