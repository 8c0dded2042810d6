"""`train` decides what to train, on what, and where. The agents package does the learning."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from teachenv.scenarios.recipes import RECIPES, TUNED
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.scenarios.tasks import BY_ID, TASKS, short_name, task_id
from teachenv.scenarios.term import late_skill_warnings
from teachenv.simulation.actions import KINDS, make_actions
from teachenv.simulation.layout import KNOWLEDGE_LEVELS
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike, owned, require_unused
from teachenv.support.workers import Processes, Workers, open_workers

ALGORITHMS = ("ppo", "dqn")
NETWORKS = ("shared", "mlp")
OBSERVATIONS = ("flat", "outlook")
REWARDS = ("dense", "believed")
DEFAULT_STEPS = {"ppo": 2_000_000, "dqn": 400_000}
#: On a task without its recipe, validation has half the test's runs, up to this many.
_MOST_TASK_VALIDATION_RUNS = 200
#: It has fewer if the task is so large that training mostly takes place on smaller courses.
_LARGE_TASK_VALIDATION_RUNS = 60
#: A user's network is stored under this prefix and the name of its class.
_OWN = "own:"
#: The classes that this process has been given as networks. A stored teacher holds only such a
#: name and never a path to code, so a user's class must be given before its teacher loads.
_registered: dict[str, type] = {}


def network_name(network: Any) -> Any:
    """Return the name under which a network is stored, and register a user's class by it."""
    if not isinstance(network, type):
        return network
    if not hasattr(network, "state_dict"):
        raise InputError(f"The network {network.__name__} must be a subclass of torch.nn.Module.")
    name = _OWN + network.__name__
    _registered[name] = network
    return name


def network_class(name: str, folder: Path, given: type | None = None) -> type | None:
    """Return the user's class behind a stored network's `name`, or None for a network of ours.

    A class that is `given` comes before a registered one. `folder` is for the error message.
    """
    if not name.startswith(_OWN):
        return None
    found = given or _registered.get(name)
    if found is None:
        class_name = name.removeprefix(_OWN)
        raise InputError(
            f"{folder} holds the weights of your own network, but not its code. Give the class: "
            f"--network FILE.py:{class_name}, or network={class_name} to train or as_teacher."
        )
    return found


@dataclass(frozen=True)
class TrainingSettings:
    """These settings and the scenario decide the trained weights. `train` explains each."""

    algo: str = "ppo"
    actions: str = "subset"
    knowledge: str = "full"
    network: str = "shared"
    steps: int = 0  # 0 stands for the algorithm's default
    seed: int = 0
    validation_runs: int = 2000
    #: Changes to the scenario. Training visits the scenario and each changed one in turn.
    mix: list[dict[str, Any]] = field(default_factory=list)
    #: Changes to the algorithm's hyperparameters.
    hyper: dict[str, bool | float] = field(default_factory=dict)
    #: Whether to visit only the changed scenarios, as on a task that is too large to be cheap.
    mix_only: bool = False
    observations: str = "flat"
    reward: str = ""  # The empty text stands for the default of that knowledge and observations.

    def __post_init__(self) -> None:
        one_of("algorithm", self.algo, ALGORITHMS)
        one_of("kind of action", self.actions, KINDS)
        one_of("knowledge level", self.knowledge, KNOWLEDGE_LEVELS)
        one_of("form of observation for train", self.observations, OBSERVATIONS)
        if not self.reward:
            is_believed = self.knowledge == "history" and self.observations == "outlook"
            object.__setattr__(self, "reward", "believed" if is_believed else "dense")
        one_of("reward for train", self.reward, REWARDS)
        if not str(self.network).startswith(_OWN):
            one_of("network", self.network, [*NETWORKS, "your own torch.nn.Module class"])
        if self.algo == "dqn" and self.actions == "priority":
            raise InputError("DQN needs discrete actions. Use skill, subset or item actions.")
        object.__setattr__(self, "steps", self.steps or DEFAULT_STEPS[self.algo])

    def scenarios(self, scenario: Scenario) -> list[Scenario]:
        """Return the scenarios of the mixture: `scenario` itself, and each changed one."""
        scenarios = [scenario, *(scenario.replace(**changes) for changes in self.mix)]
        for member in scenarios:
            make_actions(self.actions, member)  # Refuses what is too large, before any work.
        return scenarios[1:] if self.mix_only else scenarios


