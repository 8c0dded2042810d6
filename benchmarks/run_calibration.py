"""Check the chances of `retrieval` after runs of misses and of successes, on people's answers.

Each experiment in ../shared/people is fitted on its even-numbered learners, and predicts the odd
ones. flashcard_prediction.py has the same table for one learner's Anki log.
"""

import pandas as pd
from common import SHARED, keep_to_one_core, print_markdown

from teachenv import fit, predict

EXPERIMENTS = {
    "cold start": "cold_start_trials.csv.gz",
    "speak smart": "speak_smart_trials.csv.gz",
    "cloze": "statistics_cloze.csv",
}
#: Runs of the same outcome that are longer than this are counted with those of this length.
LONGEST_RUN = 4


def read_trials(name: str) -> pd.DataFrame:
    """Return an experiment's trials as a log, in which each of a person's blocks is a learner."""
    table = pd.read_csv(SHARED / "people" / name)
    table["is_fitted"] = table["learner"] % 2 == 0
    if "outcome" in table:
        table["item"] = table["skills"]
        table["correct"] = (table["outcome"] == "correct").astype(int)
        table["phase"] = table["outcome"].where(table["outcome"] == "study", "practice")
    else:
        table = table[table["phase"] != "test"]
        table["learner"] = table["learner"].astype(str) + table["arm"]
    columns = ["learner", "item", "time", "correct", "phase", "response_seconds", "is_fitted"]
    return table.filter(columns).sort_values(["learner", "time"], ignore_index=True)


def runs_before(card: pd.Series, correct: pd.Series) -> pd.Series:
    """Return the length of the run on each answer's card before it, negative for misses."""
    run_number = (correct != correct.groupby(card).shift()).groupby(card).cumsum()
    length = (correct.groupby([card, run_number]).cumcount() + 1).clip(upper=LONGEST_RUN)
    return length.where(correct, -length).groupby(card).shift()


def main() -> None:
    keep_to_one_core()
    rows = []
    for experiment, file in EXPERIMENTS.items():
        trials = read_trials(file)
        is_fitted = trials.pop("is_fitted")
        scenario = fit(trials[is_fitted], "retrieval").scenario
        others = trials[~is_fitted]
        others["predicted"] = predict(others, scenario)["p_correct"]
        answers = others[others["phase"] != "study"]
        card = answers.groupby(["learner", "item"]).ngroup()
        for run, after in answers.groupby(runs_before(card, answers["correct"] == 1)):
            rows.append(
                {
                    "experiment": experiment,
                    "after": f"{abs(run):.0f} {'right' if run > 0 else 'wrong'}",
                    "answers": len(after),
                    "observed": f"{after['correct'].mean():.2f}",
                    "predicted": f"{after['predicted'].mean():.2f}",
                }
            )
    print_markdown("The share of right answers after a run", rows)


if __name__ == "__main__":
    main()
