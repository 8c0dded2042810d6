"""StudentModel: a memory for one skill, written in plain NumPy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from teachenv.support.arrays import Flags, Floats

Parameters = Mapping[str, Floats]


class StudentModel(ABC):
    """Subclass it, give it a `name`, and write `recall` and `practise`.

    Both work on N memories at once. `state` is (N, S) and starts as zeros. `elapsed` is (N,),
    the days since each memory's last practice. Each of the `parameters` is (N,). A skill never
    practised has recall 0, and an item's chance is the product over its skills. Keyword
    arguments of the constructor become scenario keys, like the parameters.
    """

    name: ClassVar[str]
    state_size: ClassVar[int] = 1
    #: Defaults, as numbers or distributions, of what is drawn for each skill of a run.
    skill_parameters: ClassVar[Mapping[str, Any]] = {}
    #: The same, for what is drawn for each student.
    student_parameters: ClassVar[Mapping[str, Any]] = {}

    @abstractmethod
    def recall(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        """(N,) the chance of a correct answer."""

    @abstractmethod
    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        """The state after an answer. `elapsed` is inf at a first practice.

        It may have more columns than `state`; other memories are then padded with zeros.
        """

    def total_recall(
        self, state: Floats, elapsed: Floats, waits: Floats, parameters: Parameters
    ) -> Floats:
        """(N,) recall summed over further `waits`. Override it if there is a closed form."""
        total = np.zeros(len(state))
        for wait in waits:
            total += self.recall(state, elapsed + wait, parameters)
        return total
