"""In a timed session a deck's budget is seconds, so what happens decides how many trials fit in.

A *trial* is one showing of a card, with its answer and its feedback. It may start while any time is
left. Each student therefore has a clock of their own, and a number of trials of their own.
"""

import math
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from teachenv.scenarios.calendar import MAX_DATES, MAX_DAY, MAX_REVIEWS, Calendar, StartSettings
from teachenv.scenarios.response_times import ResponseTimes
from teachenv.scenarios.rules import Rules
from teachenv.scenarios.settings import Real, Whole, Word
from teachenv.students.students import with_guessing
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError
from teachenv.support.units import SECONDS_IN_DAY

#: No trial is quicker, so a session always ends.
SHORTEST_TRIAL_SECONDS = 0.5
MAX_TOTAL_SECONDS = 500_000
#: A *typical* trial is a question that has this chance. It turns seconds into a count of reviews.
_TYPICAL_CHANCE = 0.75
#: Rules that count reviews or give practice unseen, and so have no meaning here.
_UNTIMED_RULES = (
    "extra_skill_cost",
    "wrong_answer_cost",
    "miss_rate",
    "spillover",
    "review_budget",
)


class Sessions(ResponseTimes, StartSettings):
    """These keys give a deck its timed sessions, and a test after the last of them."""

    session_seconds: Annotated[Real, Field(ge=1, le=SECONDS_IN_DAY)]
    sessions: Annotated[Whole, Field(ge=1, le=MAX_DATES)] = 1
    #: From the start of one to the start of the next.
    days_between_sessions: Annotated[Real, Field(gt=0, le=365)] = 1.0
    #: From the end of the last session.
    test_delay_seconds: Annotated[Real, Field(ge=1, le=MAX_DAY * SECONDS_IN_DAY)] = 300.0
    #: A study shows the answer and asks nothing, of a card that nobody knew before.
    first_showing: Word[Literal["study", "question"]] = "study"
    #: The number of answers to choose from, if a question offers any.
    choices: Annotated[Whole, Field(ge=2, le=1_000)] | None = None

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        seconds_apart = self.days_between_sessions * SECONDS_IN_DAY
        if self.sessions > 1 and seconds_apart <= self.session_seconds:
            raise ValueError(
                "Each session must end before the next begins. Raise days_between_sessions, or "
                "lower session_seconds."
            )
        total_seconds = self.sessions * self.session_seconds
        if total_seconds > MAX_TOTAL_SECONDS or self.sessions * self.typical_trials > MAX_REVIEWS:
            raise ValueError(
                f"The limit is {MAX_TOTAL_SECONDS:,} seconds or {MAX_REVIEWS:,} typical trials in "
                "all. Use fewer sessions, or shorter ones."
            )
        return self

    @property
    def guess(self) -> float:
        """The chance of a right answer to a question on a card that is not recalled."""
        return 1 / self.choices if self.choices else 0.0

    @cached_property
    def start_days(self) -> Floats:
        return self.days_between_sessions * np.arange(self.sessions, dtype=np.float64)

    @cached_property
    def end_days(self) -> Floats:
        return self.start_days + self.session_seconds / SECONDS_IN_DAY

    @cached_property
    def typical_trial_seconds(self) -> float:
        return float(self.expected_seconds(np.array(_TYPICAL_CHANCE), np.array(False)))

    @cached_property
    def typical_trials(self) -> int:
        """The number of typical trials that start within one session."""
        return math.ceil(self.session_seconds / self.typical_trial_seconds)

    def trial_seconds(self, response_seconds: Floats, correct: Flags, is_study: Flags) -> Floats:
        """Return how long whole trials take, given their response times and how they went."""
        feedback = np.where(correct, self.right_feedback_seconds, self.wrong_feedback_seconds)
        seconds = response_seconds + np.where(is_study, 0.0, feedback)
        return np.asarray(np.maximum(seconds, SHORTEST_TRIAL_SECONDS))

    def expected_seconds(self, recall: Floats, is_study: Flags) -> Floats:
        """Return the mean length of trials on cards with this `recall`, over all students."""
        stretch = self.mean_over_median
        if_right = stretch * self.median_if_right(recall) + self.right_feedback_seconds
        if_wrong = stretch * self.wrong_seconds + self.wrong_feedback_seconds
        chance = with_guessing(recall, self.guess)
        of_question = chance * if_right + (1 - chance) * if_wrong
        seconds = np.where(is_study, stretch * self.study_seconds, of_question)
        return np.asarray(np.maximum(seconds, SHORTEST_TRIAL_SECONDS))

    def build(self, skills: int) -> Calendar:
        """Return the calendar of a student whose trials are all typical."""
        seconds_in = self.typical_trial_seconds * np.arange(self.typical_trials)
        test_day = self.end_days[-1] + self.test_delay_seconds / SECONDS_IN_DAY
        return Calendar(
            # A card can be shown only after its introduction, so that is just before day 0.
            introduction_days=np.full(skills, -1 / SECONDS_IN_DAY),
            review_days=(self.start_days[:, None] + seconds_in / SECONDS_IN_DAY).ravel(),
            readings={"mean_recall": self.end_days.copy(), "final_recall": np.array([test_day])},
            reads_first=True,
            introductions_are_attempts=False,
            most_steps=self.sessions * math.ceil(self.session_seconds / SHORTEST_TRIAL_SECONDS),
        )

    @staticmethod
    def check(rules: Rules) -> None:
        """Refuse the rules that timed sessions cannot keep."""
        if rules.objective == "mean_recall":
            raise InputError(
                'The objective of timed sessions is the test. Set objective to "final_recall" or '
                '"log_recall", or leave it out.'
            )
        for key in _UNTIMED_RULES:
            if getattr(rules, key) != Rules.model_fields[key].default:
                raise InputError(f"{key} does not apply to timed sessions. Remove it.")
