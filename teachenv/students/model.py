"""StudentModel: how one skill is remembered, written in plain NumPy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from teachenv.students.answer import Answer
from teachenv.support.arrays import Flags, Floats

Parameters = Mapping[str, Floats]


class StudentModel(ABC):
    """Subclass it, give it a `name`, and write `practise` and either `recall` or `logit`.

    Each method works on N memories at once, a memory being one student's of one skill.
    `practise` may take one more argument, `answer`, which is the whole record of each answer:
    `correct`, `is_study`, `grade`, `seconds` and `time_of_day`.

    Args:
        state: (N, S), which starts as zeros.
        elapsed: (N,) the days since the last practice, and inf before the first.
        correct, waits: (N,) the outcome of an answer, and some further numbers of days.
        parameters: each is (N,). They, and the constructor's keywords, become scenario keys.
    """

    name: ClassVar[str]
    state_size: ClassVar[int] = 1
    #: How an item combines its skills. "chances": their `recall`s multiply, and a skill never
    #: practised has 0. "logits": sigmoid(ability - difficulty + the sum of their `logit`s).
    combines: ClassVar[str] = "chances"
    #: Defaults, as numbers or distributions, of what is drawn for each skill of a run.
    skill_parameters: ClassVar[Mapping[str, Any]] = {}
    #: The same for each student. Where logits add, `ability` is one of them, 0 if left out.
    student_parameters: ClassVar[Mapping[str, Any]] = {}
    #: The same for each student and skill.
    student_skill_parameters: ClassVar[Mapping[str, Any]] = {}
    #: The same for each item's `difficulty`, where logits add.
    item_difficulty: ClassVar[Any] = 0.0
    #: For `fit`: the range of a parameter's mean, or of an argument of the constructor. Arguments
    #: are fitted only if they are named here or in `never_negative`.
    fit_bounds: ClassVar[Mapping[str, tuple[Any, Any]]] = {}
    #: For `fit`: what must not be negative, if practice is never to harm nor idle time to help.
    never_negative: ClassVar[tuple[str, ...]] = ()
    #: Where `fit` starts, if not at the default, and what it takes to be the same for everyone.
    _fit_start: ClassVar[Mapping[str, float]] = {}
    _shared: ClassVar[tuple[str, ...]] = ()
    #: Whether `view.model` keeps to its prior unless students have a level for each skill.
    _learns_only_with_level: ClassVar[bool] = False
    #: Whether a wrong answer is meant to lower recall. `fit` then judges harm by the mean outcome.
    _misses_unlearn: ClassVar[bool] = False
    #: For a constructor's argument that can be typed in several ways, what gives its one form.
    _parsers: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}

    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        """Return the chance of a correct answer on an item with this skill alone."""
        offset = parameters["ability"] - parameters["difficulty"]
        chance: Floats = expit(offset + self.logit(state, elapsed, parameters))
        return chance

    def logit(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        """Return what the skill adds to the logit of an item."""
        raise NotImplementedError

    @abstractmethod
    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        """Return the state after an answer. If it is wider, other memories get zeros added."""

    def total_recall(
        self, state: Floats, elapsed: Floats, waits: Floats, parameters: Parameters
    ) -> Floats:
        """Return recall summed over further `waits`. Override it if there is a closed form."""
        total = np.zeros(len(state))
        for wait in waits:
            total += self.recall(state, elapsed + wait, parameters)
        return total

    def parameter_shape(self, name: str) -> tuple[int, ...]:
        """Return (n,) if the parameter `name` is a row of n numbers. It then arrives as (N, n)."""
        return ()

    @classmethod
    def _starts_for(cls, gap: float) -> Mapping[str, float]:
        """Return where `fit` starts, for a log in which a long wait is about `gap` days."""
        return cls._fit_start

    @classmethod
    def _options_for(cls, answers: Answer) -> dict[str, Any]:
        """Return the constructor's arguments that `fit` reads off a log's answers, unfitted."""
        return {}

    def _shortened(self, state: Floats) -> Floats:
        """Return an equivalent state with more zeros at its end, so that it stops growing."""
        return state
