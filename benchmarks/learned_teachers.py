"""The learned teachers against greedy-multi and the planner, and `ppo` on other courses.

Give a folder that holds, under each shipped teacher's name, that teacher's command run with
`--seed 0 1 2`. Without one, only the shipped weights are scored.
"""

import json
import sys
from pathlib import Path

from common import interval, print_markdown

import teachenv
from teachenv_agents.shipped import FOLDER

TEACHERS = {
    "standard": ["ppo", "dqn", "ppo-history"],
    "atypical": ["ppo-item-atypical", "ppo-atypical", "dqn-atypical"],
}
TRANSFERS = [
    ("skills", 5),
    ("skills", 20),
    ("skills", 40),
    ("reviews_per_week", 2),
    ("reviews_per_week", 5),
]


def compare(scenario: str, seeds: Path | None) -> None:
    names = ["planner", *TEACHERS[scenario], "greedy-multi:model=prior"]
    folders = [str(seeds / name) for name in TEACHERS[scenario]] if seeds else []
    results = teachenv.evaluate([*names, *folders], scenario, runs=2000, students=2)
    summary, spread = results.summary(), results.training_seeds()
    rows = []
    for name in names:
        row = {
            "teacher": f"`{name}`",
            "knows": summary.loc[name, "knowledge"],
            "picks": summary.loc[name, "actions"],
            "lead": interval(summary.loc[name], "acp_r_diff"),
            "room": f"{summary.loc[name, 'share_of_room']:.0%}",
        }
        if seeds and name in TEACHERS[scenario]:
            over = spread.loc[str(seeds / name)]
            row["over 3 seeds: mean (lowest, highest)"] = (
                f"{over['diff']:+.4f} ({over['seed_min']:+.4f}, {over['seed_max']:+.4f})"
            )
        if name in TEACHERS[scenario]:
            outcome = json.loads((FOLDER / name / "teacher.json").read_text())["outcome"]
            row["steps"] = f"{outcome['steps'] / 1e6:.1f}M"
            row["CPU"] = f"{outcome['cpu_seconds'] / 60:.1f} min"
        rows.append(row)
    level, infeasible = summary.loc["greedy-multi", "acp_r"], summary["infeasible"].sum()
    print_markdown(f"{scenario}: greedy-multi {level:.4f}, {infeasible} infeasible actions", rows)


def transfer() -> None:
    rows = []
    for key, value in TRANSFERS:
        scenario = teachenv.Scenario(**{key: value})
        summary = teachenv.evaluate(
            ["greedy-multi", "ppo"], scenario, runs=2000, students=1
        ).summary()
        rows.append(
            {
                "course": f"`{key}={value}`",
                "`greedy-multi`": f"{summary.loc['greedy-multi', 'acp_r']:.3f}",
                "lead of `ppo`": interval(summary.loc["ppo"], "acp_r_diff"),
                "infeasible actions": summary.loc["ppo", "infeasible"],
            }
        )
    print_markdown("Transfer", rows)


if __name__ == "__main__":
    for each in TEACHERS:
        compare(each, Path(sys.argv[1]) if sys.argv[1:] else None)
    transfer()
