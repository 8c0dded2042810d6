"""Whether a kind of student shows the classic effects of experiments on human memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from teachenv.fitting.answers import Answers, number
from teachenv.fitting.prediction import simulate
from teachenv.logs.reading import read_log
from teachenv.scenarios.scenario import Scenario
from teachenv.support.arrays import Floats

LEARNERS = 2000
#: The least difference in recall that counts as an effect.
MARGIN = 0.01
_MINUTE = 1 / 1440
_WAITS = (_MINUTE, 1 / 24, 0.25, 1, 3, 7, 14, 35, 70, 180, 350)
_GAPS = (0.003, 0.1, 1, 2, 4, 7, 14, 21, 35, 70, 105)
_DELAYS = (7, 35, 70, 350)
_PRACTICES = (1, 2, 4, 8)
_SESSIONS = 4
_TEST_DELAY = 35


@dataclass(frozen=True)
class Effect:
    name: str
    is_shown: bool
    evidence: str
    #: Recall, with a column for each line of a plot. The index is named for its axis.
    curves: pd.DataFrame


def audit(scenario: Scenario, seed: int = 0) -> list[Effect]:
    """The same learners take every schedule, each on one of the scenario's skills."""

    def recall(*gaps: float) -> Floats:
        """The mean at each answer. A lesson comes first, and each answer is practice too."""
        days = np.r_[0, np.cumsum(gaps)]
        answers = replace(_one_skill_each(len(days)), day=np.tile(days, LEARNERS))
        skills = np.arange(LEARNERS) % scenario.skills
        items = np.full(len(answers.day), -1)
        chance, _ = simulate(answers, scenario.population, skills, items, seed)
        return np.asarray(chance.reshape(LEARNERS, -1).mean(axis=0)[1:])

    forgetting = {wait: recall(wait)[0] for wait in _WAITS}
    practice = {count: recall(*[1.0] * (count - 1), 7)[-1] for count in _PRACTICES}
    massed, spaced = (recall(*[gap] * (_SESSIONS - 1), _TEST_DELAY) for gap in (_MINUTE, 7))
    by_gap = {delay: [recall(gap, delay)[-1] for gap in _GAPS] for delay in _DELAYS}
    return [
        _forgetting(forgetting),
        _practice(practice),
        _spacing({gap: recall(*[gap] * (_SESSIONS - 1), _TEST_DELAY)[-1] for gap in _WAITS[:8]}),
        _best_gap(by_gap),
        _crossover(massed, spaced),
    ]


def _forgetting(recall: dict[float, float]) -> Effect:
    never_rises = np.diff(list(recall.values())).max() < 1e-9
    evidence = f"{recall[1 / 24]:.0%} an hour after one lesson, {recall[35]:.0%} after 35 days"
    return Effect(
        "forgetting",
        bool(never_rises and recall[1 / 24] - recall[35] > MARGIN),
        evidence + ("" if never_rises else "; at times it rises"),
        _curves("days since the lesson", list(recall), recall=list(recall.values())),
    )


def _practice(recall: dict[int, float]) -> Effect:
    return Effect(
        "gains from practice",
        bool(np.diff(list(recall.values())).min() >= 0 and recall[8] - recall[1] > MARGIN),
        f"{recall[1]:.0%} a week after one practice, {recall[8]:.0%} after eight daily ones",
        _curves("daily practices", list(recall), recall=list(recall.values())),
    )


def _spacing(recall: dict[float, float]) -> Effect:
    return Effect(
        "spacing beats massing",
        bool(recall[7] - recall[_MINUTE] > MARGIN),
        f"{recall[7]:.0%} at the test after four weekly practices, {recall[_MINUTE]:.0%} after "
        "four a minute apart",
        _curves("days between four practices", list(recall), recall=list(recall.values())),
    )


def _best_gap(recall: dict[int, list[float]]) -> Effect:
    # The shortest gap that is as good as any, so that a flat curve has no best one.
    best = [_GAPS[np.argmax(np.array(each) > max(each) - 1e-4)] for each in recall.values()]
    matters = max(max(each) - each[0] for each in recall.values()) > MARGIN
    return Effect(
        "the best gap grows with the delay",
        bool(matters and np.diff(best).min() >= 0 and best[-1] > best[0]),
        f"best gaps of {_listed([round(gap, 1) for gap in best])} days for tests after "
        f"{_listed(_DELAYS)}",
        _curves("days between two practices", _GAPS, **{f"{d} days": recall[d] for d in recall}),
    )


def _crossover(massed: Floats, spaced: Floats) -> Effect:
    in_practice = (spaced - massed)[:-1].mean()
    at_test = (spaced - massed)[-1]
    return Effect(
        "worse in practice, better at the test",
        bool(in_practice < -MARGIN and at_test > MARGIN),
        f"spaced minus massed: {in_practice:+.0%} in practice, {at_test:+.0%} at the test",
        _curves(
            "answer (the last is the test)", range(1, _SESSIONS + 1), massed=massed, spaced=spaced
        ),
    )


def _curves(axis: str, places: Sequence[float], **lines: object) -> pd.DataFrame:
    return pd.DataFrame(lines, pd.Index(places, name=axis))


def _listed(numbers: Sequence[float]) -> str:
    return ", ".join(f"{each:g}" for each in numbers)


@cache
def _one_skill_each(practices: int) -> Answers:
    learner, place = np.divmod(np.arange(LEARNERS * practices), practices)
    table = pd.DataFrame({"learner": learner, "item": "item", "skills": learner, "time": place})
    outcome = np.where(place == 0, "study", "0")
    return number(read_log(table.assign(correct=outcome), time_unit="days"))
