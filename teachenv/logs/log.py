"""A log that has been read."""

import math
from dataclasses import dataclass, field

import pandas as pd

from teachenv.support.arrays import Ints
from teachenv.support.terminal import counted

#: The reason under which `Log.dropped` counts the rows of `Log.studied`.
STUDIED = "study, kept as practice"
ANSWER_COLUMNS = ["learner", "item", "time", "correct", "skills"]
#: The columns that `Log.answers` has only where its source does.
OPTIONAL_COLUMNS = ["grade", "seconds"]


@dataclass(frozen=True, eq=False)
class Log:
    """A log holds real learners' answers, with an account of how `read_log` read them.

    Every row is counted: `rows == len(answers) + merged + sum(dropped.values())`.

    Args:
        answers: the columns learner, item, time (seconds), correct and skills (a sorted tuple),
            sorted by learner and time. Where the source has them, also grade (1 Again, 2 Hard,
            3 Good, 4 Easy) and seconds (the response time), with NaN for an answer without.
        rows, dropped, merged: the source's rows: in all, by reason, and joined to another's answer.
        format, items_are_skills: the source's format, and whether it names no skills.
        has_dates, is_order_only: whether `time` is from dates, or gives only the answers' order.
        seconds_per_unit, time_origin: the source's time n is `time_origin + n * seconds_per_unit`.
        notes, remarks: how the source was read, and those that every use of the log should repeat.
        warnings: what may make results from this log wrong.
        studied: practice without an answer, in the columns of `answers`. `dropped` counts it.
        pasts: what each answer's row says of earlier ones that the log lacks (see `duolingo.PAST`).
        short_items: DataShop items' names without their units, as some fits and q-matrices have.
        texts: what each item says, where the source has that.
        source_rows: for each answer, the position of its row in the source, counted from 0. In
            a quiz export, all the answers of one attempt have the same.
        rollover_hour: the hour in UTC at which the learner's day begins, if the source says.
        retired: the items that are deleted or suspended Anki cards. Their answers are kept.
    """

    answers: pd.DataFrame
    rows: int
    dropped: dict[str, int]
    merged: int
    format: str
    has_dates: bool
    items_are_skills: bool
    seconds_per_unit: float
    time_origin: float = 0.0
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    is_order_only: bool = False
    studied: pd.DataFrame | None = None
    pasts: pd.DataFrame | None = None
    short_items: dict[str, str] = field(default_factory=dict)
    source_rows: Ints | None = None
    texts: dict[str, str] = field(default_factory=dict)
    rollover_hour: float | None = None
    retired: frozenset[str] = frozenset()

    @property
    def is_deck(self) -> bool:
        """Whether the log is of flashcards: it names no skills, so each item is its own."""
        return self.items_are_skills

    def practice(self) -> pd.DataFrame:
        """Return the answers and the study rows in one table, sorted by learner and time.

        It has the columns of `answers` and of `pasts`, and always grade, seconds and is_study.
        """
        missing = {name: math.nan for name in OPTIONAL_COLUMNS if name not in self.answers}
        table = self.answers.assign(**missing, is_study=False)
        if self.pasts is not None:
            table = table.join(self.pasts)
        if self.studied is None:
            return table
        table = pd.concat([self.studied.assign(is_study=True), table])
        return table.sort_values(["learner", "time"], kind="stable", ignore_index=True)

    def describe(self) -> str:
        """Return a few lines on what was read, what was dropped, and what may be wrong."""
        answers = self.answers
        skills = {skill for group in set(answers["skills"]) for skill in group}
        totals = [
            counted(len(answers), "answer"),
            counted(answers["learner"].nunique(), "learner"),
            counted(answers["item"].nunique(), "item"),
            counted(len(skills), "skill"),
        ]
        reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in self.dropped.items())
        dropped = counted(sum(self.dropped.values()), "row")
        if reasons:
            dropped += f" ({reasons})"
        lines = [
            f"Read {counted(self.rows, 'row')} ({self.format}): {', '.join(totals)}.",
            f"Dropped {dropped}; merged {self.merged:,} into another row's answer.",
            " ".join(note for note in self.notes if note not in self.remarks),
            *self.remarks,
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
        return "\n".join(lines).strip()
