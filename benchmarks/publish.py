"""Score reference teachers on the benchmark, and store their runs in the package.

    python benchmarks/publish.py --teachers PPO DQN --tasks Timing Pacing

Trained teachers are read from the folders that train_references.py fills. Without one, PPO is the
shipped teacher. Afterwards, `teachenv reproduce tasks --update .` writes the manual's tables.
"""

import argparse
import time
from pathlib import Path
from typing import Any

from teachenv.evaluation import published
from teachenv.evaluation.arms import make_arms
from teachenv.evaluation.benchmark import enter, score_entrants
from teachenv.evaluation.benchmark_results import HEURISTIC, RANDOM
from teachenv.evaluation.benchmark_runs import tested_scenario
from teachenv.reproduction.tasks import DQN, PLANNER, PPO, SEARCH, STOCK
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name, task_id
from teachenv.scenarios.tuned import OTHER_RULES
from teachenv.support.workers import open_workers
from teachenv_agents.folders import TeacherRecord
from teachenv_agents.shipped import seed_folders

#: The folder of each trained teacher.
FOLDERS = {PPO: "ppo", DQN: "dqn", STOCK: "mlp"}
#: The tasks on which the rule searches.
SEARCHED = ("Timing", "Diagnosis", "Pacing", "LargeCourse")
#: The planner is slow, so it meets only so many of the first test students.
PLANNER_RUNS = {
    "Standard": 400,
    "Atypical": 400,
    "Flashcards": 40,
    "Timing": 400,
    "Diagnosis": 400,
    "Pacing": 1000,
    "LargeCourse": 40,
    "UnknownStudent": 40,
}


def teachers_of(label: str, id: str, trained: Path) -> Any:
    """Return the teacher or the seeds behind a label on a task, or None if it takes no part."""
    name = short_name(id)
    if label in FOLDERS:
        records = sorted((trained / FOLDERS[label] / name).glob("seed-*/teacher.json"))
        seeds = [each.parent for each in records if TeacherRecord.read(each.parent).outcome]
        if not seeds and label == PPO:
            return seed_folders(BY_ID[id].teacher)
        return seeds
    if label == SEARCH and name in SEARCHED:
        task = BY_ID[id]
        return f"{task.heuristics[task.knowledge]},search=true"
    if label == PLANNER and name in PLANNER_RUNS:
        return PLANNER
    return RANDOM if label == RANDOM else OTHER_RULES.get(name, {}).get(label)


def renew(label: str, id: str, options: argparse.Namespace) -> None:
    """Score one teacher on one task, store its runs, and say what that took."""
    if label == HEURISTIC:
        arms = make_arms(BY_ID[id].heuristics, tested_scenario(id))
        entries = [{id: {label: [arm]}} for arm in arms]
    elif teachers := teachers_of(label, id, options.trained):
        entries = [enter({label: {id: teachers}}, [id], may_leave_out=False)[0]]
    else:
        return
    most_runs = PLANNER_RUNS[short_name(id)] if label == PLANNER else options.runs
    for entered in entries:
        started = time.process_time()
        with open_workers(options.jobs, None) as workers:
            runs, curves = score_entrants(entered, workers, progress=False, most_runs=most_runs)
        published.publish(runs, curves)
        took = f"{time.process_time() - started:.0f} CPU s here"
        print(f"{short_name(id)}, {label}: {runs['objective'].mean():.4f}, {took}", flush=True)


if __name__ == "__main__":
    rules = dict.fromkeys(label for rules in OTHER_RULES.values() for label in rules)
    usual = [RANDOM, HEURISTIC, *rules, SEARCH, PLANNER, *FOLDERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teachers", nargs="+", default=usual, choices=usual)
    parser.add_argument("--tasks", nargs="+", default=TASKS, type=task_id)
    parser.add_argument("--trained", default=Path("runs", "tasks"), type=Path)
    parser.add_argument("--runs", type=int, help="meet only so many of the first test students")
    parser.add_argument("--jobs", default=1, type=int)
    options = parser.parse_args()
    for id in options.tasks:
        for label in options.teachers:
            renew(label, id, options)
