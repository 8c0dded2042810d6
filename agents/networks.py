"""Networks from a batch of observations to a score for each action and a value."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from teachenv import InputError
from teachenv.simulation.layout import COURSE_FEATURES, Layout
from teachenv.simulation.observations import LOGIT_SCALE
from teachenv.support.errors import one_of

#: Below any real score, yet finite, so that multiplying by zero gives zero.
MASKED = -1e8
_GAIN_SCALE = 100.0
#: PPO's logits are so many times the scores, so that a decided policy needs no large weights.
LOGIT_GAIN = 4.0


class Geometry(nn.Module):
    """The sizes and skill sets of one scenario, kept apart from the weights that suit any."""

    membership: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        self.kind = layout.actions.kind
        subsets = layout.actions.subsets
        membership = torch.zeros(self.layout.skills, layout.actions.size if subsets else 0)
        rows = [skill for subset in subsets for skill in subset]
        columns = [number for number, subset in enumerate(subsets) for _ in subset]
        membership[rows, columns] = 1
        self.register_buffer("membership", membership, persistent=False)

    def mask(self, observation: Tensor) -> Tensor:
        """(B, A) feasibility. Where nothing is feasible, every action is as good as another."""
        mask = observation[:, self.layout.mask_part] > 0
        return mask | ~mask.any(dim=1, keepdim=True)

    def sum_by_action(self, observation: Tensor, by_skill: Tensor) -> Tensor:
        """(B, C, A) sums over each action's skills of (B, C, K) values. Waiting has none."""
        if self.kind == "subset":
            return by_skill @ self.membership
        sums = self._sum_by_item(observation, by_skill) if self.kind == "item" else by_skill
        return sums if self.layout.actions.wait < 0 else nn.functional.pad(sums, (0, 1))

    def _sum_by_item(self, observation: Tensor, by_skill: Tensor) -> Tensor:
        skills = self.layout.skills
        items = observation[:, self.layout.item_part].unflatten(1, (self.layout.items, -1))
        slots = (items * skills).round().long().transpose(1, 2)
        membership = by_skill.new_zeros(len(slots), skills + 1, self.layout.items)
        # Row 0 takes the padding.
        return by_skill @ membership.scatter_(1, slots, 1.0)[:, 1:]


class SharedNetwork(nn.Module):
    """One small network applied to every skill, so no weight depends on the course's size.

    Each skill gets a score for a win and one for a failure. An action's score sums those of
    its skills, weighted by its predicted chance of success. The value sums over skills.
    """

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        features = layout.skill_features
        self._gains = slice(features.index("win_gain"), features.index("failure_gain") + 1)
        self._strength = features.index("strength")
        self._feasible = features.index("feasible")
        self.skill_in = nn.Linear(len(features) + 2 + len(COURSE_FEATURES), width)
        self.hidden = nn.Linear(width, width)
        self.context = nn.Linear(2 * width, width, bias=False)
        self.mixed = nn.Linear(width, width)
        self.out = nn.Linear(width, 3)
        self.gains_out = nn.Linear(2, 3, bias=False)
        self.sharpness = nn.Parameter(torch.zeros(()))
        with torch.no_grad():
            self.out.weight.mul_(0.1)
            self.out.bias.zero_()
            self.gains_out.weight.zero_()

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        layout = geometry.layout
        course = observation[:, : len(COURSE_FEATURES)]
        skills = observation[:, layout.skill_part].unflatten(1, (layout.skills, -1))
        gains = skills[..., self._gains]
        # Gains span orders of magnitude, and small ones still decide between skills.
        log_gains = gains.sign() * (_GAIN_SCALE * gains.abs() + 1).log() / 2
        everywhere = course[:, None].expand(-1, layout.skills, -1)
        # Layers see (B * K, width): in-place operations on views make the backward pass copy.
        inputs = torch.cat([skills, log_gains, everywhere], dim=2).flatten(0, 1)
        hidden = self.hidden(self.skill_in(inputs).relu_()).relu_()
        feasible = skills[..., self._feasible]
        shares = feasible / feasible.sum(dim=1, keepdim=True).clamp(min=1)
        pooling = torch.stack([shares, torch.full_like(shares, 1 / layout.skills)], dim=1)
        context = self.context((pooling @ hidden.unflatten(0, shares.shape)).flatten(1))
        hidden = (self.mixed(hidden).unflatten(0, shares.shape) + context[:, None]).relu_()
        by_skill = self.out(hidden) + self.gains_out(10 * gains)
        value = by_skill[..., 2].sum(dim=1)
        if geometry.kind == "priority":
            return by_skill[..., 0], value
        summed = torch.stack(
            [by_skill[..., 0], by_skill[..., 1], skills[..., self._strength]], dim=1
        )
        score, win_margin, strength = geometry.sum_by_action(observation, summed).unbind(dim=1)
        ability = course[:, COURSE_FEATURES.index("ability"), None]
        logit = ability - observation[:, layout.difficulty_part] + strength.detach()
        # A chosen item's difficulty is known, so its outcome is far less uncertain than a set's.
        sharpness = self.sharpness.exp() * LOGIT_SCALE * (16 if geometry.kind == "item" else 2)
        score = score + (torch.sigmoid(logit * sharpness) - 0.5) * win_margin
        return score + _for_waiting(course, layout) if layout.actions.wait >= 0 else score, value


