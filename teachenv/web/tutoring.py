"""Each arm's teacher, run through a Tutor on the slides' clock: a step for each showing."""

import threading
from collections.abc import Sequence

from teachenv.support.errors import InputError
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.tutor import Tutor
from teachenv.web.deck import WebCard
from teachenv.web.design import StudyDesign

#: A card's name, and whether its answer was right. None means that it was only studied.
Showing = tuple[str, bool | None]
_LEARNER = "participant"


class ArmTeachers:
    """Asks the arms' teachers for cards.

    It keeps nothing of a participant, so restarting the server cannot change what a teacher does.
    """

    def __init__(self, design: StudyDesign) -> None:
        self._design = design
        self._lock = threading.Lock()  # An arm's participants share its teacher.
        # Try each teacher now, so that no participant meets its errors or waits for it to compile.
        for arm in design.teachers:
            first = self.choose(arm, design.sample, seed=0, showings=[])
            if design.settings.showings > 1:
                self.choose(arm, design.sample, seed=0, showings=[(first, False)])

    def choose(
        self, arm: str, cards: Sequence[WebCard], seed: int, showings: Sequence[Showing]
    ) -> str:
        """Return the name of the card that the arm's teacher shows after these `showings`."""
        with self._lock:
            teacher = self._design.teachers[arm]
            scenario = self._design.scenario(cards, teacher)
            tutor = Tutor(scenario, teacher, seed=seed)
            times = (SECONDS_IN_DAY * scenario.calendar.review_days).tolist()
            for (name, correct), at in zip(showings, times, strict=False):
                tutor.observe(_LEARNER, name, correct, at)
            chosen = tutor.next(_LEARNER, times[len(showings)], count=1)["item"]
        if chosen.empty:
            raise InputError(f"The arm {arm!r} chose no card. Give it a teacher that shows cards.")
        return str(chosen.iloc[0])
