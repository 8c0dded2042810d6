"""Users' own models as teachers: torch modules, and anything with Stable-Baselines3's `predict`."""

import copy
import inspect
import warnings
from contextlib import suppress
from itertools import product
from operator import itemgetter
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Dict
from scipy.special import ndtri
from torch.distributions import Normal

from teachenv import InputError, Scenario, Teacher, View
from teachenv.simulation.actions import KINDS, make_actions
from teachenv.simulation.layout import KNOWLEDGE_LEVELS, OBSERVATIONS, Layout
from teachenv.support.arrays import Array
from teachenv.support.errors import one_of

from .tensors import one_thread

_CHOICES = {"actions": KINDS, "knowledge": KNOWLEDGE_LEVELS, "observations": OBSERVATIONS}
_ONLY_FOR_TRAINING = ("env", "_logger", "replay_buffer", "rollout_buffer")


def adapt(model: Any, declared: dict[str, str], sample: bool) -> Teacher:
    if not hasattr(model, "predict") and not isinstance(model, torch.nn.Module):
        raise InputError(f"A {type(model).__name__} has no predict, and is not a torch module.")
    return (PredictTeacher if hasattr(model, "predict") else ModuleTeacher)(model, declared, sample)


def pick(scores: Array, view: View, kind: str, sample: bool = False) -> Array:
    """The best feasible action or, with Gumbel noise, a draw from the softmax of the scores."""
    if scores.shape != view.action_mask.shape or np.isnan(scores).any():
        raise InputError(
            f"A network must give scores of shape {view.action_mask.shape}, none of them NaN, for "
            f"{kind} actions. It gave {scores.shape}. Correct it, or say which actions it takes."
        )
    scores = _with_gumbel_noise(scores, view) if sample else scores
    return scores if kind == "priority" else np.where(view.action_mask, scores, -np.inf).argmax(1)


class ModuleTeacher(Teacher):
    """The module maps observations to scores, or to a tuple that starts with them."""

    def __init__(self, model: Any, declared: dict[str, str], sample: bool) -> None:
        self._model = model
        self._sample = sample
        self.__name__ = type(model).__name__
        self._frames = 1
        stored = getattr(getattr(model, "observation_space", None), "teachenv_arguments", None)
        own = {name: getattr(model, name, None) for name in _CHOICES}
        own = {name: value for name, value in own.items() if isinstance(value, str)}
        known = (stored or _from_env(model, "teachenv_arguments") or {}) | own | declared
        self._known = {name: one_of(name, known[name], _CHOICES[name]) for name in known}

    def _for_scenario(self, scenario: Scenario) -> Self:
        teacher = copy.copy(self)
        layout, teacher._frames = self._layout_in(scenario)
        vars(teacher).update(layout.arguments)
        teacher.has_state = self.has_state or teacher._frames > 1
        return teacher

    def act(self, view: View) -> Any:
        like = next(self._model.parameters(), torch.zeros(()))
        observation = _map(lambda part: torch.from_numpy(part).to(like), view.observation)
        modes = {part: part.training for part in self._model.modules()}
        try:
            with torch.no_grad(), one_thread():
                outputs = self._model.eval()(observation)
        finally:
            for part, mode in modes.items():
                part.training = mode
        scores = outputs[0] if isinstance(outputs, tuple | list) else outputs
        return pick(scores.double().cpu().numpy(), view, self.actions, self._sample)

    def _layout_in(self, scenario: Scenario) -> tuple[Layout, int]:
        """The one that agrees with all that is known of the model, and the frames it stacks."""
        space = getattr(self._model, "observation_space", None)
        action_space = getattr(self._model, "action_space", None)
        known = {} if action_space is not None else {"actions": scenario.protocol.actions}
        known |= ({} if space is not None else {"observations": "flat"}) | self._known
        fits: dict[tuple[str, str], tuple[Layout, int]] = {}
        options = ([known[name]] if name in known else each for name, each in _CHOICES.items())
        for kind, knowledge, form in product(*options):
            with suppress(InputError):  # Too many subsets: the model cannot be built on them.
                knowledge = "history" if form == "events" else knowledge
                layout = Layout(scenario, make_actions(kind, scenario), knowledge, form)
                frames = 1 if space is None else _frames_in(space, layout.space)
                if frames and action_space in (None, layout.actions.space):
                    fits.setdefault((knowledge, form), (layout, frames))
        found = [fit for fit in fits.values() if fit[1] == 1] or list(fits.values())
        if not found:
            raise InputError(
                f"This {self.__name__} has spaces and settings ({known}) that fit no environment "
                "of this scenario. Evaluate it on the scenario it was trained on."
            )
        if len(found) > 1:
            raise InputError(
                f"Nothing tells what this {self.__name__} was shown in training. Say so, as in "
                'teachenv.as_teacher(model, knowledge="history", observations="flat").'
            )
        return found[0]


