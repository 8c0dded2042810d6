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
# A participant's status.
FINISHED = "finished"
DROPPED_OUT = "dropped out"
UNDER_WAY = "under way"


class Moments(NamedTuple):
    """Of the gains in one arm, or in that arm of many studies."""

    mean: Floats
    variance: Floats
    size: int


def welch(one: Moments, other: Moments) -> tuple[Floats, Floats]:
    """Welch's two-sided p, and the half-width of the 95% interval for the difference of means.

    Where the gains vary in neither arm, or an arm has under two, there is no test: both are NaN.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = (np.divide(each.variance, each.size) for each in (one, other))
        error = np.sqrt(np.where(first + second > 1e-24, first + second, np.nan))
        freedom = error**4 / (first**2 / (one.size - 1) + second**2 / (other.size - 1))
        p = 2 * stdtr(freedom, -np.abs(one.mean - other.mean) / error)
    return p, stdtrit(freedom, 0.975) * error


def corrected(p: Floats) -> Floats:
    """A comparison that has no test still counts as one of the family."""
    return np.where(np.isnan(p), np.nan, holm(np.nan_to_num(p, nan=1.0)))


def compare(gains: pd.DataFrame, arms: list[str]) -> pd.DataFrame:
    """Every pair of arms within each type of card, as one family of tests."""
    rows = []
    for kind, own in gains.groupby("type"):
        values = {arm: own["gain"][own["arm"] == arm] for arm in arms}
        moments = {
            arm: Moments(np.asarray(each.mean()), np.asarray(each.var()), len(each))
            for arm, each in values.items()
        }
        for arm, other in combinations(arms, 2):
            p, half_width = map(float, welch(moments[arm], moments[other]))
            difference = float(moments[arm].mean - moments[other].mean)
            rows.append((kind, arm, other, difference, half_width, p))
    tests = pd.DataFrame(rows, columns=["type", "arm", "other", "difference", "difference_ci", "p"])
    return tests.assign(p_holm=corrected(tests["p"].to_numpy(np.float64)))


def gains(records: Records, test: str, by_type: bool = False) -> pd.DataFrame:
    """Return the share of cards right at the first quiz and at a later `test`, and the gain.

    There is a row for each participant who completed the test and, if `by_type`, for each type of
    card. Otherwise the column `type` is empty. A card that had no fair chance in one of the two
    quizzes is left out of both, so that the two shares are of the same cards.
    """
    answers = answered_trials(records)
    has_completed = answers["participant"].isin(_who_completed(records, test))
    quizzes = answers[has_completed & answers["phase"].isin([FIRST_QUIZ, test])]
    is_unfair = quizzes["unfair"] != ""
    is_spoilt = is_unfair.groupby([quizzes["participant"], quizzes["card"]]).transform("any")
    counted = quizzes[~is_spoilt.astype(bool)]
    if not by_type:
        counted = counted.assign(type="")

    def share_right(phase: str) -> pd.Series:
        in_phase = counted[counted["phase"] == phase]
        return in_phase.groupby(["participant", "arm", "type"])["correct"].mean()

    before = share_right(FIRST_QUIZ)
    after = share_right(test)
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


def _who_completed(records: Records, quiz: str) -> pd.Index:
    """Return the numbers of the participants who have answered every card of a quiz."""
    trials = records.trials
    answers = trials[(trials["phase"] == quiz) & trials["answered"].notna()]
    counts = answers["participant"].value_counts()
    return counts[counts == int(records.design["cards"])].index
