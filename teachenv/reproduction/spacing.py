"""This topic asks the paper's question again, of a student with a spacing effect.

The question is whether it is better to choose sets of skills than single ones.
"""

from collections.abc import Iterator

from teachenv.evaluation.results import Results
from teachenv.evaluation.robustness import KINDS
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.protocols import COURSE
from teachenv.scenarios.scenario import Scenario

#: Each way of choosing a set of skills, beside the same way of choosing one.
PAIRS = {f"{name}-multi": name for name in ("threshold", "greedy", "least-practised")}
TEACHERS = [*PAIRS, *PAIRS.values()]
_EXTRA_SKILL_COSTS = (0, 0.5, 1)
#: The day of the standard course's last sitting, and the number of all its reviews.
_LAST_DAY = 63
_REVIEWS = 27


def parts(bench: Bench) -> Iterator[Part]:
    scenarios = [Scenario.load("spaced", extra_skill_cost=cost) for cost in _EXTRA_SKILL_COSTS]
    plans = [bench.plan(TEACHERS, scenario, 2000, students=2) for scenario in scenarios]
    by_cost = dict(zip(_EXTRA_SKILL_COSTS, bench.run(*plans), strict=True))
    yield _sets_against_singles(by_cost)
    yield _cramming(bench)


def _sets_against_singles(by_cost: dict[float, Results]) -> Table:
    rows = []
    for cost, results in by_cost.items():
        row: dict[str, object] = {"cost of an extra skill": cost}
        for sets, singles in PAIRS.items():
            lead = interval(results.summary(singles).loc[sets], "acp_r_diff")
            row[f"{sets} minus {singles}"] = lead
        rows.append(row)
    return Table("spaced-sets", "Sets of skills against single skills, in ACP_R", rows, 0)


def _cramming(bench: Bench) -> Table:
    """Tabulate what each kind of student loses or gains if all reviews come on the last day."""
    rows = []
    for kind in KINDS:
        weekly = Scenario.load("spaced" if kind == "spaced" else "standard", student=kind)
        crammed = weekly.replace(sittings=[[_LAST_DAY, _REVIEWS]])
        calendars = {"weekly": weekly, "all on the last day": crammed}
        plans = [bench.plan([COURSE.baseline], scenario, 1000) for scenario in calendars.values()]
        row: dict[str, object] = {"student": Code(kind)}
        for heading, results in zip(calendars, bench.run(*plans), strict=True):
            row[heading] = interval(results.summary().iloc[0], "acp_r", ".3f")
        rows.append(row)
    return Table("cramming", f"ACP_R of {COURSE.baseline} with the same {_REVIEWS} reviews", rows)
