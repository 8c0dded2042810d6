"""docs/results/learned-teachers.md, and the README's table and picture."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from teachenv.evaluation.comparison import Comparison
from teachenv.evaluation.results import Results
from teachenv.evaluation.seeds import scores_by_seed, seed_groups
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report.comparison_charts import over_time
from teachenv.report.tables import Code, Table, plus_minus
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Floats
from teachenv.support.plugins import load_plugin

PER_COST = "greedy-per-cost"
EXACT = "greedy-per-cost:exact=true"
#: The paper's best heuristic, then our strongest, knowing the student and from the history.
BASELINES = ("greedy-multi", EXACT)
HISTORY_BASELINES = (
    "greedy-multi:model=prior",
    "greedy-per-cost:model=prior",
    "greedy-per-cost:model=dash",
)
#: From the history, the last is the strongest in atypical.
HEURISTICS = (*BASELINES, PER_COST, *HISTORY_BASELINES, "threshold-multi:model=prior")
LEARNED = {
    "standard": ["ppo", "dqn", "ppo-history"],
    "atypical": ["ppo-item-atypical", "ppo-atypical", "dqn-atypical"],
}
#: Each row's teacher in standard and in atypical.
HEADLINE: dict[str, tuple[str | None, str | None]] = {
    "planner (the best plan found)": ("planner", "planner"),
    Code(EXACT): (EXACT, EXACT),
    "PPO, picking items": (None, "ppo-item-atypical"),
    "PPO, picking sets of skills": ("ppo", "ppo-atypical"),
    "DQN, picking sets of skills": ("dqn", "dqn-atypical"),
    Code(PER_COST): (PER_COST, PER_COST),
    Code(BASELINES[0]): (BASELINES[0], BASELINES[0]),
    "PPO, from the history alone": ("ppo-history", None),
    Code(HISTORY_BASELINES[-1]): (HISTORY_BASELINES[-1], None),
    Code(HISTORY_BASELINES[0]): (HISTORY_BASELINES[0], HISTORY_BASELINES[0]),
}
PICTURED = ["planner", EXACT, "ppo-item-atypical", "ppo-atypical", PER_COST, BASELINES[0], "random"]
TRANSFERS = [("skills", 5), ("skills", 20), ("skills", 40)]
TRANSFERS += [("reviews_per_week", 2), ("reviews_per_week", 5)]


def parts(bench: Bench) -> Iterator[Part]:
    compared = {scenario: _compare(bench, scenario) for scenario in LEARNED}
    yield _headline(compared)
    chart = over_time(compared["atypical"], "acp", PICTURED)
    yield replace(chart, name="headline", title="ACP over time in atypical", size=(6, 2.6))
    for scenario, results in compared.items():
        yield _against_the_planner(scenario, results)
    yield _from_the_history(compared["standard"])
    yield _training_seeds(compared)
    yield _transfer(bench)


def _seeds(name: str) -> dict[str, Path]:
    shipped, *others = load_plugin("agents", "seeds")(name)
    return {name: shipped} | {f"{name}/{folder.name}": folder for folder in others}


def _plan(
    bench: Bench,
    fixed: Sequence[str],
    learned: Sequence[str],
    scenario: ScenarioLike,
    students: int,
) -> Comparison:
    """Plan a comparison in which each learned teacher takes part with all its seeds."""
    teachers: dict[str, str | Path] = {name: name for name in fixed}
    group_of: dict[str, str] = {}
    for name in learned:
        teachers |= _seeds(name)
        group_of |= dict.fromkeys(_seeds(name), name)
    comparison = bench.plan(teachers, scenario, 2000, students)
    arms = [replace(arm, group=group_of.get(arm.label, "")) for arm in comparison.arms]
    return replace(comparison, arms=arms)


def _compare(bench: Bench, scenario: str) -> Results:
    fixed = ["planner", *HEURISTICS, "random"]
    return bench.run(_plan(bench, fixed, LEARNED[scenario], scenario, students=2))[0]


def _scores(results: Results) -> dict[str, Floats]:
    """Return each teacher's ACP_R, with a row for each training seed and a column for each run."""
    return scores_by_seed(results.runs, "acp_r", seed_groups(results.runs))


