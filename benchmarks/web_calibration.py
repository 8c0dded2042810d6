"""How often whole web studies of simulated participants find a difference, against the plan.

Participants go through the study's own procedure, teachers and store, and answer by an equation
that is written apart from the simulator's. Consecutive groups of them form independent studies.
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_markdown
from scipy.stats import binomtest

from teachenv.web.analysis import LEVEL, compare, gains
from teachenv.web.design import StudyDesign
from teachenv.web.planning import plan
from teachenv.web.records import read_records

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from web_support import SlidesLearner, direct, opened, take_part, write_study

WEIGHTS = (2.5, 1.5)
SIZE = 20
STUDIES = 250
RESAMPLED = 4000
KEYS = {"cards": 4, "showings": 8, "set": {"right_weight": WEIGHTS[0], "wrong_weight": WEIGHTS[1]}}


def simulated(file: Path, seed: int) -> pd.DataFrame:
    """Take every simulated participant through the study, and return their gains."""
    rng = random.Random(seed)
    with opened(file, seed=seed) as study:
        for n in range(2 * SIZE * STUDIES):
            take_part(direct(study, f"p{n}"), SlidesLearner(rng, *WEIGHTS))
    return gains(read_records(study.store.folder), "second quiz")


def finds_a_difference(study: pd.DataFrame) -> bool:
    tests = compare(study, sorted(set(study["arm"])))
    return bool((tests["p_holm"] < LEVEL).any())


def row(name: str, studies: list[pd.DataFrame], expected: float) -> dict[str, object]:
    """Return a row of the table: how many of these studies find a difference."""
    found = sum(map(finds_a_difference, studies))
    low, high = binomtest(found, len(studies)).proportion_ci()
    rate = f"{found / len(studies):.1%} ({low:.1%} to {high:.1%})"
    return {"arms": name, "studies": len(studies), "found": rate, "expected": f"{expected:.1%}"}


def main(folder: Path) -> None:
    """Print how often arms that differ, and identical arms, are found to differ."""
    file = write_study(folder, arms=["greedy", "random"], **KEYS)
    people = simulated(file, 0)
    power = plan(StudyDesign(file)).power[SIZE].item()
    studies = [study for _, study in people.groupby(np.arange(len(people)) // (2 * SIZE))]
    rows = [row(f"greedy and random, {SIZE} each", studies, power)]
    # Those of one arm had the same teacher, so halving them makes identical arms.
    twins = [
        study.assign(arm=np.arange(len(study)) % 2)
        for _, arm in people.groupby("arm")
        for _, study in arm.groupby(np.arange(len(arm)) // (2 * SIZE))
    ]
    rows.append(row(f"two identical, {SIZE} each", twins, LEVEL))
    rng = np.random.default_rng(0)
    pool = people[people["arm"] == "greedy"]
    for arms, size in ((2, 20), (4, 20), (4, 80)):
        drawn = (pool.sample(arms * size, random_state=rng) for _ in range(RESAMPLED))
        studies = [study.assign(arm=np.arange(len(study)) % arms) for study in drawn]
        rows.append(row(f"{arms} identical, {size} each, resampled", studies, LEVEL))
    print_markdown("Studies that find a difference, with 95% intervals", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
