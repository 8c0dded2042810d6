"""Each arm's teacher, asked as a Tutor asks it, on the slides' clock: a step for each showing.

The study has its own store, so this needs none of a Tutor's.
"""

import threading
from collections.abc import Sequence

from teachenv.support.errors import InputError
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring.arguments import checked_outcome
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.sitting import Sitting
from teachenv.tutoring.store.schema import Profile, StoredRow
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
            course = Course(scenario, teacher, objective=None, seed=seed)
            days = scenario.calendar.review_days.tolist()
            rows = [
                StoredRow(SECONDS_IN_DAY * day, name, checked_outcome(correct))
                for (name, correct), day in zip(showings, days, strict=False)
            ]
            learner = Learner(_LEARNER, course, Profile())
            learner.extend(rows, Clock(scenario))
            chosen = Sitting(course, learner, days[len(showings)]).next_items(1)
        if not len(chosen):
            raise InputError(f"The arm {arm!r} chose no card. Give it a teacher that shows cards.")
        return scenario.item_names[chosen.item()]
