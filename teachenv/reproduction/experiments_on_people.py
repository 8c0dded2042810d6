"""Published experiments on people become logs here, to fit any kind of student to or run it on.

In the experiments of Cepeda et al., people studied facts twice with a gap between, and were tested
after a delay. In Pavlik's cloze experiment, they filled in blanks on an assigned schedule. A *cell*
is one condition of an experiment, with the mean result of those who took it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from teachenv.fitting.prediction import predict
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios.scenario import Scenario

SPACING = "cepeda_spacing_recall.csv"
FORGETTING = "cepeda2008_forgetting.csv"
CLOZE = "statistics_cloze.csv"
#: The panel of the 2008 experiment. Panels a to c are the experiments of 2009.
PANEL_2008 = "d"
#: What is listed as a gap of 0 was some minutes, and is taken as this many days.
_SHORTEST_GAP = 0.003


def cepeda_cells(folder: Path) -> pd.DataFrame:
    """Return a table of the panel, gap, delay and recall of each cell of Cepeda's experiments.

    A cell without a delay is on the curve of forgetting: its recall is that at the second session.
    """
    curve = pd.read_csv(folder / FORGETTING).assign(panel=PANEL_2008)
    table = pd.concat([pd.read_csv(folder / SPACING), curve], ignore_index=True)
    return pd.DataFrame(
        {
            "panel": table["panel"],
            "gap": table["isi_days"].clip(lower=_SHORTEST_GAP),
            "delay": table["ri_days"],
            "recall": table["recall_pct"] / 100,
        }
    )


def cepeda_log(cells: pd.DataFrame, learners: int) -> Log:
    """Return a log in which each cell has that many learners, who recall a fact at its rate."""
    rows = []
    for cell, (gap, delay, recall) in enumerate(cells[["gap", "delay", "recall"]].to_numpy()):
        *sessions, test = [0, gap] if np.isnan(delay) else [0, gap, gap + delay]
        for learner in range(learners):
            name = f"{cell}-{learner}"
            recalls = learner + 0.5 < recall * learners
            rows += [(name, day, "study") for day in sessions]
            rows.append((name, test, "1" if recalls else "0"))
    table = pd.DataFrame(rows, columns=["learner", "time", "correct"])
    return read_log(table.assign(item="fact", skills="fact"), time_unit="days")


def cepeda_recall(cells: pd.DataFrame, scenario: Scenario, learners: int) -> pd.Series:
    """Return the mean recall of that many of a scenario's students in each cell."""
    answers = predict(cepeda_log(cells, learners), scenario, "simulated")
    cell = answers["learner"].str.partition("-")[0].astype(int)
    return answers["p_correct"].groupby(cell).mean().set_axis(cells.index)


def cloze_cells(trials: pd.DataFrame, scenario: Scenario) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cells of the cloze experiment: those of the first test, and those of practice.

    Each has its `observed` and its `simulated` share of right answers, and its number of `answers`.
    Practice is split by the number of earlier trials on the skill, and the test by its delay.
    """
    answers = trials.assign(earlier=trials.groupby(["learner", "skills"]).cumcount())
    answers = answers[answers["outcome"] != "study"]
    answers = answers.assign(
        observed=answers["outcome"] == "correct",
        simulated=predict(trials, scenario, "simulated")["p_correct"].to_numpy(),
    )
    tests = _cells(answers[answers["phase"] == "first-test"], by="delay")
    practice = _cells(answers[answers["phase"] == "practice"], by="earlier")
    return tests, practice


def medium_minus_narrow(cells: pd.DataFrame, column: str) -> float:
    """Return how much better eight practices go at a medium spacing than at a narrow one.

    For people this is negative in practice, and positive at the test.
    """

    def mean_of(condition: str) -> float:
        rows = cells.loc[[condition]]
        return float(np.average(rows[column], weights=rows["answers"]))

    return mean_of("8-medium") - mean_of("8-narrow")


def _cells(answers: pd.DataFrame, by: str) -> pd.DataFrame:
    groups = answers.groupby(["condition", by])[["observed", "simulated"]]
    return groups.mean().assign(answers=groups.size())