class PredictTeacher(ModuleTeacher):
    """Repeats the VecNormalize and the stacking of frames that the model was trained behind."""

    def __init__(self, model: Any, declared: dict[str, str], sample: bool) -> None:
        super().__init__(model, declared, sample)
        self._normalizer: Any = getattr(model, "get_vec_normalize_env", lambda: None)()
        if self._normalizer is None and getattr(model, "_last_original_obs", None) is not None:
            advice = "Load it with env= its VecNormalize, or it is shown raw observations."
            self._warning = f"This {self.__name__} was trained behind VecNormalize. {advice}"
            warnings.warn(self._warning, stacklevel=1)
        self._padding = _from_env(model, "padding_type")
        policy = getattr(model, "policy", model)
        own, inner = (
            inspect.signature(getattr(each, "predict", model.predict)) for each in (model, policy)
        )
        takes_any = any(each.kind is each.VAR_KEYWORD for each in own.parameters.values())
        self._takes_masks = "action_masks" in (inner if takes_any else own).parameters
        homes = [getattr(each, "predict", type).__module__ for each in (model, policy)]
        is_stock = all(home.startswith(("stable_baselines3", "sb3_contrib")) for home in homes)
        self._has_distribution = is_stock and hasattr(policy, "get_distribution")
        self._has_distribution &= not hasattr(policy, "lstm_actor")
        self.has_state = hasattr(policy, "lstm_actor") or not is_stock
        if hasattr(model, "_excluded_save_params"):  # So that it can travel to a worker.
            self._model = copy.copy(model)
            vars(self._model).update(dict.fromkeys(_ONLY_FOR_TRAINING))
            self._model.action_space = copy.deepcopy(model.action_space)

    def reset(self, view: View) -> None:
        self._stack: list[Any] = []
        self._states: dict[int, Any] = {}

    def act(self, view: View) -> Any:
        observation = self._prepared(view.observation)
        masks = {"action_masks": view.action_mask.copy()} if self._takes_masks else {}
        named = masks | {"episode_start": np.full(view.students, not self._states)}
        if not self._sample:
            return self._predict(-1, observation, named)
        if self._has_distribution:
            return self._drawn(observation, masks, view)
        # Any other model draws from the global generators, so each student seeds them in turn.
        actions = []
        numpy_state = np.random.get_state()
        with torch.random.fork_rng([]):
            for b, seed in enumerate((view.random(1)[:, 0] * 2**32).astype(int).tolist()):
                np.random.seed(seed)
                if hasattr(self._model, "exploration_rate"):  # DQN explores with its space's own.
                    self._model.action_space.seed(seed)
                torch.default_generator.manual_seed(seed)
                own, others = (_map(itemgetter([b]), each) for each in (observation, named))
                actions.append(self._predict(b, own, others))
        np.random.set_state(numpy_state)
        return np.concatenate(actions)

    def _predict(self, row: int, observation: Any, named: dict[str, Array]) -> Any:
        actions, self._states[row] = self._model.predict(
            observation, state=self._states.get(row), deterministic=not self._sample, **named
        )
        return actions

    def _drawn(self, observation: Any, masks: dict[str, Array], view: View) -> Array:
        policy = getattr(self._model, "policy", self._model)
        policy.set_training_mode(False)
        tensors, _ = policy.obs_to_tensor(observation)
        with torch.no_grad():
            law = policy.get_distribution(tensors, **masks).distribution
        if isinstance(law, Normal):
            noise = law.scale.cpu().numpy() * ndtri(view.random())
            return np.clip(law.loc.cpu().numpy() + noise, -1, 1)  # type: ignore[no-any-return]
        return np.asarray(_with_gumbel_noise(law.logits.cpu().numpy(), view).argmax(axis=1))

    def _prepared(self, frame: Any) -> Any:
        space = getattr(self._model, "observation_space", None)
        normalizer = self._normalizer
        comes_first = normalizer and _shapes(normalizer.observation_space) != _shapes(space)
        frame = normalizer.normalize_obs(frame) if comes_first else frame
        # Gymnasium's stack has an axis of its own and repeats the first frame. SB3's does neither.
        has_axis = space is not None and len(next(iter(_shapes(space).values()))) > 1
        if self._frames > 1 or has_axis:
            repeats = self._padding == "reset" if self._padding else has_axis
            padding = frame if repeats else _map(np.zeros_like, frame)
            self._stack = [*(self._stack or [padding] * self._frames)[1:], frame]
            join: Any = np.stack if has_axis else np.concatenate
            frame = _map(lambda *frames: join(frames, axis=1), *self._stack)
        return normalizer.normalize_obs(frame) if normalizer and not comes_first else frame


def _with_gumbel_noise(scores: Array, view: View) -> Array:
    return scores - np.log(-np.log(view.random(scores.shape[1])))


def _map(function: Any, *observations: Any) -> Any:
    """Over arrays, or over each name of dictionaries of them."""
    if not isinstance(observations[0], dict):
        return function(*observations)
    return {name: function(*(each[name] for each in observations)) for name in observations[0]}


def _from_env(model: Any, name: str) -> Any:
    with suppress(AttributeError, EOFError, OSError):  # No environment, or one that is closed.
        return model.get_env().get_attr(name, 0)[0] if model.get_env().has_attr(name) else None


def _shapes(space: Any) -> dict[str, tuple[int, ...]]:
    parts = space if isinstance(space, Dict) else {"": space}
    return {name: parts[name].shape or () for name in parts}


def _frames_in(space: Any, frame: Any) -> int:
    """How many of the `frame` make up the `space`; 0 if no number does."""
    whole = _shapes(space)
    one = _shapes(frame)
    counts = {np.prod(whole[name]) / one[name][0] for name in one if whole.keys() == one.keys()}
    return int(max(counts)) if len(counts) == 1 and max(counts) % 1 == 0 else 0
