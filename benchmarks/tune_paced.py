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
#: Each generation tries this many settings, and moves towards the best few of them.
TRIED = 36
KEPT = 8
#: A generation is scored on as many runs as have about this many skills together.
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
#: The range of each setting, where it is narrower than -100 to 100.
LIMITS = {"focus": (0.1, 1), "start": (0, 0.99), "curve": (0.05, 50), "share": (0.05, 50)}


def starts_for(scenario: Scenario, model: str) -> dict[str, tuple[float, float]]:
    """Return the first mean and spread of each setting that has an effect here."""
    starts = dict(STARTS)
    if scenario.rules.can_wait:
        starts |= {"share": (1, 0.4), "start": (0.4, 0.25), "curve": (1, 0.5)}
    if scenario.rules.prerequisites:
        starts["unlock"] = (3, 3)
    if model != "true":
        starts["doubt"] = (0, 1)
    return starts


def tuned(scenario: Scenario, model: str) -> str:
    """Search for the best settings of `paced` with this `model`, and return them as a spec."""
    starts = starts_for(scenario, model)
    rng = np.random.default_rng(0)
    mean, spread = np.array(list(starts.values()), float).T
    low, high = np.array([LIMITS.get(name, (-100, 100)) for name in starts]).T

    def settings(point: np.ndarray) -> dict[str, object]:
        values = point.clip(low, high).round(2).tolist()
        return {"model": model, **dict(zip(starts, values, strict=True))}

    for generation in range(GENERATIONS):
        points = mean + spread * rng.normal(size=(TRIED, len(mean)))
        sample = Sample(scenario, SKILLS_IN_SAMPLE // scenario.skills, 1, generation, Stream.TUNING)
        scores = score([Paced(**settings(point)) for point in points], sample)
        objectives = scores.metrics[scenario.objective].mean(axis=1)
        best = points[np.argsort(-objectives)[:KEPT]]
        # Measured from the old mean and averaged with the old variance, the spread shrinks slowly.
        spread = np.sqrt((spread**2 + ((best - mean) ** 2).mean(axis=0)) / 2)
        mean = best.mean(axis=0)
    return f"paced:{format_settings(settings(mean))}"


if __name__ == "__main__":
    for id in map(task_id, sys.argv[1:]):
        for model in ("true", "prior"):
            print(id, tuned(Scenario.load(BY_ID[id].scenario), model), flush=True)
