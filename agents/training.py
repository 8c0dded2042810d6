"""One training, from its folder's state to a finished teacher: rounds, validation, checkpoints."""

import json
import sys
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from teachenv import InputError, Scenario
from teachenv.envs.episodes import Episodes
from teachenv.scenarios.files import FILE_NAME, format_settings
from teachenv.support.storage import check_version, require_unused, versions, write_atomically
from teachenv.support.tables import write_csv
from teachenv.support.terminal import printable, progress_bar
from teachenv.training import TrainingSettings

from . import folders
from .dqn import DqnLearner
from .folders import TeacherRecord
from .learner import Learner, under
from .networks import requirements
from .ppo import PpoLearner
from .recipes import DqnRecipe, PpoRecipe, recipe_for
from .teacher import NetworkTeacher, one_thread
from .tensors import read_tensors, write_tensors
from .validation import Validation

VALIDATIONS = 20
CHECKPOINT_SECONDS = 60


def plan(
    seeds: dict[Path, int | None], scenario: Scenario | None, asked: dict[str, Any], device: str
) -> list["Training"]:
    """Check everything, then mark each folder as started. What is stored fills in the rest."""
    _check_device(device)
    started = {
        folder: TeacherRecord.read(folder)
        for folder in seeds
        if (folder / folders.RECORD_FILE).exists()
    }
    for folder, record in started.items():
        stored = asdict(record.settings)
        own = asked | ({} if seeds[folder] is None else {"seed": seeds[folder]})
        differing = [f"{key} {stored[key]!r}" for key, value in own.items() if stored[key] != value]
        if scenario not in (None, Scenario.load(folder)):
            differing.append("another scenario")
        if differing:
            raise InputError(
                f"{folder} was started with {' and '.join(differing)}. Resume it without "
                "changing that, or train into another folder."
            )
        scenario, asked = Scenario.load(folder), {k: v for k, v in stored.items() if k != "seed"}
    scenario = scenario or Scenario()
    if scenario.is_deck:
        asked = {"actions": "skill"} | asked
    new = {
        folder: _new_record(folder, scenario, TrainingSettings(**asked, seed=seed or 0))
        for folder, seed in seeds.items()
        if folder not in started
    }
    for folder, record in new.items():
        write_atomically(folder / FILE_NAME, format_settings(scenario.settings))
        record.write(folder)
    return [Training(folder, scenario, (started | new)[folder], device) for folder in seeds]


def _new_record(folder: Path, scenario: Scenario, settings: TrainingSettings) -> TeacherRecord:
    # A kill between the first two writes leaves only this scenario and a hidden partial file.
    if [path.name for path in folder.glob("[!.]*")] not in ([], [FILE_NAME]) or (
        (folder / FILE_NAME).exists() and Scenario.load(folder) != scenario
    ):
        require_unused(folder, "It has no training to resume, so choose another folder")
    needs = [
        requirements(
            settings.network, Episodes(each, settings.actions, settings.knowledge, "dense").observer
        )
        for each in settings.scenarios(scenario)
    ]
    if any(each != needs[0] for each in needs):
        raise InputError(
            "One network cannot take every scenario of this mixture. Use the shared network, "
            "and the same student model and windows throughout, or history knowledge."
        )
    return TeacherRecord(settings, recipe_for(settings).model_dump(), needs[0], versions())


def _check_device(device: str) -> None:
    try:
        torch.ones(1, device=device).item()
    except Exception:  # Each backend raises its own kind.
        raise InputError(f"torch cannot use the device {device!r} here. Try cpu.") from None


