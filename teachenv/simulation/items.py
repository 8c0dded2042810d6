"""An item bank knows which items are feasible, and draws one that fits the teacher's choice.

An item is feasible once all its skills have been introduced on an earlier day, unless prerequisites
or a tutor rule it out. Lists of skills are padded with -1, and item -1 is no item.
"""

from functools import cached_property

import numpy as np

from teachenv.simulation import item_sets
from teachenv.simulation.item_sets import WORD_BITS
from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints, frozen
from teachenv.support.compiled import leaf

#: A feasible card's priority is raised to this, so that even -inf beats an infeasible card.
_LOWEST_PRIORITY = -1e300


def ready_days(item_skills: Counts | Ints, introduction_days: Floats) -> Floats:
    """Return the day after which each item is open: that on which its last skill is introduced."""
    days = np.append(introduction_days, -np.inf)  # The padding -1 selects the -inf.
    ready = days.take(item_skills[..., 0])
    for place in range(1, item_skills.shape[-1]):
        ready = np.maximum(ready, days.take(item_skills[..., place]))
    return ready


class ItemBank:
    """The items of a batch of students, indexed by skill.

    Args:
        item_skills: the q-matrices, as an array of (curricula, items, width). There may be one
            curriculum for each student, one for each run, or one for all.
        run: the number of each student's run within the batch.
        introduction_days: the day on which each skill is introduced.
    """

    def __init__(self, item_skills: Counts, run: Ints, introduction_days: Floats) -> None:
        self.item_skills = item_skills
        #: Each student's curriculum, as a row of `item_skills`.
        self.row = _curriculum_rows(len(item_skills), run)
        self._run = run
        self._introduction_days = introduction_days
        self._skills_shape = (len(run), item_skills.shape[2])
        self._is_sealed = False
        #: The items that `restrict` has left, as an array of (curricula, items), or None for all.
        #: Each change makes a new array, which is how a mask notices it.
        self.allowed: Flags | None = None
        self._build_index()

    def restrict(self, allowed: Flags) -> None:
        """Let only the `allowed` items be feasible from now on, in place of any earlier limit."""
        self.allowed = frozen(allowed.reshape(len(self.item_skills), -1).copy())
        vars(self).pop("ready", None)  # Clear the cached property.
        self._restrict_index(self.allowed)

    def seal(self) -> None:
        """Make the arrays read-only, now and on each later day, because a teacher can see them."""
        self._is_sealed = True
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and name != "_scratch":
                frozen(value)

    @cached_property
    def ready(self) -> Floats:
        """The day after which each item is feasible, as an array of (curricula, items).

        That is the day on which its last skill is introduced, or inf if it is not allowed.
        """
        ready = ready_days(self.item_skills, self._introduction_days)
        if self.allowed is not None:
            ready = np.where(self.allowed, ready, np.inf)
        return frozen(ready)

    def feasible_items(self, day: float) -> Bits:
        """Return each curriculum's feasible items as a bit set. A day's calls share one array."""
        if day != self._day:
            self._move_to(day)
        return self._feasible_items

    def feasible_skills(self, day: float) -> Flags:
        """Return the skills that some feasible item holds, as an array of (students, skills).

        A day's calls share one array.
        """
        if day != self._day:
            self._move_to(day)
        return self._feasible_skills

    def draw_containing(self, sets: Counts, chosen: Ints, day: float, draws: Floats) -> Ints:
        """Draw for each student one of the feasible items that hold their chosen skills, or -1.

        Args:
            sets: a table with a list of skills in each row.
            chosen: each student's row of that table.
            day: the day of the review.
            draws: a uniform number for each student, which picks among the items that fit.
        """
        if day != self._day:
            self._move_to(day)
        items = np.empty(len(chosen), np.int64)
        item_sets.draw_containing(
            self.items_of, self._feasible_items, self.row, sets, chosen, draws, self._scratch, items
        )
        return items

    def select_skills(self, priority: Floats, day: float) -> Counts:
        """Take each student's skills by falling priority, while some feasible item holds them all.

        This is the paper's Algorithm 3. `priority` is an array of (students, skills).
        """
        skills = self.feasible_skills(day)
        width = self.item_skills.shape[2]
        return item_sets.select_skills(
            self.items_of, self._feasible_items, self.row, skills, priority, width, self._scratch
        )

    def describe(self, items: Ints, difficulty: Floats) -> tuple[Counts, Floats]:
        """Return the skills and the difficulty of each student's item.

        `difficulty` is an array of (runs or 1, items). Item -1 has no skills and is infinitely
        difficult, so it is never answered correctly.
        """
        skills = np.empty(self._skills_shape, np.int32)
        item_difficulty = np.empty(len(items))
        _describe(self.item_skills, self.row, difficulty, self._run, items, skills, item_difficulty)
        return skills, item_difficulty

    def _build_index(self) -> None:
        curricula, items, _ = self.item_skills.shape
        words = (items + WORD_BITS - 1) // WORD_BITS
        #: The items of each skill, laid out as item_sets.py describes.
        self.items_of = np.zeros((curricula, words, len(self._introduction_days) + 1), np.uint64)
        item_sets.index(self.item_skills, self.items_of)
        #: The day for which the feasible items and skills were last worked out.
        self._day: float | None = None

    def _restrict_index(self, allowed: Flags) -> None:
        """Put the `allowed` items in the index's column 0, from which every search starts."""
        curricula, words, _ = self.items_of.shape
        padded = np.zeros((curricula, WORD_BITS * words), np.bool_)
        padded[:, : allowed.shape[1]] = allowed
        self.items_of = self.items_of.copy()  # It may have been sealed.
        self.items_of[:, :, 0] = np.packbits(padded, axis=1, bitorder="little").view("<u8")
        self._day = None

    def _move_to(self, day: float) -> None:
        """Work out which items and skills are feasible on `day`."""
        curricula, words, _ = self.items_of.shape
        items = np.empty((curricula, words), np.uint64)
        skills = np.empty((curricula, len(self._introduction_days)), np.bool_)
        words_in_use = item_sets.mark_feasible(
            self.items_of, self._introduction_days, day, items, skills
        )
        self._day = day
        self._feasible_items = items
        self._feasible_skills = skills if curricula == len(self.row) else skills.take(self.row, 0)
        self._scratch = np.empty(words_in_use, np.uint64)
        if self._is_sealed:
            self.seal()


