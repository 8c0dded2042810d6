"""An audit asks whether a kind of student shows the classic effects of experiments on memory.

Each experiment gives simulated learners a lesson, and then questions after set gaps, in days.
Every answer is practice too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from teachenv.fitting.free_running import simulate
from teachenv.fitting.numbered_log import NumberedLog, number
from teachenv.logs.reading import read_log
from teachenv.scenarios.scenario import Scenario
from teachenv.support.arrays import Floats

LEARNERS = 2000
#: The least difference in recall that counts as an effect.
MARGIN = 0.01
_MINUTE = 1 / 1440
_HOUR = 1 / 24
_WEEK = 7
_TEST_DELAY = 35
#: The waits between a lesson and a question, on the curve of forgetting.
_WAITS = (_MINUTE, _HOUR, 0.25, 1, 3, _WEEK, 14, _TEST_DELAY, 70, 180, 350)
#: The numbers of daily practices whose effects are compared.
_PRACTICES = (1, 2, 4, 8)
#: Spacing is measured with this many practices, the lesson included, at each of these gaps.
_SESSIONS = 4
_SESSION_GAPS = tuple(wait for wait in _WAITS if wait <= _TEST_DELAY)
#: The best of these gaps between two practices is sought for each of these delays before a test.
_GAPS = (0.003, 0.1, 1, 2, 4, 7, 14, 21, 35, 70, 105)
_DELAYS = (7, 35, 70, 350)
#: A gap is as good as the best one if its recall is less than this much lower.
_TIE = 1e-4
_ROUNDING_ERROR = 1e-9

#: From the gaps before each question, it gives the learners' mean recall at each.
_Experiment = Callable[[Sequence[float]], Floats]


@dataclass(frozen=True)
class Effect:
    """One classic effect, whether the students show it, and the figures that say so."""

    name: str
    is_shown: bool
    evidence: str
    #: Recall, with a column for each line of a plot. The index is named for its axis.
    curves: pd.DataFrame


def audit(scenario: Scenario, seed: int = 0) -> list[Effect]:
    """Test a scenario's students for each effect. The same learners take every schedule."""
    experiment = partial(_mean_recall, scenario, seed)
    effects = (_forgetting, _practice, _spacing, _best_gap, _crossover)
    return [effect(experiment) for effect in effects]


def _mean_recall(scenario: Scenario, seed: int, gaps: Sequence[float]) -> Floats:
    """Return the mean recall at each question. Each learner has one of the scenario's skills."""
    days = np.concatenate([[0], np.cumsum(gaps)])
    answers = replace(_one_skill_each(len(days)), day=np.tile(days, LEARNERS))
    skills = np.arange(LEARNERS) % scenario.skills
    no_items = np.full(len(answers.day), -1)
    chances, _ = simulate(answers, scenario.population, skills, no_items, seed)
    mean_on_each_day = chances.reshape(LEARNERS, -1).mean(axis=0)
    return np.asarray(mean_on_each_day[1:])  # The first day is the lesson's.


def _sessions_then_test(gap: float) -> list[float]:
    return [gap] * (_SESSIONS - 1) + [_TEST_DELAY]


def _forgetting(experiment: _Experiment) -> Effect:
    """Test whether recall after a single lesson falls as time passes."""
    recall = {wait: experiment([wait])[0] for wait in _WAITS}
    curve = list(recall.values())
    never_rises = np.diff(curve).max() < _ROUNDING_ERROR
    early = recall[_HOUR]
    late = recall[_TEST_DELAY]
    evidence = f"{early:.0%} an hour after one lesson, {late:.0%} after {_TEST_DELAY} days"
    if not never_rises:
        evidence += "; at times it rises"
    return Effect(
        name="forgetting",
        is_shown=bool(never_rises and early - late > MARGIN),
        evidence=evidence,
        curves=_curves("days since the lesson", _WAITS, recall=curve),
    )


