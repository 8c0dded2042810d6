"""Each network maps a batch of flat observations to a score for each action, and a value.

The names of the modules' attributes are the keys of stored weights, so they must not change.
"""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from teachenv import InputError
from teachenv.simulation.layout import COURSE_FEATURES, SITTING_COUNTS, Layout
from teachenv.simulation.observations import LOGIT_SCALE

from .hyperparameters import Hyperparameters

#: The score of an infeasible action. It is finite, so that multiplying it by zero gives zero.
MASKED = -1e8
#: PPO's logits are so many times the scores, so that a decided policy needs no large weights.
LOGIT_GAIN = 4.0
#: A review's gains are small numbers. They are scaled up by these, for the logarithmic input and
#: for the linear shortcut to the outputs.
_LOG_GAIN_SCALE = 100.0
_LINEAR_GAIN_SCALE = 10
#: How much more sharply than its chance an action's outcome is predicted, before training. A chosen
#: item's difficulty is known, so its outcome is far less uncertain than that of a set of skills.
_ITEM_SHARPNESS = 16
_SET_SHARPNESS = 2
#: The shared network's outputs for each skill.
_OUTPUTS = _SCORE, _WIN_MARGIN, _VALUE = range(3)
_MLP_WIDTH = 64
#: An input with less spread than the first is constant, and none counts as less than the second.
_CONSTANT = 1e-5
_LEAST_SPREAD = 0.02


class Geometry(nn.Module):
    """The sizes and skill sets of one scenario, kept apart from the weights that suit any."""

    #: With subset actions, a matrix of (skills, actions) with a 1 for each skill of an action.
    membership: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.kind = layout.actions.kind
        subsets = layout.actions.subsets
        membership = torch.zeros(layout.skills, layout.actions.size if subsets else 0)
        skills = [skill for subset in subsets for skill in subset]
        actions = [action for action, subset in enumerate(subsets) for _ in subset]
        membership[skills, actions] = 1
        self.register_buffer("membership", membership, persistent=False)

    def split(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Return the course's features, and the skills' as (batch, skills, features)."""
        layout = self.layout
        skills = observation[:, layout.skill_part].unflatten(1, (layout.skills, -1))
        return observation[:, : layout.skill_part.start], skills

    def planned_gain(self, observation: Tensor) -> Tensor:
        """Return what the outlook expects of the reviews that are left, summed over the skills.

        That is the skills' surplus and the price of the budget. It is 0 without an outlook.
        """
        layout = self.layout
        if not layout.shows_outlook:
            return observation.new_zeros(())
        surplus = observation[:, layout.places["surplus"]].clamp(min=0).sum(dim=1)
        price = observation[:, layout.places["price"].start]
        return surplus + price * _reviews_left(observation, layout)[:, 0]

    def mask(self, observation: Tensor) -> Tensor:
        """Return the feasible actions. Where none is, all count, as each is as good as another."""
        mask = observation[:, self.layout.mask_part] > 0
        return mask | ~mask.any(dim=1, keepdim=True)

    def sum_by_action(self, observation: Tensor, by_skill: Tensor) -> Tensor:
        """Sum values over each action's skills. The action that waits has none, and gets 0.

        `by_skill` is (batch, channels, skills), and the result is (batch, channels, actions).
        """
        if self.kind == "subset":
            return by_skill @ self.membership
        sums = self._sum_by_item(observation, by_skill) if self.kind == "item" else by_skill
        return sums if self.layout.actions.wait < 0 else nn.functional.pad(sums, (0, 1))

    def _sum_by_item(self, observation: Tensor, by_skill: Tensor) -> Tensor:
        """Sum over each item's skills, which an observation writes as (skill + 1) / skills."""
        layout = self.layout
        written = observation[:, layout.item_part].unflatten(1, (layout.items, -1))
        rows = (written * layout.skills).round().long().transpose(1, 2)
        membership = by_skill.new_zeros(len(rows), layout.skills + 1, layout.items)
        membership.scatter_(1, rows, 1.0)
        return by_skill @ membership[:, 1:]  # Row 0 has taken the padding.


class Standardiser(nn.Module):
    """This shifts and scales inputs to the mean of 0 and spread of 1 that they had in a sample."""

    scale: Tensor
    shift: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(inputs))
        self.register_buffer("shift", torch.zeros(inputs))

    def fit(self, sample: Tensor) -> None:
        """Set the scales from a row of inputs for each case. A constant input is only shifted."""
        spread, mean = torch.std_mean(sample, dim=0, correction=0)
        self.scale = torch.where(spread > _CONSTANT, 1 / spread.clamp(min=_LEAST_SPREAD), 1)
        self.shift = -mean * self.scale

    def ignore(self, places: list[int]) -> None:
        """Make the inputs in these places 0, whatever they are."""
        self.scale[places] = 0
        self.shift[places] = 0

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self.shift, inputs, self.scale)


