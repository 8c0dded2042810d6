"""Whether sets of skills still beat single skills when larger items take longer."""

from common import interval, print_markdown

import teachenv

TEACHERS = ["greedy", "greedy-multi", "greedy-per-cost", "greedy-per-cost:max_skills=1"]
COSTS = [(0, 0), (0.25, 0), (0.5, 0), (1, 0), (1.5, 0), (0.5, 0.5), (1, 0.5)]

if __name__ == "__main__":
    for name in ("standard", "atypical"):
        rows = []
        for extra, wrong in COSTS:
            scenario = teachenv.Scenario.load(name, extra_skill_cost=extra, wrong_answer_cost=wrong)
            summary = teachenv.evaluate(TEACHERS, scenario, runs=1000, students=1).summary("greedy")
            leads = {f"`{t}`": interval(summary.loc[t], "acp_r_diff", "+.3f") for t in TEACHERS[1:]}
            level = f"{summary.loc['greedy', 'acp_r']:.3f}"
            rows.append({"extra skill": extra, "wrong answer": wrong, "`greedy`": level} | leads)
        print_markdown(name, rows)
