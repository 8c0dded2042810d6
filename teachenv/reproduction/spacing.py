"""docs/results/people.md: the paper's question, asked of a student with a spacing effect."""

from collections.abc import Iterator

from teachenv.evaluation.robustness import KINDS
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.protocols import COURSE
from teachenv.scenarios.scenario import Scenario

TEACHERS = [*COURSE.heuristics, "greedy-per-cost", "greedy-per-cost:model=prior"]
#: Each way of choosing a set of skills, beside the same way of choosing one.
PAIRS = {f"{name}-multi": name for name in ("threshold", "greedy", "least-practised")}
_EXTRA_SKILL_COSTS = (0, 0.5, 1)
_LAST_DAY = 63
_REVIEWS = 27


def parts(bench: Bench) -> Iterator[Part]:
    scenarios = [Scenario.load("spaced", extra_skill_cost=cost) for cost in _EXTRA_SKILL_COSTS]
    compared = bench.run(*(bench.plan(TEACHERS, each, 2000, 2) for each in scenarios))
    summary = compared[0].summary(COURSE.baseline).sort_values("acp_r", ascending=False)
    rows = [
        {
            "teacher": Code(teacher),
            "knows": row["knowledge"],
            "settings": row["settings"],
            "ACP_R": interval(row, "acp_r", ".3f"),
            f"minus {COURSE.baseline}": interval(row, "acp_r_diff"),
        }
        for teacher, row in summary.iterrows()
    ]
    yield Table("spaced-teachers", "The heuristics on the spaced student", rows, 3)
    rows = [
        {"cost of an extra skill": cost}
        | {
            f"{s} minus {one}": interval(each.summary(one).loc[s], "acp_r_diff")
            for s, one in PAIRS.items()
        }
        for cost, each in zip(_EXTRA_SKILL_COSTS, compared, strict=True)
    ]
    yield Table("spaced-sets", "Sets of skills against single skills, in ACP_R", rows, 0)
    yield _cramming(bench)


def _cramming(bench: Bench) -> Table:
    rows = []
    for kind in KINDS:
        weekly = Scenario.load("spaced" if kind == "spaced" else "standard", student=kind)
        crammed = weekly.replace(sittings=[[_LAST_DAY, _REVIEWS]])
        both = bench.run(*(bench.plan([COURSE.baseline], each, 1000) for each in (weekly, crammed)))
        scores = [interval(results.summary().iloc[0], "acp_r", ".3f") for results in both]
        rows.append({"student": Code(kind), "weekly": scores[0], "all on the last day": scores[1]})
    return Table("cramming", f"ACP_R of {COURSE.baseline} with the same {_REVIEWS} reviews", rows)
