"""Logs of adaptive tutors, whose learners have hidden levels and memories of other forms.

It shares no code with the simulator or the fit. Times are in seconds.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from teachenv.support.arrays import Floats

DAY = 86400.0
MINUTE = 60.0
TEST_TIME = 7 * DAY
_COLUMNS = ["learner", "item", "skills", "time", "correct"]
_SKILLS = 8
_ITEMS = 4
_ABILITY_SD = 0.7
_LEVEL_SD = 1.0

#: What practices of these ages add to the logit.
MEMORIES: dict[str, Callable[[Floats], float]] = {
    "counts": lambda ages: 0.4 * np.log1p((ages < DAY).sum()) + 0.5 * np.log1p(len(ages)),
    "power law": lambda ages: 0.9 * np.log1p(((1 + ages / DAY) ** -0.3).sum()),
    "recency": lambda ages: 0.8 * len(ages) ** 0.5 * (1 + ages.min(initial=np.inf) / DAY) ** -0.2,
}
#: The chance of asking once more, after these answers.
TUTORS: dict[str, Callable[[list[bool]], float]] = {
    "three in a row": lambda right: float(len(right) < 15 and right[-3:] != [True] * 3),
    "after failures": lambda right: (
        (len(right) < 12) * (0.8 if not right else 0.92 - 0.47 * right[-1])
    ),
}


class Course:
    def __init__(self, memory: Callable[[Floats], float], seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._memory = memory
        self._difficulty = self._rng.normal(
            self._rng.normal(1, 0.5, (_SKILLS, 1)), 0.4, (_SKILLS, _ITEMS)
        )

    def log(self, tutor: Callable[[list[bool]], float], learners: int) -> pd.DataFrame:
        """Each skill is drilled in one sitting, and asked once more some days later."""
        rng = self._rng
        rows = []
        for learner, ability in enumerate(rng.normal(0, _ABILITY_SD, learners)):
            for skill, level in enumerate(rng.normal(ability, _LEVEL_SD, _SKILLS)):
                times: list[float] = []
                right: list[bool] = []
                is_drill = True
                while is_drill:
                    is_drill = rng.random() < tutor(right)
                    item = rng.integers(_ITEMS)
                    time = skill * DAY + (
                        len(times) * MINUTE if is_drill else rng.uniform(3, 12) * DAY
                    )
                    logit = (
                        level - self._difficulty[skill, item] + self._memory(time - np.array(times))
                    )
                    times.append(time)
                    right.append(bool(rng.random() < expit(logit)))
                    rows.append((learner, f"{skill}-{item}", f"s{skill}", time, int(right[-1])))
        return pd.DataFrame(rows, columns=_COLUMNS)

    def truth(self, practices: int) -> float:
        """The chance of passing a test a week after so many practices."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(30)
        logits = self._memory(TEST_TIME - MINUTE * np.arange(practices)) - self._difficulty.ravel()
        chances = expit(logits[:, None] + np.hypot(_ABILITY_SD, _LEVEL_SD) * nodes)
        return float(np.average(chances.mean(axis=0), weights=weights))

    def schedule(self, practices: int, learners: int) -> pd.DataFrame:
        """That experiment, with no answers yet."""
        rows = [
            (learner, f"{skill}-{(learner + n) % _ITEMS}", f"s{skill}", time, 0)
            for learner in range(learners)
            for skill in range(_SKILLS)
            for n, time in enumerate([*(MINUTE * np.arange(practices)), TEST_TIME])
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)
