"""These are the base classes of the teachers that keep a model of their own, from the showings."""

from abc import ABC, abstractmethod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from teachenv import View
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.units import SECONDS_IN_DAY

from .ranking import Ranking


class Encounters(NamedTuple):
    """An encounter is one showing of one card to one student. In a course, a card is a skill.

    Each field has an entry for each encounter, and a student's encounters are in order of time.
    """

    #: Card k of student b is the cell b * cards + k.
    cell: Ints
    #: How many showings the student had had before.
    showing: Ints
    #: In seconds from day 0.
    time: Floats
    correct: Flags
    is_study: Flags
    response_seconds: Floats


class OwnModel(ABC):
    """This is what a teacher has worked out about a batch of students from their encounters."""

    def __init__(self, view: View) -> None:
        self.shape = view.students, view.skills
        self._showings_read = 0

    @abstractmethod
    def take(self, encounters: Encounters) -> None:
        """Take in further encounters."""

    @abstractmethod
    def priority(self, now: Floats) -> Floats:
        """Return each card's priority as (students, cards), given each student's time."""

    def catch_up(self, view: View) -> None:
        """Take in the showings that have come since the last call."""
        showings = view.showings(self._showings_read)
        skills = view.item_skills[np.arange(view.students)[:, None], showings.items]
        student, showing, place = np.nonzero((skills >= 0) & (showings.items >= 0)[..., None])
        encounters = Encounters(
            cell=student * view.skills + skills[student, showing, place],
            showing=self._showings_read + showing,
            time=SECONDS_IN_DAY * showings.days[student, showing],
            correct=showings.correct[student, showing],
            is_study=showings.is_study[student, showing],
            response_seconds=showings.seconds[student, showing],
        )
        self.take(encounters)
        self._showings_read += showings.items.shape[1]


class Follower(Ranking):
    """A follower ranks the cards by a model of its own, which reads each showing once.

    The model is only a cache of what the view holds, so the teacher has no state to replay.
    """

    @abstractmethod
    def new_model(self, view: View) -> OwnModel:
        """Return the model of students who have been shown nothing."""

    def priority(self, view: View) -> Floats:
        models = _MODELS.setdefault(view, {})
        if self not in models:
            models[self] = self.new_model(view)
        models[self].catch_up(view)
        return models[self].priority(SECONDS_IN_DAY * np.full(view.students, np.ravel(view.day)))


#: A model is freed with its view. Kept in the teacher, it would outlive its batch of students.
_MODELS: WeakKeyDictionary[View, dict[Follower, OwnModel]] = WeakKeyDictionary()