class SharedNetwork(nn.Module):
    """One small network is applied to every skill, so no weight depends on the course's size.

    Each skill gets a score, a margin by which a win beats a failure, and a value. An action's score
    is the sum of its skills' scores, plus their margins times (its chance of success - 1/2). The
    state's value is the sum of the skills' values.
    """

    def __init__(self, layout: Layout, width: int, standardises: bool) -> None:
        super().__init__()
        features = layout.skill_features
        self._gains = slice(features.index("win_gain"), features.index("failure_gain") + 1)
        self._strength = features.index("strength")
        self._feasible = features.index("feasible")
        gains = 2
        inputs = len(features) + gains + len(layout.course_features)
        self.standardiser = Standardiser(inputs) if standardises else nn.Identity()
        self.skill_in = nn.Linear(inputs, width)
        self.hidden = nn.Linear(width, width)
        self.context = nn.Linear(2 * width, width, bias=False)
        self.mixed = nn.Linear(width, width)
        self.out = nn.Linear(width, len(_OUTPUTS))
        self.gains_out = nn.Linear(gains, len(_OUTPUTS), bias=False)
        self.sharpness = nn.Parameter(torch.zeros(()))
        with torch.no_grad():  # Training starts from a policy that is nearly uniform.
            self.out.weight.mul_(0.1)
            self.out.bias.zero_()
            self.gains_out.weight.zero_()

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        layout = geometry.layout
        course, skills = geometry.split(observation)
        outputs = self._skill_outputs(course, skills)
        value = outputs[..., _VALUE].sum(dim=1)
        if geometry.kind == "priority":
            return outputs[..., _SCORE], value

        channels = [outputs[..., _SCORE], outputs[..., _WIN_MARGIN], skills[..., self._strength]]
        by_action = geometry.sum_by_action(observation, torch.stack(channels, dim=1))
        score, win_margin, strength = by_action.unbind(dim=1)
        difficulty = observation[:, layout.difficulty_part]
        logit = _course_feature(course, "ability") - difficulty + strength.detach()
        initial_sharpness = _ITEM_SHARPNESS if geometry.kind == "item" else _SET_SHARPNESS
        sharpness = self.sharpness.exp() * LOGIT_SCALE * initial_sharpness
        chance = torch.sigmoid(logit * sharpness)
        score = score + (chance - 0.5) * win_margin
        if layout.actions.wait >= 0:
            score = score + _waiting_bias(course, layout)
        return score, value

    def _skill_outputs(self, course: Tensor, skills: Tensor) -> Tensor:
        """Return each skill's outputs, from its own features, the course's and the other skills'.

        `skills` is (batch, skills, features), and the result is (batch, skills, outputs).
        """
        batch_by_skills = skills.shape[:2]
        skill_count = skills.shape[1]
        inputs = self.standardiser(self._inputs(course, skills))
        hidden = self.hidden(self.skill_in(inputs).relu_()).relu_()

        # A skill sees the others through two means: over the feasible skills, and over all.
        feasible = skills[..., self._feasible]
        over_feasible = feasible / feasible.sum(dim=1, keepdim=True).clamp(min=1)
        over_all = torch.full_like(over_feasible, 1 / skill_count)
        means = torch.stack([over_feasible, over_all], dim=1) @ hidden.unflatten(0, batch_by_skills)
        context = self.context(means.flatten(1))
        hidden = (self.mixed(hidden).unflatten(0, batch_by_skills) + context[:, None]).relu_()
        gains = _LINEAR_GAIN_SCALE * skills[..., self._gains]
        outputs: Tensor = self.out(hidden) + self.gains_out(gains)
        return outputs

    def _inputs(self, course: Tensor, skills: Tensor) -> Tensor:
        gains = skills[..., self._gains]
        # Gains span orders of magnitude, and small ones still decide between skills.
        log_gains = gains.sign() * (_LOG_GAIN_SCALE * gains.abs() + 1).log() / 2
        course_by_skill = course[:, None].expand(-1, skills.shape[1], -1)
        # Layers see (batch * skills, width): in-place operations on views make backward() copy.
        return torch.cat([skills, log_gains, course_by_skill], dim=2).flatten(0, 1)

    def inputs(self, observation: Tensor, geometry: Geometry) -> Tensor:
        """Return what the standardiser is given, in a row for each skill of each observation."""
        return self._inputs(*geometry.split(observation))


def _course_feature(course: Tensor, name: str) -> Tensor:
    """Return one of the course's features as a column."""
    return course[:, COURSE_FEATURES.index(name), None]


def _reviews_left(course: Tensor, layout: Layout) -> Tensor:
    return layout.skills * _course_feature(course, "reviews_left_per_skill").expm1()


