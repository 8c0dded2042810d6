"""The benchmark's reference teachers. Their trainings and scores are kept, and so made once."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation.benchmark import Benchmark, benchmark
from teachenv.reproduction.bench import Bench
from teachenv.scenarios.tasks import BY_ID, short_name
from teachenv.support.plugins import load_plugin
from teachenv.support.storage import file_name
from teachenv.training import train

FOLDER = Path("runs", "tasks")
SEEDS = range(3)
PPO = "PPO"
MYOPIC = "PPO, discount 0"
PLANNER = "planner"
RECURRENT = "RecurrentPPO"
#: `train`'s arguments, and the share of the task's steps.
TRAINED: dict[str, tuple[dict[str, Any], float]] = {
    PPO: ({}, 1),
    MYOPIC: ({"hyper": {"gamma": 0}}, 1),
    "MaskablePPO, stock network": ({"network": "mlp"}, 0.25),
    "DQN": ({"algo": "dqn"}, 0.2),
}
_MOST_DQN_STEPS = 200_000
_RECURRENT_STEPS = 200_000
#: The planner's budget, where it is not the default: a few minutes' worth of moves.
_MOVES = {
    "Flashcards": 6000,
    "Timing": 30_000,
    "Pacing": 50_000,
    "LargeCourse": 20_000,
    "UnknownStudent": 500,
}
#: These trainings come with teachenv.
_SHIPPED = {
    (PPO, "Standard"): "ppo",
    (PPO, "Atypical"): "ppo-item-atypical",
    ("DQN", "Standard"): "dqn",
}


def folders(label: str, id: str, bench: Bench) -> list[Path]:
    if shipped := _SHIPPED.get((label, short_name(id))):
        return list(load_plugin("agents", "seeds")(shipped))
    arguments, share = TRAINED[label]
    found = []
    steps = round(BY_ID[id].steps * share)
    steps = bench.size(min(steps, _MOST_DQN_STEPS) if label == "DQN" else steps)
    for seed in SEEDS:
        folder = _place(label, id, bench) / f"seed-{seed}"
        found.append(train(folder, task=id, steps=steps, seed=seed, resume=True, **arguments))
    return found


def scores(label: str, id: str, bench: Bench) -> Benchmark:
    if not (folder := _place(label, id, bench) / "scores").exists():
        if label == RECURRENT:
            make = partial(load_plugin("agents", "recurrent"), id, bench.size(_RECURRENT_STEPS))
            teachers = [make(seed) for seed in SEEDS]
        elif label == PLANNER:
            teachers = [f"planner:budget={bench.size(_MOVES.get(short_name(id), 5000))}"]
        else:
            teachers = folders(label, id, bench)
        benchmark({label: {id: teachers}}, id).save(folder)
    return Benchmark.load(folder)


def entries() -> list[tuple[str, str]]:
    """Each teacher's label with a task."""
    pairs = [(label, id) for label in (*TRAINED, PLANNER) for id in BY_ID]
    return pairs + [(RECURRENT, id) for id, task in BY_ID.items() if task.knowledge == "history"]


def all_scores(bench: Bench) -> Benchmark:
    parts = list(bench.workers.run(partial(scores, *entry, bench) for entry in entries()))
    runs = pd.concat([part.runs for part in parts], ignore_index=True)
    runs = runs.drop_duplicates(list(runs.columns.drop("objective")))
    return Benchmark(
        runs, pd.concat([p.curves for p in parts if len(p.curves)], ignore_index=True), []
    )


def _place(label: str, id: str, bench: Bench) -> Path:
    return FOLDER / f"{'quick-' * bench.is_quick}{file_name(label).lower()}" / short_name(id)
