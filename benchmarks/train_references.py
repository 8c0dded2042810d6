"""Train the benchmark's reference teachers, each for about its task's CPU time.

It goes on from whatever is in its folder, so run it again for what is missing. Each learner's
folder is one teacher to `teachenv benchmark`.

    python benchmarks/train_references.py --learners ppo --tasks Diagnosis Pacing
    teachenv benchmark --teachers runs/tasks/ppo runs/tasks/dqn runs/tasks/mlp
"""

import argparse
import shutil
from itertools import product
from pathlib import Path

import teachenv
from teachenv.scenarios.recipes import LEARNERS, RECIPES
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv_agents import shipped
from teachenv_agents.folders import TENSORBOARD_FOLDER, TeacherRecord


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--tasks", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--seeds", type=int, default=5, help="the most seeds of any learner")
    parser.add_argument("--out", type=Path, default=Path("runs", "tasks"))
    parser.add_argument("--ship", action="store_true", help="copy PPO's seeds into the package")
    options = parser.parse_args()
    for name, task in product(options.learners, options.tasks):
        learner = LEARNERS[name]
        for seed in range(min(learner.seeds, options.seeds)):
            folder = options.out / name / task / f"seed-{seed}"
            teachenv.train(
                folder,
                task=task,
                algo=learner.algo,
                network=learner.network,
                seed=seed,
                resume=True,
            )
            outcome = TeacherRecord.read(folder).outcome
            print(
                f"{folder}: {outcome['steps']:,} steps in {outcome['cpu_seconds']} s of "
                f"{RECIPES[task].cpu_seconds}, validation lead {outcome['validation_lead']:+.4f}",
                flush=True,
            )
            if options.ship and name == "ppo":
                ship(folder, task, seed)


def ship(folder: Path, task: str, seed: int) -> None:
    """Copy a training to its place among the shipped teachers, and overwrite none."""
    name = BY_ID[task_id(task)].teacher
    place = shipped.OTHER_SEEDS / name / folder.name if seed else shipped.FOLDER / name
    if not place.exists():
        shutil.copytree(folder, place, ignore=shutil.ignore_patterns(TENSORBOARD_FOLDER))


if __name__ == "__main__":
    main()
