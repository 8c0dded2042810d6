"""A Tutor's cache of its store: the course as the store now has it, and the recent learners."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from teachenv.scenarios.scenario import Scenario
from teachenv.support.terminal import counted
from teachenv.tutoring import arms, extension, summaries
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.store.merging import merge_catalogue
from teachenv.tutoring.store.places import Place
from teachenv.tutoring.store.schema import Catalogue, Profile, StoredLearner
from teachenv.tutoring.store.store import Store

#: The learners who were served last are kept ready, in about this much memory.
CACHE_BYTES = 100_000_000


class Setup(NamedTuple):
    """The arguments of a Tutor that decide what it believes and advises."""

    scenario: Scenario
    teachers: arms.Teachers
    objective: str | None
    seed: int
    #: How many of the scenario's last items are of unknown difficulty.
    added: int = 0

    def courses(self, catalogue: Catalogue) -> dict[str | None, Course]:
        """Return each arm's course, with the items of a catalogue that the scenario lacks."""
        further = extension.lacking(self.scenario, catalogue.items)
        scenario = extension.extended(self.scenario, further)
        return {
            arm: Course(scenario, teacher, self.objective, self.seed, self.added + len(further))
            for arm, teacher in self.teachers.items()
        }


@dataclass
class _Entry:
    learner: Learner
    #: Their row in the store, as it was when the learner was last brought up to date.
    stored: StoredLearner
    #: In bytes, as last measured.
    size: int = 0


class Roster:
    """Whoever uses it must hold the lock of the store's database."""

    def __init__(self, setup: Setup, place: Place) -> None:
        scenario = setup.scenario
        self.setup = setup
        self.clock = Clock(scenario)
        self.catalogue = Catalogue(has_dates=scenario.has_dates)
        self.courses = setup.courses(self.catalogue)  # A bad argument must not leave a new store.
        self._further: dict[str, Sequence[str]] = {}
        self._revision: int | None = None
        self._ready: OrderedDict[str, _Entry] = OrderedDict()
        self._size = 0

        own = Catalogue(
            has_dates=scenario.has_dates,
            items=extension.skills_by_item(scenario),
            arms=arms.arm_names(setup.teachers),
        )
        self.store = Store.open(place, scenario.has_dates)
        with self.store.changing() as catalogue:
            merge_catalogue(own, catalogue, self.store)
            self.adopt(catalogue)
        self.store.database.let_readers_and_writers_overlap()

    @property
    def course(self) -> Course:
        """Any arm's course, since all have the same items and skills."""
        return next(iter(self.courses.values()))

    def catch_up(self) -> None:
        """Drop whatever another Tutor, or this one, has outdated."""
        with self.store.reading():
            revision = self.store.revision()
            if revision != self._revision:
                self.adopt(self.store.catalogue())
                self._revision = revision

    def adopt(self, catalogue: Catalogue) -> None:
        """Use a catalogue until the next `catch_up`. Refuse one that a teacher cannot take."""
        self._revision = None
        self._ready.clear()
        self._size = 0
        further = extension.lacking(self.setup.scenario, catalogue.items)
        if list(further.items()) != list(self._further.items()):
            self.courses = self.setup.courses(catalogue)
            self._further = further
        self.catalogue = catalogue

    def count_as_added(self, items: int) -> None:
        """Take the scenario's last items for ones added by hand, where an old save says so."""
        if items:
            self.setup = self.setup._replace(added=items)
            self.courses = self.setup.courses(self.catalogue)

    def notes(self) -> list[str]:
        """Return what a course's owner should know of how the store and the scenario differ."""
        notes = []
        if self._further:
            notes.append(
                f"The store has {counted(len(self._further), 'item')} that the scenario lacks, "
                f"such as {next(iter(self._further))!r}. Those take typical values."
            )
        if self.catalogue.arms and None in self.courses:
            notes.append(
                f"The store has the arms {', '.join(self.catalogue.arms)}, and this Tutor has one "
                "teacher for all. Learners who follow its advice spoil the comparison."
            )
        if unfit := self.unfit_summaries(self.store):
            notes.append(
                f"An earlier release summed up the older answers of {counted(unfit, 'learner')} "
                "under another model, so those are not used. Give their log to observe_log."
            )
        return notes

    def unfit_summaries(self, store: Store) -> int:
        """Count the learners of a store who have a summary that does not hold for their course."""
        count = 0
        for stored in store.learners():
            summary = store.profile(stored).summary
            if summary:
                count += not summaries.holds_for(summary, self.course_of(stored.name, stored.arm))
        return count

    def drawn_arm(self, name: str) -> str | None:
        """Return the arm that a learner gets if they have none yet."""
        return arms.draw_arm(self.setup.teachers, name, self.setup.seed)

    def course_of(self, name: str, arm: str | None = None) -> Course:
        """Return the course of a learner, given any `arm` that the store has for them."""
        if None in self.courses:  # This Tutor has one teacher for all.
            return self.course
        return self.courses[arm or self.drawn_arm(name)]

    def learner(self, name: str, enrols: bool = False) -> Learner:
        """Return a learner with all that the store has of them, which may be nothing.

        Args:
            enrols: whether they are about to get advice, which makes them part of any comparison.
        """
        with self.store.reading():
            self.catch_up()
            stored = self.store.learner(name)
            arm = self.drawn_arm(name) if enrols and not (stored and stored.arm) else None
            if arm is None and stored:
                return self._served(stored)
        if arm is None:
            return Learner(name, self.course_of(name), Profile())
        self.store.enrol(name, arm)
        return self.learner(name)

    def _served(self, stored: StoredLearner) -> Learner:
        """Bring a learner up to date, and make them the last to leave the cache."""
        self._make_room(stored.name)
        entry = self._ready.pop(stored.name, None)  # An error midway leaves nothing half done.
        self._size -= entry.size if entry else 0
        if entry and _has_only_grown(entry.stored, stored):
            learner = entry.learner
            known = entry.stored.last_number
        else:
            course = self.course_of(stored.name, stored.arm)
            learner = Learner(stored.name, course, self.store.profile(stored))
            known = 0
        if stored.last_number > known:
            learner.extend(self.store.rows(stored, after=known), self.clock)
        self._ready[stored.name] = _Entry(learner, stored)
        return learner

    def _make_room(self, coming: str) -> None:
        """Pack the learner who was served last, and drop those who were served longest ago."""
        last = next(reversed(self._ready), coming)
        if last == coming:
            return
        entry = self._ready[last]
        size = entry.learner.pack()
        self._size += size - entry.size
        entry.size = size
        while self._size > CACHE_BYTES:
            _, oldest = self._ready.popitem(last=False)
            self._size -= oldest.size


def _has_only_grown(before: StoredLearner, now: StoredLearner) -> bool:
    is_alike = before._replace(last_number=now.last_number) == now
    return is_alike and before.last_number <= now.last_number