class CardBank(ItemBank):
    """The item bank of a deck, where card k is the only item of skill k.

    Every allowed card is feasible from the start. There is nothing to search, so it builds no
    index, whose size would grow with the square of the number of cards.
    """

    def feasible_skills(self, day: float) -> Flags:
        return self._feasible_skills

    def draw_containing(self, sets: Counts, chosen: Ints, day: float, draws: Floats) -> Ints:
        cards = np.array(sets[chosen, 0], np.int64)
        if self.allowed is None:
            return cards
        return np.where(self.allowed[self.row, cards], cards, -1)

    def select_skills(self, priority: Floats, day: float) -> Counts:
        if self.allowed is not None:
            priority = np.maximum(priority, _LOWEST_PRIORITY)
            priority = np.where(self._feasible_skills, priority, -np.inf)
        return np.array(priority.argmax(axis=1)[:, None], np.int32)

    def _build_index(self) -> None:
        self._feasible_skills = np.ones((len(self.row), len(self._introduction_days)), np.bool_)

    def _restrict_index(self, allowed: Flags) -> None:
        self._feasible_skills = frozen(allowed[self.row])


def _curriculum_rows(curricula: int, run: Ints) -> Ints:
    """Return each student's curriculum, if there is one for each student, for all, or each run."""
    students = len(run)
    if curricula == students:
        return np.arange(students)
    if curricula == 1:
        return np.zeros(students, np.int64)
    return run


@leaf
def _describe(
    item_skills: Counts,
    row: Ints,
    difficulty: Floats,
    run: Ints,
    items: Ints,
    skills: Counts,
    item_difficulty: Floats,
) -> None:
    """Fill `skills` and `item_difficulty` for `ItemBank.describe`."""
    for student in range(len(row)):
        has_item = items[student] >= 0
        item = np.uint64(max(items[student], 0))
        difficulty_row = np.uint64(min(run[student], len(difficulty) - 1))
        listed_difficulty = difficulty[difficulty_row, item]
        item_difficulty[student] = listed_difficulty if has_item else np.inf
        for place in range(skills.shape[1]):
            skill = item_skills[np.uint64(row[student]), item, place]
            skills[student, place] = skill if has_item else -1
