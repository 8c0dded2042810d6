"""A network that `train` has trained becomes a Teacher here."""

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

#: The network sees a batch in chunks of about this many numbers, which fit in the cache.
_FLOATS_IN_CHUNK = 2**17
#: A score's last bits vary with the size of the batch. Worked out in float64 and rounded to this
#: many places, equal scores stay equal, so that the batch does not change any choice.
_SCORE_DECIMALS = 9


class NetworkTeacher(Teacher):
    """This teacher takes the feasible action to which a network gives the best score.

    The network is built only when the scenario is known, in `_for_scenario`.

    Args:
        name: what messages call the teacher.
        record, weights: what the network is, and its weights, which are copied.
        user_class: the network's class, if it is a user's.
    """

    _network: torch.nn.Module
    _geometry: Geometry
    _is_trained = True

    def __init__(
        self, name: str, record: TeacherRecord, weights: dict[str, Tensor], user_class: type | None
    ) -> None:
        self.actions = record.settings.actions
        self.knowledge = record.settings.knowledge
        self.observations = record.settings.observations
        self.__name__ = name
        self._record = record
        self._user_class = user_class
        self._weights = {key: value.detach().cpu().clone() for key, value in weights.items()}
        # A user's network may assume the float32 that it was trained in.
        self._dtype = torch.float32 if user_class else torch.float64

    def act(self, view: View) -> Array:
        observations = torch.from_numpy(view.observation)
        chunks = observations.split(max(1, _FLOATS_IN_CHUNK // observations.shape[1]))
        with torch.inference_mode(), one_thread():
            outputs = [self._network(chunk.to(self._dtype), self._geometry) for chunk in chunks]
            scores = torch.cat([chunk_scores for chunk_scores, _ in outputs])
            return pick(scores.round(decimals=_SCORE_DECIMALS).numpy(), view, self.actions)

    def _for_scenario(self, scenario: Scenario) -> Self:
        actions = make_actions(self.actions, scenario)
        layout = Layout(scenario, actions, self.knowledge, self.observations)
        self._check_requirements(layout)
        teacher = copy.copy(self)
        teacher._network = self._load_network(layout).to(self._dtype).eval()
        teacher._geometry = Geometry(layout).to(self._dtype)
        return teacher

    def _check_requirements(self, layout: Layout) -> None:
        """Refuse a layout that differs from training's in a way that the weights depend on."""
        for what, here in requirements(self._record.settings.network, layout).items():
            built = self._record.requirements.get(what)
            if built != here:
                raise InputError(
                    f"The teacher {self.__name__} was built for other {what} ({_count(built)}) "
                    f"than this scenario's ({_count(here)}). Use the scenario it was trained on, "
                    "or train a teacher on this one."
                )

    def _load_network(self, layout: Layout) -> torch.nn.Module:
        """Build the network that the record describes, and put the weights into it."""
        kind = self._user_class or self._record.settings.network
        hyper = Hyperparameters.take(self._record.recipe)
        try:
            with torch.random.fork_rng([]):  # Leaves the user's seed alone.
                network = make_network(kind, layout, hyper)
            network.load_state_dict(self._weights)
        except RuntimeError:
            raise InputError(
                f"The weights of {self.__name__} do not fit the network that its record describes. "
                "Restore the folder, or train again."
            ) from None
        return network


class TrainedTeacher(NetworkTeacher):
    """This is the teacher in a `folder` that `train` wrote. `network` is a user's class."""

    def __init__(self, folder: Path, name: str | None = None, network: type | None = None) -> None:
        record = TeacherRecord.read(folder)
        weights, _ = read_tensors(folder / WEIGHTS_FILE)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise InputError(f"{folder / WEIGHTS_FILE} holds NaN or infinite weights. Train again.")
        user_class = network_class(record.settings.network, folder, network)
        super().__init__(name or str(folder), record, weights, user_class)
        if record.outcome is None:
            self._warning = (
                f"The training in {folder} has not finished, so this is only its best checkpoint "
                f"so far. Finish it with: teachenv train --resume --out {shlex.quote(str(folder))}"
            )
            warnings.warn(self._warning, stacklevel=1)
        trained_on = read_settings(folder / FILE_NAME)
        self._trained_belief: str | None = trained_on.get("belief")
        self._trained_student: str = trained_on.get("student", DAS3H)
        warned = trained_on.get("fit_warnings", [])
        self._fit_warnings: list[str] = warned if isinstance(warned, list) else [warned]
        #: The files that decide what it does.
        self.source_files = [folder / WEIGHTS_FILE, folder / FILE_NAME]
        self._curve_file = folder.absolute() / CURVES_FILE

    @property
    def training_curve(self) -> pd.DataFrame | None:
        """The table of the training's validations, if the folder has one."""
        return read_csv(self._curve_file, ()) if self._curve_file.is_file() else None

    def _for_scenario(self, scenario: Scenario) -> Self:
        """A history teacher keeps the belief it was trained with, whatever the students are."""
        teacher = super()._for_scenario(scenario)
        if self.knowledge == "history":
            teacher.belief = self._belief_in(scenario)
        return teacher

    def _belief_in(self, scenario: Scenario) -> str | None:
        """Return the kind of student to assume, or None if the scenario's own belief is of it."""
        if self._trained_belief:
            return self._trained_belief
        scenarios_kind, _ = resolve(scenario.rules.belief or scenario.student)
        return None if scenarios_kind == self._trained_student else self._trained_student


def _count(value: Any) -> Any:
    return len(value) if isinstance(value, list) else value
