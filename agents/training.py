"""A training takes a folder to a finished teacher, through rounds, validations and checkpoints."""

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
from .trainer import Trainer, section
from .validation import Validation

#: A training is validated about this many times.
VALIDATIONS = 20
#: Fewer do where they choose no weights, and only draw the learning curve.
_VALIDATIONS_FOR_A_CURVE = 10
#: A checkpoint is stored at each validation, and at least this often.
CHECKPOINT_SECONDS = 60


def check_device(device: str) -> None:
    """Refuse a device that torch cannot use on this machine."""
    try:
        torch.ones(1, device=device).item()
    except Exception:  # Each backend raises its own kind.
        raise InputError(f"torch cannot use the device {device!r} here. Try cpu.") from None


@dataclass
class Training:
    """The training of one seed, which goes on from whatever checkpoint its folder holds."""

    folder: Path
    scenario: Scenario
    record: TeacherRecord
    device: str
    #: The network's class, if it is a user's.
    user_class: type | None
    _is_verbose: bool = False

    @property
    def is_finished(self) -> bool:
        return TeacherRecord.read(self.folder).outcome is not None

    def run(self, progress: bool, bar: bool, seconds: float = math.inf) -> None:
        """Train to the end, or to a checkpoint after `seconds`.

        With `progress` it prints a line at each validation, and with `bar` a progress bar too.
        """
        self._is_verbose = progress
        if self.is_finished:
            self._say("already finished")
            return
        check_device(self.device)
        with one_thread():
            self._run(progress and bar, time.monotonic() + seconds)

    def remote_job(self) -> Callable[[], remote.Files]:
        """Return a job that trains a copy of the folder for a while. Its result is for `adopt`."""
        work = partial(self._run_in, seconds=remote.SECONDS)
        return partial(remote.on_a_copy, work, remote.pack(self.folder))

    def adopt(self, files: remote.Files, progress: bool) -> None:
        """Store the files that a `remote_job` has sent back."""
        remote.unpack(files, self.folder)
        self._is_verbose = progress
        self._say("finished" if self.is_finished else "stored a checkpoint")

    def _run_in(self, folder: Path, seconds: float) -> None:
        replace(self, folder=folder).run(progress=False, bar=False, seconds=seconds)

    def _run(self, bar: bool, deadline: float) -> None:
        """Train round by round from the last checkpoint, until the end or the `deadline`."""
        settings = self.record.settings
        scenarios = settings.scenarios(self.scenario)
        #: A row for each validation so far, and the weights of the best of them.
        self._curve: list[dict[str, float]] = []
        self._best_weights: dict[str, Tensor] = {}
        self._cpu_origin = time.process_time()
        trainer = self._make_trainer(scenarios)
        self._restore(trainer)
        validation = Validation(scenarios, settings.validation_runs, settings.seed)
        validations = _VALIDATIONS_FOR_A_CURVE if trainer.hyper.keep_last else VALIDATIONS
        rounds_between_validations = math.ceil(trainer.rounds / validations)
        saved_at = time.monotonic()
        # TensorBoard drops whatever an interrupted training logged after its last checkpoint.
        logs = self.folder / folders.TENSORBOARD_FOLDER
        with (
            SummaryWriter(logs, purge_step=trainer.steps_done + 1) as board,
            progress_bar(str(self.folder), trainer.rounds, bar, trainer.rounds_done) as advance,
        ):
            while trainer.rounds_done < trainer.rounds:
                statistics = trainer.train_round()
                is_last = trainer.rounds_done == trainer.rounds
                validates = is_last or trainer.rounds_done % rounds_between_validations == 0
                if validates:
                    self._validate(trainer, validation, statistics, board)
                must_stop = time.monotonic() > deadline
                if validates or must_stop or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    self._save(trainer)
                    saved_at = time.monotonic()
                if must_stop and not is_last:
                    return
                advance(1)
        self._finish(trainer)

    def _make_trainer(self, scenarios: list[Scenario]) -> Trainer[Any]:
        settings = self.record.settings
        trainer_class = PpoTrainer if settings.algo == "ppo" else DqnTrainer
        hyper_class = PpoHyperparameters if settings.algo == "ppo" else DqnHyperparameters
        hyper = hyper_class.take(self.record.recipe)
        return trainer_class(settings, hyper, scenarios, self.device, self.user_class)

    def _validate(
        self,
        trainer: Trainer[Any],
        validation: Validation,
        statistics: dict[str, float],
        board: Any,
    ) -> None:
        """Score the present weights, keep them if they are the best so far, and log the result."""
        weights = {name: value.clone() for name, value in trainer.network.state_dict().items()}
        teacher = NetworkTeacher(str(self.folder), self.record, weights, self.user_class)
        measured = validation.measure(teacher)
        if trainer.hyper.keep_last or all(measured["lead"] > row["lead"] for row in self._curve):
            self._best_weights = weights
        row = measured | statistics
        self._curve.append({"steps": trainer.steps_done, "cpu_seconds": self._cpu_seconds} | row)
        for name, value in row.items():
            group = "validation" if name in measured else "train"
            board.add_scalar(f"{group}/{name}", value, trainer.steps_done)
        board.flush()
        self._say(
            f"{trainer.steps_done:>10,} steps, {self.scenario.objective} "
            f"{measured['objective']:.4f}, {measured['lead']:+.4f} against {validation.rival}"
        )

    def _save(self, trainer: Trainer[Any]) -> None:
        """Store a checkpoint. It is one file and comes first, as the others can be made from it."""
        notes = {
            "format_version": folders.FORMAT_VERSION,
            "cpu_seconds": self._cpu_seconds,
            "curve": self._curve,
        }
        best = {f"best.{name}": value for name, value in self._best_weights.items()}
        write_tensors(
            self.folder / folders.CHECKPOINT_FILE, trainer.state() | best, json.dumps(notes)
        )
        self._publish()

    def _publish(self) -> None:
        """Write the best weights so far and the curve, which make the folder a usable teacher."""
        if self._best_weights:
            write_tensors(self.folder / folders.WEIGHTS_FILE, self._best_weights)
            write_csv(self.folder / folders.CURVES_FILE, pd.DataFrame(self._curve))

    def _restore(self, trainer: Trainer[Any]) -> None:
        """Go on from the folder's checkpoint, if it has one."""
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
        self._best_weights = section("best", state)
        self._cpu_origin -= notes["cpu_seconds"]
        self._say(f"resuming at {trainer.steps_done:,} steps")

    def _finish(self, trainer: Trainer[Any]) -> None:
        """Write the outcome into the record, which marks the end, and drop the checkpoint."""
        self._publish()
        rows = self._curve[-1:] if trainer.hyper.keep_last else self._curve
        best = max(rows, key=lambda row: row["lead"])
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
        """The processor time that the training has taken, before any interruptions too."""
        return round(time.process_time() - self._cpu_origin, 1)

    def _say(self, text: str) -> None:
        if self._is_verbose:
            print(f"{printable(self.folder)}: {text}", file=sys.stderr)
