"""A batch of episodes with observations and rewards: what every environment adapter steps."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from teachenv.scenarios.protocols import Protocol
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.simulation.actions import make_actions
from teachenv.simulation.belief import Belief
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.history import Event
from teachenv.simulation.layout import Layout
from teachenv.simulation.observations import Observer
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array, Bits, Features, Flags, Floats
from teachenv.support.errors import InputError, one_of

REWARDS = ("dense", "sparse")
_NOT_STARTED = "The episode has not started. Call reset() first."


def following(protocol: Protocol, scenario: ScenarioLike | None) -> Scenario:
    loaded = Scenario.load(protocol.preset if scenario is None else scenario)
    if loaded.protocol is not protocol:
        other = loaded.protocol.environment
        raise InputError(f"This scenario is for {other}. Make that environment instead.")
    return loaded


def observer_of(simulation: Simulation, layout: Layout) -> Observer:
    """It gives out only numbers, so with full knowledge it may read the true memory."""
    history = simulation.history
    belief = simulation.truth
    if layout.knowledge != "full":
        belief = Belief(history, simulation.cohort.prior(), history.events, is_surprised=True)
    return Observer(layout, belief, layout.actions.mask(history, belief.students.item_difficulty))


class Episodes:
    """One student in each of several runs. All start together and end together."""

    def __init__(
        self,
        scenario: Scenario,
        actions: str,
        knowledge: str,
        reward: str,
        observations: str = "flat",
    ) -> None:
        self.scenario = scenario
        self.actions = make_actions(actions, scenario)
        self.layout = Layout(scenario, self.actions, knowledge, observations)
        self._reward = one_of("reward", reward, REWARDS)
        self._simulation: Simulation | None = None
        #: Unlike `history.done`, false at the start of a course with no reviews: Gymnasium
        #: needs a step, so that course has one on which nothing can be done.
        self.ended = False

    @property
    def simulation(self) -> Simulation:
        if self._simulation is None:
            raise ResetNeeded(_NOT_STARTED)
        return self._simulation

    def start(self, runs: Bits) -> Features:
        self._simulation = Simulation(Cohort(self.scenario, runs), self.actions, self._reward)
        self.observer = observer_of(self._simulation, self.layout)
        self.ended = False
        return self.observer.observe()

    def mask(self) -> Flags:
        """(B, A) the feasible actions, in an array of the caller's own."""
        if self._simulation is None:
            raise ResetNeeded(_NOT_STARTED)
        return self.observer.mask.copy()

    def step(self, actions: Array) -> tuple[Features, Floats, Event, Floats]:
        """Observations, rewards, the answers and their chances. `actions` passed `checked`."""
        if (simulation := self._simulation) is None:
            raise ResetNeeded(_NOT_STARTED)
        if self.ended:
            raise ResetNeeded("The episode has ended. Call reset() before the next step().")
        if simulation.history.done:
            none = np.full(len(actions), -1)
            answers = Event(0.0, none[:, None].astype(np.int32), none >= 0, none)
            p_correct = np.zeros(len(actions))
            reward = simulation.metrics()[self.scenario.objective] * (self._reward == "sparse")
        else:
            answers, p_correct, paid = simulation.step(actions)
            reward = np.zeros(len(actions)) if paid is None else paid
        self.ended = simulation.history.done
        return self.observer.observe(), reward, answers, p_correct

    def checked(self, actions: Any, batch: tuple[int, ...]) -> Array:
        """The actions of a batch of shape `batch`, with one leading axis, if in the space."""
        size = self.actions.size
        is_discrete = self.actions.kind != "priority"
        given = np.asarray(actions)
        if not is_discrete:
            is_numeric = given.dtype.kind in "iuf"
            if given.shape == (*batch, size) and is_numeric and (np.abs(given) <= 1).all():
                return np.array(given, np.float64, order="C").reshape(-1, size)
            wanted = f"{size} priorities from -1 to 1"
        else:
            is_whole = given.dtype.kind in "iu"
            if given.shape == batch and is_whole and given.astype(np.uint64).max() < size:
                return given.astype(np.int64).reshape(-1)
            wanted = f"a whole number from 0 to {size - 1}"
        shown = np.array2string(given, threshold=12)
        each = f" for each of the {batch[0]} environments" if batch else ""
        raise InputError(f"The action {shown} is outside the action space. Give {wanted}{each}.")
