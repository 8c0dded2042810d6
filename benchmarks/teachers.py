"""Measure what teachers cost to run and to train on one core, and how fast a command starts."""

import time
from unittest.mock import patch

import numpy as np
from common import command_seconds, keep_to_one_core, print_markdown
from publish import SEARCHED

import teachenv
from teachenv.scenarios.tasks import BY_ID, task_id
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.teachers.loop import choose, first_view
from teachenv.teachers.specs import ready_teacher
from teachenv.training import TrainingSettings, task_defaults
from teachenv_agents.hyperparameters import hyperparameters_for
from teachenv_agents.ppo import PpoTrainer
from teachenv_agents.tensors import one_thread
from teachenv_agents.vec_env import TrainingEnv

#: How many students each teacher is timed on.
STUDENTS = {"random": 50_000, "greedy-multi": 50_000, "ppo": 5000, "planner": 100}
#: How many students are in the batch on which a task's decisions are timed.
BATCHES = {
    "Standard": 256,
    "Atypical": 256,
    "Flashcards": 256,
    "Timing": 256,
    "Diagnosis": 256,
    "Pacing": 256,
    "LargeCourse": 32,
    "UnknownStudent": 256,
    "Session": 256,
    "Term": 8,
}
ROUNDS = 20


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


def decisions() -> None:
    """Print the CPU time of one decision of the rule, its search and the shipped teacher."""
    rows = []
    for name, students in BATCHES.items():
        task = BY_ID[task_id(name)]
        scenario = teachenv.Scenario.load(task.scenario)
        rule = task.heuristics[task.knowledge]
        specs = {"heuristic": rule, "with search": f"{rule},search=true", "shipped": task.teacher}
        if name not in SEARCHED:
            del specs["with search"]
        row = {"task": name} | dict.fromkeys(("heuristic", "with search", "shipped"), "")
        for label, spec in specs.items():
            seconds_per_decision(spec, scenario, 1)  # Compiles.
            batched, alone = (seconds_per_decision(spec, scenario, size) for size in (students, 1))
            row[label] = f"{1e6 * batched:,.0f} µs; alone {1e3 * alone:.2f} ms"
        rows.append(row)
    print_markdown("One decision, in a batch and for one student alone", rows)


def seconds_per_decision(spec: str, scenario: teachenv.Scenario, students: int) -> float:
    """Return the teacher's own CPU time over a whole course, for each student and step."""
    teacher, actions = ready_teacher(spec, scenario)
    simulation = Simulation(Cohort(scenario, np.arange(students, dtype=np.uint64)), actions)
    view = first_view(teacher, simulation, actions)
    seconds = 0.0
    while not simulation.history.done:
        start = time.process_time()
        choice = choose(teacher, view, actions)
        seconds += time.process_time() - start
        simulation.step(choice)
    return seconds / (students * scenario.steps)


def training() -> None:
    """Print PPO's steps in a second of CPU time on two tasks, and the simulator's share of it."""
    act = TrainingEnv.act
    simulating = []

    def timed_act(env: TrainingEnv, actions: object) -> object:
        start = time.process_time()
        outcome = act(env, actions)
        simulating.append(time.process_time() - start)
        return outcome

    rows = []
    for task in ("Standard", "Diagnosis"):
        with one_thread():
            trainer = trainer_on(task)
            trainer.train_round()
            before = trainer.steps_done
            simulating.clear()
            start = time.process_time()
            with patch.object(TrainingEnv, "act", timed_act):
                for _ in range(ROUNDS):
                    trainer.train_round()
        seconds = time.process_time() - start
        rows.append(
            {
                "task": task,
                "steps per second": f"{(trainer.steps_done - before) / seconds:,.0f}",
                "in the simulator": f"{sum(simulating) / seconds:.0%}",
            }
        )
    print_markdown("Training PPO", rows)


def trainer_on(name: str) -> PpoTrainer:
    """Return the trainer that `train --task` would use."""
    id = task_id(name)
    settings = TrainingSettings(**task_defaults(id, {}))
    scenario = teachenv.Scenario.load(BY_ID[id].scenario)
    return PpoTrainer(settings, hyperparameters_for(settings), [scenario], "cpu")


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
    decisions()
    training()
    start_up()
