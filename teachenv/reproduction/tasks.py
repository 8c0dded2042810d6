"""docs/results/tasks.md and the README: the reference teachers on the benchmark's tasks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from teachenv.evaluation.benchmark import tested_scenario
from teachenv.evaluation.benchmark_results import HEURISTIC, RANDOM, Benchmark
from teachenv.evaluation.seeds import scores_by_seed
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report.benchmark import curves_chart, score_table
from teachenv.report.charts import RIGHT, WRONG, Chart
from teachenv.report.tables import Code, Table, interval, plus_minus
from teachenv.reproduction import references
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.references import MYOPIC, PLANNER, PPO
from teachenv.scenarios.tasks import BY_ID, short_name, task_id

_UNKNOWN = task_id("UnknownStudent")
_HEADINGS = {RANDOM: RANDOM, HEURISTIC: "heuristic", PPO: PPO, PLANNER: PLANNER}
_MARKS: dict[str, dict[str, Any]] = {
    "heuristic": {"edgecolors": WRONG, "facecolors": "none"},
    PPO: {"color": RIGHT, "marker": "x"},
}


def parts(bench: Bench) -> Iterator[Part]:
    results = references.all_scores(bench)
    yield _headline(results)
    yield replace(score_table(results), name="task-scores")
    yield replace(curves_chart(results), name="task-curves")
    yield _held_out(bench)
    yield _schedules(bench)


def _headline(results: Benchmark) -> Table:
    scores = results.scores()
    rows = []
    for id, task in BY_ID.items():
        own = scores[scores["task"] == id]
        own = own[(own["teacher"] != HEURISTIC) | (own["knowledge"] == task.knowledge)]
        own = own.set_index("teacher")
        rows.append(
            {"task": Code(short_name(id)), "knows": task.knowledge}
            | {heading: f"{own['objective'][name]:.3f}" for name, heading in _HEADINGS.items()}
            | {"PPO's lead": interval(own.loc[PPO], "lead", "+.3f")}
            | {"with discount 0": interval(own.loc[MYOPIC], "lead", "+.3f")}
        )
    return Table("tasks", "Each task's objective, and leads over its reference heuristic", rows, 2)


def _held_out(bench: Bench) -> Table:
    """The worst case is the largest gap to a held-out kind's best teacher."""
    task = BY_ID[_UNKNOWN]
    scenario = tested_scenario(_UNKNOWN)
    kinds = {k: k + " (held out)" * (k not in task.scenario["kinds"]) for k in task.test["kinds"]}
    held_out = [title for kind, title in kinds.items() if title != kind]
    rules = [f"{name}:model={kind}" for name in ("greedy", "least-recall") for kind in kinds]
    teachers: dict[str, Any] = {n: n for n in [RANDOM, "round-robin", "leitner", *rules]}
    seeds = {f"{PPO} {n}": f for n, f in enumerate(references.folders(PPO, _UNKNOWN, bench))}
    teachers |= {"paced": task.heuristics["history"]} | seeds
    plans = (bench.plan(teachers, scenario.replace(kinds=kind), 1000, 1, 100) for kind in kinds)
    runs = pd.concat([each.runs for each in bench.run(*plans)], keys=kinds.values(), names=["kind"])
    leads = {}
    for title in kinds.values():
        scores = scores_by_seed(pd.DataFrame(runs.loc[title]), "acp_r", {PPO: list(seeds)})
        leads[title] = plus_minus(*lead_over_seeds(scores[PPO], scores[RANDOM]), "+.3f")
    runs = runs.replace({"teacher": dict.fromkeys(seeds, PPO)})
    by_run = runs.pivot_table("acp_r", ["teacher", "run"], "kind", sort=False)
    means = by_run.groupby("teacher").mean()
    worst = (means - means.max())[held_out].min(axis=1)
    rivals = [worst.drop(PPO).idxmax(), *means[held_out].idxmax(), "paced", "round-robin"]
    rows = [
        {"teacher": Code(name)}
        | {title: f"{means[title][name]:.3f}" for title in kinds.values()}
        | {"worst held-out gap": f"{worst[name]:+.3f}"}
        for name in dict.fromkeys([PPO, *map(str, rivals), RANDOM])
    ]
    rows.append({"teacher": "PPO minus random"} | leads | {"worst held-out gap": ""})
    return Table("unknown-student", "UnknownStudent's objective on each kind", rows)


def _schedules(bench: Bench) -> Chart:
    plans = []
    for id, task in BY_ID.items():
        teachers = {"heuristic": task.heuristics[task.knowledge], PPO: task.teacher}
        plans.append(bench.plan(teachers, tested_scenario(id), 1, 1, 100))
    compared = bench.run(*plans)

    def draw(figure: Figure) -> None:
        for axes, id, results in zip(figure.subplots(4, 2).flat, BY_ID, compared, strict=True):
            reviews = results.schedule[results.schedule["item"] >= 0]
            skills = reviews["skills"].astype(str).str.split()
            reviews = reviews.assign(skill=skills).explode("skill")
            order = reviews.groupby("skill")["day"].mean().sort_values().index
            size = 14 if len(order) < 40 else 4
            for teacher, style in _MARKS.items():
                own = reviews[reviews["teacher"] == teacher]
                heights = order.get_indexer(pd.Index(own["skill"]))
                axes.scatter(own["day"], heights, size, label=teacher, linewidths=0.8, **style)
            axes.set(title=short_name(id), yticks=[])
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
        figure.supxlabel("day (on the deck, step)", size="medium")
        figure.supylabel("the reviewed skills, by the mean day of their reviews", size="medium")

    caption = "The reviews of one student of each task, under PPO and under the heuristic."
    return Chart("task-schedules", "What PPO does differently", caption, draw, (9, 9))
