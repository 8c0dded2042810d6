"""Published experiments on people, as logs that any kind of student can be run on or fitted to."""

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
#: In days. A gap of 0 was some minutes.
_SHORTEST_GAP = 0.003


def cepeda_cells(folder: Path) -> pd.DataFrame:
    """Each cell's panel, gap, delay and recall. With no delay, it is the second session's."""
    curve = pd.read_csv(folder / FORGETTING).assign(panel="d")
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
    """For each cell, so many learners study one fact and then recall it at the cell's rate."""
    rows = []
    for cell, (gap, delay, recall) in enumerate(cells[["gap", "delay", "recall"]].to_numpy()):
        *sessions, test = [0, gap] if np.isnan(delay) else [0, gap, gap + delay]
        for learner in range(learners):
            name = f"{cell}-{learner}"
            outcome = str(int(learner + 0.5 < recall * learners))
            rows += [(name, day, "study") for day in sessions] + [(name, test, outcome)]
    table = pd.DataFrame(rows, columns=["learner", "time", "correct"])
    return read_log(table.assign(item="fact", skills="fact"), time_unit="days")


def cepeda_recall(cells: pd.DataFrame, scenario: Scenario, learners: int) -> pd.Series:
    """The scenario's students' recall in each cell."""
    answers = predict(cepeda_log(cells, learners), scenario, "simulated")
    cell = answers["learner"].str.partition("-")[0].astype(int)
    return answers["p_correct"].groupby(cell).mean().set_axis(cells.index)


def cloze_cells(trials: pd.DataFrame, scenario: Scenario) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Observed and simulated means: at the first test, and in practice."""
    answers = trials.assign(earlier=trials.groupby(["learner", "skills"]).cumcount())
    answers = answers[answers["outcome"] != "study"]
    answers = answers.assign(
        observed=answers["outcome"] == "correct",
        simulated=predict(trials, scenario, "simulated")["p_correct"].to_numpy(),
    )
    tests, practice = (
        answers[answers["phase"] == phase].groupby(["condition", by])[["observed", "simulated"]]
        for phase, by in (("first-test", "delay"), ("practice", "earlier"))
    )
    return tests.mean().assign(answers=tests.size()), practice.mean().assign(
        answers=practice.size()
    )


def medium_minus_narrow(cells: pd.DataFrame, column: str) -> float:
    """With eight practices. People are behind in practice, and ahead at the test."""
    medium, narrow = (cells.loc[[f"8-{spacing}"]] for spacing in ("medium", "narrow"))
    means = [np.average(each[column], weights=each["answers"]) for each in (medium, narrow)]
    return float(means[0] - means[1])
