"""These adapters make teachers of models that users have trained themselves.

A model is a torch module, or anything with the `predict` method of Stable-Baselines3 (SB3). The
work is in showing it the same observations as it saw in training.
"""

import copy
import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple, Self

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

#: The arguments of an environment that decide what a model sees and does, with their values.
_CHOICES = {"actions": KINDS, "knowledge": KNOWLEDGE_LEVELS, "observations": OBSERVATIONS}
_ONLY_FOR_TRAINING = ("env", "_logger", "replay_buffer", "rollout_buffer")
#: The key of a recurrent state that belongs to the whole batch, and not to one student.
_WHOLE_BATCH = -1


class _ModelInput(NamedTuple):
    """What a model takes: observations of this layout, in a stack of that many frames."""

    layout: Layout
    frames: int


def adapt(model: Any, declared: dict[str, str], sample: bool) -> Teacher:
    """Make a teacher of a trained model, for `as_teacher`.

    Args:
        model: a torch module, or anything with SB3's `predict`.
        declared: what the user has said of its `actions`, `knowledge` and `observations`.
        sample: whether to draw each action, instead of taking the likeliest.
    """
    if hasattr(model, "predict"):
        return PredictTeacher(model, declared, sample)
    if isinstance(model, torch.nn.Module):
        return ModuleTeacher(model, declared, sample)
    raise InputError(f"A {type(model).__name__} has no predict, and is not a torch module.")


def pick(scores: Array, view: View, kind: str, sample: bool = False) -> Array:
    """Turn a network's scores into actions of that `kind`.

    Each student gets the best feasible action or, with `sample`, a draw from the softmax of the
    scores. With priority actions, the scores are the action.
    """
    if scores.shape != view.action_mask.shape or np.isnan(scores).any():
        raise InputError(
            f"A network must give scores of shape {view.action_mask.shape}, none of them NaN, for "
            f"{kind} actions. It gave {scores.shape}. Correct it, or say which actions it takes."
        )
    if sample:
        scores = _with_gumbel_noise(scores, view)
    if kind == "priority":
        return scores
    return np.asarray(np.where(view.action_mask, scores, -np.inf).argmax(axis=1))


class ModuleTeacher(Teacher):
    """A torch module as a teacher. It maps observations to scores, or to a tuple led by them."""

    _is_trained = True

    def __init__(self, model: Any, declared: dict[str, str], sample: bool) -> None:
        self._model = model
        self._sample = sample
        self.__name__ = type(model).__name__
        self._frames = 1
        self._known = _known_arguments(model, declared)

    def act(self, view: View) -> Any:
        # Observations get the type and the device of the module's parameters.
        parameter = next(self._model.parameters(), torch.zeros(()))
        observation = _map(lambda array: torch.from_numpy(array).to(parameter), view.observation)
        with _evaluating(self._model), torch.no_grad(), one_thread():
            outputs = self._model(observation)
        scores = outputs[0] if isinstance(outputs, tuple | list) else outputs
        return pick(scores.double().cpu().numpy(), view, self.actions, self._sample)

    def _for_scenario(self, scenario: Scenario) -> Self:
        layout, frames = self._input_in(scenario)
        teacher = copy.copy(self)
        teacher.actions = layout.actions.kind
        teacher.knowledge = layout.knowledge
        teacher.observations = layout.observations
        teacher._frames = frames
        teacher.has_state = self.has_state or frames > 1
        return teacher

    def _input_in(self, scenario: Scenario) -> _ModelInput:
        """Return the one input in this scenario that agrees with what is known of the model."""
        known = {}
        # Where the model has no space to tell by, it is taken to use the environment's default.
        if getattr(self._model, "action_space", None) is None:
            known["actions"] = scenario.protocol.actions
        if getattr(self._model, "observation_space", None) is None:
            known["observations"] = "flat"
        known |= self._known
        inputs = self._possible_inputs(scenario, known)
        unstacked = [candidate for candidate in inputs if candidate.frames == 1]
        inputs = unstacked or inputs
        if not inputs:
            raise InputError(
                f"This {self.__name__} has spaces and settings ({known}) that fit no environment "
                "of this scenario. Evaluate it on the scenario it was trained on."
            )
        if len(inputs) > 1:
            raise InputError(
                f"Nothing tells what this {self.__name__} was shown in training. Say so, as in "
                'teachenv.as_teacher(model, knowledge="history", observations="flat").'
            )
        return inputs[0]

    def _possible_inputs(self, scenario: Scenario, known: dict[str, str]) -> list[_ModelInput]:
        """Try every value of the arguments that are not `known` against the model's spaces.

        Where several kinds of action have the same space, the first of them is kept.
        """
        observation_space = getattr(self._model, "observation_space", None)
        action_space = getattr(self._model, "action_space", None)
        choices = [[known[name]] if name in known else _CHOICES[name] for name in _CHOICES]
        inputs: dict[tuple[str, str], _ModelInput] = {}
        for kind, knowledge, form in product(*choices):
            if form == "events":  # Events are the same at every level of knowledge.
                knowledge = "history"
            try:
                layout = Layout(scenario, make_actions(kind, scenario), knowledge, form)
            except InputError:  # Too many subsets: the model cannot have been built on them.
                continue
            frames = 1 if observation_space is None else _frames_in(observation_space, layout.space)
            if frames and action_space in (None, layout.actions.space):
                inputs.setdefault((knowledge, form), _ModelInput(layout, frames))
        return list(inputs.values())


