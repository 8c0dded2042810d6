"""Where a fit stands: its unknowns' means and spreads, the departures, and how sure those are."""

from dataclasses import dataclass

import numpy as np

from teachenv.fitting.design import Design
from teachenv.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Estimate:
    design: Design
    means: Floats  # (U,)
    spreads: Floats  # (U,) the standard deviation of each unknown's departures from its mean
    departures: Floats  # (V,)
    information: Floats  # (V,) the likelihood's curvature in each departure
    coupling: Floats  # (V,) for a level, its curvature in that and its learner's ability together
    #: Whether the solver stopped because it had nothing more to gain.
    has_converged: bool = False

    @classmethod
    def start(cls, design: Design, like: "Estimate | None" = None) -> "Estimate":
        """The usual start, but for the parameters that a fit of another kind has found."""
        means, spreads = (1.0 * design.each(name) for name in ("start", "usual_spread"))
        start = cls(design, means, spreads, *np.zeros((3, len(design.owner))))
        roles = [unknown.role for unknown in like.design.unknowns] if like else []
        for u, unknown in enumerate(design.unknowns):
            if like and unknown.place is None and unknown.role in roles:
                other = roles.index(unknown.role)
                means[u] = like.means[other]
                spreads[u] = like.spreads[other]
                for part in ("departures", "information", "coupling"):
                    found = like.design.split(getattr(like, part))[other]
                    design.split(getattr(start, part))[u][:] = found
        return start

    def uncertainty(self) -> tuple[Floats, Floats]:
        """(V,) each departure's variance, a level's given the ability; and its slope in that.

        Ability and levels explain the same answers. Taken for independent, their spreads come
        out a fifth too small, and wins then stand in for the level.
        """
        design = self.design
        precisions = self.information + self.spreads[design.owner] ** -2
        slopes = design.is_ability - self.coupling / precisions
        if design.is_ability.any():
            explained = (self.coupling * slopes)[design.is_level]
            learners = design.answers.learners
            precisions[design.is_ability] += np.bincount(self._learners(), explained, learners)
        return 1 / precisions, slopes

    def spread_changes(self, copies: Floats) -> tuple[Floats, Floats]:
        """(U,) MacKay's update of ln(spread), and its gain. One usual departure is counted in."""
        design = self.design
        owner = self.design.owner
        variances, slopes = self.uncertainty()
        if design.is_ability.any():
            of_ability = variances[design.is_ability][self._learners()]
            variances[design.is_level] += slopes[design.is_level] ** 2 * of_ability
        determined = np.bincount(owner, copies * (1 - variances / self.spreads[owner] ** 2)) + 1
        squares = np.bincount(owner, copies * self.departures**2) + design.each("usual_spread") ** 2
        change = np.log(squares / determined / self.spreads**2).clip(-1, 1) / 2
        return change, determined * change**2

    def _learners(self) -> Ints:
        """Of each level."""
        answers = self.design.answers
        return answers.learner[answers.row[answers.firsts[: self.design.is_level.sum()]]]