def _practice(experiment: _Experiment) -> Effect:
    """Test whether more daily practices give more recall a week after the last."""
    recall = {count: experiment([1.0] * (count - 1) + [_WEEK])[-1] for count in _PRACTICES}
    curve = list(recall.values())
    never_falls = np.diff(curve).min() >= 0
    return Effect(
        name="gains from practice",
        is_shown=bool(never_falls and recall[8] - recall[1] > MARGIN),
        evidence=(
            f"{recall[1]:.0%} a week after one practice, {recall[8]:.0%} after eight daily ones"
        ),
        curves=_curves("daily practices", _PRACTICES, recall=curve),
    )


def _spacing(experiment: _Experiment) -> Effect:
    """Test whether practices a week apart are remembered better than practices a minute apart."""
    recall = {gap: experiment(_sessions_then_test(gap))[-1] for gap in _SESSION_GAPS}
    spaced = recall[_WEEK]
    massed = recall[_MINUTE]
    return Effect(
        name="spacing beats massing",
        is_shown=bool(spaced - massed > MARGIN),
        evidence=(
            f"{spaced:.0%} at the test after four weekly practices, {massed:.0%} after "
            "four a minute apart"
        ),
        curves=_curves("days between four practices", _SESSION_GAPS, recall=list(recall.values())),
    )


def _best_gap(experiment: _Experiment) -> Effect:
    """Test whether the best gap between two practices is longer when the test is further off."""
    curves = {
        f"{delay} days": np.array([experiment([gap, delay])[-1] for gap in _GAPS])
        for delay in _DELAYS
    }
    # The shortest gap that is as good as any, so that a flat curve has no best one.
    best_gaps = [_GAPS[np.argmax(curve > curve.max() - _TIE)] for curve in curves.values()]
    gap_matters = any(curve.max() - curve[0] > MARGIN for curve in curves.values())
    grows = np.diff(best_gaps).min() >= 0 and best_gaps[-1] > best_gaps[0]
    rounded = [round(gap, 1) for gap in best_gaps]
    return Effect(
        name="the best gap grows with the delay",
        is_shown=bool(gap_matters and grows),
        evidence=f"best gaps of {_listed(rounded)} days for tests after {_listed(_DELAYS)}",
        curves=_curves("days between two practices", _GAPS, **curves),
    )


def _crossover(experiment: _Experiment) -> Effect:
    """Test whether spaced practice goes worse than massed while it lasts, but wins at the test."""
    massed = experiment(_sessions_then_test(_MINUTE))
    spaced = experiment(_sessions_then_test(_WEEK))
    in_practice = (spaced - massed)[:-1].mean()
    at_test = (spaced - massed)[-1]
    answers = range(1, _SESSIONS + 1)
    return Effect(
        name="worse in practice, better at the test",
        is_shown=bool(in_practice < -MARGIN and at_test > MARGIN),
        evidence=f"spaced minus massed: {in_practice:+.0%} in practice, {at_test:+.0%} at the test",
        curves=_curves("answer (the last is the test)", answers, massed=massed, spaced=spaced),
    )


def _curves(axis: str, places: Sequence[float], **lines: object) -> pd.DataFrame:
    return pd.DataFrame(lines, pd.Index(places, name=axis))


def _listed(numbers: Sequence[float]) -> str:
    return ", ".join(f"{value:g}" for value in numbers)


@cache
def _one_skill_each(practices: int) -> NumberedLog:
    """Return a log in which each learner has a lesson and then questions, on a skill of their own.

    Its times and outcomes are placeholders, which each experiment replaces.
    """
    learner, place = np.divmod(np.arange(LEARNERS * practices), practices)
    table = pd.DataFrame({"learner": learner, "item": "item", "skills": learner, "time": place})
    outcome = np.where(place == 0, "study", "0")
    return number(read_log(table.assign(correct=outcome), time_unit="days"))