@dataclass
class Training:
    folder: Path
    scenario: Scenario
    record: TeacherRecord
    device: str

    def run(self, progress: bool, bar: bool) -> None:
        self._is_verbose = progress
        if self.record.outcome is not None:
            self._say("already finished")
            return
        with one_thread():
            self._run(progress and bar)

    def _run(self, bar: bool) -> None:
        settings = self.record.settings
        scenarios = settings.scenarios(self.scenario)
        self._curve: list[dict[str, float]] = []
        self._best: dict[str, Tensor] = {}
        self._cpu_origin = time.process_time()
        learner = self._make_learner(scenarios)
        self._restore(learner)
        validation = Validation(scenarios, settings.validation_runs, settings.seed)
        interval = -(-learner.rounds // VALIDATIONS)
        saved_at = time.monotonic()
        with (
            SummaryWriter(
                self.folder / folders.TENSORBOARD_FOLDER, purge_step=learner.steps_done + 1
            ) as board,
            progress_bar(str(self.folder), learner.rounds, bar, learner.rounds_done) as advance,
        ):
            while learner.rounds_done < learner.rounds:
                statistics = learner.train_round()
                is_due = learner.rounds_done % interval == 0 or learner.progress == 1
                if is_due:
                    self._validate(learner, validation, statistics, board)
                if is_due or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    self._save(learner)
                    saved_at = time.monotonic()
                advance(1)
        self._finish(learner)

    def _make_learner(self, scenarios: list[Scenario]) -> Learner:
        settings, recipe = self.record.settings, self.record.recipe
        if settings.algo == "ppo":
            return PpoLearner(settings, PpoRecipe.take(recipe), scenarios, self.device)
        return DqnLearner(settings, DqnRecipe.take(recipe), scenarios, self.device)

    def _validate(
        self, learner: Learner, validation: Validation, statistics: dict[str, float], board: Any
    ) -> None:
        weights = {name: value.clone() for name, value in learner.network.state_dict().items()}
        measured = validation.measure(NetworkTeacher(str(self.folder), self.record, weights))
        if all(measured["lead"] > row["lead"] for row in self._curve):
            self._best = weights
        row = measured | statistics
        self._curve.append({"steps": learner.steps_done, "cpu_seconds": self._cpu_seconds} | row)
        for name, value in row.items():
            section = "validation" if name in measured else "train"
            board.add_scalar(f"{section}/{name}", value, learner.steps_done)
        board.flush()
        self._say(
            f"{learner.steps_done:>10,} steps, {self.scenario.objective} "
            f"{measured['objective']:.4f}, {measured['lead']:+.4f} against {validation.rival}"
        )

    def _save(self, learner: Learner) -> None:
        """The checkpoint is one file and comes first. The others can be made again from it."""
        notes = {
            "format_version": folders.FORMAT_VERSION,
            "cpu_seconds": self._cpu_seconds,
            "curve": self._curve,
        }
        best = {f"best.{name}": value for name, value in self._best.items()}
        write_tensors(
            self.folder / folders.CHECKPOINT_FILE, learner.state() | best, json.dumps(notes)
        )
        self._publish()

    def _publish(self) -> None:
        if self._best:
            write_tensors(self.folder / folders.WEIGHTS_FILE, self._best)
            write_csv(self.folder / folders.CURVES_FILE, pd.DataFrame(self._curve))

    def _restore(self, learner: Learner) -> None:
        path = self.folder / folders.CHECKPOINT_FILE
        if not path.exists():
            return
        state, text = read_tensors(path)
        try:
            notes = json.loads(text)
            check_version(path, notes["format_version"], folders.FORMAT_VERSION)
            learner.restore(state)
        except (KeyError, RuntimeError, json.JSONDecodeError):
            raise InputError(
                f"{path} does not belong to this training. Restore it, or delete it to start over."
            ) from None
        self._curve, self._best = notes["curve"], under("best", state)
        self._cpu_origin -= notes["cpu_seconds"]
        self._say(f"resuming at {learner.steps_done:,} steps")

    def _finish(self, learner: Learner) -> None:
        self._publish()
        best = max(self._curve, key=lambda row: row["lead"])
        outcome = {
            "steps": learner.steps_done,
            "cpu_seconds": self._cpu_seconds,
            "best_steps": best["steps"],
            "validation_lead": best["lead"],
        }
        replace(self.record, outcome=outcome).write(self.folder)
        (self.folder / folders.CHECKPOINT_FILE).unlink()
        self._say(f"kept the weights of step {best['steps']:,}")

    @property
    def _cpu_seconds(self) -> float:
        return round(time.process_time() - self._cpu_origin, 1)

    def _say(self, text: str) -> None:
        if self._is_verbose:
            print(f"{printable(self.folder)}: {text}", file=sys.stderr)
