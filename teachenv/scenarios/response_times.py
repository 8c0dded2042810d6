"""How long a student takes to answer a card: the better it is known, the sooner.

With z the logit of the student's chance, the median response time in seconds is

    a right answer      quickest_seconds + hesitation_seconds * exp(-hesitation_slope * z),
                        but no more than a wrong one's
    a wrong answer      wrong_seconds
    a study             study_seconds

The logarithm of each time then varies normally, between students and from trial to trial. This is
the latency equation of ACT-R, and it serves every kind of student.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from teachenv.scenarios.settings import Real, Settings
from teachenv.support.arrays import Flags, Floats

Seconds = Annotated[Real, Field(ge=0, le=3600)]
Spread = Annotated[Real, Field(ge=0, le=3)]
#: Chances are kept this far from 0 and 1, where the logit is infinite.
_LEAST_CHANCE = 1e-6


class ResponseTimes(Settings):
    """These keys of a deck describe its students' speed. Only timed sessions use them."""

    quickest_seconds: Seconds = 1.0
    hesitation_seconds: Seconds = 1.5
    hesitation_slope: Annotated[Real, Field(ge=0, le=10)] = 0.4
    wrong_seconds: Seconds = 4.0
    #: This is the whole of a study, which has no feedback.
    study_seconds: Seconds = 5.0
    #: The standard deviations of ln(time) between students, and between one student's trials.
    slowness_spread: Spread = 0.2
    seconds_spread: Spread = 0.4
    #: From the response to the next trial's start.
    right_feedback_seconds: Seconds = 0.6
    wrong_feedback_seconds: Seconds = 4.0

    def median(self, chance: Floats, correct: Flags, is_study: Flags) -> Floats:
        """Return the median time of each answer, given its `chance` and how it went."""
        of_answer = np.where(correct, self.median_if_right(chance), self.wrong_seconds)
        return np.where(is_study, self.study_seconds, of_answer)

    def median_if_right(self, chance: Floats) -> Floats:
        """Return the median time of a right answer that had this `chance`."""
        chance = chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        z = np.log(chance / (1 - chance))
        hesitation = self.hesitation_seconds * np.exp(-self.hesitation_slope * z)
        seconds: Floats = np.minimum(self.quickest_seconds + hesitation, self.wrong_seconds)
        return seconds

    @property
    def mean_over_median(self) -> float:
        """How many times longer than the median time the mean one is."""
        return float(np.exp((self.slowness_spread**2 + self.seconds_spread**2) / 2))
