"""How students answer and attend, what a tutor takes them for, and what counts."""

from typing import Annotated, Literal

from pydantic import Field

from teachenv.scenarios.settings import OneOrMore, Real, Settings, Whole, Word

Chance = Annotated[Real, Field(ge=0, le=1)]
Cost = Annotated[Real, Field(ge=0, le=1000)]
Skill = Annotated[Whole, Field(ge=0)]


class Rules(Settings):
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
        return self.review_budget is not None

    @property
    def limits_attendance(self) -> bool:
        costs = self.extra_skill_cost or self.wrong_answer_cost
        return bool(costs or self.miss_rate or self.can_wait)

    @property
    def has_open_assumptions(self) -> bool:
        return self.limits_attendance or self.spillover > 0 or bool(self.prerequisites)
