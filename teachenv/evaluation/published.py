"""The published runs are those of the reference teachers on the benchmark's test students.

Each teacher has a file for each task, so that benchmarks/publish.py can renew one alone. It holds
only arrays of numbers and text.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from teachenv.evaluation.benchmark_runs import MEASURES
from teachenv.scenarios.tasks import short_name
from teachenv.support.folders import damaged
from teachenv.support.storage import file_name

FOLDER = Path(__file__).parent / "published_runs"
VERSION = 1
#: These columns tell apart the rows of one trained network, or of one rule, on one task.
ARM_COLUMNS = ["teacher", "task", "knowledge", "seed"]
CURVE_COLUMNS = [*ARM_COLUMNS, "steps", "objective"]
#: A measure lies from 0 to 1, and is stored as a whole number of these parts.
_PARTS = 60_000


def published_on(id: str, labels: list[str] | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the runs and the learning curves on a task, of all the teachers or of some."""
    paths = sorted((FOLDER / short_name(id)).glob("*.npz"))
    if labels is not None:
        paths = [path for label in labels for path in paths if path.stem.startswith(_stem(label))]
    runs, curves = zip(*(_read(path, id) for path in paths), strict=True)
    return pd.concat(runs, ignore_index=True), joined_curves(curves)


def publish(runs: pd.DataFrame, curves: pd.DataFrame) -> None:
    """Write the files of some teachers, given their rows of a Benchmark's tables."""
    for (label, id, knowledge), own in runs.groupby(ARM_COLUMNS[:-1]):
        arrays = {
            name: np.round(_PARTS * own.pivot(index="seed", columns="run", values=name).to_numpy())
            for name in MEASURES
            if own[name].notna().all()
        }
        curve = curves[(curves["teacher"] == label) & (curves["task"] == id)]
        path = FOLDER / short_name(str(id)) / f"{_stem(str(label))}{knowledge}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(
            path,
            version=VERSION,
            teacher=str(label),
            knowledge=str(knowledge),
            curve=curve[["seed", "steps", "objective"]].to_numpy(np.float32),
            **{name: values.astype(np.uint16) for name, values in arrays.items()},
        )


def joined_curves(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of learning curves, of which any or all may be empty."""
    filled = [part for part in parts if len(part)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=CURVE_COLUMNS)


def _stem(label: str) -> str:
    return f"{file_name(label).lower()}."


def _read(path: Path, id: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    with np.load(path, allow_pickle=False) as stored:
        if stored["version"] != VERSION:
            raise damaged(path, "it is of another release")
        names = {
            "teacher": str(stored["teacher"]),
            "task": id,
            "knowledge": str(stored["knowledge"]),
        }
        seed, run = np.indices(stored["objective"].shape).reshape(2, -1)
        measures = {
            name: stored[name].ravel() / _PARTS if name in stored else np.nan for name in MEASURES
        }
        seeds, steps, objective = stored["curve"].T.astype(np.float64)
    runs = pd.DataFrame(names | {"seed": seed, "run": run} | measures)
    curve = {"seed": seeds.astype(int), "steps": steps.astype(int), "objective": objective}
    return runs, pd.DataFrame(names | curve)