class PredictTeacher(ModuleTeacher):
    """A model with SB3's `predict` as a teacher.

    It repeats the VecNormalize and the stacking of frames that the model was trained behind.
    """

    def __init__(self, model: Any, declared: dict[str, str], sample: bool) -> None:
        super().__init__(model, declared, sample)
        self._normalizer: Any = None
        if hasattr(model, "get_vec_normalize_env"):
            self._normalizer = model.get_vec_normalize_env()
        was_normalized = getattr(model, "_last_original_obs", None) is not None
        if was_normalized and self._normalizer is None:
            advice = "Load it with env= its VecNormalize, or it is shown raw observations."
            self._warning = f"This {self.__name__} was trained behind VecNormalize. {advice}"
            warnings.warn(self._warning, stacklevel=1)
        #: How Gymnasium's FrameStackObservation began its stack, if the model's env had one.
        self._padding_type = _from_env(model, "padding_type")

        policy = getattr(model, "policy", model)
        is_stock = _has_sb3s_predict(model) and _has_sb3s_predict(policy)
        is_recurrent = hasattr(policy, "lstm_actor")
        self._takes_masks = _takes_masks(model, policy)
        self.has_state = is_recurrent or not is_stock
        self._has_distribution = not self.has_state and hasattr(policy, "get_distribution")
        if hasattr(model, "_excluded_save_params"):  # It is one of SB3's algorithms.
            self._model = _without_training_parts(model)

    def reset(self, view: View) -> None:
        #: The latest frames, oldest first.
        self._stack: list[Any] = []
        #: The recurrent states that `predict` gave, by student or for _WHOLE_BATCH.
        self._states: dict[int, Any] = {}

    def act(self, view: View) -> Any:
        observation = self._as_in_training(view.observation)
        masks = {"action_masks": view.action_mask.copy()} if self._takes_masks else {}
        is_first_step = not self._states
        arguments = masks | {"episode_start": np.full(view.students, is_first_step)}
        if not self._sample:
            return self._predict(_WHOLE_BATCH, observation, arguments)
        if self._has_distribution:
            return self._draw_from_distribution(observation, masks, view)
        return self._predict_one_by_one(observation, arguments, view)

    def _predict(self, student: int, observation: Any, arguments: dict[str, Array]) -> Any:
        state = self._states.get(student)
        actions, self._states[student] = self._model.predict(
            observation, state=state, deterministic=not self._sample, **arguments
        )
        return actions

    def _draw_from_distribution(
        self, observation: Any, masks: dict[str, Array], view: View
    ) -> Array:
        """Draw from the policy's distribution of actions, with the view's random numbers."""
        policy = getattr(self._model, "policy", self._model)
        policy.set_training_mode(False)
        tensors, _ = policy.obs_to_tensor(observation)
        with torch.no_grad():
            distribution = policy.get_distribution(tensors, **masks).distribution
        if isinstance(distribution, Normal):
            noise = distribution.scale.cpu().numpy() * ndtri(view.random())
            return np.asarray(np.clip(distribution.loc.cpu().numpy() + noise, -1, 1))
        logits = distribution.logits.cpu().numpy()
        return np.asarray(_with_gumbel_noise(logits, view).argmax(axis=1))

    def _predict_one_by_one(
        self, observation: Any, arguments: dict[str, Array], view: View
    ) -> Array:
        """Let the model draw from the global generators, which each student seeds in turn."""
        seeds = (view.random(1)[:, 0] * 2**32).astype(int).tolist()
        actions = []
        numpy_state = np.random.get_state()
        with torch.random.fork_rng([]):
            for student, seed in enumerate(seeds):
                np.random.seed(seed)
                if hasattr(self._model, "exploration_rate"):  # DQN explores by its space's draws.
                    self._model.action_space.seed(seed)
                torch.default_generator.manual_seed(seed)
                row = itemgetter([student])
                actions.append(self._predict(student, _map(row, observation), _map(row, arguments)))
        np.random.set_state(numpy_state)
        return np.concatenate(actions)

    def _as_in_training(self, frame: Any) -> Any:
        """Normalise and stack an observation, in the order in which training's wrappers did."""
        space = getattr(self._model, "observation_space", None)
        normalizer = self._normalizer
        if not normalizer:
            return self._stacked(frame, space)
        if _shapes(normalizer.observation_space) == _shapes(space):
            return normalizer.normalize_obs(self._stacked(frame, space))
        return self._stacked(normalizer.normalize_obs(frame), space)

    def _stacked(self, frame: Any, space: Any) -> Any:
        """Add a frame to the stack and return that, if the model's `space` is a stack of frames.

        Gymnasium's stack has an axis of its own, and by default starts full of the first frame.
        SB3's joins the frames end to end, and starts with zeros.
        """
        has_frame_axis = space is not None and len(next(iter(_shapes(space).values()))) > 1
        if self._frames == 1 and not has_frame_axis:
            return frame
        if not self._stack:
            repeats = self._padding_type == "reset" if self._padding_type else has_frame_axis
            padding = frame if repeats else _map(np.zeros_like, frame)
            self._stack = [padding] * self._frames
        self._stack = [*self._stack[1:], frame]
        join: Any = np.stack if has_frame_axis else np.concatenate
        return _map(lambda *frames: join(frames, axis=1), *self._stack)