def _infeasible(results: Results, teacher: str) -> int:
    runs = results.runs
    is_own = (runs["teacher"] == teacher) | (runs["group"] == teacher)
    return int(runs.loc[is_own, "infeasible"].sum())


def _leads(results: Results, teacher: str, baselines: Sequence[str] = BASELINES) -> dict[str, str]:
    """Return a cell for the teacher's lead over each baseline, with its seeds in the interval."""
    scores = _scores(results)
    cells = {}
    for baseline in baselines:
        if teacher == baseline:
            lead = f"0 (ACP_R {scores[teacher].mean():.3f})"
        else:
            lead = plus_minus(*lead_over_seeds(scores[teacher], scores[baseline]))
        cells[f"minus {baseline}"] = lead
    return cells


def _headline(compared: dict[str, Results]) -> Table:
    rows = []
    for title, teachers in HEADLINE.items():
        row = {"teacher": title, "knows the student": ""}
        for (scenario, results), teacher in zip(compared.items(), teachers, strict=True):
            row |= {f"{scenario}, minus {baseline}": "" for baseline in BASELINES}
            if teacher:
                row |= {f"{scenario}, {k}": lead for k, lead in _leads(results, teacher).items()}
                knows = results.summary().loc[teacher, "knowledge"] == "full"
                row["knows the student"] = "yes" if knows else "no"
        rows.append(row)
    return Table("headline", f"ACP_R minus that of {' and of '.join(BASELINES)}", rows, 2)


def _against_the_planner(scenario: str, results: Results) -> Table:
    summary = results.summary()
    means = {name: scores.mean() for name, scores in _scores(results).items()}
    floor = means[BASELINES[0]]
    names = ["planner", *LEARNED[scenario], *HEURISTICS]
    rows = []
    for name in sorted(names, key=lambda name: -means[name]):
        headroom = (means[name] - floor) / (means["planner"] - floor)
        rows.append(
            {
                "teacher": Code(name),
                "knows": summary.at[name, "knowledge"],
                "picks": summary.at[name, "actions"],
                **_leads(results, name),
                f"headroom above {BASELINES[0]}": f"{headroom:.0%}",
                "infeasible": _infeasible(results, name),
            }
        )
    return Table(f"learned-{scenario}", f"The learned teachers in {scenario}", rows, 3)


def _from_the_history(results: Results) -> Table:
    row = {"teacher": Code("ppo-history")} | _leads(results, "ppo-history", HISTORY_BASELINES)
    return Table("from-the-history", "ACP_R in standard, from the history alone", [row])


def _training_seeds(compared: dict[str, Results]) -> Table:
    rows = []
    for scenario, results in compared.items():
        for name in LEARNED[scenario]:
            seeds = _seeds(name)
            knows = results.summary().loc[name, "knowledge"] == "full"
            baseline = (BASELINES if knows else HISTORY_BASELINES)[-1]
            summary = results.summary(baseline)
            leads = summary.loc[list(seeds), "acp_r_diff"]
            own = summary.loc[name]
            outcome = json.loads((seeds[name] / "teacher.json").read_bytes())["outcome"]
            rows.append(
                {
                    "teacher": Code(name),
                    "baseline": Code(baseline),
                    "wins:losses": f"{own['acp_r_wins']:,}:{own['acp_r_losses']:,}",
                    f"lead over {len(seeds)} seeds: mean (lowest, highest)": (
                        f"{leads.mean():+.4f} ({leads.min():+.4f}, {leads.max():+.4f})"
                    ),
                    "steps": f"{outcome['steps'] / 1e6:.1f}M",
                    "CPU": f"{outcome['cpu_seconds'] / 60:.1f} min",
                }
            )
    return Table("learned-seeds", "Against the strongest heuristic that knows as much", rows, 2)


def _transfer(bench: Bench) -> Table:
    courses = [Scenario(**dict([change])) for change in TRANSFERS]
    plans = [_plan(bench, BASELINES, ["ppo"], course, students=1) for course in courses]
    rows = []
    for (key, value), results in zip(TRANSFERS, bench.run(*plans), strict=True):
        rows.append(
            {
                "course": Code(f"{key}={value}"),
                "ACP_R": f"{_scores(results)['ppo'].mean():.3f}",
                **_leads(results, "ppo"),
                "infeasible": _infeasible(results, "ppo"),
            }
        )
    return Table("transfer", "ppo on other courses, without retraining", rows)