def _waiting_bias(course: Tensor, layout: Layout) -> Tensor:
    """Return scores that are 0 but for waiting, with which an untrained policy spreads its budget.

    With equal scores for all actions, it would spend the budget at once.
    """
    review_actions = layout.actions.wait
    reviews_left = _reviews_left(course, layout)
    steps_left = layout.steps * (1 - _course_feature(course, "progress"))
    waits_left = (steps_left - reviews_left).clamp(min=0)
    # These are the odds of waiting against any one review. The 0.01 keeps their logarithm finite.
    odds = review_actions * (waits_left + 0.01) / (reviews_left + 0.01)
    return nn.functional.pad(odds.log() / LOGIT_GAIN, (review_actions, 0))


class MlpNetwork(nn.Module):
    """This is the network of SB3's MlpPolicy for PPO: two layers each for scores and value."""

    def __init__(self, layout: Layout, standardises: bool) -> None:
        from stable_baselines3.common.policies import BasePolicy
        from stable_baselines3.common.torch_layers import MlpExtractor

        super().__init__()
        self.standardiser = Standardiser(layout.size) if standardises else nn.Identity()
        widths = [_MLP_WIDTH, _MLP_WIDTH]
        self.body = MlpExtractor(layout.size, widths, nn.Tanh, torch.get_default_device())
        self.scores = nn.Linear(_MLP_WIDTH, layout.actions.size)
        self.value = nn.Linear(_MLP_WIDTH, 1)
        # The weights start orthogonal, with SB3's gains.
        for part, gain in ((self.body, 2**0.5), (self.scores, 0.01), (self.value, 1.0)):
            for module in part.modules():
                BasePolicy.init_weights(module, gain)

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        for_scores, for_value = self.body(self.standardiser(self.inputs(observation, geometry)))
        return self.scores(for_scores), self.value(for_value)[:, 0]

    def inputs(self, observation: Tensor, geometry: Geometry) -> Tensor:
        """Return what the standardiser is given."""
        return observation[:, : geometry.layout.size]


class UserNetwork(nn.Module):
    """This wraps a user's network, gives it the observations that it asks for, and checks it.

    The user's class is made from an observation space and an action space, and maps observations
    to scores and a value.
    """

    def __init__(self, user_class: Any, layout: Layout) -> None:
        super().__init__()
        user_layout = copy.copy(layout)
        user_layout.observations = getattr(user_class, "observations", layout.observations)
        self._places = layout.places if user_layout.is_named else None
        self.own = user_class(user_layout.space, layout.actions.space)

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        flat = observation[:, : geometry.layout.size]
        if self._places:
            outputs = self.own({name: flat[:, place] for name, place in self._places.items()})
        else:
            outputs = self.own(flat)
        batch = len(observation)
        actions = geometry.layout.actions.size
        is_pair = isinstance(outputs, tuple | list) and len(outputs) == 2
        if not is_pair or outputs[0].shape != (batch, actions) or outputs[1].numel() != batch:
            raise InputError(
                f"{type(self.own).__name__}.forward must return two tensors: scores of shape "
                f"(batch, {actions}), and values of shape (batch,)."
            )
        scores, value = outputs
        return scores, value.reshape(-1)


def make_network(network: str | type, layout: Layout, hyper: Hyperparameters) -> nn.Module:
    """Make an untrained network from "shared", "mlp" or a user's class."""
    if not isinstance(network, str):
        return UserNetwork(network, layout)
    if network == "mlp":
        return MlpNetwork(layout, hyper.standardise)
    return SharedNetwork(layout, hyper.width, hyper.standardise)


def standardise(network: nn.Module, samples: Iterable[tuple[Tensor, Geometry]]) -> None:
    """Fit a network's standardiser, if it has one, to observations of each of its scenarios."""
    if not isinstance(network, SharedNetwork | MlpNetwork):
        return
    if isinstance(network.standardiser, Standardiser):
        network.standardiser.fit(torch.cat([network.inputs(*sample) for sample in samples]))


def ignore_size(network: nn.Module, layout: Layout) -> None:
    """Hide from a standardised shared network the inputs that grow with the size of a course.

    Trained only on small courses, it would make wild guesses at their values on a large one.
    """
    if isinstance(network, SharedNetwork) and isinstance(network.standardiser, Standardiser):
        course = layout.course_features  # These are the last of its inputs.
        network.standardiser.ignore([course.index(name) - len(course) for name in SITTING_COUNTS])


def requirements(name: str, layout: Layout) -> dict[str, Any]:
    """Return what the weights of the network with this `name` assume about a layout."""
    needs: dict[str, Any] = {
        "course features": list(layout.course_features),
        "skill features": list(layout.skill_features),
    }
    if name != "shared":
        needs |= {"skills": layout.skills, "actions": layout.actions.size, "inputs": layout.size}
        if layout.actions.subsets:
            needs["subsets"] = [list(subset) for subset in layout.actions.subsets]
    return needs
