"""The rules say how students answer and attend, what a tutor takes them for, and what counts."""

from typing import Annotated, Literal

from pydantic import Field

from teachenv.scenarios.settings import OneOrMore, Real, Settings, Whole, Word

Chance = Annotated[Real, Field(ge=0, le=1)]
Cost = Annotated[Real, Field(ge=0, le=1000)]
Skill = Annotated[Whole, Field(ge=0)]


class Rules(Settings):
    """These are the keys of a scenario that are not its curriculum, calendar or students."""

    answers: Word[Literal["deterministic", "drawn"]] = "deterministic"
    objective: Word[str] = "acp_r"
    #: The kind of student that history teachers assume, if not the scenario's own.
    belief: Word[str] | None = None
    #: False if a fit found no effect of practice, so that advice needs another memory.
    shows_memory: bool | None = None
    #: The reasons to distrust the fit that this scenario came from. They change no simulation.
    fit_warnings: Annotated[OneOrMore[str], Field(max_length=1000)] | None = None
    extra_skill_cost: Cost = 0.0
    wrong_answer_cost: Cost = 0.0
    miss_rate: Chance = 0.0
    spillover: Chance = 0.0
    related_skills: Annotated[list[tuple[Skill, Skill]], Field(max_length=100_000)] | None = None
    #: The reviews that may be given in all. The calendar then only offers occasions for them.
    review_budget: Annotated[Whole, Field(ge=0, le=100_000)] | None = None
    #: Pairs of a skill, and one that stays closed until the first has been answered rightly.
    prerequisites: Annotated[list[tuple[Skill, Skill]], Field(max_length=100_000)] | None = None

    @property
    def can_wait(self) -> bool:
        """Say whether a teacher may pass an occasion, and keep the review for later."""
        return self.review_budget is not None

    @property
    def limits_attendance(self) -> bool:
        """Say whether a student may get fewer reviews than the calendar offers."""
        has_costs = self.extra_skill_cost > 0 or self.wrong_answer_cost > 0
        return has_costs or self.miss_rate > 0 or self.can_wait

    @property
    def has_open_assumptions(self) -> bool:
        """Say whether any rule is in force that the paper's protocol does not have."""
        return self.limits_attendance or self.spillover > 0 or bool(self.prerequisites)