def _for_waiting(course: Tensor, layout: Layout) -> Tensor:
    """(B, A) a start that spreads a budget evenly. Equal scores would spend it at once."""
    left = layout.skills * course[:, COURSE_FEATURES.index("reviews_left_per_skill"), None].expm1()
    occasions = layout.steps * (1 - course[:, COURSE_FEATURES.index("progress"), None])
    odds = layout.actions.wait * ((occasions - left).clamp(min=0) + 0.01) / (left + 0.01)
    return nn.functional.pad(odds.log() / LOGIT_GAIN, (layout.actions.wait, 0))


class StockNetwork(nn.Module):
    """The network of SB3's MlpPolicy for PPO: two layers of 64 for each of scores and value."""

    def __init__(self, layout: Layout) -> None:
        from stable_baselines3.common.policies import BasePolicy
        from stable_baselines3.common.torch_layers import MlpExtractor

        super().__init__()
        self.body = MlpExtractor(layout.size, [64, 64], nn.Tanh, torch.get_default_device())
        self.scores = nn.Linear(64, layout.actions.size)
        self.value = nn.Linear(64, 1)
        for part, gain in ((self.body, 2**0.5), (self.scores, 0.01), (self.value, 1.0)):
            for module in part.modules():
                BasePolicy.init_weights(module, gain)

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        for_scores, for_value = self.body(observation[:, : geometry.layout.size])
        return self.scores(for_scores), self.value(for_value)[:, 0]


class OwnNetwork(nn.Module):
    """A user's class, made from the two spaces. It maps observations to scores and a value."""

    def __init__(self, own: Any, layout: Layout) -> None:
        super().__init__()
        shown = copy.copy(layout)
        form = getattr(own, "observations", "flat")
        shown.observations = one_of("form of observation for train", form, ("flat", "dict"))
        self._places = layout.places if form == "dict" else None
        self.own = own(shown.space, layout.actions.space)

    def forward(self, observation: Tensor, geometry: Geometry) -> tuple[Tensor, Tensor]:
        flat = observation[:, : geometry.layout.size]
        shape = geometry.mask(observation).shape
        outputs = self.own(
            {n: flat[:, p] for n, p in self._places.items()} if self._places else flat
        )
        is_pair = isinstance(outputs, tuple | list) and len(outputs) == 2
        if not is_pair or outputs[0].shape != shape or outputs[1].numel() != shape[0]:
            raise InputError(
                f"{type(self.own).__name__}.forward must return two tensors: scores of shape "
                f"(batch, {shape[1]}), and values of shape (batch,)."
            )
        return outputs[0], outputs[1].reshape(-1)


def make_network(network: str | type, layout: Layout, width: int) -> nn.Module:
    if not isinstance(network, str):
        return OwnNetwork(network, layout)
    return SharedNetwork(layout, width) if network == "shared" else StockNetwork(layout)


def requirements(name: str, layout: Layout) -> dict[str, Any]:
    """What a network's weights assume about observations and actions."""
    needs: dict[str, Any] = {
        "course features": list(COURSE_FEATURES),
        "skill features": list(layout.skill_features),
    }
    if name != "shared":
        needs |= {"skills": layout.skills, "actions": layout.actions.size, "inputs": layout.size}
        if layout.actions.subsets:
            needs["subsets"] = [list(subset) for subset in layout.actions.subsets]
    return needs
