"""Fit the student of the `session` preset to the default arm of cold start, and another kind.

Give the folder of cold_start_trials.csv.gz (by default ../shared/people). For each kind it prints
the scenario keys, and the totals that `slimstampen` reaches with them beside people's.
"""

from common import data_folder

from teachenv import Scenario, evaluate
from teachenv.evaluation.statistics import half_width
from teachenv.reproduction.trials import arms
from teachenv.reproduction.trials.logged import ColdStart
from teachenv.scenarios.files import format_settings

KINDS = "retrieval", "das3h"
DECKS = 2000


def main() -> None:
    trial = ColdStart(data_folder("people"))
    people = trial.people()["default"]
    for kind in KINDS:
        keys = arms.keys_for_any_cards(arms.fit_arm(trial.rows_of("default"), kind, arms.THOROUGH))
        print(format_settings(keys))
        runs = evaluate(
            "slimstampen", Scenario.load("session", **keys), runs=DECKS, students=1
        ).runs
        simulated = arms.with_share(runs)
        for name, totals in people.items():
            theirs = f"{totals.mean():.3f} ± {half_width(totals.to_numpy()):.3f}"
            print(f"# {name}: {simulated[name].mean():.3f}, people {theirs}")
        print()


if __name__ == "__main__":
    main()