def train(
    out: PathLike,
    scenario: ScenarioLike | None = None,
    *,
    task: str | None = None,
    algo: str | None = None,
    actions: str | None = None,
    knowledge: str | None = None,
    observations: str | None = None,
    reward: str | None = None,
    network: str | type | None = None,
    steps: int | None = None,
    seed: int | Sequence[int] | None = None,
    mix: Sequence[Mapping[str, Any]] | None = None,
    hyper: Mapping[str, float] | None = None,
    validation_runs: int | None = None,
    resume: bool = False,
    device: str = "cpu",
    jobs: int = 1,
    cluster: Any = None,
    progress: bool = False,
) -> Path:
    """Train a teacher. None takes the default or, with `resume`, the interrupted training's value.

    Args:
        out, resume: the folder, which `evaluate` then accepts, and whether to continue in it.
        scenario, mix: what to train on, and a list of changes that give further scenarios.
        task: in place of a scenario, one of the benchmark's. It brings its own defaults.
        algo, hyper: "ppo" or "dqn", and changes to its hyperparameters.
        actions, knowledge: as for the environments.
        observations, reward: "flat" or "outlook", and "dense" or "believed".
        network, device: "shared", "mlp" or your own torch module's class, and where torch runs it.
        steps, validation_runs: the reviews to train on, and the curricula that pick the checkpoint.
        seed: one, or several, which go to `out/seed-N`.
        jobs, cluster, progress: as for `evaluate`. A job trains one seed.
    """
    folder = Path(out).expanduser()
    asked = checked_settings(
        algo=algo,
        actions=actions,
        knowledge=knowledge,
        observations=observations,
        reward=reward,
        network=network,
        steps=steps,
        mix=mix,
        hyper=hyper,
        validation_runs=validation_runs,
    )
    if task is not None and scenario is not None:
        raise InputError("A task has its own scenario. Give only one of the two.")
    if isinstance(scenario, str) and scenario in TASKS:
        task = scenario
    defaults = {}
    if task is not None:
        scenario = BY_ID[task_id(task)].scenario
        defaults = task_defaults(task_id(task), asked)
    loaded = None if scenario is None else Scenario.load(scenario)
    for warning in late_skill_warnings(loaded.calendar) if loaded else ():
        warnings.warn(warning, stacklevel=2)
    plan = load_plugin("agents", "plan")
    with ExitStack() as while_planning, ExitStack() as while_training:
        while_planning.enter_context(owned(folder))
        if not resume:
            require_unused(folder, "Choose another folder, or continue it with --resume")
        seed_in_folder = _seed_in_each_folder(folder, seed)
        for seed_folder in seed_in_folder:
            while_training.enter_context(owned(seed_folder))
        workers = while_training.enter_context(open_workers(jobs, cluster))
        trainings = plan(seed_in_folder, loaded, asked, device, workers.is_local, defaults)
        while_planning.close()  # Other commands may train other seeds beside these.
        run_trainings(trainings, workers, progress)
    return folder


def task_defaults(id: str, asked: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of a new training on a task, for those that are not `asked` for.

    The task's recipe holds only for its own observations, on which it was tuned.
    """
    task = BY_ID[id]
    recipe = RECIPES[short_name(id)]
    algo = one_of("algorithm", asked.get("algo", "ppo"), ALGORITHMS)
    network = asked.get("network", "shared")
    learner = "mlp" if algo == "ppo" and network != "shared" else algo
    defaults: dict[str, Any] = {
        "actions": task.actions,
        "knowledge": task.knowledge,
        "observations": recipe.observations,
        "steps": recipe.steps[learner],
        "validation_runs": min(task.runs // 2, _MOST_TASK_VALIDATION_RUNS),
    }
    if task.smaller and network == "shared":
        defaults["mix"] = task.smaller
        defaults["validation_runs"] = _LARGE_TASK_VALIDATION_RUNS
    if asked.get("observations", recipe.observations) == recipe.observations:
        tuned = TUNED[learner] if recipe.observations == "outlook" else {}
        defaults["hyper"] = tuned | recipe.hyper.get(learner, {})
        defaults["mix_only"] = "mix" in defaults and "mix" not in asked
        defaults["validation_runs"] = recipe.validation_runs
    return defaults


def checked_settings(**asked: Any) -> dict[str, Any]:
    """Check those of `train`'s settings that are not None, and return them as plain data."""
    checks: dict[str, Callable[[Any], Any]] = {
        "steps": lambda steps: whole_number("steps", steps, 1, 10**11),
        "validation_runs": lambda runs: whole_number("validation_runs", runs, 1, 10**6),
        "mix": lambda mix: [dict(changes) for changes in mix],
        "hyper": dict,
        "network": network_name,
    }
    if isinstance(asked.get("network"), type):
        asked["observations"] = _observations_of(asked["network"], asked.get("observations"))
    return {
        name: checks[name](value) if name in checks else value
        for name, value in asked.items()
        if value is not None
    }


def _observations_of(network: type, asked: str | None) -> str:
    """Return the observations to train a user's network on, which its class may name."""
    named = getattr(network, "observations", asked or "flat")
    one_of("form of observation for train", named, ("flat", "dict", "outlook", "outlook-dict"))
    observations = "outlook" if named.startswith("outlook") else "flat"
    if asked not in (None, observations):
        raise InputError(f"{network.__name__} takes {named} observations. Do not ask for {asked}.")
    return observations


def run_trainings(trainings: list[Any], workers: Workers, progress: bool) -> None:
    """Finish each of the trainings that the agents package planned."""
    if workers.is_local:
        processes = Processes(max(1, min(workers.width, len(trainings))))
        shows_bar = processes.width == 1
        list(processes.run(partial(training.run, progress, shows_bar) for training in trainings))
        return
    # A cluster trains in stretches, and sends the files back after each.
    while trainings := [training for training in trainings if not training.is_finished]:
        returned = workers.run(training.remote_job() for training in trainings)
        for training, files in zip(trainings, returned, strict=True):
            training.adopt(files, progress)


def _seed_in_each_folder(folder: Path, seed: int | Sequence[int] | None) -> dict[Path, int | None]:
    """Return the folders to train in, each with its seed, or with None if it is left open.

    A single seed trains in `folder` itself, unless that already has subfolders for seeds. With no
    `seed`, every seed that has been started is continued.
    """
    started = {path.name.removeprefix("seed-"): path for path in folder.glob("seed-*/")}
    if seed is None:
        found: dict[Path, int | None] = {
            path: int(name) for name, path in sorted(started.items()) if name.isdecimal()
        }
        return found or {folder: None}
    given = seed if isinstance(seed, Sequence) else [seed]
    seeds = [whole_number("seed", number, 0, MAX_SEED) for number in given]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"Cannot train the seeds {seeds}. Give one or more, each once.")
    if len(seeds) == 1 and not started:
        return {folder: seeds[0]}
    if not started:
        require_unused(folder, "Several seeds need a folder of their own")
    return {folder / f"seed-{number}": number for number in seeds}
