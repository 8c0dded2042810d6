"""Check teachenv's long-run means against those of an independent implementation.

Give the folder that holds them (by default ../shared/reference). It fails if any differs too much.
"""

import sys
from pathlib import Path

import pandas as pd
from common import data_folder

import teachenv

#: The largest errors allowed: in a course's mean, in its gap to `random`, and in a deck's mean.
LEVEL_TOLERANCE = 0.004
GAP_TOLERANCE = 0.003
DECK_TOLERANCE = 0.005


def spec(teacher: str, parameter: float) -> str:
    """Return the spec of a teacher that a reference table lists with its one parameter."""
    if pd.isna(parameter):
        return teacher
    return f"mu-back:mu={parameter:.0f}" if teacher == "mu-back" else f"{teacher}:theta={parameter}"


def read(path: Path) -> pd.DataFrame:
    """Read a table of means, indexed by the teachers' specs."""
    table = pd.read_csv(path)
    return table.set_index(pd.Index(map(spec, table["teacher"], table["parameter"])))


def compare_courses(folder: Path) -> bool:
    """Print the largest errors on each course, and return whether all are tolerable."""
    agrees = True
    metrics = ["acp_l", "acp_r"]
    for scenario, means in read(folder / "skill-means.csv").groupby("scenario", sort=False):
        results = teachenv.evaluate(list(means.index), str(scenario), runs=10_000, students=4)
        ours = results.summary("random")
        errors = ours[metrics] - means[metrics]
        level = errors.abs().max(axis=None)
        gap = (errors - errors.loc["random"]).abs().max(axis=None)
        agrees &= level <= LEVEL_TOLERANCE and gap <= GAP_TOLERANCE
        print(f"{scenario}: largest error {level:.4f} in a level, {gap:.4f} in a gap")
    return agrees


def compare_decks(folder: Path) -> bool:
    """Print the largest error on any deck, and return whether it is tolerable."""
    worst = 0.0
    metrics = ["mean_recall", "final_recall"]
    table = pd.read_csv(folder / "flashcard-means.csv")
    for (cards, steps), means in table.groupby(["cards", "steps"]):
        scenario = teachenv.Scenario(cards=cards, steps=steps)
        results = teachenv.evaluate(list(means["teacher"]), scenario, runs=10_000, students=1)
        errors = results.summary()[metrics].to_numpy() - means[metrics].to_numpy()
        worst = max(worst, abs(errors).max())
    print(f"flashcards: largest error {worst:.4f}")
    return worst <= DECK_TOLERANCE


if __name__ == "__main__":
    reference = data_folder("reference")
    courses_agree = compare_courses(reference)
    decks_agree = compare_decks(reference)
    sys.exit(0 if courses_agree and decks_agree else 1)