def _known_arguments(model: Any, declared: dict[str, str]) -> dict[str, str]:
    """Collect what is known of the arguments of the environment that a model was trained in.

    What the user has `declared` comes before the model's attributes of the same names, and those
    come before what its observation space or its environment remembers.
    """
    space = getattr(model, "observation_space", None)
    remembered = getattr(space, "teachenv_arguments", None)
    known = dict(remembered or _from_env(model, "teachenv_arguments") or {})
    for name in _CHOICES:
        attribute = getattr(model, name, None)
        if isinstance(attribute, str):
            known[name] = attribute
    known |= declared
    return {name: one_of(name, value, _CHOICES[name]) for name, value in known.items()}


def _from_env(model: Any, name: str) -> Any:
    """Return an attribute of the environment that an SB3 model still holds, or None."""
    with suppress(AttributeError, EOFError, OSError):  # No environment, or one that is closed.
        env = model.get_env()
        if env.has_attr(name):
            return env.get_attr(name, 0)[0]
    return None


def _has_sb3s_predict(model: Any) -> bool:
    """Return whether `predict` is the library's own, and not a user's that might keep state."""
    if not hasattr(model, "predict"):
        return False
    module: str = model.predict.__module__
    return module.startswith(("stable_baselines3", "sb3_contrib"))


def _takes_masks(model: Any, policy: Any) -> bool:
    """Return whether `predict` takes `action_masks`, itself or by passing them to the policy."""
    parameters = inspect.signature(model.predict).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        parameters = inspect.signature(getattr(policy, "predict", model.predict)).parameters
    return "action_masks" in parameters


def _without_training_parts(model: Any) -> Any:
    """Return a light copy of an SB3 algorithm, which can be sent to a worker."""
    light = copy.copy(model)
    vars(light).update(dict.fromkeys(_ONLY_FOR_TRAINING))
    light.action_space = copy.deepcopy(model.action_space)  # Sampling may seed it.
    return light


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Put a module in evaluation mode, and afterwards give each of its parts its own mode back."""
    modes = {part: part.training for part in module.modules()}
    try:
        module.eval()
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def _with_gumbel_noise(scores: Array, view: View) -> Array:
    """Add the noise under which the highest score is a draw from the softmax of the scores."""
    return scores - np.log(-np.log(view.random(scores.shape[1])))


def _map(function: Callable[..., Any], *observations: Any) -> Any:
    """Apply a function to observations that are arrays, or name by name to dictionaries of them."""
    if not isinstance(observations[0], dict):
        return function(*observations)
    return {name: function(*(named[name] for named in observations)) for name in observations[0]}


def _shapes(space: Any) -> dict[str, tuple[int, ...]]:
    """Return the shape of each named part of a space. A Box has one part, with an empty name."""
    parts = space if isinstance(space, Dict) else {"": space}
    return {name: parts[name].shape or () for name in parts}


def _frames_in(space: Any, frame_space: Any) -> int:
    """Return how many frames make up an observation of `space`, or 0 if no whole number does."""
    shapes = _shapes(space)
    frame_shapes = _shapes(frame_space)
    if shapes.keys() != frame_shapes.keys():
        return 0
    counts = {np.prod(shapes[name]) / frame_shapes[name][0] for name in shapes}
    if len(counts) != 1:
        return 0
    (count,) = counts
    return int(count) if count % 1 == 0 else 0
