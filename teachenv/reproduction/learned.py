"""This topic sets the shipped teachers against the heuristics and the planner."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from teachenv.evaluation.comparison import Comparison
from teachenv.evaluation.results import Results
from teachenv.evaluation.seeds import scores_by_seed, seed_groups
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report.tables import Code, Table, plus_minus
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Floats
from teachenv.support.plugins import load_plugin

PER_COST = "greedy-per-cost"
EXACT = "greedy-per-cost:exact=true"
#: The paper's best heuristic, and our strongest that needs no tuning.
BASELINES = ("greedy-multi", EXACT)
#: These are the like teachers from the history alone.
HISTORY_BASELINES = ("greedy-multi:model=prior", "greedy-per-cost:model=dash")
HEURISTICS = (*BASELINES, PER_COST, *HISTORY_BASELINES)
LEARNED = {
    "standard": ["ppo", "dqn", "ppo-history"],
    "atypical": ["ppo-item-atypical", "ppo-atypical", "dqn-atypical"],
}
#: Each row's teacher in standard and in atypical.
ROWS: dict[str, tuple[str | None, str | None]] = {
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
TRANSFERS = [("skills", 5), ("skills", 20), ("skills", 40)]
TRANSFERS += [("reviews_per_week", 2), ("reviews_per_week", 5)]


def parts(bench: Bench) -> Iterator[Part]:
    compared = {scenario: _compare(bench, scenario) for scenario in LEARNED}
    yield _against_the_heuristics(compared)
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
    fixed = ["planner", *HEURISTICS]
    return bench.run(_plan(bench, fixed, LEARNED[scenario], scenario, students=2))[0]


def _scores(results: Results) -> dict[str, Floats]:
    """Return each teacher's ACP_R, with a row for each training seed and a column for each run."""
    return scores_by_seed(results.runs, "acp_r", seed_groups(results.runs))


def _leads(results: Results, teacher: str) -> dict[str, str]:
    """Return a cell for the teacher's lead over each baseline, with its seeds in the interval."""
    scores = _scores(results)
    cells = {}
    for baseline in BASELINES:
        if teacher == baseline:
            lead = f"0 (ACP_R {scores[teacher].mean():.3f})"
        else:
            lead = plus_minus(*lead_over_seeds(scores[teacher], scores[baseline]))
        cells[f"minus {baseline}"] = lead
    return cells


def _against_the_heuristics(compared: dict[str, Results]) -> Table:
    """Tabulate each teacher's lead over both baselines, in each scenario."""
    rows = []
    for title, teachers in ROWS.items():
        row = {"teacher": title, "knows the student": ""}
        for (scenario, results), teacher in zip(compared.items(), teachers, strict=True):
            row |= {f"{scenario}, minus {baseline}": "" for baseline in BASELINES}
            if teacher:
                row |= {f"{scenario}, {k}": lead for k, lead in _leads(results, teacher).items()}
                knows = results.summary().loc[teacher, "knowledge"] == "full"
                row["knows the student"] = "yes" if knows else "no"
        rows.append(row)
    return Table("learned", f"ACP_R minus that of {' and of '.join(BASELINES)}", rows, 2)


def _transfer(bench: Bench) -> Table:
    """Tabulate the leads of `ppo` on courses that it was not trained on."""
    courses = [Scenario(**dict([change])) for change in TRANSFERS]
    plans = [_plan(bench, BASELINES, ["ppo"], course, students=1) for course in courses]
    rows = []
    for (key, value), results in zip(TRANSFERS, bench.run(*plans), strict=True):
        rows.append({"course": Code(f"{key}={value}")} | _leads(results, "ppo"))
    return Table("transfer", "Leads of ppo in ACP_R on other courses, without retraining", rows)
