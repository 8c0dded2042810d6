"""Each arm's teacher, run through a Tutor on the slides' clock: a step for each showing."""

import threading
from collections.abc import Sequence

from teachenv.support.errors import InputError
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.tutor import Tutor
from teachenv.web.deck import WebCard
from teachenv.web.design import StudyDesign

_LEARNER = "participant"


class ArmTeachers:
    """Keeps nothing of a participant, so a restart cannot change what a teacher does."""

    def __init__(self, design: StudyDesign) -> None:
        self._design = design
        self._lock = threading.Lock()
        for arm in design.teachers:  # A fault, and the wait for compiling, come before anyone does.
            first = self.choose(arm, design.sample, 0, [])
            if design.settings.showings > 1:
                self.choose(arm, design.sample, 0, [(first, False)])

    def choose(
        self,
        arm: str,
        cards: Sequence[WebCard],
        seed: int,
        answers: Sequence[tuple[str, bool | None]],
    ) -> str:
        """The name of the card that follows `answers`, each a card's name and the outcome."""
        with self._lock:  # An arm's participants share its teacher.
            teacher = self._design.teachers[arm]
            scenario = self._design.scenario(cards, teacher)
            tutor = Tutor(scenario, teacher, seed=seed)
            times = (SECONDS_IN_DAY * scenario.calendar.review_days).tolist()
            for (name, correct), at in zip(answers, times, strict=False):
                tutor.observe(_LEARNER, name, correct, at)
            chosen = tutor.next(_LEARNER, times[len(answers)], count=1)["item"]
        if chosen.empty:
            raise InputError(f"The arm {arm!r} chose no card. Give it a teacher that shows cards.")
        return str(chosen.iloc[0])
