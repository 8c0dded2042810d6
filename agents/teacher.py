"""A trained network as a Teacher."""

import copy
import shlex
import warnings
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor

from teachenv import InputError, Scenario, Teacher, View
from teachenv.scenarios.files import FILE_NAME, read_settings
from teachenv.scenarios.student_kinds import DAS3H, resolve
from teachenv.simulation.actions import make_actions
from teachenv.simulation.layout import Layout
from teachenv.support.arrays import Array
from teachenv.support.tables import read_csv
from teachenv.training import network_class

from .adapters import pick
from .folders import CURVES_FILE, WEIGHTS_FILE, TeacherRecord
from .hyperparameters import Hyperparameters
from .networks import Geometry, make_network, requirements
from .tensors import one_thread, read_tensors

_FLOATS_IN_CHUNK = 2**17


class NetworkTeacher(Teacher):
    """Takes the feasible action with the best score. `own` is the class of a user's network."""

    _parts: tuple[torch.nn.Module, Geometry]

    def __init__(
        self, name: str, record: TeacherRecord, weights: dict[str, Tensor], own: type | None
    ) -> None:
        self.actions = record.settings.actions
        self.knowledge = record.settings.knowledge
        self.__name__ = name
        self._record = record
        self._own = own
        self._weights = {key: value.detach().cpu().clone() for key, value in weights.items()}
        # Rounding in the last bits varies with the batch. In doubles, cut to 9 places, it does
        # not reorder equal scores. A user's network may assume the floats that it trained in.
        self._dtype = torch.float32 if own else torch.float64

    def _for_scenario(self, scenario: Scenario) -> Self:
        settings = self._record.settings
        teacher = copy.copy(self)
        layout = Layout(scenario, make_actions(self.actions, scenario), self.knowledge)
        for what, here in requirements(settings.network, layout).items():
            built = self._record.requirements.get(what)
            if built != here:
                raise InputError(
                    f"The teacher {self.__name__} was built for other {what} ({_count(built)}) "
                    f"than this scenario's ({_count(here)}). Use the scenario it was trained on, "
                    "or train a teacher on this one."
                )
        try:
            width = Hyperparameters.take(self._record.recipe).width
            with torch.random.fork_rng([]):  # Leaves the user's seed alone.
                network = make_network(self._own or settings.network, layout, width)
            network.load_state_dict(self._weights)
        except RuntimeError:
            raise InputError(
                f"The weights of {self.__name__} do not fit the network that its record describes. "
                "Restore the folder, or train again."
            ) from None
        teacher._parts = network.to(self._dtype).eval(), Geometry(layout).to(self._dtype)
        return teacher

    def act(self, view: View) -> Array:
        network, geometry = self._parts
        observations = torch.from_numpy(view.observation)
        chunks = observations.split(max(1, _FLOATS_IN_CHUNK // observations.shape[1]))
        with torch.inference_mode(), one_thread():
            scores = torch.cat([network(each.to(self._dtype), geometry)[0] for each in chunks])
            return pick(scores.round(decimals=9).numpy(), view, self.actions)


class TrainedTeacher(NetworkTeacher):
    """The teacher in a folder that `train` wrote."""

    def __init__(self, folder: Path, name: str | None = None, network: type | None = None) -> None:
        record = TeacherRecord.read(folder)
        weights, _ = read_tensors(folder / WEIGHTS_FILE)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise InputError(f"{folder / WEIGHTS_FILE} holds NaN or infinite weights. Train again.")
        own = network_class(record.settings.network, folder, network)
        super().__init__(name or str(folder), record, weights, own)
        if record.outcome is None:
            self._warning = (
                f"The training in {folder} has not finished, so this is only its best checkpoint "
                f"so far. Finish it with: teachenv train --resume --out {shlex.quote(str(folder))}"
            )
            warnings.warn(self._warning, stacklevel=1)
        trained_on = read_settings(folder / FILE_NAME)
        self._kind: str | None = trained_on.get("belief")
        self._student: str = trained_on.get("student", DAS3H)
        #: The files that decide what it does.
        self.source_files = [folder / WEIGHTS_FILE, folder / FILE_NAME]
        self._curve_file = folder.absolute() / CURVES_FILE

    @property
    def training_curve(self) -> pd.DataFrame | None:
        return read_csv(self._curve_file, ()) if self._curve_file.is_file() else None

    def _for_scenario(self, scenario: Scenario) -> Self:
        """It keeps to the model it was trained with, whatever the students really are."""
        teacher = super()._for_scenario(scenario)
        offered, _ = resolve(scenario.rules.belief or scenario.student)
        if self.knowledge == "history":
            teacher.belief = self._kind or (None if offered == self._student else self._student)
        return teacher


def _count(value: Any) -> Any:
    return len(value) if isinstance(value, list) else value
