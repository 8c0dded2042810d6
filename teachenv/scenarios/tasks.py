"""The benchmark's tasks. A change to a scenario or its settings needs a new version of the id."""

from typing import Any, NamedTuple

from teachenv.scenarios.tuned import PACED
from teachenv.support.errors import unknown


class Task(NamedTuple):
    #: As a dictionary of keys, so that the environment's spec is JSON.
    scenario: dict[str, Any]
    actions: str
    knowledge: str
    #: The strongest that we have, for each level of knowledge.
    heuristics: dict[str, str]
    #: The best of those that are shipped.
    teacher: str
    #: The budget of our PPO, and the changes to its hyperparameters.
    steps: int
    hyper: dict[str, float] = {}
    #: How the test differs from training, and its number of curricula.
    test: dict[str, Any] = {}
    runs: int = 400
    #: Changes that give cheaper courses, on which the shared network does most of its training.
    smaller: list[dict[str, Any]] = []


def _course(skills: int, sittings: range, reviews: int, **keys: Any) -> dict[str, Any]:
    """Each skill has one item, and is taught on day 0."""
    return {
        "skills": skills,
        "items_per_skill": 1,
        "max_extra_skills": 0,
        "introduction_days": 0,
        "sittings": [[day, reviews] for day in sittings],
        "student": "spaced",
        "answers": "drawn",
    } | keys


#: Skills that need several reviews each, and differ so much that the reviews must be shared out.
_HARD = {"easiness": "normal(-11, 3)", "learnability": "uniform(0.5, 2)"}
_FAR_SIGHTED = {"gae_lambda": 0.95, "round_steps": 2048}
_EXACT = "greedy-per-cost:exact=true"
_BY_NAME = {
    "Standard": Task(
        {"base": "standard"},
        "subset",
        "full",
        {"full": _EXACT, "history": "greedy-per-cost:model=dash"},
        "ppo",
        2_000_000,
    ),
    "Atypical": Task(
        {"base": "atypical"},
        "item",
        "full",
        {"full": _EXACT, "history": "threshold-multi:model=prior"},
        "ppo-item-atypical",
        600_000,
    ),
    "Flashcards": Task(
        {"base": "flashcards"},
        "skill",
        "full",
        PACED["Flashcards"],
        "ppo-flashcards",
        1_000_000,
    ),
    "Timing": Task(
        _course(10, range(3, 121, 3), 1, review_budget=20, test_days=[76, 121], **_HARD),
        "skill",
        "full",
        PACED["Timing"],
        "ppo-timing",
        3_000_000,
        _FAR_SIGHTED,
    ),
    "Diagnosis": Task(
        _course(
            10,
            range(5, 121, 5),
            1,
            exam_day=121,
            level="normal(0, 4)",
            difficulty=0,
            known=["easiness", "learnability", "difficulty"],
            **_HARD | {"easiness": "normal(-10, 2)"},
        ),
        "skill",
        "history",
        PACED["Diagnosis"],
        "ppo-diagnosis",
        3_000_000,
        _FAR_SIGHTED,
    ),
    "Pacing": Task(
        _course(
            12,
            range(3, 46, 3),
            2,
            exam_day=50,
            introductions_are_attempts=False,
            prerequisites=[[skill, skill + 3] for skill in range(9)],
            easiness="normal(-8, 3)",
            learnability="uniform(0.5, 2)",
        ),
        "skill",
        "full",
        PACED["Pacing"],
        "ppo-pacing",
        3_000_000,
        _FAR_SIGHTED,
    ),
    "LargeCourse": Task(
        _course(100, range(6, 121, 6), 10, exam_day=121, **_HARD | {"easiness": "normal(-13, 3)"}),
        "skill",
        "full",
        PACED["LargeCourse"],
        "ppo-large-course",
        2_000_000,
        _FAR_SIGHTED,
        runs=40,
        smaller=[
            {"skills": 10 * size, "sittings": [[day, size] for day in range(6, 121, 6)]}
            for size in (1, 2, 1, 4)
        ],
    ),
    "UnknownStudent": Task(
        _course(
            8,
            range(4, 33, 4),
            2,
            exam_day=46,
            student="mixed",
            kinds=["das3h", "spaced", "hlr"],
            belief="spaced",
        ),
        "skill",
        "history",
        PACED["UnknownStudent"],
        "ppo-unknown-student",
        600_000,
        _FAR_SIGHTED,
        {"kinds": ["das3h", "spaced", "hlr", "fsrs", "act-r"]},
        2000,
    ),
}
BY_ID = {f"teachenv/{name}-v0": task for name, task in _BY_NAME.items()}
#: The ids of the benchmark's environments.
TASKS = tuple(BY_ID)


def short_name(id: str) -> str:
    return id.removeprefix("teachenv/").removesuffix("-v0")


def task_id(name: object) -> str:
    """From an id, or a name such as "Timing" or "large-course"."""
    ids = {short_name(id).lower(): id for id in TASKS}
    key = short_name(str(name).strip().lower()).replace("-", "").replace("_", "")
    if key not in ids:
        raise unknown("task", name, map(short_name, TASKS))
    return ids[key]
