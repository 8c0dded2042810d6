"""All that differs between a course, the slides' deck and a timed deck is in this table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from teachenv.scenarios.calendar import CalendarSettings
from teachenv.scenarios.curriculum import CurriculumSettings
from teachenv.scenarios.deck import Cards, Steps
from teachenv.scenarios.sessions import Sessions


class Protocol(NamedTuple):
    """A protocol gives one family of scenarios its words, its defaults and its usual teachers."""

    name: str
    #: What is remembered and what is asked, as words for people.
    unit: str
    item: str
    #: The id of its Gymnasium environment, and the name of its default scenario.
    environment: str
    preset: str
    #: The groups of keys that it takes.
    curriculum: type[CurriculumSettings] | type[Cards]
    calendar: type[CalendarSettings] | type[Steps] | type[Sessions]
    defaults: dict[str, Any]
    #: By student model, the defaults that replace its own.
    student_defaults: dict[str, dict[str, Any]]
    #: The default kind of action.
    actions: str
    #: Whether item k is the only one of skill k, and all are feasible from the start.
    items_are_skills: bool
    #: Of equally good skills, the paper takes the lowest and the slides take any.
    breaks_ties_at_random: bool
    #: The default objective, whose days are also those of log recall.
    objective: str
    #: What the mean recall on one day is called.
    reading: str
    #: The teachers of a default comparison.
    heuristics: tuple[str, ...]
    #: The best of the published heuristics, and the default baseline.
    baseline: str
    #: The heuristics to beat, and what each knows. Chosen on the default scenario, with seed 1.
    strongest: dict[str, str]
    #: Those that join them where every item has one skill, since they plan skill by skill.
    strongest_on_single_skills: dict[str, str]
    #: Each of those that is a slower and better form of another, with that other.
    supersedes: dict[str, str]
    #: For a test of robustness: teachers with no student model, and those that can take any.
    model_free: tuple[str, ...]
    model_based: tuple[str, ...]

    def rivals(self, most_skills_on_item: int) -> dict[str, str]:
        """Return the heuristics that a trained teacher must meet, and what each knows."""
        if most_skills_on_item > 1:
            return self.strongest
        return self.strongest | self.strongest_on_single_skills


_QUOTA = {"quota": "full", "quota:model=prior": "history"}
COURSE = Protocol(
    name="course",
    unit="skill",
    item="item",
    environment="MultiSkillReview-v0",
    preset="standard",
    curriculum=CurriculumSettings,
    calendar=CalendarSettings,
    defaults={"student": "das3h"},
    student_defaults={},
    actions="subset",
    items_are_skills=False,
    breaks_ties_at_random=False,
    objective="acp_r",
    reading="ACP",
    heuristics=(
        "no-review",
        "random",
        "mu-back",
        "least-practised",
        "least-practised-multi",
        "greedy-multi:model=prior",
        "threshold",
        "threshold-multi",
        "greedy",
        "greedy-multi",
    ),
    baseline="greedy-multi",
    strongest={
        "greedy-per-cost": "full",
        "greedy-per-cost:exact=true": "full",
        "greedy-per-cost:model=prior": "history",
        "greedy-per-cost:model=dash": "history",
    },
    strongest_on_single_skills=_QUOTA,
    supersedes={"greedy-per-cost:exact=true": "greedy-per-cost"},
    model_free=(
        "random",
        "mu-back",
        "least-practised",
        "least-practised-multi",
        "ppo-history",
        "ppo-robust",
    ),
    model_based=("threshold", "threshold-multi", "greedy", "greedy-multi", "greedy-per-cost"),
)
_SCHEDULES = ("random", "round-robin", "pimsleur", "leitner", "sm2")
DECK = Protocol(
    name="deck",
    unit="card",
    item="card",
    environment="FlashcardReview-v0",
    preset="flashcards",
    curriculum=Cards,
    calendar=Steps,
    defaults={"student": "hlr", "answers": "drawn"},
    student_defaults={
        "hlr": {"bias": 0.0, "card_types": [[10, 5, 1], [3, 1.5, 1]]},  # as many easy as hard
        "act-r": {"time_scale": 0.025 / 24},  # At a card a day it would forget nearly all.
    },
    actions="skill",
    items_are_skills=True,
    breaks_ties_at_random=True,
    objective="mean_recall",
    reading="mean recall",
    heuristics=(*_SCHEDULES, "greedy:model=prior", "least-recall", "greedy"),
    baseline="greedy",
    strongest={"greedy": "full", "leitner": "history"},
    strongest_on_single_skills={},
    supersedes={},
    model_free=_SCHEDULES,
    model_based=("least-recall", "greedy"),
)
_SESSION_SCHEDULES = ("random", "round-robin", "leitner", "slimstampen")
TIMED_DECK = DECK._replace(
    name="timed deck",
    preset="session",
    calendar=Sessions,
    objective="final_recall",
    heuristics=(*_SESSION_SCHEDULES, "greedy-per-cost:model=prior", "greedy-per-cost"),
    baseline="greedy-per-cost",
    strongest={"greedy-per-cost": "full", "greedy-per-cost:model=prior": "history"},
    strongest_on_single_skills=_QUOTA,
    model_free=_SESSION_SCHEDULES,
    model_based=("least-recall", "greedy-per-cost"),
)


def protocol_of(given: Mapping[str, Any]) -> Protocol:
    """Return the protocol that a scenario with these keys follows."""
    if "cards" not in given:
        return COURSE
    return TIMED_DECK if "session_seconds" in given else DECK
