"""The chance of each answer in a log, from a model and its values for that log."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from teachenv.fitting.answers import Answers
from teachenv.fitting.replay import Replay
from teachenv.students import posterior
from teachenv.students.model import StudentModel
from teachenv.support.arrays import Flags, Floats

_DIFFERENCE = 1e-5


@dataclass(frozen=True)
class Values:
    """What a model needs for a log with N rows and C histories."""

    model: StudentModel
    cells: dict[str, Floats]  # each (C, ...)
    difficulty: Floats  # (N,)

    def logits(self, replay: Replay) -> Floats:
        return replay.logits(self.model, replay.terms(self.model, self.cells), self.offset(replay))[
            0
        ]

    def offset(self, replay: Replay) -> Floats:
        """(N,) ability minus difficulty."""
        answers = replay.answers
        offset = np.zeros(len(self.difficulty))
        if self.model.combines == "logits":
            offset[answers.row] = self.cells["ability"][answers.cell]
        return offset - self.difficulty


def given_earlier_answers(
    replay: Replay, average: Values, spreads: dict[str, float], item_variance: Floats
) -> Floats:
    """(N,). Each learner starts as the `average` one, and is learnt about answer by answer.

    `spreads` has the standard deviation of each parameter that is not known. Those of a student
    count as one hidden ability, and the others as one hidden level for each skill.
    """
    answers = replay.answers
    model = average.model
    terms = replay.terms(model, average.cells)
    logit, by_term = replay.logits(model, terms, average.offset(replay))
    by_ability = [np.zeros(len(logit))]
    by_level = [np.zeros(len(terms))]
    for name, spread in spreads.items():
        if name == "ability" and model.combines == "logits":
            by_ability.append(np.full(len(logit), spread))
            continue
        moved = average.cells | {name: average.cells[name] + _DIFFERENCE * spread}
        slope = by_term * (replay.terms(model, moved) - terms) / _DIFFERENCE
        if name in model.student_parameters:
            by_ability.append(answers.by_row(slope))
        else:
            by_level.append(slope)
    pairs = answers.in_order_of_rows
    return posterior.observe(
        posterior.prior(np.ones(answers.learners), 2),
        posterior.prior(np.ones(answers.cell[-1] + 1), 3),
        answers.learner,
        logit,
        item_variance,
        np.where(answers.item >= 0, answers.score, np.nan),
        _as_one(by_ability),
        answers.row_starts,
        answers.cell[pairs],
        _as_one(by_level)[pairs],
    )


def free_running(answers: Answers, values: Values, draws: Floats) -> tuple[Floats, Flags]:
    """(N,) the chances, and the answers drawn with them, when those answers are the history.

    An answer depends only on earlier ones, so each pass settles at least the next of every
    learner, and the last pass is what drawing them one by one would give.
    """
    correct = np.zeros(len(draws), np.bool_)
    while True:
        chance = expit(values.logits(Replay(replace(answers, correct=correct))))
        drawn = (draws < chance) & (answers.item >= 0)
        if np.array_equal(drawn, correct):
            return chance, correct
        correct = drawn


def _as_one(slopes: list[Floats]) -> Floats:
    """The variance of them all, in the direction of the largest."""
    largest = max(slopes, key=lambda each: float(each @ each))
    return np.asarray(np.copysign(np.linalg.norm(slopes, axis=0), largest))
