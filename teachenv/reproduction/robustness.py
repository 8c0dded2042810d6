"""This topic tries teachers on other kinds of student, and where reviews differ in cost."""

from collections.abc import Iterator
from dataclasses import replace

from teachenv.evaluation.robustness import HELD_OUT, KINDS, Robustness, plan_kinds
from teachenv.report.heat_map import heat_map
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario

COSTED = ["greedy", "greedy-multi", "greedy-per-cost", "greedy-per-cost:max_skills=1"]
#: The time that each of an item's further skills costs, where a review takes 1.
COSTS = (0, 0.5, 1.5)


def parts(bench: Bench) -> Iterator[Part]:
    kinds = ("fsrs", *HELD_OUT) if bench.is_quick else KINDS
    sizes = {"runs": bench.size(500), "students": 1, "tuning_runs": bench.size(100)}
    plans = plan_kinds(None, Scenario(), kinds, **sizes)
    results_by_kind = dict(zip(plans, bench.run(*plans.values()), strict=True))
    robustness = Robustness(results_by_kind, [*HELD_OUT])
    yield replace(heat_map(robustness), name="robustness")
    yield _worst_cases(robustness)
    rows = [row for name in ("standard", "atypical") for row in _time_budget(bench, name)]
    yield Table("time-budget", "Leads over greedy in ACP_R, under a time budget", rows, 2)


def _worst_cases(robustness: Robustness) -> Table:
    """Tabulate how far four teachers fall behind the best, on each held-out kind and at worst."""
    worst = robustness.worst_cases()
    matrix = robustness.matrix()
    cells = matrix.set_index(["teacher", "student"]).to_dict("index")
    # `interval` looks for a half-width under the column's name plus "_ci".
    worst["gap_without_held_out_ci"] = worst["gap_ci_without_held_out"]
    history = worst.index[worst["knowledge"] == "history"]
    best_heuristic = next(name for name in history if not name.startswith("ppo"))
    greedy = next(name for name in matrix["teacher"] if name.startswith("greedy-multi"))
    rows = [
        {
            "teacher": Code(name),
            "worst case on the other kinds": interval(
                worst.loc[name], "gap_without_held_out", "+.3f"
            ),
            **{f"on {kind}": interval(cells[name, kind], "gap", "+.3f") for kind in HELD_OUT},
            "worst case on all": interval(worst.loc[name], "gap", "+.3f"),
        }
        for name in dict.fromkeys(["ppo-robust", best_heuristic, greedy, "random"])
    ]
    return Table("worst-cases", "ACP_R minus that of each kind's best history-only teacher", rows)


def _time_budget(bench: Bench, name: str) -> Iterator[dict[str, object]]:
    """Yield a row for each cost, with the variants of greedy on the preset of this `name`."""
    scenarios = [Scenario.load(name, extra_skill_cost=cost) for cost in COSTS]
    compared = bench.run(*(bench.plan(COSTED, scenario, 1000) for scenario in scenarios))
    for cost, results in zip(COSTS, compared, strict=True):
        summary = results.summary("greedy")
        row: dict[str, object] = {"scenario": Code(name), "cost of an extra skill": cost}
        for teacher in COSTED[1:]:
            row[f"{teacher} minus greedy"] = interval(summary.loc[teacher], "acp_r_diff", "+.3f")
        yield row
