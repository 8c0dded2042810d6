"""These are the settings of each algorithm that `--hyper` can change."""

from typing import Annotated

from pydantic import Field

from teachenv.scenarios.recipes import TUNED
from teachenv.scenarios.settings import Real, Settings, Whole
from teachenv.support.errors import unknown
from teachenv.training import TrainingSettings

Count = Annotated[Whole, Field(ge=1, le=10**7)]
Share = Annotated[Real, Field(ge=0, le=1)]
#: The default for the MLP and for users' networks. The shared network takes a higher one.
_CAUTIOUS_LEARNING_RATE = 1e-3


class Hyperparameters(Settings):
    """These are the settings that PPO and DQN both have."""

    #: The number of units in each layer of the shared network.
    width: Annotated[Whole, Field(ge=1, le=4096)] = 32
    #: About how many steps a round has. A round is one whole episode in each environment.
    round_steps: Count = 6912
    #: It falls linearly from this to 0 in the course of training.
    learning_rate: Annotated[Real, Field(gt=0, le=1)] = 3e-3
    #: Whether to take the luck of each answer out of what is learned from.
    subtract_luck: bool = False
    #: Whether our networks standardise their inputs, by a round of random actions before training.
    standardise: bool = False
    #: Whether the optimiser is SOAP, and not Adam.
    soap: bool = False
    #: Whether the teacher is the last weights, and not those that did best in a validation.
    keep_last: bool = False


class PpoHyperparameters(Hyperparameters):
    """PPO makes `epochs` passes over each round, and splits each pass into `minibatches`."""

    minibatches: Count = 8
    epochs: Count = 2
    #: The weight of the entropy bonus in the loss.
    entropy: Share = 0.003
    #: That weight falls linearly to this share of itself.
    final_entropy_share: Share = 1.0
    #: The weight of the value's squared error in the loss.
    value_weight: Annotated[Real, Field(ge=0, le=1000)] = 0.5
    gae_lambda: Share = 0.7
    gamma: Share = 1.0


class DqnHyperparameters(Hyperparameters):
    """DQN learns from batches of its replay buffer after each step of the environments."""

    learning_rate: Annotated[Real, Field(gt=0, le=1)] = 2e-3
    batch_size: Count = 512
    #: The number of batches after each step.
    updates: Count = 1
    #: The replay buffer holds this many rounds.
    buffer_rounds: Count = 12
    #: The number of rewards that a target sums before it bootstraps.
    n_steps: Annotated[Whole, Field(ge=1, le=1000)] = 1
    #: Below 1, so that errors in far-off values do not drown the small gaps between actions.
    gamma: Share = 0.7
    #: How far the target network moves towards the trained one at each step.
    target_rate: Share = 0.05
    #: The chance of exploring, once it has stopped falling.
    final_epsilon: Share = 0.5


def hyperparameters_for(settings: TrainingSettings) -> Hyperparameters:
    """Return the defaults for a training's algorithm and network, with the user's changes."""
    kind = PpoHyperparameters if settings.algo == "ppo" else DqnHyperparameters
    for key in settings.hyper:
        if key not in kind.model_fields:
            raise unknown(f"{settings.algo} hyperparameter", key, kind.model_fields)
    defaults = dict(TUNED[settings.algo]) if settings.observations == "outlook" else {}
    if settings.network != "shared":
        defaults["learning_rate"] = _CAUTIOUS_LEARNING_RATE
    return kind.take(defaults | settings.hyper)
