"""An estimate is where a fit stands: what it takes the unknowns to be, and how sure it is."""

from dataclasses import dataclass

import numpy as np

from teachenv.fitting.design import Design
from teachenv.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Estimate:
    """This holds a Gaussian prior over the departures, and a Gaussian posterior over them.

    The prior has mean 0 and the standard deviations `spreads`. The posterior has the means
    `departures`, and its precision is the prior's plus `information` and `coupling`.
    """

    design: Design
    # An entry for each unknown:
    means: Floats
    spreads: Floats
    # An entry for each coefficient:
    departures: Floats
    #: The loss's second derivative in the departure, without the prior's part.
    information: Floats
    #: For a level, the loss's mixed derivative in it and its learner's ability. Otherwise 0.
    coupling: Floats
    #: Whether the solver stopped because it had nothing more to gain.
    has_converged: bool = False

    @classmethod
    def start(cls, design: Design, like: "Estimate | None" = None) -> "Estimate":
        """Return the estimate that a fit starts from.

        Args:
            like: a fit of another kind to the same log. Unknowns that both have start from it.
        """
        start = cls(
            design,
            means=design.each("start").astype(np.float64),
            spreads=design.each("usual_spread").astype(np.float64),
            departures=np.zeros(len(design.owner)),
            information=np.zeros(len(design.owner)),
            coupling=np.zeros(len(design.owner)),
        )
        if like:
            start._take_shared_unknowns(like)
        return start

    def uncertainty(self) -> tuple[Floats, Floats]:
        """Return each departure's posterior variance, and its slope in its learner's ability.

        The posterior is q(ability) q(levels | ability), so a level's variance is given the ability.
        The two explain the same answers. Taken for independent, their spreads come out a fifth too
        small, and wins then stand in for the level.
        """
        design = self.design
        precisions = self.information + self.spreads[design.owner] ** -2
        slopes = np.where(design.is_ability, 1.0, 0.0) - self.coupling / precisions
        if design.is_ability.any():
            # What a learner's levels could explain as well is no evidence of their ability.
            explained = -(self.coupling * slopes)[design.is_level]
            by_learner = np.bincount(self._learner_of_levels(), explained, design.log.learners)
            precisions[design.is_ability] -= by_learner
        return 1 / precisions, slopes

    def spread_changes(self, copies: Floats) -> tuple[Floats, Floats]:
        """Return the change that each unknown's ln(spread) needs, and about what that would gain.

        This is MacKay's update: the new variance is the sum of the squared departures, over the
        number of departures that the answers determine. One departure of the usual size is counted
        in, so that a thin log keeps near the usual spread.

        Args:
            copies: how often each coefficient counts.
        """
        design = self.design
        owner = design.owner
        variances, slopes = self.uncertainty()
        if design.is_ability.any():  # A level is also as unsure as the ability makes it.
            of_ability = variances[design.is_ability][self._learner_of_levels()]
            variances[design.is_level] += slopes[design.is_level] ** 2 * of_ability
        determined = np.bincount(owner, copies * (1 - variances / self.spreads[owner] ** 2)) + 1
        squares = np.bincount(owner, copies * self.departures**2) + design.each("usual_spread") ** 2
        changes = np.log(squares / determined / self.spreads**2).clip(-1, 1) / 2
        return changes, determined * changes**2

    def _take_shared_unknowns(self, other: "Estimate") -> None:
        """Copy what another estimate has found of the unknowns that the two models share."""
        roles = [unknown.role for unknown in other.design.unknowns]
        for index, unknown in enumerate(self.design.unknowns):
            if unknown.place is not None or unknown.role not in roles:
                continue
            other_index = roles.index(unknown.role)
            self.means[index] = other.means[other_index]
            self.spreads[index] = other.spreads[other_index]
            ours = self.design.owner == index
            theirs = other.design.owner == other_index
            self.departures[ours] = other.departures[theirs]
            self.information[ours] = other.information[theirs]
            self.coupling[ours] = other.coupling[theirs]

    def _learner_of_levels(self) -> Ints:
        """Return the learner whom each level belongs to. A model with levels has one a history."""
        log = self.design.log
        if not self.design.is_level.any():
            return np.zeros(0, np.int64)
        return log.learner[log.row[log.firsts]]
