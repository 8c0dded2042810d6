"""`robustness` runs each teacher on each kind of student, whatever it believes them to be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation.arms import labelled, make_arms
from teachenv.evaluation.comparison import Comparison, compare, plan
from teachenv.evaluation.results import Results, results_contents
from teachenv.scenarios import student_kinds
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.errors import InputError, one_of
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.storage import PathLike
from teachenv.support.workers import open_workers

FORMAT = FolderFormat(
    "robustness.json", version=1, required={"kinds": list[str], "held_out": list[str]}
)
KINDS = ("das3h", "atypical", "dash", "hlr", "fsrs", "act-r", "spaced")
#: The kinds that the shipped ppo-robust never met in training.
HELD_OUT = ("act-r", "spaced")


@dataclass(frozen=True, eq=False)
class Robustness:
    """This is what `robustness` found.

    Args:
        results: the comparison on each kind of true student.
        held_out: kinds that count separately in `worst_cases`.
    """

    results: dict[str, Results]
    held_out: list[str]

    def matrix(self) -> pd.DataFrame:
        """Return a row for each teacher and kind of student that it can teach.

        `gap` is the paired difference from `best`, that kind's best history-only teacher, and
        `gap_ci` the half-width of its 95% interval.
        """
        parts = []
        for kind, results in self.results.items():
            objective = results.scenario.objective
            summary = results.summary()
            from_history = summary.loc[summary["knowledge"] == "history", objective]
            best = str(from_history.idxmax())
            names = {
                objective: "score",
                f"{objective}_diff": "gap",
                f"{objective}_diff_ci": "gap_ci",
            }
            table = results.summary(best).rename(columns=names)
            parts.append(table[["knowledge", *names.values()]].assign(student=kind, best=best))
        matrix = pd.concat(parts).reset_index()
        return matrix[["teacher", "student", "knowledge", "score", "gap", "gap_ci", "best"]]

    def worst_cases(self) -> pd.DataFrame:
        """Return each teacher's lowest gap, best first, with and without the held-out kinds."""
        matrix = self.matrix()

        def worst(rows: pd.DataFrame) -> pd.DataFrame:
            lowest = rows.loc[rows.groupby("teacher", sort=False)["gap"].idxmin()]
            return lowest.set_index("teacher")[["knowledge", "student", "gap", "gap_ci"]]

        table = worst(matrix).assign(kinds=matrix["teacher"].value_counts())
        if self.held_out:
            is_held_out = matrix["student"].isin(self.held_out)
            others = worst(matrix[~is_held_out]).drop(columns="knowledge")
            others = others.astype({"gap": float, "gap_ci": float})  # Every kind may be held out.
            table = table.join(others.add_suffix("_without_held_out"))
        return table.sort_values(["kinds", "gap"], ascending=False, kind="stable")

    def save(self, folder: PathLike) -> None:
        """Write both tables, and each kind's results, into a new or empty `folder`."""
        robustness_contents(self).save(folder)

    @classmethod
    def load(
        cls, folder: PathLike, read: Callable[[Path], Results | None] = Results.load
    ) -> "Robustness":
        """Open what `save` wrote in `folder`, less any kind for which `read` gives None."""
        stored = FORMAT.open(folder)
        results = {}
        for number, kind in enumerate(stored.record["kinds"]):
            member = read(stored.path / _kind_folder(number))
            if member is not None:
                results[kind] = member
        return cls(results, [kind for kind in stored.record["held_out"] if kind in results])


def robustness_contents(robustness: Robustness) -> Contents:
    """Return all that a folder of robustness holds."""
    record = {"kinds": list(robustness.results), "held_out": robustness.held_out}
    members = {
        _kind_folder(number): results_contents(results)
        for number, results in enumerate(robustness.results.values())
    }
    tables = {
        "matrix.csv": robustness.matrix(),
        "worst_cases.csv": robustness.worst_cases().reset_index(),
    }
    return Contents(FORMAT, record, members).with_files(tables)


