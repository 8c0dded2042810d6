"""`train`: what to train, on what, and where. The learning itself is in the agents package."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.scenarios.tasks import BY_ID, TASKS, task_id
from teachenv.simulation.actions import KINDS, make_actions
from teachenv.simulation.layout import KNOWLEDGE_LEVELS
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike, owned, require_unused
from teachenv.support.workers import Processes, Workers, open_workers

ALGORITHMS = ("ppo", "dqn")
NETWORKS = ("shared", "mlp")
DEFAULT_STEPS = {"ppo": 2_000_000, "dqn": 400_000}
#: A stored teacher names its network and never a path to code, so users' classes are met first.
_OWN = "own:"
_met: dict[str, type] = {}


def network_name(network: Any) -> Any:
    if not isinstance(network, type):
        return network
    if not hasattr(network, "state_dict"):
        raise InputError(f"The network {network.__name__} must be a subclass of torch.nn.Module.")
    _met[_OWN + network.__name__] = network
    return _OWN + network.__name__


def network_class(name: str, folder: Path, given: type | None = None) -> type | None:
    """None for a network of ours."""
    if name.startswith(_OWN) and not (given or name in _met):
        own = name.removeprefix(_OWN)
        raise InputError(
            f"{folder} holds the weights of your own network, but not its code. Give the class: "
            f"--network FILE.py:{own}, or network={own} to train or as_teacher."
        )
    return (given or _met[name]) if name.startswith(_OWN) else None


@dataclass(frozen=True)
class TrainingSettings:
    """All that decides the weights, besides the scenario."""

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
    hyper: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of("algorithm", self.algo, ALGORITHMS)
        one_of("kind of action", self.actions, KINDS)
        one_of("knowledge level", self.knowledge, KNOWLEDGE_LEVELS)
        if not str(self.network).startswith(_OWN):
            one_of("network", self.network, [*NETWORKS, "your own torch.nn.Module class"])
        if self.algo == "dqn" and self.actions == "priority":
            raise InputError("DQN needs discrete actions. Use skill, subset or item actions.")
        object.__setattr__(self, "steps", self.steps or DEFAULT_STEPS[self.algo])

    def scenarios(self, scenario: Scenario) -> list[Scenario]:
        scenarios = [scenario, *(scenario.replace(**changes) for changes in self.mix)]
        for each in scenarios:
            make_actions(self.actions, each)  # Refuses what is too large, before any work.
        return scenarios


def train(
    out: PathLike,
    scenario: ScenarioLike | None = None,
    *,
    task: str | None = None,
    algo: str | None = None,
    actions: str | None = None,
    knowledge: str | None = None,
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
        network=network,
        steps=steps,
        mix=mix,
        hyper=hyper,
        validation_runs=validation_runs,
    )
    if task is not None or (isinstance(scenario, str) and scenario in TASKS):
        if task is not None and scenario is not None:
            raise InputError("A task has its own scenario. Give only one of the two.")
        scenario, asked = _on_task(task_id(task or scenario), asked)
    loaded = None if scenario is None else Scenario.load(scenario)
    plan = load_plugin("agents", "plan")
    with ExitStack() as whole, ExitStack() as each_seed:
        whole.enter_context(owned(folder))
        if not resume:
            require_unused(folder, "Choose another folder, or continue it with --resume")
        members = _folder_of_each_seed(folder, seed)
        for member in members:
            each_seed.enter_context(owned(member))
        workers = each_seed.enter_context(open_workers(jobs, cluster))
        trainings = plan(members, loaded, asked, device, workers.is_local)
        whole.close()  # Other commands may train other seeds beside these.
        run_trainings(trainings, workers, progress)
    return folder


def _on_task(id: str, asked: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """DQN gets the share of PPO's steps that it gets by default."""
    task = BY_ID[id]
    algo = one_of("algorithm", asked.get("algo", "ppo"), ALGORITHMS)
    steps = task.steps * DEFAULT_STEPS[algo] // DEFAULT_STEPS["ppo"]
    defaults = {"actions": task.actions, "knowledge": task.knowledge, "steps": steps}
    defaults["validation_runs"] = min(task.runs // 2, 200)
    if task.smaller and asked.get("network", "shared") == "shared":
        defaults |= {"mix": task.smaller, "validation_runs": 60}
    shared = {
        key: value for key, value in task.hyper.items() if algo == "ppo" or key == "round_steps"
    }
    return task.scenario, defaults | asked | {"hyper": shared | asked.get("hyper", {})}


def checked_settings(**asked: Any) -> dict[str, Any]:
    """Those of `train`'s settings that were given, as plain data."""
    checks: dict[str, Callable[[Any], Any]] = {
        "steps": lambda steps: whole_number("steps", steps, 1, 10**11),
        "validation_runs": lambda runs: whole_number("validation_runs", runs, 1, 10**6),
        "mix": lambda mix: [dict(changes) for changes in mix],
        "hyper": dict,
        "network": network_name,
    }
    return {
        name: checks[name](value) if name in checks else value
        for name, value in asked.items()
        if value is not None
    }


def run_trainings(trainings: list[Any], workers: Workers, progress: bool) -> None:
    """Finish each of the trainings that the agents package planned."""
    if workers.is_local:
        workers = Processes(max(1, min(workers.width, len(trainings))))
        bar = workers.width == 1
        list(workers.run(partial(training.run, progress, bar) for training in trainings))
        return
    while trainings := [training for training in trainings if not training.is_finished]:
        returned = workers.run(training.remote_job() for training in trainings)
        for training, files in zip(trainings, returned, strict=True):
            training.adopt(files, progress)


def _folder_of_each_seed(folder: Path, seed: int | Sequence[int] | None) -> dict[Path, int | None]:
    started = {path.name.removeprefix("seed-"): path for path in folder.glob("seed-*/")}
    if seed is None:
        found = {path: int(name) for name, path in sorted(started.items()) if name.isdecimal()}
        return {**found} or {folder: None}
    seeds = [
        whole_number("seed", each, 0, MAX_SEED)
        for each in (seed if isinstance(seed, Sequence) else [seed])
    ]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"Cannot train the seeds {seeds}. Give one or more, each once.")
    if len(seeds) == 1 and not started:
        return {folder: seeds[0]}
    if not started:
        require_unused(folder, "Several seeds need a folder of their own")
    return {folder / f"seed-{each}": each for each in seeds}
