"""A folder of several training seeds is one teacher, whose intervals must cover those seeds."""

import pandas as pd

from teachenv.support.arrays import Floats

ONE_SEED = (
    "A trained teacher's own interval is for that one network. One seed cannot give an interval "
    "that covers the training too: that takes a folder of several, as from train --seed 0 1 2."
)


def seed_groups(runs: pd.DataFrame) -> dict[str, list[str]]:
    """Return the labels of the seeds in each folder of seeds, from a table of runs."""
    grouped = runs.loc[runs["group"] != "", ["group", "teacher"]].drop_duplicates()
    return {str(name): list(rows["teacher"]) for name, rows in grouped.groupby("group", sort=False)}


def several_seeds(runs: pd.DataFrame) -> dict[str, list[str]]:
    """Return the same, less any folder that holds only one seed."""
    return {name: labels for name, labels in seed_groups(runs).items() if len(labels) > 1}


def scores_by_seed(
    runs: pd.DataFrame, column: str, groups: dict[str, list[str]]
) -> dict[str, Floats]:
    """Return each teacher's scores, with a row for each of its seeds and a column for each run.

    Each of the `groups` counts as one teacher, in place of its members.
    """
    wide = runs.pivot(index="teacher", columns="run", values=column)
    group_of = {label: name for name, labels in groups.items() for label in labels}
    names = dict.fromkeys(group_of.get(label, label) for label in runs["teacher"].unique())
    return {name: wide.loc[groups.get(name, [name])].to_numpy() for name in names}
