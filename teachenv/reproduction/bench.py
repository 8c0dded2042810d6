"""All topics run their comparisons on a Bench, which says where, and on how many students."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachenv.evaluation.comparison import Comparison, compare, plan
from teachenv.evaluation.results import Results
from teachenv.report.charts import Chart
from teachenv.report.tables import Table
from teachenv.scenarios.scenario import ScenarioLike
from teachenv.support.workers import Processes, Workers

Part = Table | Chart
#: A quick reproduction has samples that are this many times smaller.
_QUICK_DIVISOR = 200


@dataclass(frozen=True)
class Bench:
    """The options of one reproduction, and the way to run comparisons under them."""

    workers: Workers
    progress: bool = False
    #: Whether to take far smaller samples, only to see that everything runs.
    is_quick: bool = False
    #: The folder of the real logs, which teachenv may not ship.
    logs: Path | None = None
    #: The same, for the data of experiments on people.
    people: Path | None = None

    def size(self, count: int) -> int:
        """Return the size of a sample: `count` or, in a quick reproduction, a small part of it."""
        if not self.is_quick:
            return count
        return min(count, max(2, count // _QUICK_DIVISOR))

    def plan(
        self,
        teachers: Any,
        scenario: ScenarioLike,
        runs: int,
        students: int = 1,
        tuning_runs: int = 1000,
    ) -> Comparison:
        """Plan a comparison for `run`. The arguments are those of `evaluate`, at full size."""
        return plan(
            teachers,
            scenario,
            runs=self.size(runs),
            students=self.size(students),
            tuning_runs=self.size(tuning_runs),
        )

    def run(self, *comparisons: Comparison) -> list[Results]:
        """Run planned comparisons together, and return the results of each."""
        return list(compare(comparisons, self.workers, self.progress))

    @property
    def local_workers(self) -> Workers:
        """The workers for jobs that read this machine's files, which a cluster cannot see."""
        return self.workers if self.workers.is_local else Processes()
