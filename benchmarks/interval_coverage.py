"""Measure how often a trained teacher's 95% intervals cover the truth, on made-up scores.

Run it as `python benchmarks/interval_coverage.py`. It takes a few minutes.
"""

import numpy as np
from scipy.stats import trim_mean

from teachenv.evaluation import iqm
from teachenv.evaluation.statistics import lead_over_seeds

RUNS = 40
TRIALS = 1000
#: The true mean score on each task, and its standard deviation over seeds.
MEANS = np.array([1.0, 0.9, 0.97, 0.49, 0.78, 0.68, 0.62, 0.95])
SPREADS = np.array([0.05, 0.01, 0.01, 0.1, 0.1, 0.1, 0.2, 0.03])


def seed_luck(kind, rng, tasks, seeds):
    """Return each seed's departure from its task's mean, in standard deviations."""
    if kind == "shared":
        return np.tile(rng.normal(size=seeds), (tasks, 1))
    if kind == "skewed":  # Most trainings go well, and a few go badly.
        return 1 - rng.exponential(size=(tasks, seeds))
    return rng.normal(size=(tasks, seeds))


def true_scores(kind, rng, tasks, seeds):
    return MEANS[:tasks, None] + SPREADS[:tasks, None] * seed_luck(kind, rng, tasks, seeds)


def measured(scores, rng):
    """Add to each seed's true score the luck of each run, which the seeds share in part."""
    return scores[:, None] + rng.normal(0, 0.05, RUNS) + rng.normal(0, 0.03, (len(scores), RUNS))


def lead_is_covered(kind, rng, seeds):
    (scores,) = true_scores(kind, rng, 1, seeds)
    mean, half_width = lead_over_seeds(measured(scores, rng))
    return abs(mean - MEANS[0]) <= half_width


def iqm_is_covered(kind, rng, tasks, seeds, truth):
    entries = []
    for scores in true_scores(kind, rng, tasks, seeds):
        runs = measured(scores, rng)
        run_error = runs.mean(axis=0).std(ddof=1) / np.sqrt(RUNS)
        entries.append(iqm.TaskScores(runs.mean(axis=1), run_error, RUNS))
    low, high = iqm.iqm_interval(entries)
    return low <= truth <= high


def main():
    iqm.DRAWS = 2000
    rng = np.random.default_rng(0)
    for kind in ("normal", "shared", "skewed"):
        for seeds in (2, 3, 5):
            lead = np.mean([lead_is_covered(kind, rng, seeds) for _ in range(10 * TRIALS)])
            line = f"{kind} luck, {seeds} seeds: a lead {lead:.1%}"
            for tasks in (1, 8):
                truth = trim_mean(true_scores(kind, rng, tasks, 100_000).ravel(), 0.25)
                covered = [iqm_is_covered(kind, rng, tasks, seeds, truth) for _ in range(TRIALS)]
                line += f", the IQM of {tasks} {np.mean(covered):.1%}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
