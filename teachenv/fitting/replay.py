"""A student model run along each history of a log, for what it says just before each practice."""

from collections.abc import Mapping

import numpy as np

from teachenv.fitting.answers import Answers
from teachenv.students.das3h import Das3h
from teachenv.students.das3h_kernels import ATTEMPT, WIN, counts_before
from teachenv.students.hlr import Hlr
from teachenv.students.memory import checked_state, checked_terms
from teachenv.students.model import StudentModel
from teachenv.students.spaced import Spaced
from teachenv.students.spaced_memory import traces_before
from teachenv.support.arrays import Floats

#: A model whose chances multiply may be certain, and people never are.
LEAST_CHANCE = 1e-4
#: Each is (C, ...), with a row for each learner and skill that the log has.
Cells = Mapping[str, Floats]


class Replay:
    """A term is a skill's logit or its recall, as in Memory. Tests hold the fast paths equal."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self._correct = answers.correct[answers.row]
        self._kept: tuple[object, Floats] = None, np.empty(0)

    def terms(self, model: StudentModel, cells: Cells) -> Floats:
        """(E,)"""
        answers = self.answers
        if type(model) not in (Das3h, Hlr, Spaced):
            return self.by_equation(model, cells)
        if isinstance(model, Spaced):
            if self._kept[0] != (shape := (model.saturation, model.spacing)):
                self._kept = shape, traces_before(answers.fading, *shape)
            fixed = cells["easiness"] + cells["level"]
            memory = self._kept[1] @ model.weights
            return np.asarray(fixed[answers.cell] + cells["learnability"][answers.cell] * memory)
        if isinstance(model, Das3h):
            if self._kept[0] != (windows := model.windows.tolist()):
                self._kept = windows, np.log1p(self._counts(model.windows))
            weights = np.empty((*cells["win_weights"].shape, 2))
            weights[..., WIN] = cells["win_weights"]
            weights[..., ATTEMPT] = cells["attempt_weights"]
            memory = np.einsum("ewk,ewk->e", self._kept[1], weights.take(answers.cell, axis=0))
            return np.asarray((cells["easiness"] + cells.get("level", 0))[answers.cell] + memory)
        wins, attempts = self._counts(np.array([np.inf]))[:, 0, [WIN, ATTEMPT]].T
        state = np.column_stack([wins, attempts - wins])
        state = state if answers.pasts is None else answers.pasts[:, 1:]
        elapsed = answers.elapsed if answers.pasts is None else answers.pasts[:, 0]
        recall = model.recall(state, elapsed, {name: cells[name][answers.cell] for name in cells})
        return np.where(answers.is_return, recall, 0.0)

    def by_equation(self, model: StudentModel, cells: Cells) -> Floats:
        """Takes the n-th practice of all histories at once, the longest histories first."""
        answers = self.answers
        lengths = np.bincount(answers.cell)
        order = np.argsort(-lengths, kind="stable")
        firsts = answers.firsts[order]
        ordered = {name: values[order] for name, values in cells.items()}
        terms = np.zeros(len(answers.cell))
        state = np.zeros((len(order), model.state_size))
        going_on = len(order) - np.bincount(lengths).cumsum()[:-1]
        for place, count in enumerate(going_on.tolist()):
            pairs = firsts[:count] + place
            state = state[:count]
            elapsed = answers.elapsed[pairs]
            own = {n: v[:count] for n, v in ordered.items()}
            if place or model.combines == "logits":
                terms[pairs] = checked_terms(model, state.copy(), elapsed.copy(), own)
            state = checked_state(model, state, elapsed, self._correct[pairs], own)
        return terms

    def logits(self, model: StudentModel, terms: Floats, offset: Floats) -> tuple[Floats, Floats]:
        """(N,) each row's logit, and (E,) its slope in each term.

        `offset` (N,) is ability minus difficulty, which counts only where logits add.
        """
        answers = self.answers
        if model.combines == "logits":
            return offset + answers.by_row(terms), np.ones(len(terms))
        terms = np.maximum(terms, 1e-300)
        product = (1 - 2 * LEAST_CHANCE) * np.exp(answers.by_row(np.log(terms)))
        chance = LEAST_CHANCE + product
        slope = (product / (chance * (1 - chance)))[answers.row] / terms
        return np.log(chance / (1 - chance)), slope * (terms > 1e-300)

    def _counts(self, windows: Floats) -> Floats:
        answers = self.answers
        days = answers.day[answers.row]
        return counts_before(answers.starts_history, days, self._correct, windows).astype(float)
