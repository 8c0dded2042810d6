"""Validation measures a teacher in training, on curricula that evaluation never uses."""

import numpy as np

from teachenv import Scenario, Teacher
from teachenv.evaluation.runs import Sample, score
from teachenv.evaluation.statistics import half_width
from teachenv.support.arrays import Floats
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import Stream


class Validation:
    """This compares teachers with the best published heuristic, always on the same students.

    Args:
        scenarios: the mixture that is trained on.
        runs: the size of the validation, in runs of the first scenario. The scenarios share the
            reviews of that many runs about equally.
        seed: the training's seed.
    """

    def __init__(self, scenarios: list[Scenario], runs: int, seed: int) -> None:
        reviews_per_scenario = runs * max(scenarios[0].steps, 1) / len(scenarios)
        self._samples = []
        for scenario in scenarios:
            scenario_runs = max(1, round(reviews_per_scenario / max(scenario.steps, 1)))
            self._samples.append(Sample(scenario, scenario_runs, 1, seed, Stream.VALIDATION))
        #: The name of the heuristic.
        self.rival = scenarios[0].protocol.baseline
        self._rival_objectives = self._objectives(load_plugin("teachers", self.rival)())

    def measure(self, teacher: Teacher) -> dict[str, float]:
        """Return a teacher's objective and its lead over the rival, as means over the scenarios.

        `lead_ci` is half the width of the lead's confidence interval.
        """
        objectives = self._objectives(teacher)
        leads = [
            teachers - rivals
            for teachers, rivals in zip(objectives, self._rival_objectives, strict=True)
        ]
        half_widths = [half_width(by_run) for by_run in leads]
        return {
            "objective": float(np.mean([by_run.mean() for by_run in objectives])),
            "lead": float(np.mean([by_run.mean() for by_run in leads])),
            # The scenarios' errors are taken to be independent, so their squares add.
            "lead_ci": float(np.linalg.norm(half_widths) / len(leads)),
        }

    def _objectives(self, teacher: Teacher) -> list[Floats]:
        """Return, for each scenario, the objective that the teacher reaches in each run."""
        objectives = []
        for sample in self._samples:
            scores = score([teacher._for_scenario(sample.scenario)], sample)
            objectives.append(scores.metrics[sample.scenario.objective][0])
        return objectives
