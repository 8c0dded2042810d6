"""These Gymnasium environments teach one student at a time."""

from typing import Any

import gymnasium
import numpy as np

from teachenv.envs import rendering
from teachenv.envs.episodes import Episodes, load_scenario, seed_of
from teachenv.scenarios.protocols import COURSE, DECK, Protocol
from teachenv.scenarios.scenario import ScenarioLike
from teachenv.support.arrays import Array, Bits, Flags
from teachenv.support.randomness import Stream, run_keys, seed_keys

_PLAIN_INTEGERS = (int, np.int64)


class ReviewEnv(gymnasium.Env[Any, Any]):
    """An episode is one student's course, and each step is one review.

    Args:
        scenario: a preset's name, a dictionary of keys, a TOML file, a folder or a Scenario.
        actions: "skill", "subset", "priority" or "item".
        knowledge: "full" shows the true parameters, and "history" only what a tutor sees.
        reward: "dense" pays each answer's gain, and "sparse" the objective at the end.
            "believed" pays the gain as it seems to a teacher with that `knowledge`.
        render_mode: None, "ansi" or "rgb_array".
        observations: "flat", "dict" for named arrays, or "events" for only what just happened.
            "outlook" and "outlook-dict" add what each skill's further reviews are worth.
        uniform_info: give every `info` the same keys, as Minari's `record_infos` needs. Metrics
            are then 0 until the last step.
    """

    metadata = rendering.METADATA
    _protocol: Protocol

    def __init__(
        self,
        scenario: ScenarioLike | None = None,
        actions: str | None = None,
        knowledge: str = "full",
        reward: str = "dense",
        render_mode: str | None = None,
        observations: str = "flat",
        uniform_info: bool = False,
    ) -> None:
        self.scenario = load_scenario(self._protocol, scenario)
        actions = self._protocol.actions if actions is None else actions
        self.episodes = Episodes(self.scenario, actions, knowledge, reward, observations)
        #: The skills of each action, when actions are subsets.
        self.subsets = list(self.episodes.actions.subsets) or None
        self.observation_space = self.episodes.layout.space
        self.action_space = self.episodes.actions.space
        #: For a model that was trained behind wrappers to find out what it was shown.
        self.teachenv_arguments = self.episodes.layout.arguments
        self.render_mode = rendering.checked_mode(render_mode)
        self._seed_key: Bits | None = None
        self._episode = 0
        # A step is short enough for any small array to count. So each discrete action is made into
        # a batch of one here, and the mask is converted for `info` only when it changes.
        discrete_actions = 0 if actions == "priority" else self.episodes.actions.size
        self._action_batches = list(np.arange(discrete_actions)[:, None])
        self._mask: Flags | None = None
        self._has_uniform_info = uniform_info

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the next episode or, with a `seed`, its first. There are no `options`."""
        super().reset(seed=seed)
        if seed is not None or self._seed_key is None:
            self._seed_key = seed_keys([seed_of(self)])
            self._episode = 0
        run = run_keys(self._seed_key, Stream.ENVIRONMENT, range(self._episode, self._episode + 1))
        self._episode += 1
        observation = self.episodes.layout.shown(self.episodes.start(run)[0])
        return observation, self._filled({"action_mask": self._sampling_mask()})

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Give one review. An infeasible `action` spends it on nothing."""
        episodes = self.episodes
        if type(action) in _PLAIN_INTEGERS and 0 <= action < len(self._action_batches):
            actions = self._action_batches[action]
        else:
            actions = episodes.checked(action, ())
        observation, reward, answers, p_correct = episodes.step(actions)
        assert answers.items is not None
        item = answers.items.item()
        wait = episodes.actions.wait
        has_waited = wait >= 0 and actions.item() == wait
        info = {
            "action_mask": self._sampling_mask(),
            "feasible": item >= 0 or has_waited,
            "item": item,
            "correct": answers.correct.item(),
        }
        if episodes.shows_chances:
            info["p_correct"] = p_correct.item()
        if episodes.ended:
            info |= {name: value.item() for name, value in episodes.simulation.metrics().items()}
        shown = episodes.layout.shown(observation[0])
        return shown, reward.item(), episodes.ended, False, self._filled(info)

    def action_masks(self) -> Flags:
        """Return the feasible actions for MaskablePPO. With priorities, they are the skills."""
        mask: Flags = self.episodes.mask()[0]
        return mask

    def render(self) -> Any:
        """Show the student's true recall of each skill, in the form that `render_mode` names."""
        return rendering.render(self.episodes.simulation, 0, self.render_mode)

    def _filled(self, info: dict[str, Any]) -> dict[str, Any]:
        """With `uniform_info`, add blanks for the keys that an info lacks, and drop any None."""
        if not self._has_uniform_info:
            return info
        blank: dict[str, Any] = {"feasible": True, "item": -1, "correct": False}
        if self.episodes.shows_chances:
            blank["p_correct"] = 0.0
        blank |= dict.fromkeys(self.episodes.simulation.metrics(), 0.0)
        return blank | {key: value for key, value in info.items() if value is not None}

    def _sampling_mask(self) -> Array | None:
        """Return the mask in the form that `action_space.sample` takes."""
        if not self._action_batches:
            return None  # The only mask that Box.sample accepts.
        mask = self.episodes.observer.mask
        if mask is not self._mask:
            self._mask = mask
            self._mask_bytes: Array = mask[0].astype(np.int8)
        return self._mask_bytes.copy()


class MultiSkillReviewEnv(ReviewEnv):
    """This teaches a course: by default `standard`, with subset actions. See ReviewEnv."""

    _protocol = COURSE


class FlashcardReviewEnv(ReviewEnv):
    """This teaches a deck: by default `flashcards`, with a card as the action. See ReviewEnv."""

    _protocol = DECK
