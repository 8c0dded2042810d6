"""From a study's records to each participant's gains, and the tests between arms."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from teachenv.evaluation.statistics import holm
from teachenv.support.arrays import Floats
from teachenv.web.phases import DELAYED_TEST, FIRST_QUIZ, IDLE_MINUTES, SECOND_QUIZ
from teachenv.web.records import Records

#: The chance of any false finding that a family of tests allows.
LEVEL = 0.05
#: A variance below this is only the rounding of equal gains.
_NO_VARIANCE = 1e-24
# A participant's status.
FINISHED = "finished"
DROPPED_OUT = "dropped out"
UNDER_WAY = "under way"


class Moments(NamedTuple):
    """The mean, variance and number of the gains in one arm. The arrays may hold many studies."""

    mean: Floats
    variance: Floats
    size: int


def welch(one: Moments, other: Moments) -> tuple[Floats, Floats]:
    """Return Welch's two-sided p, and the half-width of the 95% interval for the difference.

    There is no test, and both are NaN, if an arm has under two gains or they vary in neither arm.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        # These are the variances of the two means, and of their difference.
        of_one = np.divide(one.variance, one.size)
        of_other = np.divide(other.variance, other.size)
        total = of_one + of_other
        error = np.sqrt(np.where(total > _NO_VARIANCE, total, np.nan))
        freedom = error**4 / (of_one**2 / (one.size - 1) + of_other**2 / (other.size - 1))
        p = 2 * stdtr(freedom, -np.abs(one.mean - other.mean) / error)
    return p, stdtrit(freedom, 0.975) * error


def corrected(p: Floats) -> Floats:
    """Return Holm's correction of a family of p values. A NaN stays one, and still counts."""
    return np.where(np.isnan(p), np.nan, holm(np.nan_to_num(p, nan=1.0)))


def compare(gains: pd.DataFrame, arms: list[str]) -> pd.DataFrame:
    """Test every pair of arms within each type of card, all as one family of tests."""
    rows = []
    for card_type, of_type in gains.groupby("type"):
        moments = {arm: _moments(of_type["gain"][of_type["arm"] == arm]) for arm in arms}
        for arm, other in combinations(arms, 2):
            p, half_width = welch(moments[arm], moments[other])
            difference = moments[arm].mean - moments[other].mean
            rows.append((card_type, arm, other, float(difference), float(half_width), float(p)))
    tests = pd.DataFrame(rows, columns=["type", "arm", "other", "difference", "difference_ci", "p"])
    return tests.assign(p_holm=corrected(tests["p"].to_numpy(np.float64)))


def gains(records: Records, quiz: str, by_type: bool = False) -> pd.DataFrame:
    """Return the share of cards right at the first quiz and at a later `quiz`, and the gain.

    There is a row for each participant who completed that quiz and, if `by_type`, for each type of
    card. Otherwise the column `type` is empty. A card that had no fair chance in one of the two
    quizzes is left out of both, so that the two shares are of the same cards.
    """
    answers = answered_trials(records)
    has_completed = answers["participant"].isin(_who_completed(records, quiz))
    quizzes = answers[has_completed & answers["phase"].isin([FIRST_QUIZ, quiz])]
    is_unfair = quizzes["unfair"] != ""
    is_spoilt = is_unfair.groupby([quizzes["participant"], quizzes["card"]]).transform("any")
    counted = quizzes[~is_spoilt.astype(bool)]
    if not by_type:
        counted = counted.assign(type="")

    def share_right(phase: str) -> pd.Series:
        in_phase = counted[counted["phase"] == phase]
        return in_phase.groupby(["participant", "arm", "type"])["correct"].mean()

    before = share_right(FIRST_QUIZ)
    after = share_right(quiz)
    return pd.DataFrame({"before": before, "after": after, "gain": after - before}).reset_index()


def participants(records: Records, now: float) -> pd.DataFrame:
    """Return the status, counts and scores of each participant who is not deleted, by number."""
    table = records.participants.dropna(subset="began").set_index("participant").fillna({"id": ""})
    trials = records.trials.assign(unfair=records.trials["unfair"] != "").groupby("participant")
    times = [table["began"], trials["clock_started"].max(), trials["answered"].max()]
    table["last_seen"] = pd.concat(times, axis=1).max(axis=1)
    counts = trials.agg(
        answers=("answered", "count"),
        timed_out=("timed_out", "sum"),
        restarts=("restarts", "sum"),
    )
    table = table.join(counts.reindex(table.index, fill_value=0).astype(int))

    has_finished = table.index.isin(_who_completed(records, SECOND_QUIZ))
    is_idle = now - table["last_seen"] > 60 * IDLE_MINUTES
    table["status"] = np.select([has_finished, is_idle], [FINISHED, DROPPED_OUT], UNDER_WAY)

    second = gains(records, SECOND_QUIZ).set_index("participant")
    table["first_quiz"] = second["before"]
    table["second_quiz"] = second["after"]
    table["gain"] = second["gain"]
    if records.design["delayed_test"]:
        delayed = gains(records, DELAYED_TEST).set_index("participant")
        table["delayed_test"] = delayed["after"]
        table["delayed_gain"] = delayed["gain"]
    table["unfair"] = trials["unfair"].sum().reindex(table.index, fill_value=0).astype(int)
    return table.assign(began=iso_times(table["began"]), last_seen=iso_times(table["last_seen"]))


def answered_trials(records: Records) -> pd.DataFrame:
    """Return the trials that have an answer, each with its card's `type`."""
    answers = records.trials.dropna(subset="answered")
    types = {card["name"]: card["type"] for card in records.design["deck"]}
    return answers.assign(type=answers["card"].map(types))


def iso_times(seconds: pd.Series) -> pd.Series:
    """Return seconds from 1970 as text, such as 2027-01-15T08:00:00.000Z."""
    moments = (1000 * seconds.to_numpy(float)).round().astype("datetime64[ms]")
    return pd.Series(np.datetime_as_string(moments, timezone="UTC"), seconds.index, dtype="str")


def _moments(values: pd.Series) -> Moments:
    return Moments(np.asarray(values.mean()), np.asarray(values.var()), len(values))


def _who_completed(records: Records, quiz: str) -> pd.Index:
    """Return the numbers of the participants who have answered every card of a quiz."""
    trials = records.trials
    answers = trials[(trials["phase"] == quiz) & trials["answered"].notna()]
    counts = answers["participant"].value_counts()
    return counts[counts == int(records.design["cards"])].index
