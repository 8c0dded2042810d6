"""What teachers cost to run and to train, on one core, and how long a command takes to start."""

import os
import subprocess
import sys
import tempfile
import time
from unittest.mock import patch

from common import keep_to_one_core, print_markdown

import teachenv
from teachenv.training import TrainingSettings
from teachenv_agents.hyperparameters import PpoHyperparameters
from teachenv_agents.ppo import PpoTrainer
from teachenv_agents.tensors import one_thread
from teachenv_agents.vec_env import TrainingEnv

STUDENTS = {"random": 50_000, "greedy-multi": 50_000, "ppo": 5000, "planner": 100}
ROUNDS = 40


def teachers() -> None:
    rows = []
    for teacher, students in STUDENTS.items():
        teachenv.evaluate(teacher, runs=1, students=1)
        start = time.perf_counter()
        teachenv.evaluate(teacher, runs=students // 100, students=100)
        rate = students / (time.perf_counter() - start)
        rows.append({"teacher": teacher, "students per second": f"{rate:,.0f}"})
    print_markdown("Evaluating one teacher", rows)


def training() -> None:
    """The simulator's time is that in step_wait, which also resets and builds observations."""
    step = TrainingEnv.step_wait
    simulating = []

    def timed_step(env: TrainingEnv) -> object:
        start = time.perf_counter()
        outcome = step(env)
        simulating.append(time.perf_counter() - start)
        return outcome

    with one_thread():
        trainer = PpoTrainer(TrainingSettings(), PpoHyperparameters(), [teachenv.Scenario()], "cpu")
        trainer.train_round()
        before = trainer.steps_done
        start = time.perf_counter()
        with patch.object(TrainingEnv, "step_wait", timed_step):
            for _ in range(ROUNDS):
                trainer.train_round()
    seconds = time.perf_counter() - start
    rate = (trainer.steps_done - before) / seconds
    share = sum(simulating) / seconds
    print(f"\nPPO: {rate:,.0f} steps per second, {share:.1%} of the time in the simulator")


def start_up() -> None:
    def seconds(arguments: str, **environment: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "teachenv", *arguments.split()]
            start = time.perf_counter()
            subprocess.run(
                command, check=True, capture_output=True, cwd=folder, env=os.environ | environment
            )
            return f"{time.perf_counter() - start:.1f} s"

    tiny = "evaluate --runs 2 --students 1 --teachers "
    times = {
        "teachenv --help": seconds("--help"),
        "evaluating one heuristic on two students": seconds(tiny + "greedy-multi"),
        "the same, compiling": seconds(tiny + "greedy-multi", NUMBA_CACHE_DIR="cache"),
        "the same with ppo, which imports torch": seconds(tiny + "ppo"),
    }
    print_markdown("Start-up", [{"command": name, "time": time} for name, time in times.items()])


if __name__ == "__main__":
    keep_to_one_core()
    teachers()
    training()
    start_up()
