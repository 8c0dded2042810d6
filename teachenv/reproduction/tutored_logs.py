"""This makes up logs of adaptive tutors, in which the true effect of practice is known.

The learners have hidden levels, and memories of other forms than any student model's. To be a fair
test of the fit, it shares no code with that or with the simulator. Times are in seconds.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from teachenv.support.arrays import Floats

DAY = 86400.0
MINUTE = 60.0
TEST_TIME = 7 * DAY
_COLUMNS = ["learner", "item", "skills", "time", "correct"]
_SKILLS = 8
_ITEMS_PER_SKILL = 4
_ABILITY_SD = 0.7
_LEVEL_SD = 1.0
_QUADRATURE_NODES = 30

#: From the ages of a skill's practices, it gives what they add to the logit of a right answer.
MemoryCurve = Callable[[Floats], float]
#: From the outcomes so far on a skill, it gives the chance that the drill goes on.
DrillRule = Callable[[list[bool]], float]


def _counts(ages: Floats) -> float:
    """Practices count by their number, and those of the last day count again."""
    return float(0.4 * np.log1p((ages < DAY).sum()) + 0.5 * np.log1p(len(ages)))


def _power_law(ages: Floats) -> float:
    """Each practice leaves a trace, which fades as a power of its age."""
    return float(0.9 * np.log1p(((1 + ages / DAY) ** -0.3).sum()))


def _recency(ages: Floats) -> float:
    """All practices fade together, with the time since the latest."""
    return float(0.8 * len(ages) ** 0.5 * (1 + ages.min(initial=np.inf) / DAY) ** -0.2)


def _three_in_a_row(outcomes: list[bool]) -> float:
    """Drill until three answers in a row are right, or for 15 questions."""
    is_over = len(outcomes) >= 15 or outcomes[-3:] == [True] * 3
    return 0.0 if is_over else 1.0


def _after_failures(outcomes: list[bool]) -> float:
    """Drill on twice as often after a wrong answer as after a right one, for up to 12 questions."""
    if len(outcomes) >= 12:
        return 0.0
    if not outcomes:
        return 0.8
    return 0.45 if outcomes[-1] else 0.92


MEMORIES: dict[str, MemoryCurve] = {"counts": _counts, "power law": _power_law, "recency": _recency}
TUTORS: dict[str, DrillRule] = {
    "three in a row": _three_in_a_row,
    "after failures": _after_failures,
}


class TutoredCourse:
    """A small course, whose learners remember by `memory`. The `seed` fixes all its draws."""

    def __init__(self, memory: MemoryCurve, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._memory = memory
        skill_difficulty = self._rng.normal(1, 0.5, (_SKILLS, 1))
        self._difficulty = self._rng.normal(skill_difficulty, 0.4, (_SKILLS, _ITEMS_PER_SKILL))

    def log(self, tutor: DrillRule, learners: int) -> pd.DataFrame:
        """Return a log in which each skill is drilled in a sitting, and asked once more later."""
        rows = []
        for learner, ability in enumerate(self._rng.normal(0, _ABILITY_SD, learners)):
            for skill, level in enumerate(self._rng.normal(ability, _LEVEL_SD, _SKILLS)):
                for item, time, is_right in self._answers(tutor, skill, level):
                    rows.append(_row(learner, skill, item, time, is_right))
        return pd.DataFrame(rows, columns=_COLUMNS)

    def truth(self, practices: int) -> float:
        """Return the true chance of passing a test a week after that many practices."""
        ages = TEST_TIME - MINUTE * np.arange(practices)
        logits = self._memory(ages) - self._difficulty.ravel()
        # Average over the learners' levels, which are normal, by Gauss-Hermite quadrature.
        nodes, weights = np.polynomial.hermite_e.hermegauss(_QUADRATURE_NODES)
        levels = np.hypot(_ABILITY_SD, _LEVEL_SD) * nodes
        chances = expit(logits[:, None] + levels)
        return float(np.average(chances.mean(axis=0), weights=weights))

    def schedule(self, practices: int, learners: int) -> pd.DataFrame:
        """Return the experiment that `truth` describes, as a log with placeholders for answers."""
        times = [*(MINUTE * np.arange(practices)), TEST_TIME]
        rows = [
            _row(learner, skill, (learner + place) % _ITEMS_PER_SKILL, time, is_right=False)
            for learner in range(learners)
            for skill in range(_SKILLS)
            for place, time in enumerate(times)
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def _answers(
        self, tutor: DrillRule, skill: int, level: float
    ) -> Iterator[tuple[int, float, bool]]:
        """Yield the item, time and outcome of each of one learner's answers on a skill.

        Skill k is drilled on day k, with a question a minute. The last comes 3 to 12 days later.
        """
        rng = self._rng
        times: list[float] = []
        outcomes: list[bool] = []
        is_drill = True
        while is_drill:
            is_drill = rng.random() < tutor(outcomes)
            item = int(rng.integers(_ITEMS_PER_SKILL))
            since_start = len(times) * MINUTE if is_drill else rng.uniform(3, 12) * DAY
            time = skill * DAY + since_start
            logit = level - self._difficulty[skill, item] + self._memory(time - np.array(times))
            is_right = bool(rng.random() < expit(logit))
            times.append(time)
            outcomes.append(is_right)
            yield item, time, is_right


def _row(learner: int, skill: int, item: int, time: float, is_right: bool) -> tuple[object, ...]:
    return learner, f"{skill}-{item}", f"s{skill}", time, int(is_right)
