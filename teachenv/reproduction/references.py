"""This trains and scores the benchmark's reference teachers, and keeps both for the next time."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation.benchmark import benchmark
from teachenv.evaluation.benchmark_results import Benchmark
from teachenv.reproduction.bench import Bench
from teachenv.scenarios.recipes import RECIPES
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
#: For each label, the arguments of `train`, and the share of the task's steps that it trains for.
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
#: These trainings come with teachenv. Each label and task has the name of its shipped teacher.
_SHIPPED = {
    (PPO, "Standard"): "ppo",
    (PPO, "Atypical"): "ppo-item-atypical",
    ("DQN", "Standard"): "dqn",
}


def folders(label: str, id: str, bench: Bench) -> list[Path]:
    """Return the folder of each seed of a teacher on a task, training those not yet finished."""
    if shipped := _SHIPPED.get((label, short_name(id))):
        return list(load_plugin("agents", "seeds")(shipped))
    arguments, share = TRAINED[label]
    steps = round(RECIPES[short_name(id)].steps["ppo"] * share)
    if label == "DQN":
        steps = min(steps, _MOST_DQN_STEPS)
    steps = bench.size(steps)
    found = []
    for seed in SEEDS:
        folder = _place(label, id, bench) / f"seed-{seed}"
        found.append(train(folder, task=id, steps=steps, seed=seed, resume=True, **arguments))
    return found


def scores(label: str, id: str, bench: Bench) -> Benchmark:
    """Return a teacher's scores on a task. They are worked out only if they are not yet stored."""
    folder = _place(label, id, bench) / "scores"
    if not folder.exists():
        benchmark({label: {id: _teachers(label, id, bench)}}, id).save(folder)
    return Benchmark.load(folder)


def entries() -> list[tuple[str, str]]:
    """Return each pair of a teacher's label and a task's id that has reference scores."""
    pairs = [(label, id) for label in (*TRAINED, PLANNER) for id in BY_ID]
    return pairs + [(RECURRENT, id) for id, task in BY_ID.items() if task.knowledge == "history"]


def all_scores(bench: Bench) -> Benchmark:
    """Return the scores of every reference teacher on every task, as one benchmark."""
    parts = list(bench.workers.run(partial(scores, label, id, bench) for label, id in entries()))
    runs = pd.concat([part.runs for part in parts], ignore_index=True)
    # Every part repeats the runs of `random` and of the task's heuristics.
    runs = runs.drop_duplicates(list(runs.columns.drop("objective")))
    curves = pd.concat([part.curves for part in parts if len(part.curves)], ignore_index=True)
    return Benchmark(runs, curves, [])


def _teachers(label: str, id: str, bench: Bench) -> list[Any]:
    """Return the teachers behind a label on a task: one for each seed, or just the planner."""
    if label == RECURRENT:
        train_recurrent = load_plugin("agents", "recurrent")
        return [train_recurrent(id, bench.size(_RECURRENT_STEPS), seed) for seed in SEEDS]
    if label == PLANNER:
        default_budget = load_plugin("teachers", "planner")().budget
        budget = _MOVES.get(short_name(id), default_budget)
        return [f"planner:budget={bench.size(budget)}"]
    return folders(label, id, bench)


def _place(label: str, id: str, bench: Bench) -> Path:
    """Return the folder that keeps a teacher's trainings and scores on a task."""
    prefix = "quick-" if bench.is_quick else ""
    return FOLDER / f"{prefix}{file_name(label).lower()}" / short_name(id)
