"""The U unknowns of a fit laid out as V numbers, and how each of N answers depends on them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.fitting.unknowns import HIDDEN, gathered, unknowns_of
from teachenv.fitting.values import Values
from teachenv.students.model import StudentModel
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Array, Flags, Floats

_DIFFERENCE = 1e-6


class Linear(NamedTuple):
    logit: Floats  # (N,)
    slopes: Any  # (N, V) sparse
    squares: Any  # of the slopes


class Design:
    """`options` are arguments of the constructor that are given, and not fitted."""

    def __init__(
        self,
        kind: type[StudentModel],
        answers: NumberedLog,
        constrained: bool = True,
        **options: Any,
    ) -> None:
        self.kind = kind
        self.answers = answers
        self.options = options
        self.unknowns = unknowns_of(kind, options, answers, constrained)
        self._groups = [u.groups(answers) for u in self.unknowns]
        sizes = [int(groups.max()) + 1 for groups in self._groups]
        #: (V,) the unknown that each number belongs to.
        self.owner = np.arange(len(sizes)).repeat(sizes)
        self._ends = np.cumsum(sizes)
        self._varies, self._is_factor, self._has_limits, self._low, self._high, self.scope = (
            self.each(name)[self.owner]
            for name in ("varies", "is_factor", "has_limits", "low", "high", "scope")
        )
        self.is_hidden = np.isin(self.scope, HIDDEN) & self._varies
        #: (V,) the first hidden parameter of a learner, and of a learner and skill.
        self.is_ability, self.is_level = map(self._first_of, HIDDEN)
        #: (N,) the rows that the model predicts. Where chances multiply, a first answer has none.
        self.scored = answers.item >= 0
        if kind.combines != "logits":
            self.scored &= answers.by_row(~answers.is_return) == 0
        self._linear: Linear | None = None

    def each(self, attribute: str) -> Array:
        """(U,)"""
        return np.array([getattr(unknown, attribute) for unknown in self.unknowns])

    def split(self, numbers: Floats) -> list[Floats]:
        """Views of (V,) numbers, one for each unknown."""
        return np.split(numbers, self._ends[:-1])

    def numbers(self, means: Floats, departures: Floats) -> tuple[Floats, Floats, Floats]:
        """(V,) the numbers, and their slopes in their mean and in their departure."""
        mean = means[self.owner]
        factor = np.ones(len(departures))
        factor[self._is_factor] = np.exp(departures[self._is_factor].clip(-10, 10))
        numbers = np.where(self._is_factor, mean * factor, mean + departures)
        if self._has_limits.any():
            kept = np.where(self._has_limits, numbers.clip(self._low, self._high), numbers)
            factor = factor * (kept == numbers)
            numbers = kept
        return numbers, factor, np.where(self._is_factor, mean, self._varies) * factor

    def copies(self, weights: Floats) -> Floats:
        """(V,) a learner whose rows count twice is two learners."""
        copies = np.ones(len(self.owner))
        for groups, part in zip(self._groups, self.split(copies), strict=True):
            np.maximum.at(part, groups, weights[self.answers.row])
        return np.where(self.is_hidden, copies, 1)

    def values(self, numbers: Floats) -> Values:
        answers = self.answers
        each = []
        for u, part, groups in zip(self.unknowns, self.split(numbers), self._groups, strict=True):
            if u.scope == "item":
                each.append(part.take(answers.item, mode="clip"))
            else:
                each.append(part[0] if u.scope == "option" else part[groups[answers.firsts]])
        cells = gathered(self.unknowns, each)
        fitted = dict.fromkeys(u.name for u in self.unknowns if u.scope == "option")
        model = self.kind(**self.options, **{name: cells.pop(name).tolist() for name in fitted})
        is_logistic = self.kind.combines == "logits"
        return Values(model, cells, cells.pop("difficulty") if is_logistic else 0 * answers.day)

    def linear(self, numbers: Floats) -> Linear:
        """A model's equations are plain NumPy, so their slopes are finite differences."""
        answers = self.answers
        values = self.values(numbers)
        terms = self._terms(numbers)
        logit, by_term = values.combine(answers, terms)
        if self._linear:
            return self._linear._replace(logit=logit)
        share = 1 / np.diff(answers.row_starts)[answers.row]
        known = {"ability": share, "difficulty": -share} if self.kind.combines == "logits" else {}
        pairs = answers.in_order_of_rows
        shape = (len(terms), len(self.unknowns))
        slopes = np.empty(shape)
        columns = np.empty(shape, np.int32)
        for u, (unknown, groups) in enumerate(zip(self.unknowns, self._groups, strict=True)):
            is_own = self.owner == u
            step = _DIFFERENCE * unknown.scale
            step *= -1 if numbers[is_own].max() + step > unknown.high > unknown.low else 1
            if (slope := known.get(unknown.name)) is None:
                slope = by_term * (self._terms(numbers + step * is_own) - terms) / step
            slopes[:, u] = slope[pairs]
            columns[:, u] = groups[pairs] + is_own.argmax()
        parts = slopes.ravel(), columns.ravel(), answers.row_starts * len(self.unknowns)
        matrix = sparse.csr_array(parts, (len(logit), len(numbers)))
        matrix.eliminate_zeros()
        matrix.sum_duplicates()
        linear = Linear(logit, matrix, matrix.power(2))
        self._linear = linear if quirks_of(self.kind).is_linear else None
        return linear

    def _terms(self, numbers: Floats) -> Floats:
        return self.values(numbers).terms(self.answers)

    def _first_of(self, scope: str) -> Flags:
        found = (u for u, each in enumerate(self.unknowns) if each.scope == scope and each.varies)
        return np.asarray(self.owner == next(found, -1))
