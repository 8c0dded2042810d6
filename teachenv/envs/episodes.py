"""`Episodes` adds observations and rewards to a simulation.

The single environment, the vector environment and the one for training all step it, and add only
the conventions of their own interface.
"""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from teachenv.beliefs.belief import Belief
from teachenv.beliefs.prior import Prior
from teachenv.scenarios.protocols import Protocol
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.simulation.actions import make_actions
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.forecasts import Forecaster
from teachenv.simulation.history import Event
from teachenv.simulation.layout import Layout
from teachenv.simulation.observations import Observer
from teachenv.simulation.outlook_observations import OutlookObserver
from teachenv.simulation.prospects import Prospects, Terms
from teachenv.simulation.simulation import Simulation, Step
from teachenv.support.arrays import Array, Bits, Features, Flags, Floats
from teachenv.support.errors import InputError, one_of

REWARDS = ("dense", "sparse", "believed")
_NOT_STARTED = "The episode has not started. Call reset() first."


def load_scenario(protocol: Protocol, scenario: ScenarioLike | None) -> Scenario:
    """Load an environment's scenario, and refuse a deck where a course is due, or the reverse."""
    loaded = Scenario.load(protocol.preset if scenario is None else scenario)
    if loaded.protocol.environment != protocol.environment:
        other = loaded.protocol.environment
        raise InputError(f"This scenario is for {other}. Make that environment instead.")
    return loaded


def seed_of(env: Any) -> int:
    """Return the seed from which a single or vector environment's episodes descend.

    Gymnasium reports -1 if the user has set `np_random` to a generator of their own. A seed is
    then drawn from that generator.
    """
    seed: int = env.np_random_seed or 0
    return int(env.np_random.integers(2**63)) if seed < 0 else seed


def prospects_in(simulation: Simulation, knowledge: str) -> Prospects:
    """Return the prospects of a simulation that has just begun, with that level of knowledge."""
    cohort = simulation.cohort
    scenario = simulation.scenario
    if knowledge == "full":
        prior = Prior(cohort.truth, scenario.population.test_difficulty)
        events = simulation.true_events
    else:
        prior = cohort.learning_prior()
        events = simulation.history.events
    belief = Belief(prior, cohort.item_skills)
    return Prospects(belief, simulation.history, Terms.of(scenario), events)


def observer_of(simulation: Simulation, layout: Layout) -> Observer | OutlookObserver:
    """Return an observer that follows a simulation with the layout's level of knowledge.

    An observer gives out only numbers, so with full knowledge it may read the true memory.
    """
    history = simulation.history
    if layout.shows_outlook:
        prospects = prospects_in(simulation, layout.knowledge)
        mask = layout.actions.mask(history, prospects.belief.prior.average.item_difficulty)
        return OutlookObserver(layout, prospects, mask)
    forecaster = simulation.truth
    if layout.knowledge != "full":
        belief = Belief(simulation.cohort.v0_prior(), simulation.cohort.item_skills)
        forecaster = Forecaster.of(
            belief, history, history.events, learns=True, keeps_surprise=True
        )
    mask = layout.actions.mask(history, forecaster.student.students.item_difficulty)
    return Observer(layout, forecaster, mask)


class Episodes:
    """A batch of episodes, each of one student in a run of their own. All start and end together.

    The arguments are those of ReviewEnv.
    """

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
        if reward == "believed" and knowledge == "full":  # The belief is then the truth.
            self._reward = "dense"
        #: Whether a teacher may be told the chance that `step` returns, which is then no secret.
        self.shows_chances = knowledge == "full" or reward == "believed"
        self._simulation: Simulation | None = None
        #: Whether the last step has been taken. In a course with no reviews this differs from
        #: `history.done`: Gymnasium needs a step, so there is one on which nothing can be done.
        self.ended = False

    @property
    def simulation(self) -> Simulation:
        """The simulation of the present episodes."""
        if self._simulation is None:
            raise ResetNeeded(_NOT_STARTED)
        return self._simulation

    def start(self, runs: Bits) -> Features:
        """Start an episode for each of the keys in `runs`, and return the first observations."""
        self._simulation = Simulation(Cohort(self.scenario, runs), self.actions, self._reward)
        self.observer = observer_of(self._simulation, self.layout)
        if isinstance(self.observer, OutlookObserver):
            self._prospects = self.observer.prospects
        elif self._reward == "believed":
            self._prospects = prospects_in(self._simulation, self.layout.knowledge)
        self.ended = False
        return self.observer.observe()

    def mask(self) -> Flags:
        """Return the feasible actions, in a new array of (episodes, actions)."""
        if self._simulation is None:
            raise ResetNeeded(_NOT_STARTED)
        return self.observer.mask.copy()

    def step(self, actions: Array) -> tuple[Features, Floats, Event, Floats]:
        """Take one step with `actions` that have passed `checked`.

        It returns the observations, the rewards, the answers, and the chance that each had of
        being right. Under the believed reward, that is the chance which the belief gave it.
        """
        simulation = self._simulation
        if simulation is None:
            raise ResetNeeded(_NOT_STARTED)
        if self.ended:
            raise ResetNeeded("The episode has ended. Call reset() before the next step().")
        if simulation.history.done:
            answers, p_correct, reward = self._empty_step()
        else:
            answers, p_correct, reward = simulation.step(actions)
            if self._reward == "believed":
                reward, p_correct = self._prospects.score_answers()
        if reward is None:
            reward = np.zeros(len(actions))
        self.ended = simulation.history.done
        return self.observer.observe(), reward, answers, p_correct

    def checked(self, actions: Any, batch: tuple[int, ...]) -> Array:
        """Return a user's actions as `step` takes them, and refuse any outside the action space.

        `batch` is () for a single environment, and (num_envs,) for a vector environment. The
        result has a row for each episode in both cases.
        """
        size = self.actions.size
        given = np.asarray(actions)
        if self.actions.kind == "priority":
            is_numeric = given.dtype.kind in "iuf"
            if given.shape == (*batch, size) and is_numeric and (np.abs(given) <= 1).all():
                return np.array(given, np.float64, order="C").reshape(-1, size)
            wanted = f"{size} priorities from -1 to 1"
        else:
            is_whole = given.dtype.kind in "iu"
            # A negative number is huge when it is unsigned, so one comparison checks both ends.
            if given.shape == batch and is_whole and given.astype(np.uint64).max() < size:
                return given.astype(np.int64).reshape(-1)
            wanted = f"a whole number from 0 to {size - 1}"
        if batch:
            wanted += f" for each of the {batch[0]} environments"
        shown = np.array2string(given, threshold=12)
        raise InputError(f"The action {shown} is outside the action space. Give {wanted}.")

    def _empty_step(self) -> Step:
        """Stand in for the only step of a course that has no reviews."""
        simulation = self.simulation
        students = simulation.cohort.size
        no_answers = Event(
            day=0.0,
            skills=np.full((students, 1), -1, np.int32),
            correct=np.zeros(students, np.bool_),
            items=np.full(students, -1),
        )
        reward = simulation.metrics()[self.scenario.objective] if self._reward == "sparse" else None
        return no_answers, np.zeros(students), reward
