"""Long-run means against the independent ones in a folder (by default ../shared/reference)."""

import sys
from pathlib import Path

import pandas as pd
from common import SHARED

import teachenv


def spec(teacher: str, parameter: float) -> str:
    if pd.isna(parameter):
        return teacher
    return f"mu-back:mu={parameter:.0f}" if teacher == "mu-back" else f"{teacher}:theta={parameter}"


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    return table.set_index(pd.Index(map(spec, table["teacher"], table["parameter"])))


def compare_courses(folder: Path) -> bool:
    agrees = True
    metrics = ["acp_l", "acp_r"]
    for scenario, means in read(folder / "skill-means.csv").groupby("scenario", sort=False):
        results = teachenv.evaluate(list(means.index), str(scenario), runs=10_000, students=4)
        ours = results.summary("random")
        errors = ours[metrics] - means[metrics]
        level = errors.abs().max(axis=None)
        gap = (errors - errors.loc["random"]).abs().max(axis=None)
        agrees &= level <= 0.004 and gap <= 0.003
        print(f"{scenario}: largest error {level:.4f} in a level, {gap:.4f} in a gap")
    return agrees


def compare_decks(folder: Path) -> bool:
    worst = 0.0
    metrics = ["mean_recall", "final_recall"]
    for (cards, steps), means in pd.read_csv(folder / "flashcard-means.csv").groupby(
        ["cards", "steps"]
    ):
        scenario = teachenv.Scenario(cards=cards, steps=steps)
        ours = teachenv.evaluate(
            list(means["teacher"]), scenario, runs=10_000, students=1
        ).summary()
        worst = max(worst, abs(ours[metrics].to_numpy() - means[metrics].to_numpy()).max())
    print(f"flashcards: largest error {worst:.4f}")
    return worst <= 0.005


if __name__ == "__main__":
    reference = Path(sys.argv[1]) if sys.argv[1:] else SHARED / "reference"
    sys.exit(not all([compare_courses(reference), compare_decks(reference)]))