def _kind_folder(number: int) -> str:
    return f"student-{number}"


def robustness(
    teachers: Any = None,
    scenario: ScenarioLike = "standard",
    *,
    kinds: Sequence[Any] = KINDS,
    held_out: Sequence[str] | None = None,
    runs: int = 500,
    students: int = 1,
    seed: int = 0,
    tuning_runs: int = 100,
    jobs: int = 1,
    cluster: Any = None,
    progress: bool = False,
) -> Robustness:
    """Evaluate teachers on the scenario's course with each kind of student.

    No history teacher is told the kind: each keeps to the model it names or was trained with, and
    `model=prior` stays the scenario's own kind. A teacher that cannot teach a kind, such as one
    that reads DAS3H's parameters, is left out of that column.

    Args:
        kinds: the true students, by name or as StudentModel classes.
        held_out: the kinds without which worst cases are also given.
        teachers, scenario, runs, students, seed, tuning_runs, jobs, cluster, progress: as for
            `evaluate`.
    """
    with open_workers(jobs, cluster) as workers:
        sizes = {"runs": runs, "students": students, "seed": seed, "tuning_runs": tuning_runs}
        plans = plan_kinds(teachers, Scenario.load(scenario), kinds, **sizes)
        if held_out is None:
            usual = HELD_OUT if teachers is None else ()
            held_out = [kind for kind in usual if kind in plans]
        held_out = [one_of("held-out kind", kind, plans) for kind in held_out]
        results = compare(list(plans.values()), workers, progress)
        return Robustness(dict(zip(plans, results, strict=True)), held_out)


def plan_kinds(
    teachers: Any, base: Scenario, kinds: Sequence[Any], **sizes: Any
) -> dict[str, Comparison]:
    """Plan a comparison for each kind of student, among the teachers that can teach it."""
    own_kind = "atypical" if base.name == "atypical" else base.student
    belief = base.rules.belief or own_kind
    if isinstance(kinds, str):
        kinds = [kinds]
    scenarios = {
        str(getattr(kind, "name", kind)): base.replace(student=kind, belief=belief)
        for kind in kinds
    }
    if not scenarios:
        raise InputError(f"Name at least one kind of student: {', '.join(student_kinds.names())}.")
    if teachers is None:
        teachers = _default_teachers(base, list(scenarios))
    specs = dict(labelled(teachers))
    entered = {kind: _able(specs, scenario, kind) for kind, scenario in scenarios.items()}
    for label, spec in specs.items():
        if not any(label in able for able in entered.values()):
            make_arms({label: spec}, next(iter(scenarios.values())))  # Raises, with the reason.
    return {kind: plan(entered[kind], scenario, **sizes) for kind, scenario in scenarios.items()}


def _able(specs: dict[str, Any], scenario: Scenario, kind: str) -> dict[str, Any]:
    """Return those of the specs that can teach this kind. One must see only the history."""
    able = {}
    knowledge = set()
    reason = ""
    for label, spec in specs.items():
        try:
            arms = make_arms({label: spec}, scenario)
        except InputError as error:
            reason = f" ({error})"
            continue
        able[label] = spec
        knowledge |= {arm.teacher.knowledge for arm in arms}
    if "history" not in knowledge:
        raise InputError(
            f"Gaps are taken from the best history-only teacher, and {kind} students have "
            f"none{reason}. Add one, such as random."
        )
    return able


def _default_teachers(scenario: Scenario, kinds: list[str]) -> list[str]:
    """Return the teachers with no model, those that believe in each kind, and two that know."""
    protocol = scenario.protocol
    believers = [f"{name}:model={kind}" for name in protocol.model_based for kind in kinds]
    # The believers are the quicker forms, so the same forms show what full knowledge adds.
    strongest = [
        name
        for name, knowledge in protocol.strongest.items()
        if knowledge == "full" and name not in protocol.supersedes
    ]
    return [*protocol.model_free, *believers, *dict.fromkeys([protocol.baseline, *strongest])]
