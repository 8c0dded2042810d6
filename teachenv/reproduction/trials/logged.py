"""These are the replicas of cold start and speak smart, the two trials whose answers are known.

Each person had one timed session under each arm, and was tested some minutes after each.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from teachenv.fitting.fit import resample
from teachenv.fitting.solver import solve
from teachenv.reproduction.trials import arms
from teachenv.reproduction.trials.rules import OnOwnCards, QueueLeitner
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.cohort import Cohort
from teachenv.support.arrays import Flags, Ints
from teachenv.support.plugins import load_plugin

COLD_START_TRIALS = "cold_start_trials.csv.gz"
COLD_START_ITEMS = "cold_start_items.csv"
SPEAK_SMART_TRIALS = "speak_smart_trials.csv.gz"


class LoggedTrial(ABC):
    """A subclass reads one trial's rows from a folder, and runs its two arms."""

    name: str
    #: The names of the arms. An effect is the second minus the first.
    arms: tuple[str, str]
    session_seconds: float
    #: The trials of every person, with their learner, arm, item, time, phase and so on.
    rows: pd.DataFrame

    @abstractmethod
    def run(self, cohort: Cohort, places: Ints) -> dict[str, pd.DataFrame]:
        """Return the totals of some students in each arm.

        Args:
            places: each card's place in each student's own shuffle of the cards.
        """

    def rows_of(self, arm: str) -> pd.DataFrame:
        return self.rows[self.rows["arm"] == arm]

    def people(self) -> dict[str, pd.DataFrame]:
        """Return people's totals in each arm."""
        return {arm: arms.logged_totals(self.rows_of(arm)) for arm in self.arms}

    def refits(
        self, kind: str, fitted_arm: str, refits: int, students: int
    ) -> Iterator[dict[str, pd.DataFrame]]:
        """Fit a kind to bootstrap samples of one arm, and yield each fit's totals in both arms."""
        estimate = arms.fit_arm(self.rows_of(fitted_arm), kind)
        test_time = self.rows["time"][self.rows["phase"] == "test"].mean()
        for index in range(refits):
            weights = resample(estimate.design.log, 0, index)
            scenario = Scenario(
                session_seconds=self.session_seconds,
                test_delay_seconds=test_time - self.session_seconds,
                **arms.fitted_keys(solve(estimate, weights, is_resample=True), weights),
            )
            draws = np.random.default_rng(index).random((students, scenario.skills))
            yield self.run(arms.draw_students(scenario, students, index), draws.argsort(axis=1))


class ColdStart(LoggedTrial):
    """SlimStampen taught 30 cities, from its default rate or from each city's own prior rate."""

    name = "cold start"
    arms = "default", "item-prior"
    session_seconds = 600.0
    _CARDS = 30
    #: The test's rows have no times. It came after a filler of about this long.
    _FILLER_SECONDS = 300.0

    def __init__(self, folder: Path) -> None:
        rows = pd.read_csv(folder / COLD_START_TRIALS)
        # The test also asked the cities that were never met, and 0.4% of those were known.
        rows = rows[(rows["excluded"] == 0) & (rows["studied"] != 0)]
        self.rows = rows.fillna({"time": self.session_seconds + self._FILLER_SECONDS})
        items = pd.read_csv(folder / COLD_START_ITEMS, dtype={"item": str})
        self.prior_rates = items.set_index("item")["prior_rate"]

    def run(self, cohort: Cohort, places: Ints) -> dict[str, pd.DataFrame]:
        slimstampen = load_plugin("teachers", "slimstampen")
        rates = self.prior_rates[cohort.scenario.skill_names].to_numpy()
        return {
            "default": _totals(slimstampen(), cohort, places < self._CARDS),
            "item-prior": _totals(slimstampen(rate=rates), cohort, places < self._CARDS),
        }


class SpeakSmart(LoggedTrial):
    """SlimStampen taught up to 22 words, and then Leitner as many others as had been met."""

    name = "speak smart"
    arms = "leitner", "slimstampen"
    session_seconds = 660.0
    _CARDS = 22
    _RATE = 0.35

    def __init__(self, folder: Path) -> None:
        self.rows = pd.read_csv(folder / SPEAK_SMART_TRIALS)

    def run(self, cohort: Cohort, places: Ints) -> dict[str, pd.DataFrame]:
        slimstampen = load_plugin("teachers", "slimstampen")(rate=self._RATE)
        first = _totals(slimstampen, cohort, places < self._CARDS)
        end = self._CARDS + first[["items_met"]].to_numpy()
        second = _totals(QueueLeitner(), cohort, (places >= self._CARDS) & (places < end))
        return {"leitner": second, "slimstampen": first}


def _totals(ranking: object, cohort: Cohort, is_dealt: Flags) -> pd.DataFrame:
    return arms.simulated_totals(arms.run_arm(OnOwnCards(ranking, is_dealt), cohort))
