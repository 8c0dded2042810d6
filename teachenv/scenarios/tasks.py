"""The benchmark's tasks are fixed scenarios, each with a Gymnasium id and teachers to beat.

A change to a task's scenario, actions or knowledge needs a new version of its id.
"""

from typing import Any, NamedTuple

from teachenv.scenarios.timed_tasks import (
    SESSION,
    SESSION_SECOND_STUDENT,
    TERM,
    TERM_SECOND_STUDENT,
)
from teachenv.scenarios.tuned import GREEDY_AHEAD, PACED, PACED_BY_BIDS
from teachenv.support.errors import unknown


class Task(NamedTuple):
    """One task of the benchmark: its environment, its test, and its best known teachers."""

    #: The scenario's keys. They are plain data, so that the environment's spec is JSON.
    scenario: dict[str, Any]
    #: The kind of action and the level of knowledge of the task's environment.
    actions: str
    knowledge: str
    #: For each level of knowledge, the spec of the best rule without search, which scores 1.
    heuristics: dict[str, str]
    #: The name of the benchmark's PPO, which is shipped with its five seeds.
    teacher: str
    #: Changes to the scenario's keys that hold in the test, but not in training.
    test: dict[str, Any] = {}
    #: Changes that give another kind of student, on which history teachers are scored as well.
    second_student: dict[str, Any] = {}
    #: The number of runs in the test, each with a curriculum of its own.
    runs: int = 4000
    #: It is False if, with full knowledge, a plan that is made on day 0 loses nothing.
    needs_feedback: bool = True
    #: Changes that give cheaper courses, on which the shared network does most of its training.
    smaller: list[dict[str, Any]] = []


def _sittings(days: range, reviews: int) -> list[list[int]]:
    return [[day, reviews] for day in days]


#: What most tasks share: `spaced` students, and skills that have one item each and start on day 0.
_SIMPLE_COURSE = {
    "items_per_skill": 1,
    "max_extra_skills": 0,
    "introduction_days": 0,
    "student": "spaced",
    "answers": "drawn",
}
#: With a low easiness, skills need several reviews each. This spread of learnability makes them
#: differ so much that the reviews must be shared out with care.
_UNEVEN_LEARNABILITY = "uniform(0.5, 2)"
_QUOTA = {"full": "quota", "history": "quota:model=prior"}
_LARGE_COURSE_DAYS = range(6, 121, 6)

_BY_NAME = {
    "Standard": Task(
        scenario={"base": "standard"},
        actions="subset",
        knowledge="full",
        heuristics={"full": GREEDY_AHEAD["Standard"], "history": "greedy-per-cost:model=dash"},
        teacher="ppo-standard-v2",
        needs_feedback=False,
    ),
    "Atypical": Task(
        scenario={"base": "atypical"},
        actions="item",
        knowledge="full",
        heuristics={"full": GREEDY_AHEAD["Atypical"], "history": "threshold-multi:model=prior"},
        teacher="ppo-atypical-v2",
        needs_feedback=False,
    ),
    "Flashcards": Task(
        scenario={"base": "flashcards"},
        actions="skill",
        knowledge="full",
        heuristics=PACED["Flashcards"] | {"full": PACED_BY_BIDS},
        teacher="ppo-flashcards-v2",
    ),
    "Timing": Task(
        scenario={
            **_SIMPLE_COURSE,
            "skills": 10,
            "sittings": _sittings(range(3, 121, 3), reviews=1),
            "review_budget": 20,
            "test_days": [76, 121],
            "easiness": "normal(-11, 3)",
            "learnability": _UNEVEN_LEARNABILITY,
        },
        actions="skill",
        knowledge="full",
        heuristics=PACED["Timing"] | {"full": "quota"},
        teacher="ppo-timing-v2",
        needs_feedback=False,
    ),
    "Diagnosis": Task(
        scenario={
            **_SIMPLE_COURSE,
            "skills": 10,
            "sittings": _sittings(range(5, 121, 5), reviews=1),
            "exam_day": 121,
            "level": "normal(0, 4)",
            "difficulty": 0,
            "known": ["easiness", "learnability", "difficulty"],
            "easiness": "normal(-10, 2)",
            "learnability": _UNEVEN_LEARNABILITY,
        },
        actions="skill",
        knowledge="history",
        heuristics=_QUOTA,
        teacher="ppo-diagnosis-v2",
    ),
    "Pacing": Task(
        scenario={
            **_SIMPLE_COURSE,
            "skills": 12,
            "sittings": _sittings(range(3, 46, 3), reviews=2),
            "exam_day": 50,
            "introductions_are_attempts": False,
            "prerequisites": [[skill, skill + 3] for skill in range(9)],
            "easiness": "normal(-8, 3)",
            "learnability": _UNEVEN_LEARNABILITY,
        },
        actions="skill",
        knowledge="full",
        heuristics=_QUOTA,
        teacher="ppo-pacing-v2",
    ),
    "LargeCourse": Task(
        scenario={
            **_SIMPLE_COURSE,
            "skills": 100,
            "sittings": _sittings(_LARGE_COURSE_DAYS, reviews=10),
            "exam_day": 121,
            "easiness": "normal(-13, 3)",
            "learnability": _UNEVEN_LEARNABILITY,
        },
        actions="skill",
        knowledge="full",
        heuristics=_QUOTA,
        teacher="ppo-large-course-v2",
        runs=200,
        needs_feedback=False,
        smaller=[
            {"skills": 10 * reviews, "sittings": _sittings(_LARGE_COURSE_DAYS, reviews)}
            for reviews in (1, 2, 1, 4)
        ],
    ),
    "UnknownStudent": Task(
        scenario={
            **_SIMPLE_COURSE,
            "skills": 8,
            "sittings": _sittings(range(4, 33, 4), reviews=2),
            "exam_day": 46,
            "student": "mixed",
            "kinds": ["das3h", "spaced", "hlr"],
            "belief": "spaced",
        },
        actions="skill",
        knowledge="history",
        heuristics=PACED["UnknownStudent"] | {"full": "quota"},
        teacher="ppo-unknown-student-v2",
        test={"kinds": ["das3h", "spaced", "hlr", "fsrs", "act-r"]},
    ),
    "Session": Task(
        scenario=SESSION,
        actions="skill",
        knowledge="history",
        heuristics=_QUOTA | {"full": "greedy-per-cost"},
        teacher="ppo-session-v2",
        second_student=SESSION_SECOND_STUDENT,
    ),
    "Term": Task(
        scenario=TERM,
        actions="skill",
        knowledge="history",
        heuristics=_QUOTA,
        teacher="ppo-term-v2",
        second_student=TERM_SECOND_STUDENT,
        runs=200,
        smaller=[{"cards": 60, "session_seconds": 54}],
    ),
}
BY_ID = {f"teachenv/{name}-v0": task for name, task in _BY_NAME.items()}
#: The ids of the benchmark's environments.
TASKS = tuple(BY_ID)


def short_name(id: str) -> str:
    """Return a task's name, such as "Timing" for the id "teachenv/Timing-v0"."""
    return id.removeprefix("teachenv/").removesuffix("-v0")


def task_id(name: object) -> str:
    """Return the id of the task that a user means, who may type "Timing" or "large-course"."""
    ids = {short_name(id).lower(): id for id in TASKS}
    key = short_name(str(name).strip().lower()).replace("-", "").replace("_", "")
    if key not in ids:
        raise unknown("task", name, map(short_name, TASKS))
    return ids[key]
