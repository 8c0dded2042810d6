"""This module works out how the logit of each answer in a log depends on a fit's unknowns."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from teachenv.fitting.numbered_log import NumberedLog
from teachenv.fitting.unknowns import HIDDEN_SCOPES, Held, by_parameter, unknowns_of
from teachenv.fitting.values import Values
from teachenv.students.model import StudentModel
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Array, Flags, Floats

#: The step of a finite difference, as a share of the unknown's scale.
_DIFFERENCE = 1e-6
_LARGEST_LOG_FACTOR = 10


class Coefficients(NamedTuple):
    """These are the coefficients that some means and departures give, with their derivatives."""

    values: Floats
    slope_in_mean: Floats
    slope_in_departure: Floats


class Linearisation(NamedTuple):
    """This is each row's logit at some coefficients, and how it changes near them."""

    logit: Floats
    #: A sparse array of (rows, coefficients). In a regression it would be the design matrix.
    slopes: Any
    squared_slopes: Any


class Design:
    """A design is the problem of fitting one kind of student to one log, laid out as a regression.

    Each unknown has a *coefficient* for every skill, item, learner or history that it varies over,
    or a single one if it does not vary. All coefficients lie in one vector, unknown by unknown.
    Given that vector, a design returns the logit of every row, and its slope in each coefficient.

    Args:
        constrained: whether what the model calls `never_negative` is kept so.
        held: values for some unknowns. Those that the kind does not have are ignored.
        options: the arguments of the model's constructor that are given, and so are not fitted.
    """

    def __init__(
        self,
        kind: type[StudentModel],
        log: NumberedLog,
        constrained: bool = True,
        held: Held | None = None,
        **options: Any,
    ) -> None:
        self.kind = kind
        self.log = log
        self.options = kind._options_for(log.answer) | options
        self.adds_logits = kind.combines == "logits"
        self.unknowns = unknowns_of(kind, self.options, log, constrained)
        for index, unknown in enumerate(self.unknowns):
            if held and (unknown.name, unknown.place) in held:
                self.unknowns[index] = unknown.held_at(held[unknown.name, unknown.place])
        self._groups = [unknown.groups(log) for unknown in self.unknowns]
        sizes = [int(groups.max()) + 1 for groups in self._groups]
        self._ends = np.cumsum(sizes)
        self._constant_slopes: Linearisation | None = None

        # These have an entry for each coefficient.
        #: The place in `unknowns` of the one that it belongs to.
        self.owner = np.arange(len(sizes)).repeat(sizes)
        self.scope = self.each("scope")[self.owner]
        self._varies = self.each("varies")[self.owner]
        self._is_factor = self.each("is_factor")[self.owner]
        self._has_limits = self.each("has_limits")[self.owner]
        self._low = self.each("low")[self.owner]
        self._high = self.each("high")[self.owner]
        self.is_hidden = np.isin(self.scope, HIDDEN_SCOPES) & self._varies
        #: The solver takes the first hidden parameter of a learner for their ability, and the
        #: first of a learner and a skill for their level. Only these two are correlated.
        self.is_ability = self._is_of_first_unknown("student")
        self.is_level = self._is_of_first_unknown("student and skill")

        #: Whether the model predicts each row. Where chances multiply, a first answer has none.
        self.scored = log.item >= 0
        if not self.adds_logits:
            self.scored &= log.by_row(~log.is_return) == 0

    def each(self, attribute: str) -> Array:
        """Return one attribute of every unknown, as an array."""
        return np.array([getattr(unknown, attribute) for unknown in self.unknowns])

    def split(self, by_coefficient: Floats) -> list[Floats]:
        """Return each unknown's part of an array that has an entry for each coefficient."""
        return np.split(by_coefficient, self._ends[:-1])

    def coefficients(self, means: Floats, departures: Floats) -> Coefficients:
        """Return each coefficient: its mean plus its departure, or times e to the departure."""
        mean = means[self.owner]
        log_factors = departures[self._is_factor].clip(-_LARGEST_LOG_FACTOR, _LARGEST_LOG_FACTOR)
        factor = np.ones(len(departures))
        factor[self._is_factor] = np.exp(log_factors)
        values = np.where(self._is_factor, mean * factor, mean + departures)
        slope_in_mean = factor
        if self._has_limits.any():  # A coefficient that is held at a limit has no slope.
            limited = np.where(self._has_limits, values.clip(self._low, self._high), values)
            slope_in_mean = np.where(limited == values, factor, 0.0)
            values = limited
        slope_in_departure = np.where(self._is_factor, mean, self._varies) * slope_in_mean
        return Coefficients(values, slope_in_mean, slope_in_departure)

    def copies(self, weights: Floats) -> Floats:
        """Return how often each coefficient counts, given how often each row does.

        A learner who is drawn twice for a bootstrap sample is two learners with the same answers.
        """
        copies = np.ones(len(self.owner))
        for groups, part in zip(self._groups, self.split(copies), strict=True):
            np.maximum.at(part, groups, weights[self.log.row])
        return np.where(self.is_hidden, copies, 1)

    def values(self, coefficients: Floats) -> Values:
        """Return the model and the parameters that these coefficients stand for."""
        log = self.log
        parts = self.split(coefficients)
        of_unknowns = []
        for unknown, part, groups in zip(self.unknowns, parts, self._groups, strict=True):
            if unknown.scope == "item":
                of_unknowns.append(part.take(log.item, mode="clip"))
            elif unknown.scope == "option":
                of_unknowns.append(part[0])
            else:
                of_unknowns.append(part[groups[log.firsts]])
        parameters = by_parameter(self.unknowns, of_unknowns)

        options = dict(self.options)
        for name in {unknown.name for unknown in self.unknowns if unknown.scope == "option"}:
            options[name] = parameters.pop(name).tolist()
        difficulty = parameters.pop("difficulty") if self.adds_logits else np.zeros(len(log.day))
        return Values(self.kind(**options), parameters, difficulty)

    def linearised(self, coefficients: Floats) -> Linearisation:
        """Return each row's logit at these coefficients, and its slope in each of them."""
        values = self.values(coefficients)
        terms = values.terms(self.log)
        logit, slope_in_term = values.combine(self.log, terms)
        if self._constant_slopes:
            return self._constant_slopes._replace(logit=logit)
        slopes = self._slopes(coefficients, terms, slope_in_term)
        linearisation = Linearisation(logit, slopes, slopes.power(2))
        if quirks_of(self.kind).is_linear:
            self._constant_slopes = linearisation
        return linearisation

    def _slopes(self, coefficients: Floats, terms: Floats, slope_in_term: Floats) -> Any:
        """Return the sparse array of (rows, coefficients) that holds the logits' slopes.

        A model's equations are plain NumPy, so their slopes come from finite differences. A pair
        depends on only one coefficient of each unknown, so all of those can be nudged at once.
        """
        log = self.log
        # An ability or a difficulty counts once in a row, so the row's pairs share its slope.
        share = 1 / np.diff(log.row_starts)[log.row]
        exact = {"ability": share, "difficulty": -share} if self.adds_logits else {}

        pairs = log.in_order_of_rows
        slopes = np.empty((len(pairs), len(self.unknowns)))
        columns = np.empty(slopes.shape, np.int32)
        for index, unknown in enumerate(self.unknowns):
            is_own = self.owner == index
            if unknown.name in exact:
                slope = exact[unknown.name]
            else:
                step = _DIFFERENCE * unknown.scale
                if coefficients[is_own].max() + step > unknown.high > unknown.low:
                    step = -step
                nudged_terms = self.values(coefficients + step * is_own).terms(log)
                slope = slope_in_term * (nudged_terms - terms) / step
            slopes[:, index] = slope[pairs]
            columns[:, index] = is_own.argmax() + self._groups[index][pairs]

        row_starts = log.row_starts * len(self.unknowns)
        shape = (len(log.day), len(coefficients))
        matrix = sparse.csr_array((slopes.ravel(), columns.ravel(), row_starts), shape)
        matrix.eliminate_zeros()
        matrix.sum_duplicates()
        return matrix

    def _is_of_first_unknown(self, scope: str) -> Flags:
        """Return whether each coefficient is of the first unknown that varies in this scope."""
        for index, unknown in enumerate(self.unknowns):
            if unknown.scope == scope and unknown.varies:
                return np.asarray(self.owner == index)
        return np.zeros(len(self.owner), np.bool_)
