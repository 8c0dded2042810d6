"""Tune the `paced` heuristic for the tasks named, by the cross-entropy method on tuning curricula.

It prints the specs that teachenv/scenarios/tuned.py lists.
"""

import sys

import numpy as np

from teachenv import Scenario
from teachenv.evaluation.runs import Sample, score
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv.support.randomness import Stream
from teachenv.teachers.specs import format_settings
from teachenv_baselines.paced import Paced

GENERATIONS = 36
TRIED = 36
KEPT = 8
SKILLS_IN_SAMPLE = 800
#: Each setting's first mean and spread.
STARTS = {
    "gain": (1, 2),
    "idle": (0.5, 1.5),
    "practice": (0, 1.5),
    "retention": (-1, 4),
    "lift": (0.5, 1.5),
    "late": (1, 2),
    "focus": (0.9, 0.2),
    "depth": (1.5, 1.5),
}
LIMITS = {"focus": (0.1, 1), "start": (0, 0.99), "curve": (0.05, 50), "share": (0.05, 50)}


def tuned(scenario: Scenario, model: str) -> str:
    starts = dict(STARTS)
    rng = np.random.default_rng(0)
    if scenario.rules.can_wait:
        starts |= {"share": (1, 0.4), "start": (0.4, 0.25), "curve": (1, 0.5)}
    starts |= {"unlock": (3, 3)} if scenario.rules.prerequisites else {}
    starts |= {"doubt": (0, 1)} if model != "true" else {}
    mean, spread = np.array(list(starts.values()), float).T
    low, high = np.array([LIMITS.get(name, (-100, 100)) for name in starts]).T

    def settings(point: np.ndarray) -> dict[str, object]:
        return {
            "model": model,
            **dict(zip(starts, point.clip(low, high).round(2).tolist(), strict=True)),
        }

    for generation in range(GENERATIONS):
        points = mean + spread * rng.normal(size=(TRIED, len(mean)))
        sample = Sample(scenario, SKILLS_IN_SAMPLE // scenario.skills, 1, generation, Stream.TUNING)
        scores = score([Paced(**settings(point)) for point in points], sample)
        best = points[np.argsort(-scores.metrics[scenario.objective].mean(axis=1))[:KEPT]]
        spread = np.sqrt((spread**2 + ((best - mean) ** 2).mean(axis=0)) / 2)
        mean = best.mean(axis=0)
    return f"paced:{format_settings(settings(mean))}"


if __name__ == "__main__":
    for id in map(task_id, sys.argv[1:]):
        for model in ("true", "prior"):
            print(id, tuned(Scenario.load(BY_ID[id].scenario), model), flush=True)
