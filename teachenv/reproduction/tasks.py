"""This topic shows the published runs of the benchmark. benchmarks/publish.py renews them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from teachenv.evaluation.benchmark_results import HEURISTIC, RANDOM, Benchmark
from teachenv.report.benchmark import curves_chart, score_table, second_student_table
from teachenv.report.charts import GREY, Chart
from teachenv.report.styles import line_style
from teachenv.report.tables import Code, Table, interval, number
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.tasks import BY_ID, short_name

#: The labels of the published teachers, besides the rules that have their own names.
PPO = "PPO"
DQN = "DQN"
STOCK = "PPO, stock network"
SEARCH = "quota, searching"
PLANNER = "planner"
#: The README shows only these columns of the table of objectives.
_README_COLUMNS = ("task", RANDOM, "heuristic", "with search", PPO, DQN)
#: The teachers in the README's picture, each with the teacher whose style it takes.
_PICTURED = {PPO: "ppo", DQN: "greedy", SEARCH: "planner"}


def parts(bench: Bench) -> Iterator[Part]:
    """Yield the tables of the objectives, the leads and the scores, and the learning curves."""
    results = Benchmark.published()
    scores = results.scores()
    by_task = {id: _rows_on(id, scores) for id in BY_ID}
    objectives = [_objectives(id, own) for id, own in by_task.items()]
    yield Table("tasks", "Each task's objective", objectives, 2)
    excerpt = [{column: row[column] for column in _README_COLUMNS} for row in objectives]
    yield Table("headline", "The README's excerpt of that table", excerpt)
    leads = [_leads(id, own) for id, own in by_task.items()]
    yield Table("task-leads", "Each teacher's lead over the heuristic", leads)
    unreviewed = [_never_reviewed(id, own) for id, own in by_task.items()]
    yield Table("never-reviewed", "The share of the skills that get no review", unreviewed)
    yield second_student_table(scores)
    yield replace(score_table(results), name="task-scores")
    yield _leads_chart(by_task)
    if len(results.curves):
        yield replace(curves_chart(results), name="task-curves")


def _rows_on(id: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Return a task's scores by teacher, with the heuristic that has the task's knowledge."""
    own = scores[scores["task"] == id]
    own = own[(own["teacher"] != HEURISTIC) | (own["knowledge"] == BY_ID[id].knowledge)]
    absent = [
        name for name in (SEARCH, PLANNER, PPO, DQN, STOCK) if name not in set(own["teacher"])
    ]
    return own.set_index("teacher").reindex([*own["teacher"], *absent])


def _objectives(id: str, own: pd.DataFrame) -> dict[str, str]:
    headings = {RANDOM: RANDOM, HEURISTIC: "heuristic", SEARCH: "with search", PPO: PPO, DQN: DQN}
    cells = {heading: number(own["objective"][name], ".3f") for name, heading in headings.items()}
    knows = BY_ID[id].knowledge + ("" if BY_ID[id].needs_feedback else " †")
    return {"task": Code(short_name(id)), "knows": knows} | cells


def _leads(id: str, own: pd.DataFrame) -> dict[str, str]:
    headings = {PPO: PPO, DQN: DQN, STOCK: "stock network", SEARCH: "with search", PLANNER: PLANNER}
    cells = {heading: interval(own.loc[name], "lead") for name, heading in headings.items()}
    return {"task": Code(short_name(id))} | cells


def _never_reviewed(id: str, own: pd.DataFrame) -> dict[str, str]:
    headings = {RANDOM: RANDOM, HEURISTIC: "heuristic", PPO: PPO, DQN: DQN}
    shares = own["never_reviewed"]
    cells = {heading: number(shares[name], ".0%") for name, heading in headings.items()}
    return {"task": Code(short_name(id))} | cells


def _leads_chart(by_task: dict[str, pd.DataFrame]) -> Chart:
    """Draw the leads over each task's heuristic, with their intervals."""

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        places = np.arange(len(by_task))
        for shift, (teacher, like) in zip((-0.22, 0, 0.22), _PICTURED.items(), strict=True):
            rows = pd.DataFrame([own.loc[teacher] for own in by_task.values()])
            style = line_style(like)
            style.update(linestyle="", label=teacher)
            axes.errorbar(places + shift, rows["lead"], rows["lead_ci"], **style)
        axes.axhline(0, color=GREY, linewidth=0.7)
        axes.set_xticks(places, map(short_name, by_task), fontsize="small", rotation=15)
        axes.set_ylabel("lead over the best rule")
        figure.legend(loc="outside upper center", ncols=len(_PICTURED))

    caption = "Bars are 95% intervals over the seeds and the test students."
    return Chart("task-leads", "Leads over the heuristic", caption, draw, (8.0, 3.2))
