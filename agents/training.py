"""One training, from its folder's state to a finished teacher: rounds, validation, checkpoints."""

import json
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from teachenv import InputError, Scenario
from teachenv.support.storage import check_version
from teachenv.support.tables import write_csv
from teachenv.support.terminal import printable, progress_bar

from . import folders, remote
from .dqn import DqnTrainer
from .folders import TeacherRecord
from .hyperparameters import DqnHyperparameters, PpoHyperparameters
from .ppo import PpoTrainer
from .teacher import NetworkTeacher
from .tensors import one_thread, read_tensors, write_tensors
from .trainer import Trainer, under
from .validation import Validation

VALIDATIONS = 20
CHECKPOINT_SECONDS = 60


def check_device(device: str) -> None:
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
    #: The class of a user's network.
    own: type | None
    _is_verbose: bool = False

    @property
    def is_finished(self) -> bool:
        return TeacherRecord.read(self.folder).outcome is not None

    def run(self, progress: bool, bar: bool, seconds: float = math.inf) -> None:
        """Train to the end, or to a checkpoint after `seconds`."""
        self._is_verbose = progress
        if self.is_finished:
            self._say("already finished")
            return
        check_device(self.device)
        with one_thread():
            self._run(progress and bar, time.monotonic() + seconds)

    def remote_job(self) -> Callable[[], remote.Files]:
        """A job for a cluster, whose result goes to `adopt`."""
        work = partial(self._run_in, seconds=remote.SECONDS)
        return partial(remote.on_a_copy, work, remote.pack(self.folder))

    def adopt(self, files: remote.Files, progress: bool) -> None:
        remote.unpack(files, self.folder)
        self._is_verbose = progress
        self._say("finished" if self.is_finished else "stored a checkpoint")

    def _run_in(self, folder: Path, seconds: float) -> None:
        replace(self, folder=folder).run(progress=False, bar=False, seconds=seconds)

    def _run(self, bar: bool, deadline: float) -> None:
        settings = self.record.settings
        scenarios = settings.scenarios(self.scenario)
        self._curve: list[dict[str, float]] = []
        self._best: dict[str, Tensor] = {}
        self._cpu_origin = time.process_time()
        trainer = self._make_trainer(scenarios)
        self._restore(trainer)
        validation = Validation(scenarios, settings.validation_runs, settings.seed)
        interval = -(-trainer.rounds // VALIDATIONS)
        saved_at = time.monotonic()
        with (
            SummaryWriter(
                self.folder / folders.TENSORBOARD_FOLDER, purge_step=trainer.steps_done + 1
            ) as board,
            progress_bar(str(self.folder), trainer.rounds, bar, trainer.rounds_done) as advance,
        ):
            while trainer.rounds_done < trainer.rounds:
                statistics = trainer.train_round()
                is_due = trainer.rounds_done % interval == 0 or trainer.progress == 1
                if is_due:
                    self._validate(trainer, validation, statistics, board)
                must_stop = time.monotonic() > deadline
                if is_due or must_stop or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    self._save(trainer)
                    saved_at = time.monotonic()
                if must_stop and trainer.progress < 1:
                    return
                advance(1)
        self._finish(trainer)

    def _make_trainer(self, scenarios: list[Scenario]) -> Trainer:
        settings = self.record.settings
        recipe = self.record.recipe
        if settings.algo == "ppo":
            return PpoTrainer(
                settings, PpoHyperparameters.take(recipe), scenarios, self.device, self.own
            )
        return DqnTrainer(
            settings, DqnHyperparameters.take(recipe), scenarios, self.device, self.own
        )

    def _validate(
        self, trainer: Trainer, validation: Validation, statistics: dict[str, float], board: Any
    ) -> None:
        weights = {name: value.clone() for name, value in trainer.network.state_dict().items()}
        measured = validation.measure(
            NetworkTeacher(str(self.folder), self.record, weights, self.own)
        )
        if all(measured["lead"] > row["lead"] for row in self._curve):
            self._best = weights
        row = measured | statistics
        self._curve.append({"steps": trainer.steps_done, "cpu_seconds": self._cpu_seconds} | row)
        for name, value in row.items():
            section = "validation" if name in measured else "train"
            board.add_scalar(f"{section}/{name}", value, trainer.steps_done)
        board.flush()
        self._say(
            f"{trainer.steps_done:>10,} steps, {self.scenario.objective} "
            f"{measured['objective']:.4f}, {measured['lead']:+.4f} against {validation.rival}"
        )

    def _save(self, trainer: Trainer) -> None:
        """The checkpoint is one file and comes first. The others can be made again from it."""
        notes = {
            "format_version": folders.FORMAT_VERSION,
            "cpu_seconds": self._cpu_seconds,
            "curve": self._curve,
        }
        best = {f"best.{name}": value for name, value in self._best.items()}
        write_tensors(
            self.folder / folders.CHECKPOINT_FILE, trainer.state() | best, json.dumps(notes)
        )
        self._publish()

    def _publish(self) -> None:
        if self._best:
            write_tensors(self.folder / folders.WEIGHTS_FILE, self._best)
            write_csv(self.folder / folders.CURVES_FILE, pd.DataFrame(self._curve))

    def _restore(self, trainer: Trainer) -> None:
        path = self.folder / folders.CHECKPOINT_FILE
        if not path.exists():
            return
        state, text = read_tensors(path)
        try:
            notes = json.loads(text)
            check_version(path, notes["format_version"], folders.FORMAT_VERSION)
            trainer.restore(state)
        except (KeyError, RuntimeError, json.JSONDecodeError):
            raise InputError(
                f"{path} does not belong to this training. Restore it, or delete it to start over."
            ) from None
        self._curve = notes["curve"]
        self._best = under("best", state)
        self._cpu_origin -= notes["cpu_seconds"]
        self._say(f"resuming at {trainer.steps_done:,} steps")

    def _finish(self, trainer: Trainer) -> None:
        self._publish()
        best = max(self._curve, key=lambda row: row["lead"])
        outcome = {
            "steps": trainer.steps_done,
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
