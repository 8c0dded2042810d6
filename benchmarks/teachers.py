"""Measure what teachers cost to run and to train on one core, and how fast a command starts."""

import time
from unittest.mock import patch

from common import command_seconds, keep_to_one_core, print_markdown

import teachenv
from teachenv.training import TrainingSettings
from teachenv_agents.hyperparameters import PpoHyperparameters
from teachenv_agents.ppo import PpoTrainer
from teachenv_agents.tensors import one_thread
from teachenv_agents.vec_env import TrainingEnv

#: How many students each teacher is timed on.
STUDENTS = {"random": 50_000, "greedy-multi": 50_000, "ppo": 5000, "planner": 100}
ROUNDS = 40


def teachers() -> None:
    """Print how many students a second each teacher takes through the standard course."""
    rows = []
    for teacher, students in STUDENTS.items():
        teachenv.evaluate(teacher, runs=1, students=1)  # Compiles.
        start = time.perf_counter()
        teachenv.evaluate(teacher, runs=students // 100, students=100)
        rate = students / (time.perf_counter() - start)
        rows.append({"teacher": teacher, "students per second": f"{rate:,.0f}"})
    print_markdown("Evaluating one teacher", rows)


def training() -> None:
    """Print PPO's steps per second, and the share of its time that the simulator takes.

    The simulator's time is that in step_wait, which also resets and builds observations.
    """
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
    """Print how long a few commands take that do almost no work."""
    tiny = "evaluate --runs 2 --students 1 --teachers "
    heuristic = tiny + "greedy-multi"
    times = {
        "teachenv --help": command_seconds("--help"),
        "evaluating one heuristic on two students": command_seconds(heuristic),
        "the same, compiling": command_seconds(heuristic, NUMBA_CACHE_DIR="cache"),
        "the same with ppo, which imports torch": command_seconds(tiny + "ppo"),
    }
    rows = [{"command": name, "time": f"{seconds:.1f} s"} for name, seconds in times.items()]
    print_markdown("Start-up", rows)


if __name__ == "__main__":
    keep_to_one_core()
    teachers()
    training()
    start_up()
